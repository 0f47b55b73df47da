"""The kinds of evidence about a node: how each is read, compared and weighed."""

from collections.abc import Callable
from typing import NamedTuple

from byrote.locate.links import Address, address, address_of, likeness
from byrote.locate.target import Target
from byrote.locate.template import Context
from byrote.screen.labels import is_label
from byrote.screen.model import FIELD_ROLES, PRESS_ROLES, TOGGLE_ROLES, Node
from byrote.screen.words import RETREATS, says


def family(role: str) -> str:
    """Roles that can stand in for each other after a redesign."""
    if role in TOGGLE_ROLES:
        return "toggle"
    return "field" if role in FIELD_ROLES else "press" if role in PRESS_ROLES else "value"


def kind_of(node: Node) -> str:
    default = {"input": "text", "button": "submit"}.get(node.tag)
    return node.attrs.get("type", default).lower() if default else node.tag


def classes_of(node: Node) -> list[str]:
    """Its own classes, and those of the block that pairs it with its label."""
    pair = node.group if node.group and node.group.end - node.group.start == 2 else None
    return f"{node.attrs.get('class', '')} {pair.classes if pair else ''}".split()


def form_address(node: Node, base_url: str) -> Address | None:
    if node.form is None:
        return None
    document = node.page.document
    action = node.form.attrs.get("action", "")
    return Address(address(action, document.base if action else document.url, base_url).path)


def is_sole_submit(node: Node) -> bool:
    others = node.form.controls if node.form and node.submits else None
    return others is not None and not any(
        other.submits and other.name != node.name and not says(other.name, RETREATS) for other in others
    )


def neighbour(node: Node, step: int) -> str:
    """The next field's form name for a form's control; for anything else, the next wording."""
    if node.form and node in node.form.controls:
        controls = node.form.controls
        index = controls.index(node) + step
        beside = controls[index] if 0 <= index < len(controls) else None
        if beside is None or beside.role == "link":
            return ""
        return beside.attrs.get("name", beside.name) if beside.role in FIELD_ROLES else beside.name
    index = node.index + step
    beside = node.page.nodes[index] if 0 <= index < len(node.page.nodes) else None
    return beside.name if beside and (node.clickable or is_label(beside) or step > 0) else ""


def heading_of(node: Node) -> str:
    headings = node.row.table.headings if node.row else []
    return headings[node.column] if node.column < len(headings) and node.row else ""


Agrees = Callable[[Target, Node, Context], bool]


class Evidence(NamedTuple):
    weight: float
    identifies: bool  # it can pick a node out alone; the rest only lend support
    agrees: Agrees


def _worded(key: str, read: Callable[[Node], str]) -> Agrees:
    return lambda target, node, context: context.matches(getattr(target, key), read(node))


def _coded(key: str, attribute: str) -> Agrees:
    def agrees(target: Target, node: Node, context: Context) -> bool:
        taught, seen = getattr(target, key), node.attrs.get(attribute)
        return seen is not None and (taught == seen or ("{" in taught and context.matches(taught, seen)))

    return agrees


def _label(target: Target, node: Node, context: Context) -> bool:
    return bool(node.label) and node.gap == target.gap and context.matches(target.label or "", node.label)


def _link(target: Target, node: Node, context: Context) -> bool:
    return likeness(target.link or "", address_of(node, context.base_url), context) in ("same", "close")


def _form(target: Target, node: Node, context: Context) -> bool:
    return likeness(target.form or "", form_address(node, context.base_url), context) == "same"


def _sole_submit(target: Target, node: Node, context: Context) -> bool:
    return is_sole_submit(node) and _form(target, node, context)


EVIDENCE: dict[str, Evidence] = {
    "name": Evidence(4, True, _worded("name", lambda node: node.name)),
    "label": Evidence(4, True, _label),
    "field": Evidence(4, True, _coded("field", "name")),
    "link": Evidence(4, True, _link),
    "test_id": Evidence(4, True, _coded("test_id", "data-testid")),
    "id": Evidence(3, True, _coded("id", "id")),
    "column": Evidence(3, True, _worded("column", heading_of)),
    "choice": Evidence(2, False, _coded("choice", "value")),
    "sole_submit": Evidence(2, False, _sole_submit),
    "form": Evidence(1.5, False, _form),
    "style": Evidence(1.5, False, lambda target, node, _: target.style in classes_of(node)),
    "section": Evidence(1, False, _worded("section", lambda node: node.section)),
    "region": Evidence(1, False, lambda target, node, _: target.region == node.region),
    "before": Evidence(1, False, _worded("before", lambda node: neighbour(node, -1))),
    "after": Evidence(1, False, _worded("after", lambda node: neighbour(node, 1))),
    "kind": Evidence(0.5, False, lambda target, node, _: target.kind == kind_of(node)),
}
