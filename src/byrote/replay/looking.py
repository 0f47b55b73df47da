"""Open a record by its read-back, and look at it."""

from byrote.capability.schema import NOT_FOUND
from byrote.capability.steps import ReadBack
from byrote.errors import Stop
from byrote.locate.template import Context
from byrote.replay.read_back import Sighting, absent, present, removes, sight_outputs, sight_screen
from byrote.replay.report import Answered, Report
from byrote.replay.visit import Visit


async def sight(visit: Visit, read_back: ReadBack, context: Context) -> Sighting:
    """A record is absent before the write that creates it, and after the one that removes it."""
    try:
        return await _look(visit, read_back, context, Report(visit.report.log))
    except (Stop, Answered) as ending:
        if ending.code in (NOT_FOUND, "NO_SUCH_KEY"):
            return absent(read_back)
        raise


async def baseline(visit: Visit, read_back: ReadBack, write: int) -> Sighting:
    """The record before the write of step `write`."""
    if read_back.capability or max(read_back.path, default=0) > write:
        return await sight(visit, read_back, visit.job.context)
    # The write's own steps lead this way, so whatever ends this look would have ended them.
    sighting = await _look(visit, read_back, visit.job.context, visit.report)
    visit.report.steps.clear()
    return sighting


async def _look(visit: Visit, read_back: ReadBack, context: Context, report: Report) -> Sighting:
    session, plan = visit.session, visit.job.plan
    session.last_task = "" if session.signed_in or session.screen.pages else None
    if read_back.capability:
        callee = plan.callees[read_back.capability]
        await visit.play(callee, callee.capability.main_steps, report)
        sighting = sight_outputs(read_back, report.outputs, context)
    else:
        steps = plan.capability.steps
        player = await visit.play(plan, [(number, steps[number - 1]) for number in read_back.path], report)
        if removes(read_back):
            await player.reach(steps[max(read_back.path, default=0)], thorough=True)
            sighting = present(read_back)
        else:
            known = Context(player.context.values | context.values, context.base_url, context.wording)
            sighting = await visit.until(lambda screen: sight_screen(read_back, screen, known))
        await visit.leave_form()
    session.last_task = ""
    return sighting
