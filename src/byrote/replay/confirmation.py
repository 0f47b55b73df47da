"""What the screen that follows a write says about it."""

import re

from byrote.capability.steps import Act
from byrote.errors import Stop
from byrote.locate.shown import holds
from byrote.locate.template import has_token
from byrote.replay.permits import WritePermit
from byrote.replay.player import Player
from byrote.screen.messages import (
    BREAKAGE,
    EXPIRY,
    REFUSAL,
    SUCCESS,
    headline,
    is_styled_as_message,
    news,
)
from byrote.screen.model import Node
from byrote.screen.tree import Screen

_ERROR_STYLE = re.compile(r"error|danger|invalid", re.I)
_DEFERRAL = re.compile(r"\b(queued|pending|scheduled|shortly|being processed|will be)\b", re.I)


def is_complaint(node: Node, text: str) -> bool:
    styled = _ERROR_STYLE.search(node.attrs.get("class", ""))
    return bool(styled or EXPIRY.search(text) or (is_styled_as_message(node) and REFUSAL.search(text)))


class Confirmation:
    def __init__(self, player: Player, step: Act, permit: WritePermit) -> None:
        self._player = player
        self._step = step
        self._permit = permit

    def goal(self, screen: Screen) -> bool | Stop:
        """True once the app has accepted the write, as it did when taught."""
        step, permit, race = self._step, self._permit, self._player.race
        if step.writes and not permit.sent:
            return Stop("NO_EFFECT", f'The write was not sent. The screen says "{self._headline(screen)}".')
        if step.then:
            as_taught = self._shows_taught_sign(screen)
        else:  # the app never said much, so anything amiss counts
            signed_out = self._player.plan.profile.sign_in and race.sign_in_form(screen)
            worded = any(REFUSAL.search(text) or BREAKAGE.search(text) for _, text in self._said(screen))
            as_taught = not (race.sequel.dialogs or signed_out or worded)
        if permit.went_through and as_taught and not (race.sequel.alert or self._complaints(screen)):
            return True
        return Stop("NOT_CONFIRMED", f'The app says "{self._headline(screen)}".')

    def claims_success(self, screen: Screen) -> bool:
        """Whether it shows the taught message of success, whatever else it shows."""
        in_words = any(SUCCESS.search(shown.text) for shown in self._step.then[:1])
        return in_words and self._shows_taught_sign(screen)

    def defers(self, screen: Screen) -> bool:
        """Whether it says that the write is still to be carried out."""
        return any(_DEFERRAL.search(text) for _, text in self._said(screen))

    def refusal(self, screen: Screen) -> str | None:
        """The app's objection, if it has handed the form back with one."""
        statuses = {request.status for request in self._permit.sent}
        if statuses & {401, 403, 419, 429} or not self._player.is_ready(self._step, screen):
            return None
        said = self._said(screen)
        if any(BREAKAGE.search(text) or EXPIRY.search(text) for _, text in said):
            return None
        sentences = [node for node, text in said if REFUSAL.search(text) and text.endswith((".", "!"))]
        return next(
            (node.name for node in (*self._complaints(screen), *sentences) if len(node.name) < 300), None
        )

    def _shows_taught_sign(self, screen: Screen) -> bool:
        """The first text of `then` confirms the write. Any others are warnings that came with it."""
        return bool(holds(self._step.then[0], screen, self._player.context))

    def _complaints(self, screen: Screen) -> list[Node]:
        matches = self._player.context.matches
        return [
            node
            for node, text in self._said(screen)
            if is_complaint(node, text)
            if not any(matches(shown.text, node.name) for shown in self._step.then)
        ]

    def _said(self, screen: Screen) -> list[tuple[Node, str]]:
        """The new prose, less what it repeats of the inputs: a memo of "not paid" is no complaint."""
        said = []
        for node in news(screen, self._player.race.sequel.before):
            text = node.name
            for binding in self._player.context.values.values():
                if binding.text and has_token(text, binding):
                    text = text.replace(binding.text, "…")
            said.append((node, text))
        return said

    def _headline(self, screen: Screen) -> str:
        return headline(screen, self._player.race.sequel.before)
