"""The read task of each real application, on the engine that `auto` chooses."""

import os
from contextlib import contextmanager
from dataclasses import replace
from statistics import median
from urllib.parse import urlsplit

from benchmarks.baselines import adminer, redmine, sql_ledger
from benchmarks.speed.server_time import relayed
from benchmarks.speed.timing import WARM_UP, interleaved, replaying, script_page, summary
from tests import real
from tests.apps.tasks import PASSWORDS, TASKS, start

_READS = {
    "customer_phone": (sql_ledger.login, sql_ledger.read_phone),
    "member_balance": (adminer.login, adminer.read_balance),
    "issue_details": (redmine.login, redmine.read_priority),
}


@contextmanager
def _timed_copy(name):
    with real.running(name) as app, relayed(port := urlsplit(app.url).port) as (front, server_ms):
        yield replace(app, url=app.url.replace(f":{port}", f":{front}")), server_ms


def real_apps(workspace, runs):
    report = {}
    for name, task in ((name, TASKS[name]) for name in _READS):
        os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORDS[task.app]
        # A copy each, since signing in may end the same user's other session.
        with _timed_copy(task.app) as (app, ours), _timed_copy(task.app) as (twin, theirs):
            rows = _compared(workspace, app, twin, name, runs, {"byrote": ours, "script": theirs})
        report |= {f"{task.app}, {way}": row for way, row in rows.items()}
    return report


def _compared(workspace, app, twin, name, runs, server_ms):
    teacher = start(workspace, app, TASKS[name])
    TASKS[name].lesson(teacher)
    teacher.drive.save(name)
    workspace.approve(name)
    sign_in, read = _READS[name]
    engines, serving = [], {"script": [], "byrote": []}
    with script_page(base_url=twin.url) as page:
        sign_in(page)
        ways = {
            "script": lambda key: read(page, key),
            "byrote": replaying(workspace, name, "auto", engines=engines),
        }
        cases = [row[:2] for row in app.sql(TASKS[name].truth)]
        times = interleaved(ways, cases, runs, after_each=lambda way: serving[way].append(server_ms[way]()))
    rows = summary(times)
    for way, row in rows.items():
        pairs = zip(times[way], serving[way][WARM_UP:], strict=True)
        row["p50 ms outside the server"] = round(median(total - server for total, server in pairs), 1)
    rows["byrote"]["runs direct"] = engines[WARM_UP:].count("direct")
    return rows
