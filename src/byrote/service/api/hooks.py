"""The two doors that take no API key: a webhook's signature opens one, and a firing's token the other."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from byrote.errors import UsageError
from byrote.service.api.access import Name, Service
from byrote.service.api.automations import Automations, RawEvent
from byrote.service.automations.deliveries import LARGEST

router = APIRouter(tags=["automations"])
_bearer = HTTPBearer(auto_error=False, scheme_name="FiringToken")


async def _token(given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    return given.credentials if given else ""


Token = Annotated[str, Depends(_token)]
Key = Annotated[str, Path(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")]


class Receipt(BaseModel):
    status: Literal["accepted", "duplicate", "ignored"]
    firing_id: str | None
    challenge: str | None = Field(None, description="Slack's, when it verifies the address.")


class Value(BaseModel):
    value: Any


class NewValue(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: str = Field(max_length=LARGEST)


@router.post("/hooks/{name}", response_model=Receipt, response_model_exclude_unset=True)
def deliver_event(name: Name, request: Request, body: RawEvent, triggers: Automations) -> Receipt | Response:
    """Answered once the firing is stored, without waiting for it."""
    delivery, firing, is_new = triggers.deliver(name, request.headers, body)
    if delivery.challenge is not None:
        return Receipt(status="ignored", firing_id=None, challenge=delivery.challenge)
    if delivery.is_form and delivery.hook.scheme == "slack":
        return Response()  # Slack would show a body to whoever typed the command
    status: Any = "accepted" if is_new else "duplicate" if firing else "ignored"
    return Receipt(status=status, firing_id=firing and firing.id)


@router.get("/kv/{key}")
def get_value(key: Key, token: Token, triggers: Automations, service: Service) -> Value:
    states = triggers.firings.states
    with service.hub.database.transaction() as connection:
        values = states.read(connection, states.opened_by(connection, token))
    if key not in values:
        raise UsageError("UNKNOWN_VALUE", f"Nothing is stored as {key!r}. Set it first.")
    return Value(value=values[key])


@router.put("/kv/{key}", status_code=204)
def set_value(key: Key, new: NewValue, token: Token, triggers: Automations, service: Service) -> None:
    states = triggers.firings.states
    with service.hub.database.transaction() as connection:
        states.change(connection, states.opened_by(connection, token), lambda old: old | {key: new.value})


@router.delete("/kv/{key}", status_code=204)
def delete_value(key: Key, token: Token, triggers: Automations, service: Service) -> None:
    states = triggers.firings.states
    with service.hub.database.transaction() as connection:
        name = states.opened_by(connection, token)
        states.change(connection, name, lambda old: {each: old[each] for each in old if each != key})
