"""Make each write at most once, and find out whether it was made."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from byrote.capability.explain import expectation
from byrote.capability.result import WriteEffect
from byrote.capability.steps import Act
from byrote.errors import ByroteError, Stop
from byrote.ledger.faults import fault_point
from byrote.replay.confirmation import Confirmation
from byrote.replay.looking import baseline, sight
from byrote.replay.permits import WritePermit
from byrote.replay.read_back import Sighting, Verdict, judge
from byrote.replay.report import Answered, commits_of
from byrote.replay.visit import Overtaken, Visit
from byrote.screen.tree import Screen
from byrote.session.session import NO_INPUT

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim

_UNSETTLING = ("UNCERTAIN", "READ_BACK_MISMATCH")


class ScreenLost(Exception):
    """A write was made, but the screen that follows it is gone, so the steps after it cannot be taken."""


@dataclass(frozen=True)
class _Accepted:
    """A write that the screen confirmed, and that is still to be read back."""

    number: int
    finished: bool  # the app has no more to do with it


class Writer:
    def __init__(self, visit: Visit, claim: "Claim") -> None:
        self._visit = visit
        self._report = visit.report
        self._claim = claim
        self._commits = commits_of(visit.job.plan.capability)
        self._context = visit.job.context
        self._baselines: dict[int, Sighting] = {}
        self._accepted: list[_Accepted] = []
        self.has_sent = False

    async def take_baselines(self) -> None:
        """Look at the record first, so that this write can be told from an identical earlier one."""
        for number, step in self._commits.items():
            while step.read_back and number not in self._baselines and not self.has_sent:
                with suppress(Overtaken):
                    self._baselines[number] = await baseline(self._visit, step.read_back, number)
                self._visit.job.renew_budget()
            before, now = self._claim.disproved.get(str(number)), self._baselines.get(number)
            if (
                step.read_back
                and before
                and now
                and judge(step.read_back, before, now, self._context) == "made"
            ):
                self.has_sent = True
                self.settle(number, "verified")
                self._report.recovered("read_back", "An earlier try has since landed, so nothing was sent.")
                raise ScreenLost

    @property
    def has_more(self) -> bool:
        return any(self._report.writes.get(number, "not_made") == "not_made" for number in self._commits)

    def book(self, number: int) -> None:
        """Put the write on record. Only then may it be sent."""
        self._claim.sending(number, {str(number): self._baselines.get(number)})
        self._report.wrote(number, "uncertain")
        self._report.log.flush()
        if stop := self._visit.job.options.veto():
            self.settle(number, "not_made")
            raise stop

    async def adopt(self, number: int, step: Act, permit: WritePermit, after: Screen) -> None:
        """Judge a write that an operator has sent, by the screen that followed it."""
        self.has_sent, self._context = True, self._visit.player.context
        confirmation = Confirmation(self._visit.player, step, permit)
        if isinstance(verdict := confirmation.goal(after), Stop):
            await self._settle_doubt(number, step, permit, confirmation, verdict)
        else:
            self._accepted.append(_Accepted(number, permit.answered and not confirmation.defers(after)))

    async def write(self, number: int, step: Act) -> None:
        """Raises unless the screen confirms it. A review is booked as the write that it leads to."""
        player, booked = self._visit.player, min(n for n in self._commits if n >= number)
        self._context = player.context
        permit = WritePermit(player.permits, step.sends, step.writes, self._visit.job.options.veto)
        confirmation = Confirmation(player, step, permit)

        def is_booked() -> bool:
            return self._report.writes.get(booked) == "uncertain"

        def arm() -> WritePermit:
            if not is_booked():
                self.book(booked)
            permit.aim(player.session.screen)
            return permit

        ending: Stop | Answered | None = None
        try:
            await player.perform(number, step, arm)
            await player.race.until(confirmation.goal, thorough=True)
        except (Stop, Answered) as early:
            ending = early
        finally:  # also when the run is cancelled
            permit.close()
            # A write that sent no request when taught travels unseen, over a socket or not at all.
            unseen = not step.writes and not (ending and ending.code in NO_INPUT)
            if is_booked() and not (permit.may_have_arrived or unseen):
                self.settle(booked, "not_made")
        if ending and not is_booked():
            wrong = permit.wrong and Stop("WRONG_RECORD", f"The write was held back: {permit.wrong}.")
            raise permit.vetoed or wrong or ending
        if step.reviews and not ending:
            self.settle(booked, "not_made")
            return
        self.has_sent = True
        fault_point("answered")
        if ending:
            await self._settle_doubt(booked, step, permit, confirmation, ending)
        elif step.read_back:
            finished = (permit.answered or unseen) and not confirmation.defers(player.session.screen)
            self._accepted.append(_Accepted(booked, finished))
        else:
            self.settle(booked, "seen")

    async def _settle_doubt(
        self, number: int, step: Act, permit: WritePermit, confirmation: Confirmation, ending: Stop | Answered
    ) -> None:
        """The write has left, and the screen did not confirm it."""
        visit, screen = self._visit, self._visit.session.screen
        # Taken before looking: a request that is answered after the look may have landed after it.
        finished = permit.answered and not confirmation.defers(screen)
        may_be_refusal = finished and not permit.broke and not confirmation.claims_success(screen)
        if may_be_refusal:
            self._report.screen = screen  # an outcome can be learned from it
        else:
            self._report.alert = None
        taught = any(outcome.code == ending.code for outcome in visit.job.plan.capability.outcomes)
        refusal = ending if isinstance(ending, Answered) and may_be_refusal else None
        if may_be_refusal and not refusal and (objection := confirmation.refusal(screen)):
            refusal = Answered("REJECTED", objection)
        await visit.picture("After the write")
        await visit.leave_form()
        verdict = await (self._verdict(number) if refusal else self._considered_verdict(number))
        if verdict == "made":
            self.settle(number, "verified")
            self._report.recovered("read_back", f"{ending.message} The record shows that the write was made.")
            raise ScreenLost
        # A refusal speaks for one request. Of several, the others may have been carried out.
        known_refusal = (taught or step.reviews) and permit.is_single
        if refusal and (known_refusal or verdict == "unchanged"):
            self.settle(number, "not_made")
            raise refusal
        if verdict == "unchanged" and finished:
            self.settle(number, "not_made")
            raise Stop("NOT_MADE", f"{ending.message} The record is unchanged, so it is safe to try again.")
        raise Stop("UNCERTAIN", f"The write was sent, but not confirmed. {ending.message}")

    async def conclude(self, ending: Stop | Answered | None) -> None:
        """Read back what the screen confirmed, since a banner is no proof. Raises unless all were made."""
        unverified, self._accepted = self._accepted, []
        faults = [fault for accepted in unverified if (fault := await self._verify(accepted))]
        causes = [*faults, ending] if ending else faults
        cause = max(causes, key=lambda each: each.code in _UNSETTLING, default=None)
        effects = {number: self._report.writes.get(number, "not_made") for number in self._commits}
        unmade = [number for number, effect in effects.items() if effect == "not_made"]
        if cause and (len(unmade) == len(effects) or {"uncertain", "partial"} & set(effects.values())):
            raise cause
        if unmade:
            why = cause.message if cause else "The screen that leads to it was lost."
            raise Stop("PARTIAL", f"The write of step {unmade[0]} was not made, though another was. {why}")
        if ending:
            self._report.recovered(
                "read_back", f"The write was made, but the steps after it were not. {ending.message}"
            )
        self._report.outputs = dict.fromkeys(self._visit.job.plan.capability.outputs) | self._report.outputs

    async def _verify(self, accepted: _Accepted) -> Stop | None:
        number = accepted.number
        verdict = await self._considered_verdict(number)
        if verdict in ("made", "unknown"):
            self.settle(number, "verified" if verdict == "made" else "seen")
            return None
        if verdict == "different":
            self._report.wrote(number, "partial")
            read_back = self._commits[number].read_back
            expected = f" Expected: {self._context.fill(expectation(read_back))}." if read_back else ""
            return Stop("READ_BACK_MISMATCH", f"The record changed, but not as asked.{expected}")
        if verdict == "unchanged" and accepted.finished:
            self.settle(number, "not_made")
            return Stop("NOT_MADE", "The app confirmed the write, but the record is unchanged.")
        return Stop("UNCERTAIN", "The app accepted the write, but the record does not show it.")

    async def _considered_verdict(self, number: int) -> Verdict:
        """Bad news gets a second look, later and in a new session: pages are cached, and posting can lag."""
        first = await self._verdict(number)
        if first in ("made", "unknown"):
            return first
        await asyncio.sleep(self._visit.job.options.grace / 2 if first else 0)
        return await self._verdict(number, afresh=True) or ("unshown" if first else "unknown")

    async def _verdict(self, number: int, afresh: bool = False) -> Verdict | None:
        """None if the record could not be opened."""
        read_back, visit = self._commits[number].read_back, self._visit
        if read_back is None or number not in self._baselines:
            return "unknown"
        visit.job.renew_budget()
        try:
            if afresh:
                await visit.start_afresh()
            after = await sight(visit, read_back, self._context)
        except (ByroteError, Answered) as ending:
            self._report.log.event("note", message=f"The read-back did not finish. {ending.message}")
            return None
        # An earlier write of the same kind may have added an entry that looks like this one's.
        alike = sum(
            step.writes == self._commits[number].writes for n, step in self._commits.items() if n <= number
        )
        return judge(read_back, self._baselines[number], after, self._context, alike)

    def settle(self, number: int, effect: WriteEffect) -> None:
        self._claim.settle(number, "not_made" if effect == "not_made" else "made")
        self._report.wrote(number, effect)
