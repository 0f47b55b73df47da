"""Describe a node so that it can be found for any record. Each description is proved against its screen."""

import re
from collections.abc import Iterator
from typing import Any

from byrote.errors import Stop
from byrote.locate import evidence
from byrote.locate.describe_row import describe_row
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.links import address_of, ambient_values, shape_of
from byrote.locate.target import Found, Target
from byrote.locate.template import ANY, escape, loosen, names_in
from byrote.locate.vote import interchangeable
from byrote.screen.labels import is_label
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.screen.tree import Screen
from byrote.screen.words import COMMITS, SEARCHES, has_digit, has_letter, meaning, plain, says

Facts = dict[str, Any]
_MOST_NEIGHBOURS = 12


def describe(node: Node, screen: Screen, example: Example, around: str | None = None) -> Target:
    """Describe a control. To describe a value, give `around`: the wording around it, or "" for none."""
    is_value = node.value is None and (around is not None or evidence.family(node.role) == "value")
    if is_value and node.cell and not (node.label and is_label(node.page.nodes[node.index - 1])):
        node = node.cell
    for facts in _attempts(node, screen, example, is_value, around):
        target = Target(**{key: value for key, value in facts.items() if value})
        found = find(target, screen, example.context)
        if isinstance(found, Found) and interchangeable(found.node, node):
            return target
    raise Stop(
        "NOT_DESCRIBABLE",
        f"This {node.role} has no label, key or other mark that tells it from the rest of the screen. Use "
        "one that has, or search first so that only this record shows.",
    )


def _attempts(
    node: Node, screen: Screen, example: Example, is_value: bool, around: str | None
) -> Iterator[Facts]:
    """Descriptions from the most lasting to the most particular."""
    facts = _value(node, example, around) if is_value else _control(node, example)
    facts["frame"] = node.page.document.frame
    twins = _twins(node, screen, is_value)
    if any(twin.page is not node.page for twin in twins):
        facts["needs"] = ("frame",)
    twins = [twin for twin in twins if twin.page is node.page]
    if node.row and node.role != "columnheader":
        for row_facts in describe_row(node, example, is_value):
            yield _within_row(node, facts, row_facts, example)
        if node is node.cell or (twins and all(twin.row for twin in twins)):
            return
    if twins and (item := _item_key(node, example)):
        yield facts | {"item": item, "before": None, "after": None, "id": None}
    if not twins and any(facts.get(key) for key, kind in evidence.EVIDENCE.items() if kind.identifies):
        yield facts
    details = _details(node, example, is_value)
    for key, detail in details.items():
        mark = Target(role=node.role, **{key: detail})
        agrees = evidence.EVIDENCE[key].agrees
        if detail and not any(agrees(mark, twin, example.context) for twin in twins):
            yield facts | {key: detail, "needs": (*facts.get("needs", ()), key)}
    yield facts | {key: detail for key, detail in details.items() if key in ("kind", "region", "style")}
    if twins and not is_value and not example.about_record:
        place = (sum(twin.index < node.index for twin in twins) + 1, len(twins) + 1)
        yield {"role": node.role, "name": facts.get("name"), "frame": facts["frame"], "place": place}


def _twins(node: Node, screen: Screen, is_value: bool) -> list[Node]:
    if is_value:
        same = (other for other in screen.nodes if node.label and plain(other.label) == plain(node.label))
        return [other for other in same if other is not node and other.gap == node.gap]
    kind = evidence.family(node.role)
    return [
        other
        for page in screen.pages
        for other in page.controls
        if evidence.family(other.role) == kind
        and other.name == node.name
        and not interchangeable(node, other)
    ]


def _code(node: Node, attribute: str, example: Example) -> str | None:
    """An id or form name, unless it looks generated or is one record's."""
    text = node.attrs.get(attribute, "")
    template = example.context.generalise(text) if example.about_record or len(text) > 3 else escape(text)
    if names_in(template) and not any(f"[{{{name}}}]" in template for name in names_in(template)):
        return loosen(template, lambda _: False)
    if attribute == "name":
        return escape(text)
    return None if has_digit(text) else escape(text)


