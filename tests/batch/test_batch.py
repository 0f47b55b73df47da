import csv
import signal

import pytest

import byrote
from byrote.practice import UNKNOWN_MEMBER
from tests.command import Command
from tests.teaching import teach_balance, teach_transfer

PAYMENTS = "member_id,amount,memo\n1003,1.00,rent\n1003,1.00,rent\n1005,2.00,fee\n"


def rows_of(path, delimiter=","):
    return list(csv.reader(path.read_text().splitlines(), delimiter=delimiter))


def paid(app):
    return [(each.member, str(each.amount)) for each in app.bank().transfers[1:]]  # after the taught one


@pytest.fixture
def files(tmp_path):
    return tmp_path / "rows.csv", tmp_path / "out.csv"


def test_results_keep_the_order_and_delimiter_of_the_rows(workspace, app, files):
    teach_balance(workspace, app, engine="direct")
    members = [str(number) for number in range(1030, 1000, -1)]
    files[0].write_text(
        "Balances\n\nMember ID;Note\n" + "".join(f"{m};x\n" for m in (*members, UNKNOWN_MEMBER))
    )
    summary = Command(workspace.root)(
        "batch", "savings_balance", files[0], "--out", files[1], "--engine", "direct"
    )
    assert summary["counts"] == {"success": 30, "outcome": 1}
    assert rows_of(files[1], ";") == [
        ["Member ID", "Note", "status", "outcome", "savings_balance"],
        *([member, "x", "success", "", str(app.bank().balance(member))] for member in members),
        [UNKNOWN_MEMBER, "x", "outcome", "NOT_FOUND", ""],
    ]


def test_failures_in_a_row_stop_it(workspace, app, files):
    teach_balance(workspace, app, engine="direct")
    files[0].write_text("member_id\n" + "1001\n" * 10)
    app.fault("error", times=None)
    summary = workspace.batch("savings_balance", *files, "direct", concurrency=1, stop_after=3)
    assert summary.counts == {"failure": 3, "not_run": 7}
    assert rows_of(files[1])[1][1:3] == ["failure", "APP_ERROR"]


def test_nothing_is_written_if_a_row_is_bad_or_unapproved(workspace, app, files):
    teach_transfer(workspace, app, engine="direct")
    files[0].write_text(PAYMENTS + "1006,lots,tip\n")
    with pytest.raises(byrote.UsageError, match="line 5"):
        workspace.batch("transfer", *files, "direct", yes=True)
    files[0].write_text(PAYMENTS)
    with pytest.raises(byrote.Stop, match="not approved"):
        workspace.batch("transfer", *files, "direct")
    assert paid(app) == [] and not files[1].exists()


def test_no_row_is_written_twice_until_the_batch_has_a_new_key(workspace, app, files):
    teach_transfer(workspace, app, engine="direct")
    once = [("1003", "1.00"), ("1003", "1.00"), ("1005", "2.00")]
    files[0].write_text(PAYMENTS)
    workspace.batch("transfer", *files, "direct", yes=True)
    first = rows_of(files[1])
    assert paid(app) == once
    files[0].write_text(PAYMENTS + "1006,3.00,tip\n")
    assert workspace.batch("transfer", *files, "direct", yes=True).repeated == 3
    assert paid(app) == [*once, ("1006", "3.00")] and rows_of(files[1])[:4] == first

    renamed = files[0].rename(files[0].with_name("next-month.csv"))
    assert workspace.batch("transfer", renamed, files[1], "direct", yes=True).counts == {"failure": 4}
    assert rows_of(files[1])[1][3:5] == ["failure", "DUPLICATE"] and len(paid(app)) == 4
    workspace.batch("transfer", renamed, files[1], "direct", yes=True, key="march")
    assert len(paid(app)) == 8


def test_a_row_that_a_replay_has_just_written_is_a_duplicate(workspace, app, files):
    teach_transfer(workspace, app, engine="direct")
    workspace.replay("transfer", {"member_id": "1003", "amount": "1.00", "memo": "Rent"}, "direct", yes=True)
    files[0].write_text(PAYMENTS)
    workspace.batch("transfer", *files, "direct", yes=True, stop_after=1)
    assert [row[4] for row in rows_of(files[1])[1:]] == ["DUPLICATE", "DUPLICATE", ""]
    assert paid(app) == [("1003", "1.00"), ("1005", "2.00")]


def test_a_killed_batch_resumes_with_no_write_repeated(workspace, app, files, monkeypatch):
    teach_transfer(workspace, app, engine="direct")
    files[0].write_text(PAYMENTS)
    command = Command(workspace.root)
    line = ("batch", "transfer", files[0], "--out", files[1], "--engine", "direct", "--yes")
    for point in ("answered", "finished"):
        monkeypatch.setenv("BYROTE_CRASH_AT", point)
        assert command.run(*line).returncode == -signal.SIGKILL
    monkeypatch.delenv("BYROTE_CRASH_AT")
    assert command(*line)["counts"] == {"success": 3}
    assert paid(app) == [("1003", "1.00"), ("1003", "1.00"), ("1005", "2.00")]
