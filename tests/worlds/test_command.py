import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from byrote.worlds.stockroom import stockroom
from tests.command import Command
from tests.scripted import Call, Endpoint


@pytest.fixture
def byrote(tmp_path):
    return Command(tmp_path)


def test_scripts_are_scored_and_reported(byrote):
    policies = "oracle,noop,chaos,scripted-stuck"
    answer = byrote("eval", "--world", "stock*,discover-balance", "--policy", policies, "--seeds", "0:2")

    means = {(row["world"], row["policy"]): row["mean"] for row in answer["scores"]}
    assert [means["stockroom", policy] for policy in ("oracle", "noop", "chaos")] == [1, 0, 1]
    assert ("stockroom", "scripted-stuck") not in means
    loops = {"flag": "loop_suspected", "stuck_flagged": 2, "stuck": 2, "healthy_flagged": 0, "healthy": 4}
    assert loops in answer["progress"]
    assert "| stockroom | 1.00 | 0.00 | 1.00 | - |" in Path(answer["report"]).read_text()


async def test_two_scripted_models_are_compared(byrote, monkeypatch, tmp_path):
    async with stockroom(0) as scene:
        oracle = scene.oracle()

    def script(talk):
        if talk.body["model"] == "idle":
            return Call("finish")
        call = oracle.send(talk.last if talk.turn else None)
        return Call(call.tool, call.arguments)

    with Endpoint(script) as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        models = "openai:able,openai:idle"
        done = byrote.run("eval", "--world", "stockroom", "--policy", models, "--failures", "--out", tmp_path)

    assert done.returncode == 0, done.stderr
    assert "stockroom, openai:idle, seed 0: scored 0.00" in done.stdout
    assert "openai:able, seed" not in done.stdout
    facts = json.loads((tmp_path / "report.json").read_text())
    assert facts["spread"] == [{"world": "stockroom", "spread": 1}]
    assert all(row["tokens"] > 0 and row["cost"] is None for row in facts["policies"])


async def test_a_world_is_served_on_stdio(tmp_path):
    line = ["-m", "byrote", "eval", "--world", "stockroom", "--seeds", "3", "--serve", "--out", str(tmp_path)]
    async with (
        Client(StdioServerParameters(command=sys.executable, args=line)) as client,
        stockroom(3) as twin,
    ):
        assert twin.task in (await client.call_tool("get_task", {})).content[0].text
        oracle, result = twin.oracle(), None
        while result != "The episode is over.":
            call = oracle.send(result)
            result = (await client.call_tool(call.tool, call.arguments)).content[0].text
        assert (await client.call_tool("count", {"items": []})).is_error

    assert json.loads((tmp_path / "report.json").read_text())["scores"][0]["mean"] == 1


@pytest.mark.parametrize(
    ("option", "value", "code"),
    [
        ("--world", "mars", "UNKNOWN_WORLD"),
        ("--policy", "luck", "UNKNOWN_POLICY"),
        ("--seeds", "5:5", "BAD_USAGE"),
    ],
)
def test_bad_usage_is_named(byrote, option, value, code):
    assert byrote("eval", option, value, exits=2)["error"]["code"] == code
