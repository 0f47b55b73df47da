"""Canary checks and repairs, on an app that changes after it was taught."""

import re

import pytest

import byrote
from tests.scripted import Call, Endpoint
from tests.site import Site
from tests.teaching import Teacher, teach_balance, teach_transfer

PHONES = {"A100": "555-0100", "A200": "555-0200"}


class Office:
    """`look` holds what a redesign changes."""

    def __init__(self):
        self.look = {"menu": "Customers", "path": "/customers", "label": "Phone"}

    def pages(self):
        form = "<form action=/find>Account <input name=no><button>Search</button></form>"
        return {
            "/": self.home,
            "/customers": form,
            "/people": form,
            "/find": self.record,
            "/help": "Call us.",
        }

    def home(self, _):
        return '<a href=/help>Help</a> <a href="{path}">{menu}</a>'.format(**self.look)

    def record(self, request):
        number = request.query["no"]
        if number not in PHONES:
            return (
                "<p>No such account.</p>"
                if number.isalnum() and len(number) < 9
                else "<p>Bad characters!</p>"
            )
        rows = {"Account": number, "Fax": "555-9999", self.look["label"]: PHONES[number]}
        return "<table>" + "".join(f"<tr><th>{k}<td>{v}" for k, v in rows.items())


@pytest.fixture
def office(workspace):
    office = Office()
    with Site(office.pages()) as site:
        teacher = Teacher(workspace.drive(site.url("/"), {"account": "A100"}, engine="direct"))
        teacher.click("Customers")
        teacher.fill("Account", "{account}")
        teacher.click("Search")
        teacher.read("phone", PHONES["A100"])
        teacher.drive.save("phone")
        workspace.approve("phone")
        yield office


def test_repair_does_not_blame_the_capability_for_an_app_that_is_down(workspace, office):
    with Site() as gone:
        url = gone.url("/")
    with pytest.raises(byrote.Stop, match=r"is up at that address\.$") as stop:
        workspace.repair("phone", {"account": "A100"}, url=url, engine="direct")
    assert stop.value.code == "UNREACHABLE"


def phone_of(workspace, account):
    return workspace.replay("phone", {"account": account}, "direct")


def test_a_search_mends_only_the_broken_steps_of_a_failed_run(workspace, office):
    office.look = {"menu": "Directory", "path": "/people", "label": "Daytime contact"}
    failed = phone_of(workspace, "A100")
    assert (failed.error.code, failed.error.step) == ("TARGET_NOT_FOUND", 1)
    with pytest.raises(byrote.UsageError, match="--expect phone"):
        workspace.repair(failed.run_id, engine="direct")
    repaired = workspace.repair(failed.run_id, expect={"phone": PHONES["A100"]}, engine="direct")
    old, new = (workspace.library.plan("phone", version).capability.steps for version in (1, 2))
    assert [before == after for before, after in zip(old, new, strict=True)] == [False, True, True, False]
    assert "+    name: Directory" in repaired.diff
    assert phone_of(workspace, "A200").status == "failure"  # until a person approves
    workspace.approve("phone")
    assert phone_of(workspace, "A200").outputs == {"phone": PHONES["A200"]}


def test_a_scripted_model_mends_a_step(workspace, office, monkeypatch):
    office.look["label"] = "Daytime contact"

    def script(talk):
        assert re.search(r"4\. Read phone .* <-- broken", talk.last)
        return Call("use", {"ref": re.search(r"Daytime contact \[(e\d+)\]", talk.last)[1]})

    with Endpoint(script) as endpoint:
        for name, value in endpoint.env("openai").items():
            monkeypatch.setenv(name, value)
        workspace.repair("phone", {"account": "A100"}, model="openai:scripted", engine="direct")
    workspace.approve("phone")
    assert phone_of(workspace, "A200").outputs == {"phone": PHONES["A200"]}


def test_what_is_gone_is_not_mended(workspace, office):
    office.look |= {"menu": "About", "path": "/help"}
    with pytest.raises(byrote.Stop, match="teach the task again"):
        workspace.repair("phone", {"account": "A100"}, engine="direct")
    assert workspace.library.versions("phone") == [1]


def test_survived_drift_becomes_a_draft_and_replay_changes_nothing(workspace, office):
    assert workspace.repair("phone", {"account": "A100"}, engine="direct").saved is None
    office.look["menu"] = "Clients"
    assert phone_of(workspace, "A100").steps[0].drift and workspace.library.versions("phone") == [1]
    assert "+    name: Clients" in workspace.repair("phone", {"account": "A100"}, engine="direct").diff
    workspace.approve("phone")
    assert not phone_of(workspace, "A200").steps[0].drift


def test_survived_drift_becomes_a_tenants_wording(workspace, app):
    teach_balance(workspace, app, engine="direct")
    inputs = {"member_id": "1009"}
    repaired = workspace.repair(
        "savings_balance", inputs, url=app.url("south"), as_tenant="south", engine="direct"
    )
    assert "Member Search: Find Customer" in repaired.diff and workspace.library.versions(
        "savings_balance"
    ) == [1]
    workspace.approve("savings_balance")
    for tenant, bank in (("south", "south"), ("default", "north")):
        result = workspace.replay("savings_balance", inputs, "direct", tenant=tenant)
        assert result.outputs == {"savings_balance": str(app.bank(bank).balance("1009"))}
        assert not any(step.drift for step in result.steps)


def test_a_check_reports_failures_and_screens_with_no_outcome(workspace, office):
    workspace.keep_example("phone", {"account": "A200"})
    (check,) = workspace.check("phone", hard=True, engine="direct")
    assert (check.passed, check.runs, check.stable) == (3, 3, True)
    assert len(check.untaught) == 2 and all("Bad characters!" in each for each in check.untaught)
    office.look["label"] = "Pager"
    (check,) = workspace.check("phone", times=1, engine="direct")
    assert check.passed == 0 and "TARGET_NOT_FOUND at step 4" in check.failures[0]


def test_a_check_never_writes(workspace, app):
    teach_transfer(workspace, app, engine="direct")
    workspace.keep_example("transfer", {"member_id": "1003", "amount": "1", "memo": "canary"})
    (check,) = workspace.check("transfer", hard=True, engine="direct")
    assert (check.passed, len(app.bank().transfers)) == (3, 1)
