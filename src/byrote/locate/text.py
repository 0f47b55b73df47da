"""The whole text of a value, which a page may draw in pieces."""

from collections.abc import Iterable

from byrote.errors import Stop
from byrote.screen.labels import is_label
from byrote.screen.model import Node
from byrote.screen.words import has_digit

_AMOUNTS = ("integer", "decimal", "money")
_SIDES = frozenset({"CR", "DR", "DB"})


def require_current(cells: Iterable[Node | None]) -> None:
    if any(cell and "@outdated" in cell.attrs for cell in cells):
        raise Stop(
            "OLD_VALUE",
            "The program has not reported this table's text anew since the write, so it may be out of date. "
            "Read it in a window that opens after the write, or in a task of its own.",
        )


def text_at(node: Node, kind: str) -> str:
    """An amount is read with the pieces beside it, so that a sign outside its link is not lost."""
    require_current([node])
    if node.value is not None:
        return node.text
    if node.cell and not node.label:
        node = node.cell
    if kind not in _AMOUNTS:
        kept, whole = node.name.rstrip(". …"), node.attrs.get("title", "")
        is_cut = node.name.endswith(("...", "…")) and whole.startswith(kept)  # its tooltip has the rest
        return whole if is_cut else node.name
    pieces = [node] if node is node.cell else _line_around(node)
    if sum(has_digit(piece.name) for piece in pieces) > 1:
        pieces = [
            piece
            for piece in pieces
            if piece is node or (abs(piece.index - node.index) == 1 and not has_digit(piece.name))
        ]
    return " ".join(piece.name for piece in (*pieces, *_side_after(pieces[-1])))


def _line_around(node: Node) -> list[Node]:
    nodes = node.page.nodes

    def belongs(index: int) -> bool:
        other = nodes[index] if 0 <= index < len(nodes) else None
        if other is None or other.line != node.line or other.role not in ("text", "link", "heading"):
            return False
        is_a_label = is_label(other) or (node.label and other.name.startswith(node.label))
        return not is_a_label and other is not other.cell

    start = end = node.index
    while belongs(start - 1):
        start -= 1
    while belongs(end + 1):
        end += 1
    return nodes[start : end + 1]


def _side_after(node: Node) -> list[Node]:
    """Ledgers put CR or DR in a cell of its own, with no heading."""
    following = node.page.nodes[node.index + 1 : node.index + 2]
    return [
        other
        for other in following
        if other.name.upper().rstrip(".") in _SIDES
        and other.group is node.group
        and not (other.row and any(other.row.table.headings[other.column : other.column + 1]))
    ]
