"""The proving tools themselves."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from sqlalchemy.exc import DBAPIError

from byrote.practice import PASSWORD
from tests.control import features, results
from tests.control.command import main
from tests.control.processes import ROOT, Process
from tests.control.stack import Stack
from tests.postgres import fresh_database


@pytest.fixture
def control(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BYROTE_CONTROL_HOME", str(tmp_path / "home"))

    def run(*arguments, exits=0):
        code, printed = main(list(arguments)), capsys.readouterr().out
        assert code == exits, printed
        return json.loads(printed)

    yield run
    main(["stop"])


@pytest.mark.xdist_group("own-sqlite")
def test_the_command_launches_drives_restarts_and_stops_a_service(control, tmp_path):
    assert control("doctor", exits=3)["blocked"]
    launched, stack = control("launch"), Stack.open(tmp_path / "home")
    assert (
        "running" in control("launch", exits=1)["error"] and control("doctor")["checks"]["lookup"] == "pass"
    )

    body = json.dumps({"inputs": {"member_id": "1003", "amount": "1.00", "memo": PASSWORD}})
    run_id = control("api", "POST", "/v1/capabilities/transfer/runs", body)["body"]["run_id"]
    assert control("run", "wait", run_id)["run"]["inputs"]["memo"] == "***"
    assert control("api", "POST", "/v1/keys", '{"name": "new"}', "--scope", "admin")["body"]["key"] == "***"
    assert control("api", "GET", "/v1/me", "--scope", "none", exits=1)["status"] == 401
    control("api", "GET", stack.app.url(), exits=2)
    for scheme in ("hmac", "standard", "slack"):
        assert control("event", "send", scheme)["body"]["status"] == "accepted"
        for how in ("tampered", "aged", "unsigned"):
            assert control("event", "send", scheme, "--how", how)["status"] >= 400
    assert len(control("state")["transfers"]["default"]) == 1
    assert "readonly" in control("state", "DELETE FROM runs", exits=1)["error"]
    assert "sealed" in control("state", "SELECT request FROM runs")["rows"][0]["request"]

    restarted = control("restart", "--hard", "--rotate", "encryption")
    assert restarted["processes"]["server"]["pid"] != launched["processes"]["server"]["pid"]
    assert control("api", "GET", f"/v1/runs/{run_id}") and len(control("logs")["logs"]) == 3
    stopped = subprocess.run([ROOT / "tools/control", "stop"], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(stopped.stdout) == {"ok": True, "ended": ["app", "server"]}
    assert control("doctor", exits=1)["checks"]["lookup"] == "blocked"
    control("event", "send", "hmac", "--how", "tampered", exits=3)


@pytest.mark.xdist_group("own-postgresql")
def test_a_query_cannot_change_postgresql(tmp_path):
    with fresh_database() as url:
        stack = Stack(tmp_path, 0, 0, {"BYROTE_DATABASE_URL": url}, [])
        for query in ("CREATE TABLE made ()", "COMMIT; CREATE TABLE made ()"):
            with pytest.raises(DBAPIError):
                stack.rows(query)
        assert stack.rows("SELECT to_regclass('made') AS made") == [{"made": None}]


def test_launch_keeps_out_of_a_folder_that_is_not_its_own(control, tmp_path):
    (tmp_path / "home").mkdir()
    (notes := tmp_path / "home/notes.txt").write_text("mine")
    assert "other files" in control("launch", exits=1)["error"] and notes.read_text() == "mine"


def test_a_process_that_has_taken_over_a_pid_is_left_alone(tmp_path):
    process = Process.start(["sleep", 600], tmp_path / "log")
    earlier = replace(process, born=process.born - 0.01)
    earlier.kill()
    assert process.is_alive and not earlier.is_alive
    assert process.end() == -15


def test_every_route_has_a_recipe_and_every_feature_its_own_id_and_real_files():
    known = [feature for _, feature in features.recipes()]
    assert features.undriven_routes() == []
    assert [id for id, count in Counter(feature.id for feature in known).items() if count > 1] == []
    assert {route for feature in known for route in feature.routes} <= features.routes()
    assert [each for each in {each for f in known for each in f.files} if not any(ROOT.glob(each))] == []


def test_changed_files_map_to_features():
    health, engine = "src/byrote/service/api/health.py", "src/byrote/locate/find.py"
    affected = features.affected_by([health, engine, "README.md"])
    assert "health.metrics" in affected[health] and "runs.paging" not in affected[health]
    assert affected[engine] == [] and "README.md" not in affected


RECIPES = """
import pytest
from tests.control.client import Client
from tests.control.features import features_of
from tests.control.processes import Missing

feature = features_of()

@feature("pass", on="sqlite")
def test_pass(database): pass

@feature("fail", on="sqlite")
@pytest.mark.parametrize("case", [False, True])
def test_fail(database, case): assert case

@feature("undriven", "GET /healthz", on="sqlite")
def test_undriven(database): pass

@feature("known", on="sqlite", bug="It is known.")
def test_known(database): assert False

@feature("mended", on="sqlite", bug="It was known.")
def test_mended(database): pass

@feature("unreachable", on="sqlite", bug="It hides nothing.")
def test_unreachable(database): Client("http://127.0.0.1:%d").get("/")

@feature("skipped", on="sqlite")
def test_skipped(database): raise Missing("It is not installed.")
"""


def test_the_ledger_takes_nothing_but_a_pass_for_a_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("BYROTE_PROOF_LEDGER", str(tmp_path / "ledger.jsonl"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (tmp_path / "test_made_up.py").write_text(RECIPES % closed.getsockname()[1])
        line = [sys.executable, "-m", "pytest", "-p", "tests.features.conftest", "--disable-plugin-autoload"]
        subprocess.run(line, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True)
    expected = {"fail": "fail", "undriven": "fail", "known": "expected_failure", "mended": "fail"}
    expected |= {"unreachable": "blocked", "skipped": "blocked", "absent": "not_run"}
    code = json.loads(results.ledger().read_text().splitlines()[0])["code"]
    monkeypatch.setattr(results, "code_hash", lambda: code)
    report = results.report([(id, "sqlite") for id in ("pass", *expected)])
    assert {row["feature"]: row["result"] for row in report["not_passed"]} == expected and not report["ok"]
    assert results.report([("pass", "sqlite"), ("known", "sqlite")])["ok"]
    monkeypatch.setattr(results, "code_hash", lambda: "edited")
    assert results.report([("pass", "sqlite")])["counts"]["not_run"] == 1
