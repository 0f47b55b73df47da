"""The command contract: one JSON object, and an exit code for each kind of ending."""

import shlex
import sys
from importlib.metadata import version

import pexpect
import pytest
import typer

from byrote import cli
from byrote.practice import PASSWORD, UNKNOWN_MEMBER, USER
from tests.command import Command
from tests.teaching import teach_balance


@pytest.fixture
def byrote(tmp_path):
    command = Command(tmp_path / ("a long folder name, " * 6))
    yield command
    command("drive", "stop")


def test_a_task_is_taught_approved_and_replayed(byrote, app, monkeypatch):
    screen = byrote("drive", "start", app.url(), "--param", "member_id=1002", "--secret", "password")[
        "screen"
    ]
    assert {"url", "title", "nodes"} <= screen.keys()
    assert all({"ref", "role", "name", "value"} <= node.keys() for node in screen["nodes"])
    assert byrote("drive", "start", app.url(), exits=2)["error"]["code"] == "DRIVE_OPEN"
    sign_in = byrote.ref("Sign In", "button")
    byrote.fill("User ID", USER)
    assert PASSWORD not in str(byrote.fill("Password", "{password}"))
    byrote("drive", "act", "click", sign_in, "--intent", "Sign in")
    assert byrote("drive", "act", "click", sign_in, exits=2)["error"]["code"] == "STALE_REF"
    byrote.click("Member Search", "link")
    assert "-45.10" in [node["value"] for node in byrote.fill("Member No. or Name", "-45.10")["nodes"]]
    byrote.fill("Member No. or Name", "1002")
    byrote.click("Search", "button")
    byrote.click(app.bank().members["1002"].name, "link")
    (savings,) = byrote("drive", "observe", "--find", "sAVINGS")["screen"]["nodes"]
    cell = next(cell["ref"] for cell in savings["row"] if cell["column"] == "Balance")
    assert byrote("drive", "read", "balance", cell, "--type", "money")["value"] == str(
        app.bank().balance("1002")
    )
    assert byrote("drive", "save", "balance", "--also", "member_id=1003")["outcomes"] == ["NOT_FOUND"]
    assert byrote("drive", "observe", exits=2)["error"]["code"] == "NO_DRIVE"

    replay = ("replay", "balance", "--param")
    assert byrote(*replay, "member_id=1009", exits=1)["error"]["code"] == "NOT_APPROVED"
    assert byrote("approve", "balance", exits=2)["error"]["code"] == "NOT_CONFIRMED"
    assert byrote("approve", "balance", "--yes")["posted_reads"] == ["step 3: POST search"]
    assert [entry["approved"] for entry in byrote("list")["capabilities"]] == [True]
    assert "Type = Savings" in byrote.run("show", "balance").stdout

    result = byrote(*replay, "member_id=1009")
    assert {
        "status",
        "run_id",
        "engine",
        "outputs",
        "outcome",
        "error",
        "steps",
        "recoveries",
    } <= result.keys()
    assert result["outputs"] == {"balance": str(app.bank().balance("1009"))}
    assert byrote(*replay, f"member_id={UNKNOWN_MEMBER}", exits=4)["outcome"]["code"] == "NOT_FOUND"
    assert byrote("replay", "balance", exits=2)["error"]["code"] == "BAD_INPUT"
    listed = byrote("runs")["runs"]
    assert result["run_id"] in [run["run_id"] for run in listed]
    assert {run["kind"] for run in listed} == {"teach", "replay"}
    assert "Member Search" in byrote.run("runs", "show", result["run_id"]).stdout
    page = byrote.workspace / "run.html"
    byrote("runs", "export", result["run_id"], "--out", page)
    assert "Member Search" in page.read_text()
    monkeypatch.delenv("BYROTE_SECRET_PASSWORD")
    assert byrote(*replay, "member_id=1009", exits=3)["error"]["code"] == "MISSING_SECRET"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["nonsense"], "BAD_USAGE"),
        (["replay"], "BAD_USAGE"),
        (["replay", "x", "--param", "no-equals"], "BAD_USAGE"),
        (["replay", "x", "--engine", "steam"], "BAD_USAGE"),
        (["replay", "missing"], "UNKNOWN_CAPABILITY"),
        (["show", "../outside"], "BAD_NAME"),
        (["drive", "start", "file:///notes.txt"], "BAD_URL"),
        (["drive", "start", "http://127.0.0.1/", "--param", "n:integer=ten"], "BAD_INPUT"),
        (["runs", "show", "nothing"], "UNKNOWN_RUN"),
    ],
)
def test_bad_usage_is_one_json_error(byrote, arguments, code):
    assert byrote(*arguments, exits=2)["error"]["code"] == code


def test_help_lists_every_command_on_one_screen(byrote):
    shown = byrote.run("--help").stdout
    listed = [name for names, _ in cli.GROUPS.values() for name in names.split()]
    assert sorted(listed) == sorted(typer.main.get_command(cli.app).commands)
    assert all(name in shown for name in listed)
    assert len(shown.splitlines()) < 24 and max(map(len, shown.splitlines())) <= 80
    assert byrote("--version")["version"] == version("byrote")


def test_long_work_shows_its_steps_at_a_terminal(workspace, app):
    teach_balance(workspace, app)
    app.fault("slow", seconds=2)
    line = ["-m", "byrote", "replay", "savings_balance", "--param", "member_id=1003"]
    shown = pexpect.run(shlex.join([sys.executable, *line]), cwd=workspace.root, timeout=90).decode()
    assert "savings_balance, replay: 5. Read savings_balance" in shown
    app.fault("slow", seconds=2)
    assert Command(workspace.root).run(*line[2:]).stderr == ""
