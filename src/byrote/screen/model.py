"""Nodes, and the tables, forms and groups that hold them."""

from __future__ import annotations

from dataclasses import dataclass, field

from byrote.screen.raw import Document

FIELD_ROLES = frozenset({"textbox", "combobox", "listbox", "checkbox", "radio", "switch", "spinbutton"})
TOGGLE_ROLES = frozenset({"checkbox", "radio", "switch"})
PRESS_ROLES = frozenset({"button", "link", "tab", "menuitem", "option", "treeitem"})
TEXT_ROLES = frozenset({"text", "cell", "columnheader", "rowheader", "heading", "img"})
WHOLE_PAGE = "document"


@dataclass(slots=True, eq=False)
class Node:
    role: str
    name: str
    tag: str
    attrs: dict[str, str]
    handle: int
    page: Page
    index: int  # in `page.nodes`
    line: int = 0  # nodes that share a line of text share this
    section: str = ""  # the heading, legend or caption it stands under
    region: str = ""  # the nearest landmark, or ancestor with a meaningful id
    form: Form | None = None
    row: Row | None = None
    column: int = -1
    group: Group | None = None
    within: str = ""  # the classes of the block around a control, which often carry its state
    label: str = ""
    gap: int = 0  # blanks and figures between it and its label
    clickable: bool = False
    names_field: bool = False  # it is the text that some field took as its label

    @property
    def value(self) -> str | None:
        if self.role in TOGGLE_ROLES:
            on = "@checked" in self.attrs or self.attrs.get("aria-checked") == "true"
            return "true" if on else "false"
        return self.attrs.get("@value", "") if self.role in FIELD_ROLES else None

    @property
    def text(self) -> str:
        """What a person reads here: a field's value, or anything else's name."""
        return self.value or "" if self.role in FIELD_ROLES else self.name

    @property
    def options(self) -> list[str]:
        return self.attrs["@options"].split("\n") if "@options" in self.attrs else []

    @property
    def is_password(self) -> bool:
        return self.tag == "input" and self.attrs.get("type", "").lower() == "password"

    @property
    def disabled(self) -> bool:
        return "disabled" in self.attrs or self.attrs.get("aria-disabled") == "true"

    @property
    def submits(self) -> bool:
        if self.form is None or self.tag not in ("input", "button"):
            return False
        default = "submit" if self.tag == "button" else "text"
        return self.attrs.get("type", default).lower() in ("submit", "image")

    @property
    def scrollers(self) -> list[Scroller]:
        """The blocks around it that scroll, innermost first."""
        return [each for each in self.page.scrollers if each.start <= self.index < each.end]

    @property
    def cell(self) -> Node | None:
        """The data cell that this node is, or stands in."""
        return self.row.cell_at(self.column) if self.row else None


@dataclass(slots=True, eq=False)
class Group:
    """A block that holds several nodes. Wrappers that add nothing are not groups."""

    start: int
    end: int
    tag: str
    classes: str
    group: Group | None = None

    def holds(self, node: Node) -> bool:
        return self.start <= node.index < self.end


@dataclass(slots=True, eq=False)
class Form:
    attrs: dict[str, str]
    controls: list[Node] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Table:
    """A table with column headings. Tables that only lay a page out are not kept."""

    attrs: dict[str, str]
    section: str
    start: int
    end: int = 0
    headings: list[str] = field(default_factory=list)
    heading_rows: list[Row] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    footer_rows: list[Row] = field(default_factory=list)
    swept: bool = False  # it has been scrolled from side to side, so no column is missing

    @property
    def corner(self) -> Node:
        """Its first cell of data, or else of headings."""
        return next(filter(None, (self.rows or self.heading_rows)[0].cells))

    @property
    def scroller(self) -> Scroller | None:
        return next(iter(self.corner.scrollers), None)


@dataclass(slots=True, eq=False)
class Row:
    table: Table
    attrs: dict[str, str]
    start: int
    end: int = 0
    cells: list[Node | None] = field(default_factory=list)  # by column

    def cell_at(self, column: int) -> Node | None:
        return self.cells[column] if column < len(self.cells) else None

    def text_at(self, column: int) -> str:
        return cell.name if (cell := self.cell_at(column)) else ""


@dataclass(frozen=True, slots=True)
class Scroller:
    handle: int
    ways: str  # those that have more
    start: int
    end: int


@dataclass(slots=True, eq=False)
class Page:
    """One document's nodes, in reading order."""

    document: Document
    nodes: list[Node] = field(default_factory=list)
    controls: list[Node] = field(default_factory=list)  # fields, and things to press
    tables: list[Table] = field(default_factory=list)
    frames: list[tuple[int, str]] = field(default_factory=list)  # where each child frame's nodes belong
    scrollers: list[Scroller] = field(default_factory=list)  # inner ones first
    busy: bool = False  # it says so itself, with aria-busy

    @property
    def whole(self) -> Node:
        """Stands for the page itself, in an action that has no control. It is not among the nodes."""
        root = self.document.root
        body = next((each for each in root[3] if not isinstance(each, str) and each[0] == "body"), root)
        return Node(WHOLE_PAGE, "", body[0], {}, body[2], self, 0)
