"""The screen: every frame's nodes in one reading order."""

from collections.abc import Iterator
from functools import cached_property

from byrote.screen.build import build_page
from byrote.screen.model import Node, Page
from byrote.screen.raw import Dialog, Document, Snapshot

DIALOG_DOCUMENT = -1
ACCEPT, DECLINE, REPLY = 1, 2, 3  # the handles of a native dialog's controls


class Screen:
    def __init__(self, snapshot: Snapshot, earlier: "Screen | None" = None) -> None:
        known = {page.document: page for page in earlier.pages} if earlier else {}
        self.snapshot = snapshot
        self.dialog = snapshot.dialog
        self.pages: list[Page] = [
            known.get(document) or build_page(document) for document in snapshot.documents
        ]

    @property
    def url(self) -> str:
        return self.pages[0].document.url if self.pages else ""

    @property
    def title(self) -> str:
        return self.pages[0].document.title if self.pages else ""

    @property
    def newest(self) -> Page:
        """The frame that loaded last, among those that show anything."""
        return max(self.pages, key=lambda page: (bool(page.nodes), page.document.id))

    @cached_property
    def nodes(self) -> list[Node]:
        """What a person could use now: a native dialog's nodes alone, while one is open."""
        if self.dialog:
            return _dialog_nodes(self.dialog)
        if len(self.pages) == 1:
            return self.pages[0].nodes
        waiting = {page.document.frame: page for page in self.pages}
        nodes: list[Node] = []
        while waiting:
            nodes += _spliced(waiting.pop(next(iter(waiting))), waiting)
        return nodes

    @cached_property
    def content(self) -> int:
        """Equal for two screens that show the same things."""
        rows = (row for page in self.pages for table in page.tables for row in table.rows)
        selected = tuple(row.start for row in rows if row.attrs.get("aria-selected") == "true")
        return hash((tuple((node.role, node.name, node.value) for node in self.nodes), selected))

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(node.name for node in self.nodes)


def _spliced(page: Page, waiting: dict[str, Page]) -> Iterator[Node]:
    done = 0
    for index, frame in page.frames:
        yield from page.nodes[done:index]
        done = index
        if frame in waiting:
            yield from _spliced(waiting.pop(frame), waiting)
    yield from page.nodes[done:]


def _dialog_nodes(dialog: Dialog) -> list[Node]:
    page = Page(Document(DIALOG_DOCUMENT, "", "", "", "", 0, ("dialog", {}, 0, [])))
    parts = [("dialog", " ".join(dialog.text.split()), 0)]
    if dialog.kind == "prompt":
        parts.append(("textbox", "Reply", REPLY))
    parts += [("button", "OK", ACCEPT), ("button", "Cancel", DECLINE)]
    page.nodes += [Node(role, name, "", {}, handle, page, i) for i, (role, name, handle) in enumerate(parts)]
    return page.nodes
