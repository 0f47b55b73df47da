"""Takes runs from the queues, and stays with each one until it has ended, here or elsewhere."""

import asyncio
import contextvars
from collections.abc import Coroutine
from itertools import count
from typing import Any, TypeVar

from dbos import DBOS

from byrote.errors import SetupError
from byrote.service.fleet.attempt import Attempt
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.queues import RUN
from byrote.service.log import log

T = TypeVar("T")
_AGAIN_SECONDS = 0.5
_GRACE_SECONDS = 10  # for runs under way, when the worker is told to stop


def outside_workflow(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """DBOS allows a workflow's own body only deterministic work. This is for work that is safe to repeat."""
    return asyncio.create_task(work, context=contextvars.Context())


class Worker:
    def __init__(self, hub: Hub, id: str) -> None:
        self._hub, self._id = hub, id
        self._attempts: dict[str, Attempt | None] = {}
        self._queues: set[str] = set()
        self._stopping = False

        @DBOS.workflow(name=RUN, max_recovery_attempts=None)
        async def run(run_id: str, round: int, queue: str) -> None:
            if task := asyncio.current_task():  # which ends once DBOS has freed this run's place
                task.add_done_callback(lambda _: self._wake(queue))
            await outside_workflow(self._carry(run_id, round))

    def hear_of(self, queue: str) -> None:
        """Take from this queue at once from now on, instead of at its next poll."""
        if queue not in self._queues:
            self._queues.add(queue)
            self._hub.signals.on(queue, lambda: self._wake(queue))

    def _wake(self, queue: str) -> None:
        if not self._stopping:
            self.hear_of(queue)
            DBOS.wake_queue(queue)

    async def drain(self) -> None:
        """Begin nothing more. What is under way may end, and a write that has left always does."""
        self._stopping = True
        if self._attempts:
            log.warning("Stopping, once the runs under way (%d) have ended.", len(self._attempts))
        for tenth in count():
            if not self._attempts:
                return
            if tenth >= _GRACE_SECONDS * 10:
                for attempt in filter(None, self._attempts.values()):
                    attempt.abandon()
            await asyncio.sleep(0.1)

    async def _carry(self, run_id: str, round: int) -> None:
        """The workflow outlasts the run, so that whichever worker dies, DBOS still has it to recover."""
        while True:
            try:
                if not self._stopping and run_id not in self._attempts and await self._try(run_id, round):
                    return
            except SetupError as error:
                log.warning("Run %s must wait. %s", run_id, error.message)
            await asyncio.sleep(_AGAIN_SECONDS)

    async def _try(self, run_id: str, round: int) -> bool:
        runs = self._hub.runs
        self._attempts[run_id] = None
        try:
            if (run := await asyncio.to_thread(runs.begin, run_id, round, self._id)) is None:
                return not await asyncio.to_thread(runs.is_due, run_id, round)
            attempt = self._attempts[run_id] = Attempt(self._hub, run)
            return await attempt.make()
        finally:
            del self._attempts[run_id]
