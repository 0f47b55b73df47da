"""The state of a form control: what is typed, ticked, chosen or attached."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

CONTROLS = "input, select, textarea, button"
BUTTONS = frozenset({"submit", "image", "reset", "button"})
TOGGLES = frozenset({"checkbox", "radio"})
_LIMITED = frozenset({"text", "search", "url", "tel", "email", "password", "textarea"})  # obey maxlength
TYPED = _LIMITED | {"number", "date", "month", "week", "time", "datetime-local"}
_INPUT_TYPES = BUTTONS | TOGGLES | TYPED - {"textarea"} | {"hidden", "file", "range", "color"}
_SPACES = re.compile(r"[ \t\r\n\f]+")
_NEWLINE = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True, eq=False)
class Option:
    label: str
    value: str
    disabled: bool
    preselected: bool


class Field:
    def __init__(self, node: LexborNode) -> None:
        self.node = node
        self.attributes = attributes_of(node)
        self.name = self.attributes.get("name", "")
        self.kind = _kind(node.tag or "", self.attributes.get("type", "").lower())
        self.options = [_option(option) for option in node.css("option")] if self.kind == "select" else []
        self.disabled = "disabled" in self.attributes
        self.form: LexborNode | None = None
        self.handle: int | None = None  # if it shows
        self.reset()

    def reset(self) -> None:
        self.checked = "checked" in self.attributes
        self.content = b""  # of an attached file
        self.chosen = self._first_choice() if self.options else []
        self.value = self.attributes.get("value", "on" if self.kind in TOGGLES else "")
        if self.kind == "textarea":
            self.value = self.node.text()
        elif self.kind == "file":
            self.value = ""
        elif self.kind in TYPED:
            self.value = _NEWLINE.sub("", self.value)

    def type(self, text: str) -> None:
        text = _NEWLINE.sub("\n" if self.kind == "textarea" else " ", text)
        limit = self.attributes.get("maxlength", "").strip()
        if self.kind in _LIMITED and limit.isdecimal():  # counted in UTF-16 units
            text = text.encode("utf-16-le", "replace")[: 2 * int(limit[:9])].decode("utf-16-le", "ignore")
        self.value = text

    def facts(self) -> dict[str, str]:
        if self.kind in BUTTONS:
            return {}
        if self.kind in TOGGLES:
            return {"@checked": ""} if self.checked else {}
        if self.kind == "select":
            return {
                "@value": "\n".join(option.label for option in self.chosen),
                "@options": "\n".join(option.label for option in self.options if not option.disabled),
            }
        return {"@value": "***" if self.kind == "password" and self.value else self.value}

    def _first_choice(self) -> list[Option]:
        preselected = [option for option in self.options if option.preselected]
        if "multiple" in self.attributes:
            return preselected
        if preselected or self.attributes.get("size", "").strip() not in ("", "0", "1"):
            return preselected[-1:]
        return [option for option in self.options if not option.disabled][:1]


def attributes_of(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}


def lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    """An element, then its ancestors."""
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def collapse(text: str) -> str:
    return _SPACES.sub(" ", text).strip(" ")


def _kind(tag: str, declared: str) -> str:
    if tag == "input":
        return declared if declared in _INPUT_TYPES else "text"
    if tag == "button":
        return declared if declared in ("reset", "button") else "submit"
    return tag


def _option(node: LexborNode) -> Option:
    attributes, text, group = attributes_of(node), collapse(node.text()), node.parent
    in_disabled_group = group is not None and group.tag == "optgroup" and "disabled" in group.attributes
    return Option(
        label=collapse(attributes.get("label", "")) or text,
        value=attributes.get("value", text),
        disabled="disabled" in attributes or in_disabled_group,
        preselected="selected" in attributes,
    )
