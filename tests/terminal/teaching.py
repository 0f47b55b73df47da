"""The practice app's tasks, taught on its green screen."""

from byrote.practice import USER
from tests.teaching import Teacher


def signed_in(workspace, url, params, **setting):
    teacher = Teacher(workspace.drive(url, params, secrets=["password"], **setting))
    teacher.fill("User ID", USER)
    teacher.fill("Password", "{password}")
    teacher.drive.act("press", "Enter")
    return teacher


def search(teacher, text):
    teacher.click("Member Search")
    teacher.fill("Member No. or Name", text)
    return teacher.drive.act("press", "Enter")


def open_member(teacher):
    search(teacher, "{member_id}")
    teacher.fill("Opt", "S")
    return teacher.drive.act("press", "Enter")


def teach_balance(workspace, url, **setting):
    teacher = signed_in(workspace, url, {"member_id": "1002"}, **setting)
    open_member(teacher)
    teacher.read_cell("savings_balance", "Savings", "Balance", "money")
    teacher.drive.save("savings_balance")
    return workspace.approve("savings_balance")


def teach_transfer(workspace, app):
    params = {"member_id": "1002", "amount:money": "12.50", "memo": "first try"}
    teacher = signed_in(workspace, app.terminal_url(), params, allow_writes=True)
    open_member(teacher)
    teacher.drive.act("press", "F5")
    teacher.fill("From Account", "Savings")
    teacher.fill("To Account", "Checking")
    teacher.fill("Amount", "{amount}")
    teacher.fill("Memo", "{memo}")
    teacher.drive.act("press", "Enter")
    teacher.read("reference", app.bank().transfers[-1].reference)
    teacher.click("Back")
    teacher.drive.act("press", "F6")
    teacher.drive.save("transfer")
    return workspace.approve("transfer")
