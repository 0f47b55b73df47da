"""Work out which value goes in which field of a sign-in."""

from collections.abc import Mapping

from byrote.errors import UsageError
from byrote.locate.template import escape, hole
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import PROCEEDS, says, signs_in
from byrote.session.entries import options_holding
from byrote.teach.explore.aim import overlap, sense, wording_of
from byrote.teach.explore.caution import FINDS, may_follow, worded_like_a_write
from byrote.teach.explore.forms import buttons_after, neighbours
from byrote.teach.explore.moves import Move, entering
from byrote.teach.journal import Journal

_ONE_TIME = frozenset("otp totp mfa code token verification authenticator".split())


def password_field(screen: Screen) -> Node | None:
    """That of a sign-in. A form with two of them sets a password."""
    fields = [node for node in screen.nodes if node.is_password]
    return next((f for f in fields if sum(other.form is f.form for other in fields) == 1), None)


class SignIn:
    """Hands out the moves for each screen of a sign-in, and each value only once."""

    def __init__(self, journal: Journal, consts: Mapping[str, str]) -> None:
        self._journal = journal
        self._consts = consts
        # Given a user to sign in as, an input called `login` is the record to look up, and never that user.
        has_user = any("user" in sense(name) for name in (*consts, *journal.secrets))
        inputs = [name for name in journal.inputs if not (has_user and "user" in sense(name))]
        self._templates = {name: hole(name) for name in (*journal.secrets, *inputs)}
        self._templates |= {name: escape(value) for name, value in consts.items()}
        self.used: set[str] = set()
        self.gave_password = False
        self._followed_link = False

    def next_moves(self, screen: Screen) -> list[Move]:
        """Empty once there is nothing more to enter."""
        if not self.gave_password and (field := password_field(screen)):
            return self._with_password(field)
        if not self._left(self._journal.secrets):
            return []
        fields = [n for n in screen.nodes if n.role == "textbox" and not says(wording_of(n), FINDS)]
        if self.gave_password:
            return self._with_code(fields)
        for field in fields:  # some apps ask for the user first, on a page of its own
            if signs_in(f"{field.section} {field.page.document.title} {field.page.document.url}"):
                return self._submitted(self._matched(field, self._user_field(field, {}, field)), field)
        link = next((n for n in screen.nodes if n.clickable and signs_in(n.name) and may_follow(n)), None)
        if link is None or self._followed_link:
            return []
        self._followed_link = True
        return [Move("click", link)]

    def _left(self, names: Mapping[str, object] | tuple[str, ...]) -> list[str]:
        return [name for name in names if name not in self.used]

    def _with_password(self, field: Node) -> list[Move]:
        secrets = self._left(self._journal.secrets)
        named = [
            n for n in (*secrets, *self._journal.inputs) if overlap(sense(n), f"password {field.name}") >= 1
        ]
        others = [name for name in secrets if "user" not in sense(name) and not says(name, _ONE_TIME)]
        if (name := next(iter(named or others), None)) is None:
            return []
        self.used.add(name)
        self.gave_password = True
        return self._submitted(self._matched(field, {field: name}), field)

    def _with_code(self, fields: list[Node]) -> list[Move]:
        for name in self._left(self._journal.secrets):
            for field in fields:
                wording = wording_of(field)
                if overlap(sense(name), wording) >= 1 or (says(name, _ONE_TIME) and says(wording, _ONE_TIME)):
                    self.used.add(name)
                    return self._submitted({field: name}, field)
        return []

    def _matched(self, anchor: Node, chosen: dict[Node, str]) -> dict[Node, str]:
        """Give the form's other fields their values: by option, by name, then by elimination."""
        fields = [c for c in neighbours(anchor) if (c.role == "textbox" or c.options) and not c.disabled]
        fields = [
            field for field in fields if not says(wording_of(field), FINDS) and "readonly" not in field.attrs
        ]
        scored = [
            (self._fit(name, field), -field.index, name, field)
            for name in self._left(self._templates)
            for field in fields
        ]
        for score, _, name, field in sorted(scored, key=lambda each: each[:2], reverse=True):
            if score >= 1 and field not in chosen and name not in self.used:
                chosen[field] = name
                self.used.add(name)
        before = [f for f in fields if f.role == "textbox" and f.index < anchor.index]
        if before and not any("user" in sense(name) for name in self.used) and before[-1] not in chosen:
            chosen = self._user_field(before[-1], chosen, anchor)
        empty = [f for f in fields if f.role == "textbox" and not f.value and f not in chosen]
        spare = self._left(self._consts)
        if len(empty) == len(spare) == 1:
            chosen[empty[0]] = spare[0]
            self.used.add(spare[0])
        return chosen

    def _fit(self, name: str, field: Node) -> float:
        if field.options:
            value = self._consts.get(name) or self._journal.examples.get(name, "")
            by_name = overlap(sense(name), wording_of(field))
            return (
                (name in self._consts or by_name >= 1) * (2 + by_name) * bool(options_holding(value, field))
            )
        if sense(name) and sense(name) in (sense(field.name), sense(field.attrs.get("name", ""))):
            return 2
        # A record's key must not be taken for a sign-in's, as `user_id` might.
        return (
            0
            if name in self._journal.inputs and sense(name) != {"user"}
            else overlap(sense(name), wording_of(field))
        )

    def _user_field(self, field: Node, chosen: dict[Node, str], anchor: Node) -> dict[Node, str]:
        secrets = [name for name in self._left(self._journal.secrets) if not says(name, _ONE_TIME)]
        spare = [*self._left(self._consts), *secrets[: len(secrets) * anchor.is_password]]
        named = [name for name in self._left(self._templates) if sense(name) == {"user"}]
        if name := next(iter(named or spare), None):
            self.used.add(name)
            return chosen | {field: name}
        if field.value:
            return chosen
        raise UsageError(
            "SIGN_IN_UNKNOWN", f'The sign-in asks for "{field.name}". Give it with --const user=VALUE.'
        )

    def _submitted(self, chosen: dict[Node, str], last: Node) -> list[Move]:
        moves = [
            entering(field, self._templates[chosen[field]])
            for field in sorted(chosen, key=lambda field: field.index)
        ]
        buttons = [
            b for b in buttons_after(last) if not worded_like_a_write(b.name) and not says(b.name, FINDS)
        ]
        buttons.sort(key=lambda b: (not signs_in(b.name), not says(b.name, PROCEEDS), not b.submits))
        return [
            *moves,
            Move("click", buttons[0], None, True) if buttons else Move("press", last, "Enter", True),
        ]
