"""A lookup and a write in HomeBank, each taught once, and checked against the file that it saves."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest

import byrote
from byrote.errors import ByroteError
from byrote.surfaces.desktop import DesktopSurface
from tests.command import Command
from tests.desktop.homebank import HomeBank, outlasting
from tests.teaching import Teacher

EXAMPLE = Path(__file__).parents[2] / "examples/homebank"


def code_of(action, *arguments):
    with pytest.raises(ByroteError) as error:
        action(*arguments)
    return error.value.code


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return HomeBank(tmp_path_factory.mktemp("homebank"))


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with byrote.Workspace(tmp_path_factory.mktemp("office")) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def add(office, bank):
    params = {"account": "Payroll", "amount:money": "-12.50", "memo": "paper clips"}
    teacher = Teacher(office.drive(bank.url, params, allow_writes=True))
    teacher.click("Payroll")
    teacher.click("Add")
    teacher.fill("Amount", "{amount}")
    teacher.fill("Memo", "{memo}")
    teacher.click("Add")
    assert code_of(teacher.drive.save, "add") == "UNSAVED"
    teacher.click("Close")
    # HomeBank redraws the balance, and goes on reporting the old one.
    assert code_of(teacher.read_cell, "balance", "Payroll", "Today", "money") == "OLD_VALUE"
    teacher.click("Save")
    teacher.click("Show")
    teacher.drive.save("add")
    office.approve("add")
    return lambda account, memo: office.replay(
        "add", {"account": account, "amount": "-3.25", "memo": memo}, yes=True
    )


def by_command(office, account, memo):
    params = (f"--param={pair}" for pair in (f"account={account}", "amount=-1234.56", f"memo={memo}"))
    return Command(office.root).run("replay", "add", *params, "--yes", "--json")


def saved(bank, memo):
    return [(account, amount) for account, amount, text in bank.transactions() if text == memo]


def before_clicking(monkeypatch, wording, hook):
    click = DesktopSurface.click

    async def hooked(surface, handle, point=None):
        view, widget = surface.widget(handle)
        if (widget.name, view.window.kind) == (wording, "dialog"):
            await hook(surface, view)
        await click(surface, handle, point)

    monkeypatch.setattr(DesktopSurface, "click", hooked)


def test_a_balance_is_read_by_the_exact_name(office, bank):
    teacher = Teacher(office.drive(bank.url, {"account": "Payroll"}))
    teacher.read_cell("balance", "Payroll", "Today", "money")
    teacher.drive.save("balance")
    office.approve("balance")
    for account in ("Payroll 2", 'Café "Zoë" & Co', "Rainy day"):
        result = office.replay("balance", {"account": account})
        assert (result.engine, result.outputs) == ("desktop", {"balance": bank.balance(account)})
    assert office.replay("balance", {"account": "Pay"}).outcome.code == "NOT_FOUND"


def test_the_stored_example_replays(tmp_path, monkeypatch):
    bank = HomeBank(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with byrote.Workspace(shutil.copytree(EXAMPLE, tmp_path / "example")) as example:
        assert example.replay("account_balance", {"account": "Branch F"}).outputs == {
            "balance": bank.balance("Branch F")
        }


def test_an_unknown_account_gets_no_transaction(add, bank):
    before = bank.transactions()
    assert add("Pay", "nowhere").outcome.code == "NOT_FOUND"
    assert bank.transactions() == before


def test_two_processes_take_turns_after_a_run_that_could_not_save(add, office, bank, monkeypatch):
    async def save_elsewhere(*_):
        os.utime(bank.file)

    before_clicking(monkeypatch, "Close", save_elsewhere)
    stopped = add("Operating", "never saved")
    assert (stopped.status, stopped.error.code) == ("failure", "FILE_CHANGED")
    monkeypatch.undo()

    with ThreadPoolExecutor() as threads:
        other = threads.submit(by_command, office, "Payroll 2", "Zoë {x} <b>")
        result = add("Rainy day", "out of view")
    assert result.status == "success" and '"verified"' in result.model_dump_json()
    assert other.result().returncode == 0, other.result().stdout
    assert saved(bank, "out of view") == [("Rainy day", Decimal("-3.25"))]
    assert saved(bank, "Zoë {x} <b>") == [("Payroll 2", Decimal("-1234.56"))]
    assert saved(bank, "never saved") == []


def test_another_account_at_the_last_moment_stops_the_write(add, office, bank, monkeypatch):
    async def change_account(surface, view):
        await surface.hands.set_text(next(w for w in view.parents if w.label == "Account:"), "Payroll 2")

    before = bank.transactions()
    before_clicking(monkeypatch, "Add", change_account)
    result = add("Payroll reserve", "misdirected")
    assert (result.status, result.error.code) == ("failure", "WRONG_RECORD")
    assert any(event.type == "picture" for event in office.runs.load(result.run_id).events)
    assert bank.transactions() == before


def test_a_run_killed_in_its_write_leaves_no_process_and_no_second_write(add, office, bank, monkeypatch):
    monkeypatch.setenv("BYROTE_CRASH_AT", "answered")
    assert by_command(office, "Old payroll", "killed").returncode == -9
    monkeypatch.undo()
    assert "DUPLICATE" in by_command(office, "Old payroll", "killed").stdout
    assert saved(bank, "killed") == [("Old payroll", Decimal("-1234.56"))]
    assert not outlasting(str(bank.file))
