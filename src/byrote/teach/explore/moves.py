"""An action, written so that it can be taken again after the page has been loaded afresh."""

from dataclasses import dataclass

from byrote.capability.steps import Verb
from byrote.locate.links import TOKEN_NAME, Address, address_of
from byrote.screen.model import Node
from byrote.screen.tree import Screen


def lasting_address(node: Node) -> Address | None:
    """A menu's toggle has none: its address is a stand-in, often that of its first item."""
    opens_a_menu = "aria-haspopup" in node.attrs or "dropdown-toggle" in node.attrs.get("class", "")
    found = None if opens_a_menu else address_of(node, "")
    return found and Address(
        found.path, tuple(pair for pair in found.query if not TOKEN_NAME.search(pair[0]))
    )


def look_of(node: Node) -> tuple[object, ...]:
    """What stays the same about a node from one visit to the next."""
    row = tuple(cell.name for cell in node.row.cells if cell) if node.row else ()
    return node.page.document.frame, node.role, node.name, node.attrs.get("name"), lasting_address(node), row


@dataclass(frozen=True)
class Move:
    verb: Verb
    node: Node  # as it was first seen
    value: str | None = None
    only_searches: bool = False  # it submits a form that holds nothing but an input

    def node_on(self, screen: Screen) -> Node | None:
        node = self.node
        namesakes = [other for other in screen.nodes if (other.role, other.name) == (node.role, node.name)]
        if node in namesakes:
            return node
        alike = [other for other in namesakes if look_of(other) == look_of(node)]
        was_alone = sum((other.role, other.name) == (node.role, node.name) for other in node.page.nodes) == 1
        if not alike and was_alone and len(namesakes) == 1 and not node.row and "href" not in node.attrs:
            return namesakes[0]  # its handler is numbered anew on each load
        return min(alike, key=lambda other: abs(other.index - node.index), default=None)

    def __str__(self) -> str:
        entered = {"fill": f" with {self.value}", "select": f" as {self.value}"}.get(self.verb, "")
        verb = f"press {self.value} in" if self.verb == "press" else self.verb
        return f'{verb} "{self.node.name[:60]}"{entered}'


def entering(field: Node, template: str) -> Move:
    return Move("select" if field.options else "fill", field, template)


@dataclass(frozen=True)
class Lead:
    """Something to try on a screen."""

    moves: tuple[Move, ...]
    promise: float
    shape: object  # leads of one shape go to the same kind of place, so one of them is enough
    uses: frozenset[str] = frozenset()  # the inputs that it enters, or picks a record by
    searches: bool = False

    def __str__(self) -> str:
        return ", ".join(map(str, self.moves))
