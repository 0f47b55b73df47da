"""Numbers in screen text: where they are, and exactly what they say."""

import re
from dataclasses import dataclass
from decimal import Decimal

from byrote.capability.formats import Formats, ambiguous, bad_value, contradiction
from byrote.errors import Stop

# One character for one, so that spans hold in the original text.
_PLAIN = str.maketrans(
    dict.fromkeys("−–—‒‐‑﹣－", "-")
    | dict.fromkeys("\u00a0\u202f\u2009\u2007\u200e\u200f\t\r\n", " ")
    | {"’": "'", "（": "(", "）": ")"}
)
_DIGITS = re.compile(r"(?:(?<![\w.,])[.,](?=\d)|\d)\d*(?:[.,']\d+| \d{3}(?!\d))*")
_MAX_DIGITS = 100
_REACH = 24  # characters on each side that can hold a sign and a currency

_SYMBOL = r"[$£](?:US|CA|AU|NZ|GB)|[A-Z]{0,3}[$£€¥₹₩₽₺₪₫₱₦฿₴]"
_CODE = r"[A-Z]{3}|[Kk]r\.?|zł|Kč|Ft|lei|S?Fr\.?|Rs\.?|R[Mp]?|円|元"
_CURRENCY = rf"(?<![^\W\d])(?:{_SYMBOL}|(?:{_CODE})(?![^\W\d]))"
_SIDE = r"(?<![^\W\d])(?i:CR|DR|DB)(?![^\W\d])\.?"
_SIDE_AFTER = rf"{_SIDE}|(?<![^\W\d])(?:(?i:credit|debit)|C|D)(?= *$)"
_MINUS_AFTER = r"-(?! *\w)|(?<! )-(?= |[A-Z]{2,3}\b)"


def _affixes(currency: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return (
        re.compile(rf"(?:(?:[-+(<]|{_SIDE}|{currency}) *){{0,4}}$"),
        re.compile(rf"(?:[.,]-+)?(?: *(?:[)>]|{_MINUS_AFTER}|{_SIDE_AFTER}|{currency})){{0,4}}"),
    )


_AMOUNT_AFFIXES = _affixes(_CURRENCY)
_COUNT_AFFIXES = _affixes(_SYMBOL)  # in "QTY 5", QTY is no currency
_ROUGH_BEFORE = re.compile(r"(?:[<>~≈≤≥±]=?) *$|[A-Za-z_]$")
# A sign kept from the digits by something short, such as a currency that is not listed above.
_STRAY_SIGN = re.compile(r"\W*-[^\d:]{0,8}0.*|\W*\([^\d:]{0,8}0\D{0,8}\)\W*|.*0\D{1,8}-\W*")
_ROUGH_AFTER = re.compile(
    r"\+| ?(?:[¢½¼¾]|(?-i:[SH])$"
    r"|(?:k|m|b|bn|mn|mio|mrd|tsd|thousand|[mb]illion|lakh|crore|od|overdrawn)s?\b)",
    re.I,
)
_SPELLINGS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\2\d{{3}})*|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
        rf"(?:{re.escape(mark)}(?P<fraction>\d+))?"
    )
    for mark, group in ((".", ","), (",", r"\."))
}


@dataclass(frozen=True, slots=True)
class Number:
    """One number in a text, cut into `before`, `lead`, `digits`, `trail` and `after`."""

    before: str
    lead: str
    digits: str
    trail: str
    after: str

    @property
    def span(self) -> tuple[int, int]:
        return len(self.before), len(self.before + self.lead + self.digits + self.trail)

    @property
    def alone(self) -> bool:
        return not (self.before + self.after).strip()

    @property
    def labelled(self) -> bool:
        """Whether nothing before it could own a dash or a bracket."""
        return self.before.rstrip()[-1:] in ("", ":", "=")

    @property
    def dollars_or_pounds(self) -> bool:
        return bool(re.search(r"(?<!R)\$|£", self.lead))  # Brazil's R$ has a decimal comma

    def readings(self) -> dict[str, Decimal]:
        """The unsigned value under each decimal mark that the digits allow."""
        return {
            mark: Decimal(re.sub(r"\D", "", match[1]) + "." + (match["fraction"] or ""))
            for mark, spelling in _SPELLINGS.items()
            if len(self.digits) <= _MAX_DIGITS and (match := spelling.fullmatch(self.digits))
        }


def find_numbers(text: str, *, count: bool = False) -> list[Number]:
    """The first two numbers in `text`, which is enough to tell whether there is only one."""
    text = text.translate(_PLAIN)
    first = _DIGITS.search(text)
    second = first and _DIGITS.search(text, first.end())
    return [_cut(text, *match.span(), count) for match in (first, second) if match]


