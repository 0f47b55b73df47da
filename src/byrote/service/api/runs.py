"""Start, follow, cancel and list runs, and fetch what they left."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, Field

from byrote import evidence
from byrote.capability.schema import Slug
from byrote.errors import UsageError
from byrote.evidence.runs import RUN_ID
from byrote.evidence.walkthrough import walkthrough
from byrote.ledger.ledger import key_reused
from byrote.service.api.access import Name, Service, Who
from byrote.service.callers.intake import Start, seen_by
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import Run, RunStatus, RunView
from byrote.store.tables import runs

router = APIRouter(prefix="/v1", tags=["runs"])
Wait = Annotated[
    float, Query(ge=0, le=3600, description="Seconds to wait for it to end, or to come to need a person.")
]
Before = Annotated[str | None, Query(pattern=f"^{RUN_ID}$")]
Limit = Annotated[int, Query(ge=1, le=200)]
# With EventSourceResponse as its class, a route must be a generator, and can no longer refuse.
STREAM: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {"text/event-stream": {}}}},
}


class RunPage(BaseModel):
    runs: list[RunView] = Field(description="Newest first, without outputs or steps.")
    next: str | None = Field(description="Pass it as `before` for the next page.")


class Evidence(BaseModel):
    records: list[evidence.Run] = Field(
        description="One for each attempt, and for each capability it called."
    )


@router.post(
    "/capabilities/{name}/runs", responses={202: {"model": RunView, "description": "Not ended yet."}}
)
async def start_run(
    name: Name,
    caller: Who,
    service: Service,
    response: Response,
    start: Start | None = None,
    wait: Wait = 0,
    idempotency_key: Annotated[str | None, Header(description="A known key gives its run.")] = None,
) -> RunView:
    """Start a run of the newest approved version."""
    run = await asyncio.to_thread(service.start, caller, name, start or Start(), idempotency_key)
    run = await service.hub.wait(run, wait)
    if run.result and run.result.error and run.result.error.code == "KEY_REUSED":  # outside the service
        raise key_reused()
    response.status_code = 202 if run.is_open else 200
    response.headers["Location"] = f"/v1/runs/{run.id}"
    return run.view()


@router.get("/runs")
def list_runs(
    caller: Who,
    service: Service,
    capability: Slug | None = None,
    tenant: Slug | None = None,
    status: RunStatus | None = None,
    before: Before = None,
    limit: Limit = 50,
) -> RunPage:
    """The caller's own runs or, with the scope approve or operate, everyone's."""
    given = {"capability": capability, "tenant": tenant, "status": status}
    conditions = [runs.c[column] == value for column, value in given.items() if value]
    older = [runs.c.id < before] if before else []
    found = service.hub.runs.find(seen_by(caller), *conditions, *older, limit=limit + 1)
    return RunPage(
        runs=[run.view().model_copy(update={"outputs": {}, "steps": []}) for run in found[:limit]],
        next=found[limit - 1].id if len(found) > limit else None,
    )


@router.get("/runs/{run_id}")
async def get_run(run_id: Name, caller: Who, service: Service, wait: Wait = 0) -> RunView:
    run = await asyncio.to_thread(service.run, caller, run_id)
    return (await service.hub.wait(run, wait)).view()


@router.get("/runs/{run_id}/events", **STREAM)
async def follow_run(
    run_id: Name, caller: Who, service: Service, last_event_id: Annotated[int, Header(ge=0)] = 0
) -> StreamingResponse:
    """Server-sent events: a `phase` for each thing that has happened, and last the `result`."""
    run = await asyncio.to_thread(service.run, caller, run_id)
    return EventSourceResponse(_events(service.hub, run, last_event_id), headers={"X-Accel-Buffering": "no"})


@router.post("/runs/{run_id}/cancel")
async def cancel_run(run_id: Name, caller: Who, service: Service, wait: Wait = 0) -> RunView:
    """A run whose write has left is seen through. Its result tells what happened."""
    run = await asyncio.to_thread(service.cancel, caller, run_id)
    return (await service.hub.wait(run, wait)).view()


@router.get("/runs/{run_id}/evidence")
def get_evidence(run_id: Name, caller: Who, service: Service) -> Evidence:
    return Evidence(records=service.hub.runs.artifacts.records(service.run(caller, run_id).id))


@router.get("/runs/{run_id}/walkthrough", response_class=HTMLResponse)
def get_walkthrough(run_id: Name, caller: Who, service: Service) -> str:
    """The last attempt, as one page."""
    if not (record := service.hub.runs.artifacts.last_record(service.run(caller, run_id).id)):
        raise UsageError("UNKNOWN_RECORD", "No worker has recorded anything of this run.")
    return walkthrough(record)


@router.get(
    "/runs/{run_id}/files/{output}",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def get_file(run_id: Name, output: Name, caller: Who, service: Service) -> Response:
    """A file that the run fetched from the app."""
    if not (file := service.hub.runs.artifacts.file(service.run(caller, run_id).id, output)):
        raise UsageError("UNKNOWN_FILE", f"The run has no file for an output named {output!r}.")
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file[0])}"}
    return Response(file[1], headers=saved_as, media_type="application/octet-stream")


async def _events(hub: Hub, run: Run, sent: int) -> AsyncIterator[bytes]:
    async for now in hub.follow(run):
        yield b"".join(
            format_sse_event(event="phase", id=str(number), data_str=json.dumps(phase))
            for number, phase in enumerate(now.phases[sent:], sent + 1)
        ) or format_sse_event(comment="waiting")
        sent = max(sent, len(now.phases))
        if not now.is_open:
            yield format_sse_event(event="result", data_str=now.view().model_dump_json())
