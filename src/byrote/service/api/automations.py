"""Automations, their firings and their key-value stores, for operators."""

import asyncio
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select

from byrote.capability import schema
from byrote.errors import ByroteError, Stop
from byrote.service.api.access import Name, Service, Who
from byrote.service.api.runs import Before, Evidence, Limit, Wait
from byrote.service.automations.definition import Automation
from byrote.service.automations.deliveries import LARGEST
from byrote.service.automations.firings import Firing, Trigger
from byrote.service.automations.state import UNDER_WAY
from byrote.service.automations.triggers import Triggers
from byrote.store.tables import firings

router = APIRouter(prefix="/v1", tags=["automations"])
_DISPATCH = {"type": "object", "properties": {"event": {}}, "additionalProperties": False}


async def _triggers(service: Service) -> Triggers:
    return Triggers(service.served)


async def _event(request: Request) -> bytes:
    """Raw, since that is what is signed, and since FastAPI would round its numbers."""
    body = bytearray()
    async for chunk in request.stream():
        if len(body := body + chunk) > LARGEST:
            raise Stop("TOO_LARGE", f"An event may have {LARGEST:,} bytes. Send less.")
    return bytes(body)


Automations = Annotated[Triggers, Depends(_triggers)]
RawEvent = Annotated[bytes, Depends(_event)]


class Entry(BaseModel):
    name: str
    description: str = ""
    enabled: bool = False
    trigger: Trigger | None = None
    cron: str | None = None
    time_zone: str | None = None
    next_at: datetime | None = None
    hook: str | None = None
    scheme: str | None = None
    capability: str | None = None
    prompt: str | None = None
    tools: list[str] = []
    tenant: str | None = None
    error: str | None = Field(description="What is wrong with its file, or what this server lacks for it.")
    last: Firing | None


class Entries(BaseModel):
    automations: list[Entry]


class FiringPage(BaseModel):
    firings: list[Firing] = Field(description="Newest first.")
    next: str | None = Field(description="Pass it as `before` for the next page.")


class State(BaseModel):
    values: dict[str, Any]


class NewState(BaseModel):
    model_config = ConfigDict(extra="forbid")

    values: dict[schema.Name, Annotated[str, Field(max_length=LARGEST)]]


class Token(BaseModel):
    token: str


@router.get("/automations")
def list_automations(caller: Who, triggers: Automations) -> Entries:
    return Entries(automations=[_entry(triggers, *each) for each in triggers.listed(caller).items()])


@router.get("/automations/{name}")
def get_automation(name: Name, caller: Who, triggers: Automations) -> Entry:
    return _entry(triggers, name, triggers.one(caller, name))


@router.post(
    "/automations/{name}/firings",
    responses={202: {"model": Firing, "description": "Not ended yet."}},
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": _DISPATCH}}}},
)
async def dispatch_automation(
    name: Name,
    caller: Who,
    triggers: Automations,
    response: Response,
    body: RawEvent,
    wait: Wait = 0,
    idempotency_key: Annotated[str | None, Header(description="A known key gives its firing.")] = None,
) -> Firing:
    """Fire it now, whatever its trigger. The event passes no filter."""
    firing = await asyncio.to_thread(triggers.dispatch, caller, name, body, idempotency_key)
    firing = await triggers.firings.wait(firing, wait)
    response.status_code = 202 if firing.is_open else 200
    response.headers["Location"] = f"/v1/firings/{firing.id}"
    return firing.view()


@router.get("/automations/{name}/firings")
def list_firings(
    name: Name,
    caller: Who,
    triggers: Automations,
    before: Before = None,
    limit: Limit = 50,
) -> FiringPage:
    triggers.one(caller, name)
    older = [firings.c.id < before] if before else []
    found = triggers.firings.find(firings.c.automation == name, *older, limit=limit + 1)
    page = [firing.view() for firing in found[:limit]]
    return FiringPage(firings=page, next=page[-1].id if len(found) > limit else None)


@router.get("/firings/{firing_id}")
async def get_firing(firing_id: Name, caller: Who, triggers: Automations, wait: Wait = 0) -> Firing:
    firing = await asyncio.to_thread(triggers.firing, caller, firing_id)
    return (await triggers.firings.wait(firing, wait)).view()


@router.get("/firings/{firing_id}/evidence")
def get_firing_evidence(firing_id: Name, caller: Who, triggers: Automations, service: Service) -> Evidence:
    """What a prompt's model said and called. Each run has evidence of its own."""
    return Evidence(records=service.hub.runs.artifacts.records(triggers.firing(caller, firing_id).id))


@router.post("/firings/{firing_id}/token")
def get_firing_token(firing_id: Name, caller: Who, triggers: Automations) -> Token:
    """For /kv/, and only while this firing is under way."""
    caller.require("call")
    if not (firing := triggers.firing(caller, firing_id)).is_open:
        raise Stop(
            "ENDED", "The firing has ended, and its token with it. Read the automation's state instead."
        )
    return Token(token=triggers.firings.states.token(firing.id))


@router.get("/automations/{name}/state")
def get_state(name: Name, caller: Who, triggers: Automations, service: Service) -> State:
    first = automation.state if isinstance(automation := triggers.one(caller, name), Automation) else {}
    with service.hub.database.reading() as connection:
        return State(values=first | triggers.firings.states.read(connection, name))


@router.put("/automations/{name}/state", status_code=204)
def set_state(name: Name, state: NewState, caller: Who, triggers: Automations, service: Service) -> None:
    """Replace all that is stored, as when a cursor must be moved."""
    caller.require("admin")
    triggers.one(caller.model_copy(update={"scopes": ["operate"]}), name)
    with service.hub.database.transaction() as connection:
        triggers.firings.states.change(connection, name, lambda _: state.values)
        if connection.scalar(select(1).where(firings.c.automation == name, UNDER_WAY).limit(1)):
            raise Stop("BUSY", "A firing is under way. Let it end, or disable the automation first.")


def _entry(triggers: Triggers, name: str, automation: Automation | ByroteError) -> Entry:
    last = next((firing.view() for firing in triggers.firings.find(firings.c.automation == name)), None)
    if isinstance(automation, ByroteError):
        return Entry(name=name, error=automation.message, last=last)
    hook = automation.webhook
    return Entry(
        **automation.model_dump(include=set(Entry.model_fields)),
        name=name,
        trigger="cron" if automation.cron else "webhook" if hook else "manual",
        next_at=automation.next_tick(),
        hook=hook and f"/hooks/{name}",
        scheme=hook and hook.scheme,
        error=triggers.lack(automation),
        last=last,
    )
