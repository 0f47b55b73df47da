"""Writes that need a person: approvals, and doubts."""

from concurrent.futures import ThreadPoolExecutor

from tests.control.client import ending, lookup, transfer
from tests.control.features import features_of
from tests.control.processes import until

feature = features_of("service/api/inbox.py", "service/callers/intake.py", "service/fleet/*", "ledger/*")
INBOX, APPROVE = "GET /v1/inbox", "POST /v1/runs/{run_id}/approve"
RESOLVE = "POST /v1/runs/{run_id}/resolve"


def asked(caller, **options):
    run = caller.run("transfer", transfer("100.01", "1041"), **options)
    assert (run["status"], run["waiting_for"]) == ("waiting", "approval")
    return run, run["inputs"]["memo"]


def inbox(caller, part):
    return {each["run_id"]: each for each in caller.json("GET", "/v1/inbox")[part]}


def refused(caller, run, verb, body=None):
    return caller.refusal("POST", f"/v1/runs/{run['run_id']}/{verb}", body)


@feature("approvals.grant", INBOX, APPROVE)
def test_a_write_waits_for_another_key_and_is_made_once(service):
    run, memo = asked(service.caller())
    assert inbox(service.api, "approvals")[run["run_id"]]["inputs"] == run["inputs"]
    assert not service.app.requests(memo)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(service.api.post, [f"/v1/runs/{run['run_id']}/approve"] * 4)
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    ended = service.api.ended(run)
    assert (ended["status"], ended["approved_by"]) == ("success", "default")
    assert len(service.app.transfers(memo)) == 1 and run["run_id"] not in inbox(service.api, "approvals")


@feature("approvals.never-own", APPROVE, files=["service/callers/keys.py"])
def test_nobody_approves_their_own_write_even_with_a_rotated_key(service):
    run, memo = asked(caller := service.caller("call", "approve"))
    rotated = service.client(service.caller("admin").json("POST", f"/v1/keys/{caller.name}/rotate")["key"])
    for other, answer in [
        (rotated, (403, "FORBIDDEN")),
        (service.caller("call", "operate", "admin"), (403, "FORBIDDEN")),
        (service.caller("approve", tenants=["east"]), (404, "UNKNOWN_RUN")),
    ]:
        assert refused(other, run, "approve") == answer
    assert ending(rotated.act(run, "cancel")) == ("failure", "CANCELLED")
    assert refused(service.api, run, "approve") == (409, "NOT_WAITING")
    assert not service.app.requests(memo)


@feature("approvals.deny", "POST /v1/runs/{run_id}/deny")
def test_waiting_writes_hold_no_session_and_a_denial_is_final(service):
    caller = service.caller()
    waiting = [asked(caller) for _ in range(5)]
    assert caller.run(*lookup())["status"] == "success"
    for run, memo in waiting:
        assert ending(service.api.act(run, "deny")) == ("failure", "DENIED")
        assert refused(service.api, run, "approve") == (409, "NOT_WAITING") and not service.app.requests(memo)


@feature("approvals.command-line", files=["service/approvals.py", "cli/approvals.py"])
def test_a_person_at_the_server_approves_what_the_only_key_asked_for(service):
    run, memo = asked(service.api)
    assert service.command("approvals", "grant", run["run_id"], "--yes")[0] == 0
    assert service.api.ended(run)["status"] == "success" and len(service.app.transfers(memo)) == 1


@feature("approvals.changed", APPROVE)
def test_an_approval_is_refused_once_the_tenant_has_moved(service):
    run, _ = asked(service.caller())
    profile = (service.workspace / "apps/teller.yaml").read_text()
    service.write({"apps/teller.yaml": profile.replace("/north/", "/east/")})
    try:
        assert refused(service.api, run, "approve") == (409, "NOT_APPROVED")
    finally:
        service.write({"apps/teller.yaml": profile})
        service.api.act(run, "deny")


def in_doubt(service, fault, **options):
    service.app.fault(fault)
    run = service.api.run("blind_transfer", transfer(), engine="direct", **options)
    assert run["status"] == "uncertain"
    return run, lambda key: service.api.run("blind_transfer", run["inputs"], key=key, engine="direct")


@feature("uncertain.made", INBOX, RESOLVE)
def test_an_uncertain_write_blocks_its_repeats_until_a_person_finds_it(service):
    run, again = in_doubt(service, "commit_then_drop")
    memo = run["inputs"]["memo"]
    assert ending(blocked := again(memo))[1] == "UNSETTLED"
    assert f"POST /v1/runs/{run['run_id']}/resolve" in blocked["error"]["message"]
    assert inbox(service.api, "uncertain")[run["run_id"]]["run"] == run
    assert refused(service.caller("call", "approve"), run, "resolve", {"made": True}) == (403, "FORBIDDEN")
    assert refused(service.api, run, "resolve", {"made": "yes"}) == (422, "BAD_REQUEST")
    service.api.act(run, "resolve", {"made": True})
    assert service.api.look(run)["status"] == "success"
    assert ending(service.api.look(blocked)) == ("failure", "DUPLICATE")
    assert not {run["run_id"], blocked["run_id"]} & set(inbox(service.api, "uncertain"))
    assert refused(service.api, run, "resolve", {"made": False}) == (422, "NOT_UNSETTLED")
    assert ending(again(None)) == ("failure", "DUPLICATE") and len(service.app.requests(memo)) == 1


@feature("uncertain.not-made")
def test_a_write_found_not_made_can_be_run_again(service):
    run, again = in_doubt(service, "error_before_commit")
    blocked = again(None)
    assert service.command("runs", "resolve", run["run_id"], "--not-made")[0] == 0
    assert again(None)["status"] == "success" and len(service.app.transfers(run["inputs"]["memo"])) == 1
    until(lambda: {ending(service.api.look(each)) for each in (run, blocked)} == {("failure", "NOT_MADE")})


@feature("uncertain.read-back")
def test_a_lost_answer_is_settled_by_reading_back(service):
    service.app.fault("commit_then_drop")
    run = service.api.run("transfer", inputs := transfer())
    assert (run["status"], run["writes"][0]["effect"]) == ("success", "verified")
    assert len(service.app.requests(inputs["memo"])) == 1


@feature("callbacks.settled", files=["service/fleet/callbacks.py"])
def test_a_receiver_hears_of_the_doubt_and_then_of_its_answer(service):
    name = transfer()["memo"]
    run, _ = in_doubt(service, "commit_then_error", callback_url=service.app.receiver(name))
    until(lambda: service.api.look(run)["callback"] == "delivered")
    service.api.act(run, "resolve", {"made": True})
    until(lambda: service.api.look(run)["callback"] == "delivered")
    first, second = service.app.requests(name)
    assert '"uncertain"' in first["body"] and '"success"' in second["body"]
    assert first["headers"]["webhook-id"] != second["headers"]["webhook-id"]
