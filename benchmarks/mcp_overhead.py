"""What MCP adds to a warm run: `uv run python -m benchmarks.mcp_overhead`.

The same lookup on the practice app, with no browser, called in turn in-process, on stdio and over HTTP.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import byrote
from byrote.practice import PASSWORD, PracticeApp
from tests.teaching import teach_balance

NAME, WARM_UP, RUNS = "savings_balance", 10, 200
SERVE = ["-m", "byrote", "mcp", "--engine", "direct"]


async def measure(url):
    command = StdioServerParameters(command=sys.executable, args=SERVE, env=dict(os.environ))
    async with (
        byrote.AsyncWorkspace() as workspace,
        Client(command) as stdio,
        httpx2.AsyncClient(headers={"Authorization": "Bearer benchmark"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as remote,
    ):

        async def in_process(inputs):
            return (await workspace.replay(NAME, inputs, "direct")).model_dump()

        def through(client):
            async def call(inputs):
                return (await client.call_tool(NAME, inputs)).structured_content

            return call

        ways = {"Python": in_process, "MCP, stdio": through(stdio), "MCP, HTTP": through(remote)}
        timings = {way: [] for way in ways}
        for number in range(WARM_UP + RUNS):
            for way, call in ways.items():
                started = time.perf_counter()
                result = await call({"member_id": str(1002 + number % 2)})
                ms = (time.perf_counter() - started) * 1000
                assert result["status"] == "success", result
                timings[way].append((ms, ms - result["ms"]))
    for way, pairs in timings.items():
        whole, outside = (statistics.median(each) for each in zip(*pairs[WARM_UP:], strict=True))
        print(f"{way:12} median {whole:.1f} ms, of which outside the run {outside:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, PracticeApp() as app:
        os.environ.update(
            BYROTE_SECRET_PASSWORD=PASSWORD, BYROTE_WORKSPACE=folder, BYROTE_API_KEY="benchmark"
        )
        with byrote.Workspace() as teaching:
            teach_balance(teaching, app, engine="direct")
        line = [sys.executable, *SERVE, "--port", "0"]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
            try:
                asyncio.run(measure(server.stderr.readline().split()[1]))
            finally:
                server.terminate()
