"""Walk tables and grids, putting each cell under its column."""

from byrote.screen import tables
from byrote.screen.elements import text_of
from byrote.screen.flow import Flow
from byrote.screen.model import Node, Row, Table
from byrote.screen.raw import Document, Element
from byrote.screen.words import has_digit


class _Grid:
    """The table being walked."""

    def __init__(self, table: Table | None, heading_handles: set[int]) -> None:
        self.table = table
        self.heading_handles = heading_handles
        self.row: Row | None = None
        self.in_heading = False
        self.in_footer = False
        self.two_lines = False  # each record, and the headings, take two rows
        self.first_line: Row | None = None
        self.width = 0  # of the headings' first line
        self.column = 0
        self.hanging: dict[int, tuple[Node, int]] = {}  # cells that reach down from rows above


class TableFlow(Flow):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.grid = _Grid(None, set())
        self.row_start = 0  # of the layout row being walked

    def table(self, element: Element) -> None:
        if element[0] == "table" and self.grid.table and self.grid.row is None:
            self.children(element)  # a part of the grid that is already being walked
            return
        handles = tables.heading_rows(element)
        previous = self.page.tables[-1] if self.page.tables else None
        if previous and previous.attrs.get("aria-rowcount") == "1":  # it says that it has only headings
            previous = None
        if handles:
            table = Table(element[1], self.section, len(self.nodes))
            self.page.tables.append(table)
        elif previous and not previous.rows and previous.end == len(self.nodes) and previous.start:
            table = previous  # scrolling grids draw their headings in a table of their own
        else:
            table = None
        outer, self.grid = self.grid, _Grid(table, handles)
        self.grid.two_lines = bool(handles) and tables.has_two_line_records(element, handles)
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
            self.row_start = len(self.nodes)
            self.children(element)
            return
        if grid.two_lines and grid.first_line and tables.starts_blank(element):
            self.second_line(element, grid.first_line)
            return
        row = grid.first_line = grid.row = Row(table, element[1], len(self.nodes))
        grid.column = 0
        self.children(element)
        grid.row = None
        row.end = len(self.nodes)
        if grid.hanging:
            self.place_hanging(row, to_the_end=True)
        if grid.in_heading:
            table.heading_rows.append(row)
        elif sum(cell is not None for cell in row.cells) > 1 or len(table.heading_rows[0].cells) == 1:
            more_headings = not table.rows and all(cell.tag == "th" for cell in row.cells if cell)
            if not (tables.repeats_headings(row) or (more_headings and len(row.cells) > 1)):
                (table.footer_rows if grid.in_footer else table.rows).append(row)
        else:  # a note across the table, such as "No rows"
            for node in self.nodes[row.start :]:
                if node.row is row:
                    node.row = None

    def second_line(self, element: Element, row: Row) -> None:
        grid = self.grid
        grid.in_heading = row in row.table.heading_rows
        grid.width = len(row.cells) if grid.in_heading else grid.width
        grid.row, grid.column, grid.first_line = row, max(grid.width, len(row.cells)), None
        self.children(element)
        grid.row, row.end = None, len(self.nodes)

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
            if tables.span(element[1], "colspan") > 1 and (element[0] == "th" or self.is_row_title(node)):
                self.section = node.name

    def is_row_title(self, node: Node) -> bool:
        opens_row = node.index == self.row_start
        return opens_row and (node is self.title or "@bold" in node.attrs) and not has_digit(node.name)
