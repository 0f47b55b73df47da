"""All that waits for a person, and their answers."""

import asyncio
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from byrote.service.api.access import Name, Service, Who
from byrote.service.api.runs import Wait
from byrote.service.callers import drafts, handoffs
from byrote.service.callers.drafts import Draft
from byrote.service.callers.intake import Intake, seen_by
from byrote.service.callers.keys import Caller
from byrote.service.fleet.run import RunView
from byrote.service.fleet.upkeep import settle_doubts
from byrote.store.tables import runs

router = APIRouter(prefix="/v1", tags=["inbox"])


class Approval(BaseModel):
    run_id: str
    capability: str
    tenant: str
    caller: str
    where: str
    inputs: dict[str, str] = Field(description="Sensitive ones too, since they are what is approved.")
    text: str
    since: datetime


class Doubt(BaseModel):
    run_id: str
    capability: str
    since: datetime
    run: RunView | None = Field(description="None for a write that was made outside the service.")


class Inbox(BaseModel):
    approvals: list[Approval] = Field(description="For the scope approve. The newest 200.")
    uncertain: list[Doubt] = Field(description="For the scope operate.")
    handoffs: list[dict[str, Any]] = Field(description="For the scope operate.")
    drafts: list[Draft] = Field(description="For the scope approve.")


class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    digest: str = Field(description="The draft's, as the inbox gave it.")


class Finding(BaseModel):
    model_config = ConfigDict(extra="forbid")

    made: StrictBool = Field(description="What a person found on looking in the app.")


@router.get("/inbox")
def get_inbox(caller: Who, service: Service) -> Inbox:
    caller.require("approve", "operate")
    asked = service.hub.runs.awaiting_approval(seen_by(caller)) if "approve" in caller.scopes else []
    return Inbox(
        approvals=[
            Approval(
                run_id=run.id,
                capability=run.capability,
                tenant=run.tenant,
                caller=run.caller,
                where=run.order.where,
                inputs=run.order.inputs,
                text=run.question.text,
                since=datetime.fromtimestamp(run.created, UTC),
            )
            for run in asked
        ],
        uncertain=_doubts(caller, service) if "operate" in caller.scopes else [],
        handoffs=handoffs.waiting(service, caller) if "operate" in caller.scopes else [],
        drafts=drafts.drafts(service.served, caller) if "approve" in caller.scopes else [],
    )


@router.post("/drafts/{name}/approve", status_code=204)
def approve_draft(name: Name, review: Review, caller: Who, service: Service) -> None:
    """Put the newest version to use, if it is still exactly what was reviewed."""
    drafts.approve(service.served, caller, name, review.digest)


@router.post("/runs/{run_id}/approve")
async def approve_run(run_id: Name, caller: Who, service: Service, wait: Wait = 0) -> RunView:
    """Let a waiting write go ahead. A caller cannot approve its own."""
    run = await asyncio.to_thread(service.answer, caller, run_id, True)
    return (await service.hub.wait(run, wait)).view()


@router.post("/runs/{run_id}/deny")
def deny_run(run_id: Name, caller: Who, service: Service) -> RunView:
    return service.answer(caller, run_id, False).view()


@router.post("/runs/{run_id}/resolve", status_code=204)
def resolve_run(run_id: Name, finding: Finding, caller: Who, service: Service) -> None:
    """Settle an uncertain write. Its run then has the result that was found."""
    caller.require("operate")
    if caller.is_limited:
        service.run(caller, run_id)
    service.hub.ledger.resolve(run_id, finding.made)
    settle_doubts(service.hub)


def _doubts(caller: Caller, service: Intake) -> list[Doubt]:
    writes = service.hub.ledger.unsettled()
    ids = [write.run_id for write in writes]
    known = {
        run.id: run for run in service.hub.runs.find(runs.c.id.in_(ids), seen_by(caller), limit=len(ids))
    }
    return [
        Doubt(run_id=write.run_id, capability=write.capability, since=write.since, run=run and run.view())
        for write in writes
        # An open run is being recovered, and may yet settle its own write.
        if (not run.is_open if (run := known.get(write.run_id)) else not caller.is_limited)
    ]
