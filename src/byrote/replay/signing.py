"""Sign in and out by the profile's steps. A sign-in is sent once, and judged by what follows it."""

import re
from collections.abc import Sequence

from byrote.capability.library import Plan
from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.target import Missing
from byrote.replay.checkpoint import not_found
from byrote.replay.player import Player
from byrote.replay.sequel import Sequel
from byrote.screen.messages import asks_for_code, headline, news, turns_down
from byrote.screen.model import WHOLE_PAGE
from byrote.screen.tree import Screen
from byrote.screen.words import signs_out

_BAD = r"invalid|incorrect|wrong|bad|fail\w*|denied|refused|rejected|locked|not (valid|recogni[sz]ed|correct)"
_CREDENTIALS = r"password|credentials?|user ?(name|id)|log ?(in|on)|sign.?(in|on)|authentication"
REFUSED = re.compile(
    rf"\b({_BAD})\b.{{0,30}}\b({_CREDENTIALS})|\b({_CREDENTIALS})\b.{{0,30}}\b({_BAD})|"
    r"\byour account .{0,12}(locked|disabled)",
    re.IGNORECASE,
)


class SignIn:
    def __init__(self, player: Player, firsts: Sequence[Act | Read]) -> None:
        """`firsts` are the steps with which the task may begin."""
        self._player = player
        self._race = player.race
        self._steps = player.plan.profile.sign_in
        self._firsts = firsts
        self._before = player.session.screen

    def is_needed(self, screen: Screen) -> bool | Stop:
        signed_in, ready = self._player.session.signed_in, self._can_begin(screen)
        first = self._steps[0]
        form = not signed_in if first.target.role == WHOLE_PAGE else self._player.is_ready(first, screen)
        if form and not (ready and signed_in and not self._race.sign_in_form(screen)):
            return True
        return False if ready or signed_in else not_found(self._steps[0], Missing("absent"))

    async def perform(self) -> None:
        """Ends on the task's first page, if the app has one to show."""
        session = self._player.session
        self._before = session.screen
        was_sent_here = any(request.navigation and request.redirected for request in session.requests)
        if session.signed_in and was_sent_here:
            self._player.report.recovered("signed_in_again", "The app asked to sign in again.")
        session.signed_in = False
        async with session.site.account.signing_in():
            await self._send()
            try:
                if not await self._landed() and was_sent_here:
                    await self._reopen()
            except Stop as stop:
                session.signed_in = stop.code != "SIGN_IN_FAILED"  # it may have to sign out
                raise

    async def _reopen(self) -> None:
        """Some apps forget a deep link, and land on their home page."""
        accepted = _offers_sign_out(self._player.session.screen)
        await self._player.open_first_page()
        self._race.sequel.number = None
        if await self._race.until(self._asks_again, thorough=True):
            raise not_found(self._firsts[0], Missing("absent")) if accepted else self._refusal(None)

    async def _send(self) -> None:
        try:
            await self._player.play([(None, step) for step in self._steps])
        except Stop as stop:
            last = self._race.sequel.step
            # The next page of the sign-in did not come.
            if last and last.sends and (stop.code == "TARGET_NOT_FOUND" or self._race.sequel.alert):
                raise Stop("SIGN_IN_FAILED", f"The sign-in did not go on. {stop.message}") from None
            raise

    async def _landed(self) -> bool:
        """Whether the sign-in led to the task's first page. Raises if it was refused."""
        try:
            return await self._race.until(self._judged)
        except Stop as stop:
            if alert := self._race.sequel.alert:
                raise self._refusal(alert) from None
            if stop.code == "TARGET_NOT_FOUND" and any(map(asks_for_code, self._player.session.screen.nodes)):
                raise Stop(
                    "CODE_NEEDED", "The sign-in asks for a code. Teach it as a secret, or allow a handoff."
                ) from None
            if stop.code == "TARGET_NOT_FOUND":
                return False
            raise

    def _judged(self, screen: Screen) -> bool | Stop:
        sent_from = self._race.sequel.before
        # A menu that was there all along proves nothing.
        let_in = any(sign(screen) and not sign(self._before) for sign in (self._can_begin, _offers_sign_out))
        if self._asks_again(screen):
            refused = not let_in or turns_down(screen, sent_from)
        else:
            loads = (request for request in self._player.session.requests if request.navigation)
            refused = not let_in and (
                any(request.status == 401 for request in loads)
                or any(REFUSED.search(node.name) for node in news(screen, sent_from))
            )
        if refused:
            return self._refusal(headline(screen, sent_from))
        if not self._firsts or any(self._player.is_ready(step, screen) for step in self._firsts):
            return True
        names_a_record = "{" in self._player.plan.capability.start  # which may not exist
        snapshot = screen.snapshot
        if names_a_record and not (snapshot.timers or snapshot.fetching):
            return False
        return not_found(self._firsts[0], Missing("absent"))

    def _can_begin(self, screen: Screen) -> bool:
        return any(self._player.is_ready(step, screen, exactly=True) for step in self._firsts)

    def _asks_again(self, screen: Screen) -> bool:
        """Whether a field that took a secret is showing."""
        inputs = self._player.plan.capability.inputs
        secret = (s for s in self._steps if s.target.kind == "password" or set(s.names) - inputs.keys())
        return any(self._player.is_ready(step, screen, exactly=True) for step in secret)

    def _refusal(self, said: str | None) -> Stop:
        return refused(self._player.plan, said)


def refused(plan: Plan, said: str | None) -> Stop:
    quoted = f' ("{said}")' if said else ""
    suspects = " and ".join(f"the secret {name!r}" for name in plan.profile.secrets) or "the inputs"
    return Stop("SIGN_IN_FAILED", f"The app did not accept the sign-in{quoted}. Check {suspects}.")


def _offers_sign_out(screen: Screen) -> bool:
    return any(signs_out(node.name) for page in screen.pages for node in page.controls)


async def sign_out(player: Player) -> None:
    player.race.signing_in, player.race.sequel = True, Sequel(None)
    await player.play([(None, step) for step in player.plan.profile.sign_out])
    await player.race.until(lambda _: True)
    player.session.signed_in = False
