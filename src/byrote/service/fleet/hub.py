"""What the processes of one service share, through their database."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from time import monotonic
from typing import Protocol, TypeVar

from byrote.service.fleet.handoffs import Handoffs
from byrote.service.fleet.lessons import Lessons
from byrote.service.fleet.queues import Queues
from byrote.service.fleet.revisions import Revisions
from byrote.service.fleet.run import Run
from byrote.service.fleet.runs import Runs
from byrote.service.fleet.settings import Settings
from byrote.service.fleet.signals import Signals
from byrote.workspace.asynchronous import AsyncWorkspace

_FIRST_LOOK = 0.05  # seconds; the row may have changed just before the watch began


class _Ending(Protocol):
    @property
    def is_open(self) -> bool: ...


Row = TypeVar("Row", bound=_Ending)


class Hub:
    """Its parts block on the database, so async code calls them through `asyncio.to_thread`."""

    def __init__(self, workspace: AsyncWorkspace) -> None:
        self.settings = Settings.read()
        self.workspace = workspace
        self.ledger = workspace.replayer.ledger
        self.database = self.ledger.database
        self.signals = Signals(self.database)
        self.queues = Queues(self.database)
        self.revisions = Revisions(self.database)
        self.runs = Runs(self.database, self.signals, self.queues)
        self.handoffs = Handoffs(self.database, self.signals)
        self.lessons = Lessons(self.database)
        self.closing = False  # nobody is kept waiting any longer

    def follow(self, run: Run, seconds: float = float("inf")) -> AsyncGenerator[Run, None]:
        return self.changes(f"run {run.id}", run, partial(self.runs.get, run.id), seconds)

    async def changes(
        self, topic: str, row: Row, read: Callable[[], Row], seconds: float
    ) -> AsyncGenerator[Row, None]:
        """The row as it is, and again whenever it may have changed, until it ends or the time is up."""
        deadline = monotonic() + seconds
        with self.signals.watch(topic) as watch:
            yield row
            patience = _FIRST_LOOK
            while row.is_open and not self.closing and (left := deadline - monotonic()) > 0:
                await watch.wait(min(left, patience))
                patience = left
                yield (row := await asyncio.to_thread(read))

    async def wait(self, run: Run, seconds: float) -> Run:
        """Until it ends, or begins to wait for a person."""
        need = run.waiting_for
        async with aclosing(self.follow(run, seconds)) as states:
            async for run in states:
                if run.waiting_for not in (None, need):
                    break
                need = run.waiting_for
        return run
