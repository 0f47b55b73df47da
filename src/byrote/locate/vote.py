"""Let the evidence vote among candidates. A match needs a lead that agrees, a margin, and no veto."""

from collections.abc import Iterable
from typing import NamedTuple

from byrote.locate.evidence import EVIDENCE, heading_of, resemblance
from byrote.locate.target import Found, Missing, Target
from byrote.locate.template import Context, names_in
from byrote.locate.veto import has_strayed, vetoed
from byrote.screen.model import Node
from byrote.screen.words import has_digit

MARGIN = 1.5


class _Ballot(NamedTuple):
    score: float
    node: Node
    agreed: tuple[str, ...]

    @property
    def worded(self) -> bool:
        return "name" in self.agreed or "label" in self.agreed


def vote(target: Target, candidates: Iterable[Node], context: Context, writes: bool) -> Found | Missing:
    cast = _cast(target, list(candidates), context, writes)
    if not cast or has_strayed(target, cast[0].node, cast[0].agreed):
        return Missing("absent")
    best = cast[0]
    rivals = [ballot for ballot in cast if ballot.score > best.score - MARGIN]
    if target.place:
        if len(rivals) != target.place[1]:
            return Missing("ambiguous", f"there were {target.place[1]} such controls, now {len(rivals)}")
        best = sorted(rivals, key=lambda ballot: ballot.node.index)[target.place[0] - 1]
    elif not all(interchangeable(best.node, rival.node) for rival in rivals):
        return Missing("ambiguous", f"{len(rivals)} on the screen match it equally well")
    elif _is_torn(best, cast):
        return Missing("ambiguous", "one has its wording, and another its name in the page's code")
    # Many apps make their ids afresh for each page, so a new id is no news.
    leads = [
        key for key, kind in EVIDENCE.items() if kind.identifies and key != "id" and getattr(target, key)
    ]
    drift = tuple(_drift(target, best.node, key) for key in leads if key not in best.agreed)
    return Found(best.node, best.agreed, drift, exact=not drift)


def _cast(target: Target, nodes: list[Node], context: Context, writes: bool) -> list[_Ballot]:
    """A ballot for each node that could be the target, the best first."""
    taught = [key for key in EVIDENCE if getattr(target, key)]
    leads = [key for key in taught if EVIDENCE[key].identifies]
    keyed = [key for key in leads if names_in(getattr(target, key))]
    required = [*keyed, *(key for key in target.needs if key in taught)]
    # These identify nothing, but can vouch for a new wording.
    leads += [key for key in (("shape", "style") if target.label else ("sole_submit",)) if key in taught]
    if not leads:
        required = taught  # with nothing that identifies it, every detail must hold

    def backed_by(keys: list[str]) -> list[_Ballot]:
        tests = [EVIDENCE[key].agrees for key in keys]
        backed = {node: None for test in tests for node in nodes if test(target, node, context)}
        cast = []
        for node in backed if keys else nodes:
            agreed = tuple(key for key in taught if EVIDENCE[key].agrees(target, node, context))
            led = not leads or any(key in agreed for key in leads)
            if led and set(required) <= set(agreed) and not vetoed(target, node, agreed, context, writes):
                score = sum(EVIDENCE[key].weight for key in agreed)
                cast.append(_Ballot(score + resemblance(target, node, agreed, context), node, agreed))
        return sorted(cast, key=lambda ballot: (-ballot.score, ballot.node.index))

    # Nothing can outvote a node that agrees in every point, so most runs weigh only the best lead's.
    cast = backed_by((required or leads)[:1])
    if not required and not (cast and len(cast[0].agreed) == len(taught)):
        cast = backed_by(leads)
    if has_digit(target.field or "") and any(ballot.worded for ballot in cast):
        return [ballot for ballot in cast if ballot.worded]  # numbered names move up when a field is added
    return cast


def _is_torn(best: _Ballot, cast: list[_Ballot]) -> bool:
    """Whether wording and code point to different nodes, as when two labels have changed places."""
    if best.node.role == "link":
        return False
    if best.worded:
        return any("field" in other.agreed for other in cast) and "field" not in best.agreed
    return any(other.worded for other in cast)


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
    return same_place and not href.endswith("#") and not href.lower().startswith("javascript:")


def _drift(target: Target, node: Node, key: str) -> str:
    now = {"name": node.name, "label": node.label, "column": heading_of(node)}.get(key)
    return f'{key} "{getattr(target, key)}" ' + ("has changed" if now is None else f'is now "{now}"')
