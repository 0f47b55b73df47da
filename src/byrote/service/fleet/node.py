"""One process of the service, from joining the others to leaving them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from dbos import DBOS
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError

from byrote.errors import ByroteError, SetupError
from byrote.service.fleet import callbacks, upkeep
from byrote.service.fleet.accounts import SharedAccount
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.queues import CHORES
from byrote.service.fleet.watchdog import Watchdog
from byrote.service.fleet.worker import Worker
from byrote.service.log import log

_PRUNE_EVERY = 3600  # seconds


@asynccontextmanager
async def joined(hub: Hub, takes_runs: bool) -> AsyncIterator[None]:
    """Any other workflows must be defined before this is entered."""
    callbacks.check_settings(hub.settings)
    watchdog = Watchdog(hub, takes_runs)
    worker = Worker(hub, watchdog.id)
    callbacks.define(hub)
    async with AsyncExitStack() as stack:
        if leases := hub.ledger.leases:
            vault, pool = hub.database.vault, hub.workspace.replayer.pool
            pool.new_account = lambda who: SharedAccount(leases, vault.fingerprint(*who))
        else:
            _be_alone(hub, stack)
        watchdog.join()
        stack.callback(_logged, watchdog.leave)
        await stack.enter_async_context(hub.queues.launched(watchdog.id, takes_runs))
        await asyncio.to_thread(hub.queues.register_chores)
        worker.hear_of(CHORES)
        for queue in await DBOS.list_queues_async() if takes_runs else ():
            worker.hear_of(queue.name)
        for work in (
            hub.signals.listen(),
            every(watchdog.period, watchdog.beat),
            every(watchdog.period, watchdog.recover),
            every(watchdog.period, lambda: upkeep.settle_doubts(hub)),
            every(watchdog.period, lambda: upkeep.lapse_approvals(hub)),
            every(watchdog.period, hub.handoffs.sweep),
            every(_PRUNE_EVERY, lambda: upkeep.prune(hub)),
        ):
            stack.callback(asyncio.create_task(work).cancel)
        stack.push_async_callback(worker.drain)
        yield


async def every(seconds: float, chore: Callable[[], object]) -> None:
    """Do blocking work now and then, whatever became of it the last time."""
    while True:
        await asyncio.to_thread(_logged, chore)
        await asyncio.sleep(seconds)


def _logged(chore: Callable[[], object]) -> None:
    try:
        chore()
    except (ByroteError, SQLAlchemyError, OSError) as error:
        log.warning("%s", error)


def _be_alone(hub: Hub, stack: AsyncExitStack) -> None:
    try:
        stack.enter_context(FileLock(hub.database.state_dir / "serve.lock", timeout=2, mode=0o600))
    except Timeout:
        raise SetupError(
            "ALREADY_SERVING", "This workspace is being served already. More processes need PostgreSQL."
        ) from None
