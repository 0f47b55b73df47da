"""Find a row by its key and a column by its heading, never by position."""

import re
from collections import Counter
from collections.abc import Iterable

from byrote.locate.grids import unseen_sides
from byrote.locate.links import address_of, likeness
from byrote.locate.target import Missing, SearchHit, Target
from byrote.locate.template import Context, has_token, names_in
from byrote.screen.model import Node, Page, Row, Table
from byrote.screen.words import has_digit, meaning, plain

OUT_OF_VIEW = "a column is out of view"


def key_shape(text: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "A", text))


def contents(cell: Node) -> list[Node]:
    """A cell, then the links, fields and lines inside it."""
    nodes, end = cell.page.nodes, cell.index + 1
    while cell.row and end < cell.row.end and nodes[end].row is cell.row and nodes[end].column == cell.column:
        end += 1
    return nodes[cell.index : end]


def column_marks(table: Table, base_url: str) -> list[list[str]]:
    """For each column, the codes that no other column has: its sort link's values, its ids and classes."""
    marks: list[list[str]] = [[] for _ in table.headings]
    for row in (*table.heading_rows, *table.rows[:1]):
        for column, cell in enumerate(row.cells[: len(marks)]):
            for node in contents(cell) if cell else ():
                heads = row in table.heading_rows
                marks[column] += [node.attrs[k] for k in ("data-field", "id") if k in node.attrs and heads]
                if heads and (link := address_of(node, base_url)):
                    marks[column] += [f"{name}={value}" for name, value in link.query] + list(link.path[1:])
                if node is cell:
                    marks[column] += [f".{name}" for name in node.attrs.get("class", "").split()]
    counts = Counter(mark for column_mark in marks for mark in set(column_mark))
    return [[m for m in each if counts[m] == 1 and not has_digit(m.rpartition("=")[2])] for each in marks]


def find_column(table: Table, heading: str, target: Target, context: Context) -> int | None:
    named = [i for i, seen in enumerate(table.headings) if seen and context.matches(heading, seen)]
    mark = target.column_marks.get(heading)
    if len(named) == 1 and (mark is None or not _disowned(table, named[0], mark, context)):
        return named[0]
    if mark is None:
        return None
    marked = [i for i, marks in enumerate(column_marks(table, context.base_url)) if mark in marks]
    if not marked or (named and marked[0] not in named):
        return None
    seen = table.headings[marked[0]]
    if any(plain(seen) == plain(other) for other in target.unlike):
        return None
    # A class is often shared by columns of one kind, so it cannot vouch for "Available balance".
    return None if mark.startswith(".") and meaning(heading) < meaning(seen) else marked[0]


def _disowned(table: Table, column: int, mark: str, context: Context) -> bool:
    """Whether the heading is right but its code has moved to another column."""
    if mark.startswith("."):
        return False
    cells = [row.cells[column] for row in table.heading_rows if column < len(row.cells)]
    own = [value for cell in cells if cell for node in contents(cell) for value in node.attrs.values()]
    if any(mark in value for value in own):
        return False
    return any(mark in marks for i, marks in enumerate(column_marks(table, context.base_url)) if i != column)


def find_row(target: Target, pages: list[Page], context: Context, by_column: bool) -> Row | Missing:
    """`by_column` says that the table must have the target's column, as it must for a value."""
    tables = [table for page in pages for table in page.tables]
    if "section" in target.needs:
        tables = [table for table in tables if context.matches(target.section or "", table.section)]
    partial = next((table for table in tables if _may_hide_columns(table, target, context)), None)
    if partial and partial.rows and (not target.row or _keyed(partial, target, context) != []):
        return Missing("no_such_key", OUT_OF_VIEW, partial)
    if (by_column or target.hit) and not partial:
        tables = [table for table in tables if _has_column(table, target, context, by_column)]
    found: list[Row] = []
    lacking: Table | None = None
    for table in tables:
        result = _hits(table, target.hit, target, context) if target.hit else _keyed(table, target, context)
        if isinstance(result, Missing):
            return result
        if result is not None:
            found += result
            lacking = table
    if len(found) > 1:
        return Missing("ambiguous", f"{len(found)} rows match")
    if found:
        return found[0]
    return Missing("no_such_key", "no row matches", lacking) if lacking else Missing("absent")


