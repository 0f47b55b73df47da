"""The two ways to reach an MCP server: stdio, and streamable HTTP on this machine only."""

import asyncio
import hmac
import signal
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import uvicorn
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from byrote.service.listening import listening_on

HOST = "127.0.0.1"


async def until_signalled(
    transport: Coroutine[Any, Any, None], wind_up: Callable[[], Awaitable[None]]
) -> None:
    """On SIGTERM or Ctrl-C, stop serving, wind up, and only then let the signal end the process.

    Returning would not do: the SDK's read of stdin cannot be cancelled.
    """
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    serving, caught = asyncio.create_task(transport), asyncio.create_task(signals.get())
    await asyncio.wait([serving, caught], return_when=asyncio.FIRST_COMPLETED)
    if serving.done():
        return serving.result()
    serving.cancel()
    await wind_up()
    signal.signal(caught.result(), signal.SIG_DFL)
    return signal.raise_signal(caught.result())


async def over_stdio(server: Server[Any]) -> None:
    """Meanwhile the SDK points stdout at stderr, so that nothing else can print into the protocol."""
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, options)


async def over_http(server: Server[Any], port: int, key: str, tell: Callable[[str], None]) -> None:
    """`tell` gets the address once it listens. Port 0 takes any that is free."""
    inner = server.streamable_http_app(host=HOST)  # for loopback, the SDK checks Host and Origin

    async def keyed(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _has_key(Headers(scope=scope), key):
            await inner(scope, receive, send)
        else:
            advice = "Send the server's key as `Authorization: Bearer KEY`."
            await PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    with listening_on(HOST, port) as listening:
        tell(f"http://{HOST}:{listening.getsockname()[1]}/mcp")
        config = uvicorn.Config(keyed, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        web = uvicorn.Server(config)
        serving = asyncio.create_task(web.serve([listening]))
        try:
            await asyncio.shield(serving)
        finally:
            web.should_exit = True  # cancelled outright, it would leave its connections open
            await serving


def _has_key(headers: Headers, key: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), key.encode())
