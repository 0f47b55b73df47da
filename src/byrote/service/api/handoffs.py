"""Watch and work a stuck run's live session."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel

from byrote.console.stream import events
from byrote.service.api.access import Name, Service, Who
from byrote.service.api.runs import STREAM
from byrote.service.callers.handoffs import Lent, waiting
from byrote.session.operator import Command

router = APIRouter(prefix="/v1/handoffs", tags=["handoffs"])


def _lent(run_id: Name, caller: Who, service: Service) -> Lent:
    return Lent(service, caller, run_id)


Open = Annotated[Lent, Depends(_lent)]


class HandoffList(BaseModel):
    handoffs: list[dict[str, Any]]


@router.get("")
def list_handoffs(caller: Who, service: Service) -> HandoffList:
    return HandoffList(handoffs=waiting(service, caller))


@router.get("/{run_id}")
async def get_handoff(lent: Open) -> dict[str, Any]:
    """Why it stopped, who has control, and what they have done."""
    return lent.post.state


@router.post("/{run_id}")
async def command_handoff(command: Command, lent: Open) -> dict[str, Any]:
    """`take` gives the lease that every other command carries."""
    return await lent.perform(command)


@router.get("/{run_id}/picture", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def get_handoff_picture(lent: Open) -> Response:
    return Response(await lent.picture(), media_type="image/jpeg")


@router.get("/{run_id}/live", **STREAM)
async def follow_handoff(lent: Open) -> StreamingResponse:
    """Server-sent events: each new `state`, and each new `frame` as a JPEG in base64."""
    return EventSourceResponse(events(lent.views()), headers={"X-Accel-Buffering": "no"})
