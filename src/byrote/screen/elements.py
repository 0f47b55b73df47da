"""What one raw element is: its role, its text and its own name."""

from collections.abc import Iterator

from byrote.screen.model import FIELD_ROLES
from byrote.screen.raw import BLOCK_TAGS, Element

_INPUT_ROLES = {
    "submit": "button", "button": "button", "reset": "button", "image": "button", "file": "button",
    "checkbox": "checkbox", "radio": "radio",
}  # fmt: skip
_ARIA_ROLES = {"searchbox": "textbox", "menuitemcheckbox": "checkbox", "menuitemradio": "radio"}
_WHOLE_ROLES = frozenset({"button", "link", "checkbox", "radio", "switch", "option", "tab"})


def control_role(tag: str, attrs: dict[str, str]) -> str | None:
    """The role of an element that is one control, whatever it holds."""
    if tag == "input":
        return _INPUT_ROLES.get(attrs.get("type", "").lower(), "textbox")
    if tag == "select":
        return "listbox" if "multiple" in attrs else "combobox"
    if tag == "textarea" or "@editable" in attrs:
        return "textbox"
    declared = _ARIA_ROLES.get(attrs["role"], attrs["role"]) if "role" in attrs else ""
    if declared in _WHOLE_ROLES:
        return declared
    if tag in ("a", "area") and ("href" in attrs or "@click" in attrs):
        return "menuitem" if declared == "menuitem" else "link"
    return "button" if tag in ("button", "summary") else None


def is_block(tag: str, attrs: dict[str, str]) -> bool:
    return "@block" in attrs or (tag in BLOCK_TAGS and "@inline" not in attrs)


def make_of(element: Element) -> tuple[str, str]:
    return element[0], element[1].get("class", "")


def is_empty(element: Element) -> bool:
    return all(isinstance(child, str) and not child.strip() for child in element[3])


def is_title(element: Element) -> bool:
    classes = element[1].get("class", "").lower()
    return element[0] in ("b", "strong") or "title" in classes or "head" in classes


def descendants(element: Element) -> Iterator[Element]:
    for child in element[3]:
        if not isinstance(child, str):
            yield child
            yield from descendants(child)


def text_of(element: Element) -> str:
    """The text inside, on one line, without that of fields."""
    children = element[3]
    if len(children) == 1 and isinstance(children[0], str):
        return " ".join(children[0].split())
    pieces: list[str] = []
    _gather(element, pieces)
    return " ".join("".join(pieces).split())


def _gather(element: Element, pieces: list[str]) -> None:
    for child in element[3]:
        if isinstance(child, str):
            pieces.append(child)
        elif "@revealed" in child[1]:
            continue
        elif child[0] == "br" or is_block(child[0], child[1]):
            pieces.append(" ")
            _gather(child, pieces)
            pieces.append(" ")
        elif child[0] != "textarea":
            _gather(child, pieces)


def own_name(element: Element, role: str) -> str:
    """The name a control gives itself. A native field may have none, and gets one from its label."""
    tag, attrs, _, _ = element
    if role in FIELD_ROLES and (tag in ("input", "select", "textarea") or "@editable" in attrs):
        return attrs.get("aria-label", "").strip()
    kind = attrs.get("type", "").lower()
    if tag == "input":
        if kind == "file":
            return attrs.get("aria-label", "").strip()
        shown = attrs.get("alt" if kind == "image" else "value", "")
        text = " ".join(shown.split()) or (kind.title() if kind in ("submit", "reset") else "")
    else:
        text = text_of(element)
    if any(map(str.isalnum, text)):
        return text
    return icon_name(element, text)


def icon_name(element: Element, symbol: str = "") -> str:
    """A name for something that shows a picture or a symbol instead of words."""
    parts = [element, *descendants(element)]
    for key in ("aria-label", "alt", "title"):
        for _, attrs, _, _ in parts:
            if attrs.get(key, "").strip():
                return " ".join(attrs[key].split())
    if symbol:
        return symbol
    for _, attrs, _, _ in parts:
        stem = attrs.get("src", "").partition("?")[0].rpartition("/")[2].partition(".")[0]
        if (
            stem and sum(map(str.isdigit, stem)) < 5
        ):  # with more, it is a hash, made anew for each build or load
            return stem
    classes = next((attrs["class"] for _, attrs, _, _ in reversed(parts) if attrs.get("class")), "")
    return element[1].get("name") or " ".join(classes.split()[-2:])
