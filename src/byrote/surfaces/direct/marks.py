"""The markup by which a script or a style could change what an element shows or does."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from byrote.screen.raw import BLOCK_TAGS
from byrote.surfaces.direct.code import PECULIAR, PECULIAR_TAGS, Code, numberless, tokenless
from byrote.surfaces.direct.fields import lineage

_STATE = frozenset({"value", "checked", "selected", "title", "nonce"})
_UNDRAWN = ("option", "optgroup", "script")
_STRIPE = re.compile(r"(.*[-_])?(odd|even|alt|alternate|zebra|stripe)([-_]?row)?|.*row[-_]?[012ab]", re.I)


def mark(node: LexborNode, code: Code) -> str:
    """Empty if there is nothing to say of it."""
    tag, written = node.tag or "", node.attributes
    if code.is_bare:
        written = {name: value for name, value in written.items() if name in PECULIAR or name[:2] == "on"}
        if not (written or tag in PECULIAR_TAGS):
            return ""
    parts = (_said(name, value or "", code) for name, value in written.items() if name not in _STATE)
    return " ".join([tag, *sorted(filter(None, parts))])


def _said(name: str, value: str, code: Code) -> str:
    if name == "class":
        classes = (each for each in value.split() if not _STRIPE.fullmatch(each))
        return "".join(sorted({f".{_numbered(each, code)}" for each in classes}))
    if name == "id":
        return f"#{value}" if code.mentions(value) and not value.isdecimal() else ""
    if name == "style" or name.startswith("on"):
        return f"{name}={numberless(tokenless(value))}"
    selects = name.startswith(("data-", "aria-")) or name in ("role", "type", "color", "lang", "dir")
    return f"{name}={value}" if selects and code.mentions(name) and code.mentions(value) else name


def _numbered(name: str, code: Code) -> str:
    """A number is a record's own, unless a script or a style knows it."""
    general = re.sub(r"\d+", "#", name)
    return name if general == name or code.mentions(name) else general


def inside(node: LexborNode) -> Iterator[LexborNode]:
    """The element, and those in it."""
    return (each for each in node.traverse() if each.is_element_node and each.tag not in _UNDRAWN)


def line_of(node: LexborNode) -> Iterator[LexborNode]:
    """The inline elements that share its block, any of which could draw a sign beside its text."""
    block = next((each for each in lineage(node) if each.tag in BLOCK_TAGS), node)
    yield block
    for child in block.iter():
        if child.is_element_node and child.tag not in BLOCK_TAGS:
            yield from inside(child)
