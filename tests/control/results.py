"""The ledger of results. Lines are only ever added, and each counts only for the code that it was run on."""

import hashlib
import json
import os
from collections import Counter
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from tests.control.features import recipes, undriven_routes
from tests.control.processes import ROOT

_PROVED = ("src/byrote", "tests/features", "tests/control")
_WORST_FIRST = ("fail", "blocked", "not_run", "expected_failure", "pass")


def ledger():
    return Path(os.environ.get("BYROTE_PROOF_LEDGER") or ROOT / ".byrote/proof.jsonl")


@cache
def code_hash():
    paths = sorted(path for folder in _PROVED for path in (ROOT / folder).rglob("*") if path.is_file())
    contents = (path.read_bytes() for path in paths if "__pycache__" not in path.parts)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def record(feature, database, result, case="", reason=""):
    entry = {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "code": code_hash(), "feature": feature}
    entry |= {"database": database, "case": case, "result": result, "reason": reason}
    ledger().parent.mkdir(parents=True, exist_ok=True)
    with ledger().open("ab", buffering=0) as file:  # one write, so that processes' lines never mix
        file.write(json.dumps(entry).encode() + b"\n")


def report():
    """A feature has the worst of its cases' latest results."""
    entries = map(json.loads, ledger().read_text().splitlines() if ledger().exists() else ())
    latest = {(e["feature"], e["database"], e["case"]): e for e in entries if e["code"] == code_hash()}
    rows = []
    for _, feature in recipes():
        for database in feature.databases:
            cases = [entry for key, entry in latest.items() if key[:2] == (feature.id, database)]
            nothing = {"result": "not_run", "reason": "It has not been run on this code."}
            worst = min(cases, key=lambda entry: _WORST_FIRST.index(entry["result"]), default=nothing)
            rows.append({"feature": feature.id, "database": database} | {key: worst[key] for key in nothing})
    counts, undriven = Counter(row["result"] for row in rows), undriven_routes()
    return {
        "ok": not undriven and set(counts) <= {"pass", "expected_failure"},
        "code": code_hash(),
        "counts": {result: counts[result] for result in reversed(_WORST_FIRST)},
        "undriven_routes": undriven,
        "not_passed": [row for row in rows if row["result"] != "pass"],
    }
