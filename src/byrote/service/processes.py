"""The service's two kinds of process. Each runs until SIGTERM or Ctrl-C, and then winds up."""

import asyncio
import gc
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from byrote.errors import SetupError, UsageError
from byrote.guard.policy import LOOPBACK
from byrote.service.automations.engine import joined, schedule
from byrote.service.callers import drafts
from byrote.service.callers.intake import Intake
from byrote.service.callers.keys import Keys
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.node import every
from byrote.service.fleet.served import Folder
from byrote.service.git.synced import Synced
from byrote.service.listening import listening_on
from byrote.store import URL_VARIABLE
from byrote.workspace.asynchronous import AsyncWorkspace

_COLLECT_EVERY = 5  # seconds


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    certificate: Path | None = None  # PEM, with its key
    behind_proxy: bool = False

    def __post_init__(self) -> None:
        if self.host not in LOOPBACK and not (self.certificate or self.behind_proxy):
            raise UsageError(
                "BAD_USAGE",
                f"Keys and records would reach {self.host} in clear. Give --certificate FILE, "
                "or --behind-proxy if a proxy in front has TLS.",
            )


class _Web(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """uvicorn would raise the signal again, and so end the process with writes in flight."""
        return nullcontext()


async def serve(
    workspace: AsyncWorkspace, address: Address, takes_runs: bool, announce: Callable[[str, str | None], None]
) -> None:
    """`announce` gets the service's address once it is ready, and the first key if one has just been made."""
    from byrote.service.api.app import application

    stopped, hub = _signalled(), Hub(workspace)
    if not takes_runs:
        _require_shared(hub)
    given = hub.settings.api_key
    served = Synced(hub) if hub.settings.git_url else Folder(hub)
    served.on_change.append(lambda revision: schedule(hub, revision))
    keys = Keys(hub.database, given.get_secret_value() if given else None)
    config = uvicorn.Config(
        application(Intake(served), keys),
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=3,
        ssl_certfile=address.certificate,
        server_header=False,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError):
        advice = "Give one PEM file with the certificate and its private key."
        raise SetupError("BAD_CERTIFICATE", f"{address.certificate} cannot be used. {advice}") from None
    with listening_on(address.host, address.port) as listener:
        async with joined(hub, takes_runs), asyncio.TaskGroup() as tasks:
            await asyncio.to_thread(served.refresh)
            refreshing = tasks.create_task(every(served.refresh_seconds, served.refresh))
            collecting = tasks.create_task(every(_COLLECT_EVERY, lambda: drafts.collect(served)))
            tasks.create_task((web := _Web(config)).serve([listener]))
            announce(_url(address, listener), keys.first())
            _tune()
            await stopped.wait()
            hub.closing = web.should_exit = True
            refreshing.cancel()
            collecting.cancel()


async def work(workspace: AsyncWorkspace, announce: Callable[[], None]) -> None:
    stopped, hub = _signalled(), Hub(workspace)
    _require_shared(hub)
    async with joined(hub, takes_runs=True):
        announce()
        _tune()
        await stopped.wait()


def _tune() -> None:
    gc.freeze()  # or each full collection walks every imported library, and stalls a run
    sys.setswitchinterval(0.0005)  # or a thread in a transaction waits 5 ms after each statement


def _require_shared(hub: Hub) -> None:
    if not hub.database.is_shared:
        raise UsageError(
            "BAD_USAGE", f"Separate workers need PostgreSQL. Set {URL_VARIABLE}, or use `byrote serve` alone."
        )


def _signalled() -> asyncio.Event:
    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    return stopped


def _url(address: Address, listener: socket.socket) -> str:
    host = f"[{address.host}]" if ":" in address.host else address.host
    return f"http{'s' * bool(address.certificate)}://{host}:{listener.getsockname()[1]}"
