"""The loop, in both wire formats, against a scripted model."""

import json
import socket
import subprocess
import sys
import threading
from decimal import Decimal
from itertools import pairwise

import pytest
from pydantic import BaseModel

from byrote.capability.budget import Budget
from byrote.errors import ByroteError, SetupError, Stop
from byrote.guard.budget import Meter
from byrote.harness import Counts, Finish, Model, Tool, run
from byrote.harness.endpoint import BASE_URLS
from tests.scripted import FORMATS, Call, Endpoint, Http, Reply, in_order

KEY = "sk-test-0123456789"
DONE = Call("done", {"text": "ok"})
SOON = {"retry-after-ms": "1"}


class Words(BaseModel):
    text: str
    times: int = 1


class Rig:
    def __init__(self, provider):
        self.provider = provider
        self.turns, self.echoed = [], []
        self.error = Stop("STALE_REF", "Look again.")

    async def echo(self, words):
        self.echoed.append(words.text)
        return words.text * words.times

    async def fail(self, _):
        raise self.error

    async def done(self, words):
        return Finish(words.text)

    async def play(self, *replies, name="scripted", key=KEY, **limits):
        with Endpoint(replies[0] if callable(replies[0]) else in_order(*replies)) as endpoint:
            self.requests = endpoint.requests
            url = endpoint.env(self.provider)[f"{self.provider.upper()}_BASE_URL"]
            return await self.run(Model(self.provider, name, url, key), **limits)

    async def run(self, model, look=None, **limits):
        return await run(
            model,
            instructions="Be brief.",
            task="Say hello.",
            tools=[
                Tool(f.__name__, "A tool.", Words, f, read_only=True)
                for f in (self.echo, self.fail, self.done)
            ],
            meter=Meter(Budget(**limits)),
            on_event=self.turns.append,
            look=look,
        )

    async def stopped(self, *replies, **options):
        with pytest.raises(ByroteError) as caught:
            await self.play(*replies, **options)
        return caught.value


@pytest.fixture(params=FORMATS)
def rig(request):
    return Rig(request.param)


def echo(text, **more):
    return Call("echo", {"text": text, **more})


async def test_calls_run_until_one_finishes(rig):
    episode = await rig.play(Reply("First this.", [echo("hi", times=2)]), [DONE, echo("late")])
    assert (episode.value, episode.cost, episode.counts) == ("ok", None, Counts(replies=2, calls=2))
    first, second = rig.requests
    assert [message.text for message in first.messages] == ["Be brief.", "Say hello."]
    assert first.tools == ["echo", "fail", "done"]
    assert second.results == ["hihi"]
    assert [(t.text, t.tool, t.result) for t in rig.turns] == [
        ("First this.", "echo", "hihi"),
        ("", "done", None),
    ]
    assert episode.tokens == sum(turn.tokens for turn in rig.turns) > 0


async def test_mistakes_go_back_to_the_model_and_are_counted(rig):
    episode = await rig.play(
        Call("shout"), Call("echo", {"txt": "a"}), Call("fail", {"text": "a"}), echo(7, times="2"), DONE
    )
    unknown, invalid, failed, coerced = rig.requests[-1].results
    assert "echo, fail, done" in unknown
    assert "text: Field required" in invalid and "txt" in invalid
    assert "STALE_REF: Look again." in failed
    assert coerced == "77"
    assert episode.counts == Counts(5, 5, invalid_arguments=1, unknown_tools=1, tool_errors=1, coercions=2)


async def test_calls_after_a_failure_are_skipped(rig):
    episode = await rig.play([echo("a"), echo("b"), Call("fail", {"text": "c"}), echo("d"), DONE], DONE)
    assert rig.echoed == ["a", "b"]
    assert ["Not run" in result for result in rig.requests[1].results] == [False, False, False, True, True]
    assert episode.counts.skipped == 2


async def test_a_call_cut_off_by_the_length_limit_is_not_run(rig):
    await rig.play(Reply(calls=[echo("whole"), echo("10")], cut_off=True), DONE)
    assert rig.echoed == ["whole"]
    assert "cut off" in rig.requests[1].last


async def test_malformed_json_is_repaired_unless_truncated():
    rig = Rig("openai")
    episode = await rig.play(Call("echo", '```json\n{"text": "a",}\n```'), Call("echo", '{"text": "10'), DONE)
    assert rig.echoed == ["a"]
    assert (episode.counts.repairs, episode.counts.invalid_arguments) == (1, 1)
    assert "INVALID_JSON" not in json.dumps(rig.requests[1].body)


