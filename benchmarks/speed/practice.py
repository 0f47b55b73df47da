"""The practice app's five-step lookup. The app has a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from time import perf_counter, sleep

import psutil

from benchmarks.baselines import practice as script
from benchmarks.speed.timing import interleaved, replaying, script_page, summary
from byrote.practice import PASSWORD, PracticeApp
from byrote.surfaces.browser import find_browser
from tests.teaching import teach_balance

NAME = "savings_balance"
_SERVE = "from byrote.practice import PracticeApp as P\nwith P() as a: print(a.url(), flush=True); input()"


@contextmanager
def taught(workspace):
    """The app's URL, and each member with their balance."""
    os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORD
    with PracticeApp() as twin:  # the same seed, so the same data
        teach_balance(workspace, twin)
        members = twin.bank().members.values()
        cases = [
            (each.number, str(twin.bank().balance(each.number))) for each in members if not each.restricted
        ]
    with subprocess.Popen(
        [sys.executable, "-c", _SERVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as app:
        try:
            yield app.stdout.readline().decode().strip(), cases
        finally:
            app.communicate(b"\n")


def _command(workspace, url, *arguments):
    return [
        sys.executable,
        "-m",
        "byrote",
        *map(str, arguments),
        "--workspace",
        workspace.root,
        "--url",
        url,
        "--json",
    ]


def warm(workspace, runs):
    with taught(workspace) as (url, cases), script_page() as page:
        script.sign_in(page, url)
        engines = []
        ways = {
            "script": lambda member: script.savings_balance(page, member),
            "browser": replaying(workspace, NAME, "browser", url),
            "direct": replaying(workspace, NAME, "auto", url, engines),  # with all of its checks
        }
        times = interleaved(ways, cases, runs)
        assert set(engines) == {"direct"}
        return summary(times)


def cold(workspace, runs):
    """Whole processes: start, sign in, look up, exit."""
    with taught(workspace) as (url, cases):

        def replay(engine):
            def look_up(member):
                line = _command(
                    workspace, url, "replay", NAME, "--engine", engine, "--param", f"member_id={member}"
                )
                return json.loads(subprocess.check_output(line))["outputs"][NAME]

            return look_up

        def run_script(member):
            return subprocess.check_output(
                [sys.executable, script.__file__, find_browser(), url, member], text=True
            ).strip()

        ways = {"script": run_script, "browser": replay("browser"), "direct": replay("auto")}
        return summary(interleaved(ways, cases, runs, warm_up=1))


def batch(workspace, runs):
    """`byrote batch` as a whole process, over a hundred rows for each of the script's."""
    with taught(workspace) as (url, cases), script_page() as page:
        script.sign_in(page, url)
        times = interleaved({"script": lambda member: script.savings_balance(page, member)}, cases, runs)
        rows = [cases[i % len(cases)] for i in range(runs * 100)]
        source, out = workspace.root / "rows.csv", workspace.root / "out.csv"
        source.write_text("member_id\n" + "".join(f"{member}\n" for member, _ in rows))
        started, peak = perf_counter(), 0
        with psutil.Popen(
            _command(workspace, url, "batch", NAME, source, "--out", out), stdout=subprocess.DEVNULL
        ) as child:
            while child.poll() is None:
                peak = max(peak, child.memory_info().rss)
                sleep(0.05)
        rate = len(rows) / (perf_counter() - started)
    assert out.read_text().splitlines()[1:] == [f"{member},success,,{balance}" for member, balance in rows]
    scripted = runs * 1000 / sum(times["script"])
    return {
        "script": {"rows a second": round(scripted, 1)},
        f"{len(rows):,} rows": {
            "rows a second": round(rate),
            "times faster": round(rate / scripted, 1),
            "peak MB": peak // 10**6,
        },
    }


def memory(workspace, runs):
    """Proportional memory of this process and its browser, over ten browser runs for each of `runs`."""
    me, report = psutil.Process(), {}
    with taught(workspace) as (url, cases):
        ways = {"browser": replaying(workspace, NAME, "browser", url)}
        for tenth in range(1, 11):
            interleaved(ways, cases, runs, warm_up=0)
            family = [child for child in me.children(recursive=True) if _SERVE not in child.cmdline()]
            assert family, "the browser's processes were not found"
            sizes = {"python MB": [me], "browser MB": family}
            report[f"run {tenth * runs:,}"] = {
                k: sum(p.memory_full_info().pss for p in v) // 10**6 for k, v in sizes.items()
            }
        workspace.close()
        _, alive = psutil.wait_procs(family, timeout=5)
        report["after closing"] = {
            "processes left": sum(each.status() != psutil.STATUS_ZOMBIE for each in alive)
        }
    return report