def _control(node: Node, example: Example) -> Facts:
    context = example.context
    kind = evidence.family(node.role)
    peers = [n for n in node.page.controls if evidence.family(n.role) == kind and n.name != node.name]
    link = None
    if kind == "press" and (address := address_of(node, context.base_url)):
        ambient = ambient_values(node.page, context.base_url)
        link = shape_of(address, context, example.varies, frozenset() if node.row else ambient)
    facts: Facts = {
        "role": node.role,
        "name": _control_name(node, example, link),
        "link": link,
        "id": _code(node, "id", example),
        "test_id": _code(node, "data-testid", example),
        "kind": evidence.kind_of(node),
        "region": node.region if not example.varies(node.region) else None,
    }
    shared = any(peer.attrs.get("name") == node.attrs.get("name") for peer in peers if peer.form is node.form)
    if node.role in TOGGLE_ROLES and shared:
        facts |= {"field": _code(node, "name", example), "choice": _code(node, "value", example)}
        facts["needs"] = ("choice",) if facts["choice"] else ()
    elif not shared and node.role != "link":
        facts["field"] = _code(node, "name", example)
    form = evidence.form_address(node, context.base_url)
    if form and node.role != "link":
        facts["form"] = shape_of(form, context.only(()), lambda text: has_digit(text) or example.varies(text))
        facts["sole_submit"] = evidence.is_sole_submit(node)
        facts["before"] = example.wording(evidence.neighbour(node, -1))
    if node.role != "link":
        near = sorted((p for p in peers if p.role != "link"), key=lambda peer: abs(peer.index - node.index))
        names = [name for peer in near if not peer.row for name in (peer.name, peer.attrs.get("name", ""))]
        facts["unlike"] = _neighbours(names, (node.name, node.attrs.get("name", "")), example)
    return facts


def _control_name(node: Node, example: Example, link: str | None) -> str | None:
    if evidence.family(node.role) != "press":
        named_by_code = node.name in (node.attrs.get("name"), node.attrs.get("id")) and not node.label
        own_text = node.role in TOGGLE_ROLES or re.search(r"\d{3}", node.name)
        label = example.wording(node.name) if own_text else escape(node.name)
        return None if named_by_code else _lasting((own_text and example.key_pattern(node.name)) or label)
    if key := example.key_pattern(node.name, lead=1 if says(node.name, COMMITS | SEARCHES) else 0):
        return key
    is_verb = says(node.name.partition(" ")[0], COMMITS | SEARCHES) and not example.is_private(node.name)
    if node.role == "link" and link and names_in(link) and not is_verb:
        return None  # a link to one record is often named after it
    if node.tag in ("input", "button") and not has_digit(node.name) and not node.row:
        return escape(node.name)
    return _lasting(example.wording(node.name))


def _lasting(pattern: str) -> str | None:
    return pattern if pattern.replace(ANY, "").strip() else None


def _value(node: Node, example: Example, around: str | None) -> Facts:
    facts: Facts = {"role": "cell" if node is node.cell else "text"}
    if node is node.cell:
        return facts
    if around is None:  # text to click, whose wording is what matters
        return facts | {"name": _lasting(example.key_pattern(node.name) or example.wording(node.name))}
    previous = node.page.nodes[node.index - 1 - node.gap]
    doubtful = not is_label(previous) and (
        previous.role != "cell" and (previous.role == "heading" or example.varies(node.label))
    )
    if node.label and not (doubtful and example.about_record) and not (around and not is_label(previous)):
        facts |= {"label": example.context.generalise(node.label), "gap": node.gap}
        labels = (n.label for n in node.page.nodes if n.label and is_label(node.page.nodes[n.index - 1]))
        facts["unlike"] = _neighbours(list(labels), (node.label,), example)
    else:
        facts["name"] = _lasting(around)
    return facts | {"id": _code(node, "id", example), "test_id": _code(node, "data-testid", example)}


