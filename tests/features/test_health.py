"""What an administrator and a monitor can see."""

from prometheus_client.parser import text_string_to_metric_families

from tests.control.client import lookup, transfer
from tests.control.features import features_of

feature = features_of("service/api/health.py", "service/fleet/runs.py")


def metrics(service):
    families = text_string_to_metric_families(service.api.get("/metrics").text)
    return {
        " ".join([sample.name, *(value for _, value in sorted(sample.labels.items()))]): sample.value
        for family in families
        for sample in family.samples
    }


@feature("health.alive", "GET /healthz", "GET /readyz")
def test_health_and_readiness_need_no_key(service):
    assert [service.client().json("GET", path) for path in ("/healthz", "/readyz")] == [{"status": "ok"}] * 2


@feature("health.metrics", "GET /metrics")
def test_metrics_count_the_runs_of_every_worker(service):
    before = metrics(service)
    for tenant in ("east", "east", "south"):
        service.api.run(*lookup(), tenant=tenant)
    waiting = service.api.run("transfer", transfer("150.00"))
    after = metrics(service)
    service.api.act(waiting, "cancel")
    for name, growth in {
        "byrote_runs_total savings_balance success east": 2,
        "byrote_drifted_runs_total savings_balance success east": 0,
        "byrote_drifted_runs_total savings_balance success south": 1,
        "byrote_open_runs approval": 1,
    }.items():
        assert after[name] - before.get(name, 0) == growth, name
    assert after["byrote_workers"] == (len(service.workers) or 1)


@feature("health.trend", "GET /v1/trend", files=["service/api/capabilities.py"])
def test_the_trend_counts_runs_and_drift(service):
    def totals():
        south = [row for row in service.api.json("GET", "/v1/trend")["tallies"] if row["tenant"] == "south"]
        return sum(row["runs"] for row in south), sum(row["drifted"] for row in south)

    runs, drifted = totals()
    service.api.run(*lookup(), tenant="south")
    assert totals() == (runs + 1, drifted + 1)
