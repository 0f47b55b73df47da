"""A seeded slice of the fault benchmark, and a check that its judge can say no."""

from decimal import Decimal

from benchmarks.faults import MUST_BE_ZERO, judged, measure, trials
from byrote.ledger.faults import FAULT_POINTS
from byrote.practice import PASSWORD
from byrote.practice.bank import BUSINESS_DAY, Transfer


def test_a_kill_at_each_named_point_and_a_retry_make_one_write_at_most(monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    direct = [trial for trial in trials(304, seed=1) if trial.engine == "direct"]
    by_point = {trial.detail: trial for trial in direct if trial.kind == "point"}
    report = measure([*by_point.values(), *[trial for trial in direct if trial.kind == "server"][:6]])
    assert report["wrong"] == []
    assert report["total"]["killed"] == len(FAULT_POINTS)
    assert report["total"]["made"] > 0


def test_the_judge_counts_each_kind_of_harm():
    trial = next(trials(1, seed=0))._replace(read_back=True)
    stray = [Transfer("R1", BUSINESS_DAY, "1020", "Savings", "Checking", Decimal(1), "")] * 2
    denied = {"status": "failure", "writes": [{"effect": "not_made"}]}
    claimed = {"status": "success", "writes": [{"effect": "verified"}]}
    counts = judged(trial, [(denied, stray), (claimed, stray)], stray)
    assert [counts[name] for name in MUST_BE_ZERO] == [1, 1, 1, 1]
