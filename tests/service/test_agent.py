"""`byrote agent`, with scripted models."""

import json
import sys
from pathlib import Path

import pytest
from mcp import Client, types
from mcp.server import Server

import byrote
from byrote import harness
from byrote.capability.budget import Budget
from byrote.errors import ByroteError
from byrote.guard.budget import Meter
from byrote.practice import PASSWORD
from byrote.replay.replayer import Options
from byrote.service.agents.agent import Agent
from byrote.service.agents.outside import read_servers, tools_of
from byrote.service.agents.runner import Runner
from tests.command import Command
from tests.scripted import Call, Endpoint, in_order
from tests.teaching import teach_transfer


def servers_file(folder, **entry):
    notes = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("notes_server.py")), str(folder)],
    }
    (folder / "servers.json").write_text(json.dumps({"mcpServers": {"notes": entry or notes}}))
    return folder / "servers.json"


async def work(branch, moves, approve=None, servers=None, **limits):
    async with byrote.AsyncWorkspace(branch.folder) as workspace:
        agent = Agent(Runner(workspace, Options("direct")), approve, Meter(Budget(**limits)))
        entries = read_servers(servers) if servers else {}
        return await agent.work("Do it.", lambda turns: moves[len(turns)], entries, lambda _: None)


def test_the_command_uses_capabilities_and_an_outside_server(branch, tmp_path, monkeypatch):
    script = in_order(
        [Call("savings_balance", {"member_id": 1003}), Call("notes__environment")],
        Call("notes__write", {"name": "note", "text": "hello"}),
        Call("transfer", branch.payment),
        "Nobody approved the changes.",
    )
    with Endpoint(script) as endpoint:
        for name, value in endpoint.env().items():
            monkeypatch.setenv(name, value)
        done = Command(branch.folder)(
            "agent", "Pay.", "--engine", "direct", "--servers", servers_file(tmp_path)
        )
    balance, environment, *blocked = endpoint.requests[-1].results
    assert json.loads(balance)["status"] == "success"
    assert "PATH=" in environment and PASSWORD not in environment
    assert all("APPROVAL_NEEDED" in text for text in blocked)
    assert not (tmp_path / "note").exists() and branch.paid == []
    counted = {name: n for name, n in done["counts"].items() if n}
    assert counted == {"replies": 4, "calls": 4, "coercions": 1, "gate_blocks": 2}
    with byrote.Workspace(branch.folder) as workspace:
        record = workspace.runs.load(done["run_id"])
    assert (record.kind, record.result["answer"]) == ("agent", done["answer"])


async def test_each_write_is_asked_for_once(branch, tmp_path):
    asked = []

    def person(request):
        asked.append(request.name)
        return request.arguments.get("amount") != "900"

    keyed = harness.Call("transfer", branch.payment | {"idempotency_key": "k"})
    moves = [
        harness.Call("notes__write", {"name": "note", "text": "ho", "copies": "2"}),
        keyed,
        keyed,
        harness.Call("transfer", branch.payment | {"amount": "900"}),
        "Done.",
    ]
    done = await work(branch, moves, person, servers_file(tmp_path))
    assert asked == ["notes__write", "transfer", "transfer"]
    assert ((tmp_path / "note").read_text(), branch.paid) == ("hoho", ["7.25"])
    assert (done.episode.counts.denials, done.episode.counts.tool_errors) == (1, 0)


async def test_a_standing_approval_needs_nobody_and_a_spent_budget_keeps_the_counts(branch):
    branch.approve_up_to(10)
    done = await work(branch, [harness.Call("transfer", branch.payment)] * 2, steps=1)
    assert (done.error.code, done.summary["counts"]["calls"], branch.paid) == ("BUDGET", 1, ["7.25"])


async def test_an_uncertain_write_outranks_the_models_word(branch):
    with byrote.Workspace(branch.folder) as workspace:
        teach_transfer(workspace, branch.app, read_back=False, engine="direct")
    branch.app.fault("commit_then_drop")
    done = await work(branch, [harness.Call("transfer", branch.payment), "All went well."], lambda _: True)
    assert (done.status, len(done.uncertain)) == ("uncertain", 1)


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        ({"command": "./no-such-program"}, "MCP_SERVER"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "MCP_SERVER"),
        ({"command": sys.executable, "env": {"A": "${BYROTE_NEVER_SET}"}}, "MCP_SERVER"),
        ({"args": ["no command"]}, "BAD_FILE"),
    ],
)
async def test_a_broken_server_is_named(branch, tmp_path, entry, code):
    with pytest.raises(ByroteError) as caught:
        await work(branch, ["Done."], servers=servers_file(tmp_path, **entry))
    assert caught.value.code == code


async def test_every_page_of_a_tool_list_is_read_once():
    pages = {None: ("first", ""), "": ("second", "more"), "more": ("third", "more")}

    async def list_tools(_, asked):
        name, cursor = pages[asked and asked.cursor]
        tool = types.Tool(name=name, input_schema={"type": "object"})
        return types.ListToolsResult(tools=[tool], next_cursor=cursor)

    async with Client(Server("paged", on_list_tools=list_tools)) as client:
        assert [tool.name for tool in await tools_of(client)] == ["first", "second", "third"]
