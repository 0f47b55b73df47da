"""Choose the key by which a table's row will be found for any record."""

from collections.abc import Iterator
from typing import Any

from byrote.errors import UsageError
from byrote.locate.evidence import heading_of
from byrote.locate.example import Example
from byrote.locate.links import address_of, shape_of
from byrote.locate.rows import column_marks, contents, key_shape
from byrote.locate.target import SearchHit
from byrote.locate.template import ANY, escape, has_token, names_in
from byrote.screen.model import Node, Row, Table
from byrote.screen.words import has_digit, has_letter, meaning, plain

_KINDS = meaning("type kind product category account item description plan class role currency")
_PERSONAL = meaning(
    "name customer member client holder owner employee patient vendor user city town address country email "
    "phone status"
)


def describe_row(node: Node, example: Example, is_value: bool) -> Iterator[dict[str, Any]]:
    """Ways to pick this node's row, best first."""
    row = node.row
    assert row is not None
    table = row.table
    by_input = _input_keys(node, row, example, is_value)
    constants = _constant_keys(node, row, example, is_value)
    keys: list[dict[str, Any]] = []
    if example.key_columns:
        keys.append({"row": _chosen_keys(row, example)})
    elif by_input:
        # In a list of one record's accounts, the input alone would match whichever account there is.
        listed = _lists_parts(row, node, by_input)
        named = {
            h: t for h, t in constants[:1] if _is_asked_for(h, t, example) or (listed and _names_a_kind(h))
        }
        keys += [{"row": by_input | named}, *({"row": by_input | {h: text}} for h, text in constants)]
    elif link := _link_key(node, row, example):
        keys += [{"row_link": link}, *({"row_link": link, "row": {h: text}} for h, text in constants)]
    else:
        telling = [(h, text) for h, text in constants if _is_asked_for(h, text, example) or _names_a_kind(h)]
        hit = _search_hit(row, example)
        if hit and (hit.mentioned_in or (len(table.rows) == 1 and not (is_value and telling))):
            keys.append({"hit": hit})
        elif len(table.rows) > 1 or is_value or node.role == "link":
            usable = telling if example.searched and not is_value else constants
            if len(table.rows) == 1 and example.about_record and heading_of(node):
                usable = [(h, text) for h, text in usable if not _is_personal(h)] or [(heading_of(node), ANY)]
            keys += [{"row": {h: text}} for h, text in usable]
    for key in keys:
        yield key | _columns(node, table, key, example)


def _names_a_kind(heading: str) -> bool:
    return meaning(heading) <= _KINDS


def _is_personal(heading: str) -> bool:
    return bool(meaning(heading) & _PERSONAL) and not meaning(heading) & _KINDS


def _is_asked_for(heading: str, text: str, example: Example) -> bool:
    """A goal may name the example's person too, and that is no part of the task."""
    return bool(meaning(text) & example.hints) and not _is_personal(heading)


def _lists_parts(row: Row, node: Node, keyed: dict[str, str]) -> bool:
    """Whether the row has a number of its own beside the key, as one of a member's accounts has."""
    others = ((h, cell) for h, cell in _headed_cells(row) if h not in keyed and cell is not node.cell)
    return any(meaning(h) - {"number", "id", "code"} == {"account"} and has_digit(c.name) for h, c in others)


def marks_for(table: Table, headings: list[str], base_url: str) -> dict[str, str]:
    marks = dict(zip(table.headings, column_marks(table, base_url), strict=True))
    # A class says something of a column only if it is named after it.
    return {
        heading: telling[0]
        for heading in headings
        if (telling := [m for m in marks.get(heading, []) if m[0] != "." or meaning(m) & meaning(heading)])
    }


