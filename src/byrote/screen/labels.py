"""Give fields and values their labels, from the markup if it says and from their neighbours if not."""

from byrote.screen.elements import text_of
from byrote.screen.model import FIELD_ROLES, TEXT_ROLES, TOGGLE_ROLES, Group, Node, Page
from byrote.screen.raw import Element
from byrote.screen.words import has_letter

_LONGEST = 80
_LOOK_BACK = 4  # nodes: a help link or a currency sign may stand between a label and its field


def is_label(node: Node) -> bool:
    """Whether the markup or a colon says that this text names something else."""
    named = node.role == "rowheader" or node.tag in ("dt", "label") or node.name.endswith(":")
    return named and node.name != ":" and node.role in TEXT_ROLES


def is_labelled_value(node: Node) -> bool:
    """Whether it surely has a label, rather than merely following other text."""
    return bool(node.label) and (node.role == "cell" or is_label(label_of(node)))


def label_of(node: Node) -> Node:
    """The text that labels a value, past any spacers."""
    index = node.index - 1 - node.gap
    while index > 0 and not node.page.nodes[index].name.strip(":"):
        index -= 1
    return node.page.nodes[index]


def _is_figure(node: Node) -> bool:
    """An amount or a code such as S-1042, which is a value wherever it stands."""
    digits = sum(map(str.isdigit, node.name))
    return digits > 0 and (not has_letter(node.name) or (digits > 2 and " " not in node.name))


def _label_text(label: Element) -> str:
    """A label's words, without a link such as "Lost password" that stands among them."""
    tag, attrs, handle, children = label
    own = [child for child in children if isinstance(child, str) or child[0] != "a"]
    text = text_of((tag, attrs, handle, own))
    return text if has_letter(text) else text_of(label)


def _tidy(text: str) -> str:
    return text.strip(" :*")


def _could_label(node: Node) -> bool:
    return node.role in TEXT_ROLES and len(node.name) <= _LONGEST and has_letter(node.name)


def _takes_label(node: Node) -> bool:
    return node.role in FIELD_ROLES or (node.tag == "input" and node.attrs.get("type") == "file")


def _layout_row(node: Node) -> Group | None:
    group = node.group
    while group and group.tag != "tr":
        group = group.group
    return group


class Labels:
    def __init__(self) -> None:
        self.by_id: dict[str, Element] = {}
        self.explicit: list[tuple[Element, list[Node]]] = []  # each <label>, with the nodes inside it

    def assign(self, page: Page) -> None:
        fields = [node for node in page.controls if _takes_label(node)]
        if fields:
            self._from_markup(fields)
        for node in fields:
            node.label = _tidy(node.name or node.label or self._inferred(node, page.nodes))
            attrs = node.attrs
            fallback = attrs.get("placeholder") or attrs.get("title") or attrs.get("name") or attrs.get("id")
            node.name = node.label or fallback or ""
        self._values(page.nodes)

    def _from_markup(self, fields: list[Node]) -> None:
        by_id = {node.attrs["id"]: node for node in fields if "id" in node.attrs}
        for element, inside in self.explicit:
            node = by_id.get(element[1].get("for", "")) or next(filter(_takes_label, inside), None)
            if node and not node.label:
                node.label = _label_text(element)
                for part in inside:
                    part.names_field = part.role in TEXT_ROLES
        for node in fields:
            if ids := node.attrs.get("aria-labelledby", "").split():
                node.label = " ".join(text_of(self.by_id[i]) for i in ids if i in self.by_id) or node.label

    def _inferred(self, node: Node, nodes: list[Node]) -> str:
        after = nodes[node.index + 1] if node.index + 1 < len(nodes) else None
        if not (after and node.role in TOGGLE_ROLES and _could_label(after) and not after.name.endswith(":")):
            after = None
        if after and after.line == node.line:
            return self._take(after)
        if before := self._before(node, nodes):
            return self._take(before)
        if node.row and node.column < len(node.row.table.headings) and node.row.table.headings[node.column]:
            return node.row.table.headings[node.column]
        if after and node.group and node.group.holds(after):
            return self._take(after)
        above = self._above(node, nodes)
        return self._take(above) if above else ""

    def _take(self, label: Node) -> str:
        label.names_field = True
        return label.name

    def _before(self, node: Node, nodes: list[Node]) -> Node | None:
        row = _layout_row(node)
        for other in reversed(nodes[max(0, node.index - _LOOK_BACK) : node.index]):
            if _takes_label(other) or other.names_field or (row and not row.holds(other)):
                return None
            if node.row and (other is node.cell or other.column != node.column):
                return None
            if _could_label(other):
                hinted = "placeholder" in node.attrs and not is_label(other) and other.line != node.line
                return None if hinted and other.role != "cell" else other
        return None

    def _above(self, node: Node, nodes: list[Node]) -> Node | None:
        """In a row of fields under a row of labels, the label in the same place."""
        row = _layout_row(node)
        upper = _layout_row(nodes[row.start - 1]) if row and row.start else None
        if row is None or upper is None or upper.end != row.start:
            return None
        labels = nodes[upper.start : upper.end]
        fields = list(filter(_takes_label, nodes[row.start : row.end]))
        if len(labels) != len(fields) or not all(map(_could_label, labels)):
            return None
        return labels[fields.index(node)]

    def _values(self, nodes: list[Node]) -> None:
        label: Node | None = None
        blanks: list[Node] = []
        for node in nodes:
            if node.row and (node.role == "columnheader" or node is node.cell):
                label = None
                continue
            paired = label and (label.group is None or label.group.holds(node))
            if label and paired and not _takes_label(node) and not is_label(node):
                node.label, node.gap = _tidy(label.name), len(blanks)
                if node.name == ":":
                    node.label = ""
                in_bare_row = node.role == "cell" and not is_label(label)
                if not node.name.strip(":") or (in_bare_row and _is_figure(node)):
                    blanks.append(node)
                    continue
                if blanks and is_label(label) and blanks[0].tag != "br":  # they were spacers
                    node.gap = 0
                    for blank in blanks:
                        blank.label = ""
                if is_label(label):
                    label, blanks = None, []
                    continue
            label = node if _could_label(node) and not node.names_field else None
            blanks = []
