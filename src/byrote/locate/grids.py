"""Grids that draw only the part of themselves that is in view."""

from typing import Literal

from byrote.screen.model import Node, Row, Scroller, Table
from byrote.screen.tree import Screen

Sideways = Literal["left", "right"]
_SIDEWAYS: tuple[Sideways, ...] = ("left", "right")


def scroller_for(node: Node, way: str) -> Scroller | None:
    """The innermost block around a node that can scroll that way."""
    return next((each for each in node.scrollers if way in each.ways), None)


def unseen_sides(table: Table) -> list[Sideways]:
    """The sides on which the grid may have columns that it has not drawn."""
    return [] if table.swept else [way for way in _SIDEWAYS if scroller_for(table.corner, way)]


def successor(table: Table, screen: Screen) -> Table | None:
    """The same grid, as it is drawn now."""
    old = table.corner.page
    for page in screen.pages:
        if page.document.id == old.document.id and len(page.tables) == len(old.tables):
            return page.tables[old.tables.index(table)]
    return None


def widen(screen: Screen, earlier: Screen) -> None:
    """After a scroll to the side, give each grid back the columns that have gone out of view."""
    for old in (table for page in earlier.pages if page.scrollers for table in page.tables):
        new = successor(old, screen)
        if new is None or new is old:
            continue
        gone = [i for i, heading in enumerate(old.headings) if heading and heading not in new.headings]
        if gone and (pairs := _same_rows(old, new)) is not None:
            width = len(new.headings)
            new.headings += [old.headings[i] for i in gone]
            for was, row in pairs:
                row.cells = [row.cell_at(i) for i in range(width)] + [was.cell_at(i) for i in gone]


def _same_rows(old: Table, new: Table) -> list[tuple[Row, Row]] | None:
    """Each row with its earlier self. None if the columns that both have show that the rows have changed."""
    if len(old.rows) != len(new.rows):
        return None
    pairs = list(zip(old.rows, new.rows, strict=True))
    shared = [(i, new.headings.index(h)) for i, h in enumerate(old.headings) if h and h in new.headings]
    for was, row in pairs:
        moved = was.attrs.get("aria-rowindex") != row.attrs.get("aria-rowindex")
        if moved or any(was.text_at(i) != row.text_at(j) for i, j in shared):
            return None
    return pairs
