"""Writes and handoffs, judged by the practice app's own records."""

from itertools import count

import pytest

import byrote
from byrote.practice import PASSWORD, PracticeApp
from tests.teaching import teach_balance, teach_transfer

_memos = count(1)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, PracticeApp() as app:
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        with byrote.Workspace(tmp_path_factory.mktemp("workspace")) as workspace:
            teach_balance(workspace, app)
            teach_transfer(workspace, app)
            teach_transfer(workspace, app, "blind", read_back=False)
            yield workspace, app


class Transfer:
    def __init__(self, taught, attended):
        (self.workspace, self.app), self._attended = taught, attended
        self.inputs = {"member_id": "1003", "amount": "1.25", "memo": f"memo {next(_memos)}"}
        self.app_name = self.workspace.library.plan("transfer").profile.name
        self._before = len(self.app.bank().transfers)
        self._start_cold()

    def _start_cold(self):
        """A warm session would first try again by itself, and the fault strikes only once."""
        self.workspace._wait(self.workspace._inner.replayer.pool.forget(self.app_name))

    def begin(self, name, fault, after=0, engine="browser", **options):
        self._start_cold()
        self.app.fault(fault, after=after)
        self._attended.start(self.workspace.replay, name, self.inputs, engine, yes=True, **options)

    def start(self, *arguments, **options):
        self.begin(*arguments, **options)
        return self._attended.person()

    def fill_in(self, person, amount="{amount}"):
        person.enter("From Account", "Savings", "select")
        person.enter("To Account", "Checking", "select")
        person.enter("Amount", amount)
        person.enter("Memo", "{memo}")

    def send(self, person):
        person.click("Post Transfer", effect="write")
        return person.attempt("click", ref=person.ref("OK"))

    def open_form(self, person):
        person.enter("Member No. or Name", "1003")
        person.click("Search")
        person.click(self.app.bank().members["1003"].name)
        person.click("Transfer Funds")

    @property
    def made(self):
        return len(self.app.bank().transfers) - self._before


@pytest.fixture
def transfer(taught, attended):
    return Transfer(taught, attended)


@pytest.mark.parametrize("after", [1, 3])
def test_a_notice_on_the_way_to_a_write(transfer, attended, after):
    person = transfer.start("transfer", "notice", after)
    person.click("OK")
    person.do("resume")
    result = attended.result()
    assert (result.status, result.writes[0].effect, transfer.made) == ("success", "verified", 1)


def test_a_notice_after_the_first_look_gets_a_new_session_before_a_person(transfer, attended):
    transfer.begin("transfer", "notice", after=7)
    result = attended.result()
    assert [each.kind for each in result.recoveries if each.kind != "waited"] == ["restarted"]
    assert (result.status, result.writes[0].effect, transfer.made) == ("success", "verified", 1)


@pytest.mark.parametrize("name", ["blind", "transfer"])
def test_the_operator_finishes_the_task(transfer, attended, name):
    person = transfer.start(name, "notice")
    person.click("OK")
    transfer.open_form(person)
    transfer.fill_in(person, amount="99")
    person.click("Post Transfer")
    assert person.refused("click", ref=person.ref("OK")) == "WRITE_REFUSED"
    person.click("Cancel")
    assert "99" in transfer.send(person)["error"]["message"]
    person.enter("Amount", "1.25")
    transfer.send(person)
    person.do("resume")
    result = attended.result()
    assert (result.outputs, transfer.made) == ({"reference": transfer.app.bank().transfers[-1].reference}, 1)
    assert transfer.workspace.replay(name, transfer.inputs, yes=True).error.code == "DUPLICATE"


def test_the_write_is_not_sent_twice_by_hand_nor_lost_by_an_abort(transfer, attended):
    person = transfer.start("blind", "notice", after=3)
    person.click("OK")
    transfer.fill_in(person)
    transfer.send(person)
    person.click("Back to Member")
    person.click("Transfer Funds")
    transfer.fill_in(person)
    assert transfer.send(person)["error"]["code"] == "POLICY"
    person.do("abort")
    result = attended.result()
    assert (result.status, transfer.made) == ("uncertain", 1)
    assert result.run_id in [write.run_id for write in transfer.workspace.unsettled()]


def test_another_members_form_is_not_resumed(transfer, attended):
    person = transfer.start("blind", "wrong_record")
    assert person.state()["code"] == "WRONG_RECORD"
    transfer.fill_in(person)
    assert "Another record" in transfer.send(person)["error"]["message"]
    person.do("resume")
    assert (attended.result().status, transfer.made) == ("success", 1)
    assert transfer.app.bank().members["1003"].history[-1].memo == transfer.inputs["memo"]


@pytest.mark.parametrize(
    ("fault", "word", "ending", "made"),
    [("commit_then_error", "made", None, 1), ("error_before_commit", "not_made", "NOT_MADE", 0)],
)
def test_an_uncertain_write_is_declared(transfer, attended, fault, word, ending, made):
    person = transfer.start("blind", fault)
    assert (person.state()["code"], person.refused("resume")) == ("UNCERTAIN", "UNDECLARED")
    person.do(word)
    person.do("resume")
    result = attended.result()
    assert (result.error and result.error.code, transfer.made) == (ending, made)
    assert result.run_id not in [write.run_id for write in transfer.workspace.unsettled()]


def test_a_dry_run_lets_no_write_through(transfer, attended):
    person = transfer.start("blind", "notice", after=3, dry_run=True)
    person.click("OK")
    transfer.fill_in(person)
    assert person.refused("click", ref=person.ref("Post Transfer"), effect="write") == "POLICY"
    person.click("Post Transfer", effect="read")
    assert person.refused("click", ref=person.ref("OK"), effect="read") == "POLICY"
    person.do("resume")
    assert (attended.result().status, transfer.made) == ("success", 0)


def test_the_password_cannot_be_typed_where_it_would_show(transfer, attended):
    person = transfer.start("blind", "notice")
    person.click("OK")
    assert person.refused("fill", ref=person.ref("Member No. or Name"), value="{password}") == "POLICY"
    person.do("abort")
    assert (attended.result().error.code, transfer.made) == ("ABORTED", 0)


def test_a_write_during_a_lookup_enters_the_ledger(transfer, attended):
    transfer.app.fault("notice", after=2)
    attended.start(transfer.workspace.replay, "savings_balance", {"member_id": "1003"}, "browser")
    person = attended.person()
    person.click("OK")
    person.click("Transfer Funds")
    person.enter("From Account", "Savings", "select")
    person.enter("To Account", "Checking", "select")
    person.enter("Amount", "2")
    transfer.send(person)
    person.do("resume")
    result = attended.result()
    assert (result.outputs["savings_balance"], transfer.made) == (str(transfer.app.bank().balance("1003")), 1)
    assert any(f"in the ledger as {result.run_id}-1 (made)" in each.message for each in result.recoveries)


def test_a_direct_run_moves_to_the_browser(transfer, attended):
    transfer.app.fault("notice", times=2)
    attended.start(transfer.workspace.replay, "savings_balance", {"member_id": "1004"}, "direct")
    person = attended.person()
    person.click("OK")
    person.do("resume")
    result = attended.result()
    assert (result.engine, result.outputs["savings_balance"]) == (
        "browser",
        str(transfer.app.bank().balance("1004")),
    )
