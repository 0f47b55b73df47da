"""The values of a drive: its examples, how the app spells them, and the template for each entry."""

import re

from byrote.capability.bindings import bind, layered
from byrote.capability.dates import date_pattern
from byrote.capability.formats import Formats, field_order
from byrote.capability.values import learn_formats
from byrote.errors import Stop, UsageError
from byrote.guard.redact import is_ordinary
from byrote.locate.template import hole, names_in
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.session.entries import is_on
from byrote.session.session import Session
from byrote.teach.entering import choice_for, template_for
from byrote.teach.journal import ISO_DATE, Acted, Journal

_DATE_HINT = re.compile(r"\b(dd?|mm?m?|yyyy)([-/.])(dd?|mm?m?)\2(dd?|yyyy|yy)\b", re.I)


class Values:
    def __init__(self, journal: Journal, session: Session) -> None:
        self._journal = journal
        self._session = session
        self._secrets = {name: session.site.secrets.get(name) for name in journal.secrets}
        self.passwords: set[str] = set()  # the secrets that have gone into a password field
        self.learned = Formats()

    @property
    def formats(self) -> Formats:
        site = self._session.site
        return layered(site.tenant.formats, site.profile.formats, self.learned)

    def learn_from(self, screen: Screen) -> None:
        self._learn(learn_formats((node.text for node in screen.nodes[:5000]), self.learned))

    def learn_date(self, shown: str) -> str | None:
        """If the text spells a date input, take that for the app's way, and return the pattern."""
        dates = (self._journal.examples[name] for name in self._inputs_of_type("date"))
        pattern = next(filter(None, (date_pattern(date, shown) for date in dates)), None)
        if pattern and pattern != ISO_DATE:  # ISO says nothing of the order of day and month elsewhere
            self._learn(self.learned.model_copy(update={"date": pattern}))
        return pattern

    def _learn(self, learned: Formats) -> None:
        if learned != self.learned:
            self.learned = learned
            self._rebind()

    def _rebind(self) -> None:
        journal = self._journal
        for name, example in journal.examples.items():
            journal.context.values[name] = bind(journal.inputs[name].type, example, self.formats)

    def _inputs_of_type(self, kind: str) -> list[str]:
        return [name for name, spec in self._journal.inputs.items() if spec.type == kind]

    def enter(self, entry: Acted, value: str | None) -> str:
        """Set the entry's template, and return what the session is to enter."""
        if entry.verb in ("click", "hover", "press"):
            entry.value = value if entry.verb == "press" else None
            return entry.value or ""
        text = "true" if value is None else value
        spelled = self.learn_date(text)
        entry.value = template_for(text, self._journal.context, self._secrets_at(entry.node))
        names = names_in(entry.value)
        if not entry.node.is_password and (misplaced := self.passwords.intersection(names)):
            raise Stop("POLICY", f"The secret {min(misplaced)!r} is typed only into a password field.")
        if entry.verb == "select":
            option, entry.value = choice_for(entry.value, entry.node, self._journal.context)
            return option
        if entry.verb == "check":
            if entry.node.role == "radio" or not set(names) & set(self._inputs_of_type("boolean")):
                entry.value = "true" if is_on(self._journal.context.fill(entry.value)) else "false"
        elif entry.verb == "upload":
            self._take_as_file(names)
        elif entry.node.is_password and entry.value:
            self._take_as_password(names)
        elif set(names) & set(self._inputs_of_type("date")) and "readonly" not in entry.node.attrs:
            entry.date_format = self._date_format(entry.node, spelled)
        return entry.value

    def _secrets_at(self, field: Node) -> dict[str, str]:
        """A user name that is also the password, such as "admin", is not taken for the secret."""
        return {
            n: v if field.is_password or not is_ordinary(v) else hole(n) for n, v in self._secrets.items()
        }

    def _date_format(self, field: Node, spelled: str | None) -> str:
        """How a field takes its date: as it must, as the teacher typed it, as it says, or as the app does."""
        if field.attrs.get("type", "").lower() == "date":
            return ISO_DATE
        after = field.page.nodes[field.index + 1 : field.index + 2]
        said = " ".join([field.attrs.get("placeholder", ""), field.name, *(node.name for node in after)])
        hint = match[0].lower().replace("m", "M") if (match := _DATE_HINT.search(said)) else ""
        hinted = hint if field_order(hint) in ("dMy", "Mdy", "yMd") else None
        if hinted and hinted != ISO_DATE and not (spelled or self.learned.date):
            self._learn(self.learned.model_copy(update={"date": hinted}))
        return spelled or hinted or self.formats.date or ISO_DATE

    def _take_as_file(self, names: tuple[str, ...]) -> None:
        inputs = self._journal.inputs
        if len(names) != 1 or names[0] not in inputs:
            raise UsageError(
                "BAD_ACTION",
                "The file must be an input. Start with --param NAME:file=PATH, then upload {NAME}.",
            )
        inputs[names[0]] = inputs[names[0]].model_copy(update={"type": "file"})
        self._rebind()

    def _take_as_password(self, names: tuple[str, ...]) -> None:
        journal = self._journal
        if not names:
            raise UsageError(
                "BAD_ACTION",
                "A password is never stored in a capability. Set BYROTE_SECRET_PASSWORD, start with "
                "--secret password, and fill {password}.",
            )
        self.passwords |= self._secrets.keys() & names
        for name in set(names) & journal.inputs.keys():
            journal.inputs[name] = journal.inputs[name].model_copy(update={"sensitive": True})
            self._session.redactor.add_secret(name, journal.examples[name])
