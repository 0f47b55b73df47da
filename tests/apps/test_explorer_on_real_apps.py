"""The explorer finds each real application's main read task, and leaves its records as they were."""

import pytest

from byrote.errors import Stop

LEDGER = {"secrets": ["password"], "consts": {"user": "admin"}}
ADMINER = {"secrets": ["password"], "consts": {"user": "clerk", "system": "SQLite 3", "db": "office.db"}}
REDMINE = {"secrets": ["password"], "consts": {"user": "clerk"}}

TASKS = {
    "sql_ledger": (
        "ledger-pass", LEDGER, "Look up a customer's phone by customer number", "customer_number", "phone",
        "select customernumber, phone from customer order by 1",
        "customer contact address vendor ar ap gl acc_trans oe parts chart",
    ),
    "adminer": (
        "adminer-pass", ADMINER, "Look up a member's balance", "member_no", "balance",
        "select member_no, printf('%.2f', balance) from members order by 1",
        "members branches sqlite_master",
    ),
    "redmine": (
        "redmine-pass", REDMINE, "Look up an issue's account", "issue", "account",
        "select customized_id, value from custom_values where value like 'A1%' order by 1",
        "issues journals custom_values projects watchers time_entries queries members",
    ),
}  # fmt: skip


class Task:
    def __init__(self, name, app, workspace, monkeypatch):
        password, self.how, self.goal, self.key, self.output, truth, tables = TASKS[name]
        monkeypatch.setenv("BYROTE_SECRET_PASSWORD", password)
        self.app, self.workspace, self.tables = app, workspace, tables.split()
        self.truth = app.sql(truth)

    def records(self):
        return {table: sorted(self.app.sql(f"select * from {table}")) for table in self.tables}

    def explore(self, text, **how):
        params, expect = {self.key: self.truth[6][0]}, {self.output: text}
        self.workspace.discover("lookup", self.app.url, self.goal, params, expect=expect, **self.how, **how)

    def is_learned(self):
        before = self.records()
        self.explore(self.truth[6][1])
        self.workspace.approve("lookup")
        for key, value in self.truth[:40:5]:
            assert self.workspace.replay("lookup", {self.key: key}).outputs == {self.output: value}
        absent = self.truth[6][0][:-4] + "9999"
        assert self.workspace.replay("lookup", {self.key: absent}).outcome.code == "NOT_FOUND"
        assert self.records() == before

    def survives_a_search_in_vain(self):
        before = self.records()
        with pytest.raises(Stop, match="never saw"):
            self.explore("on no screen", budget={"steps": "120"})
        assert self.records() == before


CHECKS = pytest.mark.parametrize("check", [Task.is_learned, Task.survives_a_search_in_vain])


@CHECKS
def test_sql_ledger(sql_ledger, workspace, monkeypatch, check):
    check(Task("sql_ledger", sql_ledger, workspace, monkeypatch))


@CHECKS
def test_adminer(adminer, workspace, monkeypatch, check):
    check(Task("adminer", adminer, workspace, monkeypatch))


@CHECKS
def test_redmine(redmine, workspace, monkeypatch, check):
    check(Task("redmine", redmine, workspace, monkeypatch))
