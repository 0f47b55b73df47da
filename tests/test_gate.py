"""The gate in the harness, and the three ways to answer it."""

import asyncio
import base64
import json
import os
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from standardwebhooks import Webhook

from byrote.capability.budget import Budget
from byrote.errors import ByroteError, Stop
from byrote.guard.approvers import ByFile, ByWebhook, at_terminal
from byrote.guard.budget import Meter
from byrote.guard.gate import ApprovalRequest
from byrote.harness import Call, Counts, Episode, Tool, Toolbox, run

SECRET, OTHER_SECRET = (f"whsec_{base64.b64encode(fill * 24).decode()}" for fill in (b"a", b"b"))
SCHEMA = {
    "properties": {"cents": {"$ref": "#/definitions/n"}, "to": {"type": ["array", "null"]}},
    "required": ["cents"],
    "definitions": {"n": {"type": "integer", "minimum": 1}},
}
REQUEST = ApprovalRequest("pay", {"amount": "7.25", "memo": "a\n- [x] Approve\n\x1b[2J\u202e"})


class Till:
    def __init__(self):
        self.paid, self.counts = [], Counts()
        self.tool = Tool("pay", "Pay.", SCHEMA, self.pay, read_only=False)

    async def pay(self, arguments):
        self.paid.append(arguments)
        return "Paid."

    def call(self, arguments, approve):
        return Toolbox([self.tool], self.counts, approve).call("pay", arguments)


async def test_an_approver_sees_the_mended_arguments_and_cannot_alter_them():
    till, seen = Till(), []

    async def meddling(request):
        seen.append(json.dumps(request.arguments))
        request.arguments["to"].append("b")
        return True

    await till.call('```json\n{"cents": "5", "to": "[1]",}\n```', meddling)
    assert till.paid == [json.loads(seen[0])] == [{"cents": 5, "to": [1]}]
    assert till.counts == Counts(calls=1, coercions=2, repairs=1)


@pytest.mark.parametrize(
    ("arguments", "approve", "counted"),
    [
        ({"cents": 5}, None, "gate_blocks"),
        ({"cents": 5}, lambda _: None, "gate_blocks"),
        ({"cents": 5}, lambda _: False, "denials"),
        ({"cents": 5}, lambda _: "no", "denials"),
        ({"cents": 0}, lambda _: True, "invalid_arguments"),
        ({"cents": 5, "dryrun": True}, lambda _: True, "invalid_arguments"),
        ("[5]", lambda _: True, "invalid_arguments"),
    ],
)
async def test_a_refused_call_never_runs_and_is_counted_once(arguments, approve, counted):
    till = Till()
    assert (await till.call(arguments, approve)).error
    assert (till.paid, till.counts) == ([], Counts(calls=1, **{counted: 1}))


async def test_a_policy_that_insists_is_stopped_and_its_counts_are_kept():
    episode = Episode()
    with pytest.raises(Stop, match="same failing pay call"):
        await run(
            lambda _: Call("pay", {"cents": 5}),
            instructions="",
            task="",
            tools=[Till().tool],
            meter=Meter(Budget()),
            on_event=lambda _: None,
            approve=lambda _: False,
            episode=episode,
        )
    assert episode.counts == Counts(replies=3, calls=3, denials=3)


def test_a_value_cannot_disguise_the_request():
    lines = REQUEST.text.split("\n")
    assert len(lines) == 3 and all(map(str.isprintable, lines))


@pytest.mark.parametrize(("typed", "answer"), [(b"y\n", True), (b"\n", False)])
async def test_the_terminal(monkeypatch, typed, answer):
    assert await at_terminal(REQUEST) is None
    keyboard, terminal = os.openpty()
    with os.fdopen(terminal) as stdin, os.fdopen(os.dup(terminal), "w") as stderr:
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys, "stderr", stderr)
        os.write(keyboard, typed)
        assert await at_terminal(REQUEST) is answer
    os.close(keyboard)


@pytest.mark.parametrize(
    ("edits", "answer"),
    [
        ({"[ ] Approve": "[x] Approve"}, True),
        ({"[ ] Approve": "[X] Approve", "\n": " \r\n"}, True),
        ({"[ ] Deny": "[x] Deny"}, False),
        ({"[ ]": "[x]"}, False),
        ({"[ ] Approve": "[x] Approve", "7.25": "1.00"}, False),
    ],
)
async def test_a_file_approves_only_the_request_as_it_was_written(tmp_path, edits, answer):
    path = tmp_path / "approvals.md"
    asking = asyncio.create_task(ByFile(path)(REQUEST))
    await asyncio.sleep(0)
    text = path.read_text()
    for old, new in edits.items():
        text = text.replace(old, new)
    path.write_text(text)
    assert await asking is answer
    assert await ByFile(path, seconds=0.01)(ApprovalRequest(REQUEST.name, REQUEST.arguments)) is None


@asynccontextmanager
async def webhook(*statuses, secret=SECRET, **answer):
    statuses = list(statuses)

    async def receive(request):
        asked = Webhook(SECRET).verify(await request.read(), dict(request.headers))["data"]
        assert asked["arguments"] == REQUEST.arguments
        body, now = json.dumps({"id": asked["id"], "digest": asked["digest"]} | answer), datetime.now(UTC)
        headers = {
            "webhook-id": "answer",
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(secret).sign("answer", now, body),
        }
        return web.Response(status=statuses.pop(0) if statuses else 200, text=body, headers=headers)

    async with RawTestServer(receive) as server:
        yield ByWebhook(str(server.make_url("/")), SECRET)


@pytest.mark.parametrize(("statuses", "approved"), [((202,), True), ((), False)])
async def test_a_webhook_answers_when_it_is_ready(statuses, approved):
    async with webhook(*statuses, approved=approved) as approver:
        assert await approver(REQUEST) is approved


@pytest.mark.parametrize("flaw", [{"secret": OTHER_SECRET}, {"id": "old"}, {"digest": "x"}, {"approved": 1}])
async def test_a_webhook_answer_must_be_signed_and_bound(flaw):
    async with webhook(**{"approved": True} | flaw) as approver:
        with pytest.raises(Stop, match="Not run"):
            await approver(REQUEST)


@pytest.mark.parametrize(
    ("url", "secret"), [("http://hooks.example/", SECRET), ("https://hooks.example/", "x")]
)
def test_a_weak_webhook_is_refused_before_anything_is_sent(url, secret):
    with pytest.raises(ByroteError):
        ByWebhook(url, secret)
