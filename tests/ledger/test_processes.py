"""The ledger under real processes that race and are killed."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from byrote.ledger.claim import Claim, Repeat, Unsettled
from byrote.ledger.faults import FAULT_POINTS
from byrote.ledger.ledger import Ledger

WRITER = """
import os, sys
from datetime import timedelta
from pathlib import Path
from byrote.ledger.claim import Busy, Claim, Repeat, Unsettled
from byrote.ledger.ledger import Ledger
from byrote.ledger.faults import fault_point

print("ready", flush=True)
input()
ledger = Ledger(Path(sys.argv[1]))
identity = ledger.identity("bank", "pay", {})
answer = ledger.claim(identity, capability="pay", run_id=str(os.getpid()), key="k", window=timedelta(1))
print(type(answer).__name__, answer.run_id, flush=True)
input()
if isinstance(answer, Claim):
    answer.sending(1, {})
    fault_point("request_leaving")
    fault_point("answered")
    answer.settle(1, "made")
    answer.finish({"status": "success"})
"""


def writer(state, crash_at=""):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, state],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"BYROTE_CRASH_AT": crash_at},
    )


def test_eight_processes_on_a_new_database_get_one_claim(tmp_path):
    racers = [writer(tmp_path / "state") for _ in range(8)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 8
    for racer in racers:
        print(file=racer.stdin, flush=True)
    kinds, holders = zip(*(racer.stdout.readline().split() for racer in racers), strict=True)
    for racer in racers:
        racer.communicate("\n")
    assert sorted(kinds) == ["Busy"] * 7 + ["Claim"]
    assert len(set(holders)) == 1
    assert [racer.returncode for racer in racers] == [0] * 8


@pytest.mark.parametrize(
    ("point", "expected"),
    list(zip(FAULT_POINTS, [Claim, Unsettled, Unsettled, Unsettled, Repeat, Repeat], strict=True)),
)
def test_a_retry_after_a_kill(tmp_path, point, expected):
    with closing(Ledger(tmp_path)) as ledger:
        killed = writer(tmp_path, crash_at=point)
        killed.communicate("\n\n")
        assert killed.returncode == -signal.SIGKILL
        identity = ledger.identity("bank", "pay", {})
        answer = ledger.claim(identity, capability="pay", run_id="retry", key="k", window=timedelta(1))
    assert isinstance(answer, expected)
    if expected is Repeat:
        assert answer.result == ({"status": "success"} if point == "finished" else None)
