"""The DevTools protocol over a browser's pipe: JSON messages, each ended by a NUL."""

import asyncio
import json
from collections.abc import Callable
from itertools import count
from typing import Any

Json = dict[str, Any]


class NoAnswer(Exception):
    """A command was refused, or its answer is no longer worth waiting for."""


class Session:
    """A conversation with the browser itself, or with one of its windows."""

    def __init__(self, pipe: "Pipe", session_id: str) -> None:
        self.pipe = pipe
        self.id = session_id
        self.ended = False
        self._listeners: dict[str, Callable[[Json], None]] = {}
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        pipe.sessions[session_id] = self

    def listen(self, listeners: dict[str, Callable[[Json], None]]) -> None:
        self._listeners |= listeners

    def tell(self, method: str, /, **params: Any) -> int:
        """Send a command without waiting for it. Commands start in the order they were sent."""
        message = {"id": (number := next(self.pipe.numbers)), "method": method, "params": params}
        if self.id:
            message["sessionId"] = self.id
        if not self.ended:
            self.pipe.write(json.dumps(message).encode() + b"\0")
        return number

    async def ask(self, method: str, /, **params: Any) -> Json:
        if self.ended:
            raise NoAnswer("it has closed")
        number = self.tell(method, **params)
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._waiting[number] = answer
        try:
            return await answer
        finally:
            del self._waiting[number]

    def receive(self, message: Json) -> None:
        if "method" in message:
            if listener := self._listeners.get(message["method"]):
                listener(message.get("params", {}))
        elif (answer := self._waiting.get(message["id"])) and not answer.done():
            if "error" in message:
                answer.set_exception(NoAnswer(message["error"]["message"]))
            else:
                answer.set_result(message["result"])

    def interrupt(self, why: str) -> None:
        """Stop waiting for every command in flight."""
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(NoAnswer(why))

    def end(self) -> None:
        self.ended = True
        self.pipe.sessions.pop(self.id, None)
        self.interrupt("it has closed")


class Pipe(asyncio.SubprocessProtocol):
    """A browser process that reads commands on standard input and answers on standard output."""

    process: asyncio.SubprocessTransport

    def __init__(self) -> None:
        self.numbers = count(1)
        self.sessions: dict[str, Session] = {}
        self.root = Session(self, "")
        self.exited = asyncio.Event()
        self.last_words = b""
        self._unread = bytearray()

    def write(self, data: bytes) -> None:
        commands = self.process.get_pipe_transport(0)
        if isinstance(commands, asyncio.WriteTransport) and not commands.is_closing():
            commands.write(data)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.last_words = (self.last_words + data)[-2000:]
            return
        self._unread += data
        if b"\0" in data:
            *whole, self._unread = self._unread.split(b"\0")
            for text in whole:
                # One by one, so that a fault in a listener loses no other message.
                asyncio.get_running_loop().call_soon(self._dispatch, text)

    def _dispatch(self, text: bytearray) -> None:
        message = json.loads(text.decode(errors="replace"))
        if session := self.sessions.get(message.get("sessionId", "")):
            session.receive(message)

    def process_exited(self) -> None:
        for session in list(self.sessions.values()):
            session.end()
        self.exited.set()
