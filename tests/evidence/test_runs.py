from datetime import date, timedelta

import pytest

from byrote.errors import UsageError
from byrote.evidence import RunStore
from byrote.evidence.runs import new_run_id
from byrote.guard.redact import Redactor


@pytest.fixture
def store(tmp_path):
    return RunStore(tmp_path / "runs")


def test_a_run_reads_back_redacted_and_owner_only(store, tmp_path):
    redactor = Redactor()
    redactor.add_secret("pw", "hunter22")
    log = store.start("replay", "balance", redactor)
    log.event("step", number=1, text="Type hunter22", ms=4.5, type="fill")
    log.finish("failure", outputs={"card": "4111111111111111"}, error={"code": "TIMEOUT"})
    run = store.load(log.run_id)
    assert (run.name, run.status, run.code) == ("balance", "failure", "TIMEOUT")
    assert run.events[0].fields == {"number": 1, "text": "Type {pw}", "ms": 4.5, "type": "fill"}
    assert run.result["outputs"] == {"card": "••••1111"}
    assert redactor.private(log.run_id) == log.run_id
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


def test_a_torn_record_is_an_interrupted_run(store, tmp_path):
    log = store.start("replay", "pay", Redactor())
    log.event("write", step=3, state="sending")
    log.flush()
    with next(tmp_path.rglob("*.jsonl")).open("a") as file:
        file.write('{"type":"fini')
    assert [event.type for event in store.load(log.run_id).events] == ["write"]
    assert [run.status for run in store.list(5)] == ["unfinished"]


def test_listing_is_newest_first_and_filters_by_name(store):
    assert store.list(5) == []
    logs = [store.start("replay", name, Redactor()) for name in "abab"]
    for log in logs:
        log.finish("success")
    assert [run.run_id for run in store.list(3)] == [log.run_id for log in logs[:0:-1]]
    assert [run.run_id for run in store.list(5, name="a")] == [logs[2].run_id, logs[0].run_id]


@pytest.mark.parametrize("run_id", ["", "../other", "a\0", "20200101T000000_000000_abcdef01"])
def test_unknown_ids_are_usage_errors(store, run_id):
    with pytest.raises(UsageError):
        store.load(run_id)


def test_pruning_deletes_only_old_days(store, tmp_path):
    store.start("teach", "a", Redactor()).finish("success")
    for name in ("20200101", "2020-notes"):
        (tmp_path / "runs" / name).mkdir()
    store.prune()
    assert not (tmp_path / "runs" / "20200101").exists()
    assert (tmp_path / "runs" / "2020-notes").exists()
    assert len(store.list(5)) == 1


def test_downloads_go_with_their_records_and_a_longer_keeping_is_remembered(store, tmp_path):
    day = f"{date.today() - timedelta(days=60):%Y%m%d}"
    old = [tmp_path / "runs" / day, tmp_path / "downloads" / f"{day}T000000_000000_abcdef01"]
    others = [tmp_path / "downloads" / name for name in (new_run_id("a"), "2020 statements")]
    for folder in (*old, *others):
        folder.mkdir(parents=True)
    RunStore(tmp_path / "runs", keep_days=365).prune()
    store.prune()
    assert all(folder.exists() for folder in old)
    (tmp_path / "runs/keep-days").unlink()
    store.prune()
    assert [folder for folder in (*old, *others) if folder.exists()] == others
