"""Decides, across processes, machines and crashes, whether a write may go ahead."""

import time
from collections.abc import Container, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, or_, select
from sqlalchemy.exc import IntegrityError

from byrote.errors import Stop, UsageError
from byrote.ledger.claim import DISPROVED, Busy, Claim, Repeat, Unsettled, claim_lost
from byrote.ledger.faults import fault_point
from byrote.ledger.locks import Lock, Locks
from byrote.ledger.records import Record, newest, once_ended, sealed
from byrote.store.database import Database
from byrote.store.leases import Lease, Leases
from byrote.store.tables import approvals, writes

_MAX_KEY = 255
_SPELLING = "spelling"  # among a record's notes


@dataclass(frozen=True)
class UnsettledWrite:
    run_id: str
    capability: str
    key: str | None
    states: dict[int, str]
    since: datetime


def checked_key(key: str | None) -> str | None:
    if key is not None and not (0 < len(key) <= _MAX_KEY and key.isprintable()):
        raise UsageError("BAD_KEY", f"An idempotency key is 1 to {_MAX_KEY} printable characters.")
    return key


def key_reused() -> UsageError:
    return UsageError("KEY_REUSED", "This idempotency key was used with other inputs. Use a new key.")


class Ledger:
    def __init__(self, state_dir: Path, url: str | None = None) -> None:
        self.database = Database(state_dir, url)
        self.leases = Leases(self.database) if self.database.is_shared else None
        self._locks = self.leases or Locks(state_dir / "claims")
        self._claims: set[Claim] = set()

    def close(self) -> None:
        for claim in list(self._claims):
            claim.release()
        if self.leases:
            self.leases.close()
        self.database.close()

    def identity(self, place: str, capability: str, inputs: Mapping[str, str]) -> str:
        return self.database.vault.fingerprint(place, capability, dict(inputs))

    def claim(
        self,
        identity: str,
        *,
        capability: str,
        run_id: str,
        key: str | None,
        window: timedelta,
        spelling: str | None = None,
        siblings: Container[str] | None = None,
    ) -> Claim | Repeat | Unsettled | Busy:
        """`spelling` tells apart inputs that share an identity. A key is bound to it as well.

        A key that the caller did not choose comes with `siblings`: it may repeat only those keys' writes.
        A run that is begun again under its own `run_id` is answered as a repeated key is.
        """
        bound: dict[str, Any] = {_SPELLING: spelling} if checked_key(key) and spelling else {}
        if isinstance(lock := self._locks.take(identity, run_id), str):
            with self.database.reading() as connection:
                repeat = self._repeat(connection, identity, run_id, key, spelling)
            # With no result yet, the key's own run may be the holder, between two steps.
            return repeat if repeat and repeat.result is not None else Busy(lock)
        with ExitStack() as unless_held:
            unless_held.callback(lock.release)
            with self.database.transaction() as connection:
                if not lock.confirm(connection):
                    raise claim_lost(run_id)
                if repeat := self._repeat(connection, identity, run_id, key, spelling):
                    return repeat
                same = writes.c.identity == identity
                earlier = newest(self.database, connection, same, writes.c.effect == "unsettled")
                if earlier is None:
                    recent = same & (writes.c.changed > time.time() - window.total_seconds())
                    if key is None or siblings is not None:
                        _refuse_duplicate(connection, recent, siblings or ())
                    bound |= _disproved(newest(self.database, connection, recent, writes.c.key == key))
                    row = {"run_id": run_id, "identity": identity, "capability": capability, "key": key}
                    _begin_record(connection, row | sealed(self.database, run_id, {}, bound))
            unless_held.pop_all()
        if earlier is None:
            fault_point("claimed")
            return self._hold(lock, run_id, {}, bound)
        claim = self._hold(lock, earlier.run_id, dict(earlier.states), dict(earlier.notes))
        return Unsettled(claim, earlier.run_id, earlier.key, earlier.notes, earlier.states)

    def may_have_written(self, key: str | None, run_id: str = "") -> bool:
        with self.database.reading() as connection:
            return newest(self.database, connection, _of(key, run_id), writes.c.effect != "none") is not None

    def unsettled(self) -> list[UnsettledWrite]:
        """The writes that wait for a person, oldest first. Those of live runs are left out."""
        query = writes.select().where(writes.c.effect == "unsettled").order_by(writes.c.changed)
        with self.database.reading() as connection:
            rows = connection.execute(query).all()
        return [
            UnsettledWrite(
                row.run_id,
                row.capability,
                row.key,
                once_ended(row.states),
                datetime.fromtimestamp(row.changed, UTC),
            )
            for row in rows
            if not self._locks.is_held(row.identity)
        ]

    def resolve(self, run_id: str, made: bool) -> None:
        """Settle every uncertain step of a run on the word of a person who has looked in the app."""
        if isinstance(lock := self._locks.take(self._unsettled_record(run_id).identity, run_id), str):
            raise Stop("BUSY", f"Run {lock} is still working on this write. Wait for it to end.")
        try:
            record = self._unsettled_record(run_id)  # again, now that it cannot change
            claim = Claim(self.database, lock, run_id, record.states, record.notes)
            for step, state in record.states.items():
                if state == "uncertain":
                    claim.settle(step, "made" if made else "not_made")
        finally:
            lock.release()

    def grant(self, identity: str, digest: str, lifetime: timedelta) -> None:
        """Approve one write with these inputs by this version of the capability. Grants do not add up."""
        database = self.database
        expires = {"expires": database.now + lifetime.total_seconds()}
        grant = database.insert(approvals).values(identity=identity, digest=digest, **expires)
        with database.transaction() as connection:
            connection.execute(approvals.delete().where(approvals.c.expires <= database.now))
            connection.execute(
                grant.on_conflict_do_update(index_elements=["identity", "digest"], set_=expires)
            )

    def use_approval(self, identity: str, digest: str) -> bool:
        use = approvals.delete().where(
            approvals.c.identity == identity,
            approvals.c.digest == digest,
            approvals.c.expires > self.database.now,
        )
        with self.database.transaction() as connection:
            return connection.execute(use).rowcount == 1

    def _hold(self, lock: Lock | Lease, run_id: str, states: dict[int, str], notes: dict[str, Any]) -> Claim:
        claim = Claim(self.database, lock, run_id, states, notes)
        self._claims = {claim, *(each for each in self._claims if each.is_held)}
        return claim

    def _unsettled_record(self, run_id: str) -> Record:
        with self.database.reading() as connection:
            record = newest(self.database, connection, _of(None, run_id), writes.c.effect == "unsettled")
        if record is None:
            raise UsageError("NOT_UNSETTLED", f"Run {run_id!r} has no uncertain write. See `byrote runs`.")
        return record

    def _repeat(
        self, connection: Connection, identity: str, run_id: str, key: str | None, spelling: str | None
    ) -> Repeat | None:
        if (record := newest(self.database, connection, _of(key, run_id))) is None:
            return None
        if key and (record.identity != identity or record.notes.get(_SPELLING) != spelling):
            raise key_reused()
        refused = record.effect == "none" and (record.result or {}).get("status") == "outcome"
        if record.effect == "made" or refused:
            return Repeat(record.run_id, record.result, record.states)
        return None