def _cut(text: str, start: int, end: int, count: bool) -> Number:
    leads, trails = _COUNT_AFFIXES if count else _AMOUNT_AFFIXES
    lead = match[0] if (match := leads.search(text, max(0, start - _REACH), start)) else ""
    trail = match[0] if (match := trails.match(text, end)) else ""
    for opening, closing in ("()", "<>"):  # a bracket belongs to the number only as one of a pair
        if closing not in trail:
            lead = lead.rpartition(opening)[2].lstrip()
        if opening not in lead:
            trail = trail.partition(closing)[0].rstrip()
    return Number(text[: start - len(lead)], lead, text[start:end], trail, text[end + len(trail) :])


def read_number(kind: str, text: str, formats: Formats) -> Decimal:
    numbers = find_numbers(text, count=kind == "integer")
    if len(numbers) != 1:
        raise bad_value(text, "holds more than one number" if numbers else "holds no number")
    number = numbers[0]
    if _ROUGH_BEFORE.search(number.before[-_REACH:]) or _ROUGH_AFTER.match(number.after):
        raise bad_value(text, "is not a plain, exact number", "Read it as a string.")
    if " " in number.digits and not (number.labelled or number.lead or "," in number.digits):
        raise bad_value(text, "may hold more than one number")
    value = _magnitude(kind, number, text, formats)
    if kind == "integer" and value != value.to_integral_value():
        raise bad_value(text, "is not a whole number", "Read it as a decimal.")
    return value.copy_negate() if _is_negative(kind, number, text, formats) and value else value


def _magnitude(kind: str, number: Number, text: str, formats: Formats) -> Decimal:
    readings = number.readings()
    if not readings:
        raise bad_value(text, "is not a number")
    if kind == "money" and number.dollars_or_pounds and "," in number.digits and "." in readings:
        readings = {".": readings["."]}
    if formats.decimal:
        if formats.decimal not in readings:
            raise contradiction(text, "decimal", formats.decimal)
        return readings[formats.decimal]
    if len(set(readings.values())) > 1:
        raise ambiguous(text, "decimal", '"." or ","')
    return next(iter(readings.values()))


def _is_negative(kind: str, number: Number, text: str, formats: Formats) -> bool:
    lead = number.lead
    trail = re.sub(r"^[.,]-+", "", number.trail)  # "45,-" is 45 with no cents
    brackets = "(" in lead or "<" in lead
    if lead.startswith("-") and not number.labelled and (lead[1:2] == " " or number.before[-1].isalpha()):
        raise _unclear_sign(text)  # "Fee - 5.00"
    if brackets and "-" in lead:
        brackets = False  # "Change (-5.00)"
    elif brackets and kind == "integer" and not number.labelled:
        brackets = False  # "Open orders (3)"
    elif brackets and (kind == "integer" or not number.labelled):
        raise _unclear_sign(text)
    sides = re.findall(_SIDE, lead) + re.findall(_SIDE_AFTER, trail)
    signs = re.findall("[-+]", lead + trail)
    if len(signs) + len(sides) + brackets > 1:
        raise bad_value(text, "has more than one sign")
    if kind != "integer" and _STRAY_SIGN.fullmatch(f"{number.before[-_REACH:]}0{number.after[:_REACH]}"):
        raise _unclear_sign(text)
    if not sides:
        return brackets or signs == ["-"]
    if formats.credit is None:
        raise ambiguous(text, "credit", "positive or negative, whichever CR means")
    return (sides[0][0] in "Cc") == (formats.credit == "negative")


def _unclear_sign(text: str) -> Stop:
    advice = "Read a part of the screen that shows only the number, or read it as a string."
    return Stop("AMBIGUOUS_VALUE", bad_value(text, "may or may not be negative", advice).message)


def decimal_mark_shown(text: str) -> str | None:
    """The decimal mark that `text` proves. Versions, addresses and phone numbers prove nothing."""
    numbers = find_numbers(text, count=True)
    if len(numbers) != 1 or len(readings := numbers[0].readings()) != 1:
        return None
    number, [mark] = numbers[0], readings
    fraction = number.digits.partition(mark)[2]
    priced = re.search(rf"{_SYMBOL}|\b(?:USD|EUR|GBP|CHF)\b", text)
    grouped = "," in number.digits and ("." in number.digits or number.digits.count(",") > 1)
    cents = len(fraction) == 2 and number.labelled and not number.after.strip()
    versioned = re.search(r"(?i)\b(?:v|ver|version|release|build|rev|time)\b", number.before)
    return mark if (priced or grouped or cents) and not versioned else None