async def test_text_is_nudged_and_three_in_a_row_stop(rig):
    assert (await rig.play("Hm.", "", echo("a"), "Hm.", "Hm.", DONE)).counts.nudges == 4
    assert "calling one of these tools" in rig.requests[1].last
    assert (await rig.stopped("Hm.")).code == "NO_PROGRESS"
    assert len(rig.requests) == 3


async def test_the_same_failing_call_stops_the_third_time(rig):
    stop = await rig.stopped(lambda talk: echo("look") if talk.turn % 2 else Call("fail", {"text": "a"}))
    assert (stop.code, len(rig.requests)) == ("NO_PROGRESS", 5)
    assert (await rig.play(*(Call("fail", {"text": text}) for text in "abcd"), DONE)).value == "ok"


@pytest.mark.parametrize(
    "error", [Stop("BUDGET", "."), Stop("SURFACE_LOST", "."), SetupError("NO_SECRET", ".")]
)
async def test_some_errors_end_the_loop(rig, error):
    rig.error = error
    assert await rig.stopped(Call("fail", {"text": "a"})) is error
    assert len(rig.requests) == 1


async def test_budgets_stop_the_loop(rig):
    assert (await rig.stopped(echo("a"), steps=3)).code == "BUDGET"
    assert rig.echoed == ["a"] * 3
    assert "tokens=500" in (await rig.stopped(echo("a"), tokens=500)).message
    name = {"openai": "gpt-4o", "anthropic": "claude-sonnet-5-5"}[rig.provider]
    assert 0 < (await rig.play(DONE, name=name)).cost < Decimal("0.01")
    assert "cost=" in (await rig.stopped(echo("a"), name=name, cost=Decimal("0.002"))).message


async def test_time_runs_out_while_the_model_is_silent(rig):
    released = threading.Event()
    stop = await rig.stopped(lambda _: released.wait() and DONE, seconds=0.2)
    released.set()
    assert stop.code == "BUDGET"


async def test_old_results_are_cut_seldom_and_the_prompt_stays_small(rig):
    await rig.play(lambda talk: echo(f"{talk.turn:02}", times=2000) if talk.turn < 30 else DONE)
    assert max(sum(map(len, talk.results)) for talk in rig.requests) < 40_000  # of 120,000 returned
    assert all(len(talk.last) == 4000 for talk in rig.requests[1:])
    edits = sum(b.messages[: len(a.messages)] != a.messages for a, b in pairwise(rig.requests))
    assert 0 < edits <= 4


async def test_results_are_never_cut_before_the_model_reads_them(rig):
    await rig.play([echo(letter, times=20_000) for letter in "abcde"], DONE)
    assert [len(result) for result in rig.requests[1].results] == [20_000] * 5


async def test_anthropic_is_asked_to_cache():
    rig = Rig("anthropic")
    await rig.play(echo("a"), DONE)
    body = rig.requests[1].body
    assert "cache_control" in body["system"][-1]
    assert "cache_control" in body["messages"][-1]["content"][-1]


async def test_the_cache_ends_before_a_picture_that_the_next_request_lacks():
    async def look():
        return b"picture"

    rig = Rig("anthropic")
    await rig.play(echo("a"), DONE, look=look)
    result = rig.requests[1].body["messages"][-2]["content"][-1]
    assert (result["type"], "cache_control" in result) == ("tool_result", True)


@pytest.mark.filterwarnings("error")
async def test_thinking_that_an_edit_has_voided_is_dropped_quietly():
    stale = {"type": "invalid_request_error", "message": "The block is bound to a different conversation"}
    rig = Rig("anthropic")
    assert (await rig.play(Http(400, {"error": stale}), DONE, name="claude-sonnet-5-5")).value == "ok"
    assert "drop_block" in str(rig.requests[1].body["thinking"])


@pytest.mark.parametrize(("name", "hosted"), [("gpt-6-sol", False), ("gpt-4o", True)])
async def test_openai_is_asked_for_responses_that_it_does_not_store(name, hosted, monkeypatch):
    if hosted:
        monkeypatch.setitem(BASE_URLS, "openai", "http://127.0.0.1")
    rig = Rig("openai")
    episode = await rig.play(echo("hi"), DONE, name=name)
    assert (episode.value, rig.requests[1].results, rig.requests[1].body["store"]) == ("ok", ["hi"], False)
    assert episode.cost > 0


