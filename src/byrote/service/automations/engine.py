"""Automations on DBOS: its schedules tick, its queues order the firings, and its recovery resumes them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from dbos import DBOS
from dbos import error as dbos_error

from byrote.errors import SetupError
from byrote.service.automations.definition import Automation, automations_of
from byrote.service.automations.firings import FIRE, IN_TURN, NOTIFY, TOGETHER, Firings, Underway
from byrote.service.automations.performance import Performance
from byrote.service.fleet import callbacks, node
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.queues import CHORES
from byrote.service.fleet.revisions import Revision
from byrote.service.fleet.worker import outside_workflow
from byrote.service.log import log
from byrote.store.tables import firings

_TICK = "tick"  # a workflow
_AT_ONCE = {IN_TURN: 1, TOGETHER: 20}  # firings of one automation
_AGAIN_SECONDS = 1
_PRUNE_EVERY = 3600  # seconds


@asynccontextmanager
async def joined(hub: Hub, takes_runs: bool) -> AsyncIterator[None]:
    """A process of the service. One that takes runs takes firings too."""
    engine = Engine(hub)
    async with node.joined(hub, takes_runs):
        for queue, most in _AT_ONCE.items():
            await DBOS.register_queue_async(
                queue, partition_concurrency=most, polling_interval_sec=0.5, on_conflict="always_update"
            )
            if takes_runs:
                hub.signals.on(queue, partial(engine.wake, queue))
        pruning = asyncio.create_task(node.every(_PRUNE_EVERY, engine.prune))
        try:
            yield
        finally:
            hub.closing = True
            pruning.cancel()


def schedule(hub: Hub, revision: Revision) -> None:
    """Make DBOS's schedules those of this revision."""
    client, defined = hub.queues.client, automations_of(revision).items()
    timed = {name: each for name, each in defined if isinstance(each, Automation) and each.enabled}
    wanted: dict[str, Any] = {
        name: {"schedule": each.cron, "cron_timezone": each.time_zone, "context": _timing(name, each)}
        for name, each in timed.items()
        if each.cron
    }
    for broken in (each for _, each in defined if not isinstance(each, Automation)):
        log.warning("%s", broken)
    shared = {"workflow_name": _TICK, "queue_name": CHORES}
    client.apply_schedules([entry | shared | {"schedule_name": name} for name, entry in wanted.items()])
    for known in client.list_schedules(workflow_name=_TICK):
        if known["schedule_name"] not in wanted:
            client.delete_schedule(known["schedule_name"])


def _timing(name: str, automation: Automation) -> list[str]:
    return [name, automation.cron or "", automation.time_zone]


def tick_identity(automation: Automation, at: datetime) -> str:
    """When clocks go back, DBOS ticks at both 01:30s. For a schedule that names its hours they are one."""
    local = at.astimezone(ZoneInfo(automation.time_zone))
    hourly = (automation.cron or "").split()[-4] in ("*", "*/1", "0-23")
    return (local if hourly else local.replace(tzinfo=None)).isoformat()


class Engine:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._firings = hub, Firings(hub)
        self._held: set[str] = set()

        @DBOS.step(retries_allowed=True, max_attempts=8)
        async def accept(timing: list[str], at: str) -> None:
            await asyncio.to_thread(self._tick, timing, datetime.fromisoformat(at))

        @DBOS.workflow(name=_TICK, max_recovery_attempts=None)
        async def tick(at: object, timing: list[str]) -> None:
            await accept(timing, str(at))

        @DBOS.workflow(name=FIRE, max_recovery_attempts=None)
        async def fire(id: str, queue: str) -> None:
            if task := asyncio.current_task():  # which ends once DBOS has freed this firing's place
                task.add_done_callback(lambda _: self.wake(queue))
            await outside_workflow(self._carry(id))

        @DBOS.step(retries_allowed=True, durable_retries=True, **callbacks.RETRIES)  # type: ignore[arg-type]
        async def tell(id: str) -> None:
            (firing,) = await asyncio.to_thread(self._firings.find, firings.c.id == id)
            notify = (await asyncio.to_thread(self._automation, firing)).notify
            assert notify is not None
            data = firing.view().model_dump(mode="json", exclude={"notice"})
            kind = "automation.changed" if firing.changes else "automation.finished"
            await callbacks.post(notify.url, id, kind, data, hub.settings)
            await asyncio.to_thread(self._firings.note, id, "delivered")

        @DBOS.workflow(name=NOTIFY, max_recovery_attempts=None)
        async def notify(id: str) -> None:
            try:
                await tell(id)
            except dbos_error.DBOSMaxStepRetriesExceeded:
                await asyncio.to_thread(self._firings.note, id, "failed")

    def wake(self, queue: str) -> None:
        if not self._hub.closing:
            DBOS.wake_queue(queue)

    def prune(self) -> None:
        if newest := self._hub.revisions.newest():
            self._firings.prune(list(automations_of(newest[0])))

    def _tick(self, timing: list[str], at: datetime) -> None:
        """A schedule may tick once more after it has been changed."""
        name = timing[0]
        if newest := self._hub.revisions.newest():
            automation = automations_of(newest[0]).get(name)
            if (
                isinstance(automation, Automation)
                and automation.enabled
                and _timing(name, automation) == timing
            ):
                self._firings.add(
                    name, automation, newest[0].id, ("cron", tick_identity(automation, at)), at=at
                )

    def _automation(self, firing: Underway) -> Automation:
        automation = automations_of(self._hub.revisions.open(firing.revision))[firing.automation]
        if not isinstance(automation, Automation):
            raise SetupError(
                "BAD_FILE", f"This worker cannot read it. Is it as new as the server? {automation}"
            )
        return automation

    async def _carry(self, id: str) -> None:
        """The workflow outlasts the firing, so that whichever worker dies, DBOS still has it to recover."""
        while True:
            if not self._hub.closing and id not in self._held:
                # Whatever went wrong, a firing left open would hold up every later tick.
                (ended,) = await asyncio.gather(self._try(id), return_exceptions=True)
                if ended is True:
                    return
                if isinstance(ended, BaseException) and not self._hub.closing:
                    trace = None if isinstance(ended, SetupError) else ended
                    log.warning("Firing %s must wait. %s", id, ended, exc_info=trace)
            await asyncio.sleep(_AGAIN_SECONDS)

    async def _try(self, id: str) -> bool:
        self._held.add(id)
        try:
            if (firing := await asyncio.to_thread(self._firings.begin, id, DBOS.executor_id)) is None:
                found = await asyncio.to_thread(self._firings.find, firings.c.id == id)
                return not any(each.is_open for each in found)
            await Performance(self._hub, firing, await asyncio.to_thread(self._automation, firing)).make()
            return True
        finally:
            self._held.remove(id)
