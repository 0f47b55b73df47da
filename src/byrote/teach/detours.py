"""Take out of a task what the teacher tried and gave up, but nothing that the app may have remembered."""

from byrote.capability.steps import BACK, ENTERING
from byrote.locate.template import Context, has_token, names_in
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import COMMITS, RETREATS, says
from byrote.session.entries import same_element
from byrote.teach.journal import Acted, Taught, is_result

_CHOOSES = frozenset("switch select choose use set pick change activate".split())


def same_field(one: Node, other: Node) -> bool:
    if (one.page.document.id, one.handle) == (other.page.document.id, other.handle):
        return True
    marks = [(node.role, node.name, node.attrs.get("name")) for node in (one, other)]
    return marks[0] == marks[1] and "name" in one.attrs and not one.row


def _since_last_result(task: list[Taught]) -> list[tuple[int, list[Acted]]]:
    """Each stretch at the task's end that might be cut, with where it starts. The shortest comes first."""
    stretches: list[tuple[int, list[Acted]]] = []
    acts: list[Acted] = []
    for index, entry in reversed(list(enumerate(task))):
        if not isinstance(entry, Acted) or is_result(entry):
            break
        acts = [entry, *acts]
        stretches.append((index, acts))
    return stretches


def _inputs_used(entry: Acted, context: Context) -> set[str]:
    node = entry.node
    near = node.page.nodes[node.row.start : node.row.end] if node.row else [node]
    shown = " ".join(f"{each.name} {each.attrs.get('href', '')}" for each in near)
    keys = {name for name, value in context.values.items() if has_token(shown, value)}
    return keys | set(names_in(entry.value or ""))


def _may_be_remembered(stretch: list[Acted], context: Context) -> bool:
    """Some apps keep the chosen record or company in their session, and show the same menu as before."""

    def chooses(entry: Acted) -> bool:
        node = entry.node
        if entry.value == BACK and entry.verb == "navigate":
            return False
        worded = says(f"{node.name} {node.attrs.get('href', '')}", _CHOOSES)
        bounced = "?" in node.attrs.get("href", "") and any(request.redirected for request in entry.requests)
        submitted = node.submits and not says(node.name, RETREATS)
        return bool(entry.requests) and bool(worded or bounced or submitted or node.row or entry.value)

    return any(entry.works_unseen or chooses(entry) or _inputs_used(entry, context) for entry in stretch)


def _state(screen: Screen) -> object:
    return screen.content, tuple(page.document.url for page in screen.pages)


def _replaces(entry: Taught, earlier: Acted) -> bool:
    if not isinstance(entry, Acted) or entry.verb != earlier.verb or entry.verb not in ENTERING:
        return False
    one, other = entry.node, earlier.node
    if one.role == other.role == "radio":
        return one.form is not None and "name" in one.attrs and one.attrs["name"] == other.attrs.get("name")
    return same_field(one, other)


def without_loops(task: list[Taught], context: Context) -> list[Taught]:
    """Cut what came back to an earlier screen, and entries that a later one replaced."""
    kept: list[Taught] = []
    for entry in task:
        for index, stretch in _since_last_result(kept):
            came_back = len(stretch) > 1 and _state(stretch[0].screen) == _state(entry.screen)
            if came_back and not _may_be_remembered(stretch, context):
                del kept[index:]
                break
            if _replaces(entry, stretch[0]) and all(each.verb in ENTERING for each in stretch):
                del kept[index]
                break
        kept.append(entry)
    return kept


def with_shortcuts(task: list[Taught], context: Context) -> list[Taught]:
    """Go straight to a link that was already there, and to the search that was tried last."""
    for late, entry in reversed(list(enumerate(task))):
        if not isinstance(entry, Acted) or entry.effect == "write" or entry.node.row or entry.node.submits:
            continue
        again = {name for e in task[late:] if isinstance(e, Acted) for name in names_in(e.value or "")}
        for early, stretch in reversed(_since_last_result(task[:late])):
            if _was_offered(entry, stretch) and not _may_be_remembered(stretch, context):
                return with_shortcuts(task[:early] + task[late:], context)
            if _is_retry(entry, stretch):
                standing = [e for e in stretch[1:] if _still_stands(e, entry)]
                lost = (names_in(e.value or "") for e in stretch if e not in standing)
                if again.issuperset(name for names in lost for name in names):
                    return with_shortcuts([*task[:early], *standing, *task[late:]], context)
    return task


def _is_retry(entry: Acted, stretch: list[Acted]) -> bool:
    """The same search, made again. A line that was added to an order is no failed search."""
    adds = any(e.verb == "click" and says(e.node.name, (COMMITS | _CHOOSES) - RETREATS) for e in stretch)
    takes_an_input = bool(names_in(entry.value or ""))
    return entry.verb == "fill" and takes_an_input and _replaces(entry, stretch[0]) and not adds


def _still_stands(earlier: Acted, entry: Acted) -> bool:
    """Whether another field of the first try is on the page still, and so counts for the second."""
    if earlier.verb not in ENTERING or _replaces(entry, earlier):
        return False
    return same_element(earlier.node, entry.screen, or_its_name=True) is not None


def _was_offered(entry: Acted, stretch: list[Acted]) -> bool:
    """Whether this click could have been made before the stretch began."""
    node, first = entry.node, stretch[0]
    if entry.verb not in ("click", "hover") or (node.role != "link" and any(e.value for e in stretch)):
        return False
    if not entry.navigated:  # tabs and panels of one page may all be needed
        stays_put = node.page.document.id == first.node.page.document.id
        if node.form or not stays_put or not any(each.navigated for each in stretch):
            return False

    def marks(each: Node) -> object:
        return each.name, each.page.document.frame, *map(each.attrs.get, ("href", "onclick", "id"))

    return any(marks(other) == marks(node) for page in first.screen.pages for other in page.controls)
