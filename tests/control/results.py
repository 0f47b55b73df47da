"""The ledger of results. Lines are only ever added, and each counts only for the code that it was run on."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from tests.control.processes import ROOT

_WORST_FIRST = ("fail", "blocked", "not_run", "expected_failure", "pass")
_NOTHING = {"result": "not_run", "reason": "It has not been run on this code."}


def ledger():
    return Path(os.environ.get("BYROTE_PROOF_LEDGER") or ROOT / ".byrote/proof.jsonl")


def source_hash(folders=("src/byrote",)):
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())
    contents = (path.read_bytes() for path in paths if "__pycache__" not in path.parts)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


@cache
def code_hash():
    return source_hash(("src/byrote", "tests/features", "tests/control"))


def record(feature, database, result, case="", reason=""):
    """`not_run` sets aside the feature's earlier results."""
    entry = {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "code": code_hash(), "feature": feature}
    entry |= {"database": database, "case": case, "result": result, "reason": reason}
    ledger().parent.mkdir(parents=True, exist_ok=True)
    with ledger().open("ab", buffering=0) as file:  # one write, so that processes' lines never mix
        file.write(json.dumps(entry).encode() + b"\n")


def report(wanted):
    """For each pair of a feature and a database, the worst of its cases' latest results."""
    latest, rows = defaultdict(dict), []
    entries = map(json.loads, ledger().read_text().splitlines() if ledger().exists() else ())
    for entry in (each for each in entries if each["code"] == code_hash()):
        cases = latest[entry["feature"], entry["database"]]
        cases.clear() if entry["result"] == "not_run" else cases.update({entry["case"]: entry})
    for feature, database in wanted:
        cases = latest[feature, database].values()
        worst = min(cases, key=lambda entry: _WORST_FIRST.index(entry["result"]), default=_NOTHING)
        rows.append({"feature": feature, "database": database} | {key: worst[key] for key in _NOTHING})
    counts = Counter(row["result"] for row in rows)
    return {
        "ok": set(counts) <= {"pass", "expected_failure"},
        "code": code_hash(),
        "counts": {result: counts[result] for result in reversed(_WORST_FIRST)},
        "not_passed": [row for row in rows if row["result"] != "pass"],
    }
