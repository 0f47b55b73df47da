"""The practice app over TN3270. The right answer is always the bank's own."""

import json
import signal
import subprocess
import sys
from decimal import Decimal
from io import BytesIO

import pytest
import yaml
from PIL import Image

from byrote.errors import Stop
from byrote.practice import PASSWORD, RESTRICTED_MEMBER, SKINS, UNKNOWN_MEMBER
from byrote.practice.tn3270 import Terminal
from tests.command import Command
from tests.terminal.teaching import open_member, search, signed_in

PAYMENT = {"member_id": "1003", "amount": "7.25", "memo": "Zoë's {rent}"}


def balance(workspace, member, **options):
    return workspace.replay("savings_balance", {"member_id": member}, **options)


def edit_profile(workspace, change):
    (path,) = (workspace.root / "apps").iterdir()
    profile = yaml.safe_load(path.read_text())
    change(profile)
    path.write_text(yaml.safe_dump(profile))


def test_a_lookup_replays_for_other_records_on_one_sign_in(taught, app):
    for member in ("1009", "1001", "10011", "1009", "1009", "1150"):
        result = balance(taught, member)
        assert result.outputs == {"savings_balance": str(app.bank().balance(member))}, result
        assert (result.engine, result.recoveries) == ("terminal", [])
    assert app.bank().balance("1009") < 0 and app.bank().sign_ins == [True]


def test_an_unknown_member_is_not_found_and_a_refused_one_is_no_answer(taught):
    assert balance(taught, "1002").status == "success"
    assert balance(taught, UNKNOWN_MEMBER).outcome.message == "No member found."
    assert "Access denied" in balance(taught, RESTRICTED_MEMBER).error.message


def test_a_key_is_looked_for_on_every_page(taught, app):
    members = app.bank().members
    last = members.pop("1001")
    last.number, last.name = "10", "Zz Last"
    members["10"] = last
    assert len(app.bank().search("10")) > 100
    assert balance(taught, "10").outputs == {"savings_balance": str(app.bank().balance("10"))}
    assert balance(taught, "11").outcome.code == "NOT_FOUND"


def test_a_table_is_read_across_its_pages(workspace, app):
    teacher = signed_in(workspace, app.terminal_url(), {"text": "Quinn"})
    search(teacher, "{text}")
    teacher.drive.read("members", teacher.ref("Status"), "table")
    teacher.drive.save("members")
    workspace.approve("members")
    rows = workspace.replay("members", {"text": "10"}).outputs["members"]
    assert sorted(row["Member No."] for row in rows) == sorted(m.number for m in app.bank().search("10"))


def test_a_slow_host_and_a_lapsed_session_are_waited_out(taught, app):
    balance(taught, "1002")
    app.fault("slow", after=2, seconds=0.3)
    assert balance(taught, "1003").outputs == {"savings_balance": str(app.bank().balance("1003"))}
    app.fault("expired", after=1)
    result = balance(taught, "1004")
    assert result.outputs == {"savings_balance": str(app.bank().balance("1004"))}
    assert [each.kind for each in result.recoveries] == ["signed_in_again"]


def test_another_tenant_needs_only_its_wording(taught, app):
    north, south = SKINS["north"].words, SKINS["south"].words
    wording = {north[key]: south[key] for key in north} | {"Member No": south["number"]}
    tenant = {"url": app.terminal_url("south"), "wording": wording}
    edit_profile(taught, lambda profile: profile["tenants"].update(south=tenant))
    taught.approve("savings_balance")
    result = balance(taught, "1009", tenant="south")
    assert result.outputs == {"savings_balance": str(app.bank("south").balance("1009"))}, result.error


def test_a_taught_sign_out_is_reached_by_the_apps_own_keys(workspace, app, monkeypatch):
    teacher = signed_in(workspace, app.terminal_url(), {"member_id": "1002"})
    open_member(teacher)
    teacher.read_cell("savings_balance", "Savings", "Balance", "money")
    teacher.click("Menu")
    teacher.click("Sign Out")
    teacher.drive.save("savings_balance")
    workspace.approve("savings_balance")
    shown, show = [], Terminal.show
    monkeypatch.setattr(Terminal, "show", lambda self, panel: (shown.append(panel), show(self, panel)))
    assert balance(workspace, "1003").status == "success"
    assert [list(panel.names.values()) for panel in shown[-2:]] == [["option"], ["user", "password"]]


def test_a_wrong_password_is_tried_once(taught, app, monkeypatch):
    monkeypatch.setenv("BYROTE_SECRET_PASSWORD", "not-the-password")
    assert [balance(taught, "1002").error.code for _ in range(2)] == ["SIGN_IN_FAILED"] * 2
    assert app.bank().sign_ins == [False]


