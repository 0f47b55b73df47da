"""Sends a paused request ourselves and hands the page the answer.

Chromium resends a request, even a POST, when a kept-alive connection drops, and tells nobody.
"""

import asyncio
from base64 import b64encode
from typing import TYPE_CHECKING

from byrote.screen.request import Request
from byrote.surfaces.browser.devtools import Json, Session
from byrote.surfaces.seam import Connection

if TYPE_CHECKING:
    from byrote.surfaces.wire import Wire

_ABOUT_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding")


class Relay:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._wire: Wire | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def send(self, session: Session, paused: Json, request: Request, *, once: bool) -> None:
        task = asyncio.create_task(self._exchange(session, paused, request, once))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._wire:
            await self._wire.close()

    async def _exchange(self, session: Session, paused: Json, request: Request, once: bool) -> None:
        from byrote.surfaces.wire import Wire

        self._wire = self._wire or Wire(self._connection, cookies=False)
        headers = {"Accept-Language": self._connection.locale} | paused["request"]["headers"]
        response = await self._wire.send(request, headers, once=once)
        if response is None:
            session.tell("Fetch.failRequest", requestId=paused["requestId"], errorReason="ConnectionFailed")
            return
        session.tell(
            "Fetch.fulfillRequest",
            requestId=paused["requestId"],
            responseCode=response.status,
            responsePhrase="Relayed",  # without one, a status that Chromium has no name for is refused
            responseHeaders=[
                {"name": name, "value": value}
                for name, value in response.headers
                if name.lower() not in _ABOUT_THE_WIRE
            ],
            body=b64encode(response.body).decode(),
        )
