"""Three workers on PostgreSQL take mixed runs while they are killed and frozen. Then the bank is asked.

python -m benchmarks.chaos [--runs 2000] [--seed 0]
"""

import argparse
import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

from tests.control.client import OPEN
from tests.control.processes import until
from tests.control.stack import Stack
from tests.postgres import fresh_database

LAPSE = 2  # seconds
WORKERS, CALLERS = 3, 16
TENANTS = ("default", "east")
PAYERS = [str(number) for number in range(1010, 1100) if number % 10 not in (4, 9)]  # in credit
KINDS = {"lookup": 45, "browser": 2, "unknown": 5, "write": 30, "blind": 6, "approved": 6, "cancelled": 6}
MUST_BE_ZERO = ("lost", "written twice", "wrong answers", "false successes", "false failures", "failed")


class Errand(NamedTuple):
    kind: str
    tenant: str
    capability: str
    inputs: dict
    key: str | None


def errands(runs, chance):
    for number, kind in enumerate(chance.choices(list(KINDS), list(KINDS.values()), k=runs)):
        key, tenant = chance.choice([None, f"key-{number}"]), chance.choice(TENANTS)
        if kind in ("lookup", "browser", "unknown"):
            member = "999999" if kind == "unknown" else str(chance.randrange(1101, 1200))
            yield Errand(kind, tenant, "savings_balance", {"member_id": member}, key)
        else:
            amount = "100.01" if kind == "approved" else "0.01"
            inputs = {"member_id": chance.choice(PAYERS), "amount": amount, "memo": f"memo{number}x"}
            yield Errand(kind, tenant, "blind_transfer" if kind == "blind" else "transfer", inputs, key)


def carry_out(errand, caller, supervisor):
    engine = {"browser": "browser", "blind": "direct"}.get(errand.kind, "auto")
    run = caller.start(errand.capability, errand.inputs, errand.key, tenant=errand.tenant, engine=engine)
    if errand.kind == "cancelled":
        time.sleep(Random(errand.inputs["memo"]).random() / 2)
        run = caller.act(run, "cancel")
    deadline = time.monotonic() + 300
    while run["status"] in OPEN and time.monotonic() < deadline:
        run = supervisor.act(run, "approve") if run["waiting_for"] else caller.look(run, 5)
    return run


def wreak_havoc(stack, chance, over):
    deeds = Counter()
    while not over.wait(chance.uniform(0.2, 1.5)):
        worker = chance.choice(stack.workers)
        deed = "kills" if chance.random() < 0.5 else "freezes"
        deeds[deed] += 1
        if deed == "kills":
            worker.kill()
            stack.add_worker()
        else:
            worker.freeze()
            time.sleep(chance.uniform(0.2, 2.5) * LAPSE)  # sometimes too short to be noticed
            worker.thaw()
    return deeds


def judge(stack, done):
    counts = Counter(dict.fromkeys(MUST_BE_ZERO, 0))
    banks = {tenant: stack.app.bank(tenant) for tenant in TENANTS}
    made = Counter(transfer["memo"] for bank in banks.values() for transfer in bank["transfers"])
    for errand, run in done:
        status, member = run["status"], banks[errand.tenant]["members"].get(errand.inputs["member_id"])
        code = (run["error"] or run["outcome"] or {}).get("code")
        counts[f"{status} {code}" if code else status] += 1
        counts["lost"] += status in OPEN
        counts["failed"] += status == "failure" and (errand.kind, code) != ("cancelled", "CANCELLED")
        if times := made[errand.inputs.get("memo")]:
            counts["writes made"] += 1
            counts["written twice"] += times > 1
            counts["false failures"] += status in ("failure", "outcome")
        elif "memo" in errand.inputs:
            counts["false successes"] += status == "success"
        elif status in ("success", "outcome"):
            right = {"savings_balance": member["accounts"]["Savings"]["balance"]} if member else {}
            counts["wrong answers"] += (run["outputs"], code) != (right, None if member else "NOT_FOUND")
    counts["recovered"] = len(stack.rows("select 1 from runs where attempt > round"))
    return counts


def measure(runs, seed):
    plan = list(errands(runs, Random(seed)))
    with TemporaryDirectory() as home, fresh_database() as url:
        stack = Stack.prepare(home, url, {"BYROTE_LAPSE_SECONDS": str(LAPSE)})
        try:
            stack.start(WORKERS)
            stack.app.fault("slow_commit", times=None, seconds=0.1)  # so that more are caught in flight
            caller, supervisor, over, started = (
                stack.caller(),
                stack.caller("approve"),
                Event(),
                time.monotonic(),
            )
            with ThreadPoolExecutor(CALLERS + 1) as threads:
                havoc = threads.submit(wreak_havoc, stack, Random(seed), over)
                try:
                    ended = list(threads.map(lambda errand: carry_out(errand, caller, supervisor), plan))
                finally:
                    over.set()
            seconds = round(time.monotonic() - started)
            until(lambda: all(each["ended"] for each in stack.app.requests("POST")), "late writes to land")
            done = [(errand, caller.look(run)) for errand, run in zip(plan, ended, strict=True)]
            faults = [process.output for process in stack.processes.values() if "Traceback" in process.output]
            print(*faults[:3], file=sys.stderr)
            return {"runs": runs, "seconds": seconds, **havoc.result(), **judge(stack, done)}
        finally:
            stack.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    report = measure(**vars(parser.parse_args()))
    print(json.dumps(report, indent=2))
    sys.exit(any(report[name] for name in MUST_BE_ZERO))
