"""What the loop is handed, and what it hands back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pydantic import BaseModel


@dataclass(frozen=True)
class Finish:
    """A tool's answer that ends the loop."""

    value: object


@dataclass(frozen=True)
class Tool:
    """`run` gets an instance of `arguments`, and raises a ByroteError to tell the model what went wrong."""

    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[str | Finish]]


@dataclass(frozen=True)
class Turn:
    """One tool call, or a reply without any. A reply's text and tokens go with its first call."""

    text: str = ""
    tool: str | None = None
    arguments: dict[str, Any] | str | None = None  # as sent, if they were not valid
    result: str | None = None
    error: str | None = None
    tokens: int = 0


@dataclass
class Counts:
    replies: int = 0
    calls: int = 0
    invalid_arguments: int = 0
    unknown_tools: int = 0
    tool_errors: int = 0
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
