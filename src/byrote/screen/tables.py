"""Tell a table of data from one that lays out a page, and name its columns."""

from byrote.screen.elements import descendants, text_of
from byrote.screen.model import Row
from byrote.screen.raw import Element
from byrote.screen.words import has_digit

TABLE_ROLES = frozenset({"table", "grid", "treegrid"})
CELL_ROLES = frozenset({"cell", "gridcell", "columnheader", "rowheader"})
_TITLE_ROWS = 3  # a title or a pager may stand above the headings
_FIELD_TAGS = frozenset({"select", "textarea", "table"})


def is_table(element: Element) -> bool:
    return element[0] == "table" or element[1].get("role") in TABLE_ROLES


def is_row(element: Element) -> bool:
    return element[0] == "tr" or element[1].get("role") == "row"


def is_cell(element: Element) -> bool:
    return element[0] in ("td", "th") or element[1].get("role") in CELL_ROLES


def span(attrs: dict[str, str], name: str) -> int:
    value = attrs.get(name, "")
    return min(int(value), 1000) or 1 if value.isdecimal() else 1


def heading_rows(table: Element) -> set[int]:
    """The handles of the rows that head this table's columns. A layout table has none."""
    rows = _first_rows(table, _TITLE_ROWS + 4)
    cells = [_cells(row) for row, _ in rows]
    start = next((i for i, row in enumerate(cells[: _TITLE_ROWS + 1]) if len(row) > 1), None)
    if start is None:
        lone = rows and len(cells[0]) == 1 and rows[0][1]
        return {rows[0][0][2]} if lone else set()
    found: set[int] = set()
    for i in range(start, len(rows)):
        row, in_head = rows[i]
        if found and not any("colspan" in cell[1] for cell in cells[i - 1]):
            break
        if not in_head and _holds_fields(cells[i]):
            break
        if not any(texts := [text_of(cell) for cell in cells[i]]):
            break
        below = next((later for later in cells[i + 1 :] if len(later) > 1), None)
        if not (in_head or _looks_like_headings(row, cells[i], texts, below)):
            break
        found.add(row[2])
    return found


def has_two_line_records(table: Element, headings: set[int]) -> bool:
    """Whether headings and records each take two rows, of which the second starts with a blank cell."""
    rows = [row for row, _ in _first_rows(table, _TITLE_ROWS + 4)]
    start = next((i for i, row in enumerate(rows) if row[2] in headings), len(rows))
    lines = rows[start : start + 4]
    if len(headings) != 1 or len(lines) < 4 or not all(cell[0] == "th" for cell in _cells(lines[1])):
        return False
    return list(map(starts_blank, lines)) == [False, True, False, True]


def starts_blank(row: Element) -> bool:
    first = _cells(row)[:1]
    return (
        bool(first)
        and not text_of(first[0])
        and not any(part[0] == "input" for part in descendants(first[0]))
    )


def column_names(rows: list[Row]) -> list[str]:
    """The lowest heading over each column, after its group's name where two would be alike."""
    width = max((len(row.cells) for row in rows), default=0)
    stacks: list[list[str]] = [[] for _ in range(width)]
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell and cell.name:
                for stack in stacks[column : column + span(cell.attrs, "colspan")]:
                    if cell.name not in stack:
                        stack.append(cell.name)
    lowest = [stack[-1] if stack else "" for stack in stacks]
    return [" ".join(s) if lowest.count(name) > 1 else name for s, name in zip(stacks, lowest, strict=True)]


def repeats_headings(row: Row) -> bool:
    """Long reports show their headings again every so many rows, or at the foot."""
    pairs = zip(row.cells, row.table.heading_rows[-1].cells, strict=False)
    return all(cell and heading and cell.name == heading.name for cell, heading in pairs)


def _first_rows(element: Element, limit: int, in_head: bool = False) -> list[tuple[Element, bool]]:
    rows: list[tuple[Element, bool]] = []
    for child in element[3]:
        if len(rows) >= limit:
            break
        if isinstance(child, str) or (is_table(child) and element[0] in ("td", "th")):
            continue
        if is_row(child):
            rows.append((child, in_head))
        else:
            rows += _first_rows(child, limit - len(rows), in_head or child[0] == "thead")
    return rows


def _cells(row: Element) -> list[Element]:
    found: list[Element] = []
    for child in row[3]:
        if not isinstance(child, str):
            found += [child] if is_cell(child) else _cells(child)
    return found


def _holds_fields(cells: list[Element]) -> bool:
    return any(
        tag in _FIELD_TAGS or (tag == "input" and attrs.get("type", "").lower() != "checkbox")
        for cell in cells
        for tag, attrs, _, _ in descendants(cell)
    )


def _looks_like_headings(
    row: Element, cells: list[Element], texts: list[str], below: list[Element] | None
) -> bool:
    worded = [cell for cell, text in zip(cells, texts, strict=True) if text]
    if len(worded) < 2 and len(cells) < 3:
        return False
    if all(cell[0] == "th" or cell[1].get("role") == "columnheader" for cell in worded):
        # A label whose value happens to be blank is not a heading.
        return len(worded) * 2 > len(cells) or all(cell[0] == "th" for cell in cells)
    if any(cell[0] == "th" for cell in worded) or any(text.endswith(":") for text in texts):
        return False
    if len(worded) < 2:
        return False
    if all(map(_is_bold, worded)) and not (below and all(map(_is_bold, below))):
        return True
    if any(map(has_digit, texts)):
        return False
    if any(_named_heading(part) for part in (row, *cells)) and all(
        cell[1].get("class") == worded[0][1].get("class") for cell in worded
    ):
        return True
    # With no styling to go by, words over data are headings unless they could be label, value, label, value.
    if below is None or len(below) != len(cells) or len(worded) < 3 or any(map(_is_bold, worded)):
        return False
    under = [text_of(cell) for cell in below]
    return any(map(has_digit, under if len(cells) % 2 else under[::2]))


def _is_bold(cell: Element) -> bool:
    if "@bold" in cell[1] or cell[0] == "th":
        return True
    text = text_of(cell)
    return any(part[0] in ("b", "strong") and text_of(part) == text for part in descendants(cell))


def _named_heading(element: Element) -> bool:
    classes = element[1].get("class", "").lower()
    return "head" in classes or "hdr" in classes
