"""The one place where secrets and private numbers are taken out of text."""

import base64
import re
from collections.abc import Callable
from html.entities import codepoint2name
from typing import Any

_HIDDEN = "••••"
_SHORT = 4  # characters
_LONGEST_WORD = 7  # a longer run of letters or digits is not met inside another by chance
_ORDINARY = frozenset(
    "admin administrator password pass root user guest demo test manager secret login default system "
    "master operator support service staff office sales account welcome".split()
)
_CALLED_A_PASSWORD = r'(?:pass(?:word|wd)?|pwd?|secret)(?:=|%3d|"?: ?"?| is | was )'
_MAYBE_NUMBER = re.compile(r"\d[\d -]{5}")
_NUMBERS = re.compile(
    r"""(?<![^\W_])(?:
        (?P<iban>[A-Z]{2}\d\d(?:[ ]?[A-Z\d]{4}){2,7}(?:[ ]?[A-Z\d]{1,3})?)
      | (?P<card>\d{4}(?:[ -]\d{3,6}){2,4})
      | \d{3}[ -]\d\d[ -]\d{4}                      # United States
      | [A-Z]{2}[ ]?\d\d[ ]?\d\d[ ]?\d\d[ ]?[A-D]   # United Kingdom
      | \d{3}\.\d{3}\.\d{3}-\d\d                    # Brazil
    )(?![^\W_])
    | (?<!\d)(?<!\d\.)\d{9,}(?!\d)                  # accounts, and cards with no spaces
    """,
    re.VERBOSE,
)
_MAYBE_IBAN = re.compile(r"[A-Z][A-Z]\d\d")


def is_ordinary(secret: str) -> bool:
    """Whether apps use this word themselves. To hide it everywhere would give it away, and garble them."""
    return secret.casefold() in _ORDINARY


class Redactor:
    def __init__(self) -> None:
        self._secrets: tuple[_Needle, ...] = ()
        self._sensitive: tuple[_Needle, ...] = ()
        self._passwords: tuple[_Needle, ...] = ()

    def __len__(self) -> int:
        """Grows whenever it learns a value."""
        return len(self._secrets) + len(self._sensitive)

    def inherit(self, other: "Redactor") -> None:
        """Also hide what a calling run holds sensitive."""
        self._sensitive += other._sensitive

    def add_secret(self, name: str, value: str, password: bool = False) -> None:
        shown = f"{{{name}}}"
        by_chance = len(value) < _SHORT or (
            len(value) <= _LONGEST_WORD and (value.isalpha() or value.isdigit())
        )
        if is_ordinary(value):
            self._secrets += (_Needle(value, shown, whole=True, after=_CALLED_A_PASSWORD),)
        else:
            self._secrets = _with(self._secrets, value, shown, whole=by_chance)
            if password and not by_chance:
                self._passwords = _with(self._passwords, value, shown, whole=False)
        for encoded in _base64_forms(value):
            self._secrets = _with(self._secrets, encoded, shown, whole=len(encoded) <= _SHORT)
        if value.startswith("otpauth://") and (seed := re.search(r"[?&]secret=([^&]+)", value)):
            self.add_secret(name, seed[1])

    def add_sensitive(self, value: str) -> None:
        self._sensitive = _with(self._sensitive, value.strip(), _HIDDEN, whole=True)

    def secrets(self, text: str) -> str:
        """For screens, prompts and errors: each secret, however encoded, becomes `{name}`."""
        return _replace(text, self._secrets)

    def private(self, text: str) -> str:
        """For evidence: also hides sensitive values, and card, account and national-id numbers."""
        text = _replace(text, self._secrets + self._sensitive)
        if _MAYBE_NUMBER.search(text) or _MAYBE_IBAN.search(text) or text.count(".") > 1:
            return _NUMBERS.sub(_mask_number, text)
        return text

    def tree(self, value: Any) -> Any:
        """`private` over nested JSON data. A number that must be hidden becomes a string."""
        return _throughout(value, self.private)

    def outputs(self, value: Any) -> Any:
        """For a caller's outputs: hides only a password that no record could hold by chance."""
        return _throughout(value, lambda text: _replace(text, self._passwords)) if self._passwords else value


