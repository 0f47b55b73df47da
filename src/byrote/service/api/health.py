"""For load balancers and Prometheus."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel
from sqlalchemy import func, select

from byrote.errors import SetupError
from byrote.service.api.access import Service, Who
from byrote.service.callers.keys import Caller
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import OPEN
from byrote.service.fleet.watchdog import living
from byrote.store.tables import runs, tallies, writes

router = APIRouter(tags=["health"])
_COUNTERS = {
    "runs": ("byrote_runs", "Runs that have ended."),
    "drifted": ("byrote_drifted_runs", "Runs in which a control was found changed."),
    "seconds": ("byrote_run_seconds", "Time that ended runs took on their workers."),
}


class Health(BaseModel):
    status: str = "ok"


@router.get("/healthz")
async def get_health() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
def get_readiness(service: Service) -> Health:
    """The database answers, and a worker is alive."""
    try:
        workers = living(service.hub.database)
    except SetupError:  # whose message names the database, and this needs no key
        raise SetupError("NOT_READY", "The database does not answer. See the server's log.") from None
    if not any(workers.values()):
        raise SetupError("NOT_READY", "No worker is alive. Start one with `byrote worker`.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(caller: Who, service: Service) -> Response:
    """Of the whole service, whichever process is asked."""
    caller.require("operate")
    (registry := CollectorRegistry()).register(_Metrics(service.hub, caller))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _Metrics(Collector):
    def __init__(self, hub: Hub, caller: Caller) -> None:
        self._database, self._caller = hub.database, caller

    def collect(self) -> Iterator[Metric]:
        labels = ["capability", "tenant", "status"]
        group = [tallies.c[label] for label in labels]
        sums = [func.sum(tallies.c[column]).label(column) for column in _COUNTERS]
        state = func.coalesce(runs.c.waiting_for, runs.c.status)
        open_runs = select(state, func.count()).where(runs.c.status.in_(OPEN), self._caller.covering(runs))
        with self._database.reading() as connection:
            ended = connection.execute(
                select(*group, *sums).where(self._caller.covering(tallies)).group_by(*group)
            ).all()
            unfinished = {row[0]: row[1] for row in connection.execute(open_runs.group_by(state))}
            unsettled = connection.scalar(select(func.count()).where(writes.c.effect == "unsettled"))
        for column, (name, text) in _COUNTERS.items():
            counter = CounterMetricFamily(name, text, labels=labels)
            for row in ended:
                counter.add_metric(row[: len(labels)], float(getattr(row, column)))
            yield counter
        gauge = GaugeMetricFamily("byrote_open_runs", "Runs that have not ended.", labels=["state"])
        for name in ("queued", "running", "approval", "handoff"):
            gauge.add_metric([name], unfinished.get(name, 0))
        yield gauge
        yield GaugeMetricFamily("byrote_unsettled_writes", "Writes in flight or in doubt.", unsettled or 0)
        yield GaugeMetricFamily("byrote_workers", "Workers alive.", sum(living(self._database).values()))
