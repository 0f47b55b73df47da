"""Turn one document's raw elements into nodes, in a single pass."""

from byrote.errors import Stop
from byrote.screen import tables
from byrote.screen.elements import control_role, icon_name, is_block, own_name, text_of
from byrote.screen.labels import Labels, is_label
from byrote.screen.model import Form, Group, Node, Page, Row, Scroller, Table
from byrote.screen.raw import Document, Element
from byrote.screen.words import has_digit, has_letter

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "legend", "caption"})
_LANDMARKS = frozenset({"nav", "main", "aside", "header", "footer", "dialog"})
_SCOPES = frozenset({"fieldset", "section", "aside", "nav", "dialog", "article"})
_ITEM_ROLES = frozenset({"menuitem", "treeitem", "combobox"})
_PLAIN_TAGS = frozenset({"font", "b", "i", "u", "em", "strong", "small", "big", "nobr", "span", "tt", "code"})
_LARGEST_CLICKABLE = 40  # nodes; anything larger only listens for clicks on its parts


def build_page(document: Document) -> Page:
    builder = _Builder(document)
    try:
        builder.visit(document.root)
    except RecursionError:
        raise Stop("PAGE_TOO_DEEP", f"{document.url} nests its elements too deeply to read.") from None
    builder.labels.assign(builder.page)
    return builder.page


class _Grid:
    """The table being walked."""

    def __init__(self, table: Table | None, heading_handles: set[int]) -> None:
        self.table = table
        self.heading_handles = heading_handles
        self.row: Row | None = None
        self.in_heading = False
        self.in_footer = False
        self.column = 0
        self.hanging: dict[int, tuple[Node, int]] = {}  # cells that reach down from rows above


