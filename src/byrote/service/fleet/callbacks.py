"""Tells a caller's server that a run has ended: signed, to allowed hosts only, and until it has heard."""

import asyncio
import json
from datetime import UTC, datetime

from dbos import DBOS
from dbos import error as dbos_error

from byrote.errors import SetupError, Stop, UsageError
from byrote.guard.webhooks import post_once, private_address, signed_headers, signer
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.queues import CALLBACK
from byrote.service.fleet.settings import Settings

# 1 s, 3 s, 9 s and so on up to an hour apart: about a day in all.
RETRIES = {"interval_seconds": 1, "backoff_rate": 3, "max_interval_seconds": 3600, "max_attempts": 32}
_WITHIN = 15  # seconds


def check_settings(settings: Settings) -> None:
    if settings.callback_secret:
        signer(settings.callback_secret.get_secret_value())
    elif settings.callback_hosts:
        raise SetupError("BAD_SETTING", "Callbacks are signed, so set BYROTE_CALLBACK_SECRET as well.")


def allowed(url: str, settings: Settings) -> str:
    """A listed host with no port stands for its scheme's own port."""
    address = private_address(url)
    host = address.host_port_subcomponent
    if {host, f"{address.host_subcomponent}:{address.port}"}.isdisjoint(settings.callback_hosts):
        advice = "An administrator can add it to BYROTE_CALLBACK_HOSTS."
        raise UsageError("BAD_CALLBACK", f"Callbacks may not go to {host}. {advice}")
    return url


async def post(url: str, id: str, kind: str, data: object, settings: Settings) -> None:
    """Raises unless the receiver takes it. `id` is the same on each try, so that it can drop repeats."""
    body = json.dumps({"type": kind, "timestamp": datetime.now(UTC).isoformat(), "data": data})
    secret = settings.callback_secret.get_secret_value() if settings.callback_secret else ""
    headers = signed_headers(signer(secret), id, body)
    if cause := await post_once(allowed(url, settings), body, headers, _WITHIN):
        raise Stop("CALLBACK", f"The receiver {cause}.")


def define(hub: Hub) -> None:
    @DBOS.step(retries_allowed=True, durable_retries=True, **RETRIES)  # type: ignore[arg-type]
    async def deliver(run_id: str, status: str) -> None:
        run = await asyncio.to_thread(hub.runs.get, run_id)
        if run.status == status and run.order.callback_url:  # or its doubt has since been settled
            data = run.view().model_dump(mode="json", exclude={"callback"})
            await post(run.order.callback_url, f"{run_id}_{status}", "run.finished", data, hub.settings)
            await asyncio.to_thread(hub.runs.note, run_id, callback="delivered")

    @DBOS.workflow(name=CALLBACK, max_recovery_attempts=None)
    async def callback(run_id: str, status: str) -> None:
        try:
            await deliver(run_id, status)
        except dbos_error.DBOSMaxStepRetriesExceeded:
            await asyncio.to_thread(hub.runs.note, run_id, callback="failed")
