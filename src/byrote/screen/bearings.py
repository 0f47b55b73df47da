"""Where a control stands: how deep in a menu, and what tells it from others of its name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from byrote.screen.model import Group, Node, Page

_LISTS = ("ul", "ol", "menu")
_SUBMENU = re.compile(r"sub-?(menu|nav)", re.I)
_MOST_NAMESAKES = 20


def _groups(node: Node) -> Iterator[Group]:
    group = node.group
    while group:
        yield group
        group = group.group


def depth(node: Node) -> int:
    """How many submenus it is inside."""
    groups = list(_groups(node))
    lists = sum(group.tag in _LISTS for group in groups)
    return max(lists - 1, sum(bool(_SUBMENU.search(group.classes)) for group in groups))


def _lead(node: Node, namesakes: list[Node]) -> str:
    """The title that opens the largest block that holds it and none of its namesakes."""
    own = [group for group in _groups(node) if sum(map(group.holds, namesakes)) == 1]
    first = node.page.nodes[own[-1].start] if own else node
    return "" if first.clickable or first.names_field else first.name


_MARKS: tuple[Callable[[Node, list[Node]], str], ...] = (
    lambda node, _: node.section,
    _lead,
    lambda node, _: node.attrs.get("name", ""),
    lambda node, _: node.region,
)


def groups_of_namesakes(page: Page) -> dict[Node, str]:
    """For fields and buttons that share a name, the first kind of mark that tells most of them apart."""
    by_name: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in page.controls:
        if not node.row and (node.value is not None or node.tag in ("input", "button")):
            by_name[node.role, node.name].append(node)
    found: dict[Node, str] = {}
    for namesakes in by_name.values():
        if 1 < len(namesakes) <= _MOST_NAMESAKES:
            marks = ([mark(node, namesakes) for node in namesakes] for mark in _MARKS)
            best = max(marks, key=lambda texts: len(set(texts) - {""}))
            found |= zip(namesakes, best, strict=True) if len(set(best)) > 1 else ()
    return found
