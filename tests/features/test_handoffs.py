"""An operator works a stuck run through the server, and what they teach comes back as a draft."""

import json
import shutil
from contextlib import contextmanager

import pytest

from tests.control.client import transfer
from tests.control.features import features_of
from tests.control.lessons import files_of
from tests.control.processes import until
from tests.repository import Repository

feature = features_of(
    "service/callers/handoffs.py",
    "service/api/handoffs.py",
    "service/fleet/handoffs.py",
    "service/fleet/relay.py",
)
COMMAND = "POST /v1/handoffs/{run_id}"
APPROVE = "POST /v1/drafts/{name}/approve"
DRAFTS = ["service/callers/drafts.py", "service/api/inbox.py", "service/fleet/lessons.py"]
CONTROLS = ("button", "link", "textbox", "combobox")
MEMBER = {"member_id": "1003"}


class Operator:
    def __init__(self, client, run):
        self.client, self.path, self.lease = client, f"/v1/handoffs/{run['run_id']}", ""

    def take(self):
        self.lease = self.do("take", value="Somebody Else")["lease"]
        return self

    def do(self, do, **command):
        return self.client.json("POST", self.path, {"do": do, "lease": self.lease, **command})

    def refused(self, do, **command):
        return self.client.refusal("POST", self.path, {"do": do, "lease": self.lease, **command})

    def ref(self, name):
        nodes = self.do("observe")["screen"]["nodes"]
        return next(n["ref"] for n in nodes if n["name"] == name and n["role"] in CONTROLS)

    def use(self, name, do="click", **command):
        return self.do(do, ref=self.ref(name), **command)

    def fill_in_transfer(self, name, memo):
        self.use("Member No. or Name", "fill", value="{member_id}")
        for control in ("Search", name, "Transfer Funds"):
            self.use(control)
        self.use("From Account", "select", value="Savings")
        self.use("To Account", "select", value="Checking")
        self.use("Amount", "fill", value="2.00")
        self.use("Memo", "fill", value=memo)


def stuck(service, name="savings_balance", inputs=MEMBER, client=None):
    service.app.fault("notice", times=5)  # a run in a warm session first tries a new one
    run = (client or service.api).run(name, inputs, handoff=True, engine="browser")
    assert (run["status"], run["waiting_for"]) == ("waiting", "handoff"), run
    service.app.reset()
    return run


@contextmanager
def copy_of(service, name, copy, approved=True):
    """A capability of the recipe's own, for it to change."""
    text = (service.workspace / f"capabilities/{name}/v1.yaml").read_text()
    service.write({f"capabilities/{copy}/v1.yaml": text.replace(f"name: {name}\n", f"name: {copy}\n", 1)})
    try:
        if approved:
            reviewer = service.caller("approve")
            reviewer.json("POST", f"/v1/drafts/{copy}/approve", {"digest": draft(reviewer, copy)["digest"]})
        yield copy
    finally:
        shutil.rmtree(service.workspace / "capabilities" / copy)


def draft(client, name):
    return next((d for d in client.json("GET", "/v1/inbox")["drafts"] if d["capability"] == name), None)


def relayed(service):
    return service.rows("select address from handoffs union all select address from letters")


