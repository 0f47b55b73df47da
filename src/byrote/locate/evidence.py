"""The kinds of evidence about a node: how each is read, compared and weighed."""

import re
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from byrote.locate.links import Address, Likeness, address, address_of, is_retitled, likeness
from byrote.locate.rows import find_column, key_shape
from byrote.locate.target import Target
from byrote.locate.template import Context
from byrote.screen.labels import is_label
from byrote.screen.model import FIELD_ROLES, PRESS_ROLES, TOGGLE_ROLES, Node
from byrote.screen.words import RETREATS, meaning, says

NEUTRAL = meaning("number id code")
"""Words that a label can gain or lose and still name the same thing."""
_ENDING = re.compile(r"(/|\.html?)$")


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
    action = node.attrs.get("formaction") or node.form.attrs.get("action", "")
    return Address(address(action, document.base if action else document.url, base_url).path)


def page_address(node: Node, base_url: str) -> Address:
    return address(node.page.document.url, "", base_url)


def other_submits(node: Node) -> list[Node]:
    others = node.form.controls if node.form else []
    return [
        other
        for other in others
        if other.submits and other.name != node.name and not says(other.name, RETREATS)
    ]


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


def link_likeness(target: Target, node: Node, context: Context) -> Likeness | Literal["same form"]:
    """`same form` is a link redrawn as a form's only button.

    Hidden fields cannot be seen, so any value that matters must be in the address of the page itself.
    """
    shape, found = target.link or "", address_of(node, context.base_url)
    if found is None and node.submits and (form := form_address(node, context.base_url)):
        sent = Address(form.path, page_address(node, context.base_url).query)
        fits = likeness(shape, sent, context) in ("same", "close")
        return "same form" if fits and not other_submits(node) else "other"
    return _as_a_visitor(shape, found, context)


def _as_a_visitor(shape: str, found: Address | None, context: Context) -> Likeness:
    """Likeness that lets a path gain or lose an ending that only tells how the site is served."""
    like = likeness(shape, found, context)
    if like != "other" or found is None:
        return like
    path, mark, query = shape.partition("?")
    seen = tuple(_ENDING.sub("", "/".join(found.path)).split("/"))
    return likeness(_ENDING.sub("", path) + mark + query, Address(seen, found.query), context)


def _link(target: Target, node: Node, context: Context) -> bool:
    return link_likeness(target, node, context) in ("same", "close", "same form")


def _column_marks(target: Target, node: Node, context: Context) -> bool:
    if node.row is None or target.column is None:
        return False
    return find_column(node.row.table, target.column, target, context) == node.column


def _page(target: Target, node: Node, context: Context) -> bool:
    return likeness(target.page or "", page_address(node, context.base_url), context) in ("same", "close")


def core_of(label: str) -> frozenset[str]:
    """What a label names. Receipts say "confirmation" and "reference" for the same thing."""
    return frozenset("reference" if word == "confirmation" else word for word in meaning(label) - NEUTRAL)


def _shape(target: Target, node: Node, context: Context) -> bool:
    """An identifier of the taught shape, under a label that differs only as "Ref #" does from "Reference"."""
    if not node.label or key_shape(node.name) != target.shape:
        return False
    return bool(core := core_of(node.label)) and core == core_of(target.label or "")


def _form(target: Target, node: Node, context: Context) -> bool:
    found = form_address(node, context.base_url)
    if (
        found
        and node.form
        and "@screen" in node.form.attrs
        and is_retitled(target.form or "", found, context)
    ):
        return True
    return likeness(target.form or "", found, context) == "same"


def _sole_submit(target: Target, node: Node, context: Context) -> bool:
    """It alone sends the taught request: the same form, under the same field name or none."""
    field = node.attrs.get("name")
    if (
        not node.submits
        or field != target.field
        or any(n.attrs.get("name") == field for n in other_submits(node))
    ):
        return False
    return _form(target, node, context)


EVIDENCE: dict[str, Evidence] = {
    "name": Evidence(4, True, _worded("name", lambda node: node.name)),
    "label": Evidence(4, True, _label),
    "field": Evidence(4, True, _coded("field", "name")),
    "link": Evidence(4, True, _link),
    "test_id": Evidence(4, True, _coded("test_id", "data-testid")),
    "id": Evidence(3, True, _coded("id", "id")),
    "column": Evidence(3, True, _worded("column", heading_of)),
    "column_marks": Evidence(2, False, _column_marks),
    "choice": Evidence(2, False, _coded("choice", "value")),
    "sole_submit": Evidence(2, False, _sole_submit),
    "shape": Evidence(1, False, _shape),
    "page": Evidence(2, False, _page),
    "form": Evidence(1.5, False, _form),
    "style": Evidence(1.5, False, lambda target, node, _: target.style in classes_of(node)),
    "section": Evidence(1, False, _worded("section", lambda node: node.section)),
    "region": Evidence(1.5, False, lambda target, node, _: target.region == node.region),
    "before": Evidence(1, False, _worded("before", lambda node: neighbour(node, -1))),
    "after": Evidence(1, False, _worded("after", lambda node: neighbour(node, 1))),
    "kind": Evidence(0.5, False, lambda target, node, _: target.kind == kind_of(node)),
}


def resemblance(target: Target, node: Node, agreed: Collection[str], context: Context) -> float:
    """Credit for a name or an address that is partly as taught. It ranks candidates, but admits none."""
    credit = 0.0
    if target.name and "name" not in agreed:
        credit += 2 * _overlap(target.name, node.name)
    if target.link and (found := address_of(node, context.base_url)):
        if "link" not in agreed:
            credit += 3 * _overlap(target.link.partition("?")[0], "/".join(found.path))
        elif _as_a_visitor(target.link, found, context) == "close":
            credit -= 1.5
    return credit


def _overlap(one: str, other: str) -> float:
    return 2 * len(meaning(one) & meaning(other)) / (len(meaning(one)) + len(meaning(other)) or 1)
