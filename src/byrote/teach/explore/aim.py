"""What the explorer is after, and how much a text sounds like it."""

from collections.abc import Iterable
from functools import cached_property

from byrote.locate.template import has_token
from byrote.screen.model import Node
from byrote.screen.words import meaning
from byrote.teach.journal import Journal

_IDLE = meaning(
    "a an and as at by for from get given in is it its look of on or read return s show that their this to "
    "up what whose with find"
)
_SAME = {
    "id": "number", "code": "number", "key": "number", "db": "database", "driver": "system",
    "username": "user", "login": "user", "logon": "user", "uid": "user", "userid": "user", "operator": "user",
    "pass": "password", "pas": "password", "pwd": "password", "passcode": "password", "passwd": "password",
}  # fmt: skip
_VAGUE = frozenset({"number", "name"})


def sense(text: str) -> frozenset[str]:
    return frozenset(_SAME.get(word, word) for word in meaning(text) - _IDLE if not word.isdecimal())


def overlap(wanted: frozenset[str], text: str) -> float:
    """How many of the wanted words the text has, alone or run together with others."""
    found = sense(text)
    return sum(
        0.5 if word in _VAGUE else 1
        for word in wanted
        if word in found or (len(word) > 3 and any(word in other for other in found))
    )


def wording_of(field: Node) -> str:
    return " ".join([field.name, *(field.attrs.get(key, "") for key in ("name", "id", "placeholder"))])


class Aim:
    def __init__(self, journal: Journal, outputs: Iterable[str], consts: dict[str, str]) -> None:
        self.journal = journal
        self.consts = consts  # those that the sign-in left over
        self.inputs = frozenset(journal.inputs)  # likewise
        self.goal = sense(journal.goal or "")
        self._outputs = sense(" ".join(outputs))

    @cached_property
    def _subject(self) -> frozenset[str]:
        return sense(" ".join(self.inputs))

    def relevance(self, text: str) -> float:
        every = self.goal | self._outputs | self._subject | sense(" ".join(self.consts.values()))
        return 2 * min(overlap(every, text), 2) + min(overlap(self._subject, text), 1)

    def keys_in(self, texts: Iterable[str]) -> frozenset[str]:
        """The inputs that stand in these texts as whole tokens."""
        values, text = self.journal.context.values, "\n".join(texts)
        return frozenset(name for name in self.inputs if has_token(text, values[name]))

    def keys_of_row(self, node: Node) -> frozenset[str]:
        """The inputs that are the whole of a cell, or of a link, in this node's row."""
        values = self.journal.context.values
        nodes = node.page.nodes[node.row.start : node.row.end] if node.row else []
        texts = {text for each in nodes for text in (each.text, each.text.lstrip("#"))}
        return frozenset(name for name in self.inputs if any(map(values[name].means, texts)))
