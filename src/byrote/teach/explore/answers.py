"""Find the expected values on a screen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast, get_args

from byrote.capability.formats import Formats
from byrote.capability.schema import checked_name
from byrote.capability.values import ValueType, read_value
from byrote.errors import ByroteError, UsageError
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.teach.explore.aim import Aim, overlap, sense
from byrote.teach.reading import text_at

_FIGURE = r"\d(?:[\d.,'\s]*\d)?"
_AMOUNT = re.compile(
    rf"[-−+(\s]*(?:[$€£¥₹][-−(\s]*{_FIGURE}|{_FIGURE}\s*[$€£¥₹]|(?:\d{{1,3}}(?:[.,'\s]\d{{3}})+|\d+)[.,]\d\d)"
    r"[-)\s]*(?:CR|DR)?"
)


@dataclass(frozen=True)
class Expected:
    name: str
    type: ValueType
    text: str

    @classmethod
    def of(cls, key: str, text: str) -> "Expected":
        name, _, kind = key.partition(":")
        text = " ".join(text.split())
        kind = kind or ("money" if _AMOUNT.fullmatch(text) else "string")
        if kind not in get_args(ValueType):
            raise UsageError(
                "BAD_USAGE", f"--expect has no type {kind!r}. Use: {', '.join(get_args(ValueType))}."
            )
        if not text:
            raise UsageError("BAD_USAGE", f"--expect {name} is empty. Give the text that the screen shows.")
        return cls(checked_name(name, "an output"), cast(ValueType, kind), text)


@dataclass(frozen=True)
class Place:
    node: Node
    part: str | None  # where the value is only a part of the node's text
    keys: frozenset[str]  # the inputs that its row holds
    fit: float  # how well its label agrees with the output's and the goal's words

    @property
    def rank(self) -> float:
        return (
            self.fit + 2 * (self.part is None) + 0.5 * bool(self.keys) - 0.25 * (self.node.value is not None)
        )


def places(expected: Expected, screen: Screen, aim: Aim, formats: Formats) -> list[Place]:
    """Where the value shows, the likeliest first."""
    return sorted(_places(expected, screen, aim, formats), key=lambda place: -place.rank)


def _places(expected: Expected, screen: Screen, aim: Aim, formats: Formats) -> Iterator[Place]:
    # Not inside a longer word or number: 360.33 is not in 1,360.33.
    token = re.compile(rf"(?<!\w)(?<!\d[.,-]){re.escape(expected.text)}(?!\w|[.,-]\d)", re.I)
    wanted = _value(expected.type, expected.text, formats)
    for node in screen.nodes:
        if node.is_password or node.role == "columnheader" or (node.role == "button" and not node.row):
            continue
        text = text_at(node)
        shown, value = token.search(text), None
        if expected.type != "string" and (shown or len(text) < 40):
            value = _value(expected.type, text, formats)
        if value is not None and (shown or value == wanted):
            part = None  # read whole, so that a sign beside the figure is kept
        elif shown and text.count(shown[0]) == 1:
            part = shown[0] if shown[0] != text else None
        else:
            continue
        keys = aim.keys_of_row(node)
        if keys or not _is_anothers(node, aim):
            yield Place(node, part, keys, _fit(expected, node, text.replace(part or text, " "), aim))


def _value(kind: ValueType, text: str, formats: Formats) -> object:
    try:
        return read_value(kind, text, formats)
    except ByroteError:
        return None


def _is_anothers(node: Node, aim: Aim) -> bool:
    """Whether the key is in some other row of this node's list."""
    rows = node.row.table.rows if node.row else []
    cells = (next(filter(None, row.cells), None) for row in rows)
    return any(aim.keys_of_row(cell) for cell in cells if cell)


def _fit(expected: Expected, node: Node, around: str, aim: Aim) -> float:
    label, beside = f"{node.label} {node.name if node.value is not None else ''} {around}", node.section
    if node.row:
        label += " ".join(node.row.table.headings[node.column : node.column + 1])
        beside = " ".join(cell.name for cell in node.row.cells if cell)
    named = sense(expected.name)
    stray = len(sense(label) - named - aim.goal)
    return (
        2 * overlap(named, label)
        + overlap(aim.goal - named, label)
        + overlap(named | aim.goal, beside) / 2
        - min(stray, 3) / 10
    )
