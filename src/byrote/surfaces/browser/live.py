"""A browser context as a person sees and works it: a screencast, raw input, and their gestures."""

import asyncio
import json
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from byrote.surfaces.browser.chromium import HEIGHT, WIDTH
from byrote.surfaces.browser.context import Context
from byrote.surfaces.browser.devtools import Json, NoAnswer
from byrote.surfaces.browser.keys import key_events
from byrote.surfaces.browser.window import AGENT, Window
from byrote.surfaces.live import Gesture, Pointing
from byrote.surfaces.seam import Handle

_FOLLOW_EVERY = 0.05  # seconds between looks for a popup that has opened or closed
_EVENTS = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased", "wheel": "mouseWheel"}


class BrowserLive:
    size = WIDTH, HEIGHT

    def __init__(
        self, context: Context, on_frame: Callable[[bytes], None], on_gesture: Callable[[Gesture], None]
    ) -> None:
        self._context = context
        self._on_frame = on_frame
        self._shown: Window | None = None
        self._pointing = self._pressed = False
        context.on_gesture = lambda payload: on_gesture(Gesture(**json.loads(payload)))
        self._following = asyncio.create_task(self._follow())

    async def _follow(self) -> None:
        while not self._context.lost:
            if (window := self._context.front) is not self._shown:
                self._show(window)
            await asyncio.sleep(_FOLLOW_EVERY)

    def _show(self, window: Window | None) -> None:
        if self._shown:
            self._shown.session.tell("Page.stopScreencast")
        self._shown = window
        self._tell_pages()
        if window:
            window.session.listen({"Page.screencastFrame": partial(self._frame, window)})
            window.session.tell("Page.bringToFront")
            window.session.tell("Page.startScreencast", format="jpeg", quality=75)

    def _frame(self, window: Window, event: Json) -> None:
        window.session.tell("Page.screencastFrameAck", sessionId=event["sessionId"])
        if window is self._shown:
            self._on_frame(b64decode(event["data"]))

    def _tell_pages(self) -> None:
        """Those that are open, and those to come. Such scripts run in order, so the newest one holds."""
        source = f"{AGENT}.attend(...{json.dumps([self._shown is not None, self._pointing])})"
        for window in self._context.windows:
            window.session.tell("Page.addScriptToEvaluateOnNewDocument", source=source, runImmediately=True)

    def handles(self, gesture: Gesture, elements: list[int]) -> list[Handle]:
        seen = self._context.front.seen.get(gesture.document)
        return [Handle(seen.document.id, element) for element in elements] if seen else []

    def set_pointing(self, pointing: bool) -> None:
        self._pointing = pointing
        self._tell_pages()

    async def admit(self, field: Handle, allowed: bool) -> str:
        window = self._context.front
        for seen in window.seen.values():
            if seen.document.id == field.document and not self._is_held_up:
                with suppress(NoAnswer):
                    text = await window.call(seen.realm, "admit", seen.token, field.element, allowed)
                    return text if isinstance(text, str) else ""
        return ""

    async def mouse(self, what: Pointing, x: float, y: float, by: tuple[float, float], clicks: int) -> None:
        self._pressed = what == "down" or (self._pressed and what == "move")
        event: Json = {"type": _EVENTS[what], "x": x, "y": y, "buttons": int(self._pressed)}
        if what == "wheel":
            event |= {"deltaX": by[0], "deltaY": by[1]}
        elif self._pressed or what == "up":
            event |= {"button": "left", "clickCount": clicks}
        if what in ("down", "up"):
            await self._send("Input.dispatchMouseEvent", event)
        elif not self._is_held_up:  # each would take a frame to answer, and they come faster than that
            self._context.front.session.tell("Input.dispatchMouseEvent", **event)

    async def key(self, chord: str) -> None:
        for event in key_events(chord):
            await self._send("Input.dispatchKeyEvent", event)

    async def paste(self, text: str) -> None:
        await self._send("Input.insertText", {"text": text})

    @property
    def _is_held_up(self) -> bool:
        return bool(self._context.dialogs) or self._context.front.frames.leaving

    async def _send(self, method: str, event: Json) -> None:
        """The browser can acknowledge input before the page's report of it arrives, so ask the page too."""
        for name, parameters in ((method, event), ("Runtime.evaluate", {"expression": "0"})):
            if not self._is_held_up:
                with suppress(NoAnswer):
                    await self._context.front.session.ask(name, **parameters)

    def close(self) -> None:
        self._following.cancel()
        self._context.on_gesture = None
        self._show(None)
