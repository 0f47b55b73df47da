"""What the loop is handed, and what it hands back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Finish:
    """A tool's answer that ends the loop."""

    value: object


@dataclass(frozen=True)
class Tool:
    """`run` raises a ByroteError to tell the model what went wrong.

    It gets an instance of `arguments` or, if that is a JSON Schema, a dict.
    """

    name: str
    description: str
    arguments: type[BaseModel] | dict[str, Any]
    run: Callable[[Any], Awaitable[str | Finish]]
    read_only: bool = False  # any other runs only once its exact arguments are approved

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.arguments if isinstance(self.arguments, dict) else self.arguments.model_json_schema()


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] | str = field(default_factory=dict)  # a string is JSON, as a model sends it


@dataclass(frozen=True)
class Turn:
    """One tool call, or a reply without any. A reply's text and tokens go with its first call."""

    text: str = ""
    tool: str | None = None
    arguments: dict[str, Any] | str | None = None  # as sent, if they were not valid
    result: str | None = None
    error: str | None = None
    tokens: int = 0


Move = Call | Sequence[Call] | str
Policy = Callable[[Sequence[Turn]], Move | Awaitable[Move]]
"""Plain Python in a model's place: from the turns so far to the next reply."""


@dataclass
class Counts:
    replies: int = 0
    calls: int = 0
    invalid_arguments: int = 0
    unknown_tools: int = 0
    tool_errors: int = 0
    gate_blocks: int = 0  # needed an approval, and nobody answered
    denials: int = 0
    coercions: int = 0
    repairs: int = 0
    skipped: int = 0
    nudges: int = 0


@dataclass
class Episode:
    value: object = None
    counts: Counts = field(default_factory=Counts)
    tokens: int = 0
    cost: Decimal | None = None  # US dollars; None when the model's price is not known
