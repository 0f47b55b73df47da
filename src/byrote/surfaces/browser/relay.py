"""Sends a paused request ourselves and hands the page the answer.

Chromium resends a request, even a POST, when a kept-alive connection drops, and tells nobody.
"""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from typing import TYPE_CHECKING

from byrote.screen.request import Request
from byrote.surfaces.browser.devtools import Json, Session
from byrote.surfaces.seam import Connection

if TYPE_CHECKING:
    from byrote.surfaces.wire import Wire


class Relay:
    def __init__(self, connection: Connection, stir: Callable[[], None]) -> None:
        # The browser cannot be given any of these for one context alone.
        self.everything = any(
            (connection.ca_file, connection.client_certificate, connection.proxy, connection.basic_auth)
        )
        self._connection = connection
        self._stir = stir
        self._wire = _new_wire(connection) if self.everything else None
        self._sending: dict[Request, asyncio.Task[None]] = {}
        self._writes: set[Request] = set()
        self._orphans: set[Request] = set()

    def send(self, session: Session, paused: Json, request: Request, *, once: bool) -> asyncio.Task[None]:
        task = self._sending[request] = asyncio.create_task(self._exchange(session, paused, request, once))
        task.add_done_callback(lambda _: self._finished(request))
        if once:
            self._writes.add(request)
        return task

    def finish_later(self, request: Request) -> bool:
        """The page has stopped waiting. True if the request is still out: a write is seen through."""
        if request not in self._sending:
            return False
        self._orphans.add(request)
        if request not in self._writes:
            self._sending[request].cancel()
        return True

    async def close(self) -> None:
        self._orphans.update(self._sending)
        for task in self._sending.values():
            task.cancel()
        await asyncio.gather(*self._sending.values(), return_exceptions=True)
        if self._wire:
            await self._wire.close()

    def _finished(self, request: Request) -> None:
        del self._sending[request]
        self._writes.discard(request)
        if not request.status:
            request.error = request.error or "dropped"
        if request in self._orphans:
            self._orphans.remove(request)
            request.done = True
            self._stir()

    async def _exchange(self, session: Session, paused: Json, request: Request, once: bool) -> None:
        self._wire = self._wire or _new_wire(self._connection)
        headers = {"Accept-Language": self._connection.locale} | paused["request"]["headers"]
        response = await self._wire.send(request, headers, once=once)
        if response is None:
            session.tell("Fetch.failRequest", requestId=paused["requestId"], errorReason="ConnectionFailed")
            return
        answered = "\0".join(f"{name}: {value}" for name, value in response.headers)
        session.tell(
            "Fetch.fulfillRequest",
            requestId=paused["requestId"],
            responseCode=response.status,
            responsePhrase="Relayed",  # without one, a status that Chromium has no name for is refused
            # As bytes, since an old app's headers need not be UTF-8.
            binaryResponseHeaders=b64encode(answered.encode(errors="surrogateescape")).decode(),
            body=b64encode(response.body).decode(),
        )


def _new_wire(connection: Connection) -> "Wire":
    from byrote.surfaces.wire import Wire  # aiohttp is slow to import

    return Wire(connection, cookies=False)
