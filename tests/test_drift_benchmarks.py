import json

from benchmarks import drift, relocation
from byrote.practice import PASSWORD
from byrote.practice.mutate import MUTATIONS, mutate, targets_exist


def test_a_seed_gives_one_redesign_that_knows_whether_its_targets_exist():
    assert mutate(3, MUTATIONS, "lookup") == mutate(3, MUTATIONS, "lookup") != mutate(4, MUTATIONS, "lookup")
    assert not targets_exist(mutate(3, MUTATIONS, "lookup"), "lookup")
    assert targets_exist(mutate(3, MUTATIONS[:-1], "lookup"), "lookup")


def test_a_slice_of_the_drift_benchmark(tmp_path, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
    runs = list(drift.trials(tmp_path, range(36), "direct"))
    report = drift.summary(runs)
    assert {name for run in runs for name in run.mutations} == set(MUTATIONS)
    assert report["wrong"] == 0, report["faults"]
    assert report["success"] >= 0.9, report["faults"]
    assert {run.verdict for run in runs if not run.exists} == {"stopped"}


def link(place, text, path):
    xpath = f"/html[1]/body[1]/a[{place}]"
    return {"tag": "a", "href": f"https://shop.test/{path}", "text": text, "xpath": xpath, "id_xpath": xpath}


def test_relocation_counts_right_wrong_and_refused(tmp_path, monkeypatch, capsys):
    after = [link(1, "Basket", "cart"), link(2, "Help", "help"), link(3, "Jobs", "careers")]
    cases = [
        {"before": link(2, "Cart", "cart"), "right": [0]},
        {"before": link(1, "Help", "help"), "right": [1]},
        {"before": link(3, "Work here", "work"), "right": [2]},
        {"before": link(4, "Jobs", "careers"), "right": [1]},  # labelled wrongly, to be counted as wrong
    ]
    file = tmp_path / "cases.jsonl"
    file.write_text(json.dumps({"site": "shop", "after": after, "cases": cases}))
    monkeypatch.setattr("sys.argv", ["relocation.py", str(file), "--json"])
    relocation.main()
    report = json.loads(capsys.readouterr().out)
    assert (report["right"], report["wrong"], report["refused_when_gone"]) == (0.5, 0.25, 0.75)
