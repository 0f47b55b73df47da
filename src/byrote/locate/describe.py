"""Describe a node so that it can be found for any record. Each description is proved against its screen."""

import re
from collections.abc import Iterator

from byrote.errors import Stop
from byrote.locate import evidence
from byrote.locate.describe_control import Facts, code_of, control_facts, lasting, lookalike_names
from byrote.locate.describe_row import describe_row
from byrote.locate.example import Example
from byrote.locate.find import find
from byrote.locate.items import describe_item
from byrote.locate.links import address_of, ambient_values, shape_of
from byrote.locate.rows import key_shape
from byrote.locate.target import Found, Target
from byrote.locate.template import escape, loosen, names_in
from byrote.locate.vote import interchangeable
from byrote.screen.labels import is_label
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.tree import Screen
from byrote.screen.words import COMMITS, SEARCHES, has_digit, has_letter, meaning, plain, says

_STATES = meaning("focus focused hover active selected current open dirty touched pristine valid invalid")
_GENERATED = re.compile(r"[0-9a-f]{8}|\d{4}|(\d+[a-z]+){2}", re.I)


def describe(node: Node, screen: Screen, example: Example, around: str | None = None) -> Target:
    """Describe a control. To describe a value, give `around`: the wording around it, or "" for none."""
    if node.role == WHOLE_PAGE:
        frame = node.page.document.frame
        return Target(role=WHOLE_PAGE, frame=frame, needs=("frame",) if frame else ())
    is_value = node.value is None and (around is not None or evidence.family(node.role) == "value")
    if is_value and node.cell and not (node.label and is_label(node.page.nodes[node.index - 1])):
        node = node.cell
    for facts in _attempts(node, screen, example, is_value, around):
        needs = tuple(
            key for key in dict.fromkeys(facts.get("needs", ())) if key == "frame" or facts.get(key)
        )
        target = Target(**{key: value for key, value in (facts | {"needs": needs}).items() if value})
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
    facts = _value(node, example, around) if is_value else control_facts(node, example)
    facts["frame"] = node.page.document.frame
    twins = _twins(node, screen, is_value)
    facts |= _frame(node, screen, example, any(twin.page is not node.page for twin in twins), facts)
    twins = [twin for twin in twins if twin.page is node.page]
    if node.row and node.role != "columnheader":
        for row_facts in describe_row(node, example, is_value):
            yield _within_row(node, facts, row_facts, example)
        has_own_address = not has_digit(node.attrs.get("href", "0")) and not example.searched
        if node is node.cell or (twins and all(twin.row for twin in twins) and not has_own_address):
            return
    yield from describe_item(node, facts, twins, example)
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


def _frame(node: Node, screen: Screen, example: Example, has_twin: bool, facts: Facts) -> Facts:
    """A frame is known by its name. One that is only numbered is known by its address, if that tells."""
    context, needs = example.context, facts.get("needs", ())
    if has_digit(node.page.document.frame) and not node.row and node.page.document.url.startswith("http"):
        own = evidence.page_address(node, context.base_url)
        shape = shape_of(own, context.only(()), lambda text: has_digit(text) or example.varies(text))
        others = (page.nodes[0] for page in screen.pages if page.nodes and page is not node.page)
        mark = Target(role=node.role, page=shape)
        if not any(evidence.EVIDENCE["page"].agrees(mark, other, context) for other in others):
            return {"frame": "*", "page": shape, "needs": (*needs, "page") if has_twin else needs}
    return {"needs": (*needs, "frame")} if has_twin else {}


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


def _value(node: Node, example: Example, around: str | None) -> Facts:
    facts: Facts = {"role": "cell" if node is node.cell else "text"}
    if node is node.cell:
        return facts
    if around is None:  # text to click, whose wording is what matters
        return facts | {"name": lasting(example.key_pattern(node.name) or example.wording(node.name))}
    previous = node.page.nodes[node.index - 1 - node.gap]
    # Text that merely comes first may be the record's own: its title, or a badge above its title.
    beside_a_title = previous.role == "heading" or (
        node.role == "heading" and not meaning(node.label) & example.hints
    )
    doubtful = (
        not is_label(previous) and previous.role != "cell" and (beside_a_title or example.varies(node.label))
    )
    if node.label and not (doubtful and example.about_record) and not (around and not is_label(previous)):
        facts |= {"label": example.context.generalise(node.label), "gap": node.gap}
        labels = (n.label for n in node.page.nodes if n.label and is_label(node.page.nodes[n.index - 1]))
        core = evidence.core_of(node.label)
        alike = [label for label in labels if label != node.label and evidence.core_of(label) & core]
        facts["unlike"] = lookalike_names(alike, example)
        named_after_it = (name for name in _own_classes(node, True) if meaning(name) & meaning(node.label))
        facts["style"] = next(named_after_it, None)
        if re.fullmatch(r"[\w-]{4,20}", node.name) and has_digit(node.name):
            facts["shape"] = key_shape(node.name)
    else:
        facts["name"] = lasting(around)
    return facts | {"id": code_of(node, "id", example), "test_id": code_of(node, "data-testid", example)}


def _own_classes(node: Node, is_value: bool) -> list[str]:
    """Classes that nothing of its kind shares, less those that follow its state or its value."""
    kind = evidence.family(node.role)
    others = (
        node.page.nodes if is_value else [n for n in node.page.controls if evidence.family(n.role) == kind]
    )
    taken = {name for other in others if other is not node for name in evidence.classes_of(other)}
    passing = _STATES | meaning(node.name) if is_value else _STATES
    own = (name for name in evidence.classes_of(node) if name not in taken)
    return [name for name in own if not has_digit(name) and not meaning(name) & passing]


def _details(node: Node, example: Example, is_value: bool) -> Facts:
    """Evidence that is kept only where it is needed, because it lasts less well."""

    def wording(text: str) -> str | None:
        return lasting(example.wording(text)) if has_letter(text) and text != node.name else None

    own = _own_classes(node, is_value)
    facts = {} if is_value else control_facts(node, example)
    details = {key: facts.get(key) for key in ("link", "field", "test_id", "id", "form")} | {
        "section": wording(node.section) if node.label or not is_value else None,
        "style": own[0] if own else None,
        "region": node.region if node.label or not is_value else None,
        "before": wording(evidence.neighbour(node, -1)),
        "after": wording(evidence.neighbour(node, 1)) if not is_value or _is_caption(node, example) else None,
        "kind": evidence.kind_of(node),
    }
    shown = meaning(f"{node.name} {node.label} {node.section} {evidence.neighbour(node, 1)}")

    def may_be_generated(key: str) -> bool:
        code = details[key] or ""
        if key in ("id", "style", "region"):
            return not meaning(code) & shown
        return key == "field" and bool(_GENERATED.search(code))

    # Such a code may be new on every load, so it yields to a heading, though not to a mere neighbour.
    order = sorted(
        details, key=lambda key: 2 if key in ("before", "after", "kind") else may_be_generated(key)
    )
    return {key: details[key] for key in order}


def _is_caption(node: Node, example: Example) -> bool:
    """Whether the text after this value is its label, as on a dashboard's tile."""
    paired = node.group and (node.group.start, node.group.end) == (node.index, node.index + 2)
    caption = evidence.neighbour(node, 1)
    return bool(paired and (meaning(caption) & example.hints or not (node.label or example.varies(caption))))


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
