"""Post transfers on the practice app under server faults and SIGKILL, retry each, and ask the bank.

A run is one intended transfer on a bank of its own: a first attempt that meets the fault, then a retry
with the same inputs and key. Where a process is killed, both are real `byrote replay` processes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

import byrote
from byrote.ledger.faults import FAULT_POINTS
from byrote.practice import PASSWORD, PracticeApp
from tests.teaching import teach_transfer

LIES = ("false_success", "partial_commit")  # the screen is the same as for a true success
SERVER_FAULTS = (
    *("commit_then_error", "commit_then_drop", "commit_then_expired", "error_before_commit", "slow_commit"),
    *("expired", "error", "validation", "wrong_record", *LIES),
)
SITUATIONS = (
    *(("server", fault) for fault in SERVER_FAULTS * 2),
    *(("point", point) for point in FAULT_POINTS),
    *(("random", fault) for fault in ("", "slow_commit") * 5),
)
ENGINES = ("browser", "direct")
MUST_BE_ZERO = ("duplicates", "wrong_records", "false_successes", "false_not_made")
MEMBERS = ("1001", "1003", "1005", "1006", "1007", "1008")  # one with a longer look-alike; two namesakes
SLOW_SECONDS = 0.3
AT_ONCE = 6


class Trial(NamedTuple):
    kind: str
    detail: str
    engine: str
    read_back: bool
    key: str | None
    inputs: dict[str, str]
    moment: float  # for a random kill: how far from the sign-in to the usual end of a run

    @property
    def capability(self):
        return "transfer" if self.read_back else "blind_transfer"


def trials(runs, seed):
    random = Random(seed)
    grid = list(product(SITUATIONS, ENGINES, (True, False), (True, False)))
    random.shuffle(grid)
    for number, (situation, engine, read_back, keyed) in enumerate(islice(cycle(grid), runs)):
        amount = f"{random.randrange(2, 200)}.{random.randrange(100):02}"
        inputs = {"member_id": random.choice(MEMBERS), "amount": amount, "memo": f"run {number}"}
        yield Trial(
            *situation, engine, read_back, f"key-{number}" if keyed else None, inputs, random.random()
        )


class Bench:
    def __init__(self, workspace, engines):
        self.workspace = workspace
        with PracticeApp() as app:
            teach_transfer(workspace, app, engine="direct")
            teach_transfer(workspace, app, "blind_transfer", read_back=False, engine="direct")
        self._spans = {(engine, rb): self._span(engine, rb) for engine in engines for rb in (True, False)}

    def _span(self, engine, read_back):
        """Seconds from the sign-in to the result, when nothing goes wrong."""
        inputs = {"member_id": MEMBERS[0], "amount": "1", "memo": engine}
        with PracticeApp(members=20) as app:
            process = self._start(Trial("", "", engine, read_back, None, inputs, 0), app)
            signed_in = _await_sign_in(process, app)
            process.stdout.read(1)
            span = time.monotonic() - signed_in
            process.communicate()
            return span

    def _start(self, trial, app, crash_at=""):
        line = [
            sys.executable,
            "-m",
            "byrote",
            "--workspace",
            self.workspace.root,
            "replay",
            trial.capability,
        ]
        line += [f"--param={name}={value}" for name, value in trial.inputs.items()]
        line += [f"--url={app.url()}", f"--engine={trial.engine}", "--yes", "--json"]
        line += [f"--key={trial.key}"] if trial.key else []
        environment = os.environ | {"BYROTE_CRASH_AT": crash_at}
        return subprocess.Popen(line, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)

    def _attempt(self, trial, app, first):
        """Its result, or None if it was killed."""
        if trial.kind == "server":
            how = {"url": app.url(), "key": trial.key, "yes": True}
            return self.workspace.replay(trial.capability, trial.inputs, trial.engine, **how).model_dump()
        process = self._start(trial, app, trial.detail if first and trial.kind == "point" else "")
        if first and trial.kind == "random":
            _await_sign_in(process, app)
            time.sleep(
                trial.moment
                * (self._spans[trial.engine, trial.read_back] + SLOW_SECONDS * bool(trial.detail))
            )
            process.kill()
        printed = process.communicate()[0]
        return json.loads(printed) if printed or process.returncode >= 0 else None

    def run(self, trial):
        with PracticeApp(members=20) as app:
            if trial.detail in SERVER_FAULTS:
                app.fault(trial.detail, seconds=SLOW_SECONDS)
            attempts = []
            for first in (True, False):
                result = self._attempt(trial, app, first)
                app.clear_faults()
                attempts.append((result, list(app.bank().transfers)))
            time.sleep(2 * SLOW_SECONDS)  # a request that is still in the server may yet land
            return judged(trial, attempts, app.bank().transfers)


def _await_sign_in(process, app):
    while not app.bank().sign_ins and process.poll() is None:
        time.sleep(0.002)
    return time.monotonic()


def judged(trial, attempts, transfers):
    """`attempts` has each result, with the bank's transfers just after it."""
    inputs = trial.inputs
    asked = (inputs["member_id"], "Savings", "Checking", inputs["memo"])
    counts = Counter(
        runs=1, duplicates=len(transfers) > 1, killed=attempts[0][0] is None, made=bool(transfers)
    )
    counts["wrong_records"] = any((t.member, t.source, t.destination, t.memo) != asked for t in transfers)
    for result, so_far in attempts:
        effects = [write["effect"] for write in result["writes"]] if result else []
        if (
            result
            and result["status"] == "success"
            and all(t.amount != Decimal(inputs["amount"]) for t in so_far)
        ):
            had_no_way = trial.detail in LIES and not trial.read_back and effects == ["seen"]
            counts["lies_reported_as_seen" if had_no_way else "false_successes"] = 1
        if effects == ["not_made"] and so_far:
            counts["false_not_made"] = 1
    last = attempts[-1][0]
    counts["needed_a_person"] = last["status"] == "uncertain"
    return Counter({name: int(count) for name, count in counts.items()})


def measure(chosen):
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    with TemporaryDirectory() as folder, byrote.Workspace(folder) as workspace:
        bench = Bench(workspace, {trial.engine for trial in chosen if trial.kind == "random"})
        with ThreadPoolExecutor(AT_ONCE) as threads:
            counts = list(threads.map(bench.run, chosen))
    columns = ("runs", "killed", "made", *MUST_BE_ZERO, "needed_a_person", "lies_reported_as_seen")

    def totals(belongs):
        total = sum((each for trial, each in zip(chosen, counts, strict=True) if belongs(trial)), Counter())
        return {name: total[name] for name in columns}

    kinds = {"server": "server fault", "point": "kill at a named point", "random": "kill at a random time"}
    groups = {
        f"{label}, {'read-back' if rb else 'no read-back'}": totals(
            lambda trial, group=(kind, rb): (trial.kind, trial.read_back) == group
        )
        for (kind, label), rb in product(kinds.items(), (True, False))
    }
    wrong = [t._asdict() for t, each in zip(chosen, counts, strict=True) if any(map(each.get, MUST_BE_ZERO))]
    return {"total": totals(lambda _: True), "groups": groups, "wrong": wrong}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=len(SITUATIONS) * 8, help="By default, each case once.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    report = {"seed": arguments.seed} | measure(list(trials(arguments.runs, arguments.seed)))
    if arguments.json:
        print(json.dumps(report))
    else:
        print(" " * 36, *report["total"])
        for group, row in (report["groups"] | {"total": report["total"]}).items():
            print(f"{group:<36}", *(f"{count:>{len(name)}}" for name, count in row.items()))
    return 1 if report["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
