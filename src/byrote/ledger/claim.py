"""One run's hold on a write, and the answers that a request for one can get."""

from dataclasses import dataclass, field
from typing import Any, Literal

from byrote.errors import Stop
from byrote.ledger.faults import fault_point
from byrote.ledger.locks import Lock
from byrote.ledger.records import once_ended, sealed
from byrote.store.database import Database
from byrote.store.leases import Lease
from byrote.store.tables import writes

Settlement = Literal["made", "not_made", "uncertain"]
DISPROVED = "disproved"  # among a record's notes


class Claim:
    """The sole right to change one record, until `finish` or `release`."""

    def __init__(
        self,
        database: Database,
        lock: Lock | Lease,
        run_id: str,
        states: dict[int, str],
        notes: dict[str, Any],
    ) -> None:
        self.run_id = run_id
        self._database = database
        self._lock: Lock | Lease | None = lock
        self._states = states
        self._notes = notes

    @property
    def is_held(self) -> bool:
        return self._lock is not None

    @property
    def disproved(self) -> dict[str, Any]:
        """The notes of an earlier try at this write that was sent, and seemed to have done nothing."""
        return dict(self._notes.get(DISPROVED, {}))

    def sending(self, step: int, notes: dict[str, Any]) -> None:
        """Commit the intent to write. Act only once this has returned. Notes add to earlier steps' notes."""
        if self._states.get(step, "not_made") != "not_made":
            raise Stop(
                "DUPLICATE", f"Step {step} of run {self.run_id} may have written already. Check the app."
            )
        self._save(self._states | {step: "sending"}, self._notes | notes)
        fault_point("intent_recorded")

    def settle(self, step: int, state: Settlement) -> None:
        self._save(self._states | {step: state}, self._notes)
        fault_point("settled")

    def finish(self, result: dict[str, Any]) -> None:
        """Store the result for repeats of the key, and release."""
        try:
            self._save(once_ended(self._states), self._notes, result)
            fault_point("finished")
        finally:
            self.release()

    def release(self) -> None:
        lock, self._lock = self._lock, None
        if lock:
            lock.release()

    def _save(
        self, states: dict[int, str], notes: dict[str, Any], result: dict[str, Any] | None = None
    ) -> None:
        """Any change drops the stored result, which described the record as it was."""
        if self._lock:
            values = sealed(self._database, self.run_id, states, notes, result)
            change = writes.update().where(writes.c.run_id == self.run_id)
            with self._database.transaction() as connection:
                saved = self._lock.confirm(connection) and connection.execute(change, values).rowcount
            if saved:
                self._states, self._notes = states, notes
                return
        raise claim_lost(self.run_id)


def claim_lost(run_id: str) -> Stop:
    return Stop("CLAIM_LOST", f"Run {run_id} no longer holds its write. Run it again with the same key.")


@dataclass(frozen=True)
class Repeat:
    """This key has had its answer. With no `result`, `states` tells which steps wrote: maybe not all."""

    run_id: str
    result: dict[str, Any] | None
    states: dict[int, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Unsettled:
    """An earlier run may have written. `claim` holds that run's record, to settle or release."""

    claim: Claim
    run_id: str
    key: str | None
    notes: dict[str, Any]
    states: dict[int, str]


@dataclass(frozen=True)
class Busy:
    """A live run holds the identity."""

    run_id: str