async def test_openrouter_is_asked_to_cache_and_its_cost_is_taken(monkeypatch):
    monkeypatch.setitem(BASE_URLS, "openrouter", "http://127.0.0.1")
    call = {"id": "1", "type": "function", "function": {"name": "done", "arguments": '{"text": "ok"}'}}
    message = {"role": "assistant", "tool_calls": [call]}
    answer = {"id": "1", "object": "chat.completion", "created": 1, "model": "new", "provider": "Anthropic"}
    answer["choices"] = [{"index": 0, "finish_reason": "tool_calls", "message": message}]
    answer["usage"] = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10, "cost": 0.25}
    rig = Rig("openrouter")
    assert (await rig.play(Http(200, answer), name="anthropic/claude-sonnet-5.5")).cost == Decimal("0.25")
    assert "cache_control" in str(rig.requests[0].body["messages"][-1])


async def test_nothing_in_a_refused_reply_is_run(rig):
    stop = await rig.stopped(Reply("Paying 10", [echo("10")], refused=True))
    assert (stop.code, rig.echoed, len(rig.requests)) == ("DECLINED", [], 1)


@pytest.mark.parametrize(
    ("provider", "status", "error", "advice"),
    [
        ("openai", 429, {"code": "insufficient_quota", "message": "No quota."}, "Check the account"),
        ("openai", 400, {"code": "context_length_exceeded", "message": "Too long."}, "context window"),
        ("anthropic", 400, {"message": "Your credit balance is too low."}, "Check the account"),
        ("anthropic", 400, {"message": "prompt is too long: 9 tokens"}, "context window"),
    ],
)
async def test_an_empty_account_and_a_full_context_are_named(provider, status, error, advice):
    body = {"error": {"type": "invalid_request_error", **error}}
    assert advice in (await Rig(provider).stopped(Http(status, body, SOON))).message


async def test_a_busy_endpoint_is_retried(rig):
    assert (await rig.play(Http(429, {}, SOON), Http(503, {}, SOON), DONE)).value == "ok"


@pytest.mark.parametrize(
    ("status", "code", "exit_code", "requests"),
    [
        (200, "MODEL_ERROR", 1, 1),
        (400, "MODEL_ERROR", 1, 1),
        (401, "MODEL_KEY", 3, 1),
        (403, "MODEL_KEY", 3, 1),
        (404, "MODEL_NOT_FOUND", 3, 1),
        (429, "MODEL_ERROR", 1, 4),
        (500, "MODEL_ERROR", 1, 4),
    ],
)
@pytest.mark.parametrize(
    "body", [{"error": {"message": f"Bad: {KEY}"}}, f"<p>{KEY}</p>"], ids=["json", "html"]
)
async def test_http_errors_are_typed_and_never_show_the_key(rig, body, status, code, exit_code, requests):
    error = await rig.stopped(Http(status, body, SOON))
    assert (error.code, error.exit_code, len(rig.requests)) == (code, exit_code, requests)
    assert KEY not in error.message


async def test_a_redirect_is_not_followed(rig):
    with Endpoint(in_order(DONE)) as elsewhere:
        error = await rig.stopped(Http(307, {}, {"Location": elsewhere.url}))
    assert (error.code, elsewhere.requests) == ("MODEL_URL", [])


async def test_an_unreachable_endpoint_is_named(rig, monkeypatch):
    monkeypatch.setattr("byrote.harness.wire.RETRIES", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(SetupError, match=f"No answer from {url}"):
            await rig.run(Model(rig.provider, "scripted", url, None))


@pytest.mark.parametrize("key", [KEY, None])
@pytest.mark.parametrize("provider", ["anthropic", "openai", "openrouter", "deepseek", "ollama", "vllm"])
async def test_only_the_given_key_is_sent(provider, key, monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN":
        monkeypatch.setenv(name, "ambient")
    for name in "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS":
        monkeypatch.setenv(name, "X-Gateway-Key: ambient")
    rig = Rig(provider)
    with Endpoint(in_order(DONE)) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert (await rig.play(echo("a"), DONE, key=key, name="maker/scripted")).value == "ok"
    headers = str(rig.requests[0].headers)
    assert ("ambient" in headers, KEY in headers, proxy.requests) == (False, key is not None, [])


def test_the_model_libraries_are_imported_late():
    code = "import sys, byrote.harness; print({'pydantic_ai', 'openai', 'anthropic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
