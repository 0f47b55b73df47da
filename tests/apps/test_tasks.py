"""Each task is taught once, then judged for other records by the application's own database."""

import shutil
from pathlib import Path

import pytest

import byrote
from tests.apps.tasks import PASSWORDS, TASKS, Write, check_reads, check_writes, start

EXAMPLES = Path(__file__).parents[2] / "examples"


def named(app):
    return pytest.mark.parametrize("name", [name for name, task in TASKS.items() if task.app == app])


def check(workspace, app, name, every, records):
    if isinstance(TASKS[name], Write):
        check_writes(workspace, app, name, records)
    else:
        check_reads(workspace, app, name, every)


def teach_and_check(workspace, app, name, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", PASSWORDS[app.name])
    teacher = start(workspace, app, TASKS[name])
    TASKS[name].lesson(teacher)
    teacher.drive.save(name)
    workspace.approve(name)
    check(workspace, app, name, 1 if name == "customer_phone" else 13, [12, 15])
    stored = shutil.copytree(EXAMPLES / app.name, workspace.root / "example", ignore=lambda *_: [".byrote"])
    with byrote.Workspace(stored) as example:
        check(example, app, name, 13 if name == "listed_issue" else 1, range(11, 41, 3))


@named("sql-ledger")
def test_on_sql_ledger(workspace, sql_ledger, name, monkeypatch):
    teach_and_check(workspace, sql_ledger, name, monkeypatch)


@named("adminer")
def test_on_adminer(workspace, adminer, name, monkeypatch):
    teach_and_check(workspace, adminer, name, monkeypatch)


@named("redmine")
def test_on_redmine(workspace, redmine, name, monkeypatch):
    teach_and_check(workspace, redmine, name, monkeypatch)
