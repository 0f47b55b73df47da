"""Example inputs for canary runs. They are opt-in, since they name real records."""

from pydantic import Field

from byrote.capability.schema import Name, Slug
from byrote.locate.target import Strict


class Example(Strict):
    inputs: dict[Name, str] = {}
    outputs: dict[Name, str] = Field({}, description="Values that must come back, if they never change.")
    outcome: str | None = Field(None, description="The outcome to expect, in place of success.")
    tenant: Slug | None = Field(None, description="By default, every tenant.")


class Checks(Strict):
    examples: tuple[Example, ...] = ()
