"""Take an output from the screen while teaching, and make sure that it can be found again."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from byrote.capability.formats import Formats
from byrote.capability.schema import Output, OutputType
from byrote.capability.values import ValueType, read_cell, value_span
from byrote.errors import UsageError
from byrote.locate.example import Example
from byrote.locate.grids import scroller_for, successor, unseen_sides
from byrote.locate.template import ANY, escape, loosen
from byrote.locate.text import require_current
from byrote.locate.text import text_at as whole_text
from byrote.screen.model import Node, Table
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit, meaning, plain
from byrote.teach.journal import Reading


def text_at(node: Node, kind: str = "string") -> str:
    if node.is_password:
        raise UsageError("BAD_READ", "A password field is never read.")
    return whole_text(node, kind)


async def with_every_column(
    node: Node, scroll: Callable[[Node, str], Awaitable[None]], screen: Callable[[], Screen]
) -> Node:
    """A cell of the same table, once a grid that draws only some columns has been scrolled to the rest."""
    table = table_at(node)
    for way in unseen_sides(table):
        while scroller_for(table.corner, way):
            await scroll(table.corner, way)
            if (moved := successor(table, screen())) is None:
                raise UsageError("BAD_READ", "The table changed while it was read. Observe it again.")
            table = moved
    return table.corner


def table_at(node: Node) -> Table:
    following = (table for table in node.page.tables if table.end > node.index)
    table = node.row.table if node.row else next(following, None)
    if table is None or not any(table.headings):
        raise UsageError(
            "BAD_READ", "This is not in a table with column headings. Give the ref of one of its cells."
        )
    return table


def table_output(table: Table, chosen: Mapping[str, ValueType]) -> Output:
    headings = {plain(h): h for h in table.headings if h and table.headings.count(h) == 1}
    if unknown := [name for name in chosen if plain(name) not in headings]:
        raise UsageError(
            "BAD_READ", f'There is no column "{unknown[0]}". There are: {", ".join(headings.values())}.'
        )
    columns = {headings[plain(name)]: kind for name, kind in chosen.items()}
    return Output(type="table", columns=columns or dict.fromkeys(headings.values(), "string"))


def table_value(table: Table, output: Output, formats: Formats) -> list[dict[str, Any]]:
    rows = []
    for row in table.rows:
        require_current(row.cells)
        texts = {heading: cell.name for heading, cell in zip(table.headings, row.cells, strict=False) if cell}
        rows.append({h: read_cell(kind, texts.get(h, ""), formats) for h, kind in output.columns.items()})
    return rows


def checked_part(text: str, part: str | None) -> str:
    if part is not None and (not part or text.count(part) != 1):
        raise UsageError(
            "BAD_READ", f'"{part}" must appear exactly once in "{text}". Give the value as it is shown.'
        )
    return text if part is None else part


def wording_around(reading: Reading, example: Example) -> tuple[str, str | None]:
    """The pattern that finds the node without its value, and the one that picks the value out of it."""
    assert reading.node is not None
    kind: OutputType = reading.output.type
    text, part = text_at(reading.node, kind), reading.part
    span = (text.index(part), text.index(part) + len(part)) if part else None
    if span is None and kind not in ("table", "file", "string"):
        span = value_span(kind, text)
    if span is None:
        lead, colon, _ = text.partition(":")
        names_it = (
            colon and not has_digit(lead) and (meaning(lead) & example.hints or not example.about_record)
        )
        return (f"{escape(lead)}:{ANY}" if names_it else ""), None
    before, after = text[: span[0]], text[span[1] :]
    opening = _edge(before, example, last=True)
    closing = _edge(after, example, last=False)
    around = f"{opening}{ANY}" + (closing if not meaning(opening) else "")
    return (
        around if meaning(around) else ""
    ), f"{opening}{{value}}{closing}" if part and part != text else None


def _edge(text: str, example: Example, last: bool) -> str:
    """Up to three words beside a value, as far as they are the same for every record."""
    if not text.strip():
        return ""
    words = loosen(example.context.generalise(text), example.is_private).split()
    words = words[::-1] if last else words
    kept = next((i for i, word in enumerate(words[:3]) if word == ANY), min(3, len(words)))
    edge = words[:kept] + [ANY] * (kept < len(words))
    space = " " * (text[-1] if last else text[0]).isspace()
    return " ".join(edge[::-1]) + space if last else space + " ".join(edge)
