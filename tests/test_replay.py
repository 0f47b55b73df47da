"""The practice app's lookup, taught once and replayed through the Python API."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import byrote
from byrote.practice import PASSWORD, RESTRICTED_MEMBER, UNKNOWN_MEMBER, PracticeApp
from tests.teaching import open_member, signed_in, teach_balance

ENGINES = pytest.mark.parametrize("engine", ["browser", "direct"])


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, PracticeApp() as app:
        patch.setenv("BYROTE_SECRET_PASSWORD", PASSWORD)
        with byrote.Workspace(tmp_path_factory.mktemp("taught")) as workspace:
            teach_balance(workspace, app)
            yield workspace, app


@pytest.fixture
def copy(taught, tmp_path):
    """A workspace with the same capability, free to change."""
    for folder in ("capabilities", "apps"):
        shutil.copytree(taught[0].root / folder, tmp_path / folder)
    with byrote.Workspace(tmp_path) as workspace:
        yield workspace


def look_up(workspace, member, engine="direct", **options):
    return workspace.replay("savings_balance", {"member_id": member}, engine, **options)


def truth(app, member, tenant="north"):
    return {"savings_balance": str(app.bank(tenant).balance(member))}


@ENGINES
def test_other_members_get_their_own_exact_balance(taught, engine):
    workspace, app = taught
    for member in ("1001", "10011", "1005", "1006", "1009"):
        result = look_up(workspace, member, engine)
        assert (result.status, result.engine, result.outputs) == ("success", engine, truth(app, member))
    assert result.outputs["savings_balance"].startswith("-")


@ENGINES
@pytest.mark.parametrize("member", [UNKNOWN_MEMBER, "100"])
def test_an_unknown_or_partial_key_is_an_outcome(taught, engine, member):
    result = look_up(taught[0], member, engine)
    assert (result.status, result.outcome.code, result.outputs) == ("outcome", "NOT_FOUND", {})


@ENGINES
def test_the_other_tenant_works_and_its_drift_is_reported(taught, engine):
    workspace, app = taught
    result = look_up(workspace, "1009", engine, url=app.url("south"))
    assert result.outputs == truth(app, "1009", "south")
    assert "link" in result.steps[0].found_by and "name" not in result.steps[0].found_by
    assert "Find Customer" in result.steps[0].drift[0]
    assert look_up(workspace, UNKNOWN_MEMBER, engine, url=app.url("south")).outcome.code == "NOT_FOUND"


@ENGINES
@pytest.mark.parametrize(
    ("fault", "recovery"), [("slow", "waited"), ("expired", "signed_in_again"), ("error", "restarted")]
)
def test_a_passing_fault_is_recovered_from_and_listed(taught, engine, fault, recovery):
    workspace, app = taught
    app.fault(fault, seconds=1.2)
    result = look_up(workspace, "1004", engine)
    assert result.outputs == truth(app, "1004")
    assert recovery in [each.kind for each in result.recoveries]


def test_a_lasting_server_error_fails_with_a_picture(taught):
    workspace, app = taught
    app.fault("error", times=None)
    try:
        result = look_up(workspace, "1004", "browser")
    finally:
        app.clear_faults()
    assert (result.status, result.error.code, result.outputs) == ("failure", "APP_ERROR", {})
    assert "picture" in [event.type for event in workspace.runs.load(result.run_id).events]


@ENGINES
def test_a_warm_session_signs_in_once(taught, copy, engine):
    before = len(taught[1].bank().sign_ins)
    assert {look_up(copy, member, engine).status for member in ("1001", "1003", "1004")} == {"success"}
    assert len(taught[1].bank().sign_ins) == before + 1


@pytest.mark.parametrize("inputs", [{}, {"member_id": " "}, {"member_id": "1001", "extra": "1"}])
def test_bad_inputs_are_refused_before_anything_opens(taught, copy, inputs):
    before = len(taught[1].bank().sign_ins)
    with pytest.raises(byrote.UsageError, match=r"member_id"):
        copy.replay("savings_balance", inputs)
    assert len(taught[1].bank().sign_ins) == before


def test_the_capability_holds_nothing_of_its_example(taught):
    workspace, app = taught
    member = app.bank().members["1002"]
    text = workspace.library.path("savings_balance", 1).read_text()
    for private in ("1002", *member.name.split(), member.phone, "127.0.0.1", PASSWORD):
        assert private not in text


def test_an_edited_file_is_a_draft_again(copy):
    path = copy.library.path("savings_balance", 1)
    assert look_up(copy, "1001").status == "success"
    path.write_text(path.read_text().replace("Type: Savings", "Type: Checking"))
    assert look_up(copy, "1001").error.code == "NOT_APPROVED"
    copy.approve("savings_balance")
    assert look_up(copy, "1001").status == "success"


def test_an_outcome_is_taught_by_provoking_it_and_waits_for_approval(copy):
    assert look_up(copy, RESTRICTED_MEMBER).status == "failure"
    saved = copy.outcome(
        "savings_balance", "ACCESS_DENIED", {"member_id": RESTRICTED_MEMBER}, engine="direct"
    )
    assert saved.plan.capability.version == 2
    assert "+- code: ACCESS_DENIED" in copy.diff("savings_balance")
    assert look_up(copy, RESTRICTED_MEMBER).version == 1
    copy.approve("savings_balance")
    assert look_up(copy, RESTRICTED_MEMBER).outcome.code == "ACCESS_DENIED"
    assert look_up(copy, "1001").status == "success"
    with pytest.raises(byrote.Stop, match="succeeded"):
        copy.outcome("savings_balance", "CLOSED", {"member_id": "1001"}, engine="direct")


def test_a_failed_proof_saves_nothing_and_leaves_the_drive_open(taught, workspace):
    teacher = signed_in(workspace, taught[1], {"member_id": "1002"}, engine="direct")
    open_member(teacher, "1002")
    teacher.read_cell("balance", "Savings", "Balance", "money")
    with pytest.raises(byrote.Stop, match="second example"):
        teacher.drive.save("balance", also={"member_id": RESTRICTED_MEMBER})
    assert workspace.library.names() == []
    assert teacher.drive.save("balance", also={"member_id": "1003"}).plan.capability.version == 1


def test_an_input_that_no_step_uses_is_refused(taught, workspace):
    teacher = signed_in(workspace, taught[1], {"member_id": "1002", "branch": "Uptown"}, engine="direct")
    open_member(teacher, "1002")
    teacher.read_cell("balance", "Savings", "Balance", "money")
    with pytest.raises(byrote.UsageError, match="branch"):
        teacher.drive.save("balance")


def test_threads_get_their_own_answers(taught):
    workspace, app = taught
    members = [str(number) for number in range(1001, 1025)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda member: look_up(workspace, member), members))
    assert [result.outputs for result in results] == [truth(app, member) for member in members]


async def test_the_async_workspace_runs_several_at_once(taught):
    members = ("1001", "1003", "1009")
    async with byrote.AsyncWorkspace(taught[0].root) as workspace:
        results = await asyncio.gather(*(look_up(workspace, member, "browser") for member in members))
    assert [result.outputs for result in results] == [truth(taught[1], member) for member in members]


def test_a_browser_session_is_replaced_once_it_is_worn(workspace, app, monkeypatch):
    teach_balance(workspace, app)
    monkeypatch.setattr("byrote.session.pool._MOST_RUNS", 2)
    sign_ins = []
    for _ in range(5):
        assert workspace.replay("savings_balance", {"member_id": "1003"}, "browser").status == "success"
        sign_ins.append(len(app.bank().sign_ins))
    assert sign_ins[-1] - sign_ins[0] == 2
