"""The table of runs, and every way in which a run moves from one status to the next."""

import time
from collections.abc import Mapping
from dataclasses import fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from byrote.capability.result import Result
from byrote.errors import Stop, UsageError
from byrote.evidence.artifacts import Artifacts
from byrote.service.fleet.queues import CALLBACK, RUN, Queues
from byrote.service.fleet.run import OPEN, Need, Order, Run, phase
from byrote.service.fleet.signals import Change, Signals
from byrote.store.database import Database
from byrote.store.leases import is_free
from byrote.store.tables import runs, tallies

CANCELLED = Stop("CANCELLED", "The run was cancelled. Nothing was written.")
_COLUMNS = [each.name for each in fields(Run) if each.name not in ("order", "result")]
_AWAITS_APPROVAL = (runs.c.status == "waiting") & (runs.c.waiting_for == "approval")


def unknown_run(id: str) -> UsageError:
    return UsageError("UNKNOWN_RUN", f"There is no run {id!r}. It may be past keeping, or another caller's.")


class Runs:
    def __init__(self, database: Database, signals: Signals, queues: Queues) -> None:
        self._database, self._signals, self._queues = database, signals, queues
        self._vault = database.vault
        self.artifacts = Artifacts(database)

    def find(self, *conditions: ColumnElement[bool], limit: int = 1) -> list[Run]:
        """Newest first."""
        query = runs.select().where(*conditions).order_by(runs.c.id.desc()).limit(limit)
        with self._database.reading() as connection:
            return [self._opened(row) for row in connection.execute(query).all()]

    def get(self, id: str) -> Run:
        for run in self.find(runs.c.id == id):
            return run
        raise unknown_run(id)

    def awaiting_approval(self, *conditions: ColumnElement[bool], limit: int = 200) -> list[Run]:
        return self.find(_AWAITS_APPROVAL, *conditions, limit=limit)

    # What callers do

    def add(self, run: Run, most_queued: int) -> bool:
        """False if its key is taken."""
        row = {name: getattr(run, name) for name in _COLUMNS}
        row["request"] = self._vault.seal(run.order.model_dump_json().encode(), f"request of {run.id}")
        add = self._database.insert(runs).on_conflict_do_nothing(index_elements=["key"]).returning(runs.c.id)
        backlog = select(1).where(runs.c.status.in_(OPEN)).offset(most_queued).limit(1)
        with self._signals.change() as change:
            if change.connection.execute(add, row).first() is None:
                return False
            if change.connection.scalar(backlog):
                raise Stop("BACKLOG", f"{most_queued:,} runs are unfinished. Try again when some have ended.")
            self._enqueue(change, run, run.round)
        return True

    def approve(self, run: Run, by: str) -> None:
        values = {"status": "queued", "waiting_for": None, "approved_by": by, "round": run.round + 1}
        with self._signals.change() as change:
            phases = [*run.phases, phase("approved", f"by {by}")]
            if not self._update(change, run, _AWAITS_APPROVAL, values | {"phases": phases}):
                raise _not_waiting(run)
            self._enqueue(change, run, run.round + 1)

    def refuse(self, run: Run, why: Stop) -> None:
        """End a run that waits for approval."""
        with self._signals.change() as change:
            if not self._end(change, run, _AWAITS_APPROVAL, run.stopped(why), run.phases):
                raise _not_waiting(run)

    def cancel(self, run: Run) -> None:
        """A run that no worker has ends at once. Any other ends as soon as it safely can."""
        with self._signals.change(f"cancel {run.id}") as change:
            self._update(change, run, runs.c.status.in_(OPEN), {"cancelled": True})
            idle = (runs.c.status == "queued") | _AWAITS_APPROVAL
            self._end(change, run, idle, run.stopped(CANCELLED), run.phases)

    def note(self, id: str, **values: object) -> None:
        with self._database.transaction() as connection:
            connection.execute(runs.update().where(runs.c.id == id), values)

    def correct(self, run: Run, result: Result) -> None:
        """An uncertain write has been settled."""
        with self._signals.change() as change:
            self._end(change, run, runs.c.status == "uncertain", result, run.phases, counted=False)

    # What workers do. A new attempt fences out the one before.

    def begin(self, id: str, round: int, worker: str) -> Run | None:
        """None if it is over, or if another worker that is still alive has it."""
        free = is_free(runs.c.worker, worker, self._database)
        take = runs.update().where(self._due(id, round), free).returning(runs)
        values = {"status": "running", "waiting_for": None, "worker": worker, "attempt": runs.c.attempt + 1}
        with self._database.transaction() as connection:
            row = connection.execute(take.values(values)).first()
        return self._opened(row) if row else None

    def is_due(self, id: str, round: int) -> bool:
        with self._database.reading() as connection:
            return connection.scalar(select(1).where(self._due(id, round))) is not None

    def objection(self, run: Run) -> Stop | None:
        """Why this attempt should go no further."""
        with self._database.reading() as connection:
            cancelled = connection.scalar(select(runs.c.cancelled).where(runs.c.id == run.id, _held(run)))
        if cancelled is None:
            return Stop("CLAIM_LOST", "Another worker has taken the run over.")
        return CANCELLED if cancelled else None

    def report(
        self, run: Run, phases: list[dict[str, Any]], need: Need | None, kept: Mapping[str, bytes]
    ) -> None:
        """A run that needs approval leaves its worker, and its place among the app's sessions."""
        values = {"status": "waiting" if need else "running", "waiting_for": need, "phases": phases}
        with self._signals.change() as change:
            self.artifacts.keep(change.connection, run.id, kept)
            self._update(change, run, _held(run), values | ({"worker": None} if need == "approval" else {}))
            if need == "approval":
                self._end(change, run, _AWAITS_APPROVAL & runs.c.cancelled, run.stopped(CANCELLED), phases)

    def finish(
        self, run: Run, result: Result, phases: list[dict[str, Any]], kept: Mapping[str, bytes]
    ) -> bool:
        with self._signals.change() as change:
            self.artifacts.keep(change.connection, run.id, kept)
            return self._end(change, run, _held(run), result, phases)

    def _due(self, id: str, round: int) -> ColumnElement[bool]:
        unparked = runs.c.waiting_for.is_distinct_from("approval")
        return (runs.c.id == id) & (runs.c.round == round) & runs.c.status.in_(OPEN) & unparked

    def _enqueue(self, change: Change, run: Run, round: int) -> None:
        self._queues.enqueue(
            change, RUN, f"{run.id} {round}", run.id, round, run.queue, queue=run.queue, part=run.tenant
        )

    def _update(self, change: Change, run: Run, when: ColumnElement[bool], values: Mapping[str, Any]) -> bool:
        changed = change.connection.execute(runs.update().where(runs.c.id == run.id, when), values).rowcount
        change.topics += [f"run {run.id}"] * changed
        return changed == 1

    def _end(
        self,
        change: Change,
        run: Run,
        when: ColumnElement[bool],
        result: Result,
        phases: list[dict[str, Any]],
        counted: bool = True,
    ) -> bool:
        ending = result.error or result.outcome
        values = {
            "status": result.status,
            "waiting_for": None,
            "worker": None,
            "result": self._vault.seal(result.model_dump_json().encode(), f"result of {run.id}"),
            "phases": [*phases, phase("finished", result.status + (f" {ending.code}" if ending else ""))],
            "callback": "pending" if run.order.callback_url else None,
            "finished": time.time(),
        }
        if not self._update(change, run, when, values):
            return False
        if run.order.callback_url:
            self._queues.enqueue(change, CALLBACK, f"{run.id} {result.status}", run.id, result.status)
        if counted:
            self._count(change, run, result)
        return True

    def _count(self, change: Change, run: Run, result: Result) -> None:
        group = {"day": f"{datetime.now(UTC):%Y-%m-%d}", "capability": run.capability, "tenant": run.tenant}
        group["status"] = result.status
        counts = {"runs": 1, "drifted": int(any(s.drift for s in result.steps)), "seconds": result.ms / 1000}
        add = self._database.insert(tallies)
        sums = {name: tallies.c[name] + add.excluded[name] for name in counts}
        change.connection.execute(
            add.on_conflict_do_update(index_elements=list(group), set_=sums), group | counts
        )

    def _opened(self, row: Row[Any]) -> Run:
        order = Order.model_validate_json(self._vault.open(row.request, f"request of {row.id}"))
        result = row.result and Result.model_validate_json(
            self._vault.open(row.result, f"result of {row.id}")
        )
        return Run(**{name: getattr(row, name) for name in _COLUMNS}, order=order, result=result)


def _held(run: Run) -> ColumnElement[bool]:
    return (runs.c.attempt == run.attempt) & (runs.c.worker == run.worker)


def _not_waiting(run: Run) -> Stop:
    return Stop("NOT_WAITING", f"Run {run.id} is not waiting for approval. Look at its status.")