@feature(
    "handoffs.relay",
    COMMAND,
    APPROVE,
    "GET /v1/handoffs",
    "GET /v1/handoffs/{run_id}",
    "GET /v1/handoffs/{run_id}/picture",
    "GET /v1/handoffs/{run_id}/live",
    files=DRAFTS,
)
def test_an_operator_clears_a_notice_and_then_nobody_has_to(service):
    with copy_of(service, "savings_balance", "relayed_balance") as name:
        run, key = stuck(service, name), service.caller("operate")
        person = Operator(key, run)
        assert run["run_id"] in [each["id"] for each in key.json("GET", "/v1/handoffs")["handoffs"]]
        assert [row["frame"] for row in service.rows("select frame from handoffs")] == [None]
        assert key.get(f"{person.path}/picture").content.startswith(b"\xff\xd8")
        assert b"maintenance" not in bytes(service.rows("select state from handoffs")[0]["state"])
        with key.stream("GET", f"{person.path}/live") as live:
            lines = (line for line in live.iter_lines() if line.startswith("data: {"))
            assert json.loads(next(lines)[6:])["state"] == "waiting"
            person.take()
            assert json.loads(next(lines)[6:])["holder"] == key.name
            assert key.json("GET", person.path)["audit"] == [f"{key.name} took control"]
            person.use("OK")
            person.do("resume")
            assert json.loads(list(lines)[-1][6:])["ending"].startswith("The run succeeded. Learned")
        assert service.api.ended(run)["outputs"] == {"savings_balance": service.app.balance("1003")}
        assert f"{key.name} clicked" in key.get(f"/v1/runs/{run['run_id']}/walkthrough").text
        assert relayed(service) == []

        learned, reviewer = draft(service.api, name), service.caller("approve")
        assert (learned["version"], learned["in_force"]) == (2, 1)
        assert "+  text: The system will be down" in learned["diff"]
        path = f"/v1/drafts/{name}/approve"
        assert reviewer.refusal("POST", path, {"digest": "sha256:0"}) == (409, "CHANGED")
        reviewer.json("POST", path, {"digest": learned["digest"]})
        assert reviewer.name in (service.workspace / f"capabilities/{name}/v2.approval").read_text()
        service.app.fault("notice")
        again = service.api.run(name, MEMBER, handoff=True, engine="browser")
        assert (again["status"], again["version"], draft(reviewer, name)) == ("success", 2, None)
        assert "notice" in [recovery["kind"] for recovery in again["recoveries"]]


@feature("handoffs.access", COMMAND, on="sqlite")
def test_only_another_key_that_may_approve_writes_by_hand(service):
    run = stuck(service)
    assert Operator(service.caller("call", "approve"), run).refused("take") == (403, "FORBIDDEN")
    assert Operator(service.caller("operate", tenants=["east"]), run).refused("take") == (404, "UNKNOWN_RUN")
    own, other = Operator(service.api, run).take(), Operator(service.caller("operate"), run)
    assert other.refused("take") == (409, "HELD")
    assert other.refused("abort", lease=own.lease) == (409, "NOT_IN_CONTROL")
    assert own.refused("dance") == (422, "BAD_REQUEST")

    own.use("OK")
    own.fill_in_transfer(service.app.bank()["members"]["1003"]["name"], memo := transfer()["memo"])
    own.use("Post Transfer")
    assert own.refused("click", ref=own.ref("OK")) == (409, "WRITE_REFUSED")
    for effect in ("read", "write"):
        assert own.refused("click", ref=own.ref("OK"), effect=effect) == (403, "FORBIDDEN")
    own.do("release")
    assert other.take().refused("click", ref=other.ref("OK"), effect="write") == (403, "FORBIDDEN")
    other.do("release")
    assert service.app.transfers(memo) == []
    senior = Operator(service.caller("operate", "approve"), run).take()
    senior.use("OK", effect="write")
    assert len(service.app.transfers(memo)) == 1

    service.api.act(run, "cancel")
    ended = service.api.ended(run)
    assert (ended["error"]["code"], "Nothing was written" in ended["error"]["message"]) == (
        "CANCELLED",
        False,
    )
    assert f"{run['run_id']}-1 (made)" in ended["recoveries"][-1]["message"]
    assert (other.refused("take"), relayed(service)) == ((404, "UNKNOWN_HANDOFF"), [])


@feature("handoffs.uncertain", COMMAND, on="postgresql")
@pytest.mark.parametrize("ending", ["made", "cancel"])
def test_a_doubt_is_settled_by_another_key_or_stays(service, ending):
    service.app.fault("commit_then_error")
    run = service.api.run("blind_transfer", inputs := transfer(), handoff=True)
    assert Operator(service.api, run).refused("take") == (403, "FORBIDDEN")
    if ending == "made":
        person = Operator(service.caller("operate"), run).take()
        person.do("made")
        person.do("resume")
        assert [write["effect"] for write in service.api.ended(run)["writes"]] == ["seen"]
    else:
        service.api.act(run, "cancel")
        assert service.api.ended(run)["status"] == "uncertain"
        service.api.act(run, "resolve", {"made": True})
    assert len(service.app.transfers(inputs["memo"])) == 1


