"""Turn parsed HTML into the raw tree, as far as markup and inline styles tell what shows."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from byrote.errors import Stop
from byrote.screen.raw import ATTRIBUTES, BLOCK_TAGS, Element
from byrote.surfaces.direct.fields import BUTTONS, TOGGLES, Field

MAX_DEPTH = 256

_KEPT = frozenset(ATTRIBUTES) - {"value", "src"}
_UNSEEN = frozenset(
    {"head", "title", "meta", "link", "base", "script", "style", "template"}
    | {"noframes", "noembed", "datalist", "param", "col", "colgroup"}
)
_LEAVES = frozenset({"input", "select", "textarea", "frame", "iframe"})
_NATIVE = frozenset({"input", "select", "textarea", "button", "summary", "label", "html", "body"})
_SPECIAL = _LEAVES | {"button", "td", "th", "dialog"}
_BLOCK_DISPLAYS = frozenset({"block", "flex", "grid", "list-item", "table", "table-row", "table-cell"})
_BOLD = frozenset({"bold", "bolder", "600", "700", "800", "900"})
_DECLARATION = re.compile(r"([\w-]+)\s*:\s*([^;!]*)")


class Collector:
    """One pass over a page. An element's handle is its index in `nodes`, which is in tree order."""

    def __init__(self, fields: dict[int, Field], frames: dict[int, str], url: str) -> None:
        self.nodes: list[LexborNode] = []
        self.shown_frames: set[int] = set()
        self.folded: dict[int, list[Element | str]] = {}  # what each `details` holds when next toggled
        self._fields = fields
        self._frames = frames
        self._url = url

    def collect(self, root: LexborNode) -> Element:
        return self._element(root, "html", 0) or ("html", {}, 0, [])

    def _element(self, node: LexborNode, tag: str, depth: int) -> Element | None:
        if depth > MAX_DEPTH:
            raise Stop(
                "PAGE_TOO_DEEP",
                f"{self._url.partition('?')[0]} nests elements over {MAX_DEPTH} deep. "
                "Use the browser engine.",
            )
        written = node.attributes
        facts = _written_facts(tag, written) if written else {}
        if facts is None:
            if not self._usable_unseen(node):
                return None
            facts = _kept(tag, written)
        handle = len(self.nodes)
        if tag in _SPECIAL and not self._add_state(node, tag, written, facts, handle):
            return None
        self.nodes.append(node)
        children: list[Element | str] = []
        child = None if tag in _LEAVES else node.child
        while child is not None:
            name = child.tag
            if name == "-text":
                children.append(child.text_content or "")
            elif name and name[0] != "-" and name not in _UNSEEN:
                element = self._element(child, name.lower(), depth + 1)
                if element is not None:
                    children.append(element)
            child = child.next
        if tag == "details":
            children = self._fold(handle, children, "open" in written)
        return tag, facts, handle, children

    def _fold(self, handle: int, whole: list[Element | str], is_open: bool) -> list[Element | str]:
        summary = [each for each in whole if each[:1] == ("summary",)][:1]
        self.folded[handle] = summary if is_open else whole
        return whole if is_open else summary

    def _add_state(
        self, node: LexborNode, tag: str, written: dict[str, str | None], facts: dict[str, str], handle: int
    ) -> bool:
        """Add what does not come from attributes alone. False if the element does not show."""
        if tag == "td":
            if "style" in written and _style(written["style"] or "").get("font-weight") in _BOLD:
                facts["@bold"] = ""
        elif tag == "th":
            facts["@bold"] = ""
        elif tag == "dialog":
            return "open" in written
        elif tag in ("frame", "iframe"):
            facts["@frame"] = self._frames[node.mem_id]
            self.shown_frames.add(node.mem_id)
        else:
            field = self._fields[node.mem_id]
            if field.kind == "hidden":
                return False
            field.handle = handle
            facts.update(field.facts())
            if "value" in written and field.kind in BUTTONS | TOGGLES:
                facts["value"] = field.attributes["value"]
            if field.disabled:
                facts.setdefault("disabled", "")
        return True

    def _usable_unseen(self, node: LexborNode) -> bool:
        """A styled page hides these and shows something else in their place."""
        field = self._fields.get(node.mem_id)
        if field is None or field.kind not in TOGGLES:
            return field is not None and field.kind == "file"
        if node.parent is not None and node.parent.tag == "label":
            return True
        return any(
            label.attributes["for"] == node.id and _written_facts("label", label.attributes) is not None
            for label in node.parser.css("label[for]")
        )


def _kept(tag: str, written: dict[str, str | None]) -> dict[str, str]:
    facts = {name: value or "" for name, value in written.items() if name in _KEPT}
    if tag in ("img", "input") and (source := written.get("src")) and not source.startswith("data:"):
        facts["src"] = source
    return facts


def _written_facts(tag: str, written: dict[str, str | None]) -> dict[str, str] | None:
    """None if the element is hidden."""
    facts = _kept(tag, written)
    clickable = "onclick" in written or "onmousedown" in written
    if "style" in written:
        style = _style(written["style"] or "")
        display = style.get("display", "none" if "hidden" in written else "")
        if display == "none" or style.get("visibility") in ("hidden", "collapse"):
            return None
        if display in _BLOCK_DISPLAYS and tag not in BLOCK_TAGS:
            facts["@block"] = ""
        elif display.startswith("inline") and tag in BLOCK_TAGS:
            facts["@inline"] = ""
        clickable = clickable or style.get("cursor") == "pointer"
    elif "hidden" in written:
        return None
    if clickable and tag not in _NATIVE and not (tag in ("a", "area") and "href" in written):
        facts["@click"] = ""
    if "onmouseover" in written or "onmouseenter" in written:
        facts["@hover"] = ""
    return facts


@lru_cache(maxsize=256)
def _style(text: str) -> dict[str, str]:
    return {name: value.strip() for name, value in _DECLARATION.findall(text.lower())}
