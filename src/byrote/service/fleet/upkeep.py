"""What happens to runs with time: a doubt is settled, an approval lapses, a record passes its keeping."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dbos import DBOS
from sqlalchemy import select

from byrote.capability.result import Error, Recovery, WriteReport
from byrote.errors import Stop
from byrote.guard.gate import BLOCKED
from byrote.replay.report import commits_of
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import OPEN, Run
from byrote.store.tables import leases, runs, workers, writes

_BATCH = 500


def settle_doubts(hub: Hub) -> None:
    """Give an uncertain run its true result, once a person or a later run's read-back has found it."""
    # A record that was settled as not made is gone once the write has been tried again.
    records = select(runs.c.id, runs.c.doubt, writes.c.states).outerjoin(
        writes, writes.c.run_id == runs.c.doubt
    )
    settled = runs.c.doubt.is_not(None) & writes.c.effect.is_distinct_from("unsettled")
    query = records.where(runs.c.status == "uncertain", settled).limit(_BATCH)
    with hub.database.reading() as connection:
        rows = connection.execute(query).all()
    for row in rows:
        made = {int(n) for n, state in (row.states or {}).items() if state == "made"}
        _correct(hub, hub.runs.get(row.id), row.doubt, made)


def _correct(hub: Hub, run: Run, writer: str, made: set[int]) -> None:
    assert run.result is not None
    capability = hub.revisions.open(run.revision).library.plan(run.capability, run.order.version).capability
    steps, error = commits_of(capability), None
    if not made:
        error = Error(
            code="NOT_MADE", message="The write was found not to have been made. It can be run again."
        )
    elif writer != run.id:
        error = Error(code="DUPLICATE", message=f"Run {writer} made this write. This run sent nothing.")
        made = set()
    elif made != set(steps):
        error = Error(code="PARTIAL", message="Only some of the run's writes were found to have been made.")
    changes = {
        "status": "failure" if error else "success",
        "error": error,
        "outputs": {} if error else dict.fromkeys(capability.outputs),
        "writes": [WriteReport(step=n, effect="seen" if n in made else "not_made") for n in steps],
        "recoveries": [*run.result.recoveries, Recovery(kind="read_back", message="It was settled later.")],
    }
    hub.runs.correct(run, run.result.model_copy(update=changes))


def lapse_approvals(hub: Hub) -> None:
    hours = hub.settings.approval_hours
    for run in hub.runs.awaiting_approval(runs.c.created < time.time() - hours * 3600):
        with suppress(Stop):  # it has just been answered
            hub.runs.refuse(run, Stop(BLOCKED, f"Nobody approved the write within {hours:g} hours."))


def prune(hub: Hub) -> None:
    """The ledger is never pruned, so a write's key outlives its run."""
    old = runs.c.finished < time.time() - hub.settings.keep_days * 86_400
    hub.runs.artifacts.prune(runs, old, runs.c.status.not_in([*OPEN, "uncertain"]))
    with hub.database.transaction() as connection:
        for table in (leases, workers):
            connection.execute(table.delete().where(table.c.expires < hub.database.now - 3600))
    hub.revisions.prune()
    before = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    while done := DBOS.list_workflows(
        status=["SUCCESS", "ERROR"], end_time=before, limit=_BATCH, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([each.workflow_id for each in done])
