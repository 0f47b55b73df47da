"""Serve the tenants on a background thread, with the switches and the truth beside them."""

import asyncio
import json
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from threading import Thread
from typing import Self

from aiohttp import web

from byrote.errors import SetupError, UsageError
from byrote.practice import green
from byrote.practice.bank import Bank
from byrote.practice.faults import FAULTS, SLOW_SECONDS, Faults
from byrote.practice.office import Office
from byrote.practice.skin import SKINS, Skin

_HOST = "127.0.0.1"


class PracticeApp:
    """Runs for the length of a `with` block. Other processes reach the same controls as JSON:

    | Request | Does |
    |---|---|
    | `GET /_control/faults` | Lists the faults, and those still to strike |
    | `POST /_control/faults` | Takes the arguments of `fault`, such as `{"name": "slow", "times": 2}` |
    | `DELETE /_control/faults` | Clears them |
    | `GET /_control/bank/TENANT` | Gives the members, transfers, freezes and sign-ins |
    """

    def __init__(
        self,
        port: int = 0,
        seed: int = 0,
        members: int = 200,
        skins: Mapping[str, Skin] = SKINS,
        terminal_port: int = 0,
    ) -> None:
        self.port, self.terminal_port, self._skins = port, terminal_port, skins
        self._faults = Faults()
        self._offices = {
            tenant: Office(tenant, skin, Bank(f"{tenant}:{seed}", members), self._faults)
            for tenant, skin in skins.items()
        }

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            listeners = [opened.enter_context(_listen(port)) for port in (self.port, self.terminal_port)]
            opened.pop_all()
        self.port, self.terminal_port = (each.getsockname()[1] for each in listeners)
        self._stop = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._run, args=listeners, name="practice-app", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def url(self, tenant: str = "north") -> str:
        return f"http://{_HOST}:{self.port}/{tenant}/"

    def terminal_url(self, tenant: str | None = None) -> str:
        return f"tn3270://{_HOST}:{self.terminal_port}" + (f"?lu={tenant}" if tenant else "")

    def bank(self, tenant: str = "north") -> Bank:
        return self._offices[tenant].bank

    def fault(
        self, name: str, times: int | None = 1, *, after: int = 0, seconds: float = SLOW_SECONDS
    ) -> None:
        """Let `after` matching requests by, in any tenant, then strike `times` of them (None: all)."""
        self._faults.arm(name, times, after, seconds)

    def pending_faults(self) -> dict[str, int | None]:
        """How many more times each fault will strike."""
        return self._faults.pending()

    def clear_faults(self) -> None:
        self._faults.clear()

    def application(self) -> web.Application:
        app = web.Application()
        for tenant, office in self._offices.items():
            app.router.add_route("*", f"/{tenant}/{{route:[a-z]*}}", office.handle)
        app.router.add_route("*", "/_control/faults", self._control_faults)
        app.router.add_get("/_control/bank/{tenant}", self._control_bank)
        app.router.add_get("/{tenant:[a-z]*}", self._to_tenant)
        return app

    def _run(self, listener: socket.socket, terminals: socket.socket) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener, terminals))

    async def _serve(self, listener: socket.socket, terminals: socket.socket) -> None:
        runner = web.AppRunner(self.application(), access_log=None, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        tenants = {name: (self._skins[name], office) for name, office in self._offices.items()}
        host = await asyncio.start_server(partial(green.serve, tenants, self._faults), sock=terminals)
        await self._stop.wait()
        host.close()
        await runner.cleanup()

    async def _to_tenant(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{self._tenant(request)}/")

    def _tenant(self, request: web.Request) -> str:
        tenant = request.match_info["tenant"] or next(iter(self._offices))
        if tenant not in self._offices:
            raise web.HTTPNotFound
        return tenant

    async def _control_faults(self, request: web.Request) -> web.Response:
        if request.method == "POST":
            try:
                self.fault(**await request.json())
            except (UsageError, TypeError, ValueError) as error:
                return web.json_response({"error": str(error)}, status=400)
        elif request.method == "DELETE":
            self.clear_faults()
        return web.json_response({"faults": FAULTS, "pending": self.pending_faults()})

    async def _control_bank(self, request: web.Request) -> web.Response:
        bank = self.bank(self._tenant(request))
        truth = {
            "members": {number: asdict(member) for number, member in bank.members.items()},
            "transfers": [asdict(transfer) for transfer in bank.transfers],
            "freezes": [asdict(freeze) for freeze in bank.freezes],
            "sign_ins": bank.sign_ins,
        }
        return web.json_response(truth, dumps=partial(json.dumps, default=str))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise SetupError(
            "PORT_UNAVAILABLE", f"Cannot listen on port {port}: {error}. Pick another."
        ) from error
