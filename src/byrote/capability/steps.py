"""The steps of a capability or of a sign-in."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from byrote.locate.shown import Shown
from byrote.locate.target import Strict, Target
from byrote.locate.template import names_in
from byrote.screen.points import POINT

Verb = Literal["click", "fill", "select", "check", "press", "hover", "upload", "navigate", "scroll", "wait"]
Effect = Literal["read", "write"]
ScreenKind = Literal["notice", "expired", "error"]
ENTERING: tuple[Verb, ...] = ("fill", "select", "check", "upload")
BACK = "back"  # as the value of `navigate`: the address that the window had before
NOT_RELATIVE = re.compile(r"[\x00-\x20]|[/\\]{2}|[A-Za-z][\w+.-]*:")


class Answer(Strict):
    """A native dialog, answered only if its text matches."""

    text: str
    accept: bool
    reply: str | None = None


class Fact(Strict):
    """What the record shows once a write is made: in a place on its screen, or in an output."""

    text: str
    target: Target | None = None
    output: str | None = None


class ReadBack(Strict):
    """How to see, from a fresh start, whether a write was made.

    With nothing to show or add, the write removes the record: the step after the path must not find it.
    """

    path: tuple[int, ...] = Field((), description="The steps that open the record.")
    capability: str | None = Field(None, description="A read capability to run in place of a path.")
    given: tuple[Shown, ...] = ()
    shows: tuple[Fact, ...] = ()
    adds: dict[str, str] = Field({}, description='A new entry: text by column heading, or under "".')


class Act(Strict):
    do: Verb
    intent: str | None = None
    given: tuple[Shown, ...] = Field((), description="The checkpoint: whose record must be on screen.")
    target: Target
    value: str | None = None
    date_format: str | None = Field(None, description="How this field takes a date, if not as the app does.")
    effect: Effect = "read"
    holds: tuple[int, ...] = Field((), description="Steps whose fields must still hold what was entered.")
    dialogs: tuple[Answer, ...] = ()
    sends: tuple[str, ...] = Field((), description="The kinds of request that it sent to read.")
    writes: tuple[str, ...] = Field((), description="The kinds of request that it sent to write.")
    tolerates: tuple[str, ...] = Field(
        (), description="Kinds that failed or never ended, so are not awaited."
    )
    then: tuple[Shown, ...] = Field((), description="What the screen showed once the write was made.")
    read_back: ReadBack | None = None
    reviews: bool = Field(False, description="It only prepares the next write, which confirms or saves it.")
    optional: bool = Field(False, description="Skipped when its target does not appear.")
    reveals: bool = Field(False, description="It only opens a menu, so is skipped when that is open.")
    keep_focus: bool = Field(False, description="The next step needs the field's suggestions open.")
    pace: Literal["prompt", "late", "restless"] = Field(
        "prompt", description="`late`: timers finish the page. `restless`: its requests never end."
    )
    listed: Target | None = Field(None, description="What opens the record, should this search list several.")
    turns: tuple[str, ...] = Field((), description="The kinds of request that turn its list's pages.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The inputs, outputs and secrets that it cannot do without."""
        return (*names_in(self.value or ""), *self.target.keys)

    @property
    def point(self) -> str | None:
        """The place in a canvas or an image that it clicks."""
        return self.value if self.do == "click" else None

    @model_validator(mode="after")
    def _value_suits(self) -> Self:
        if self.do == "navigate" and NOT_RELATIVE.match(self.value or ""):
            raise ValueError("an address must be relative to the tenant's URL")
        if self.do == "scroll" and self.value not in ("up", "down", "left", "right"):
            raise ValueError("a scroll goes up, down, left or right")
        if self.point and not POINT.fullmatch(self.point):
            raise ValueError("a click's value is a point, such as 120,45 of 400x300")
        return self


class KnownScreen(Strict):
    kind: ScreenKind
    text: str
    dismiss: tuple[Act, ...] = Field((), description="How a notice is cleared.")


class Read(Strict):
    do: Literal["read"]
    intent: str | None = None
    given: tuple[Shown, ...] = ()
    holds: tuple[int, ...] = ()
    output: str
    target: Target | None = Field(None, description="None for a file, which is the last one downloaded.")
    pick: str | None = Field(None, description="The text around the value, with `{value}` in its place.")
    turns: tuple[str, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.target.keys if self.target else ()


Step = Annotated[Act | Read, Field(discriminator="do")]
