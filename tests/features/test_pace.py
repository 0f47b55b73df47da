"""How hard the service works an app, as the app sees it."""

import time

import pytest

from tests.control.client import ending, lookup
from tests.control.features import features_of

feature = features_of("service/fleet/queues.py", "service/fleet/worker.py", "service/fleet/served.py")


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
def test_tenants_share_an_apps_total_sessions(service, variant):
    start = variant(profile={"pace": {"sessions": 2, "total_sessions": 3}})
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
def test_runs_reach_the_app_no_faster_than_its_rate(service, variant, limit, tenants, member):
    start, began = variant(profile={"pace": {limit: 4}}), time.time()
    assert all_succeed(service, [start(member, tenant) for tenant in tenants * 5])
    arrivals = [each["began"] - began for each in service.app.requests(f"q={member}")]
    # A slow machine only makes them later.
    assert len(arrivals) == 10 and all(seconds >= n / 4 - 0.01 for n, seconds in enumerate(arrivals))


@feature("pace.wrong-password", files=["service/fleet/accounts.py", "session/account.py"])
def test_a_wrong_password_is_tried_once_between_all_the_workers(service, variant):
    start = variant(
        profile={"tenants": {"east": {"url": service.app.url("east"), "secrets": {"password": "hook"}}}}
    )
    refused = service.app.bank("east")["sign_ins"].count(False)
    runs = [start("1009", "east") for _ in range(8)]
    assert {ending(service.api.ended(run)) for run in runs} == {("failure", "SIGN_IN_FAILED")}
    assert service.app.bank("east")["sign_ins"].count(False) == refused + 1
