"""Where the served files come from."""

from fastapi import APIRouter

from byrote.service.api.access import Service, Who
from byrote.service.fleet.served import Source

router = APIRouter(prefix="/v1", tags=["sync"])


@router.get("/sync")
def get_sync(caller: Who, service: Service) -> Source:
    caller.require("operate", "admin")
    return service.served.source


@router.post("/sync")
def sync_now(caller: Who, service: Service) -> Source:
    """Pull now. If that fails the answer says why, and the last good state is still served."""
    caller.require("admin")
    service.served.refresh(at_once=True)
    return service.served.source