def _throughout(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: _throughout(item, mask) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_throughout(item, mask) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(value)
    masked = mask(text)
    return value if masked == text and isinstance(value, int | float) else masked


class _Needle:
    """One value to find, with each of its characters either plain or escaped."""

    def __init__(self, value: str, shown: str, whole: bool, after: str = "") -> None:
        """`whole` finds it only as a token, and `after` only behind that pattern."""
        self.value, self.shown, self.whole, self.after = value, shown, whole, after
        # No encoder escapes ASCII letters or digits, so every spelling holds the longest run of them.
        self.clue = max(re.findall("[a-z0-9]+", value.lower()), key=len, default="")
        self._pattern: re.Pattern[str] | None = None

    def spans(self, text: str) -> list[tuple[int, int]]:
        if self._pattern is None:
            parts = re.findall(r"\s+|.", self.value)
            body = "".join(_spellings(part) for part in parts)
            if self.whole:
                body = rf"(?:(?<![^\W_])|(?<=%[0-9a-f]{{2}})|(?<=\\[nrt])){body}(?![^\W_])"
            self._pattern = re.compile(f"{self.after}({body})", re.IGNORECASE)
        return [match.span(1) for match in self._pattern.finditer(text)]


def _with(needles: tuple[_Needle, ...], value: str, shown: str, whole: bool) -> tuple[_Needle, ...]:
    if not value.strip() or any(needle.value == value.strip() for needle in needles):
        return needles
    return (*needles, _Needle(value.strip(), shown, whole))


def _spellings(part: str) -> str:
    """A pattern for one character, or one run of white space, in URLs, forms, HTML and JSON."""
    if part.isascii() and part.isalnum():
        return part
    forms = {form for char in {*part, *part.swapcase()} for form in _escapes(char)}
    if part.isspace():
        return rf"(?:{'|'.join(sorted(forms))}|\s|\+|%0d){{1,{len(part) + 8}}}"
    return f"(?:{'|'.join(sorted(forms))}|{re.escape(part)})"


def _escapes(char: str) -> set[str]:
    point = ord(char)
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    forms = {
        f"&#0*{point};",
        f"&#x0*{point:x};",
        "".join(rf"\\u{unit}" for unit in units),
        rf"\\x{point:02x}",
    }
    for encoding in ("utf-8", "cp1252"):
        forms.add("".join(f"%(?:25)?{byte:02x}" for byte in char.encode(encoding, "ignore")))
    if name := "apos" if char == "'" else codepoint2name.get(point):
        forms.add(f"&{name};")
    if escape := {"\n": "n", "\r": "r", "\t": "t"}.get(char, char if char in "\"'\\/" else ""):
        forms.add(re.escape("\\" + escape))
    return forms - {""}


def _base64_forms(value: str) -> set[str]:
    """The value's own encoding, and what it leaves in a longer one such as a Basic auth header."""
    data = value.encode("utf-8", "surrogatepass")
    forms = {base64.b64encode(data).decode()}
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        own = encoded[-(-offset * 4 // 3) : (offset + len(data)) * 4 // 3]
        if len(own) > _SHORT:
            forms.add(own)
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


def _replace(text: str, needles: tuple[_Needle, ...]) -> str:
    if not needles:
        return text
    lowered = text.lower()
    hits = [
        (start, -end, needle.shown)
        for needle in needles
        if needle.clue in lowered
        for start, end in needle.spans(text)
    ]
    if not hits:
        return text
    pieces, done = [], 0
    for start, negated_end, shown in sorted(hits):
        if -negated_end <= done:
            continue
        # A secret that is its own name, such as "password", is already hidden inside `{password}`.
        if text[start - 1 : 1 - negated_end] != shown:
            pieces += [text[done:start], shown]
            done = -negated_end
    return "".join(pieces) + text[done:]


def _mask_number(match: re.Match[str]) -> str:
    if card := match["card"]:
        groups = re.split("[ -]", card)
        # A security code or a year may follow the card's own digits. Three fours are an Indian id.
        is_card = any(_passes_luhn("".join(groups[:count])) for count in range(3, len(groups) + 1))
        if not is_card and list(map(len, groups)) != [4, 4, 4]:
            return card
    elif (iban := match["iban"]) and sum(map(str.isdigit, iban)) < 9:
        return iban
    return _HIDDEN + re.sub(r"\W", "", match[0])[-4:]


def _passes_luhn(digits: str) -> bool:
    total = sum(sum(divmod(int(digit) << (place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return 13 <= len(digits) <= 19 and total % 10 == 0
