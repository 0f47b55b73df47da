"""Whole lists: which table is meant, and whether there is more of it than shows."""

import re
from itertools import pairwise

from byrote.locate.find import pages_in
from byrote.locate.grids import unseen_sides
from byrote.locate.items import entries_like
from byrote.locate.links import address, address_of, likeness, shape_of
from byrote.locate.rows import lacks_columns
from byrote.locate.target import Missing, Target
from byrote.locate.template import Context, names_in
from byrote.screen.messages import BREAKAGE, is_prose
from byrote.screen.model import Node, Table
from byrote.screen.tree import Screen
from byrote.screen.words import MORE_PAGES, has_digit, meaning, words

_NEAR = 25  # nodes between a list and its pager
_ARROWS = {True: (">", "›", "→", "»", ">>"), False: ("<", "‹", "←")}
_PAGER_WORDS = frozenset("page pages load show see view results rows records data go to the".split())
_BACK = frozenset({"previous", "prev", "newer"})
_FIRST_PAGE = dict.fromkeys(("page", "pg", "pageno", "page_no", "paged", "offset", "start", "skip"), 1)
_AROUND_A_NUMBER = " []()|·,:"
_ENTRIES = meaning("records rows data entries results items")
_NONE = re.compile(r"\b(no|0) \w", re.I)
_RANGE = re.compile(r"(\d+)\s*(?:-|–|to|through)\s*(\d+)\s*(?:of|/|out of)\s*(?:about )?(\d+)")
_PAGE_OF = re.compile(r"\bpage\s*(\d+)\s*(?:of|/)\s*(\d+)", re.I)
_LIMIT = re.compile(r"\b(?:first|top|limited to|at most|maximum of|most recent|latest) (\d+)\b(?! day)", re.I)
_TOTAL = re.compile(
    r"\b(?:showing|displaying) \d+ (?:out )?of (\d+)|\b(\d+) (?:\w+ found|results|matches|records)\b", re.I
)
_CUT_SHORT = re.compile(
    r"\btoo many\b|\btruncated\b|\b(refine|narrow) (your|the)\b|\band \d+ more\b|"
    r"\bmore (results|records|rows|matches) (exist|are|were|not)\b|^more(\.\.\.|:[- ]*\+)$",
    re.I,
)


def find_table(target: Target, headings: list[str], screen: Screen, context: Context) -> Table | Missing:
    """The table with these columns, or else a grid that has some and may draw the rest when scrolled."""
    tables = [
        table
        for page in pages_in(screen, target.frame)
        for table in page.tables
        if "section" not in target.needs or context.matches(target.section or "", table.section)
    ]
    found = [table for table in tables if not lacks_columns(table, headings, target, context)] or [
        table for table in tables if unseen_sides(table) and not set(headings).isdisjoint(table.headings)
    ]
    if len(found) == 1:
        return found[0]
    return Missing("ambiguous", f"{len(found)} tables match") if found else Missing("absent")


def says_it_is_empty(name: str, headings: list[str], screen: Screen) -> bool:
    """Whether a line such as "No orders yet" stands in place of a table."""
    tables = (table for page in screen.pages for table in page.tables)
    if any(len(set(headings) & set(table.headings)) * 2 >= len(headings) for table in tables):
        return False
    nouns = _ENTRIES | {word for word in meaning(name) if len(word) > 3}
    lines = [node.name for node in screen.nodes if is_prose(node) and len(node.name) < 100]
    empty = any(_NONE.search(line) and meaning(line) & nouns for line in lines)
    return empty and not any(BREAKAGE.search(line) for line in lines)


def surroundings(table: Table | None, anchor: Node | None) -> list[Node]:
    """The nodes just after and just before a list, where its pager would be."""
    if table:
        nodes = table.corner.page.nodes
        last = table.rows[-1].end if table.rows else table.heading_rows[-1].end
        before = nodes[max(0, table.start - _NEAR) : table.heading_rows[0].start]
        return nodes[last : table.end + _NEAR] + before
    if anchor is None:
        return []
    nodes, first = anchor.page.nodes, entries_like(anchor)[0].index
    return nodes[anchor.index + 1 : anchor.index + 1 + _NEAR] + nodes[max(0, first - _NEAR) : first]


def turns_page(node: Node, forwards: bool = True) -> bool:
    """Whether this is a pager's next (or previous) control."""
    if not node.clickable or node.value is not None:
        return False
    said = {word for word in words(node.name) if not word.isdecimal()} - _PAGER_WORDS
    vocabulary = MORE_PAGES if forwards else _BACK
    named = bool(said) and said <= vocabulary | {"icon", "ui", "btn", "paginate", "button", "pager"}
    if (named and not said.isdisjoint(vocabulary)) or node.name in _ARROWS[forwards]:
        return True
    # An icon, or a word in another language: the markup says what it is.
    marks = set(words(f"{node.attrs.get('rel', '')} {node.attrs.get('class', '')} {node.within}"))
    in_pager = any(mark.startswith("pag") for mark in marks)
    points = ("right" if forwards else "left") in said and said.isdisjoint({"double", "angles", "chevrons"})
    way = "next" if forwards else "prev"
    return node.attrs.get("rel") == way or (in_pager and (points or (way in marks and not _number(node))))


