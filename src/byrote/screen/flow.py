"""Gather a page's text into nodes, line by line."""

from byrote.screen.elements import is_title
from byrote.screen.labels import is_label
from byrote.screen.model import Form, Group, Node, Page, Row
from byrote.screen.raw import Document, Element
from byrote.screen.words import has_digit, has_letter


class Flow:
    """Where the walk of a document has got to, and the text that it has not yet made into a node."""

    def __init__(self, document: Document) -> None:
        self.page = Page(document)
        self.nodes = self.page.nodes
        self.ungrouped: list[Node | Group] = []
        self.run: list[str] = []
        self.run_owner: Element | None = None  # the inline element that holds all of the run
        self.title: Node | None = None  # the last text that was styled as a title
        self.block = document.root
        self.line = 0
        self.section = ""
        self.region = ""
        self.form: Form | None = None
        self.row: Row | None = None
        self.column = -1

    def visit(self, element: Element) -> None:
        raise NotImplementedError

    def add(self, role: str, name: str, element: Element) -> Node:
        node = Node(
            role, name, element[0], element[1], element[2], self.page, len(self.nodes),
            self.line, self.section, self.region, self.form, self.row, self.column,
        )  # fmt: skip
        self.nodes.append(node)
        self.ungrouped.append(node)
        return node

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
            node = self.add("text", " ".join("".join(self.run).split()), owner or inner or self.block)
            if self.row is None and is_title(self.run_owner or self.block):
                self.title = node
            self.run = []
        self.run_owner = None

    def end_line(self) -> None:
        if self.run:
            self.flush()
        if self.row is None and len(self.nodes) > 2 and self._lacks_its_value():
            self.add("text", "", ("br", {}, self.block[2], []))
        self.line += 1

    def _lacks_its_value(self) -> bool:
        """Whether this line ends with a label, among lines that each hold a label and its value."""
        label, value, last = self.nodes[-3:]
        if last.line != self.line or not last.name.endswith(":") or last.role != "text":
            return False
        return self.block[0] in ("p", "li") or (is_label(label) and label.line == value.line)

    def adopt_title(self) -> None:
        """A line styled as a title names what stands under it, as a heading would."""
        title = self.title
        if title is None or title is not self.nodes[-1] or has_digit(title.name):
            return
        if title.index == 0 or self.nodes[-2].line != title.line:
            self.section = title.name
