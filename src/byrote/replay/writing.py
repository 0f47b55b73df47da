"""Make each write at most once, and find out whether it was made."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from byrote.capability.result import WriteEffect
from byrote.capability.steps import Act, ReadBack
from byrote.errors import Stop
from byrote.ledger.faults import fault_point
from byrote.locate.shown import holds
from byrote.replay.permits import WritePermit
from byrote.replay.player import NO_INPUT, Player
from byrote.replay.read_back import Sighting, judge
from byrote.replay.report import Answered, Report
from byrote.screen.messages import BREAKAGE, EXPIRY, REFUSAL, headline, is_styled_as_message, news
from byrote.screen.tree import Screen

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim

Sight = Callable[[ReadBack], Awaitable[Sighting]]


class Uncertain(Stop):
    """A write may have been made. Nothing may send it again until that is settled."""


class Writer:
    def __init__(self, claim: "Claim", report: Report, sight: Sight) -> None:
        self._claim = claim
        self._report = report
        self._sight = sight
        self.baselines: dict[int, Sighting] = {}
        self.unverified: dict[int, tuple[Act, WritePermit]] = {}
        self.has_sent = False

    async def write(self, player: Player, number: int, step: Act) -> None:
        """Raises unless the screen confirms the write or its read-back shows it."""
        permit = WritePermit(player.permits, step.sends, step.writes)
        armed = False

        def arm() -> WritePermit:
            nonlocal armed
            if not armed:
                self._claim.sending(number, {str(number): self.baselines.get(number)})
                self._report.wrote(number, "uncertain")
                self._report.log.flush()
                armed = True
            return permit

        try:
            await player.perform(number, step, arm)
            await player.race.until(lambda screen: _confirmed(player, step, permit, screen), thorough=True)
        except (Stop, Answered) as ending:
            permit.close()
            if not armed:
                raise
            # A write that sent no request when taught travels unseen, over a socket or not at all.
            unseen = not step.writes and not (isinstance(ending, Stop) and ending.code in NO_INPUT)
            if not (permit.may_have_arrived or unseen):
                self._settle(number, "not_made")
                if permit.wrong:
                    raise Stop("WRONG_RECORD", f"The write was held back: {permit.wrong}.") from None
                raise
            self.has_sent = True
            fault_point("answered")
            await self._after_doubt(player, number, step, permit, ending)
        else:
            permit.close()
            self.has_sent = True
            fault_point("answered")
            if step.read_back:
                self.unverified[number] = step, permit
            else:
                self._settle(number, "seen")

    async def _after_doubt(
        self, player: Player, number: int, step: Act, permit: WritePermit, ending: Stop | Answered
    ) -> None:
        taught = any(outcome.code == ending.code for outcome in player.plan.capability.outcomes)
        if isinstance(ending, Answered) and taught and len(permit.sent) <= 1:
            self._settle(number, "not_made")
            raise ending
        self._report.screen = player.session.screen
        if picture := await player.session.picture():
            self._report.log.picture(picture, "After the write")
        verdict = await self.verdict(number, step, player)
        if verdict == "made":
            self._settle(number, "verified")
            self._report.recovered("read_back", f"{ending.message} The record shows that the write was made.")
            raise Interrupted
        if verdict == "unchanged" and permit.answered:
            self._settle(number, "not_made")
            if isinstance(ending, Answered):
                raise ending
            raise Stop("NOT_MADE", f"{ending.message} The record is unchanged, so it is safe to try again.")
        raise Uncertain("UNCERTAIN", f"The write was sent, but not confirmed. {ending.message}")

    async def verify(self, player: Player) -> None:
        """Read back the writes that the screen confirmed. A banner is no proof."""
        while self.unverified:
            number = min(self.unverified)
            step, permit = self.unverified.pop(number)
            verdict = await self.verdict(number, step, player)
            if verdict in ("made", "unknown"):
                self._settle(number, "verified" if verdict == "made" else "seen")
            elif verdict == "unchanged" and (permit.answered or not step.writes):
                self._settle(number, "not_made")
                raise Stop("NOT_MADE", "The app confirmed the write, but the record is unchanged.")
            elif verdict == "unchanged":
                raise Uncertain(
                    "UNCERTAIN", "The app accepted the write, but the record does not show it yet."
                )
            else:
                self._report.wrote(number, "partial")
                raise Stop(
                    "READ_BACK_MISMATCH",
                    "The app confirmed the write and the record changed, but not as asked. Look at it, then "
                    f"run `byrote runs resolve {self._claim.run_id}`.",
                )

    async def verdict(self, number: int, step: Act, player: Player) -> str:
        before = self.baselines.get(number)
        if step.read_back is None or before is None:
            return "unknown"
        try:
            return judge(step.read_back, before, await self._sight(step.read_back), player.context)
        except (Stop, Answered) as ending:
            self._report.log.event("note", message=f"The read-back did not finish. {ending.message}")
            return "unknown"

    def _settle(self, number: int, effect: WriteEffect) -> None:
        self._claim.settle(number, "not_made" if effect == "not_made" else "made")
        self._report.wrote(number, effect)


class Interrupted(Exception):
    """A write was made, but the screen that follows it was lost, so the steps after it cannot be taken."""


def _confirmed(player: Player, step: Act, permit: WritePermit, screen: Screen) -> bool | Stop:
    before = player.race.sequel.before
    said = headline(screen, before)
    if step.writes and not permit.sent:
        return Stop("NO_EFFECT", f'The write was not sent. The screen says "{said}".')
    failed = next((request for request in permit.sent if not 200 <= request.status < 400), None)
    complaints = (
        node
        for node in news(screen, before)
        if (is_styled_as_message(node) and REFUSAL.search(node.name)) or EXPIRY.search(node.name)
        if not any(player.context.matches(shown.text, node.name) for shown in step.then)
    )
    worded = any(REFUSAL.search(n.name) or BREAKAGE.search(n.name) for n in news(screen, before))
    unconfirmed = not all(holds(shown, screen, player.context) for shown in step.then)
    unconfirmed |= bool(player.race.sequel.dialogs) and not step.then
    if failed or not permit.all_sent or unconfirmed or player.race.sequel.alert:
        return Stop("NOT_CONFIRMED", f'The app says "{said}".')
    if next(complaints, None) or (worded and not step.then):
        return Stop("NOT_CONFIRMED", f'The app says "{said}".')
    return True
