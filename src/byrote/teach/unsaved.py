"""Programs that keep a change in memory until it is saved. The sign is a Save that starts out disabled."""

from byrote.errors import UsageError
from byrote.guard.inputs import action_of
from byrote.screen.model import Node
from byrote.screen.request import INPUT
from byrote.screen.tree import Screen
from byrote.screen.words import words
from byrote.teach.journal import Acted, Taught

_SAVES = frozenset({("save",), ("commit",), ("save", "changes"), ("write", "changes")})


def _actions(entry: Taught) -> list[str]:
    return [action_of(r) for r in entry.writes if r.method == INPUT] if isinstance(entry, Acted) else []


def _saves(entry: Taught) -> bool:
    return any(words(action) in _SAVES for action in _actions(entry))


def _last_save_button(screens: list[Screen]) -> Node | None:
    controls = (node for screen in reversed(screens) for page in screen.pages for node in page.controls)
    return next((node for node in controls if words(node.name) in _SAVES), None)


def _idle_save(task: list[Taught], index: int) -> Node | None:
    """The Save that was disabled before this write, and before any others that are as yet unsaved."""
    if not _actions(task[index]) or _saves(task[index]):
        return None
    since = max((i + 1 for i in range(index) if _saves(task[i])), default=0)
    first = next(i for i in range(since, index + 1) if _actions(task[i]))
    button = _last_save_button([entry.screen for entry in task[since : first + 1]])
    return button if button and button.disabled else None


def awaits_saving(task: list[Taught], index: int) -> bool:
    return _idle_save(task, index) is not None and any(map(_saves, task[index + 1 :]))


def require_saved(task: list[Taught]) -> None:
    """Replay ends the program without saving, so such a task would report a write and leave none."""
    for index in range(len(task)):
        if (button := _idle_save(task, index)) and not awaits_saving(task, index):
            now = _last_save_button([entry.after for entry in task[index:] if isinstance(entry, Acted)])
            if not (now and now.disabled):
                raise UsageError(
                    "UNSAVED",
                    f'The change may be only in the program\'s memory. Go back to "{button.name}", click it '
                    "if it is enabled, and then save the task.",
                )
