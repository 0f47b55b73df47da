"""Teach a lookup and a transfer once, then replay them on seeded redesigns of the practice app.

Each run has a redesign and a bank of its own, and is judged by that bank. Half of the runs have one
kind of mutation, and half have two to four. No tenant wording is given.
"""

import argparse
import json
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

import byrote
from byrote.practice import PASSWORD, PracticeApp
from byrote.practice.mutate import MUTATIONS, TARGETS, mutate, targets_exist
from tests.teaching import teach_balance, teach_transfer

MEMBERS = ("1001", "1003", "1005", "1006", "1007", "1008")  # one with a longer look-alike; two namesakes
AT_ONCE = {"direct": 12, "browser": 3}  # a stop waits some seconds for the page to change its mind
RUNS_PER_WORKSPACE = 48  # each run leaves a warm session for an address that is never used again


class Trial(NamedTuple):
    seed: int
    task: str
    mutations: tuple[str, ...]
    exists: bool
    verdict: str  # right, wrong or stopped
    said: str


def mutations_for(seed):
    random = Random(f"mutations {seed}")
    return tuple(random.sample(MUTATIONS, random.choice((1, 1, 1, 2, 3, 4))))


def look_up(workspace, app, member, engine, seed):
    result = workspace.replay("lookup", {"member_id": member}, url=app.url(), engine=engine)
    bank = app.bank()
    truth = {"savings_balance": str(bank.balance(member))}
    return result, not bank.transfers and result.outputs.items() <= truth.items()


def transfer(workspace, app, member, engine, seed):
    amount, memo = Decimal(100 + seed % 9000).scaleb(-2), f"run {seed}"
    inputs = {"member_id": member, "amount": str(amount), "memo": memo}
    result = workspace.replay("transfer", inputs, url=app.url(), engine=engine, yes=True, key=memo)
    made = app.bank().transfers
    if not made:
        return result, result.status != "success" and not result.outputs
    asked = [(member, "Savings", "Checking", amount, memo)]
    as_asked = [(t.member, t.source, t.destination, t.amount, t.memo) for t in made] == asked
    admitted = any(write.effect != "not_made" for write in result.writes)
    return result, as_asked and admitted and result.outputs.get("reference") in (None, made[0].reference)


def trial(workspace, seed, engine):
    task, mutations = tuple(TARGETS)[seed % 2], mutations_for(seed)
    skin = mutate(seed, mutations, task)
    with PracticeApp(seed=seed, members=8, skins={"north": skin}) as app:
        run = look_up if task == "lookup" else transfer
        result, true = run(workspace, app, Random(seed).choice(MEMBERS), engine, seed)
        # Every member exists and can afford the transfer, so any business outcome is a false answer.
        wrong = not true or result.status == "outcome" or app.bank().decoys_used or app.bank().freezes
    unread = [name for name, value in result.outputs.items() if value is None]  # after a write that was made
    verdict = "wrong" if wrong else "right" if result.status == "success" and not unread else "stopped"
    said = result.error or result.outcome
    text = f"{said.code}: {said.message}" if said else " ".join(f"{name} was not read" for name in unread)
    return Trial(seed, task, mutations, targets_exist(skin, task), verdict, text)


def trials(folder, seeds, engine):
    """The password must be in the environment."""
    with PracticeApp() as app, byrote.Workspace(folder) as workspace:
        teach_balance(workspace, app, "lookup")
        teach_transfer(workspace, app, "transfer")
    for first in range(0, len(seeds), RUNS_PER_WORKSPACE):
        with byrote.Workspace(folder) as workspace, ThreadPoolExecutor(AT_ONCE[engine]) as pool:
            batch = seeds[first : first + RUNS_PER_WORKSPACE]
            yield from pool.map(partial(trial, workspace, engine=engine), batch)


def tally(runs):
    possible = Counter(run.verdict for run in runs if run.exists)
    return {
        "runs": len(runs),
        "wrong": sum(run.verdict == "wrong" for run in runs),
        "target_exists": possible.total(),
        "success": round(possible["right"] / possible.total(), 4) if possible else None,
    }


def summary(runs):
    groups = {task: [run for run in runs if run.task == task] for task in TARGETS}
    for name in MUTATIONS:
        groups[f"{name}, alone"] = [run for run in runs if run.mutations == (name,)]
        groups[f"{name}, combined"] = [run for run in runs if name in run.mutations and run.mutations[1:]]
    faults = [run for run in runs if run.verdict == "wrong" or (run.exists and run.verdict == "stopped")]
    breakdown = {name: tally(group) for name, group in groups.items()}
    return tally(runs) | {"breakdown": breakdown, "faults": [run._asdict() for run in faults]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--engine", choices=("direct", "browser"), default="direct")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    seeds = range(options.first_seed, options.first_seed + options.runs)
    with TemporaryDirectory() as folder:
        report = summary(list(trials(folder, seeds, options.engine)))
    if options.json:
        print(json.dumps({"engine": options.engine, **report}))
    else:
        print(f"{'':22}{'runs':>6}{'wrong':>7}  success where the target exists")
        for name, row in {**report["breakdown"], "all": report}.items():
            success = f"{row['success']:.1%} of {row['target_exists']}" if row["target_exists"] else "-"
            print(f"{name:22}{row['runs']:6}{row['wrong']:7}  {success}")
    return 1 if report["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
