"""Transfers and freezes on the practice app, judged by the bank."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count

import pytest
import yaml

import byrote
from byrote.capability.explain import explain
from byrote.errors import Stop, UsageError
from byrote.practice import PASSWORD, PracticeApp
from tests.hazards.shop import told
from tests.teaching import open_member, signed_in, teach_transfer

VERIFIED = ("success", "verified")
UNSETTLED = ("uncertain", "UNSETTLED", "uncertain")
both_engines = pytest.mark.parametrize("engine", ["browser", "direct"])
in_credit = (str(number) for number in count(1010) if number % 10 not in (4, 9))


def teach_freeze(workspace, app):
    teacher = signed_in(workspace, app, {"member_id": "1003"}, allow_writes=True, engine="direct")
    open_member(teacher, "1003")
    teacher.click("Freeze Account")
    teacher.select("Account", "Savings")
    teacher.click("Freeze")
    teacher.click("OK")
    teacher.click("Back to Member")
    teacher.drive.save("freeze")
    workspace.approve("freeze")


class Teller:
    """Works on a member whom no other test has touched."""

    def __init__(self, workspace, app):
        self.workspace, self.app, self.member = workspace, app, next(in_credit)
        self.inputs = {"member_id": self.member, "amount": "7.25", "memo": "rent"}
        self._earlier = len(app.bank().transfers)

    def transfer(self, name="transfer", engine="direct", yes=True, key=None, dry_run=False, **inputs):
        return self.workspace.replay(name, self.inputs | inputs, engine, yes=yes, key=key, dry_run=dry_run)

    @property
    def amounts(self):
        made = self.app.bank().transfers[self._earlier :]
        assert {each.member for each in made} <= {self.member}
        return [str(each.amount) for each in made]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("writes")
    with pytest.MonkeyPatch.context() as patch, PracticeApp() as app, byrote.Workspace(folder) as workspace:
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        teach_transfer(workspace, app, engine="direct")
        teach_transfer(workspace, app, "blind", read_back=False, engine="direct")
        teach_freeze(workspace, app)
        yield workspace, app


@pytest.fixture
def teller(taught):
    taught[1].clear_faults()
    return Teller(*taught)


@both_engines
def test_teaching_refuses_a_write_unless_allowed(teller, engine):
    teacher = signed_in(teller.workspace, teller.app, {"member_id": teller.member}, engine=engine)
    open_member(teacher, teller.member)
    teacher.click("Transfer Funds")
    teacher.fill("Amount", "5")
    teacher.click("Post Transfer")
    with pytest.raises(Stop, match=r"This would write: .*Nothing was sent.*--allow-writes") as refusal:
        teacher.click("OK")
    teacher.drive.stop()
    assert refusal.value.code == "WRITE_REFUSED"
    assert teller.amounts == []


def test_the_reviewer_sees_each_write_and_each_post_that_was_judged_a_read(teller):
    text = explain(teller.workspace.library.approved("transfer"))
    for part in ("WRITE: Click", "amt={amount}", "read back by steps", "though not a GET", "POST search"):
        assert part in text


@both_engines
def test_a_transfer_moves_exactly_its_amount(teller, engine):
    bank = teller.app.bank()
    before = bank.balance(teller.member)
    result = teller.transfer(engine=engine)
    assert told(result) == VERIFIED
    assert result.outputs == {"reference": bank.transfers[-1].reference}
    assert bank.balance(teller.member) == before - Decimal("7.25")
    assert told(teller.transfer("blind", engine, amount="1.10")) == ("success", "seen")
    assert teller.amounts == ["7.25", "1.10"]


@both_engines
@pytest.mark.parametrize("fault", [None, "commit_then_drop"])
def test_a_freeze_is_read_back_from_the_standing(teller, engine, fault):
    if fault:
        teller.app.fault(fault)
    result = teller.workspace.replay("freeze", {"member_id": teller.member}, engine, yes=True)
    assert told(result) == VERIFIED
    assert [f.account for f in teller.app.bank().freezes if f.member == teller.member] == ["Savings"]


@both_engines
@pytest.mark.parametrize("fault", ["commit_then_error", "commit_then_drop", "commit_then_expired"])
def test_a_write_whose_answer_is_lost_is_read_back_or_uncertain(teller, engine, fault):
    teller.app.fault(fault, times=2)
    assert told(teller.transfer(engine=engine)) == VERIFIED
    assert told(teller.transfer("blind", engine, amount="1.10")) == ("uncertain", "UNCERTAIN", "uncertain")
    assert teller.amounts == ["7.25", "1.10"]


@pytest.mark.parametrize(
    ("fault", "expected", "amounts"),
    [
        ("false_success", ("failure", "NOT_MADE", "not_made"), []),
        ("error_before_commit", ("failure", "NOT_MADE", "not_made"), []),
        ("partial_commit", ("failure", "READ_BACK_MISMATCH", "partial"), ["3.62"]),
    ],
)
def test_the_read_back_fails_a_write_that_was_not_saved_as_asked(teller, fault, expected, amounts):
    teller.app.fault(fault)
    assert told(teller.transfer()) == expected
    assert teller.amounts == amounts


@both_engines
def test_another_members_form_stops_the_run_before_the_write(teller, engine):
    teller.app.fault("wrong_record")
    assert told(teller.transfer(engine=engine)) == ("failure", "WRONG_RECORD", "not_made")
    assert teller.amounts == []


def test_an_omitted_input_is_refused(teller):
    with pytest.raises(UsageError, match="'amount' is missing"):
        teller.transfer(amount=None)
    assert teller.amounts == []


def test_a_dry_run_needs_no_approval_and_uses_up_nothing(teller):
    result = teller.transfer(yes=False, dry_run=True, key="dry")
    assert (result.dry_run, told(result), teller.amounts) == (True, ("success", "not_made"), [])
    assert told(teller.transfer(key="dry")) == VERIFIED


def test_a_keyless_repeat_is_a_duplicate_and_a_new_key_means_again(teller):
    first = teller.transfer()
    repeat = teller.transfer(amount="$7.25", memo="RENT")
    assert told(repeat) == ("failure", "DUPLICATE")
    assert first.run_id in repeat.error.message
    assert told(teller.transfer(key="again")) == VERIFIED
    assert teller.amounts == ["7.25", "7.25"]


def test_a_key_returns_its_first_result_and_refuses_other_inputs(teller):
    assert teller.transfer(key="k1") == teller.transfer(key="k1", yes=False)
    for other in ({"amount": "8"}, {"memo": "Rent"}):
        with pytest.raises(UsageError) as refusal:
            teller.transfer(key="k1", **other)
        assert refusal.value.code == "KEY_REUSED"
    assert teller.amounts == ["7.25"]


@pytest.mark.parametrize(("fault", "made"), [("commit_then_error", True), ("error_before_commit", False)])
def test_an_uncertain_write_blocks_every_key_until_it_is_resolved(teller, fault, made):
    teller.app.fault(fault)
    first = teller.transfer("blind", key=fault)
    for key in (fault, None, f"new {fault}"):
        blocked = teller.transfer("blind", key=key)
        assert told(blocked) == UNSETTLED
        assert f"runs resolve {first.run_id}" in blocked.error.message
    assert first.run_id in [write.run_id for write in teller.workspace.unsettled()]
    teller.workspace.resolve(first.run_id, made=made)
    assert told(teller.transfer("blind", key=fault)) == ("success", "seen")
    assert teller.amounts == ["7.25"]


def test_insufficient_funds_is_an_outcome_untaught_or_taught(teller):
    workspace, too_much = teller.workspace, teller.inputs | {"amount": "900000"}
    assert told(teller.transfer(amount="900000")) == ("outcome", "REJECTED", "not_made")
    with pytest.raises(Stop, match="--yes"):
        workspace.outcome("blind", "INSUFFICIENT_FUNDS", too_much, engine="direct")
    workspace.outcome("blind", "INSUFFICIENT_FUNDS", too_much, yes=True, engine="direct")
    workspace.approve("blind")
    for engine in ("direct", "browser"):
        result = teller.transfer("blind", engine, amount="900000")
        assert told(result) == ("outcome", "INSUFFICIENT_FUNDS", "not_made")
    assert teller.amounts == []


def test_an_approval_is_for_exact_inputs_once_and_expires(teller):
    refused = ("failure", "APPROVAL_NEEDED", "not_made")
    teller.workspace.allow("transfer", teller.inputs, minutes=0)
    assert told(teller.transfer(yes=False)) == told(teller.transfer(yes=lambda *_: False)) == refused
    teller.workspace.allow("transfer", teller.inputs)
    assert (
        told(teller.transfer(yes=False, amount="7.26"))
        == told(teller.transfer(yes=False, memo="Rent"))
        == refused
    )
    assert told(teller.transfer(yes=False)) == VERIFIED
    assert told(teller.transfer(yes=False, key="once more")) == refused
    assert teller.amounts == ["7.25"]


def test_a_standing_approval_holds_within_its_limits(workspace, app):
    plan = teach_transfer(workspace, app, engine="direct")
    path = workspace.root / "apps" / f"{plan.profile.name}.yaml"
    policy = {"standing_approvals": {"transfer": {"amount": {"max": 10}}}}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"policy": policy}))
    workspace.approve("transfer")
    teller = Teller(workspace, app)
    assert teller.transfer(yes=False, amount="10.01").error.code == "APPROVAL_NEEDED"
    assert told(teller.transfer(yes=False, amount="10.00")) == VERIFIED
    assert teller.amounts == ["10.00"]


def test_two_threads_with_the_same_write_make_it_once(teller):
    with ThreadPoolExecutor(2) as threads:
        results = list(threads.map(lambda _: told(teller.transfer()), range(2)))
    assert sorted(results) == [("failure", "DUPLICATE"), VERIFIED]
    assert teller.amounts == ["7.25"]


@both_engines
def test_threads_with_different_members_each_write_to_their_own(teller, engine):
    amounts = {next(in_credit): f"{n}.50" for n in range(1, 4)}
    with ThreadPoolExecutor(3) as threads:
        runs = [
            threads.submit(teller.transfer, engine=engine, member_id=m, amount=a) for m, a in amounts.items()
        ]
    assert [told(run.result()) for run in runs] == [VERIFIED] * 3
    assert {each.member: str(each.amount) for each in teller.app.bank().transfers[-3:]} == amounts
