"""One run of a capability on a session, and how it ends."""

from typing import TYPE_CHECKING, NoReturn

from byrote.capability.steps import Act
from byrote.errors import Stop
from byrote.replay.report import Answered
from byrote.replay.visit import Visit
from byrote.replay.writing import ScreenLost, Writer

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim


class _AtTheWrite(Exception):
    """A dry run has gone as far as it may."""


async def run(visit: Visit, claim: "Claim | None") -> None:
    """Returns on success, and raises `Answered` or `Stop` otherwise. With no claim, nothing is written."""
    plan = visit.job.plan
    writer = Writer(visit, claim) if claim else None
    if visit.rescue:
        visit.rescue.writer = writer

    async def stop_short(_: int, step: Act) -> None:
        await visit.player.reach(step, thorough=True)
        raise _AtTheWrite

    ending: Stop | Answered | None = None
    try:
        if writer:
            await writer.take_baselines()
        await visit.play(
            plan, plan.capability.main_steps, visit.report, writer.write if writer else stop_short
        )
        visit.session.last_task = plan.capability.name
    except _AtTheWrite:
        await visit.leave_form()
    except ScreenLost:
        pass
    except (Stop, Answered) as early:
        ending = early
    if writer and writer.has_sent:
        await (visit.rescue.conclude(writer, ending) if visit.rescue else writer.conclude(ending))
    elif ending:
        await _end_unwritten(visit, ending)


async def _end_unwritten(visit: Visit, ending: Stop | Answered) -> NoReturn:
    session, plan = visit.session, visit.job.plan
    visit.report.screen = session.screen
    if isinstance(ending, Stop) and ending.code != "SURFACE_LOST":
        await visit.picture("Where it stopped")
    if not plan.capability.write_steps:
        if isinstance(ending, Answered) and (session.signed_in or not plan.profile.sign_in):
            session.last_task = plan.capability.name
    elif not await visit.leave_form() and isinstance(ending, Stop) and _form_is_open(visit):
        raise Stop(ending.code, f"{ending.message} Its form was left open, which may keep the record locked.")
    raise ending


def _form_is_open(visit: Visit) -> bool:
    capability = visit.job.plan.capability
    fields = (capability.steps[number - 1] for number in next(iter(capability.write_steps.values())).holds)
    return any(visit.player.is_ready(step, visit.session.screen) for step in fields)
