"""Decides, across processes and crashes, whether a write may go ahead."""

import hmac
import json
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, or_
from sqlalchemy.exc import IntegrityError

from byrote.errors import SetupError, Stop, UsageError
from byrote.guard.private import private_dir, write_private
from byrote.ledger.claim import DISPROVED, Busy, Claim, Repeat, Unsettled, once_ended
from byrote.ledger.faults import fault_point
from byrote.ledger.locks import Locks
from byrote.store.database import Database
from byrote.store.tables import approvals, hash_key, writes

_MAX_KEY = 255
_SPELLING = "spelling"  # among a record's notes


@dataclass(frozen=True)
class UnsettledWrite:
    run_id: str
    capability: str
    key: str | None
    states: dict[int, str]
    since: datetime


class Ledger:
    """Every process that shares a database must share `state_dir`, which holds the locks."""

    def __init__(self, state_dir: Path, url: str | None = None) -> None:
        self._database = Database(private_dir(state_dir), url)
        self._locks = Locks(state_dir / "claims")
        self._claims: dict[str, Claim] = {}
        self._hash_key = self._load_hash_key(state_dir / "ledger.key")

    def close(self) -> None:
        for claim in list(self._claims.values()):
            claim.release()
        self._database.close()

    def identity(self, place: str, capability: str, inputs: Mapping[str, str]) -> str:
        """A keyed hash, since inputs such as account numbers are few enough to guess from a plain one."""
        described = json.dumps([place, capability, sorted(inputs.items())])
        return hmac.new(self._hash_key, described.encode(), "sha256").hexdigest()

    def claim(
        self,
        identity: str,
        *,
        capability: str,
        run_id: str,
        key: str | None,
        window: timedelta,
        spelling: str | None = None,
    ) -> Claim | Repeat | Unsettled | Busy:
        """`spelling` tells apart inputs that share an identity. A key is bound to it as well."""
        bound: dict[str, Any] = {_SPELLING: spelling} if key and spelling else {}
        if key is not None and not (0 < len(key) <= _MAX_KEY and key.isprintable()):
            raise UsageError("BAD_KEY", f"An idempotency key is 1 to {_MAX_KEY} printable characters.")
        if (holder := self._locks.take(identity, run_id)) is not None:
            with self._database.transaction() as connection:
                repeat = _repeat(connection, identity, key, spelling)
            # With no result yet, the key's own run may be the holder, between two steps.
            return repeat if repeat and repeat.result is not None else Busy(holder)
        with ExitStack() as unless_held:
            unless_held.callback(self._locks.release, identity)
            with self._database.transaction() as connection:
                if repeat := _repeat(connection, identity, key, spelling):
                    return repeat
                earlier = _find(connection, writes.c.identity == identity, writes.c.effect == "unsettled")
                if earlier is None:
                    if key is None:
                        _refuse_duplicate(connection, identity, window)
                    bound |= _disproved(connection, identity, key, window)
                    _begin_record(connection, identity, capability, run_id, key, bound)
            unless_held.pop_all()
        if earlier is None:
            fault_point("claimed")
            return self._hold(identity, run_id, {}, bound)
        states, notes = once_ended(earlier["states"]), earlier["notes"]
        claim = self._hold(identity, earlier["run_id"], dict(states), dict(notes))
        return Unsettled(claim, earlier["run_id"], earlier["key"], notes, states)

    def may_have_written(self, key: str) -> bool:
        with self._database.transaction() as connection:
            return _find(connection, writes.c.key == key, writes.c.effect != "none") is not None

    def unsettled(self) -> list[UnsettledWrite]:
        """The writes that wait for a person, oldest first. Those of live runs are left out."""
        query = writes.select().where(writes.c.effect == "unsettled").order_by(writes.c.changed)
        with self._database.transaction() as connection:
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
        identity = self._unsettled_record(run_id)["identity"]
        if (holder := self._locks.take(identity, run_id)) is not None:
            raise Stop("BUSY", f"Run {holder} is still working on this write. Wait for it to end.")
        try:
            record = self._unsettled_record(run_id)  # again, now that it cannot change
            states = once_ended(record["states"])
            claim = Claim(self._database, lambda: None, run_id, states, record["notes"])
            for step, state in states.items():
                if state == "uncertain":
                    claim.settle(step, "made" if made else "not_made")
        finally:
            self._locks.release(identity)

    def grant(self, identity: str, digest: str, lifetime: timedelta) -> None:
        """Approve one write with these inputs by this version of the capability. Grants do not add up."""
        now = time.time()
        same = (approvals.c.identity == identity) & (approvals.c.digest == digest)
        approval = {"identity": identity, "digest": digest, "expires": now + lifetime.total_seconds()}
        with self._locks.gate(), self._database.transaction() as connection:
            connection.execute(approvals.delete().where(same | (approvals.c.expires <= now)))
            connection.execute(approvals.insert(), approval)

    def use_approval(self, identity: str, digest: str) -> bool:
        use = approvals.delete().where(
            approvals.c.identity == identity, approvals.c.digest == digest, approvals.c.expires > time.time()
        )
        with self._database.transaction() as connection:
            return connection.execute(use).rowcount == 1

    def _hold(self, identity: str, run_id: str, states: dict[int, str], notes: dict[str, Any]) -> Claim:
        def release() -> None:
            del self._claims[identity]
            self._locks.release(identity)

        claim = self._claims[identity] = Claim(self._database, release, run_id, states, notes)
        return claim

    def _unsettled_record(self, run_id: str) -> RowMapping:
        with self._database.transaction() as connection:
            record = _find(connection, writes.c.run_id == run_id, writes.c.effect == "unsettled")
        if record is None:
            raise UsageError("NOT_UNSETTLED", f"Run {run_id!r} has no uncertain write. See `byrote runs`.")
        return record

    def _load_hash_key(self, path: Path) -> bytes:
        """Under another key every earlier write would look new, so a mismatch is refused."""
        with self._locks.gate(), self._database.transaction() as connection:
            expected = connection.scalar(hash_key.select().with_only_columns(hash_key.c.fingerprint))
            if expected is None:
                write_private(path, os.urandom(32))
                with path.open("r+b") as file:
                    os.fsync(file)
            key = path.read_bytes() if path.exists() else b""
            fingerprint = hmac.new(key, b"fingerprint", "sha256").hexdigest()
            if expected is None:
                connection.execute(hash_key.insert(), {"id": 1, "fingerprint": fingerprint})
        if expected not in (None, fingerprint):
            self._database.close()
            raise SetupError(
                "LEDGER_KEY",
                f"{path} is not the key that this database's writes were recorded with. "
                "Restore that file, or use the state folder that belongs to the database.",
            )
        return key


