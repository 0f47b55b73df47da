"""Time the practice app's lookup beside a plain Playwright script, interleaved in one run.

Both are warm (signed in, with no reload between runs) and get a new member each time. byrote runs through
its Python API with every guard and its default evidence on. The app has a process of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1]))

from playwright.sync_api import sync_playwright

import byrote
from benchmarks.baselines import practice as script
from byrote.practice import PASSWORD, PracticeApp
from byrote.surfaces.browser import find_browser
from tests.teaching import teach_balance

SERVE = "from byrote.practice import PracticeApp as P\nwith P() as a: print(a.url(), flush=True); input()"
WARM_UP = 5


@contextmanager
def app_process():
    with subprocess.Popen(
        [sys.executable, "-c", SERVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as app:
        try:
            yield app.stdout.readline().decode().strip()
        finally:
            app.communicate(b"\n")


def interleaved(ways, members, bank):
    """Milliseconds for each way's runs. Every answer is checked against the app's data."""
    times = {name: [] for name in ways}
    for member in members:
        for name, look_up in ways.items():
            started = perf_counter()
            answer = look_up(member)
            times[name].append((perf_counter() - started) * 1000)
            assert Decimal(answer) == bank.balance(member), (name, member, answer)
    return times


def warm(workspace, url, members, bank):
    def replay(engine):
        return lambda member: workspace.replay(
            "savings_balance", {"member_id": member}, engine, url=url
        ).outputs["savings_balance"]

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser()).new_page()
        script.sign_in(page, url)
        ways = {
            "script": lambda m: script.savings_balance(page, m),
            "browser": replay("browser"),
            "direct": replay("direct"),
        }
        interleaved(ways, members[:WARM_UP], bank)
        return interleaved(ways, members[WARM_UP:], bank)


def cold(workspace, url, members, bank):
    def output_of(*command):
        return subprocess.check_output([sys.executable, *map(str, command)], text=True)

    def replay(engine):
        command = (
            "-m",
            "byrote",
            "replay",
            "savings_balance",
            "--workspace",
            workspace.root,
            "--url",
            url,
            "--json",
        )
        return lambda member: json.loads(
            output_of(*command, "--engine", engine, "--param", f"member_id={member}")
        )["outputs"]["savings_balance"]

    browser = find_browser()
    ways = {
        "script": lambda m: output_of(script.__file__, browser, url, m),
        "browser": replay("browser"),
        "direct": replay("direct"),
    }
    return interleaved(ways, members, bank)


def summary(times):
    return {
        name: {
            "p50_ms": round(median(each), 1),
            "p95_ms": round(quantiles(each, n=20, method="inclusive")[-1], 1),
            "times_faster": round(median(times["script"]) / median(each), 2),
        }
        for name, each in times.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="warm runs of each")
    parser.add_argument("--cold-runs", type=int, default=10, help="whole-process runs of each")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    with tempfile.TemporaryDirectory() as folder, byrote.Workspace(folder) as workspace:
        with PracticeApp() as twin:  # the same seed, so the same data
            teach_balance(workspace, twin)
            bank = twin.bank()
        usable = [member.number for member in bank.members.values() if not member.restricted]
        members = [usable[i % len(usable)] for i in range(WARM_UP + options.runs)]
        with app_process() as url:
            report = {
                "warm": summary(warm(workspace, url, members, bank)),
                "cold": summary(cold(workspace, url, members[: options.cold_runs], bank)),
            }
    if options.json:
        print(json.dumps(report))
        return
    for title, rows in report.items():
        print(f"\n{title + ' lookup':<16}{'p50 ms':>9}{'p95 ms':>9}{'faster':>9}")
        for name, row in rows.items():
            print(f"{name:<16}{row['p50_ms']:>9}{row['p95_ms']:>9}{row['times_faster']:>8}x")


if __name__ == "__main__":
    main()
