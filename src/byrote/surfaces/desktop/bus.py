"""Calls on the accessibility bus (AT-SPI), many at a time."""

import asyncio
from collections.abc import Callable
from typing import Any, NamedTuple

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from byrote.errors import SetupError, Stop
from byrote.surfaces.desktop.processes import INSTALL

_PREFIX = "org.a11y.atspi."
_DAEMON = "org.freedesktop.DBus"
_REGISTRY = _PREFIX + "Registry"
_MOST_IN_FLIGHT = 64  # dbus-fast drops the connection when its socket is full
_EVENTS = ("object:", "window:")
_IDLE_EVENTS = ("TextCaretMoved", "TextSelectionChanged", "BoundsChanged")


class Ref(NamedTuple):
    """One accessible object."""

    owner: str
    path: str


DESKTOP = Ref(_REGISTRY, "/org/a11y/atspi/accessible/root")


def lost() -> Stop:
    return Stop("SURFACE_LOST", "The program has ended. Run again.")


class Bus:
    def __init__(self, connection: MessageBus) -> None:
        self._connection = connection
        self._slots = asyncio.Semaphore(_MOST_IN_FLIGHT)

    @classmethod
    async def behind(cls, session_address: str, on_event: Callable[[], None]) -> "Bus":
        session = cls(await MessageBus(session_address).connect())
        try:
            address = await session._send(Ref("org.a11y.Bus", "/org/a11y/bus"), "org.a11y.Bus", "GetAddress")
        finally:
            session.close()
        if address is None:
            raise SetupError("NO_ACCESSIBILITY", f"The accessibility bus did not start. {INSTALL}")
        bus = cls(await MessageBus(address).connect())

        def hear(message: Message) -> None:
            if message.message_type is MessageType.SIGNAL and message.member not in _IDLE_EVENTS:
                on_event()

        bus._connection.add_message_handler(hear)
        await bus._send(Ref(_DAEMON, "/"), _DAEMON, "AddMatch", "s", "type='signal'")
        for event in _EVENTS:  # a toolkit sends only those that someone has asked for
            await bus.call(Ref(_REGISTRY, "/org/a11y/atspi/registry"), "Registry.RegisterEvent", "s", event)
        return bus

    async def call(self, ref: Ref, method: str, signature: str = "", *arguments: object) -> Any:
        """The answer to a method such as `Text.GetText`, or None if the object has gone or lacks it."""
        interface, member = method.split(".")
        return await self._send(ref, _PREFIX + interface, member, signature, *arguments)

    async def get(self, ref: Ref, name: str) -> Any:
        interface, member = name.split(".")
        found = await self._send(ref, f"{_DAEMON}.Properties", "Get", "ss", _PREFIX + interface, member)
        return found and found.value

    async def set(self, ref: Ref, name: str, number: float) -> None:
        interface, member = name.split(".")
        await self._send(
            ref, f"{_DAEMON}.Properties", "Set", "ssv", _PREFIX + interface, member, Variant("d", number)
        )

    async def children(self, ref: Ref) -> list[Ref]:
        return [Ref(*child) for child in await self.call(ref, "Accessible.GetChildren") or ()]

    async def pid_of(self, ref: Ref) -> int:
        return await self._send(Ref(_DAEMON, "/"), _DAEMON, "GetConnectionUnixProcessID", "s", ref.owner) or 0

    async def _send(self, ref: Ref, interface: str, member: str, signature: str = "", *body: object) -> Any:
        if not ref.owner or ref.path.endswith("/null"):  # the bus would hang up on a call to nobody
            return None
        message = Message(
            ref.owner, ref.path, interface, member, signature=signature, body=list(body), validate=False
        )
        async with self._slots:
            if not self._connection.connected:
                raise lost()
            try:
                reply = await self._connection.call(message)
            except (EOFError, OSError):
                raise lost() from None
        if reply.message_type is not MessageType.METHOD_RETURN or not reply.body:
            return None
        return reply.body[0] if len(reply.body) == 1 else reply.body

    def close(self) -> None:
        self._connection.disconnect()
