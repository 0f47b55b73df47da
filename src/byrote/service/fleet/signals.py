"""Tells every process that a row has changed. A signal only saves waiting: whoever listens also looks."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, func, select

from byrote.store.database import Database

_CHANNEL = "byrote"
_LOOK_EVERY = 1.0  # seconds


@dataclass
class Change:
    connection: Connection
    topics: list[str] = field(default_factory=list)  # signalled once it is committed


class Watch:
    def __init__(self) -> None:
        self._woken = asyncio.Event()

    def wake(self, *_: object) -> None:
        self._woken.set()

    async def wait(self, seconds: float = _LOOK_EVERY) -> None:
        """Returns on a signal since the last call, and anyway when it is time to look."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _LOOK_EVERY)):
                await self._woken.wait()
        self._woken.clear()


class Signals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._name = secrets.token_hex(8)
        self._listeners: defaultdict[str, list[Callable[[], object]]] = defaultdict(list)
        self._loop: asyncio.AbstractEventLoop | None = None

    @contextmanager
    def change(self, *topics: str) -> Iterator[Change]:
        """A transaction, from any thread."""
        with self._database.transaction() as connection:
            yield (change := Change(connection, list(topics)))
            if self._database.is_shared and change.topics:
                connection.execute(select(func.pg_notify(_CHANNEL, "\n".join([self._name, *change.topics]))))
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._hear, change.topics)

    def on(self, topic: str, listener: Callable[[], object]) -> None:
        self._listeners[topic].append(listener)

    @contextmanager
    def watch(self, topic: str) -> Iterator[Watch]:
        self.on(topic, (watch := Watch()).wake)
        try:
            yield watch
        finally:
            self._listeners[topic].remove(watch.wake)
            if not self._listeners[topic]:
                del self._listeners[topic]

    async def listen(self) -> None:
        """Runs until it is cancelled."""
        self._loop = asyncio.get_running_loop()
        while self._database.is_shared:
            import psycopg

            url = self._database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(url, autocommit=True) as connection:
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    async for notice in connection.notifies():
                        sender, *topics = notice.payload.split("\n")
                        if sender != self._name:
                            self._hear(topics)
            await asyncio.sleep(_LOOK_EVERY)

    def _hear(self, topics: list[str]) -> None:
        for topic in topics:
            for listener in self._listeners.get(topic, ()):
                listener()
