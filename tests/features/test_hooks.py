"""Signed webhooks."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

from tests.control.client import transfer
from tests.control.events import SCHEMES
from tests.control.features import features_of
from tests.features.automating import LOOKUP, PAYMENT, automated, ending, hook, run_of

feature = features_of("service/automations/*", "service/api/hooks.py")
HOOK = "POST /hooks/{name}"


@feature("hooks.refused", HOOK)
def test_only_a_fresh_and_genuine_delivery_fires(service):
    sender, event = service.client(), {"member": "1009"}
    for scheme in SCHEMES:
        with automated(service, webhook=hook(scheme), **LOOKUP) as automation:
            signed = automation.signed
            assert sender.refusal(**signed(event, tampered=True)) == (401, "BAD_SIGNATURE")
            assert sender.refusal(**signed(event) | {"headers": {}}) == (401, "BAD_SIGNATURE")
            assert sender.refusal(**signed(event, age=400)) == (401, "STALE")
            assert sender.refusal(**signed(event, age=-400)) == (401, "STALE")
            assert sender.refusal(**signed(event | {"more": "x" * 270_000})) == (413, "TOO_LARGE")
            assert sender.refusal(**signed("[" * 5000 + "]" * 5000)) == (422, "BAD_EVENT")
            assert automation.firings() == []
            firing = automation.ended(sender.json(**signed(event))["firing_id"])
            assert (firing["trigger"], firing["status"]) == ("webhook", "success")
            run = service.api.look(run_of(firing))
            assert run["outputs"] == {"savings_balance": service.app.balance("1009")}
            assert run["caller"] == f"automation:{automation.name}"


@feature("hooks.unready", HOOK)
def test_a_stranger_learns_little_of_a_hook_that_cannot_fire(service):
    sender = service.client()
    with automated(service, webhook=hook("standard"), **LOOKUP) as automation:
        request = automation.signed({"member": "1009"})
        automation.change(enabled=False)
        assert sender.refusal(**request) == (409, "DISABLED")
        assert "BYROTE_SECRET_UNSET" in automation.change(webhook=hook("standard", secret="unset"))["error"]
        assert sender.refusal(**request) == (503, "NOT_READY")
        automation.change(capability="gone")
        assert sender.refusal(**request) == (503, "NOT_READY")
        automation.change(webhook=None, **LOOKUP)
        assert sender.refusal(**request) == (404, "UNKNOWN_AUTOMATION")


@feature("hooks.duplicates", HOOK)
def test_racing_duplicates_write_once(service):
    sender = service.client()
    for scheme in SCHEMES:
        with automated(service, webhook=hook(scheme), **PAYMENT) as automation, ThreadPoolExecutor(6) as pool:
            event = transfer() | {"event_id": "Ev1"}
            copies = [automation.signed(event, id="msg_1", age=n) for n in range(6)]  # as retries are signed
            copies = [dict(copies[0] if scheme == "hmac" else copy) for copy in copies]
            for number, copy in enumerate(copies):
                copy["headers"] = copy["headers"] | {
                    "X-Delivery": str(number),
                    "X-Slack-Retry-Num": str(number),
                }
            receipts = list(pool.map(lambda copy: sender.json(**copy), copies))
            assert sorted(each["status"] for each in receipts) == ["accepted", *["duplicate"] * 5]
            (id,) = {each["firing_id"] for each in receipts}
            assert ending(automation.ended(id)) == ("success", None)
            assert len(service.app.transfers(event["memo"])) == 1
            if scheme == "standard":
                copies[0]["headers"]["webhook-id"] = "msg_2"
                assert sender.refusal(**copies[0]) == (401, "BAD_SIGNATURE")
                automation.ended(sender.json(**automation.signed(event, id="msg_2"))["firing_id"])
                assert len(service.app.transfers(event["memo"])) == 2  # its sender says that it is another


@feature("hooks.mapping", HOOK)
def test_a_filter_chooses_events_and_a_mapping_takes_exact_values(service):
    sender, memo = service.client(), transfer()["memo"]
    wanted = hook("standard", id="event.n", filter={"event.type": ["paid", "settled"], "event.test": None})
    inputs = {"member_id": "{event.to.0}", "amount": "{event.sum}", "memo": f"{memo} {{event.ref}}"}
    with automated(service, webhook=wanted, capability="transfer", inputs=inputs) as automation:
        body = '{"type": "paid", "n": 1, "to": [1003], "sum": 1.10, "ref": 9007199254740993.0}'
        for other in (body.replace("paid", "void"), body.replace('"n"', '"test": true, "n"')):
            assert sender.json(**automation.signed(other)) == {"status": "ignored", "firing_id": None}
        firing = automation.ended(sender.json(**automation.signed(body))["firing_id"])
        sent = {"member_id": "1003", "amount": "1.10", "memo": f"{memo} 9007199254740993.0"}
        assert (firing["status"], service.api.look(run_of(firing))["inputs"]) == ("success", sent)
        assert sender.json(**automation.signed(body))["status"] == "duplicate"
        lacking = sender.json(**automation.signed({"type": "paid", "n": 2, "to": [], "sum": 1, "ref": "x"}))
        assert ending(automation.ended(lacking["firing_id"])) == ("failure", "BAD_INPUT")


@feature("hooks.slack", HOOK)
def test_slack_verifies_the_address_and_sends_forms(service):
    sender, inputs = service.client(), {"member_id": "{event.text}"}
    with automated(service, webhook=hook("slack"), capability="savings_balance", inputs=inputs) as automation:

        def post(fields):
            request = automation.signed(urlencode(fields))
            return sender.post(request["path"], headers=request["headers"], content=request["content"])

        asked = {"type": "url_verification", "challenge": "3eZbrw1a"}
        assert sender.json(**automation.signed(asked))["challenge"] == "3eZbrw1a"
        assert sender.refusal(**automation.signed(asked, tampered=True))[0] == 401
        unsigned = sender.post(f"/hooks/{automation.name}", data={"ssl_check": "1", "text": "1002"})
        assert unsigned.status_code == 200 and automation.firings() == []
        for fields in ({"command": "/balance", "text": "1009"}, {"payload": json.dumps({"text": "1002"})}):
            assert ((reply := post(fields)).status_code, reply.content) == (200, b"")
        runs = [service.api.look(run_of(automation.ended(each["id"]))) for each in automation.firings()]
        assert [run["inputs"]["member_id"] for run in runs] == ["1009", "1002"]
