"""What each front door adds to a warm run, and how many runs a second the service takes.

python -m benchmarks.service [latency] [throughput]
"""

import argparse
import asyncio
import os
import sys
import time
from contextlib import AsyncExitStack, contextmanager
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from unittest.mock import patch

import aiohttp
import httpx2
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import byrote
from byrote.practice import PASSWORD
from tests.control.stack import Stack
from tests.postgres import Server

NAME, WARM_UP, RUNS = "savings_balance", 20, 300
START = f"/v1/capabilities/{NAME}/runs?wait=60"
SLOW_PAGE = 0.25  # seconds


@contextmanager
def serving(postgres, workers):
    with TemporaryDirectory() as home:
        stack = Stack.prepare(home, postgres.add_database() if postgres else "")
        try:
            stack.change_profile(pace={"sessions": 64})
            yield stack.start(workers)
        finally:
            stack.stop()


def rest_client(stack):
    return aiohttp.ClientSession(stack.url, headers={"Authorization": f"Bearer {stack.api.key}"})


async def over_rest(client, inputs):
    async with client.post(START, json={"inputs": inputs}) as reply:
        return await reply.json()


async def latency(stack, with_stdio):
    """Each way in turn, with a pause between calls so that none pays for the tail of another."""
    async with AsyncExitStack() as held:
        workspace = await held.enter_async_context(byrote.AsyncWorkspace(stack.workspace))
        rest = await held.enter_async_context(rest_client(stack))
        http = await held.enter_async_context(httpx2.AsyncClient(headers=dict(rest.headers), timeout=60))
        hosts = {"MCP over HTTP": streamable_http_client(f"{stack.url}/mcp", http_client=http)}
        if with_stdio:
            line = ["-m", "byrote", "mcp", "--workspace", str(stack.workspace)]
            hosts["byrote mcp, on stdio"] = StdioServerParameters(
                command=sys.executable, args=line, env=stack.env
            )

        async def in_process(inputs):
            return (await workspace.replay(NAME, inputs)).model_dump()

        ways = {"Python": in_process, "REST": lambda inputs: over_rest(rest, inputs)}
        for way, transport in hosts.items():
            client = await held.enter_async_context(Client(transport))

            async def call(inputs, client=client):
                return (await client.call_tool(NAME, inputs)).structured_content

            ways[way] = call
        balances = {number: member["accounts"]["Savings"]["balance"] for number, member in members(stack)}
        times = {way: [] for way in ways}
        for turn, member in zip(range(WARM_UP + RUNS), list(balances) * 4, strict=False):
            for way, call in ways.items():
                await asyncio.sleep(0.01)
                started = time.perf_counter()
                result = await call({"member_id": member})
                times[way] += [(time.perf_counter() - started) * 1000] * (turn >= WARM_UP)
                assert result["outputs"] == {NAME: balances[member]}, result
    for way, each in times.items():
        added = median(each) - median(times["Python"])
        late = quantiles(each, n=20)[-1]
        print(f"  {way:<22} p50 {median(each):5.1f} ms   p95 {late:5.1f}   adds {added:4.1f}")


def members(stack):
    return [
        (number, member) for number, member in stack.app.bank()["members"].items() if "1100" < number < "1200"
    ]


async def throughput(stack, postgres, seconds=12, callers=48):
    numbers, done = [number for number, _ in members(stack)], 0

    async def call_until(client, deadline):
        nonlocal done
        while time.monotonic() < deadline:
            result = await over_rest(client, {"member_id": numbers[done % len(numbers)]})
            assert result["status"] == "success", result
            done += 1

    groups = {"server": [stack.server], "app": [stack.processes["app"]]}
    groups |= {"workers": stack.workers, "database": [postgres.process]} if postgres else {}
    async with rest_client(stack) as client:
        for length in (2, seconds):  # the first only signs in
            done, started, before = 0, time.monotonic(), cpu_seconds(groups)
            await asyncio.gather(*(call_until(client, started + length) for _ in range(callers)))
    spent = ", ".join(
        f"{name} {(now - before[name]) / done * 1000:.1f}" for name, now in cpu_seconds(groups).items()
    )
    return f"{done / (time.monotonic() - started):5.1f} runs a second; CPU ms a run: {spent}"


def cpu_seconds(groups):
    def of(process):
        root = psutil.Process(process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children()))

    return {name: sum(map(of, processes)) for name, processes in groups.items()}


def main(parts):
    postgres = Server.start(durable=True)
    setups = {
        "SQLite": (None, 0),
        "PostgreSQL, 1 worker": (postgres, 1),
        "PostgreSQL, 2 workers": (postgres, 2),
    }
    try:
        for name, (database, workers) in setups.items():
            print(name, flush=True)
            with serving(database, workers) as stack:
                if "latency" in parts and workers < 2:
                    asyncio.run(latency(stack, with_stdio=database is None))
                if "throughput" in parts:
                    print("  an instant app:", asyncio.run(throughput(stack, database)), flush=True)
                    stack.app.fault("slow", times=None, seconds=SLOW_PAGE)
                    print(f"  {SLOW_PAGE} s a page: ", asyncio.run(throughput(stack, database)), flush=True)
    finally:
        postgres.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["latency", "throughput"])
    with patch.dict(os.environ, BYROTE_SECRET_PASSWORD=PASSWORD):
        main(parser.parse_args().parts)
