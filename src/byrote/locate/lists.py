"""Whole lists: which table is meant, and whether there is more of it than shows."""

import re
from itertools import pairwise

from byrote.locate.find import pages_in
from byrote.locate.rows import find_column
from byrote.locate.target import Missing, Target
from byrote.locate.template import Context
from byrote.screen.model import Node, Page, Table
from byrote.screen.tree import Screen
from byrote.screen.words import MORE_PAGES, words

_NEAR = 25  # nodes between a list and its pager
_ARROWS = {True: (">", "›", "→", "»", ">>"), False: ("<", "‹", "←")}
_PAGER_WORDS = frozenset("page pages load show see view results rows records data go to the".split())
_BACK = frozenset({"previous", "prev", "newer"})
_RANGE = re.compile(r"(\d[\d,]*)\s*(?:-|–|to)\s*(\d[\d,]*)\s*(?:of|/|out of)\s*(\d[\d,]*)")
_PAGE_OF = re.compile(r"\bpage\s*(\d+)\s*(?:of|/)\s*(\d+)", re.I)
_CUT_SHORT = re.compile(
    r"\b(first|top) \d+\b|\btoo many\b|\btruncated\b|\b(refine|narrow) (your|the)\b", re.I
)


def find_table(target: Target, headings: list[str], screen: Screen, context: Context) -> Table | Missing:
    tables = [
        table
        for page in pages_in(screen, target.frame)
        for table in page.tables
        if all(find_column(table, heading, target, context) is not None for heading in headings)
        and ("section" not in target.needs or context.matches(target.section or "", table.section))
    ]
    if len(tables) == 1:
        return tables[0]
    return Missing("ambiguous", f"{len(tables)} tables match") if tables else Missing("absent")


def surroundings(table: Table | None, anchor: Node | None) -> list[Node]:
    """The nodes just after and just before a list, where its pager would be."""
    if table is None:
        return anchor.page.nodes[anchor.index + 1 : anchor.index + 1 + _NEAR] if anchor else []
    nodes = page_of(table).nodes
    last = table.rows[-1].end if table.rows else table.start
    first = table.heading_rows[0].start
    return nodes[last : table.end + _NEAR] + nodes[max(0, table.start - _NEAR) : first]


def page_of(table: Table) -> Page:
    return next(filter(None, table.heading_rows[0].cells)).page


def turns_page(node: Node, forwards: bool = True) -> bool:
    """Whether this is a pager's next (or previous) control."""
    if not node.clickable or node.value is not None:
        return False
    said = {word for word in words(node.name) if not word.isdecimal()} - _PAGER_WORDS
    vocabulary = MORE_PAGES if forwards else _BACK
    named = bool(said) and said <= vocabulary | {"icon", "ui", "btn", "paginate", "button", "pager"}
    return (named and not said.isdisjoint(vocabulary)) or node.name in _ARROWS[forwards]


def pager(near: list[Node], forwards: bool = True) -> Node | None:
    """The usable control that shows the next (or previous) part of a list."""
    controls = [node for node in near if turns_page(node, forwards)]
    controls.sort(key=lambda node: node.name in ("»", ">>"))  # beside a single arrow, these jump to the end
    if controls:
        return controls[0] if _usable(controls[0]) else None
    numbers = [node for node in near if node.name.isdecimal() and node.row is None]
    for left, right in pairwise(numbers):
        current, other = (left, right) if forwards else (right, left)
        adjacent = int(right.name) == int(left.name) + 1 and right.index == left.index + 1
        if adjacent and _is_current(current) and other.clickable and not _is_current(other):
            return other
    return None


def _usable(node: Node) -> bool:
    classes = f"{node.attrs.get('class', '')} {node.within}"
    return not node.disabled and "disabled" not in classes


def _is_current(node: Node) -> bool:
    classes = f"{node.attrs.get('class', '')} {node.within}"
    return not node.clickable or "active" in classes or "current" in classes


def says_there_is_more(near: list[Node], table: Table | None, rows_seen: int) -> str | None:
    """The app's own word that the list has entries beyond those seen."""
    declared = table.attrs.get("aria-rowcount", "") if table else ""
    if (
        table
        and declared.isdecimal()
        and int(declared) > rows_seen + len(table.heading_rows + table.footer_rows)
    ):
        return f"it has {declared} rows"
    for node in near:
        if len(node.name) > 200 or node.row:
            continue
        if match := _RANGE.search(node.name):
            first, last, total = (int(number.replace(",", "")) for number in match.groups())
            if first <= last <= total and (last < total or (table is not None and rows_seen < total)):
                return f'it says "{node.name}"'
        elif ((match := _PAGE_OF.search(node.name)) and int(match[1]) < int(match[2])) or _CUT_SHORT.search(
            node.name
        ):
            return f'it says "{node.name}"'
    return None
