"""Where a worker and a server meet during a handoff. Workers open no port, so all of it is rows."""

import secrets
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select

from byrote.service.fleet.run import Run
from byrote.service.fleet.signals import Signals
from byrote.session.operator import Json
from byrote.store.database import Database
from byrote.store.leases import living_workers
from byrote.store.tables import handoffs, letters, runs

WATCH_SECONDS = 5.0  # that pictures are relayed after a page last asked for them
LETTER_SECONDS = 120.0


@dataclass(frozen=True)
class Post:
    """An open handoff. Its `address` is new each time, so no command outlives the screen it was for."""

    run_id: str
    tenant: str
    address: str
    state: Json
    frame: bytes


def new_address() -> str:
    return secrets.token_hex(12)


class Handoffs:
    """Signals go to `handoff RUN_ID` for what is shown, and to an address for its letters and watchers."""

    def __init__(self, database: Database, signals: Signals) -> None:
        self._database, self._signals, self._vault = database, signals, database.vault
        held = (runs.c.id == handoffs.c.run_id) & (runs.c.attempt == handoffs.c.attempt)
        self._is_live = held & runs.c.worker.in_(living_workers(database))

    # What a worker does

    def open(self, run: Run, address: str, state: Json) -> None:
        row = {"address": address, "run_id": run.id, "attempt": run.attempt, "watched_until": 0}
        with self._signals.change(f"handoff {run.id}") as change:
            change.connection.execute(handoffs.insert(), row | self._sealed(address, state=state))

    def show(self, run: Run, address: str, **parts: Json | bytes) -> None:
        """`parts` are a new `state`, a new `frame`, or both."""
        with self._signals.change(f"handoff {run.id}") as change:
            update = handoffs.update().where(handoffs.c.address == address)
            change.connection.execute(update, self._sealed(address, **parts))

    def is_watched(self, address: str) -> bool:
        watched = (handoffs.c.address == address) & (handoffs.c.watched_until > self._database.now)
        with self._database.reading() as connection:
            return connection.scalar(select(1).where(watched)) is not None

    def close(self, run: Run, address: str) -> None:
        with self._signals.change(f"handoff {run.id}") as change:
            change.connection.execute(handoffs.delete().where(handoffs.c.address == address))

    # What a server does

    def find(self, *conditions: ColumnElement[bool], frames: bool = False) -> list[Post]:
        """Oldest first. The conditions are on `runs`."""
        columns = [
            handoffs.c.run_id,
            runs.c.tenant,
            handoffs.c.address,
            handoffs.c.state,
            *[handoffs.c.frame] * frames,
        ]
        query = select(*columns).where(self._is_live, *conditions).order_by(handoffs.c.run_id)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return [
            Post(
                row.run_id,
                row.tenant,
                row.address,
                self._vault.open_json(row.state, f"state of {row.address}"),
                self._vault.open(row.frame, f"frame of {row.address}") if frames and row.frame else b"",
            )
            for row in rows
        ]

    def watch(self, address: str) -> None:
        update = handoffs.update().where(handoffs.c.address == address)
        with self._signals.change(address) as change:
            change.connection.execute(update.values(watched_until=self._database.now + WATCH_SECONDS))

    # What both do

    def send(self, address: str, letter: Json) -> None:
        content = self._vault.seal_json(letter, f"letter to {address}")
        row = {"address": address, "content": content, "sent": self._database.now}
        with self._signals.change(address) as change:
            change.connection.execute(letters.insert().values(id=new_address(), **row))

    def receive(self, address: str) -> list[Json]:
        """Each letter is read once, and is then gone."""
        here = letters.c.address == address
        with self._database.reading() as connection:
            if connection.scalar(select(1).where(here).limit(1)) is None:
                return []
        with self._database.transaction() as connection:
            rows = connection.execute(letters.delete().where(here).returning(letters)).all()
        rows = sorted(rows, key=lambda row: row.sent)
        return [self._vault.open_json(row.content, f"letter to {address}") for row in rows]

    def sweep(self) -> None:
        """Drop what a dead process has left."""
        with self._database.transaction() as connection:
            held = select(1).where(runs.c.id == handoffs.c.run_id, runs.c.attempt == handoffs.c.attempt)
            connection.execute(handoffs.delete().where(~held.where(runs.c.worker.is_not(None)).exists()))
            connection.execute(letters.delete().where(letters.c.sent < self._database.now - LETTER_SECONDS))

    def _sealed(self, address: str, **parts: Json | bytes) -> dict[str, bytes | None]:
        vault = self._vault
        return {
            name: vault.seal_json(part, f"{name} of {address}")
            if isinstance(part, dict)
            else (part and vault.seal(part, f"{name} of {address}")) or None
            for name, part in parts.items()
        }
