"""Lay positioned text and controls out as elements, for surfaces that have geometry and no markup.

Each line becomes a layout row, and aligned lines under headings become a table of data. The
names then come from the same inference as on a web page.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count, pairwise

from byrote.screen.raw import Element
from byrote.screen.words import has_digit, has_letter

_LEADER = re.compile(r"(?<=[^\s.])(?!\.{3}$)(?:(?: ?\.){2,}(?: ?:)?| \. ?:| ?=+>)$")
_RULE = re.compile(r"[-=_─━═+ ]{3,}")
_FIELD_TAGS = ("input", "select", "textarea")


@dataclass(frozen=True, slots=True)
class Piece:
    """A text, or a ready-made element such as a field or a button. Any unit will do."""

    x: int
    y: int
    width: int
    height: int
    content: str | Element
    handle: int = 0  # a text's. Wrappers get negative ones
    bold: bool = False  # it is drawn to stand out, as column headings are

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else ""

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def is_field(self) -> bool:
        return not isinstance(self.content, str) and self.content[0] in _FIELD_TAGS

    def overlap(self, other: "Piece") -> int:
        """Across the screen. It is negative for a gap."""
        return min(self.right, other.right) - max(self.x, other.x)


Line = list[Piece]
Cells = list[list[Piece]]


def lay_out(pieces: Iterable[Piece], handles: "count[int] | None" = None) -> list[Element]:
    """The elements of one panel. Several panels of a document share `handles`, from `count(-1, -1)`.

    A field with no `name` is given one, in its own attributes, from its label or its column's heading.
    """
    lines, builder = _lines(pieces), _Builder(handles or count(-1, -1))
    elements, index = [], 0
    while index < len(lines):
        rows, end = _rows_under(lines, index)
        if rows is not None:
            elements.append(builder.table(lines[index], rows))
        elif not _is_rule(lines[index]):
            elements.append(builder.line(lines[index], _beside(lines, index, -1), _beside(lines, index, 1)))
        index = end
    return elements


def _lines(pieces: Iterable[Piece]) -> list[Line]:
    lines: list[Line] = []
    for piece in sorted(pieces, key=lambda each: 2 * each.y + each.height):
        if leader := _LEADER.search(piece.text):  # "Name . . . ." and "Option ===>" are labels
            piece = replace(piece, content=piece.text[: leader.start()] + ":")
        if lines and 2 * lines[-1][0].y + lines[-1][0].height > 2 * piece.y:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [sorted(line, key=lambda piece: piece.x) for line in lines]


def _gap(upper: Line, lower: Line) -> int:
    """How many blank lines would fit between two."""
    return (lower[0].y - upper[0].y - upper[0].height) // max(1, upper[0].height)


def _beside(lines: list[Line], index: int, way: int) -> Line:
    pair = lines[max(0, min(index, index + way)) : max(index, index + way) + 1]
    return lines[index + way] if len(pair) == 2 and _gap(*pair) < 1 else []


def _is_rule(line: Line) -> bool:
    return all(_RULE.fullmatch(piece.text) for piece in line)


def _is_label(piece: Piece) -> bool:
    return piece.text.endswith(":")


def _rows_under(lines: list[Line], index: int) -> tuple[list[Cells] | None, int]:
    """If this line holds column headings, their rows. Then the index of the line to go on from."""
    headings, start = lines[index], index + 1
    worded = all(has_letter(p.text) or p.text == "#" for p in headings)
    if len(headings) < 2 or not worded or any(_is_label(p) or "=" in p.text for p in headings):
        return None, start
    ruled = start < len(lines) and _is_rule(lines[start]) and len(lines[start]) > 1
    bold = all(piece.bold for piece in headings)
    if not ruled and any(has_digit(piece.text) for piece in headings):
        return None, start
    rows, end = _rows(lines, index)
    texts = [[piece for cell in row for piece in cell if piece.text] for row in rows]
    if rows and not any(texts):  # labels above their fields
        return None, start
    over_plain = bold and not (texts and all(piece.bold for piece in texts[0]))
    over_figures = len(headings) > 2 and texts and any(has_digit(piece.text) for piece in texts[0])
    return (rows, end) if ruled or over_plain or over_figures else (None, start)


def _rows(lines: list[Line], index: int) -> tuple[list[Cells], int]:
    """A line that is no row ends the table, unless rows follow it at once."""
    rows: list[Cells] = []
    end = index + 1
    for at in range(index + 1, len(lines)):
        line, gap = lines[at], _gap(lines[at - 1], lines[at])
        if _is_rule(line):
            end += at == end
            continue
        cells = _cells(line, lines[index])
        is_total = _is_label(line[0]) and all(other.x - line[0].right > 1 for other in line[1:2])
        is_bare_key = len(line) == 1 and cells[0] and line[0].text.isalnum() and has_digit(line[0].text)
        is_row = (sum(map(bool, cells)) > 1 or is_bare_key) and not is_total
        if gap > 1 or (gap and (not is_row or all(piece.bold for piece in line))):
            break
        if is_row and not any(not p.text and p.content[0] == "button" for p in line[:1]):
            rows += [_cells(note, lines[index]) for note in lines[end:at] if not _is_rule(note)]
            rows.append(cells)
            end = at + 1
    return rows, end


def _cells(line: Line, headings: Line) -> Cells:
    cells: Cells = [[] for _ in headings]
    for whole in line:
        for piece in _parted(whole, headings):
            cells[max(range(len(headings)), key=lambda n: piece.overlap(headings[n]))].append(piece)
    return cells


def _parted(piece: Piece, headings: Line) -> list[Piece]:
    """In a fixed font, a cell that is full stands only one space from the next."""
    text = piece.text
    for left, right in pairwise(headings) if len(text) == piece.width and " " in text else ():
        if piece.x < left.right and piece.right > right.x:
            cut = text.rfind(" ", max(0, left.right - piece.x - 1), right.x - piece.x + 1)
            if cut > 0:
                rest = replace(piece, x=piece.x + cut + 1, width=len(text) - cut - 1, content=text[cut + 1 :])
                return [replace(piece, width=cut, content=text[:cut]), *_parted(rest, headings)]
    return [piece]


class _Builder:
    def __init__(self, handles: "count[int]") -> None:
        self._handles = handles

    def _wrap(self, tag: str, children: Iterable[Element | str]) -> Element:
        return tag, {}, next(self._handles), list(children)

    def _cell(self, pieces: list[Piece], tag: str = "td") -> Element:
        if len(pieces) == 1 and pieces[0].text:
            return tag, {}, pieces[0].handle, [pieces[0].text]
        return self._wrap(tag, (("i", {}, p.handle, [f"{p.text} "]) if p.text else p.content for p in pieces))

    def table(self, headings: Line, rows: list[Cells]) -> Element:
        for row in rows:
            for heading, cell in zip(headings, row, strict=True):
                for piece in cell:
                    _name(piece, heading.text)
        head = self._wrap("tr", (self._cell([heading], "th") for heading in headings))
        return self._wrap("table", [head, *(self._wrap("tr", map(self._cell, row)) for row in rows)])

    def line(self, line: Line, above: Line, below: Line) -> Element:
        cells: list[Element] = []
        for index, piece in enumerate(line):
            following = line[index + 1 : index + 2]
            label = _label_at_left(line, index) or _label_above(piece, line, above)
            _name(piece, label.text if label else "")
            field = next((each for each in below if _label_above(each, below, line) is piece), None)
            if field and not isinstance(field.content, str):
                target = field.content[1].setdefault("id", f"f{field.content[2]}")
                cells.append(self._wrap("td", [("label", {"for": target}, piece.handle, [piece.text])]))
                continue
            cells.append(self._cell([piece]))
            if _is_label(piece) and (not following or _is_label(following[0])):
                cells.append(self._wrap("td", ()))  # its value is blank
        if len(line) == 1 and not _is_label(line[0]):
            return ("div", *cells[0][1:])
        return self._wrap("tr", cells)


def _label_at_left(line: Line, index: int) -> Piece | None:
    return line[index - 1] if index and has_letter(line[index - 1].text) else None


def _label_above(piece: Piece, line: Line, above: Line) -> Piece | None:
    if not piece.is_field or _label_at_left(line, line.index(piece)):
        return None
    taken = [left for left, right in pairwise(above) if right.is_field]
    over = (each for each in above if has_letter(each.text) and each.overlap(piece) > 0 and each not in taken)
    return next(over, None)


def _name(piece: Piece, label: str) -> None:
    if piece.is_field and not isinstance(piece.content, str):
        piece.content[1].setdefault("name", "_".join(re.findall(r"\w+", label.casefold())) or "field")
