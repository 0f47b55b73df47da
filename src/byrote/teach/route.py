"""Sort a journal into the sign-in, the known screens and the task, and take the detours out of the task."""

from dataclasses import dataclass, field

from byrote.locate.lists import surroundings, turns_page
from byrote.locate.template import names_in
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import RETREATS, says, signs_out, words
from byrote.teach.journal import Acted, Journal, Marked, Reading, Taught


@dataclass
class Route:
    sign_in: list[Acted] = field(default_factory=list)
    task: list[Taught] = field(default_factory=list)
    sign_out: list[Acted] = field(default_factory=list)
    known: list[tuple[Marked, list[Acted]]] = field(default_factory=list)
    turns: dict[Taught, list[Request]] = field(
        default_factory=dict
    )  # what paging sent, by the step it served
    leave: Acted | None = None


def routes(journal: Journal, sign_in_length: int) -> list[Route]:
    """The shortest way through the journal, then a more cautious one to fall back on."""
    base = Route()
    clearing: tuple[Marked, list[Acted]] | None = None
    for index, entry in enumerate(journal.entries):
        if isinstance(entry, Marked):
            base.known.append((entry, []))
            clearing = base.known[-1] if entry.kind == "notice" else None
        elif isinstance(entry, Acted) and clearing and clearing[0].node.name in entry.screen.texts:
            clearing[1].append(entry)
        elif isinstance(entry, Acted) and index < sign_in_length:
            base.sign_in.append(entry)
        else:
            clearing = None
            base.task.append(entry)
    base.sign_in = _last_attempt(base.sign_in, journal)
    last = base.task[-1] if base.task else None
    if isinstance(last, Acted) and signs_out(last.node.name):
        base.sign_out = [last]
        base.task.pop()
        while isinstance(opener := base.task[-1] if base.task else None, Acted) and not opener.requests:
            base.sign_out.insert(0, opener)
            base.task.pop()
    base.leave = _taught_cancel(base.task)
    task = _without_page_turns([entry for entry in base.task if not _did_nothing(entry)], base.turns)
    task = _without_loops(task)
    results = [i for i, entry in enumerate(task) if _is_result(entry)]
    if results and not any(isinstance(entry, Acted) and entry.effect == "write" for entry in task):
        task = task[: results[-1] + 1]
    short = _with_shortcuts(task)
    tasks = [short, task] if short != task else [task]
    return [Route(base.sign_in, each, base.sign_out, base.known, base.turns, base.leave) for each in tasks]


def _last_attempt(sign_in: list[Acted], journal: Journal) -> list[Acted]:
    """Where a secret was typed into the same field twice, only the later sign-in counts."""
    typed = [i for i, entry in enumerate(sign_in) if journal.uses_secret(entry)]
    for first in typed:
        for again in reversed(typed):
            if (
                again > first
                and _same_field(sign_in[first].node, sign_in[again].node)
                and any(entry.requests and entry.verb != "fill" for entry in sign_in[first:again])
            ):
                return sign_in[: _page_start(sign_in, first)] + sign_in[_page_start(sign_in, again) :]
    return sign_in


def _page_start(entries: list[Acted], index: int) -> int:
    while index and entries[index - 1].verb in ("fill", "select", "check"):
        index -= 1
    return index


def _same_field(one: Node, other: Node) -> bool:
    same_code = one.attrs.get("name") == other.attrs.get("name") and one.role == other.role
    same_element = (one.page.document.id, one.handle) == (other.page.document.id, other.handle)
    return same_element or (same_code and one.name == other.name and "name" in one.attrs and not one.row)


def _is_result(entry: Taught) -> bool:
    return isinstance(entry, Reading) or entry.effect == "write"


def _did_nothing(entry: Taught) -> bool:
    if not isinstance(entry, Acted) or entry.verb not in ("click", "hover") or entry.effect == "write":
        return False
    unchanged = entry.screen.snapshot.documents == entry.after.snapshot.documents
    return unchanged and not (entry.requests or entry.dialogs)