def _columns(node: Node, table: Table, key: dict[str, Any], example: Example) -> dict[str, Any]:
    column = heading_of(node)
    used = [heading for heading in (column, *key.get("row", ())) if heading]
    facts: dict[str, Any] = {
        "column": escape(column),
        "column_marks": marks_for(table, used, example.context.base_url),
        "unlike": tuple(h for h in table.headings if h and h not in used and not example.varies(h)),
    }
    if any(other is not table and set(used) <= set(other.headings) for other in node.page.tables):
        others = {other.section for other in node.page.tables if other is not table}
        if table.section and table.section not in others:
            facts |= {"section": example.wording(table.section), "needs": ("section",)}
    return facts


def _headed_cells(row: Row) -> list[tuple[str, Node]]:
    return [(heading, cell) for heading, cell in zip(row.table.headings, row.cells, strict=False) if cell]


def _cell_key(cell: Node, example: Example) -> str | None:
    patterns = filter(None, (example.key_pattern(node.text) for node in contents(cell)))
    return min(patterns, key=len, default=None)


def _input_keys(node: Node, row: Row, example: Example, is_value: bool) -> dict[str, str]:
    """For each input that the row shows, the cell that shows it most plainly."""
    best: dict[tuple[str, ...], tuple[tuple[bool, int, bool], str, str]] = {}
    for heading, cell in _headed_cells(row):
        if pattern := _cell_key(cell, example):
            names = names_in(pattern)
            named_alike = bool(meaning(heading) & meaning(" ".join(names)))
            rank = (is_value and cell is node, len(pattern), not named_alike)
            if names not in best or rank < best[names][0]:
                best[names] = (rank, heading, pattern)
    return {heading: pattern for _, heading, pattern in best.values()}


def _constant_keys(node: Node, row: Row, example: Example, is_value: bool) -> list[tuple[str, str]]:
    """Cells whose wording could name this row on any record's page, likeliest first."""
    ranked = []
    for heading, cell in _headed_cells(row):
        text = cell.name
        worded = has_letter(text) and not (has_digit(text) and example.about_record) and len(text) < 60
        if worded and not (is_value and cell is node) and not _cell_key(cell, example):
            rank = (
                not _is_asked_for(heading, text, example),
                not meaning(heading) & _KINDS,
                cell is not node.cell,
            )
            ranked.append(((*rank, cell.column), heading, escape(text)))
    return [(heading, text) for _, heading, text in sorted(ranked)]


def _chosen_keys(row: Row, example: Example) -> dict[str, str]:
    cells = {plain(heading): (heading, cell) for heading, cell in _headed_cells(row)}
    if unknown := [name for name in example.key_columns if plain(name) not in cells]:
        headings = ", ".join(filter(None, row.table.headings))
        raise UsageError("BAD_KEY", f'This row has no column "{unknown[0]}". Its columns are: {headings}.')
    chosen = (cells[plain(name)] for name in example.key_columns)
    return {heading: _cell_key(cell, example) or escape(cell.name) for heading, cell in chosen}


def _link_key(node: Node, row: Row, example: Example) -> str | None:
    """The shape of a link in the row that carries an input, unless other rows carry that input too."""
    context, nodes = example.context, node.page.nodes
    others = [*row.table.heading_rows, *(other for other in row.table.rows[:3] if other is not row)]
    elsewhere = (address_of(n, context.base_url) for other in others for n in nodes[other.start : other.end])
    echoes = frozenset(pair for found in elsewhere if found for pair in found.query)
    for link in (node, *nodes[row.start : row.end]):
        found = address_of(link, context.base_url)
        if found and found.path[:1] != ("mailto:",):
            shape = shape_of(found, context, lambda text: has_digit(text) or example.varies(text), echoes)
            if names_in(shape):
                return shape
    return None


def _search_hit(row: Row, example: Example) -> SearchHit | None:
    if example.searched is None:
        return None
    key = example.context.values[example.searched]
    mentions = [heading for heading, cell in _headed_cells(row) if heading and has_token(cell.name, key)]
    return SearchHit(
        input=example.searched, mentioned_in=next(iter(mentions), None), shape=key_shape(key.text)
    )