def _neighbours(names: list[str], own: tuple[str, ...], example: Example) -> tuple[str, ...]:
    lasting = (name for name in names if name and name not in own and example.wording(name) == name)
    return tuple(dict.fromkeys(name for name in lasting if len(name) < 40))[:_MOST_NEIGHBOURS]


def _details(node: Node, example: Example, is_value: bool) -> Facts:
    """Evidence that is kept only where it is needed, because it lasts less well."""

    def wording(text: str) -> str | None:
        return _lasting(example.wording(text)) if has_letter(text) and text != node.name else None

    kind = evidence.family(node.role)
    others = (
        node.page.nodes if is_value else [n for n in node.page.controls if evidence.family(n.role) == kind]
    )
    taken = {name for other in others if other is not node for name in evidence.classes_of(other)}
    own = [name for name in evidence.classes_of(node) if name not in taken and not has_digit(name)]
    own = [name for name in own if not meaning(name) & meaning(node.name) or not is_value]
    details: Facts = {}
    if not is_value:
        facts = _control(node, example)
        details = {key: facts.get(key) for key in ("link", "field", "id", "test_id", "form")}
    return details | {
        "section": wording(node.section) if node.label or not is_value else None,
        "style": own[0] if own else None,
        "region": node.region if node.label or not is_value else None,
        "before": wording(evidence.neighbour(node, -1)),
        "after": wording(evidence.neighbour(node, 1)) if not is_value or _is_caption(node, example) else None,
        "kind": evidence.kind_of(node),
    }


def _is_caption(node: Node, example: Example) -> bool:
    """Whether the text after this value is its label, as on a dashboard's tile."""
    paired = node.group and (node.group.start, node.group.end) == (node.index, node.index + 2)
    return bool(paired and meaning(evidence.neighbour(node, 1)) & example.hints)


def _within_row(node: Node, facts: Facts, row_facts: Facts, example: Example) -> Facts:
    """A control's own evidence, less whatever is particular to this row."""
    merged: Facts = facts | {"id": None, "before": None, "sole_submit": False} | row_facts
    merged["needs"] = (*facts.get("needs", ()), *row_facts.get("needs", ()))
    if node.row is None or evidence.family(facts["role"]) == "value":
        return merged
    for key in ("field", "choice", "test_id"):
        if (code := merged.get(key)) and has_digit(code):
            merged[key] = loosen(code, lambda _: False) if names_in(code) else None
    in_other_rows = any(n.name == node.name and n.row is not node.row for n in node.page.controls)
    is_verb = says(node.name.partition(" ")[0], COMMITS | SEARCHES) and len(node.name.split()) < 3
    if node.value is not None or not (in_other_rows or is_verb or node.role != "link"):
        merged["name"] = None
    elif not merged["name"] and not has_digit(node.name):
        merged["name"] = escape(node.name)
    if merged.get("link") and (address := address_of(node, example.context.base_url)):
        own_words = meaning(" ".join(cell.name for cell in node.row.cells if cell)) - meaning(
            merged["name"] or ""
        )
        merged["link"] = shape_of(
            address,
            example.context.only(names_in(row_facts.get("row_link") or "")),
            lambda text: has_digit(text) or bool(meaning(text) and meaning(text) <= own_words),
            ambient_values(node.page, example.context.base_url),
        )
    return merged


def _item_key(node: Node, example: Example) -> str | None:
    group = node.group
    for _ in range(3):
        if group is None:
            break
        for other in node.page.nodes[group.start : group.end]:
            if other.value is None and (key := example.key_pattern(other.name, lead=2)):
                return key
        group = group.group
    return None