def _find(connection: Connection, *conditions: ColumnElement[bool]) -> RowMapping | None:
    query = writes.select().where(*conditions).order_by(writes.c.changed.desc()).limit(1)
    return connection.execute(query).mappings().first()


def _repeat(connection: Connection, identity: str, key: str | None, spelling: str | None) -> Repeat | None:
    record = None if key is None else _find(connection, writes.c.key == key)
    if record is None:
        return None
    if record["identity"] != identity or record["notes"].get(_SPELLING) != spelling:
        raise _key_reused()
    refused = record["effect"] == "none" and (record["result"] or {}).get("status") == "outcome"
    if record["effect"] == "made" or refused:
        return Repeat(record["run_id"], record["result"], once_ended(record["states"]))
    return None


def _refuse_duplicate(connection: Connection, identity: str, window: timedelta) -> None:
    # Counted from the settling, so that a write found to be made days later is not then made again.
    recent = writes.c.changed > time.time() - window.total_seconds()
    if made := _find(connection, writes.c.identity == identity, writes.c.effect == "made", recent):
        raise Stop(
            "DUPLICATE",
            f"Run {made['run_id']} already made this write with the same inputs. "
            "To make it again, give a new idempotency key (--key).",
        )


def _disproved(connection: Connection, identity: str, key: str | None, window: timedelta) -> dict[str, Any]:
    """The notes of an earlier try that was sent and then not found, for its retry to look again."""
    recent = writes.c.changed > time.time() - window.total_seconds()
    record = _find(connection, writes.c.identity == identity, writes.c.key == key, recent)
    if record is None or record["effect"] != "none":
        return {}
    not_found = ((record["result"] or {}).get("error") or {}).get("code") == "NOT_MADE"
    notes = record["notes"].get(DISPROVED) or (not_found and record["notes"])
    return {DISPROVED: notes} if notes else {}


def _begin_record(
    connection: Connection,
    identity: str,
    capability: str,
    run_id: str,
    key: str | None,
    notes: dict[str, Any],
) -> None:
    """Add the run's record, in place of earlier tries that wrote nothing. Other keys stay bound."""
    replaced = or_(writes.c.key.is_(None), writes.c.key == key)
    connection.execute(
        writes.delete().where(writes.c.identity == identity, writes.c.effect == "none", replaced)
    )
    record = {"run_id": run_id, "identity": identity, "capability": capability, "key": key}
    try:
        connection.execute(
            writes.insert(), record | {"effect": "none", "states": {}, "notes": notes, "changed": time.time()}
        )
    except IntegrityError:  # a run with other inputs took the key at the same moment
        raise _key_reused() from None


def _key_reused() -> UsageError:
    return UsageError("KEY_REUSED", "This idempotency key was used with other inputs. Use a new key.")
