"""Entries of a list that is not a table with headings: items, cards, lines and bare rows."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from byrote.locate.example import Example
from byrote.locate.links import address_of, shape_of
from byrote.locate.rows import key_shape, unconfirmed
from byrote.locate.target import Found, Missing, SearchHit, Target
from byrote.locate.template import Context, anyones, names_in
from byrote.locate.vote import interchangeable, vote
from byrote.screen.messages import says_busy, says_no_record
from byrote.screen.model import Group, Node
from byrote.screen.words import has_digit, is_verb

LINE = "line"
_DEEPEST = 3  # blocks between a control and its entry
_LARGEST = 40  # nodes in an entry
_STATES = re.compile(r"odd|even|alt|first|last|active|selected|current", re.I)
_RECORD_IN_A_LINK = re.compile(r"=[^&]*|[^/?=]*\d[^/?=]*")
_ECHO = re.compile(r"\b(search\w*|results?|match\w*|found|query)\b", re.I)


def describe_item(
    node: Node, facts: dict[str, Any], twins: list[Node], example: Example
) -> Iterator[dict[str, Any]]:
    """Ways to pick this node by the key that its entry shows, or as the one thing that a search found."""
    link = facts.get("link") or ""
    if node.row or names_in(link) or names_in(facts.get("name") or ""):
        return
    presses = node.clickable and node.value is None
    address = address_of(node, example.context.base_url) if presses and link else None
    if address:
        link = shape_of(address, example.context, lambda text: has_digit(text) or example.varies(text))
    opens_a_record = presses and "*" in link
    is_result = presses and example.searched and example.about_record and not (link or node.submits)
    if not (twins or opens_a_record or is_result):
        return
    facts = facts | {"link": link, "before": None, "after": None, "id": None, "section": None}
    unnamed = facts | {"name": None} if opens_a_record and not (twins or is_verb(node.name)) else facts
    for holder, nodes in _holders(node):
        texts = [other.name for other in nodes if other.value is None and not _ECHO.search(other.name)]
        keys = [key for text in texts if (key := example.key_pattern(text, lead=2))]
        if keys and (twins or example.searched or _has_twin(node, holder)):
            yield unnamed | {"item": keys[0], "item_in": holder}
    if example.searched and opens_a_record and not facts.get("name"):
        shape = key_shape(example.context.values[example.searched].text)
        yield facts | {"hit": SearchHit(input=example.searched, shape=shape), "item_in": LINE}


def find_item(target: Target, candidates: list[Node], context: Context, writes: bool) -> Found | Missing:
    alike = [
        found for node in candidates if isinstance(found := vote(target, [node], context, writes), Found)
    ]
    if not alike:
        return Missing("absent")
    if target.hit:
        # A list of suggestions draws "Searching…" and "No results" as entries too.
        keyed = [f for f in alike if not (says_no_record(f.node.name) or says_busy(f.node.name))]
        keyed = [found for found in keyed if target.role != "option" or found.node.role == "option"]
        if not keyed:
            return Missing("absent")
    else:
        pattern = target.item or ""
        entries = [(found, _entry(found.node, target.item_in or LINE)) for found in alike]
        keyed = [found for found, nodes in entries if any(context.matches(pattern, n.name) for n in nodes)]
        if not keyed:
            keys = (n for _, nodes in entries for n in nodes if context.matches(anyones(pattern), n.name))
            is_a_list = next(keys, None) is not None
            return (
                Missing("no_such_key", "no entry matches", anchor=alike[-1].node)
                if is_a_list
                else Missing("absent")
            )
    best = [found for found in keyed if found.exact] or keyed
    first = best[0]
    if not all(interchangeable(first.node, other.node) for other in best):
        return Missing("ambiguous", f"{len(best)} entries match")
    if target.hit and (doubt := unconfirmed(target.hit, context)):
        return doubt
    return Found(
        first.node, ("only entry" if target.hit else "item key", *first.by), first.drift, first.exact
    )


def entries_like(anchor: Node) -> list[Node]:
    """One node for each entry of the list that this one is in."""

    def make(node: Node) -> str:
        return (
            _RECORD_IN_A_LINK.sub("", node.attrs.get("href", "")) or f"{node.tag} {node.attrs.get('class')}"
        )

    wanted = make(anchor)
    alike = (node for node in anchor.page.nodes if node.role == anchor.role and make(node) == wanted)
    # An entry often links to its record twice.
    return list({_record_link(node) or node: node for node in alike}.values())


def _record_link(node: Node) -> str | None:
    href = node.attrs.get("href", "")
    return href if "=" in href or has_digit(href.removesuffix("void(0)")) else None


def entry_around(node: Node) -> list[Node]:
    """The row or the list entry that a node stands in; else the node alone."""
    if node.row:
        return node.page.nodes[node.row.start : node.row.end]
    entries = [nodes for holder, nodes in _holders(node) if "href" in node.attrs and _has_twin(node, holder)]
    return entries[-1] if entries else [node]


def _groups(node: Node) -> Iterator[Group]:
    group = node.group
    while group and group.end - group.start <= _LARGEST and group.tag not in ("body", "html"):
        yield group
        group = group.group


def _mark(group: Group) -> str:
    lasting = (name for name in group.classes.split() if not (has_digit(name) or _STATES.search(name)))
    return group.tag if group.tag in ("tr", "li") else ".".join([group.tag, *islice(lasting, 1)])


def _holders(node: Node) -> Iterator[tuple[str, list[Node]]]:
    """What could be the node's entry, smallest first. A mark said twice is the second such block outwards."""
    marks = [_mark(group) for group in islice(_groups(node), _DEEPEST)]
    for holder in (LINE, *(" ".join([mark] * marks[: i + 1].count(mark)) for i, mark in enumerate(marks))):
        yield holder, _entry(node, holder)


def _entry(node: Node, holder: str) -> list[Node]:
    nodes = node.page.nodes
    if holder == LINE:
        near = nodes[max(0, node.index - _LARGEST) : node.index + _LARGEST]
        return [other for other in near if other.line == node.line]
    marks = holder.split()
    blocks = (group for group in _groups(node) if _mark(group) == marks[0])
    group = next(islice(blocks, len(marks) - 1, None), None)
    return nodes[group.start : group.end] if group else []


def _has_twin(node: Node, holder: str) -> bool:
    """Whether another control of its kind stands in an entry of the same make."""
    own = _entry(node, holder)
    kin = (other for other in entries_like(node) if other not in own)
    return any(other.attrs.get("href") != node.attrs.get("href") and _entry(other, holder) for other in kin)
