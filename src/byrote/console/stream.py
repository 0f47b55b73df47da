"""One page's socket: pictures and state go out, and commands come in, in the order they were given."""

import asyncio
import json
from contextlib import suppress

from aiohttp import WSMsgType, web

from byrote.errors import ByroteError
from byrote.session.operator import Command, Handoff

_HEARTBEAT = 5.0  # seconds


async def stream(socket: web.WebSocketResponse, handoff: Handoff) -> None:
    await _Stream(socket, handoff).run()


class _Stream:
    def __init__(self, socket: web.WebSocketResponse, handoff: Handoff) -> None:
        self._socket = socket
        self._handoff = handoff
        self._key = ""
        self._changed = asyncio.Event()

    async def run(self) -> None:
        self._handoff.watchers.add(self._changed)
        sending = asyncio.create_task(self._send())
        try:
            with suppress(ConnectionError):
                async for message in self._socket:
                    if message.type == WSMsgType.TEXT:
                        await self._receive(message.data)
        finally:
            self._handoff.watchers.discard(self._changed)
            sending.cancel()

    async def _receive(self, text: str) -> None:
        """A bare string is the page's lease, which it keeps for as long as it stays connected."""
        try:
            data = json.loads(text)
            if isinstance(data, str):
                self._key = data
                self._changed.set()
            elif answer := await self._handoff.perform(Command.of(data)):
                await self._socket.send_json({"answer": answer})
        except ValueError:
            await self._socket.send_json({"error": {"code": "BAD_COMMAND", "message": "Send JSON."}})
        except ByroteError as error:
            await self._socket.send_json({"error": {"code": error.code, "message": error.message}})

    async def _send(self) -> None:
        """Only the newest picture is sent, so a slow link falls no further behind."""
        handoff, frame, state = self._handoff, b"", ""
        with suppress(ConnectionError):
            while True:
                self._changed.clear()
                if handoff.frame is not frame and (frame := handoff.frame):
                    await self._socket.send_bytes(frame)
                now = json.dumps({"state": handoff.state() | {"yours": handoff.lease.hear(self._key)}})
                if now != state:
                    await self._socket.send_str(state := now)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT):
                        await self._changed.wait()
