"""Time the stored HomeBank tasks, then kill writes at random moments. Run: python -m benchmarks.desktop"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import byrote
from tests.desktop.homebank import ACCOUNTS, HomeBank, outlasting

EXAMPLE = Path(__file__).parents[1] / "examples/homebank"
WRITES, KILLS = 5, 20


def timed(workspace, name, inputs):
    started = time.perf_counter()
    result = workspace.replay(name, inputs, yes=True)
    assert result.status == "success", result
    return result, time.perf_counter() - started


def speed(bank, folder):
    lookups, writes = [], []
    with byrote.Workspace(folder) as workspace:
        for account in ACCOUNTS:
            result, seconds = timed(workspace, "account_balance", {"account": account})
            assert result.outputs == {"balance": bank.balance(account)}
            lookups.append(seconds)
        for account in ACCOUNTS[-WRITES:]:
            writes.append(
                timed(workspace, "add_expense", {"account": account, "amount": "-1", "memo": "timed"})[1]
            )
    made = sorted(each[0] for each in bank.transactions() if each[2] == "timed")
    assert made == sorted(ACCOUNTS[-WRITES:]), made
    for name, times in (("lookup", lookups), ("write", writes)):
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s, of {len(times)}")
    return statistics.median(writes)


def kills(bank, folder, seconds):
    chance, endings = random.Random(0), Counter()
    for number in range(KILLS):
        account, memo = chance.choice(ACCOUNTS), f"kill {number}"
        line = [
            sys.executable,
            "-m",
            "byrote",
            "--workspace",
            folder,
            "replay",
            "add_expense",
            "--yes",
            "--json",
        ]
        line += [f"--param=account={account}", "--param=amount=-2", f"--param=memo={memo}"]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL) as run:
            time.sleep(chance.uniform(0.5, seconds + 0.5))
            run.kill()
        retry = json.loads(subprocess.run(line, capture_output=True).stdout)
        made = [each[0] for each in bank.transactions() if each[2] == memo]
        assert made in ([], [account]), made
        endings[
            (retry.get("error") or {}).get("code") or retry["status"], f"in the file {len(made)} times"
        ] += 1
    print(*(f"retry {code}, {made}: {count}" for (code, made), count in endings.items()), sep="\n")
    print("processes left:", len(outlasting("office.xhb")))


with tempfile.TemporaryDirectory() as home:
    os.chdir(home)
    os.environ["HOME"] = home
    homebank, copy = HomeBank(Path(home)), shutil.copytree(EXAMPLE, Path(home, "workspace"))
    kills(homebank, copy, speed(homebank, copy))
