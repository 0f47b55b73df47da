"""Let the evidence vote among candidates. A match needs a threshold and a margin, and no veto."""

from collections.abc import Iterable
from typing import NamedTuple

from byrote.locate.evidence import EVIDENCE, family, heading_of
from byrote.locate.links import address_of, likeness
from byrote.locate.target import Found, Missing, Target
from byrote.locate.template import Context, names_in
from byrote.screen.labels import is_label
from byrote.screen.model import Node
from byrote.screen.words import ACTS_AT_ONCE, COMMITS, RETREATS, meaning, plain, signs_out, words

SHARE = 0.4  # of the taught evidence's weight
MARGIN = 1.5
_CODES = frozenset({"field", "link", "test_id", "id"})
_WIDENS = frozenset({"all", "and", "other", "every"})


class _Ballot(NamedTuple):
    score: float
    node: Node
    agreed: tuple[str, ...]


def vote(target: Target, candidates: Iterable[Node], context: Context, writes: bool) -> Found | Missing:
    taught = [key for key in EVIDENCE if getattr(target, key)]
    leads = [key for key in taught if EVIDENCE[key].identifies or key == "sole_submit"]
    keyed = [key for key in leads if key != "sole_submit" and names_in(getattr(target, key))]
    required = [*keyed, *(key for key in target.needs if key in taught)]
    if not leads:
        required = taught  # with nothing that identifies it, every detail must hold
    total = sum(EVIDENCE[key].weight for key in taught)

    def ballots(among: Iterable[Node]) -> list[_Ballot]:
        cast = []
        for node in among:
            agreed = tuple(key for key in taught if EVIDENCE[key].agrees(target, node, context))
            score = sum(EVIDENCE[key].weight for key in agreed)
            enough = score >= SHARE * total and all(key in agreed for key in required)
            if enough and not _vetoed(target, node, agreed, context, writes):
                cast.append(_Ballot(score, node, agreed))
        return sorted(cast, key=lambda ballot: -ballot.score)

    def backed_by(keys: list[str]) -> list[Node]:
        tests = [EVIDENCE[key].agrees for key in keys]
        if len(tests) == 1:
            return [node for node in nodes if tests[0](target, node, context)]
        return [node for node in nodes if any(test(target, node, context) for test in tests)]

    nodes = list(candidates)
    # Nothing can outvote a node that agrees in every point, so most runs weigh only the best lead's.
    cast = ballots(backed_by((required or leads)[:1]) if taught else nodes)
    if not required and not (cast and cast[0].score == total):
        cast = ballots(backed_by(leads))
    if not cast:
        return Missing("absent")
    best = cast[0]
    rivals = [b for b in cast if b.score > best.score - MARGIN]
    if target.place:
        if len(rivals) != target.place[1]:
            return Missing("ambiguous", f"there were {target.place[1]} such controls, now {len(rivals)}")
        best = sorted(rivals, key=lambda ballot: ballot.node.index)[target.place[0] - 1]
    elif not all(interchangeable(best.node, rival.node) for rival in rivals):
        return Missing("ambiguous", f"{len(rivals)} on the screen match it equally well")
    changed = [key for key in leads if key not in best.agreed and key != "sole_submit"]
    drift = tuple(_drift(target, best.node, key) for key in changed)
    return Found(best.node, best.agreed, drift, exact=not changed)


def interchangeable(one: Node, other: Node) -> bool:
    """The same link or button, drawn twice."""
    if one is other:
        return True
    if one.page is not other.page or one.attrs.get("onclick") != other.attrs.get("onclick"):
        return False
    if one.submits and other.submits:
        same_name = (one.name, one.attrs.get("name")) == (other.name, other.attrs.get("name"))
        return one.form is other.form and one.row is other.row and same_name
    href = one.attrs.get("href", "#")
    same_place = all(one.attrs.get(key) == other.attrs.get(key) for key in ("href", "data-method"))
    return same_place and href != "#" and not href.lower().startswith("javascript:")


def _vetoed(target: Target, node: Node, agreed: tuple[str, ...], context: Context, writes: bool) -> bool:
    """Whether there is evidence that this is something else, however well it scores."""
    coded = not _CODES.isdisjoint(agreed)
    if target.link and "link" not in agreed:
        if likeness(target.link, address_of(node, context.base_url), context) == "sibling":
            return True
        if writes and not coded:
            return True
    if target.field and "field" not in agreed and node.attrs.get("name") in target.unlike:
        return True
    if target.column and "column" not in agreed and heading_of(node) in target.unlike and not coded:
        return True
    kind = family(target.role)
    if kind == "value" and is_label(node) and not target.name:
        return True
    key = "label" if target.label else "name"
    taught, seen = getattr(target, key), getattr(node, key)
    if not taught or key in agreed:
        return False
    if any(plain(seen) == plain(other) for other in target.unlike):
        return True
    added = meaning(seen) - meaning(taught)
    near_miss = meaning(taught) < meaning(seen) or meaning(seen) < meaning(taught)
    if kind == "press":
        risky = ACTS_AT_ONCE | RETREATS if writes or node.role == "link" else COMMITS | RETREATS
        if not risky.isdisjoint(set(words(seen)) - set(words(taught))) or signs_out(seen):
            return True
        if not added.isdisjoint(_WIDENS):
            return True
        return not coded and (writes or near_miss or "sole_submit" not in agreed)
    return not coded or (near_miss and not added.isdisjoint(_WIDENS)) or (kind == "value" and near_miss)


def _drift(target: Target, node: Node, key: str) -> str:
    now = {"name": node.name, "label": node.label, "column": heading_of(node)}.get(key)
    return f'{key} "{getattr(target, key)}" ' + ("has changed" if now is None else f'is now "{now}"')
