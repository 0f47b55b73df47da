"""DBOS as byrote uses it: a queue for each app, with a partition for each tenant."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cached_property
from time import monotonic
from typing import Any

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from byrote.capability.profile import Pace
from byrote.service.fleet.signals import Change
from byrote.store.database import IDLE_SECONDS, Database

RUN, CALLBACK = "run", "callback"  # workflows
CHORES = "chores"  # the queue for all that is no run
_APPLICATION = "byrote"
_VERSION = "1"  # of the workflows' steps. Unpinned, an upgrade would strand what is queued
_POLL_SECONDS = 0.5


def queue_of(app: str) -> str:
    return f"app {app}"


class Queues:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_start: dict[str, float] = {}

    @cached_property
    def client(self) -> DBOSClient:
        return DBOSClient(
            system_database_engine=self._database.engine,
            system_database_url=self._url,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def enqueue(
        self, change: Change, workflow: str, id: str, *arguments: object, queue: str = CHORES, part: str = ""
    ) -> None:
        """With the rest of the change, or not at all. A known `id` adds nothing. Arguments stay in clear."""
        options: EnqueueOptions = {
            "workflow_name": workflow,
            "workflow_id": id,
            "queue_name": queue,
            "app_version": _VERSION,
        }
        if part:
            options["queue_partition_key"] = part
        self.client.enqueue_in_transaction(change.connection, options, *arguments)
        change.topics.append(queue)

    @asynccontextmanager
    async def launched(self, executor: str, takes_runs: bool) -> AsyncIterator[None]:
        """Async workflows run on the event loop that this is entered on."""
        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": executor,
                "system_database_url": self._url,
                "serializer": DBOSPortableJSONSerializer(),  # not pickle, which runs what it reads
                "sys_db_pool_size": 5,
                "sys_db_idle_transaction_timeout_sec": IDLE_SECONDS,
                "use_listen_notify": False,
                "scheduler_polling_interval_sec": 1,
                "log_level": "ERROR",
            }
        )
        if not takes_runs:
            DBOS.listen_queues([CHORES])
        try:
            DBOS.launch()
            yield
        finally:
            # A workflow that was taken just now fails to start, and is recovered like any other.
            DBOS.logger.setLevel(logging.CRITICAL)
            # DBOS ends the loop's own executor, and waits for threads that may be waiting for the loop.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
            await asyncio.to_thread(DBOS.destroy)

    def register_chores(self) -> None:
        DBOS.register_queue(CHORES, polling_interval_sec=_POLL_SECONDS, on_conflict="always_update")

    def register(self, app: str, pace: Pace, alone: bool, worker_sessions: int) -> None:
        """`alone` is for an app that allows each user one session."""
        # Before 3.42, SQLite tells DBOS the time in whole seconds. Its one worker paces itself instead.
        rates = (pace.runs_per_second, pace.total_runs_per_second)
        each, total = (_limiter(rate if self._database.is_shared else None) for rate in rates)
        most = pace.total_sessions or math.inf
        DBOS.register_queue(
            queue_of(app),
            global_concurrency=pace.total_sessions,
            partition_concurrency=1 if alone else int(min(pace.sessions, most)),
            worker_concurrency=int(min(worker_sessions, most)),
            limiter=total,
            partition_limiter=each,
            polling_interval_sec=min(
                [_POLL_SECONDS, *(rule["period"] / 4 for rule in (each, total) if rule)]
            ),
            on_conflict="always_update",
        )

    async def turn(self, app: str, pace: Pace) -> None:
        """Keeps to the app's total rate where its queue does not. The session pool keeps to a tenant's."""
        if pace.total_runs_per_second and not self._database.is_shared:
            start = max(monotonic(), self._next_start.get(app, 0))
            self._next_start[app] = start + 1 / pace.total_runs_per_second
            await asyncio.sleep(start - monotonic())

    @property
    def _url(self) -> str:
        return self._database.engine.url.render_as_string(hide_password=False)


def _limiter(per_second: float | None) -> Any:
    """A short period, so that the app sees an even flow and no bursts."""
    if per_second is None:
        return None
    limit = math.ceil(per_second / 5)
    return {"limit": limit, "period": limit / per_second}
