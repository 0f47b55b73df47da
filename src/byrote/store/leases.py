"""Locks that hold across machines. One lapses if its process dies or freezes, and is then fenced out."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread

from sqlalchemy import ColumnElement, Connection, Select, select

from byrote.errors import SetupError
from byrote.store.database import Database
from byrote.store.tables import leases, workers


def lapse_seconds() -> float:
    """How long a process may be silent before its work passes to another."""
    with suppress(ValueError):
        if 1 <= (seconds := float(os.environ.get("BYROTE_LAPSE_SECONDS", 20))) <= 3600:
            return seconds
    raise SetupError("BAD_SETTING", "BYROTE_LAPSE_SECONDS must be a number from 1 to 3600.")


def living_workers(database: Database) -> Select[str]:
    """The ids of the service's processes that have not lapsed."""
    return select(workers.c.id).where(workers.c.expires >= database.now)


def is_free(holder: ColumnElement[str], worker: str, database: Database) -> ColumnElement[bool]:
    """Whether `worker` may take a row, because no other that is alive holds it."""
    return holder.is_(None) | holder.not_in(living_workers(database).where(workers.c.id != worker))


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seconds = lapse_seconds()
        self._expiry = database.now + self._seconds
        self._tokens: set[str] = set()
        self._closed = Event()
        Thread(target=self._renew, name="leases", daemon=True).start()

    def take(self, name: str, holder: str) -> "Lease | str":
        """The lease, or else who has it."""
        if (other := self._take(name, token := secrets.token_hex(16), holder, self._expiry)) is not None:
            return other
        self._tokens.add(token)
        is_mine = (leases.c.name == name) & (leases.c.token == token)
        return Lease(self._database, is_mine, self._expiry, lambda: self._tokens.discard(token))

    def mark(self, name: str, seconds: float) -> bool:
        """Hold a name for a fixed time, whatever becomes of this process. False if it is held already."""
        return self._take(name, secrets.token_hex(16), "", self._database.now + seconds) is None

    def _take(self, name: str, token: str, holder: str, expires: ColumnElement[float]) -> str | None:
        database, mine = self._database, {"token": token, "holder": holder, "expires": expires}
        take = database.insert(leases).values(name=name, **mine)
        take = take.on_conflict_do_update(
            index_elements=["name"], set_=mine, where=leases.c.expires < database.now
        )
        with database.transaction() as connection:
            connection.execute(take)  # which locks the row, whether or not it changes it
            now = connection.execute(leases.select().where(leases.c.name == name)).one()
        return None if now.token == token else str(now.holder)

    def is_held(self, name: str) -> bool:
        held = select(1).where(leases.c.name == name, leases.c.expires >= self._database.now)
        with self._database.reading() as connection:
            return connection.scalar(held) is not None

    def close(self) -> None:
        self._closed.set()

    def _renew(self) -> None:
        while not self._closed.wait(self._seconds / 4):
            if tokens := list(self._tokens):
                with suppress(SetupError), self._database.transaction() as connection:
                    connection.execute(
                        leases.update().where(leases.c.token.in_(tokens)).values(expires=self._expiry)
                    )


@dataclass(frozen=True)
class Lease:
    _database: Database
    _is_mine: ColumnElement[bool]
    _expiry: ColumnElement[float]
    _stop_renewing: Callable[[], None]

    def confirm(self, connection: Connection) -> bool:
        """Whether it is still held. If so, it stays held until this transaction ends."""
        return (
            connection.execute(leases.update().where(self._is_mine).values(expires=self._expiry)).rowcount
            == 1
        )

    def release(self) -> None:
        self._stop_renewing()
        with suppress(SetupError), self._database.transaction() as connection:  # or it lapses
            connection.execute(leases.delete().where(self._is_mine))
