"""Facts about whether teaching is getting anywhere. The teacher decides what to do about them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from byrote.errors import Stop, UsageError
from byrote.screen.tree import Screen

_STEPS_TO_REMARK_ON = 3


@dataclass
class Progress:
    """The facts are about the last action."""

    steps: int = 0
    url_unchanged: bool = False  # in every frame
    screen_unchanged: bool = False
    steps_with_nothing_new: int = 0
    times_repeated: int = 0  # how often it has been taken on this same screen before
    repeated_error: bool = False  # it failed in the same way as the one before
    raised: set[str] = field(default_factory=set)  # the flags that have been up at any time
    _screens: set[int] = field(default_factory=set, repr=False)
    _actions: Counter[object] = field(default_factory=Counter, repr=False)
    _error: str | None = field(default=None, repr=False)

    @property
    def loop_suspected(self) -> bool:
        """A known action on a known screen, well after the last new one. One step back is not a loop."""
        return self.times_repeated > 0 and self.steps_with_nothing_new >= _STEPS_TO_REMARK_ON

    def flags(self) -> dict[str, bool]:
        return {
            "loop_suspected": self.loop_suspected,
            "nothing_new": self.steps_with_nothing_new >= _STEPS_TO_REMARK_ON,
            "url_unchanged": self.url_unchanged,
            "screen_unchanged": self.screen_unchanged,
            "repeated_action": self.times_repeated > 0,
            "repeated_error": self.repeated_error,
        }

    def note(self, action: object, before: Screen, after: Screen) -> None:
        self.steps += 1
        self._screens.add(before.content)
        self.url_unchanged = _urls(before) == _urls(after)
        self.screen_unchanged = before.content == after.content and _disabled(before) == _disabled(after)
        self.steps_with_nothing_new = self.steps_with_nothing_new + 1 if after.content in self._screens else 0
        self._screens.add(after.content)
        self.times_repeated = self._actions[action, before.content]
        self._actions[action, before.content] += 1
        self._note_error(None)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except (Stop, UsageError) as error:
            self._note_error(error.code)
            if self.repeated_error:
                error.message += " The action before it failed in the same way."
            raise

    def _note_error(self, code: str | None) -> None:
        self.repeated_error, self._error = code is not None and code == self._error, code
        self.raised.update(flag for flag, up in self.flags().items() if up)

    def remarks(self) -> list[str]:
        """An unchanged URL is left out, since that is true of every field that is filled."""
        flags = self.flags()
        remarks = {
            "screen_unchanged": "The screen did not change.",
            "repeated_action": "That action has been taken on that screen before.",
            "nothing_new": f"The last {self.steps_with_nothing_new} actions led to no new screen.",
            "loop_suspected": "This looks like a loop.",
        }
        return [remark for flag, remark in remarks.items() if flags[flag]]


def _disabled(screen: Screen) -> list[bool]:
    return [node.disabled for page in screen.pages for node in page.controls]


def _urls(screen: Screen) -> list[str]:
    return [page.document.url for page in screen.pages]
