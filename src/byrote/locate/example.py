"""What is known of the one example that was taught: its values, and which text is its record's own."""

import re
from dataclasses import dataclass, field

from byrote.locate.template import ANY, Context, hole, loosen, names_in
from byrote.screen.words import has_digit, has_letter, words


@dataclass(slots=True)
class Example:
    context: Context
    about_record: bool = False  # the page came after an input was used, so it may show one record's text
    record_words: frozenset[str] = frozenset()
    hints: frozenset[str] = frozenset()  # words of the goal and of the output's name
    searched: str | None = None  # the input whose search led straight to this page
    key_columns: list[str] = field(default_factory=list)  # chosen by the teacher
    record_names: frozenset[str] = frozenset()  # of links that are named after the record they open

    def is_private(self, text: str) -> bool:
        return self.about_record and not self.record_words.isdisjoint(words(text))

    def varies(self, text: str) -> bool:
        return self.about_record and (has_digit(text) or self.is_private(text))

    def wording(self, text: str) -> str:
        """Text as a pattern that any record's page would match."""
        template = self.context.generalise(text)
        if self.about_record or names_in(template):
            return loosen(template, self.is_private)
        return re.sub(r"\(\d+\)", f"({ANY})", template)  # a count, as in "Inbox (3)"

    def key_pattern(self, text: str, lead: int = 0) -> str | None:
        """The word that holds an input, with `{*}` for the rest but `lead` words before it.

        None if there is none, or if the value is only a part of something else, such as an e-mail host.
        """
        parts = self.context.generalise(text).split()
        keyed = [i for i, part in enumerate(parts) if names_in(part)]
        if not keyed:
            return None
        first, last = keyed[0], keyed[-1]
        # A dash after the key is what tells "AB 1 - Ann" from "AB 1 X - Bob".
        delimited = parts[last + 1 : last + 2] in (["-"], ["–"], ["—"], ["|"], ["·"], ["--"])
        last += delimited
        core = loosen(" ".join(parts[first : last + 1]), has_letter)
        if last < len(parts) - 1 and not delimited:
            core = core.rstrip(",;:.")
        core = re.sub(r"(?<=\})@\S+", "@" + ANY, core)
        residue = core.replace(ANY, "")
        for name in names_in(core):
            residue = residue.replace(hole(name), "")
        if sum(map(str.isalpha, residue)) > 4:
            return None
        start = first
        while start and first - start < lead and not self.varies(parts[start - 1]):
            start -= 1
        kept = [ANY] * bool(start) + parts[start:first] + [core] + [ANY] * (last < len(parts) - 1)
        return " ".join(kept)
