"""Find the node that a teacher names by its wording, in place of a ref."""

from collections.abc import Callable

from byrote.errors import UsageError
from byrote.screen import listing
from byrote.screen.model import FIELD_ROLES, PRESS_ROLES, TOGGLE_ROLES, Node
from byrote.screen.tree import Screen

_MOST_LISTED = 8
_SUITED = {
    "click": PRESS_ROLES,
    "check": TOGGLE_ROLES,
    **dict.fromkeys(("fill", "select", "press"), FIELD_ROLES),
}


def named(name: str, use: str, screen: Screen, ref: Callable[[Node], str], mask: listing.Mask) -> Node:
    """The only node with the whole of this name, or the only one that suits the `use`: a verb, or `read`."""

    def is_it(text: str) -> bool:
        return bool(text) and _plain(mask(text)) == _plain(name)  # masked, or a secret could be guessed

    nodes = listing.listed(screen.nodes)
    found = [node for node in nodes if is_it(node.name)]
    if use == "read":
        found = [node for node in nodes if is_it(node.label)] or found
    else:
        found = [node for node in found if node.role in _SUITED.get(use, ())] or found
    if not found:
        raise UsageError(
            "UNKNOWN_REF",
            f"Nothing on the screen is named {name!r}. Give a whole name, or a ref such as e12.",
        )
    if len(set(map(_what_it_does, found))) > 1:
        choices = ", ".join(f"{ref(node)} ({node.role})" for node in found[:_MOST_LISTED])
        raise UsageError("AMBIGUOUS", f"{len(found)} things are named {name!r}. Give the ref: {choices}.")
    return found[0]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix(":")


def _what_it_does(node: Node) -> object:
    """Pages often repeat a link, above and below. In a row it may belong to that row."""
    address = node.attrs.get("href", "")
    leads_somewhere = node.role == "link" and address and not address.startswith(("#", "javascript:"))
    return (node.page, node.row, address, node.attrs.get("onclick")) if leads_somewhere else node
