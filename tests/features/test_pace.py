"""How hard the service works an app, as the app sees it."""

import time

import pytest

import byrote
from byrote.capability.profile import Pace
from tests.control.client import lookup
from tests.control.features import features_of

feature = features_of("service/fleet/queues.py", "service/fleet/worker.py", "service/served.py")


@pytest.fixture
def paced(service):
    """Adds the lookup again, in an app of its own with this pace."""
    added = []

    def add(name, **pace):
        with byrote.Workspace(service.workspace) as workspace:
            plan = workspace.library.plan("savings_balance")
            workspace.library.save_profile(
                plan.profile.model_copy(update={"name": name, "pace": Pace(**pace)})
            )
            workspace.library.add(plan.capability.model_copy(update={"name": name, "app": name}))
            workspace.approve(name)
        added.extend(
            [f"apps/{name}.yaml", f"capabilities/{name}/v1.yaml", f"capabilities/{name}/v1.approval"]
        )
        return lambda member, tenant: service.api.start(
            name, lookup(member)[1], tenant=tenant, engine="direct"
        )

    yield add
    service.write(dict.fromkeys(added))


def most_at_once(requests):
    return max(
        sum(other["began"] <= each["began"] < other["ended"] for other in requests) for each in requests
    )


def all_succeed(service, runs):
    return {service.api.ended(run)["status"] for run in runs} == {"success"}


@feature("pace.sessions")
def test_a_full_tenant_gets_no_more_sessions_and_holds_up_no_other(service):
    with service.app.holding("q=1051") as reached:
        runs = [service.api.start(*lookup("1051")) for _ in range(10)]
        reached(4)
        assert service.api.run(*lookup(), tenant="east")["status"] == "success"
        assert [service.api.look(run)["status"] for run in runs].count("queued") == 6
    assert all_succeed(service, runs) and most_at_once(service.app.requests("q=1051")) == 4


@feature("pace.total-sessions")
def test_tenants_share_an_apps_total_sessions(service, paced):
    start = paced("few_sessions", sessions=2, total_sessions=3)
    with service.app.holding("q=1052") as reached:
        runs = [start("1052", tenant) for tenant in ("default", "east") * 4]
        reached(3)
        assert service.api.look(runs[-1], wait=0.6)["status"] == "queued"
    assert all_succeed(service, runs) and most_at_once(service.app.requests("q=1052")) == 3
    for branch in ("/north/", "/east/"):
        assert most_at_once([each for each in service.app.requests("q=1052") if branch in each["line"]]) <= 2


@feature("pace.rate")
@pytest.mark.parametrize(
    ("limit", "tenants", "member"),
    [("runs_per_second", ["east"] * 2, "1053"), ("total_runs_per_second", ["default", "east"], "1055")],
)
def test_runs_reach_the_app_no_faster_than_its_rate(service, paced, limit, tenants, member):
    start, began = paced(limit, **{limit: 4}), time.time()
    assert all_succeed(service, [start(member, tenant) for tenant in tenants * 5])
    arrivals = [each["began"] - began for each in service.app.requests(f"q={member}")]
    # A slow machine only makes them later.
    assert len(arrivals) == 10 and all(seconds >= n / 4 - 0.01 for n, seconds in enumerate(arrivals))
