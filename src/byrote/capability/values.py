"""Typed values, between a caller's canonical text and an app's own spelling. Nothing is guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from itertools import cycle
from typing import Literal

from byrote.capability.dates import (
    date_pattern,
    date_pattern_shown,
    find_dates,
    is_only_a_date,
    read_date,
    spell_date,
)
from byrote.capability.formats import Formats, bad_value
from byrote.capability.numbers import decimal_mark_shown, find_numbers, read_number
from byrote.errors import Stop, UsageError

__all__ = [
    "Formats",
    "Value",
    "ValueType",
    "absent_like",
    "date_pattern",
    "enter_value",
    "identity_form",
    "learn_formats",
    "means",
    "parse_input",
    "read_cell",
    "read_value",
    "value_span",
]

ValueType = Literal["string", "integer", "decimal", "money", "date", "boolean"]
Value = str | int | bool

_NUMERIC = ("integer", "decimal", "money")
_SHORTEST_CUT = 15  # no app cuts text shorter than this
_MAX_INPUT = 10_000
_EXACT_BELOW = 1e13  # a float keeps 15 digits, and two of them are cents
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_BOOLEANS = dict.fromkeys(
    ("true", "t", "yes", "y", "on", "1", "checked", "✓", "✔", "☑"), True
) | dict.fromkeys(("false", "f", "no", "n", "off", "0", "unchecked", "✗", "✘", "☐"), False)
_EXPECTED = {
    "string": "text",
    "integer": "a whole number, such as 1200",
    "decimal": "a number, such as 1200.5",
    "money": "an amount, such as 1200.50",
    "date": "a date, such as 2024-12-31",
    "boolean": "true or false",
}
_UNKNOWN = Formats()


def parse_input(kind: ValueType, raw: object) -> str:
    """A caller's input as canonical text. Errors never quote it, since it may be sensitive."""
    text = _as_text(kind, raw)
    if text is None:
        raise _bad_input(kind, "is of the wrong type" if raw is not None else "is blank")
    if isinstance(raw, float) and (abs(raw) >= _EXACT_BELOW or raw != float(f"{raw:.15g}")):
        raise UsageError(
            "BAD_INPUT", 'The value is a float that may have been rounded. Give it as text: "12.50".'
        )
    if not text.strip():
        raise _bad_input(kind, "is blank")
    if len(text) > _MAX_INPUT:
        raise _bad_input(kind, f"is over {_MAX_INPUT:,} characters long")
    if _CONTROL.search(text):
        raise _bad_input(kind, "holds a control character")
    if kind == "string":
        return text
    # A point is a decimal mark, except in money typed as 1.200, which may well mean 1200.
    pointed = "." in text and "," not in text and (kind == "decimal" or not isinstance(raw, str))
    try:
        value = read_value(kind, text, Formats(decimal=".") if pointed else _UNKNOWN)
    except Stop as stop:
        raise _bad_input(kind, "is ambiguous" if stop.code == "AMBIGUOUS_VALUE" else "is not valid") from None
    if not _is_only_the_value(kind, text) or (kind in _NUMERIC and re.search(r"[^\W\d]", text)):
        raise _bad_input(kind, "holds other text")
    return _canonical(value)


def _as_text(kind: ValueType, raw: object) -> str | None:
    match raw:
        case str():
            return raw
        case bool():
            return _canonical(raw) if kind == "boolean" else None
        case int() if kind != "date" and abs(raw) < 10**100:
            return str(raw)
        case float() | Decimal() if kind in _NUMERIC:
            number = Decimal(str(raw))
            return f"{number:f}" if number.is_finite() and abs(number.adjusted()) < 100 else str(raw)
        case datetime() if kind == "date":  # spreadsheets hold a day as its midnight
            return raw.date().isoformat() if raw.time() == time() else None
        case date() if kind == "date":
            return raw.isoformat()
    return None


def _bad_input(kind: ValueType, cause: str) -> UsageError:
    return UsageError("BAD_INPUT", f"The value {cause}. Give {_EXPECTED[kind]}.")


