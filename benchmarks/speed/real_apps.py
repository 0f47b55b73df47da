"""The read task of each real application, on the engine that `auto` chooses."""

import os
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


def real_apps(workspace, runs):
    report = {}
    for name, task in ((name, TASKS[name]) for name in _READS):
        os.environ["BYROTE_SECRET_PASSWORD"] = PASSWORDS[task.app]
        with real.running(task.app) as app, relayed(port := urlsplit(app.url).port) as (front, server_ms):
            app = replace(app, url=app.url.replace(f":{port}", f":{front}"))
            rows = _compared(workspace, app, name, max(2, runs // 5), server_ms)
        report |= {f"{task.app}, {way}": row for way, row in rows.items()}
    return report


def _compared(workspace, app, name, runs, server_ms):
    teacher = start(workspace, app, TASKS[name])
    TASKS[name].lesson(teacher)
    teacher.drive.save(name)
    workspace.approve(name)
    sign_in, read = _READS[name]
    engines, serving = [], {"script": [], "byrote": []}
    with script_page(base_url=app.url) as page:
        sign_in(page)
        ways = {
            "script": lambda key: read(page, key),
            "byrote": replaying(workspace, name, "auto", engines=engines),
        }
        cases = [row[:2] for row in app.sql(TASKS[name].truth)]
        times = interleaved(ways, cases, runs, after_each=lambda way: serving[way].append(server_ms()))
    rows = summary(times)
    for way, row in rows.items():
        pairs = zip(times[way], serving[way][WARM_UP:], strict=True)
        row["p50 ms outside the server"] = round(median(total - server for total, server in pairs), 1)
    rows["byrote"]["runs direct"] = engines[WARM_UP:].count("direct")
    return rows
