"""Sort a journal into the sign-in, the known screens and the task."""

from dataclasses import dataclass, field

from byrote.locate.lists import surroundings, turns_page
from byrote.screen.request import Request
from byrote.screen.words import RETREATS, says, signs_out, words
from byrote.teach.detours import same_field, with_shortcuts, without_loops
from byrote.teach.journal import Acted, Journal, Marked, Reading, Taught, is_result, is_write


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
    """The shortest way through the journal, then more cautious ones to fall back on."""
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
    task = _without_idle_scrolls([entry for entry in base.task if not _did_nothing(entry)])
    task = _without_page_turns(task, base.turns)
    results = [i for i, entry in enumerate(task) if is_result(entry)]
    if results and not any(is_write(entry) for entry in task):
        task = task[: results[-1] + 1]
    plain = without_loops(task, journal.context)
    tasks = [
        list(each)
        for each in dict.fromkeys(map(tuple, (with_shortcuts(plain, journal.context), plain, task)))
    ]
    return [Route(base.sign_in, each, base.sign_out, base.known, base.turns, base.leave) for each in tasks]


def _last_attempt(sign_in: list[Acted], journal: Journal) -> list[Acted]:
    """Where a secret was typed into the same field twice, only the later sign-in counts."""
    typed = [i for i, entry in enumerate(sign_in) if journal.uses_secret(entry)]
    for first in typed:
        for again in reversed(typed):
            if (
                again > first
                and same_field(sign_in[first].node, sign_in[again].node)
                and any(entry.requests and entry.verb != "fill" for entry in sign_in[first:again])
            ):
                return sign_in[: _page_start(sign_in, first)] + sign_in[_page_start(sign_in, again) :]
    return sign_in


def _page_start(entries: list[Acted], index: int) -> int:
    while index and entries[index - 1].verb in ("fill", "select", "check"):
        index -= 1
    return index


def _did_nothing(entry: Taught) -> bool:
    if not isinstance(entry, Acted) or entry.verb not in ("click", "hover") or entry.effect == "write":
        return False
    if (entry.node.row or entry.node).attrs.get("aria-selected") == "true" and entry.node.role != "tab":
        return False  # the example's row was selected already, and another record's will not be
    unchanged = entry.screen.snapshot.documents == entry.after.snapshot.documents
    return unchanged and not (entry.requests or entry.dialogs or entry.works_unseen)


def _without_idle_scrolls(task: list[Taught]) -> list[Taught]:
    """Replay brings each control into view by itself, so a scroll counts only on a page that draws more."""
    scrolls = [entry for entry in task if isinstance(entry, Acted) and entry.verb == "scroll"]
    grew = {each.node.page.document.id for each in scrolls if each.screen.content != each.after.content}
    idle = {each for each in scrolls if each.node.page.document.id not in grew}
    return [entry for entry in task if entry not in idle]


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


def _taught_cancel(task: list[Taught]) -> Acted | None:
    """A Cancel that the teacher pressed on the form from which the write was later sent."""
    write = next((e for e in task if is_write(e)), None)
    for entry in task:
        if write and isinstance(entry, Acted) and entry.effect == "read" and entry.requests:
            only_retreats = (
                says(entry.node.name, RETREATS - {"reset", "clear"}) and len(words(entry.node.name)) < 3
            )
            if only_retreats and any(node.name == write.node.name for node in entry.node.page.controls):
                return entry
    return None