def lacks_columns(table: Table, headings: Iterable[str], target: Target, context: Context) -> bool:
    return any(heading and find_column(table, heading, target, context) is None for heading in headings)


def _may_hide_columns(table: Table, target: Target, context: Context) -> bool:
    """Whether this is the taught grid, with a column that is needed perhaps scrolled out of view."""
    if not unseen_sides(table):
        return False
    needed = [target.column or "", *(target.row or ())]
    taught = not {*needed, *target.unlike}.isdisjoint(filter(None, table.headings))
    return taught and lacks_columns(table, needed, target, context)


def _has_column(table: Table, target: Target, context: Context, certainly: bool) -> bool:
    if target.column and find_column(table, target.column, target, context) is not None:
        return True
    known = sum(heading in target.unlike for heading in table.headings)
    return not certainly and known * 2 > len(table.headings)


def _keyed(table: Table, target: Target, context: Context) -> list[Row] | None:
    """The rows with the key, or None if this table cannot say."""
    rows = table.rows + table.footer_rows
    certain = True
    if target.row_link:
        kinds = [(row, _link_likeness(row, target.row_link, context)) for row in rows]
        certain = any(kind for _, kind in kinds) or (not rows and _has_column(table, target, context, False))
        rows = [row for row, kind in kinds if kind == "same"]
    for heading, pattern in (target.row or {}).items():
        column = find_column(table, heading, target, context) if heading else None
        if column is not None:
            columns = [column]
        else:  # renamed: any column will do that was not there under its own name
            columns = [i for i, seen in enumerate(table.headings) if seen not in target.unlike]
            columns = [i for i in columns if not heading or not _qualifies(heading, table.headings[i])]
            known = _has_column(table, target, context, False)
            certain = certain and known and (not table.rows or (not heading and bool(columns)))
            if not known and not names_in(pattern):
                return None
        rows = [row for row in rows if any(_shows(row, i, pattern, context) for i in columns)]
    return rows if rows or certain else None


def _qualifies(taught: str, seen: str) -> bool:
    """ "Referring member" is another column than "Member"; "Member ID" is not."""
    return meaning(taught) < meaning(seen) - {"id", "number", "code", "type", "name"}


def _shows(row: Row, column: int, pattern: str, context: Context) -> bool:
    cell = row.cell_at(column)
    if cell is None:
        return False
    if context.matches(pattern, cell.name):
        return True
    return any(context.matches(pattern, node.text) for node in contents(cell)[1:])


def _link_likeness(row: Row, shape: str, context: Context) -> str | None:
    first = next(filter(None, row.cells))
    nodes = [first, *first.page.nodes[row.start : row.end]]
    kinds = {likeness(shape, address_of(n, context.base_url), context) for n in nodes if n.clickable}
    return "same" if kinds & {"same", "close"} else "sibling" if "sibling" in kinds else None


def _hits(table: Table, hit: SearchHit, target: Target, context: Context) -> list[Row] | Missing:
    key = context.values[hit.input]
    column = find_column(table, hit.mentioned_in, target, context) if hit.mentioned_in else None
    rows = table.rows
    if column is not None:
        texts = [(row, row.text_at(column)) for row in rows]
        if certain := [row for row, text in texts if has_token(text, key)]:
            return certain
        longer_keys = {row for row, text in texts if key.text.casefold() in text.casefold()}
        rows = [row for row in rows if row not in longer_keys]
    return (unconfirmed(hit, context) if len(rows) == 1 else None) or rows


def unconfirmed(hit: SearchHit, context: Context) -> Missing | None:
    if hit.shape is None or key_shape(context.values[hit.input].text) == hit.shape:
        return None
    return Missing(
        "unconfirmed",
        f"the list does not show {{{hit.input}}}, and the app also finds parts of keys, so this row may "
        "be another record's. Teach it again on a screen that shows the key",
    )
