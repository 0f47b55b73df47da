"""Text with holes: `{name}` is a value, `{*}` anything, `{#}` anything but letters, and `{{` a brace."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote

from byrote.screen.words import has_digit, plain

ANY = "{*}"
FIGURES = "{#}"
_HOLE = re.compile(r"\{\{|\}\}|\{([*#]|[A-Za-z_]\w*)\}")
_PARTS = re.compile(r"(\{\{|\}\}|^\{\*\} | \{\*\}$|\{(?:[*#]|[A-Za-z_]\w*)\})")
_WHOLE = re.compile(r"\{([A-Za-z_]\w*)\}")
_FIXED = {
    "{{": r"\{", "}}": r"\}", ANY: ".*", FIGURES: r"[\W\d_]*",
    ANY + " ": r"(?:.*\s)?", " " + ANY: r"[,;:.]?(?:\s.*)?",
}  # fmt: skip
_LONGEST_TEXT = 2000  # patterns are for names and messages; this also bounds their backtracking


@dataclass(frozen=True, slots=True)
class Binding:
    """One value, as it is typed and as an app might show it."""

    text: str
    spellings: tuple[str, ...]
    means: Callable[[str], bool]

    @classmethod
    def of(cls, text: str) -> "Binding":
        spaced = " ".join(text.split())
        folded = spaced.casefold()
        return cls(text, (spaced,), lambda shown: " ".join(shown.split()).casefold() == folded)


@dataclass(slots=True)
class Context:
    """What a description is read against: this run's values, and this tenant's address and wording."""

    values: dict[str, Binding] = field(default_factory=dict)
    base_url: str = ""
    wording: Mapping[str, str] = field(default_factory=dict)

    def fill(self, template: str) -> str:
        return fill(template, lambda name: self.values[name].text if name in self.values else None)

    def fill_url(self, template: str) -> str:
        """Values are encoded, so that none can lead to another page."""
        texts = {name: quote(value.text, safe="") for name, value in self.values.items()}
        return fill(template, lambda name: "" if texts.get(name) in (".", "..") else texts.get(name, ""))

    def matches(self, template: str, text: str) -> bool:
        if template in self.wording and self._matches(self.wording[template], text):
            return True
        return self._matches(template, text)

    def _matches(self, template: str, text: str) -> bool:
        if "{" not in template and "}" not in template:
            return plain(template) == plain(text)
        names = names_in(template)
        if not all(name in self.values for name in names):
            return False
        if _WHOLE.fullmatch(template):
            return self.values[names[0]].means(text)
        spellings = tuple(self.values[name].spellings for name in names)
        return len(text) <= _LONGEST_TEXT and bool(_pattern(template, spellings).fullmatch(text))

    def generalise(self, text: str) -> str:
        """The text with each value that stands in it as a whole token replaced by its name."""
        for name, binding in self.values.items():
            if binding.means(text):
                return hole(name)
        by_spelling = {s.casefold(): name for name, b in self.values.items() for s in b.spellings if s}
        if not by_spelling:
            return escape(text)
        parts = _token(tuple(by_spelling)).split(text)
        return "".join(
            hole(by_spelling[part.casefold()]) if i % 2 and part.casefold() in by_spelling else escape(part)
            for i, part in enumerate(parts)
        )

    def only(self, names: Iterable[str]) -> "Context":
        return Context({n: self.values[n] for n in names if n in self.values}, self.base_url, self.wording)


def hole(name: str) -> str:
    return "{" + name + "}"


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


@lru_cache(maxsize=4096)
def names_in(template: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in _HOLE.findall(template) if name not in ("", "*", "#")))


def fill(template: str, value_of: Callable[[str], str | None]) -> str:
    """Fill in one pass, so that braces inside a value stay text. A hole with no value is kept."""

    def replacement(match: re.Match[str]) -> str:
        value = value_of(match[1]) if match[1] else match[0][0]
        return match[0] if value is None else value

    return _HOLE.sub(replacement, template)


def anyones(template: str) -> str:
    """The pattern that the same text would match for any record."""
    return _HOLE.sub(lambda match: ANY if names_in(match[0]) else match[0], template)


def has_token(text: str, binding: Binding) -> bool:
    return bool(_token(binding.spellings).search(text))


def loosen(template: str, is_private: Callable[[str], bool]) -> str:
    """Put `{*}` for each word that belongs to one record: those with digits, and the private ones."""
    loose: list[str] = []
    for word in template.split():
        if names_in(word):
            word = "".join(
                re.sub(r"[^\W_]*\d[^\W_]*", ANY, part) if i % 2 == 0 else part
                for i, part in enumerate(_PARTS.split(word))
            )
        elif has_digit(word) or is_private(word):
            word = ANY
        if word != ANY or loose[-1:] != [ANY]:
            loose.append(word)
    return " ".join(loose)


def pick(template: str, text: str) -> str | None:
    """The part of the text that stands where the template has `{value}`."""
    before, _, after = template.partition("{value}")
    pattern = f"{_source(before, {})}(.+?){_source(after, {})}"
    match = re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL) if len(text) <= _LONGEST_TEXT else None
    return match[1] if match else None


def _either(spellings: Iterable[str]) -> str:
    longest_first = sorted(spellings, key=len, reverse=True)
    return rf"(?<![^\W_])({'|'.join(map(re.escape, longest_first))})(?![^\W_])"


@lru_cache(maxsize=256)
def _token(spellings: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_either(spellings), re.IGNORECASE)


@lru_cache(maxsize=256)
def _pattern(template: str, spellings: tuple[tuple[str, ...], ...]) -> re.Pattern[str]:
    holes = {hole(name): _either(each) for name, each in zip(names_in(template), spellings, strict=True)}
    return re.compile(_source(template, holes), re.IGNORECASE | re.DOTALL)


def _source(template: str, holes: dict[str, str]) -> str:
    return "".join(
        (_FIXED.get(part) or holes.get(part, ".*")) if i % 2 else re.escape(part)
        for i, part in enumerate(_PARTS.split(template))
    )
