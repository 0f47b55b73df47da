"""MCP over HTTP, through the official client, in both generations of the protocol."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.control.client import ending, lookup, note, transfer
from tests.control.features import features_of
from tests.control.processes import PATIENCE

feature = features_of(
    "service/api/tools.py", "service/api/app.py", "service/mcp/server.py", "service/agents/catalogue.py"
)
MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}
both_protocols = pytest.mark.parametrize("protocol", MODES)


@asynccontextmanager
async def connected(caller, protocol, query=""):
    async def noted(response):
        note(response)

    how = {"timeout": PATIENCE, "trust_env": False, "event_hooks": {"response": [noted]}}
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {caller.key}"}, **how) as http,
        Client(
            streamable_http_client(str(caller.base_url.join(f"/mcp{query}")), http_client=http),
            mode=MODES[protocol],
        ) as client,
    ):
        assert client.protocol_version == protocol
        yield client


async def result(client, name, arguments, **how):
    return (await client.call_tool(name, arguments, **how)).structured_content


async def refusal(client, name, arguments):
    answer = await client.call_tool(name, arguments)
    assert answer.is_error
    return answer.content[0].text


@feature("mcp.call", "POST /mcp")
@both_protocols
async def test_a_tool_call_is_a_run_like_any_other(service, protocol):
    async with connected(caller := service.caller(), protocol) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "idempotency_key" in tools["transfer"].input_schema["properties"]
        assert tools["savings_balance"].annotations.read_only_hint
        found = await result(client, *lookup())
        assert (
            found["outputs"]
            == {"savings_balance": service.app.balance("1009")}
            == caller.look(found)["outputs"]
        )
        absent = await client.call_tool(*lookup("999999"))
        assert not absent.is_error and ending(absent.structured_content) == ("outcome", "NOT_FOUND")
        for call in [("savings_balance", {}), ("absent", {}), ("a\0b", {}), ("x" * 300, {})]:
            assert (await client.call_tool(*call)).is_error


@feature("mcp.progress")
@both_protocols
async def test_steps_are_reported_while_a_call_runs(service, protocol):
    steps = asyncio.Queue()
    async with connected(service.api, protocol) as client:
        with service.app.holding("q=1061"):
            told = {"progress_callback": lambda *progress: steps.put(progress)}
            call = asyncio.create_task(result(client, *lookup("1061"), **told))
            assert (await asyncio.wait_for(steps.get(), PATIENCE))[:2] == (1, 5)
        assert (await call)["status"] == "success"


@feature("mcp.write-once")
@both_protocols
async def test_a_write_is_made_once_for_each_key(service, protocol):
    keyed = (inputs := transfer()) | {"idempotency_key": inputs["memo"]}
    async with connected(service.caller(), protocol) as client:
        assert (await result(client, "transfer", inputs))["status"] == "success"
        assert ending(await result(client, "transfer", inputs)) == ("failure", "DUPLICATE")
        assert await result(client, "transfer", keyed) == await result(client, "transfer", keyed)
        assert "KEY_REUSED" in await refusal(client, "transfer", keyed | {"amount": "2.00"})
    assert len(service.app.transfers(inputs["memo"])) == 2


@feature("mcp.approval")
@both_protocols
async def test_a_call_that_needs_approval_finds_its_run_again(service, protocol):
    inputs = transfer("100.01", "1062")
    async with connected(caller := service.caller(), protocol) as client:
        for _ in range(2):
            blocked = await client.call_tool("transfer", inputs)
        (run,) = caller.json("GET", "/v1/runs")["runs"]
        assert blocked.is_error and run["run_id"] in blocked.content[0].text
        service.api.act(run, "approve")
        made = await result(client, "transfer", inputs)
    assert (made["status"], made["run_id"]) == ("success", run["run_id"])
    assert len(service.app.transfers(inputs["memo"])) == 1


@feature("mcp.abandoned")
@both_protocols
async def test_an_abandoned_write_goes_on_and_the_same_call_gets_its_result(service, protocol):
    caller, inputs = service.caller(), transfer()
    with service.app.holding(inputs["memo"]) as reached:
        async with connected(caller, protocol) as client:
            call = asyncio.create_task(client.call_tool("transfer", inputs))
            await asyncio.to_thread(reached)
            call.cancel()
        (run,) = caller.json("GET", "/v1/runs")["runs"]
    assert caller.ended(run)["status"] == "success"
    async with connected(caller, protocol) as client:
        assert (await result(client, "transfer", inputs))["run_id"] == run["run_id"]
    assert len(service.app.requests(inputs["memo"])) == 1


@feature("mcp.access")
@both_protocols
async def test_the_key_and_the_address_decide_what_a_model_can_reach(service, protocol):
    east = {"savings_balance": service.app.balance("1009", "east")}
    limited = service.caller(capabilities=["savings_balance"], tenants=["east"])
    async with connected(limited, protocol) as client:
        assert [tool.name for tool in (await client.list_tools()).tools] == ["savings_balance"]
        assert (await result(client, *lookup()))["outputs"] == east
        assert "UNKNOWN_CAPABILITY" in await refusal(client, "transfer", transfer())
    async with connected(service.api, protocol, "?tenant=east") as client:
        assert (await result(client, *lookup()))["outputs"] == east
    for caller in (limited, service.caller("approve")):
        async with connected(caller, protocol, "?tenant=default") as client:
            assert "FORBIDDEN" in await refusal(client, *lookup())
    assert service.api.post("/mcp", json={}, headers={"Origin": service.app.origin}).status_code == 403
