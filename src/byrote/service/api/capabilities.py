"""What can be run, and how its runs have gone."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from byrote.capability.library import Plan
from byrote.capability.schema import Input, Output
from byrote.service.agents import catalogue
from byrote.service.api.access import Name, Service, Who
from byrote.service.callers.keys import Caller
from byrote.store.tables import tallies

router = APIRouter(prefix="/v1", tags=["capabilities"])


class Offer(BaseModel):
    name: str
    version: int
    description: str | None
    app: str
    tenants: list[str]
    writes: bool
    inputs: dict[str, Input]
    outputs: dict[str, Output]
    outcomes: list[str]
    input_schema: dict[str, Any]


class Offers(BaseModel):
    capabilities: list[Offer]


class Tally(BaseModel):
    day: date = Field(description="In UTC.")
    capability: str
    tenant: str
    status: str
    runs: int
    drifted: int = Field(description="Runs in which a control was found changed.")
    seconds: float


class Trend(BaseModel):
    tallies: list[Tally]


@router.get("/capabilities")
def list_capabilities(caller: Who, service: Service) -> Offers:
    """The approved capabilities that this key covers."""
    return Offers(capabilities=[_offer(plan, caller) for plan in service.plans(caller)])


@router.get("/capabilities/{name}")
def get_capability(name: Name, caller: Who, service: Service) -> Offer:
    return _offer(service.plan(caller, name)[1], caller)


@router.get("/trend")
def get_trend(caller: Who, service: Service, days: Annotated[int, Query(ge=1, le=400)] = 30) -> Trend:
    """Ended runs, counted by day."""
    caller.require("operate")
    since = f"{datetime.now(UTC) - timedelta(days=days - 1):%Y-%m-%d}"
    query = tallies.select().where(tallies.c.day >= since, caller.covering(tallies))
    with service.hub.database.reading() as connection:
        rows = connection.execute(query.order_by(*tallies.primary_key)).mappings()
        return Trend(tallies=[Tally(**row) for row in rows])


def _offer(plan: Plan, caller: Caller) -> Offer:
    capability = plan.capability
    return Offer(
        name=capability.name,
        version=capability.version,
        description=capability.description,
        app=capability.app,
        tenants=[tenant for tenant in plan.profile.tenants if caller.covers(capability.name, tenant)],
        writes=bool(capability.write_steps),
        inputs=capability.inputs,
        outputs=capability.outputs,
        outcomes=list(dict.fromkeys(outcome.code for outcome in capability.outcomes)),
        input_schema=catalogue.input_schema(capability, with_key=False, files_inline=True),
    )
