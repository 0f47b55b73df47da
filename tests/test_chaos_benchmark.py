from benchmarks.chaos import measure


def test_no_run_is_lost_or_written_twice_while_workers_are_killed_and_frozen():
    report = measure(runs=120, seed=3)
    harms = ("lost", "written twice", "wrong answers", "false successes", "false failures")
    assert {name: report[name] for name in harms} == dict.fromkeys(harms, 0)
    assert report["writes made"] and report.get("kills", 0) + report.get("freezes", 0)
