"""Dates in screen text: where they are, and which day they name."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date
from functools import cache

from byrote.capability.formats import Formats, ambiguous, bad_value, contradiction, field_order

_ENGLISH = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_ENGLISH.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
_OTHER_LANGUAGES = ("de", "fr", "es", "it", "nl", "pt")

_NAME = r"([^\W\d_]{3,10})"
_DAY = r"(\d{1,2})(?:st|nd|rd|th|er)?"
_GAP = r"(\s(?:de|of)\s|[-/.,\s]{0,3})"
_YEAR = r"(\d{4}|\d{2})(?![:\d])"
# Every shape captures field, gap, field, gap, field.
_SHAPES = [
    re.compile(rf"(?<!\w)(?<!\d[-/.]){shape}(?!\d|[/.]\d)")
    for shape in (
        r"(\d{1,4})([-/.]|\.\s)(\d{1,2})(\2)(\d{4}|\d{1,2})",
        r"(\d{4})(年)(\d{1,2})(月)(\d{1,2})日",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?!\d){_GAP}{_YEAR}",
        rf"(\d{{4}}){_GAP}{_NAME}{_GAP}(\d{{1,2}})(?!:)",
    )
]
_PACKED = re.compile(r"\s*(\d{8}|\d{6})\s*")
_WEEKDAY = re.compile(r"\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\s]*)?", re.I)
_TIME = re.compile(r"(?:(?:T|,?\s+(?:at\s)?)\d{1,2}:\d\d[\d:.]*\s?(?:[AP]M)?\s?[A-Z]{0,4}[-+\d:]*)?\s*", re.I)

Readings = dict[str, date]  # the day that a text names under each pattern that fits it


def find_dates(text: str) -> dict[tuple[int, int], Readings]:
    if packed := _PACKED.fullmatch(text):
        digits = packed[1]
        readings = _readings((digits[:2], "", digits[2:4], "", digits[4:]), ("dMy", "Mdy"))
        readings |= _readings((digits[:-4], "", digits[-4:-2], "", digits[-2:]), ("yMd",))
        return {packed.span(1): readings} if readings else {}
    found: dict[tuple[int, int], Readings] = {}
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if readings := _readings(match.groups(), ("dMy", "Mdy", "yMd")):
                found[match.span()] = readings
    return found


def _readings(parts: tuple[str, ...], orders: tuple[str, ...]) -> Readings:
    readings = {}
    for order in orders:
        fields = dict(zip(order, parts[::2], strict=True))
        day, month, year = fields["d"], fields["M"], fields["y"]
        if not (day.isdecimal() and year.isdecimal() and len(day) <= 2 and len(year) in (2, 4)):
            continue
        named = not month.isdecimal()
        try:
            value = date(_full_year(year), _month_number(month) if named else int(month), int(day))
        except ValueError:
            continue
        padded = day[0] == "0" or month[0] == "0" or (len(day) == 2 and len(month) > 1 and parts[1] != " ")
        letters = {
            "d": "dd" if len(day) == 2 and padded else "d",
            "M": "M" * ((3 if len(month) == 3 else 4) if named else 2 if len(month) == 2 and padded else 1),
            "y": "y" * len(year),
        }
        readings[letters[order[0]] + parts[1] + letters[order[1]] + parts[3] + letters[order[2]]] = value
    return readings


def _full_year(digits: str) -> int:
    """Two digits fall within 80 years before now and 20 after."""
    if len(digits) == 4:
        return int(digits) if digits[0] != "0" else 0
    latest = date.today().year + 20
    return latest - (latest - int(digits)) % 100


def _month_number(name: str) -> int:
    return _MONTHS.get(name.casefold()) or _other_months().get(name.casefold(), 0)


@cache
def _other_months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {
        name.casefold().rstrip("."): number
        for language in _OTHER_LANGUAGES
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for number, name in names.items()
    }


def read_date(text: str, formats: Formats) -> date:
    found = list(find_dates(text).values())
    if len(found) != 1:
        raise bad_value(text, "holds more than one date" if found else "holds no date")
    readings = found[0]
    if all(_speaks_for_itself(pattern) for pattern in readings) and len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if formats.date:
        for pattern, value in readings.items():
            if _style(pattern) == _style(formats.date):
                return value
        same_order = any(field_order(pattern) == field_order(formats.date) for pattern in readings)
        if not same_order and "MMM" not in formats.date and not formats.date.startswith("y"):
            raise contradiction(text, "date", formats.date)
    if len(set(readings.values())) > 1:
        raise ambiguous(text, "date", " or ".join(readings))
    return next(iter(readings.values()))


def _speaks_for_itself(pattern: str) -> bool:
    return "MMM" in pattern or (pattern.startswith("yyyy") and not pattern.isalpha())


def _style(pattern: str) -> str:
    """The pattern without its padding, which apps vary from screen to screen."""
    return re.sub(r"([dMy])\1+", r"\1", re.sub("MMM+", "N", pattern)).replace(" ", "")


def is_only_a_date(text: str) -> bool:
    """Whether the text holds a date and no more than a weekday and a time beside it."""
    return any(
        _WEEKDAY.fullmatch(text, 0, start) and _TIME.fullmatch(text, end) for start, end in find_dates(text)
    )


def spell_date(value: date, pattern: str) -> str:
    from babel.dates import format_date

    return format_date(value, pattern, locale="en")


def date_pattern(canonical: str, typed: str) -> str | None:
    """The one pattern by which `typed` spells the date. 01/01/2024 has two, and so gives None."""
    value = date.fromisoformat(canonical)
    typed = typed.strip()
    patterns = [
        pattern
        for pattern in find_dates(typed).get((0, len(typed)), {})
        if re.fullmatch("[-/., dMy]+", pattern) and spell_date(value, pattern).casefold() == typed.casefold()
    ]
    return patterns[0] if len(patterns) == 1 else None


def date_pattern_shown(texts: Iterable[str]) -> str | None:
    """The day and month order that the texts prove. ISO dates and month names say nothing of it."""
    proofs = Counter(
        pattern
        for text in texts
        for readings in find_dates(text).values()
        if len(readings) == 1
        for pattern in readings
        if re.fullmatch(r"[dM]+[-/.] ?[dM]+[-/.] ?yyyy|[dM]+/[dM]+/yy", pattern) and "MMM" not in pattern
    )
    return proofs.most_common(1)[0][0] if len(set(map(field_order, proofs))) == 1 else None
