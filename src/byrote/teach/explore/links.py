"""The links and menus on a screen that are worth following."""

from collections.abc import Iterator
from itertools import chain

from byrote.locate.links import Address
from byrote.locate.lists import turns_page
from byrote.screen.model import Node
from byrote.screen.raw import Element
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, says
from byrote.teach.explore.aim import Aim
from byrote.teach.explore.caution import FINDS, may_follow
from byrote.teach.explore.moves import Lead, Move, lasting_address

_LISTS = frozenset("report reports list browse select view show all directory records details menu".split())
_ASIDES = frozenset(
    "help about preferences settings options profile home version language password admin administration "
    "sort back".split()
)


def link_leads(screen: Screen, aim: Aim, searched: bool) -> Iterator[Lead]:
    """`searched` says that this screen is what a search gave."""
    hovers = {page: _under_hover(page.document.root) for page in screen.pages}
    for node in screen.nodes:
        if node.value is not None or (node.row and node.row in node.row.table.heading_rows):
            continue
        if node.clickable and node.handle in hovers[node.page] and not node.row and not node.submits:
            promise = _promise(node.name, None, aim)
            # Many controls answer the pointer only to light up.
            promise += -5 if "@click" in node.attrs else 0.5 if promise > 0 else -1
            yield Lead((Move("hover", node),), promise, ("hover", node.page.document.frame, node.name))
        if node.clickable and may_follow(node):
            yield _click(node, screen, aim, searched)


def _under_hover(root: Element) -> set[int]:
    """The handles of what answers the pointer, and of all inside it."""
    found: set[int] = set()
    waiting = [(root, False)]
    while waiting:
        (_, attrs, handle, children), inside = waiting.pop()
        if inside := inside or "@hover" in attrs:
            found.add(handle)
        waiting += [(child, inside) for child in children if not isinstance(child, str)]
    return found


def _click(node: Node, screen: Screen, aim: Aim, searched: bool) -> Lead:
    found = lasting_address(node)
    # A value that holds an address only echoes the search that led here.
    parts = [*found.path, *(value for _, value in found.query if "=" not in value)] if found else []
    keys = aim.keys_of_row(node) or aim.keys_in([node.name, *parts])
    promise = _promise(node.name, found, aim) - 2 * (node.attrs.get("target") == "_blank")
    shape: object = (node.page.document.frame, _shape(node, found, aim), keys)
    if keys:
        promise += 6 if searched else 2
    elif node.row:
        promise += 5 if searched and len(node.row.table.rows) == 1 else -1.5
    elif turns_page(node) and node.page.tables:
        promise, shape = 1, screen.content
    return Lead((Move("click", node),), promise, shape, keys)


def _promise(name: str, found: Address | None, aim: Aim) -> float:
    texts = [*found.path, *chain(*found.query)] if found else []
    parts = [text for text in texts if "=" not in text]
    promise = max(aim.relevance(name), 0.8 * aim.relevance(" ".join([name, *parts])))
    if says(name, FINDS):
        return promise + 3
    return promise + 1.5 * says(name, _LISTS) - 2 * says(name, _ASIDES)


def _shape(node: Node, found: Address | None, aim: Aim) -> object:
    """The same for the links to each of a list's records."""
    if node.row:
        names = (len(found.path), *(name for name, _ in found.query)) if found else ()
        place = node.page.nodes[node.row.start : node.index]
        nth = sum(other.clickable and other.column == node.column for other in place)
        return tuple(node.row.table.headings), node.column, nth, names
    if found is None or found.path[:1] in (("call:",), ("#",)):
        # What a script does depends on the page that it is on.
        return node.name, found, node.page.document.title, node.section

    def part(text: str) -> str:
        return "*" if has_digit(text) and not aim.keys_in([text]) else text

    named = "" if aim.keys_in([node.name]) or has_digit(node.name) else node.name
    query = frozenset((name, part(value)) for name, value in found.query)
    # Old menus number their pages, so there the name tells them apart.
    return tuple(map(part, found.path)), query, named if aim.relevance(named) or says(named, FINDS) else ""
