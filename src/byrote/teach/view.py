"""What a teacher sees, and the refs by which it points at things."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from byrote.errors import UsageError
from byrote.guard.redact import Redactor
from byrote.screen import listing
from byrote.screen.model import TEXT_ROLES, Node
from byrote.screen.tree import Screen
from byrote.surfaces.seam import Labels

_MOST_NODES = 2000


@dataclass(frozen=True)
class View:
    url: str
    title: str
    nodes: list[dict[str, Any]]
    text: str  # the same nodes, compactly
    truncated: bool = False
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.heading}\n{self.text}"

    @property
    def heading(self) -> str:
        return "\n".join([*(f"Note: {note}" for note in self.notes), f"{self.title} <{self.url}>".strip()])


class Refs:
    """A ref names one element with one wording in one row. If any of those changes, the ref is stale."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[object, ...], int] = {}
        self._screen: Screen | None = None
        self._keys: dict[Node, tuple[object, ...]] = {}

    def _index(self, screen: Screen) -> None:
        if screen is self._screen:
            return
        seen: Counter[tuple[object, ...]] = Counter()
        rows: dict[object, int] = {None: 0}
        self._screen, self._keys = screen, {}
        for node in screen.nodes:
            if node.row not in rows and node.row:
                rows[node.row] = hash(tuple(cell.name for cell in node.row.cells if cell))
            place = screen.dialog or node.page.document.id
            key = (place, node.handle, node.role, node.name, rows[node.row])
            seen[key] += 1
            self._keys[node] = (*key, seen[key])

    def of(self, node: Node, screen: Screen) -> str:
        self._index(screen)
        return f"e{self._numbers.setdefault(self._keys[node], len(self._numbers) + 1)}"

    def node(self, ref: str, screen: Screen) -> Node:
        self._index(screen)
        digits = ref.strip("[] ").removeprefix("e")
        if not digits.isdecimal() or not 0 < int(digits[:12]) <= len(self._numbers):
            raise UsageError("UNKNOWN_REF", f"There is no ref {ref!r}. Use one from the screen, such as e12.")
        for node, key in self._keys.items():
            if self._numbers.get(key) == int(digits):
                return node
        cause = "A dialog is open" if screen.dialog else "The page has changed"
        raise UsageError("STALE_REF", f"{cause}, so {ref} is no longer on the screen. Observe it again.")


def is_ref(text: str) -> bool:
    return bool(re.fullmatch(r"\[?e\d+\]?", text))


def labels_of(screen: Screen, refs: Refs, redactor: Redactor) -> Labels:
    """The boxes for a picture: one for each node that the text would list."""

    def box(node: Node) -> tuple[int, str, str]:
        is_text = node.role in TEXT_ROLES and "@size" not in node.attrs
        # Masked, or the box would give away a secret's length.
        return node.handle, refs.of(node, screen), redactor.private(node.name) if is_text else ""

    pages = [] if screen.dialog else screen.pages
    return {page.document.id: list(map(box, listing.listed(page.nodes))) for page in pages}


def view_of(screen: Screen, refs: Refs, redactor: Redactor, find: str | None, notes: list[str]) -> View:
    def ref(node: Node) -> str:
        return refs.of(node, screen)

    mask = redactor.secrets
    nodes = shown = screen.nodes
    if find:
        # Matched after masking, or a secret could be guessed a letter at a time.
        nodes = listing.matching(nodes, find, mask)
        shown = listing.in_context(nodes[:_MOST_NODES], screen.nodes)
    text = listing.as_text(shown, ref, mask)
    data = [listing.as_data(node, ref, mask) for node in nodes[:_MOST_NODES]]
    if find:
        for node, entry in zip(nodes, data, strict=False):
            if node.row:
                entry["row"] = [
                    listing.as_data(n, ref, mask) for n in node.page.nodes[node.row.start : node.row.end]
                ]
    empty = "Nothing on the screen holds that text." if find else "The page is blank."
    return View(
        mask(screen.url),
        mask(screen.title),
        data,
        text or empty,
        len(nodes) > _MOST_NODES,
        list(map(mask, notes)),
    )
