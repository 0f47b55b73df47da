"""`byrote demo` and `byrote practice`, as a newcomer runs them."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from decimal import Decimal
from urllib.request import ProxyHandler, build_opener

import pytest

from byrote.cli.demo import run_demo
from byrote.practice import Bank

BYROTE = [sys.executable, "-m", "byrote"]
BARE = {
    name: value for name, value in os.environ.items() if not name.startswith(("BYROTE_SECRET", "BYROTE_WORK"))
}


def byrote(folder, *arguments):
    return subprocess.run([*BYROTE, *arguments], cwd=folder, env=BARE, capture_output=True, text=True)


def test_the_demo_checks_four_replays_and_leaves_nothing_behind(tmp_path):
    done = byrote(tmp_path, "demo", "--json")
    assert done.returncode == 0, done.stderr
    replays = {run["case"]: run for run in json.loads(done.stdout)["replays"]}
    assert [run["result"]["status"] for run in replays.values()] == [
        "success",
        "outcome",
        "success",
        "success",
    ]
    assert replays["other_tenant"]["result"]["outputs"] == {
        "balance": str(Bank("south:0", 200).balance("1004"))
    }
    assert replays["expired_session"]["result"]["recoveries"][0]["kind"] == "signed_in_again"
    assert list(tmp_path.iterdir()) == []


def test_the_demo_keeps_a_workspace_that_it_is_given_and_can_run_there_again(tmp_path):
    for _ in range(2):
        done = byrote(tmp_path, "demo", "--workspace", "kept")
        assert done.returncode == 0, done.stderr
    assert '"Member Search" is now "Find Customer"' in done.stdout
    assert "replay savings_balance" in done.stdout
    assert (tmp_path / "kept/capabilities/savings_balance/v2.approval").exists()


async def test_the_demo_fails_if_an_answer_is_not_the_apps(monkeypatch):
    true_balance = Bank.balance
    monkeypatch.setattr(Bank, "balance", lambda bank, n: Decimal(1) if n == "1003" else true_balance(bank, n))
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "replaced by the demo")
    monkeypatch.delenv("BYROTE_WORKSPACE", raising=False)
    reply = await asyncio.to_thread(run_demo, False, 0)
    assert reply.exit_code == 1
    assert "another_member" in reply.data["error"]["message"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_practice_says_where_it_is_then_serves_until_it_is_stopped(ending):
    command = [*BYROTE, "practice", "--port", "0", "--members", "2", "--fault", "notice", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = json.loads(server.stdout.readline())
            with build_opener(ProxyHandler({})).open(said["tenants"]["south"]) as page:
                assert b"Operator Logon" in page.read()
            assert said["pending_faults"] == {"notice": 1}
        finally:
            server.send_signal(ending)
        assert server.stdout.read() == ""
    assert server.returncode == 0


def test_practice_refuses_an_unknown_fault(tmp_path):
    done = byrote(tmp_path, "practice", "--fault", "gremlins")
    assert done.returncode == 2
    assert "expired" in done.stderr
