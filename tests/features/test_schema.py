"""schemathesis sends every route what the OpenAPI document allows, and what it does not."""

import json
import os
import re
import subprocess
import sys

from tests.control.client import lookup, transfer
from tests.control.features import features_of, routes

feature = features_of("service/api/*", "service/callers/intake.py")
EXAMPLES = os.environ.get("BYROTE_FUZZ_EXAMPLES")  # if set, it is also a new seed each time
QUICK = "--phases fuzzing -n 10 --seed 1".split()
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Real names most of the time, or little would get past a 404. Nothing waits, and callbacks go to the stand.
CONFIG = """
[dictionaries]
names.values = ["savings_balance", "transfer", "fuzzed"]
runs.values = {runs}
firings.values = ["{firing}"]
[parameters]
"path.name" = {{dictionary = "names", probability = 0.7}}
"path.run_id" = {{dictionary = "runs", probability = 0.7}}
"path.firing_id" = {{dictionary = "firings", probability = 0.7}}
"query.wait" = 0
"body.callback_url" = "{receiver}"
"""
AUTOMATION = """
format: 1
webhook: {scheme: standard, secret: hook}
capability: savings_balance
inputs: {member_id: "1009"}
"""


@feature("api.schema", "GET /openapi.json")
def test_no_request_makes_a_server_error_or_an_undocumented_answer(service, tmp_path):
    document = service.client().json("GET", "/openapi.json")
    documented = {f"{method.upper()} {path}" for path, item in document["paths"].items() for method in item}
    assert documented <= routes()
    caller = service.caller("call", "approve", "operate", "admin")
    service.write({"automations/fuzzed.yaml": AUTOMATION})
    try:
        firing = caller.json("POST", "/v1/automations/fuzzed/firings", params={"wait": 60})
        runs = [service.api.run(*call)["run_id"] for call in (lookup(), ("transfer", transfer()))]
        filled = {
            "runs": json.dumps(runs),
            "firing": firing["id"],
            "receiver": service.app.receiver("fuzzed"),
        }
        (tmp_path / "schemathesis.toml").write_text(CONFIG.format(**filled))
        line = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{service.url}/openapi.json",
            "--checks",
            CHECKS,
        ]
        line += ["--header", f"Authorization: Bearer {caller.key}", "--max-redirects", "0", "--no-color"]
        line += ["--suppress-health-check", "all", "--warnings", "off", "--generation-database", "none"]
        line += f"--phases coverage,fuzzing -n {EXAMPLES}".split() if EXAMPLES else QUICK
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, env={"NO_PROXY": "*"})
    finally:
        service.write({"automations/fuzzed.yaml": None})
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert re.search(rf"Tested: {len(documented)}\b", done.stdout)