class _Builder:
    def __init__(self, document: Document) -> None:
        self.page = Page(document)
        self.nodes = self.page.nodes
        self.labels = Labels()
        self.ungrouped: list[Node | Group] = []
        self.run: list[str] = []  # text not yet made into a node
        self.run_owner: Element | None = None  # the inline element that holds all of it
        self.block = document.root
        self.line = 0
        self.section = ""
        self.region = ""
        self.form: Form | None = None
        self.grid = _Grid(None, set())
        self.row: Row | None = None
        self.column = -1
        self.scroller: Scroller | None = None

    def visit(self, element: Element) -> None:
        tag, attrs, _, _ = element
        if tag in _PLAIN_TAGS and not attrs:
            self.inline(element)
        elif tag == "br":
            self.end_line()
        elif role := control_role(tag, attrs):
            self.control(element, role)
        elif "@frame" in attrs:
            self.end_line()
            self.page.frames.append((len(self.nodes), attrs["@frame"]))
        elif "@click" in attrs or "@hover" in attrs or attrs.get("role") in _ITEM_ROLES:
            self.clickable(element)
        else:
            self.content(element)

    def content(self, element: Element) -> None:
        tag, attrs, _, _ = element
        first = len(self.nodes)
        if tag == "label":
            self.flush()
            first = len(self.nodes)
        if "id" in attrs:
            self.labels.by_id[attrs["id"]] = element
        if tag == "img":
            if attrs.get("alt", "").strip():
                self.flush()
                self.add("img", " ".join(attrs["alt"].split()), element)
        elif is_block(tag, attrs) or "role" in attrs:
            self.enter_block(element)
        else:
            self.inline(element)
        if tag == "label":
            self.flush(element)
            self.labels.explicit.append((element, self.nodes[first:]))

    def children(self, element: Element) -> None:
        for child in element[3]:
            if not isinstance(child, str):
                self.visit(child)
            elif self.run:
                if not child.isspace():
                    self.split_after_label(None)
                    self.run_owner = None
                self.run.append(child)
            elif child and not child.isspace():
                self.run.append(child)

    def inline(self, element: Element) -> None:
        if self.run:
            self.split_after_label(element)
        fresh = not self.run
        self.children(element)
        if fresh and self.run and (self.run_owner is None or not self.run_owner[1]):
            self.run_owner = element

    def split_after_label(self, following: Element | None) -> None:
        """Part a label from its value. Other inline text stays whole, or a sign could be lost."""
        text = "".join(self.run)
        if text.rstrip().endswith(":"):
            if has_letter(text):
                self.flush()
        elif following and (owner := self.run_owner) and text[-1].isspace():
            differ = (owner[0], owner[1].get("class")) != (following[0], following[1].get("class"))
            if differ and has_letter(text) and not has_digit(text):
                self.flush()

    def flush(self, owner: Element | None = None) -> None:
        if self.run:
            inner = self.run_owner if self.run_owner and self.run_owner[1] else None
            self.add("text", " ".join("".join(self.run).split()), owner or inner or self.block)
            self.run = []
        self.run_owner = None

    def end_line(self) -> None:
        if self.run:
            self.flush()
        self.line += 1

    def add(self, role: str, name: str, element: Element) -> Node:
        node = Node(
            role, name, element[0], element[1], element[2], self.page, len(self.nodes),
            self.line, self.section, self.region, self.form, self.row, self.column,
        )  # fmt: skip
        self.nodes.append(node)
        self.ungrouped.append(node)
        return node

    def control(self, element: Element, role: str) -> None:
        self.flush()
        self.register(self.add(role, own_name(element, role), element))

    def register(self, node: Node) -> None:
        node.clickable, node.within = True, self.block[1].get("class", "")
        self.page.controls.append(node)
        if self.form:
            self.form.controls.append(node)

    def clickable(self, element: Element) -> None:
        self.flush()
        first = len(self.nodes)
        self.content(element)
        self.flush(element)
        made = self.nodes[first : first + _LARGEST_CLICKABLE + 1]
        if tables.is_row(element) or tables.is_cell(element) or len(made) > 1:
            if "@click" in element[1] and len(made) <= _LARGEST_CLICKABLE:
                for node in made:
                    node.clickable = True
            if not made or made[0].role != "text" or not ("@hover" in element[1] or "role" in element[1]):
                return
        elif not made:
            if not (name := icon_name(element)):
                return
            made = [self.add("text", name, element)]
        node = made[0]
        if node.role in ("text", "img"):
            declared = element[1].get("role", "")
            node.role = declared if declared in ("menuitem", "treeitem") else "button"
            if len(made) == 1:
                node.tag, node.attrs, node.handle = element[:3]
            self.register(node)
        node.clickable = True

    def enter_block(self, element: Element) -> None:
        tag, attrs, handle, _ = element
        self.end_line()
        outer = self.block, self.region, self.form, self.scroller, self.section
        first, mark = len(self.nodes), len(self.ungrouped)
        self.block = element
        if attrs:
            if "@scroll" in attrs:
                self.scroller = Scroller(handle, attrs["@scroll"])
            if attrs.get("aria-busy") == "true":
                self.page.busy = True
        if "@modal" in attrs or attrs.get("role") in ("dialog", "alertdialog"):
            self.region = "dialog"
        elif self.region != "dialog" and tag not in ("td", "th"):
            if "id" in attrs and not has_digit(attrs["id"]):
                self.region = attrs["id"]
            elif tag in _LANDMARKS:
                self.region = tag
        if tag == "form":
            self.form = Form(attrs)

        if tables.is_cell(element):
            self.cell(element)
        elif tables.is_row(element):
            self.table_row(element)
        elif tables.is_table(element):
            self.table(element)
        else:
            self.grid.in_footer |= tag == "tfoot"
            self.children(element)
            self.grid.in_footer &= tag != "tfoot"
        self.end_line()

        made = len(self.nodes) - first
        if not made and tag in ("div", "dd") and first and self.is_blank_value(element, outer[0]):
            self.add("text", "", element)
        elif made and (tag in _HEADINGS or attrs.get("role") == "heading"):
            self.heading(element, first)
        if len(self.ungrouped) - mark > 1 or (made and tag == "tr"):
            group = Group(first, len(self.nodes), tag, attrs.get("class", ""))
            for member in self.ungrouped[mark:]:
                member.group = group
            self.ungrouped[mark:] = [group]
        self.block, self.region, self.form, self.scroller, _ = outer
        if tag in _SCOPES:
            self.section = outer[4]

    def is_blank_value(self, element: Element, parent: Element) -> bool:
        last = self.nodes[-1]
        if not is_label(last) or any(not isinstance(child, str) for child in element[3]):
            return False
        siblings = parent[3]
        return element[0] == "dd" or (
            len(siblings) < 8 and any(not isinstance(s, str) and s[2] == last.handle for s in siblings)
        )

    def heading(self, element: Element, first: int) -> None:
        for node in self.nodes[first:]:
            if node.role == "text":
                node.role, node.tag = "heading", element[0]
        self.section = text_of(element)

    def table(self, element: Element) -> None:
        if element[0] == "table" and self.grid.table and self.grid.row is None:
            self.children(element)  # a part of the grid that is already being walked
            return
        handles = tables.heading_rows(element)
        previous = self.page.tables[-1] if self.page.tables else None
        if handles:
            table = Table(element[1], self.section, len(self.nodes))
            self.page.tables.append(table)
        elif previous and not previous.rows and previous.end == len(self.nodes) and previous.start:
            table = previous  # scrolling grids draw their headings in a table of their own
        else:
            table = None
        outer, self.grid = self.grid, _Grid(table, handles)
        self.children(element)
        self.grid = outer
        if table:
            table.end = len(self.nodes)
            table.headings = tables.column_names(table.heading_rows)

    def table_row(self, element: Element) -> None:
        grid = self.grid
        table = grid.table
        grid.in_heading = element[2] in grid.heading_handles
        if table is None or not (grid.in_heading or table.heading_rows):
            self.children(element)
            return
        row = grid.row = Row(table, element[1], len(self.nodes))
        grid.column = 0
        self.children(element)
        grid.row = None
        row.end = len(self.nodes)
        if grid.hanging:
            self.place_hanging(row, to_the_end=True)
        if grid.in_heading:
            table.heading_rows.append(row)
        elif sum(cell is not None for cell in row.cells) > 1 or len(table.heading_rows[0].cells) == 1:
            (table.footer_rows if grid.in_footer else table.rows).append(row)
            table.scroller = self.scroller
        else:  # a note across the table, such as "No rows"
            for node in self.nodes[row.start :]:
                if node.row is row:
                    node.row = None

    def place_hanging(self, row: Row, to_the_end: bool = False) -> None:
        grid = self.grid
        while grid.column in grid.hanging or (to_the_end and grid.column < max(grid.hanging, default=-1)):
            cell, left = grid.hanging.pop(grid.column, (None, 0))
            if cell and left > 1:
                grid.hanging[grid.column] = (cell, left - 1)
            row.cells += [None] * (grid.column - len(row.cells)) + [cell]
            grid.column += 1

    def cell(self, element: Element) -> None:
        grid, attrs = self.grid, element[1]
        row = grid.row
        if row is None:
            self.layout_cell(element)
            return
        if grid.hanging:
            self.place_hanging(row)
        if attrs.get("aria-colindex", "").isdecimal():
            grid.column = max(grid.column, min(int(attrs["aria-colindex"]), 1000) - 1)
        outer = self.row, self.column
        self.row, self.column = row, grid.column
        node = self.add("columnheader" if grid.in_heading else "cell", text_of(element), element)
        if any(not isinstance(child, str) for child in element[3]):
            self.children(element)
            self.flush()
            last = self.nodes[-1]
            if last.index == node.index + 1 and last.role in ("text", "img") and last.group is None:
                node.name = node.name or last.name
                node.clickable = last.clickable
                node.attrs = last.attrs | attrs
                self.nodes.pop()
                self.ungrouped.pop()
        self.row, self.column = outer
        row.cells += [None] * (grid.column - len(row.cells)) + [node]
        if "rowspan" in attrs and (down := tables.span(attrs, "rowspan")) > 1:
            grid.hanging[grid.column] = (node, down - 1)
        grid.column += tables.span(attrs, "colspan") if "colspan" in attrs else 1

    def layout_cell(self, element: Element) -> None:
        first = len(self.nodes)
        self.children(element)
        self.flush()
        if len(self.nodes) == first and first and self.nodes[-1].role in ("cell", "rowheader"):
            self.add("cell", "", element)
        elif len(self.nodes) == first + 1 and self.nodes[first].role == "text":
            node = self.nodes[first]
            node.role = "rowheader" if element[0] == "th" else "cell"
            if element[0] == "th" and tables.span(element[1], "colspan") > 1:
                self.section = node.name
