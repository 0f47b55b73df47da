"""The evidence that a control gives of itself, less what is particular to one record or one load."""

import re
from dataclasses import replace
from typing import Any

from byrote.locate import evidence
from byrote.locate.example import Example
from byrote.locate.links import address_of, ambient_values, likeness, shape_of
from byrote.locate.template import ANY, escape, loosen, names_in
from byrote.locate.vote import interchangeable
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.words import COMMITS, SEARCHES, has_digit, meaning, says

Facts = dict[str, Any]
_MOST_LOOKALIKES = 3
_USUAL_KINDS = frozenset({"a", "text", "select"})  # the role says as much


def code_of(node: Node, attribute: str, example: Example) -> str | None:
    """An id or form name, unless it looks generated or is one record's."""
    text = node.attrs.get(attribute, "")
    template = example.context.generalise(text) if example.about_record or len(text) > 3 else escape(text)
    if names_in(template) and not any(f"[{{{name}}}]" in template for name in names_in(template)):
        return loosen(template, lambda _: False)
    if attribute == "name":
        return escape(text)
    return None if has_digit(text) else escape(text)


def control_facts(node: Node, example: Example) -> Facts:
    context = example.context
    kind = evidence.family(node.role)
    peers = [n for n in node.page.controls if evidence.family(n.role) == kind and n.name != node.name]
    sort = evidence.kind_of(node)
    link = None
    if kind == "press" and (address := address_of(node, context.base_url)):
        ambient = ambient_values(node.page, context.base_url)
        # A link that is named by an input leads to that record, even on the first page.
        own = replace(example, about_record=True) if example.key_pattern(node.name) else example
        link = shape_of(address, context, own.varies, frozenset() if node.row else ambient)
    facts: Facts = {
        "role": node.role,
        "name": _control_name(node, example, link),
        "link": link,
        "id": code_of(node, "id", example),
        "test_id": code_of(node, "data-testid", example),
        "kind": None if sort in _USUAL_KINDS else sort,
        "region": node.region if not example.varies(node.region) else None,
    }
    if link and not names_in(link) and any(_has_shape(link, peer, node, example) for peer in peers):
        facts["needs"] = ("name",) if facts["name"] else ()  # the address alone would fit that one too
    shared = any(peer.attrs.get("name") == node.attrs.get("name") for peer in peers if peer.form is node.form)
    if node.role in TOGGLE_ROLES and shared:
        facts |= {"field": code_of(node, "name", example), "choice": code_of(node, "value", example)}
        facts["needs"] = ("choice",) if facts["choice"] else ()
    elif node.tag == "button" and node.attrs.get("name") and node.attrs.get("value"):
        facts |= {"field": code_of(node, "name", example), "choice": code_of(node, "value", example)}
        facts["needs"] = ("choice",) if shared and facts["choice"] else ()
    elif not shared and node.role != "link":
        facts["field"] = code_of(node, "name", example)
    form = evidence.form_address(node, context.base_url)
    if form and node.role != "link":
        facts["form"] = shape_of(form, context.only(()), lambda text: has_digit(text) or example.varies(text))
        facts["sole_submit"] = node.submits and not evidence.other_submits(node)
        facts["before"] = example.wording(evidence.neighbour(node, -1))
    if node.form and "@screen" in node.form.attrs and facts.get("form"):
        # Every screen has its Enter and its Option, and a field's name only repeats its label.
        facts |= {"needs": (*facts.get("needs", ()), "form"), "sole_submit": False}
        facts |= {"field": None, "before": None} if facts["name"] and not node.row else {}
    if node.role != "link":
        facts["unlike"] = _lookalikes(node, [p for p in peers if p.role != "link" and not p.row], example)
    return facts


def _has_shape(link: str, peer: Node, node: Node, example: Example) -> bool:
    if peer.row is not node.row or interchangeable(node, peer):
        return False
    return likeness(link, address_of(peer, example.context.base_url), example.context) == "same"


def _lookalikes(node: Node, peers: list[Node], example: Example) -> tuple[str, ...]:
    """The peers that could pass for it: those worded alike, and those next in line for a numbered name."""
    near = sorted(peers, key=lambda peer: abs(peer.index - node.index))
    next_in_line = near[:2] if has_digit(node.attrs.get("name", "")) else []
    alike = [peer for peer in near if peer in next_in_line or meaning(peer.name) & meaning(node.name)]
    own = node.attrs.get("name", "")
    codes = [code for peer in alike if (code := peer.attrs.get("name", "")) != own and not has_digit(code)]
    return lookalike_names([peer.name for peer in alike], example) + lookalike_names(codes, example)


def _control_name(node: Node, example: Example, link: str | None) -> str | None:
    if evidence.family(node.role) != "press":
        named_by_code = node.name in (node.attrs.get("name"), node.attrs.get("id")) and not node.label
        own_text = node.role in TOGGLE_ROLES or re.search(r"\d{3}", node.name)
        label = example.wording(node.name) if own_text else escape(node.name)
        return None if named_by_code else lasting((own_text and example.key_pattern(node.name)) or label)
    if key := example.key_pattern(node.name, lead=1 if says(node.name, COMMITS | SEARCHES) else 0):
        return key
    is_verb = says(node.name.partition(" ")[0], COMMITS | SEARCHES) and not example.is_private(node.name)
    if node.name in example.record_names or (node.role == "link" and link and names_in(link) and not is_verb):
        return None  # a link to one record is often named after it
    if node.tag in ("input", "button") and not has_digit(node.name) and not node.row:
        return escape(node.name)
    return lasting(example.wording(node.name))


def lasting(pattern: str) -> str | None:
    return pattern if pattern.replace(ANY, "").strip() else None


def lookalike_names(names: list[str], example: Example) -> tuple[str, ...]:
    kept = (name for name in names if name and example.wording(name) == name)
    return tuple(dict.fromkeys(name for name in kept if len(name) < 40))[:_MOST_LOOKALIKES]
