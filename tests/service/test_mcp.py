"""`byrote mcp`, through the official client, in both generations of the protocol."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

import byrote
from byrote.errors import UsageError
from byrote.practice import PASSWORD, USER
from byrote.replay.replayer import Options
from byrote.service.agents.runner import Runner
from byrote.service.mcp.pending import Pending
from byrote.service.mcp.server import Capabilities
from byrote.service.mcp.teaching import Teaching
from byrote.service.mcp.transports import over_http
from tests.command import Command

both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])
KEY = {"Authorization": "Bearer the-key"}


class Person:
    def __init__(self, action="accept", approve=True):
        self.reply, self.asked = types.ElicitResult(action=action, content={"approve": approve}), []

    async def __call__(self, _, question):
        self.asked.append(question.message)
        return self.reply


@asynccontextmanager
async def serving(branch, asking="client", teach=None):
    async with byrote.AsyncWorkspace(branch.folder) as workspace:
        branch.workspace = workspace
        teaching = teach and Teaching(workspace, [branch.app.url()], teach).toolbox()
        async with Capabilities(Runner(workspace, Options("direct")), asking, teaching).server() as server:
            yield server


@asynccontextmanager
async def hosted(branch, asking="client", teach=None, **client):
    async with serving(branch, asking, teach) as server, Client(server, **client) as connected:
        yield connected


@asynccontextmanager
async def listening(branch):
    async with serving(branch) as server:
        url = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(over_http(server, 0, "the-key", url.set_result))
        try:
            yield await url
        finally:
            task.cancel()
            await asyncio.wait([task])


@asynccontextmanager
async def remote(url, **client):
    async with (
        httpx2.AsyncClient(headers=KEY, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **client) as connected,
    ):
        yield connected


def ending(answer):
    result = answer.structured_content
    return (result["error"] or result["outcome"] or {"code": result["status"]})["code"]


async def until_struck(branch, fault):
    while fault in branch.app.pending_faults():
        await asyncio.sleep(0.01)


@both_protocols
async def test_the_command_lists_and_calls_capabilities_on_stdio(branch, mode):
    line = ["-m", "byrote", "--workspace", str(branch.folder), "mcp", "--engine", "direct"]
    command = StdioServerParameters(command=sys.executable, args=line, env=dict(os.environ))
    progress, person = [], Person()

    async def note(done, total, _):
        progress.append((done, total))

    async with Client(command, mode=mode, elicitation_callback=person) as client:
        assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        read, write = (await client.list_tools()).tools
        found = await client.call_tool("savings_balance", {"member_id": "1003"}, progress_callback=note)
        missing = await client.call_tool("savings_balance", {"member_id": "9999"})
        paid = await client.call_tool("transfer", branch.payment)
    assert (read.annotations.read_only_hint, write.annotations.read_only_hint) == (True, False)
    assert list(read.input_schema["properties"]) == ["member_id"]
    assert "idempotency_key" in write.input_schema["properties"]
    assert "savings_balance" in read.output_schema["properties"]["outputs"]["properties"]
    with byrote.Workspace(branch.folder) as workspace:
        expected = await asyncio.to_thread(workspace.replay, read.name, {"member_id": "1003"}, "direct")
    assert found.structured_content["outputs"] == expected.outputs != {}
    assert len(progress) > 1 and progress == sorted(set(progress))
    assert (ending(missing), missing.is_error) == ("NOT_FOUND", False)
    assert (ending(paid), branch.paid) == ("success", ["7.25"])
    [question] = person.asked
    assert 'amount = "7.25"' in question and branch.member in question


async def test_bad_calls_are_readable_errors(branch):
    async with hosted(branch) as client:
        for name, arguments, said in (
            ("savings_balance", {}, "'member_id' is missing"),
            ("transfer", branch.payment | {"yes": True}, "no input 'yes'"),
            ("transfer", branch.payment | {"amount": "lots"}, "Input 'amount'"),
            ("transfer", branch.payment | {"idempotency_key": 7}, "must be a string"),
            ("balance", {}, "savings_balance, transfer"),
        ):
            answer = await client.call_tool(name, arguments)
            assert answer.is_error and said in answer.content[0].text


async def test_tools_follow_the_files(branch):
    async with hosted(branch) as client, client.listen(tools_list_changed=True) as changes:
        assert len((await client.list_tools()).tools) == 2
        (branch.folder / "capabilities/transfer/v1.yaml").write_text("broken: [")
        await anext(aiter(changes))
        assert [tool.name for tool in (await client.list_tools()).tools] == ["savings_balance"]
        assert (await client.call_tool("transfer", branch.payment)).is_error


@both_protocols
@pytest.mark.parametrize(
    ("action", "approve", "code"),
    [("decline", True, "DENIED"), ("accept", False, "DENIED"), ("cancel", True, "APPROVAL_NEEDED")],
)
async def test_only_a_plain_yes_approves(branch, mode, action, approve, code):
    async with hosted(branch, mode=mode, elicitation_callback=Person(action, approve)) as client:
        answer = await client.call_tool("transfer", branch.payment)
    assert (ending(answer), answer.is_error, branch.paid) == (code, True, [])


async def test_a_reply_counts_once_and_only_for_what_was_asked(branch):
    person = Person()
    async with hosted(branch, elicitation_callback=person) as client:

        async def send(token, **other):
            return await client.session.call_tool(
                "transfer",
                branch.payment | other,
                input_responses={"approval": person.reply},
                request_state=token,
                allow_input_required=True,
            )

        unasked = await send(None)
        swapped = await send(unasked.request_state, amount="900")
        assert isinstance(swapped, types.InputRequiredResult) and branch.paid == []
        token = (await send("made-up")).request_state
        assert ending(await send(token)) == "success"
        assert isinstance(await send(token, idempotency_key="again"), types.InputRequiredResult)
    assert branch.paid == ["7.25"]


async def test_without_elicitation_a_person_grants_at_the_command_line(branch):
    byrote_ = Command(branch.folder)
    async with hosted(branch) as client:
        first = await client.call_tool("transfer", branch.payment)
        assert ending(await client.call_tool("transfer", branch.payment)) == "APPROVAL_NEEDED"
        [waiting] = byrote_("approvals")["approvals"]
        assert waiting["inputs"] == branch.payment and waiting["id"] in first.content[0].text
        assert byrote_("approvals", "grant", waiting["id"], exits=2)["error"]["code"] == "NOT_CONFIRMED"
        byrote_("approvals", "grant", waiting["id"], "--yes")
        larger = branch.payment | {"amount": "900"}
        assert ending(await client.call_tool("transfer", larger)) == "APPROVAL_NEEDED"
        assert ending(await client.call_tool("transfer", branch.payment)) == "success"
        assert ending(await client.call_tool("transfer", branch.payment)) == "DUPLICATE"
        pending = Pending(branch.workspace)
        pending.deny(*pending.waiting())
        assert ending(await client.call_tool("transfer", larger)) == "DENIED"
    assert branch.paid == ["7.25"]


async def test_a_standing_approval_applies_and_a_client_can_be_distrusted(branch):
    branch.approve_up_to(10)
    person = Person()
    async with hosted(branch, "cli", elicitation_callback=person) as client:
        assert ending(await client.call_tool("transfer", branch.payment)) == "success"
        over = await client.call_tool("transfer", branch.payment | {"amount": "11"})
    assert (ending(over), person.asked, branch.paid) == ("APPROVAL_NEEDED", [], ["7.25"])


async def test_a_failed_write_is_an_error_that_carries_the_result(branch):
    branch.app.fault("partial_commit")
    async with hosted(branch, lambda _: True) as client:
        answer = await client.call_tool("transfer", branch.payment)
    assert answer.is_error and answer.structured_content["writes"][0]["effect"] == "partial"


async def test_cancelling_ends_a_run_that_has_not_written(branch):
    async with hosted(branch, lambda _: True, mode="legacy") as client:
        branch.app.fault("slow", seconds=20)
        call = asyncio.create_task(client.call_tool("transfer", branch.payment))
        await until_struck(branch, "slow")
        call.cancel()
        while not (runs := [run for run in branch.workspace.runs.list(1) if run.code]):
            await asyncio.sleep(0.01)
    assert (runs[0].code, branch.paid) == ("CANCELLED", [])


@both_protocols
@pytest.mark.parametrize("key", [{}, {"idempotency_key": "k1"}])
async def test_a_retry_after_a_disconnect_is_the_same_run(branch, mode, key):
    person = Person()

    async def pay(url):
        async with remote(url, mode=mode, elicitation_callback=person) as client:
            return await client.call_tool("transfer", branch.payment | key)

    async with listening(branch) as url:
        branch.app.fault("slow_commit", seconds=1.5)
        first = asyncio.create_task(pay(url))
        await until_struck(branch, "slow_commit")
        first.cancel()
        with suppress(asyncio.CancelledError):
            await first
        retried = await pay(url)
        earliest = min(run.run_id for run in branch.workspace.runs.list(9) if run.status == "success")
    assert (ending(retried), retried.structured_content["run_id"]) == ("success", earliest)
    assert (branch.paid, len(person.asked)) == (["7.25"], 1)


async def test_a_server_told_to_end_sees_its_write_through_and_the_next_one_answers(branch):
    branch.approve_up_to(10)
    branch.app.fault("slow_commit", seconds=1.5)
    line = [sys.executable, "-m", "byrote", "--workspace", str(branch.folder), "mcp", "--engine", "direct"]
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(method, **more):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **more}), file=server.stdin, flush=True)

        send("initialize", id=1, params=hello)
        assert "result" in json.loads(server.stdout.readline())
        send("notifications/initialized")
        send("tools/call", id=2, params={"name": "transfer", "arguments": branch.payment})
        await until_struck(branch, "slow_commit")
        server.terminate()
        server.wait()
    async with hosted(branch) as client:
        [first] = branch.workspace.runs.list(9)
        retried = await client.call_tool("transfer", branch.payment)
    assert (ending(retried), retried.structured_content["run_id"]) == ("success", first.run_id)
    assert branch.paid == ["7.25"]


async def test_http_needs_the_key_and_a_local_host_and_origin(branch):
    async with listening(branch) as url, httpx2.AsyncClient() as http:
        for headers, status in (
            ({}, 401),
            ({"Authorization": "Bearer other"}, 401),
            (KEY | {"Origin": "https://elsewhere.example"}, 403),
            (KEY | {"Host": "elsewhere.example"}, 421),
        ):
            assert (await http.post(url, json={}, headers=headers)).status_code == status


async def test_a_caller_can_upload_only_from_the_uploads_folder(branch):
    (branch.folder / "uploads").mkdir()
    (branch.folder / "uploads/link").symlink_to(branch.folder / "apps")
    runner = Runner(byrote.AsyncWorkspace(branch.folder), Options())
    assert runner._upload("scan", "a.pdf") == (branch.folder / "uploads/a.pdf").resolve()
    for outside in ("../apps/a.yaml", str(branch.folder / "apps/a.yaml"), "link/a.yaml"):
        with pytest.raises(UsageError):
            runner._upload("scan", outside)


async def test_a_host_teaches_within_what_the_server_was_started_with(branch):
    async with hosted(branch, teach={"secrets": ["password"], "engine": "direct"}) as client:
        seen = []

        async def do(tool, **arguments):
            seen.append((await client.call_tool(f"drive_{tool}", arguments)).content[0].text)
            return seen[-1]

        async def act(action, name, value=None):
            ref = re.search(rf'\[(e\d+) \w+ "{name}"', await do("observe"))[1]
            return await do("act", action=action, ref=ref, value=value, intent="To get on")

        url = branch.app.url()
        assert "NO_DRIVE" in await do("observe")
        assert "teaches only on" in await do("start", url=url.replace("127.0.0.1", "localhost"))
        assert "--allow-writes" in await do("start", url=url, allow_writes=True)
        assert "taught by a person" in await do("start", url=url, params={"scan:file": __file__})
        assert "not permitted" in await do("start", url=url, secrets=["other"])
        assert "User ID" in await do("start", url=url, params={"member_id": "1002"})
        await act("fill", "User ID", USER)
        await act("fill", "Password", "{password}")
        await act("click", "Sign In")
        await act("click", "Member Search")
        await act("fill", "Member No. or Name", "{member_id}")
        row = re.search(r"^.*\] 1002 \|.*$", await act("click", "Search"), re.MULTILINE)[0]
        await do("read", output="name", ref=re.search(r"\[(e\d+) link", row)[1])
        assert "byrote approve member_name" in await do("save", name="member_name", description="A name.")
        assert "member_name" not in [tool.name for tool in (await client.list_tools()).tools]
        branch.workspace.approve("member_name")
        assert ending(await client.call_tool("member_name", {"member_id": "1003"})) == "success"
    assert PASSWORD not in "".join(seen)


def test_tool_definitions_are_exported_in_both_forms(branch):
    openai, anthropic = (
        Command(branch.folder)("tools", "--format", f)["tools"] for f in ("openai", "anthropic")
    )
    assert [tool["function"]["name"] for tool in openai] == ["savings_balance", "transfer"]
    assert openai[1]["function"]["parameters"] == anthropic[1]["input_schema"]
    assert anthropic[1]["input_schema"]["required"] == ["member_id", "amount", "memo"]