@feature("handoffs.dead-worker", COMMAND, on="postgresql")
def test_a_dead_workers_handoff_vanishes_and_its_run_is_recovered(prepare):
    stack = prepare(env={"BYROTE_LAPSE_SECONDS": "5"})
    stack.env |= {"BYROTE_HANDOFF_WEBHOOK": stack.app.receiver("notice"), "BYROTE_PUBLIC_URL": stack.url}
    stack.start(workers=1)
    person = Operator(stack.api, run := stuck(stack)).take()
    (notice,) = until(lambda: stack.app.requests("_receiver/notice"), "the notice")
    assert json.loads(notice["body"])["data"]["link"] == f"{stack.url}/console/#/handoffs/{run['run_id']}"
    stack.workers[0].kill()
    assert person.refused("resume")[1] in ("ENDED", "UNKNOWN_HANDOFF")
    assert stack.api.json("GET", "/v1/inbox")["handoffs"] == []
    stack.add_worker()
    assert stack.api.ended(run)["outputs"] == {"savings_balance": stack.app.balance("1003")}
    until(lambda: not stack.rows("select 1 from handoffs"), "the handoff to be swept away")


@feature("drafts.access", APPROVE, files=DRAFTS)
def test_no_key_approves_a_write_that_it_could_then_call(service):
    with copy_of(service, "transfer", "drafted_transfer", approved=False) as name:
        found, path = draft(service.api, name), f"/v1/drafts/{name}/approve"
        assert (found["in_force"], found["writes"], "WRITE: Click" in found["review"]) == (None, True, True)
        review = {"digest": found["digest"]}
        for key in (service.api, service.caller("operate"), service.caller("approve", tenants=["east"])):
            assert key.refusal("POST", path, review) == (403, "FORBIDDEN")
        stranger = service.caller("approve", capabilities=["transfer"])
        assert (draft(stranger, name), stranger.refusal("POST", path, review)) == (
            None,
            (404, "UNKNOWN_DRAFT"),
        )

        service.write(
            {f"capabilities/{name}/v1.yaml": found["yaml"].replace("version: 1", "version: 1\nstart: x")}
        )
        assert service.caller("approve").refusal("POST", path, review) == (409, "CHANGED")


@feature("drafts.posted-read", APPROVE, files=DRAFTS)
def test_no_key_approves_a_new_post_that_it_could_then_call(service):
    with copy_of(service, "savings_balance", "posting_balance") as name:
        text = (
            (service.workspace / f"capabilities/{name}/v1.yaml")
            .read_text()
            .replace("version: 1", "version: 2")
        )
        path, file = f"/v1/drafts/{name}/approve", f"capabilities/{name}/v2.yaml"
        service.write({file: text.replace("POST search", "POST transfer")})
        assert service.api.refusal("POST", path, {"digest": draft(service.api, name)["digest"]})[0] == 403
        service.write({file: text})
        service.api.json("POST", path, {"digest": draft(service.api, name)["digest"]})


@feature("drafts.git", APPROVE, files=DRAFTS, on="sqlite")
def test_under_git_a_lesson_is_offered_as_yaml(prepare, tmp_path):
    repository = Repository(tmp_path / "remote")
    stack = prepare(env={"BYROTE_GIT_URL": str(tmp_path / "remote")})
    repository.commit(files_of(stack.workspace))
    person = Operator(stack.start().api, run := stuck(stack)).take()
    person.use("OK")
    person.do("resume")
    stack.api.ended(run)
    learned = draft(reviewer := stack.caller("approve", "admin"), name := "savings_balance")
    assert (learned["version"], learned["digest"], "git" in learned["obstacle"]) == (2, None, True)
    repository.commit({f"capabilities/{name}/v2.yaml": learned["yaml"]})
    reviewer.json("POST", "/v1/sync")
    (committed,) = reviewer.json("GET", "/v1/inbox")["drafts"]
    refusal = reviewer.refusal("POST", f"/v1/drafts/{name}/approve", {"digest": committed["digest"]})
    assert (refusal, committed["diff"]) == ((409, "IN_GIT"), learned["diff"])
