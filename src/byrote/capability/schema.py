"""A capability: one taught task, as it is stored and reviewed."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from byrote.capability.formats import Formats
from byrote.capability.steps import NOT_RELATIVE, Act, KnownScreen, Read, Step
from byrote.capability.values import ValueType
from byrote.errors import UsageError
from byrote.locate.shown import OPENED
from byrote.locate.target import Strict

InputType = ValueType | Literal["file"]
OutputType = ValueType | Literal["table", "file"]

NOT_FOUND = "NOT_FOUND"
_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,63}"
_SLUG = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
Name = Annotated[str, Field(pattern=f"^{_NAME}$")]
Slug = Annotated[str, Field(pattern=f"^{_SLUG}$")]


def checked_name(name: str, what: str) -> str:
    if not re.fullmatch(_NAME, name) or name == OPENED:
        raise UsageError(
            "BAD_NAME", f"{name!r} cannot name {what}. Use letters, digits and _, as in member_id."
        )
    return name


def checked_slug(name: str, what: str) -> str:
    if not re.fullmatch(_SLUG, name):
        raise UsageError("BAD_NAME", f"{name!r} cannot name {what}. Use up to 64 letters, digits, _ and -.")
    return name


class Input(Strict):
    type: InputType
    description: str | None = None
    required: bool = Field(True, description="If false and it is left out, so are the steps that use it.")
    sensitive: bool = False


class Output(Strict):
    type: OutputType
    description: str | None = None
    columns: dict[str, ValueType] = Field({}, description="A table's headings, each with its type.")
    sensitive: bool = False


class Outcome(Strict):
    """A legitimate answer other than the outputs."""

    code: Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]{0,63}$")]
    after: int = Field(ge=0, description="The step that brings it up; 0 is the first page.")
    message: str | None = Field(None, description="What the page or an alert says.")
    missing_key: bool = Field(False, description="A complete list lacks the next step's key.")


class Call(Strict):
    """A read capability that runs first. Its outputs can be entered, or passed on, by name."""

    capability: Slug
    inputs: dict[Name, str] = {}


class Provenance(Strict):
    taught_by: str
    taught_on: str
    goal: str | None = None
    proof: tuple[str, ...] = Field((), description="What was shown to work when it was saved.")
    cautions: tuple[str, ...] = Field((), description="What could not be shown.")


class Capability(Strict):
    format: Literal[1]
    name: Slug
    version: int = Field(ge=1)
    description: str = ""
    app: Slug
    start: str = Field("", description="The first page, relative to the tenant's URL.")
    inputs: dict[Name, Input] = {}
    outputs: dict[Name, Output] = {}
    formats: Formats = Field(Formats(), description="Learned when taught. The app profile's come first.")
    calls: tuple[Call, ...] = ()
    opens: tuple[str, ...] = Field((), description="The kinds of request that the first page sent to read.")
    steps: tuple[Step, ...] = Field(min_length=1, max_length=500)
    leave: Act | None = Field(None, description="Closes the form when a run stops short of its write.")
    outcomes: tuple[Outcome, ...] = ()
    screens: tuple[KnownScreen, ...] = Field((), description="Learned from operators, beside the app's own.")
    unchecked_record: bool = Field(
        False, description="No screen shows whose record it writes to, so approval needs a waiver."
    )
    provenance: Provenance

    @cached_property
    def write_steps(self) -> dict[int, Act]:
        numbered = enumerate(self.steps, 1)
        return {n: step for n, step in numbered if isinstance(step, Act) and step.effect == "write"}

    @cached_property
    def main_steps(self) -> list[tuple[int, Step]]:
        """Numbered, and without those after the last read or write, which serve only a read-back."""
        numbered = list(enumerate(self.steps, 1))
        needed = [number for number, step in numbered if isinstance(step, Read) or step.effect == "write"]
        return numbered[: needed[-1]] if self.write_steps else numbered

    @cached_property
    def depends_on(self) -> tuple[str, ...]:
        read_backs = (step.read_back.capability for step in self.write_steps.values() if step.read_back)
        return (*(call.capability for call in self.calls), *filter(None, read_backs))

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if NOT_RELATIVE.match(self.start):
            raise ValueError("start must be relative to the tenant's URL")
        actions = {n for n, step in enumerate(self.steps, 1) if isinstance(step, Act)}
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, Read):
                if step.output not in self.outputs:
                    raise ValueError(f"step {number} reads {step.output!r}, which is not an output")
                if (step.target is None) != (self.outputs[step.output].type == "file"):
                    raise ValueError(f"step {number} needs a target, unless its output is a file")
                continue
            if step.effect == "read" and (step.writes or step.read_back):
                raise ValueError(f"step {number} has writes or a read-back, so its effect must be write")
            if step.effect == "write" and (step.optional or step.reveals):
                raise ValueError(f"step {number} writes, so it cannot be skipped")
            if not {held for held in step.holds if held < number} >= set(step.holds) <= actions:
                raise ValueError(f"step {number} may hold only earlier actions")
            if step.read_back and not set(step.read_back.path) <= actions - self.write_steps.keys():
                raise ValueError(f"the read-back of step {number} may take only actions that read")
        return self