def leaves_record(node: Node, context: Context) -> bool:
    """Whether a link goes to this same page of another record, as the Next on a record's page does."""
    link = address_of(node, context.base_url)
    if link is None or names_in(shape_of(link, context, has_digit)):
        return False
    here = shape_of(address(node.page.document.url, "", context.base_url), context, has_digit)
    return bool(names_in(here)) and likeness(here, link, context) == "sibling"


def pager(near: list[Node], forwards: bool = True, page: int = 1) -> Node | None:
    """The usable control that shows the next (or previous) part of a list, from the `page` that shows."""
    controls = [node for node in near if turns_page(node, forwards)]
    jumps = [node for node in controls if node.name in ("»", ">>")]  # among numbers, these go to the end
    steps = [node for node in controls if node not in jumps]
    if steps and _usable(steps[0]):
        return steps[0]
    return numbered(near, forwards, page) or next(filter(_usable, () if steps else jumps), None)


def numbered(near: list[Node], forwards: bool, page: int) -> Node | None:
    """In a row of page numbers, the one beside the current page's."""
    parts = [node for node in near if node.row is None and node.name.strip(_AROUND_A_NUMBER)]
    pairs = [(a, b) if forwards else (b, a) for a, b in pairwise(parts) if 0 < b.index - a.index <= 2]
    marked = [node for node in parts if _number(node) and _is_current(node)]
    for current, other in pairs:
        number = _number(current)
        if number and other.clickable and other.value is None and _usable(other):
            is_next = 0 < _number(other) == number + (1 if forwards else -1) and other not in marked
            if is_next and (current in marked or (forwards and number == page)):
                return other
            if forwards and number == page and other.name in ("...", "…"):
                return other
    return None


def _number(node: Node) -> int:
    digits = node.name.lower().removeprefix("pages").removeprefix("page").strip(_AROUND_A_NUMBER)
    return int(digits) if digits.isdecimal() and len(digits) < 7 else 0


def _usable(node: Node) -> bool:
    classes = f"{node.attrs.get('class', '')} {node.within}"
    return not node.disabled and "disabled" not in classes


def _is_current(node: Node) -> bool:
    classes = f"{node.attrs.get('class', '')} {node.within}"
    return not node.clickable or "active" in classes or "current" in classes


def says_there_is_more(near: list[Node], table: Table | None, rows_seen: int) -> str | None:
    """The app's own word that the list has entries beyond those seen."""
    declared = table.attrs.get("aria-rowcount", "") if table else ""
    other_rows = len(table.heading_rows + table.footer_rows) if table else 0
    if declared.isdecimal() and int(declared) > rows_seen + other_rows:
        return f"it has {declared} rows"
    is_tree = table and table.attrs.get("role") == "treegrid"
    if table and is_tree and any(row.attrs.get("aria-expanded") == "false" for row in table.rows):
        return "a group of its rows is collapsed"
    for node in near:
        pages = node.options
        if pages[:2] == ["1", "2"] and pages[-1] == str(len(pages)) and "pag" in _names_of(node):
            return "its pages are chosen from a list"
    texts = [node.name for node in near if len(node.name) <= 200 and not node.row and node.value is None]
    return next((f'it says "{text}"' for text in texts if _counts_more(text, rows_seen)), None)


def links_to_a_later_page(near: list[Node]) -> Node | None:
    """Whatever its wording: a link to this same address with a higher page number or offset."""
    for node in near:
        link, here = address_of(node, ""), address(node.page.document.url, "", "")
        if link and link.path == here.path and node.row is None and _usable(node):
            now = _FIRST_PAGE | {name.lower(): int(text) for name, text in here.query if _is_count(text)}
            counts = ((name.lower(), int(text)) for name, text in link.query if _is_count(text))
            if any(name in _FIRST_PAGE and count > now[name] for name, count in counts):
                return node
    return None


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 7


def _names_of(field: Node) -> str:
    return f"{field.name} {field.attrs.get('name', '')}".lower()


def _counts_more(text: str, rows_seen: int) -> bool:
    text = re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text)
    if match := _PAGE_OF.search(text):
        return int(match[1]) < int(match[2])
    if match := _RANGE.search(text):
        first, last, total = map(int, match.groups())
        return first <= last <= total and rows_seen < total
    if match := _LIMIT.search(text):
        return rows_seen >= int(match[1])
    if match := _TOTAL.search(text):
        return 0 < rows_seen < int(match[1] or match[2])
    return bool(_CUT_SHORT.search(text))