def test_a_write_is_made_once_and_read_back(taught, app):
    assert taught.replay("transfer", PAYMENT).error.code == "APPROVAL_NEEDED"
    assert taught.replay("transfer", PAYMENT, dry_run=True).status == "success"
    assert app.bank().transfers == []
    result = taught.replay("transfer", PAYMENT, yes=True)
    assert taught.replay("transfer", PAYMENT, yes=True).error.code == "DUPLICATE"
    (made,) = app.bank().transfers
    assert (made.member, made.amount, made.memo) == ("1003", Decimal("7.25"), PAYMENT["memo"])
    assert (result.outputs, result.writes[0].effect) == ({"reference": made.reference}, "verified")
    unknown = taught.replay("transfer", PAYMENT | {"member_id": UNKNOWN_MEMBER}, yes=True)
    refused = taught.replay("transfer", PAYMENT | {"amount": "999999"}, yes=True)
    assert (unknown.outcome.code, refused.outcome.message) == ("NOT_FOUND", "Insufficient funds.")


@pytest.mark.parametrize(
    ("fault", "ending", "made"),
    [
        ("wrong_record", "WRONG_RECORD", 0),
        ("commit_then_drop", "success", 1),
        ("commit_then_expired", "success", 1),
        ("false_success", "NOT_MADE", 0),
    ],
)
def test_a_fault_never_doubles_or_misplaces_a_write(taught, app, fault, ending, made):
    app.fault(fault)
    result = taught.replay("transfer", PAYMENT, yes=True)
    assert (result.error.code if result.error else result.status) == ending
    assert [each.member for each in app.bank().transfers] == ["1003"] * made


@pytest.mark.parametrize(
    ("point", "ending", "made"), [("answered", "success", 1), ("request_leaving", "uncertain", 0)]
)
def test_a_killed_write_is_never_sent_again(taught, app, monkeypatch, point, ending, made):
    params = [f"--param={name}={value}" for name, value in PAYMENT.items()]
    with monkeypatch.context() as patch:
        patch.setenv("BYROTE_CRASH_AT", point)
        killed = Command(taught.root).run("replay", "transfer", *params, "--yes", "--key", "k")
    assert killed.returncode == -signal.SIGKILL
    assert taught.replay("transfer", PAYMENT, yes=True, key="k").status == ending
    assert len(app.bank().transfers) == made


@pytest.mark.parametrize("memo", ["a\nb", "a\tb", "x" * 15, "名前"])
def test_an_input_that_would_not_stay_text_stops_before_the_write(taught, app, memo):
    result = taught.replay("transfer", PAYMENT | {"memo": memo}, yes=True)
    assert (result.error.code, result.writes[0].effect, app.bank().transfers) == (
        "UNSUPPORTED",
        "not_made",
        [],
    )


def test_teaching_sends_no_write_without_leave(workspace, app):
    teacher = signed_in(workspace, app.terminal_url(), {"member_id": "1002"})
    open_member(teacher)
    with pytest.raises(Stop, match="--effect read"):
        teacher.click("Transfer")
    teacher.click("Transfer", effect="read")
    for name, value in {"From Account": "Savings", "To Account": "Checking", "Amount": "5"}.items():
        teacher.fill(name, value)
    for key in ("Enter", "F9"):
        with pytest.raises(Stop, match="This would write"):
            teacher.drive.act("press", key)
    teacher.click("Cancel")
    assert app.bank().transfers == []


def test_policy_holds_for_a_key_as_for_its_legend(taught, app):
    edit_profile(taught, lambda profile: profile.update(policy={"never_touch": ["Menu"]}))
    teacher = signed_in(taught, app.terminal_url(), {})
    teacher.click("Member Search")
    for ref in (teacher.ref("Menu"), teacher.ref("Member No. or Name")):
        with pytest.raises(Stop, match="never to touch"):
            teacher.drive.act("press", ref, "F3")
    assert teacher.drive.observe().title == "MEMBER INQUIRY"


def test_hidden_fields_are_in_no_output_picture_or_log(workspace, app, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level("DEBUG")
    teacher = signed_in(workspace, app.terminal_url(), {"member_id": "1002"})
    view = open_member(teacher)
    row = Image.open(BytesIO(teacher.drive.picture())).convert("L").crop((0, 8 * 24, 960, 9 * 24))
    teacher.read("name", app.bank().members["1002"].name)
    teacher.drive.save("name")
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for text in (str(view), json.dumps(view.nodes), caplog.text, files.decode("latin-1")):
        assert "TAX-ID" not in text and PASSWORD not in text
    assert row.getextrema()[1] < 40 and not list(tmp_path.rglob("tnz.log"))


def test_byrote_practice_serves_the_green_screen_that_drive_opens(tmp_path):
    command = [sys.executable, "-m", "byrote", "practice", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as served:
        try:
            url = json.loads(served.stdout.readline())["terminal_url"]
            nodes = Command(tmp_path)("drive", "start", url)["screen"]["nodes"]
            Command(tmp_path)("drive", "stop")
        finally:
            served.terminate()
    assert [node["name"] for node in nodes if node["role"] == "textbox"] == ["User ID", "Password"]
