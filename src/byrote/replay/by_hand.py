"""Writes that an operator makes during a handoff. Each is on record before it leaves, and leaves once."""

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from byrote.capability.steps import Act
from byrote.errors import UsageError
from byrote.locate.find import find
from byrote.locate.target import Found
from byrote.replay.checkpoint import changed_entry, wrong_record
from byrote.replay.permits import WritePermit
from byrote.replay.report import commits_of
from byrote.replay.visit import Visit
from byrote.replay.writing import Writer
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.session.session import summary
from byrote.session.site import place_of

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim, Settlement
    from byrote.ledger.ledger import Ledger


class HandWrites:
    """Has the last word on each request, whatever the operator has called it."""

    def __init__(
        self, visit: Visit, writer: Writer | None, ledger: Callable[[], "Ledger"], doubt: int | None
    ) -> None:
        """`doubt` is a write of the run's own that may or may not have been made."""
        self._visit = visit
        self._writer = writer
        self._ledger = ledger
        self._effects = visit.report.writes
        self._capability = visit.job.plan.capability
        self._others: list[tuple[Request, Claim]] = []
        unsent = (n for n in commits_of(self._capability) if self._effects.get(n, "not_made") == "not_made")
        self.number = doubt or (next(unsent, None) if writer else None)  # the write that is at stake
        self.permit: WritePermit | None = None  # set once the operator has sent it, as it was taught
        self.screen = visit.session.screen  # the one that they are acting on

    @property
    def state(self) -> str | None:
        return self._effects.get(self.number, "not_made") if self.number else None

    def __call__(self, request: Request, verdict: str) -> str:
        permits = self._visit.player.permits
        taught = any(permits.is_write(kind, request) for kind in permits.writes)
        if verdict != "once" and not (taught and verdict == "allow"):
            return verdict
        if self._visit.job.options.dry_run:
            verdict = "a dry run writes nothing"
        elif taught:
            verdict = self._the_task(request)
        else:
            verdict = self._another(request)
        return verdict

    def _the_task(self, request: Request) -> str:
        if self._writer is None or self.number is None or (self.state != "not_made" and not self.permit):
            return "this run's write may have been made already; if it was not, say so first"
        steps = [step for n, step in self._capability.write_steps.items() if self._leads_to_it(n)]
        player = self._visit.player
        step = next((s for s in steps if any(player.permits.is_write(k, request) for k in s.writes)), None)
        if step is None:
            return "it is not the write that this run has come to"
        if stop := wrong_record(step.given, self.screen, player.context) or changed_entry(
            self._entries(step), self.screen, player.context
        ):
            return stop.message.rstrip(".")
        permit = self.permit or WritePermit(player.permits, (), tuple(k for s in steps for k in s.writes))
        permit.aim(self.screen)
        if (verdict := permit(request)) != "once" or request not in permit.sent:
            return "it repeats a write" if verdict in ("allow", "once") else verdict
        if not self.permit:
            self._writer.book(self.number)
        self.permit = permit
        return "once"

    def _leads_to_it(self, number: int) -> bool:
        return min((n for n in commits_of(self._capability) if n >= number), default=None) == self.number

    def _entries(self, write: Act) -> list[tuple[Act, Node]]:
        steps = (self._capability.steps[number - 1] for number in write.holds)
        context = self._visit.player.context
        places = ((s, find(s.target, self.screen, context)) for s in steps if isinstance(s, Act))
        return [(step, found.node) for step, found in places if isinstance(found, Found)]

    def _another(self, request: Request) -> str:
        """An untaught write could be the task's own in a new form, so that becomes uncertain too."""
        job, ledger = self._visit.job, self._ledger()
        if self._writer and self.number and self.state == "not_made":
            self._writer.book(self.number)
        name, run_id = job.plan.capability.name, ""
        while not run_id or ledger.may_have_written(None, run_id):  # under a worker that has died since
            self._visit.hand_writes += 1
            run_id = f"{self._visit.report.log.run_id}-{self._visit.hand_writes}"
        identity = ledger.identity(place_of(job.site.url), name, {"by hand": run_id})
        claim = ledger.claim(
            identity, capability=f"{name} (by hand)", run_id=run_id, key=None, window=timedelta()
        )
        from byrote.ledger.claim import Claim

        assert isinstance(claim, Claim)  # nobody else has this identity
        claim.sending(0, {})
        self._others.append((request, claim))
        return "once"

    def declare(self, made: bool) -> None:
        if self._writer is None or self.number is None:
            raise UsageError("BAD_ACTION", "This run has no write to settle.")
        if self.permit and not all(request.done for request in self.permit.sent):
            raise UsageError("BAD_ACTION", "The app has not answered the write yet. Wait for it.")
        self._writer.settle(self.number, "seen" if made else "not_made")
        self._writer.has_sent |= made
        self.permit = None

    def require_known(self, by_any_means: bool) -> None:
        """The run can judge a write that was sent as taught, unless it is to end here."""
        if self.state == "uncertain" and not (self.permit and by_any_means):
            raise UsageError("UNDECLARED", "Say first whether this run's write was made, or not made.")

    def close(self) -> None:
        if self.permit:
            self.permit.close()
        for request, claim in self._others:
            never_left = request.error in ("unreachable", "tls", "blocked")
            state: Settlement = (
                "made" if 200 <= request.status < 400 else "not_made" if never_left else "uncertain"
            )
            claim.settle(0, state)
            claim.release()
            self._visit.report.recovered(
                "handoff", f"The operator sent {summary(request)}, in the ledger as {claim.run_id} ({state})."
            )
