"""What a page is sent of a handoff: its state and its picture, whenever either is new."""

import asyncio
import json
from base64 import b64encode
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from byrote.session.operator import Handoff, Json

View = tuple[Json, bytes]
_HEARTBEAT = 5.0  # seconds


async def views(handoff: Handoff) -> AsyncGenerator[View, None]:
    """Until the run's ending is known. Only the newest, so a slow reader falls no further behind."""
    handoff.watchers.add(changed := asyncio.Event())
    try:
        while True:
            changed.clear()
            yield (state := handoff.state()), handoff.frame
            if state["ending"]:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT):
                    await changed.wait()
    finally:
        handoff.watchers.discard(changed)


async def events(source: AsyncGenerator[View, None]) -> AsyncGenerator[bytes, None]:
    """As server-sent events. A view with nothing new is a comment, which shows that the line is alive."""
    sent: View = ({}, b"")
    async with aclosing(source):
        async for state, frame in source:
            picture = _event("frame", b64encode(frame).decode()) if frame and frame != sent[1] else b""
            yield picture + (_event("state", state) if state != sent[0] else b":\n\n")
            sent = state, frame


def _event(name: str, data: object) -> bytes:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