def _canonical(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def identity_form(kind: ValueType, canonical: str) -> str:
    """One text for all spellings of a value: 10, 10.0 and 10.00 are the same payment."""
    return canonical.rstrip("0").rstrip(".") if kind in _NUMERIC and "." in canonical else canonical


def read_value(kind: ValueType, text: str, formats: Formats) -> Value:
    """Screen text as an exact output. Stops with BAD_VALUE or AMBIGUOUS_VALUE."""
    match kind:
        case "string":
            if len(text) > _SHORTEST_CUT and text.rstrip().endswith(("...", "…")):
                raise bad_value(
                    text, "has been cut short by the app", "Read it from a page that shows it whole."
                )
            return " ".join(text.split())
        case "integer":
            return int(read_number(kind, text, formats))
        case "decimal" | "money":
            return f"{read_number(kind, text, formats):f}"
        case "date":
            return read_date(text, formats).isoformat()
        case "boolean":
            if (span := value_span(kind, text)) is None:
                raise bad_value(text, "is neither yes nor no", "Read it as a string.")
            return _BOOLEANS[text[slice(*span)].lower()]


def read_cell(kind: ValueType, text: str, formats: Formats) -> Value | None:
    """In a table, a blank cell is no value rather than an error."""
    return read_value(kind, text, formats) if text or kind == "string" else None


def value_span(kind: ValueType, text: str) -> tuple[int, int] | None:
    """Where the only value of this kind sits in the text, with its sign and currency."""
    end = len(text.rstrip())
    match kind:
        case "string":
            spans = [(len(text) - len(text.lstrip()), end)] if end else []
        case "boolean":
            word = text.rpartition(":")[2].strip()
            spans = [(end - len(word), end)] if word.lower() in _BOOLEANS else []
        case "date":
            spans = list(find_dates(text))
        case _:
            spans = [number.span for number in find_numbers(text, count=kind == "integer")]
    return spans[0] if len(spans) == 1 else None


def _is_only_the_value(kind: ValueType, text: str) -> bool:
    return is_only_a_date(text) if kind == "date" else value_span(kind, text) == value_span("string", text)


def enter_value(kind: ValueType, canonical: str, formats: Formats) -> str:
    """What to type into the app."""
    if kind in _NUMERIC:
        return canonical.replace(".", formats.decimal or ".")
    if kind != "date" or formats.date is None:
        return canonical
    typed = spell_date(date.fromisoformat(canonical), formats.date)
    if not means(kind, canonical, typed, formats):
        advice = "Give formats.date in the app profile a four-digit year, and separators."
        raise bad_value(canonical, f"would name another day when typed as {formats.date}", advice)
    return typed


def means(kind: ValueType, canonical: str, shown: str, formats: Formats) -> bool:
    """Whether the whole of `shown` is this value."""
    if kind == "string":
        return shown.casefold().split() == canonical.casefold().split()
    if formats.decimal is None and shown.strip() == canonical:
        return True
    try:
        value = _canonical(read_value(kind, shown, formats))
    except Stop:
        return False
    return _is_only_the_value(kind, shown) and identity_form(kind, value) == identity_form(kind, canonical)


def learn_formats(texts: Iterable[str], known: Formats) -> Formats:
    """`known`, with each unset format filled in if the texts prove it and none contradicts it."""
    candidates = [text for text in texts if re.search(r"\d[-/.,] ?\d", text)]
    learned: dict[str, str | None] = {}
    if known.decimal is None:
        marks = set(map(decimal_mark_shown, candidates)) - {None}
        learned["decimal"] = marks.pop() if len(marks) == 1 else None
    if known.date is None:
        learned["date"] = date_pattern_shown(candidates)
    return known.model_copy(update=learned)


def absent_like(kind: ValueType, example: str) -> str:
    """A value shaped like the example that is very unlikely to be, or be part of, an existing key."""
    first, second = (
        _unlikely(kind, example, *seed) for seed in (("9873641", "zqxjvk"), ("9768352", "qzvxkj"))
    )
    return second if first.casefold() in example.casefold() else first


def _unlikely(kind: ValueType, example: str, digits: str, letters: str) -> str:
    def fill(source: str, length: int) -> str:
        return (source * length)[:length]

    if kind == "boolean":
        return _canonical(example != "true")
    if kind == "date":
        return f"19{digits[3]}{digits[4]}-02-1{digits[1]}"
    if kind in ("decimal", "money"):
        return f"{digits[:5]}.{digits[5:]}"
    if "@" in example:
        return letters + example[example.rindex("@") :]
    if runs := list(re.finditer(r"\d+", example)):
        run = max(reversed(runs), key=lambda match: len(match[0]))
        shortest_kept = 4 if example.lstrip("-").isdecimal() else 3
        length = len(run[0]) if len(run[0]) >= shortest_kept else 5
        return example[: run.start()] + fill(digits, length) + example[run.end() :]
    supply = cycle(letters)
    nonsense = "".join(
        (next(supply).upper() if char.isupper() else next(supply)) if char.isalpha() else char
        for char in example
    )
    return nonsense + fill(letters, max(0, 3 - sum(map(str.isalpha, example))))
