"""Whether a write may go ahead: its place in the ledger, what earlier runs left there, and its approval."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path

from byrote.capability.steps import ReadBack
from byrote.capability.values import identity_form
from byrote.errors import Stop
from byrote.guard.gate import BLOCKED, ApprovalRequest, ask
from byrote.ledger.claim import Busy, Claim, Repeat, Unsettled
from byrote.ledger.ledger import Ledger
from byrote.replay.job import Job
from byrote.replay.read_back import Sighting, judge
from byrote.replay.report import Report, commits_of
from byrote.session.site import place_of

Sight = Callable[[ReadBack], Awaitable[Sighting | None]]


def identity_of(job: Job, ledger: Ledger, exact: bool) -> str:
    """Unless `exact`, text that differs only in case or spacing is the same: most apps take it to be."""
    forms = {}
    for name, value in job.inputs.items():
        kind = job.plan.capability.inputs[name].type
        if kind == "file":
            forms[name] = hashlib.sha256(Path(value).read_bytes()).hexdigest()
        elif kind == "string":
            forms[name] = value if exact else " ".join(value.casefold().split())
        else:
            forms[name] = identity_form(kind, value)
    return ledger.identity(place_of(job.site.url), job.plan.capability.name, forms)


async def admit(job: Job, ledger: Ledger, report: Report, sight: Sight) -> Claim | Repeat:
    """The sole right to make this write, or what its key was answered before."""
    alike, exact = identity_of(job, ledger, exact=False), identity_of(job, ledger, exact=True)
    while True:
        answer = ledger.claim(
            alike,
            capability=job.plan.capability.name,
            run_id=report.log.run_id,
            key=job.options.key,
            window=timedelta(hours=job.site.rules.policy.duplicate_hours),
            spelling=exact,
            siblings=job.options.siblings,
        )
        if isinstance(answer, Unsettled):
            await _settle(answer, job, report, sight)
        elif not isinstance(answer, Busy):
            return answer
        elif job.meter.seconds_left:
            await asyncio.sleep(0.05)  # the holder may be another process, which cannot wake us
        else:
            report.writes = dict.fromkeys(commits_of(job.plan.capability), "uncertain")
            raise Stop("BUSY", f"Run {answer.run_id} is still making this write. Ask again later.")


async def _settle(earlier: Unsettled, job: Job, report: Report, sight: Sight) -> None:
    """Read-back can prove that an earlier run's write was made, but never that it will not yet land."""
    steps = job.plan.capability.write_steps
    report.writes = {n: "uncertain" for n, state in earlier.states.items() if state == "uncertain"}
    report.unsettled_run = earlier.run_id
    try:
        for number in list(report.writes):
            read_back = steps[number].read_back if number in steps else None
            before = earlier.notes.get(str(number))
            after = await sight(read_back) if read_back and before else None
            if read_back and before and after and judge(read_back, before, after, job.context) == "made":
                earlier.claim.settle(number, "made")
                del report.writes[number]
                report.recovered("read_back", f"The record shows the write of run {earlier.run_id}.")
    finally:
        earlier.claim.release()
    if report.writes:
        raise Stop("UNSETTLED", f"Run {earlier.run_id} may have made this write, so it is not sent again.")
    report.unsettled_run = None


async def require_approval(job: Job, ledger: Ledger) -> None:
    approve, name = job.options.approve, job.plan.capability.name
    approved = (
        approve is True
        or job.site.rules.approves(name, job.inputs)
        or ledger.use_approval(identity_of(job, ledger, exact=True), job.plan.digest)
        or (approve and await ask(approve, ApprovalRequest(name, dict(job.inputs), job.site.url)))
    )
    if not approved:
        raise Stop(
            BLOCKED,
            f"{name} writes, and this write is not approved. Pass --yes (yes=True in Python), "
            f"or have a person run `byrote allow {name}` with the same inputs.",
        )
