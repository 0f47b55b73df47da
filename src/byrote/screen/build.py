"""Turn one document's raw elements into nodes, in a single pass."""

import gc
from functools import cached_property
from itertools import islice

from byrote.errors import Stop
from byrote.screen import tables
from byrote.screen.elements import (
    control_role,
    descendants,
    icon_name,
    is_block,
    is_empty,
    make_of,
    own_name,
    text_of,
)
from byrote.screen.grid import TableFlow
from byrote.screen.labels import Labels, is_label
from byrote.screen.model import Form, Group, Node, Page, Scroller
from byrote.screen.raw import Document, Element
from byrote.screen.words import has_digit

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "legend", "caption"})
_LANDMARKS = frozenset({"nav", "main", "aside", "header", "footer", "dialog"})
_SCOPES = frozenset({"fieldset", "section", "aside", "nav", "dialog", "article"})
_ITEM_ROLES = frozenset({"menuitem", "treeitem", "combobox"})
_PLAIN_TAGS = frozenset({"font", "b", "i", "u", "em", "strong", "small", "big", "nobr", "span", "tt", "code"})
_GRID_TAGS = frozenset({"table", "tbody", "tr", "td"})
_LARGEST_CLICKABLE = 40  # nodes; anything larger only listens for clicks on its parts
_VALUE_TAGS = _HEADINGS | {"div", "dd", "p", "span"}
_MOST_SIBLINGS = 200
_MOST_SAMPLED = 3000  # elements


def build_page(document: Document) -> Page:
    builder = _Builder(document)
    collecting = gc.isenabled()
    gc.disable()  # nothing made here is garbage, and looking for some takes most of a large page's time
    try:
        builder.visit(document.root)
        builder.labels.assign(builder.page)
    except RecursionError:
        raise Stop("PAGE_TOO_DEEP", f"{document.url} nests its elements too deeply to read.") from None
    finally:
        if collecting:
            gc.enable()
    return builder.page


class _Builder(TableFlow):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.labels = Labels()

    def visit(self, element: Element) -> None:
        tag, attrs, _, children = element
        if tag in _PLAIN_TAGS and not attrs:
            self.inline(element)
        elif tag == "td" and not attrs and self.grid.row and len(children) == 1 and type(children[0]) is str:
            self.end_line()  # most of a long table is such cells, and they need none of a block's bookkeeping
            self.cell(element)
            self.end_line()
        elif tag in _GRID_TAGS and not attrs:
            self.enter_block(element)
        elif tag == "br":
            self.end_line()
        elif role := control_role(tag, attrs):
            self.control(element, role)
        elif "@frame" in attrs:
            self.end_line()
            self.page.frames.append((len(self.nodes), attrs["@frame"]))
        elif tag == "label" and "for" in attrs and "onclick" not in attrs:
            self.content(element)  # often drawn with a pointer, but its field is the control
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
        if tag in ("img", "canvas"):
            drawn = tag == "canvas" and "@size" in attrs and (attrs.get("aria-label") or "canvas")
            if name := " ".join((drawn or attrs.get("alt", "")).split()):
                self.flush()
                self.add("img", name, element)
        elif is_block(tag, attrs) or "role" in attrs or tag in _HEADINGS or tag == "form":
            self.enter_block(element)
        elif tag == "span" and "class" in attrs and self.is_blank_value(element, self.block):
            self.flush()
            self.add("text", "", element)
        else:
            self.inline(element)
        if tag == "label":
            self.flush(element)
            self.labels.explicit.append((element, self.nodes[first:]))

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
        outer = self.block, self.region, self.form, self.section
        first, mark = len(self.nodes), len(self.ungrouped)
        self.block = element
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
        elif tag in ("table", "dl"):
            self.adopt_title()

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
        if not made and tag in _VALUE_TAGS and self.is_blank_value(element, outer[0]):
            self.add("text", "", element)
        elif made and (tag in _HEADINGS or attrs.get("role") == "heading"):
            self.heading(element, first)
        if len(self.ungrouped) - mark > 1 or (made and tag == "tr"):
            group = Group(first, len(self.nodes), tag, attrs.get("class", ""))
            for member in self.ungrouped[mark:]:
                member.group = group
            self.ungrouped[mark:] = [group]
        if "@scroll" in attrs:
            self.page.scrollers.append(Scroller(handle, attrs["@scroll"], first, len(self.nodes)))
        self.block, self.region, self.form, _ = outer
        if tag in _SCOPES:
            self.section = outer[3]

    def is_blank_value(self, element: Element, parent: Element) -> bool:
        """Whether this element is an empty place for a value, rather than an icon or a spacer."""
        if self.row or len(parent[3]) > _MOST_SIBLINGS or not is_empty(element):
            return False
        siblings = [child for child in parent[3] if not isinstance(child, str)]
        if element[0] == "dd":
            return True
        if "class" not in element[1] and element[0] not in _HEADINGS and len(siblings) != 2:
            return False
        labelled = self.nodes and is_label(self.nodes[-1]) and element[0] == "div" and len(siblings) < 4
        if labelled and any(sibling[2] == self.nodes[-1].handle for sibling in siblings):
            return True
        return make_of(element) in self.makes_with_text and bool(text_of(parent))

    @cached_property
    def makes_with_text(self) -> set[tuple[str, str]]:
        elements = islice(descendants(self.page.document.root), _MOST_SAMPLED)
        return {make_of(e) for e in elements if any(isinstance(c, str) and c.strip() for c in e[3])}

    def heading(self, element: Element, first: int) -> None:
        for node in self.nodes[first:]:
            if node.role == "text":
                node.role, node.tag = "heading", element[0]
        self.section = text_of(element)
