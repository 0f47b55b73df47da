"""What a teacher did, in order. Every way of teaching fills one of these, and one compiler reads it."""

from dataclasses import dataclass, field
from typing import Literal, TypeGuard

from byrote.capability.profile import ScreenKind
from byrote.capability.schema import Call, Input, Output
from byrote.capability.steps import Effect, Verb
from byrote.locate.template import Context, names_in
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.raw import Dialog
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import meaning

ISO_DATE = "yyyy-MM-dd"


@dataclass(eq=False)
class Acted:
    verb: Verb
    node: Node
    screen: Screen  # just before
    after: Screen  # once it had settled
    value: str | None = None  # a template
    intent: str | None = None
    optional: bool = False
    key_columns: list[str] = field(default_factory=list)
    effect: Effect = "read"
    requests: list[Request] = field(default_factory=list)
    writes: list[Request] = field(default_factory=list)  # those of `requests` that were judged to write
    dialogs: list[tuple[Dialog, bool, str | None]] = field(default_factory=list)
    keep_focus: bool = False
    date_format: str | None = None  # how the date in `value` was typed
    in_calendar: bool = False  # it works a date picker
    pace: Literal["prompt", "late", "restless"] = "prompt"

    @property
    def point(self) -> str | None:
        return self.value if self.verb == "click" else None

    @property
    def works_unseen(self) -> bool:
        """Whether it may have done something, though the screen's nodes are as they were."""
        return bool(self.point) or (self.node.role == WHOLE_PAGE and self.verb != "navigate")

    @property
    def navigated(self) -> bool:
        return any(request.navigation for request in self.requests)


@dataclass(eq=False)
class Reading:
    name: str
    output: Output
    node: Node | None  # none for a downloaded file
    screen: Screen
    value: object
    part: str | None = None  # the part of the node's text that is the value
    intent: str | None = None
    key_columns: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Marked:
    kind: ScreenKind
    node: Node
    screen: Screen


Taught = Acted | Reading
Entry = Acted | Reading | Marked


def is_write(entry: Entry) -> TypeGuard[Acted]:
    return isinstance(entry, Acted) and entry.effect == "write"


def is_result(entry: Entry) -> bool:
    """Whether it is what a task is for, and not a step on the way."""
    return isinstance(entry, Reading) or is_write(entry)


@dataclass
class Journal:
    url: str  # may hold {input}
    inputs: dict[str, Input]
    examples: dict[str, str]  # canonical
    context: Context  # the examples, and the outputs read so far
    secrets: tuple[str, ...]
    taught_by: str
    goal: str | None = None
    opening: list[Request] = field(default_factory=list)
    first_screen: Screen | None = None
    entries: list[Entry] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    called_outputs: dict[str, Output] = field(default_factory=dict)

    def uses_secret(self, entry: Entry) -> bool:
        if not isinstance(entry, Acted) or entry.verb != "fill":
            return False
        names = names_in(entry.value or "")
        return entry.node.is_password or any(name not in self.context.values for name in names)

    @property
    def has_results(self) -> bool:
        return any(map(is_result, self.entries))

    @property
    def screens(self) -> list[Screen]:
        found = [self.first_screen] if self.first_screen else []
        for entry in self.entries:
            found += [entry.screen, entry.after] if isinstance(entry, Acted) else [entry.screen]
        return list(dict.fromkeys(found))

    @property
    def hints(self) -> frozenset[str]:
        """The words in which the teacher has spoken of the task."""
        return meaning(" ".join([self.goal or "", *(e.name for e in self.entries if isinstance(e, Reading))]))