def _without_page_turns(task: list[Taught], turns: dict[Taught, list[Request]]) -> list[Taught]:
    """Replay goes through a list's pages by itself, as far as it needs to."""
    kept: list[Taught] = []
    for index, entry in enumerate(task):
        node = entry.node
        if isinstance(entry, Acted) and node and (turns_page(node) or node.name.isdecimal()) and not node.row:
            near_a_table = any(node in surroundings(table, None) for table in node.page.tables)
            served = [e for e in (*kept[-1:], *task[index + 1 :]) if e.node and e.node.row]
            if near_a_table and served and entry.effect == "read":
                reads_table = isinstance(served[0], Reading) and served[0].output.type == "table"
                later = [e for e in served if reads_table or e not in kept]
                if later:
                    turns.setdefault(later[0], []).extend(entry.requests)
                    continue
        kept.append(entry)
    return kept


def _state(screen: Screen) -> object:
    return screen.content, tuple(page.document.url for page in screen.pages)


def _without_loops(task: list[Taught]) -> list[Taught]:
    """Cut what came back to an earlier screen, and entries that a later one replaced."""
    kept: list[Taught] = []
    for entry in task:
        for index in reversed(range(len(kept))):
            earlier = kept[index]
            if _is_result(earlier) or not isinstance(earlier, Acted):
                break
            skipped = [e for e in kept[index:] if isinstance(e, Acted)]
            # Some apps keep the chosen record in their session, and show the same menu as before.
            remembered = any(names_in(e.value or "") or e.node.row for e in skipped) or len(skipped) == 1
            if _state(earlier.screen) == _state(entry.screen) and not remembered:
                del kept[index:]
            elif _replaces(entry, earlier) and not any(e.verb in ("click", "press") for e in skipped):
                del kept[index]
        kept.append(entry)
    return kept


def _replaces(entry: Taught, earlier: Acted) -> bool:
    enters = (
        isinstance(entry, Acted) and entry.verb == earlier.verb and entry.verb in ("fill", "select", "check")
    )
    return (
        enters
        and entry.node is not None
        and entry.node.role != "radio"
        and _same_field(entry.node, earlier.node)
    )


def _with_shortcuts(task: list[Taught]) -> list[Taught]:
    """Go straight to a link or menu that was already there, leaving out what was tried in between."""
    for late in reversed(range(len(task))):
        entry = task[late]
        if not isinstance(entry, Acted) or entry.effect == "write" or entry.node.row or entry.node.submits:
            continue
        for early in range(late):
            skipped = task[early:late]
            if any(map(_is_result, skipped)) or not _offered(entry, task[early], skipped):
                continue
            used = {name for e in skipped if isinstance(e, Acted) for name in names_in(e.value or "")}
            again = {name for e in task[late:] if isinstance(e, Acted) for name in names_in(e.value or "")}
            if used <= again and not any(e.node and e.node.row for e in skipped if not used):
                return _with_shortcuts(task[:early] + task[late:])
    return task


def _offered(entry: Acted, earlier: Taught, skipped: list[Taught]) -> bool:
    node = entry.node
    if entry.verb == "fill":  # the same search, tried again
        only_searched = all(isinstance(e, Acted) and e.verb in ("click", "press") for e in skipped[1:])
        return isinstance(earlier, Acted) and _replaces(entry, earlier) and only_searched
    if entry.verb not in ("click", "hover") or (node.form and not entry.navigated):
        return False
    if not entry.navigated and not any(isinstance(e, Acted) and e.navigated for e in skipped):
        return False  # tabs and panels of one page may all be needed
    if any(isinstance(e, Acted) and e.value is not None for e in skipped) and node.role != "link":
        return False

    def marks(each: Node) -> object:
        return (
            each.name,
            each.page.document.frame,
            *(each.attrs.get(key) for key in ("href", "onclick", "id")),
        )

    stays_put = entry.node.page.document.id == (earlier.node.page.document.id if earlier.node else None)
    if not entry.navigated and not stays_put:
        return False
    return any(marks(other) == marks(node) for page in earlier.screen.pages for other in page.controls)


def _taught_cancel(task: list[Taught]) -> Acted | None:
    """A Cancel that the teacher pressed on the form from which the write was later sent."""
    write = next((e for e in task if isinstance(e, Acted) and e.effect == "write"), None)
    for entry in task:
        if write and isinstance(entry, Acted) and entry.effect == "read" and entry.requests:
            only_retreats = (
                says(entry.node.name, RETREATS - {"reset", "clear"}) and len(words(entry.node.name)) < 3
            )
            if only_retreats and any(node.name == write.node.name for node in entry.node.page.controls):
                return entry
    return None
