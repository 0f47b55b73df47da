"""Paths into events and outputs, and text with such paths in braces. Nothing is ever evaluated."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from byrote.errors import Stop

MISSING: Any = object()
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")
_INDEX = re.compile(r"-?[0-9]{1,9}")


def paths_in(template: str) -> list[str]:
    return [path for path in _FIELD.findall(template) if path]


def look_up(path: str, scope: Mapping[str, Any]) -> Any:
    """`rows.-1.Id` is the Id of the last row. A name may have dots of its own, as `Acct. No.` has."""
    value: Any = scope
    parts = path.split(".")
    while parts:
        if isinstance(value, Mapping):
            known = (n for n in range(1, len(parts) + 1) if ".".join(parts[:n]) in value)
            if (taken := next(known, None)) is None:
                return MISSING
            value, parts = value[".".join(parts[:taken])], parts[taken:]
        elif (
            isinstance(value, list)
            and _INDEX.fullmatch(parts[0])
            and -len(value) <= int(parts[0]) < len(value)
        ):
            value, parts = value[int(parts[0])], parts[1:]
        else:
            return MISSING
    return value


def text_of(value: object) -> str | None:
    """None for anything but text, a number, true or false."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value) if isinstance(value, str | int) else None


def fill(template: str, scope: Mapping[str, Any]) -> Any:
    """A path on its own gives its value as it is, or MISSING."""
    if (whole := _FIELD.fullmatch(template)) and whole[1]:
        return look_up(whole[1], scope)

    def filled(field: re.Match[str]) -> str:
        text = text_of(look_up(field[1], scope)) if field[1] else field[0][0]
        if text is None:
            raise Stop(
                "BAD_EVENT", f"There is no text or number at {field[1]}. Check the event and the path."
            )
        return text

    return _FIELD.sub(filled, template)


def is_among(value: object, wanted: tuple[str | None, ...]) -> bool:
    """None stands for a value that is absent or null. A number equals any spelling of itself."""
    if value is None or value is MISSING:
        return None in wanted
    if isinstance(value, Decimal | int) and not isinstance(value, bool):
        return any(_number(each) == value for each in wanted if each)
    return (text := text_of(value)) is not None and text in wanted


def _number(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        return number if (number := Decimal(text)).is_finite() else None
    return None
