"""The console's web server. It listens on loopback only, and answers only those who hold its token."""

import asyncio
import json
import secrets
import sys
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from itertools import count

from aiohttp import web

from byrote.console.assets import HEADERS, assets
from byrote.console.notice import notify
from byrote.console.stream import events, views
from byrote.errors import ByroteError, SetupError, UsageError
from byrote.session.operator import Command, Handoff

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_MOST_KEPT = 20  # handoffs that are over
_HEADERS = HEADERS | {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


def print_link(link: str, handoff: Handoff) -> None:
    appeal = handoff.appeal
    why = (
        "Do the task in the console" if appeal.kind == "recording" else f"A person is needed ({appeal.code})"
    )
    print(f"{appeal.capability}: {why}. Open:\n{link}", file=sys.stderr, flush=True)


class Console:
    def __init__(self, on_link: Callable[[str, Handoff], object] = print_link, port: int = 0) -> None:
        """It starts with the first handoff. `on_link` is told of each one, with the link that opens it."""
        self._on_link = on_link
        self._port = port
        self._token = secrets.token_hex(24)
        self._handoffs: dict[str, Handoff] = {}
        self._numbers = count(1)
        self._files = assets()
        self._runner: web.AppRunner | None = None
        self._starting = asyncio.Lock()

    async def attend(self, handoff: Handoff) -> None:
        async with self._starting:
            self._runner = self._runner or await self._start()
        over = [key for key, each in self._handoffs.items() if not each.lease.is_open]
        for key in over[:-_MOST_KEPT]:
            del self._handoffs[key]
        self._handoffs[key := str(next(self._numbers))] = handoff
        link = f"http://127.0.0.1:{self._port}/?handoff={key}&token={self._token}"
        self._on_link(link, handoff)
        await notify(handoff, link)

    async def close(self) -> None:
        if runner := self._runner:
            self._runner = None
            await asyncio.sleep(0)  # each page is sent what became of its run
            await runner.cleanup()

    async def _start(self) -> web.AppRunner:
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.get("/", self._file),
                *(web.get(f"/{name}", self._file) for name in self._files),
                web.get("/api/handoffs", self._list),
                web.get("/api/handoffs/{id}", self._state),
                web.post("/api/handoffs/{id}", self._command),
                web.get("/api/handoffs/{id}/picture", self._picture),
                web.get("/api/handoffs/{id}/live", self._live),
            ]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", self._port).start()
        except OSError:
            await runner.cleanup()
            raise SetupError(
                "PORT_TAKEN", f"The console cannot use port {self._port}. Choose another."
            ) from None
        self._port = runner.addresses[0][1]
        return runner

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Host stops a rebound name, and Origin another site's page. A tunnel may change the port."""
        host = request.headers.get("Host", "")
        given = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query.get("token")
        response: web.StreamResponse
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            response = _refusal(403, "BAD_HOST", "Open the console at 127.0.0.1.")
        elif request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            response = _refusal(403, "BAD_ORIGIN", "Only the console's own page may call it.")
        elif request.path[1:] not in self._files and not self._is_token(given or ""):
            response = _refusal(401, "BAD_TOKEN", "Open the whole link that the run printed.")
        else:
            try:
                response = await handler(request)
            except ByroteError as error:
                status = 404 if error.code == "UNKNOWN_HANDOFF" else 400 if error.exit_code == 2 else 409
                response = _refusal(status, error.code, error.message)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), self._token.encode())

    def _handoff(self, request: web.Request) -> Handoff:
        if handoff := self._handoffs.get(request.match_info["id"]):
            return handoff
        raise UsageError("UNKNOWN_HANDOFF", "There is no such handoff. List them at /api/handoffs.")

    async def _file(self, request: web.Request) -> web.Response:
        content, kind = self._files[request.path[1:] or "handoff.html"]
        return web.Response(body=content, content_type=kind, charset="utf-8")

    async def _list(self, _: web.Request) -> web.Response:
        return web.json_response({"handoffs": [{"id": k} | h.state() for k, h in self._handoffs.items()]})

    async def _state(self, request: web.Request) -> web.Response:
        return web.json_response(self._handoff(request).state())

    async def _picture(self, request: web.Request) -> web.Response:
        return web.Response(body=self._handoff(request).frame, content_type="image/jpeg")

    async def _command(self, request: web.Request) -> web.Response:
        handoff = self._handoff(request)
        try:
            data = json.loads(await request.read())
        except ValueError:
            raise UsageError("BAD_COMMAND", 'Send one JSON object, such as {"do": "take"}.') from None
        return web.json_response(await handoff.perform(Command.of(data)))

    async def _live(self, request: web.Request) -> web.StreamResponse:
        handoff = self._handoff(request)
        response = web.StreamResponse(headers=_HEADERS | {"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            async with aclosing(events(views(handoff))) as source:
                async for event in source:
                    await response.write(event)
        return response


def _refusal(status: int, code: str, message: str) -> web.Response:
    return web.json_response({"error": {"code": code, "message": message}}, status=status)