def _refuse_duplicate(connection: Connection, recent: ColumnElement[bool], siblings: Container[str]) -> None:
    # Counted from the settling, so that a write found to be made days later is not then made again.
    made = select(writes.c.run_id, writes.c.key).where(recent, writes.c.effect == "made")
    for run_id, key in connection.execute(made.order_by(writes.c.changed.desc())).all():
        if key not in siblings:
            raise Stop(
                "DUPLICATE",
                f"Run {run_id} already made this write with the same inputs. "
                "To make it again, give a new idempotency key.",
            )


def _of(key: str | None, run_id: str) -> ColumnElement[bool]:
    return writes.c.run_id == run_id if key is None else writes.c.key == key


def _disproved(last_try: Record | None) -> dict[str, Any]:
    """The notes of an earlier try that was sent and then not found, for its retry to look again."""
    if last_try is None or last_try.effect != "none":
        return {}
    not_found = ((last_try.result or {}).get("error") or {}).get("code") == "NOT_MADE"
    notes = last_try.notes.get(DISPROVED) or (not_found and last_try.notes)
    return {DISPROVED: notes} if notes else {}


def _begin_record(connection: Connection, row: dict[str, Any]) -> None:
    """Add the run's record, in place of earlier tries that wrote nothing. Other keys stay bound."""
    replaced = or_(writes.c.key.is_(None), writes.c.key == row["key"])
    connection.execute(
        writes.delete().where(writes.c.identity == row["identity"], writes.c.effect == "none", replaced)
    )
    try:
        connection.execute(writes.insert(), row)
    except IntegrityError:  # a run with other inputs took the key at the same moment
        raise key_reused() from None
