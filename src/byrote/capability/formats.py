"""How one app spells numbers and dates."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from byrote.errors import Stop

_FIELD = r"(d{1,2}|M{1,4}|y{4}|y{1,2})"
_DATE_PATTERN = re.compile(r"[-/., ]*".join([_FIELD] * 3))


class Formats(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    date: str | None = Field(default=None, description="An LDML pattern, such as dd/MM/yyyy.")
    credit: Literal["positive", "negative"] | None = Field(
        default=None, description="The sign of an amount marked CR. DR has the other sign."
    )

    @field_validator("date")
    @classmethod
    def _names_a_whole_date(cls, pattern: str | None) -> str | None:
        if pattern is not None and not (
            _DATE_PATTERN.fullmatch(pattern) and field_order(pattern) in ("dMy", "Mdy", "yMd")
        ):
            raise ValueError("use d, M and y, as in dd/MM/yyyy, MM/dd/yy, yyyy-MM-dd or d MMM yyyy")
        return pattern


def field_order(pattern: str) -> str:
    """The order of day, month and year: `dd/MM/yyyy` gives `dMy`."""
    return "".join(run[0] for run in re.findall("d+|M+|y+", pattern))


def bad_value(
    text: str, cause: str, advice: str = "Check that the output is read from the right place."
) -> Stop:
    return Stop("BAD_VALUE", f"{_quoted(text)} {cause}. {advice}")


def contradiction(text: str, setting: str, known: str) -> Stop:
    cause = f"does not fit the app's {setting} format {known!r}"
    return bad_value(text, cause, f"Check formats.{setting} in the app profile.")


def ambiguous(text: str, setting: str, choices: str) -> Stop:
    advice = f"Set formats.{setting} in the app profile to {choices}."
    return Stop("AMBIGUOUS_VALUE", f"{_quoted(text)} can be read in more than one way. {advice}")


def _quoted(text: str) -> str:
    # Whole or not at all: the redactor would not recognise half of a secret.
    return f'"{text.strip()}"' if len(text) <= 200 else "The text"
