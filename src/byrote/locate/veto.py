"""Signs that a candidate is something else than the target, however much evidence agrees."""

from collections.abc import Collection

from byrote.locate.evidence import NEUTRAL, family, heading_of, kind_of, link_likeness
from byrote.locate.links import leaves_the_site
from byrote.locate.target import Target
from byrote.locate.template import Context
from byrote.screen.labels import is_label
from byrote.screen.model import Node
from byrote.screen.words import (
    ACTS_AT_ONCE,
    COMMITS,
    RETREATS,
    SEARCHES,
    meaning,
    plain,
    says,
    signs_out,
    words,
)

_WIDENS = meaning("all and other every")
_QUALIFIES = meaning(
    "available pending previous prior old former opening closing minimum maximum average total net gross "
    "new draft copy another selected later without not fee joint second additional"
)
_SAME_THING = NEUTRAL | meaning("account current ledger change now")
_SAVES = frozenset("save submit update post apply commit store confirm send ok".split())
_COMMANDS = frozenset(
    "action act op operation cmd command do mode task".split()
)  # the wording is their value
_SHARED_FIELDS = _COMMANDS | {"btn", "button", "submit", "commit"}


def vetoed(target: Target, node: Node, agreed: Collection[str], context: Context, writes: bool) -> bool:
    link = link_likeness(target, node, context) if target.link else None
    coded = (link == "same" and not leaves_the_site(node)) or _is_coded(target, agreed)
    if link == "sibling" or _is_a_neighbour(target, node, agreed, coded) or _is_another_sort(target, node):
        return True
    if not coded and _is_elsewhere(target, node, agreed, writes):
        return True
    key = "label" if target.label else "name"
    taught, seen = getattr(target, key), getattr(node, key)
    if not taught or key in agreed:
        return False
    added, dropped = meaning(seen) - meaning(taught), meaning(taught) - meaning(seen)
    alike = bool(meaning(seen) & meaning(taught))
    if (alike and (added | dropped) & _WIDENS) or plain(seen) in map(plain, target.unlike):
        return True
    qualified = alike and bool((added | dropped) & _QUALIFIES)
    extended = not dropped and bool(added - _SAME_THING)  # as "Search archive" is from "Search"
    match family(target.role):
        case "press":
            if _does_something_else(taught, node, writes):
                return True
            if coded:
                return qualified and link != "same"
            if link == "same form":
                return qualified or extended
            if writes and (extended or (target.field or "").lower() in _COMMANDS):
                return True
            return "sole_submit" not in agreed or qualified
        case "value":
            named_after_it = "style" in agreed and bool(meaning(target.style or "") & meaning(taught))
            return not (coded or named_after_it or "shape" in agreed) or qualified or extended
    return not coded or qualified


def has_strayed(target: Target, node: Node, agreed: Collection[str]) -> bool:
    """A link may move, or change. One that has done both, while its old place is still there, is another."""
    if node.role != "link" or not target.region or "region" in agreed:
        return False
    if _is_footer(node.region) and not _is_footer(target.region):
        return True  # every screen has the footer, so its links say nothing of having reached the right one
    changed = any(getattr(target, key) and key not in agreed for key in ("name", "link"))
    return changed and (
        _is_footer(target.region) != _is_footer(node.region)
        or any(other.region == target.region for other in node.page.controls)
    )


def _is_footer(region: str) -> bool:
    return "footer" in region.lower()


def _is_coded(target: Target, agreed: Collection[str]) -> bool:
    """Whether a name that the app's code gives it agrees. Such a name outlasts its wording."""
    any_button = family(target.role) == "press" and (target.field or "").lower() in _SHARED_FIELDS
    return "id" in agreed or "test_id" in agreed or ("choice" if any_button else "field") in agreed


def _is_a_neighbour(target: Target, node: Node, agreed: Collection[str], coded: bool) -> bool:
    if target.field and "field" not in agreed and node.attrs.get("name") in target.unlike:
        return True
    return bool(target.column) and "column" not in agreed and not coded and heading_of(node) in target.unlike


def _is_another_sort(target: Target, node: Node) -> bool:
    if family(target.role) == "value":
        return is_label(node) and not target.name
    if target.kind == "password" and not node.is_password:
        return node.attrs.get("name", "") != target.field  # unless it only has its text on show
    return kind_of(node) == "reset" and target.kind != "reset"


def _is_elsewhere(target: Target, node: Node, agreed: Collection[str], writes: bool) -> bool:
    """Whether it leads, or sends its form, to another address."""
    if target.form and "form" not in agreed and (writes or node.form):
        return True
    return bool(writes and target.link and "link" not in agreed)


def _does_something_else(taught: str, node: Node, writes: bool) -> bool:
    """Whether a button's new wording brings a verb that no mere renaming would."""
    risky = ACTS_AT_ONCE if writes or node.role == "link" else COMMITS
    if writes:
        risky |= SEARCHES
        if not says(taught, ACTS_AT_ONCE - _SAVES):
            risky -= _SAVES  # "Pay" may have become "Save", but "Approve" has not
    new = set(words(node.name)) - set(words(taught))
    return bool(new & (risky | RETREATS | _WIDENS)) or (signs_out(node.name) and not signs_out(taught))
