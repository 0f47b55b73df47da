"""A terminal as a person sees and works it. Their keys become gestures, and none goes straight to the app."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from byrote.errors import Stop
from byrote.surfaces.live import Gesture, GestureKind, Pointing
from byrote.surfaces.seam import Handle
from byrote.surfaces.terminal.picture import HEIGHT, WIDTH, jpeg
from byrote.surfaces.terminal.surface import TerminalSurface

_FRAME_EVERY = 0.03  # seconds


class TerminalLive:
    def __init__(
        self,
        surface: TerminalSurface,
        on_frame: Callable[[bytes], None],
        on_gesture: Callable[[Gesture], None],
    ) -> None:
        self._surface, self._on_frame, self._on_gesture = surface, on_frame, on_gesture
        self.size = 80 * WIDTH, 24 * HEIGHT
        self._pointing = False
        self._field: Handle | None = None  # the one that they may type into
        self._text = self._held = ""  # its text, and what they typed before they might
        self._next_frame: asyncio.TimerHandle | None = None
        surface.on_change = self._redraw
        self._draw()

    def _redraw(self) -> None:
        self._next_frame = self._next_frame or asyncio.get_running_loop().call_later(_FRAME_EVERY, self._draw)

    def _draw(self) -> None:
        self._next_frame = None
        with suppress(Stop):
            self._on_frame(jpeg(self._surface.reading()))

    def _tell(self, kind: GestureKind, element: int, value: str = "") -> None:
        self._on_gesture(Gesture(kind, str(self._surface.document().id), [element], [], value))

    def handles(self, gesture: Gesture, elements: list[int]) -> list[Handle]:
        return [Handle(int(gesture.document), element) for element in elements]

    def set_pointing(self, pointing: bool) -> None:
        self._pointing = pointing

    async def admit(self, field: Handle, allowed: bool) -> str:
        held, self._held = self._held, ""
        self._field = field if allowed else None
        if allowed and (shown := self._surface.reading().fields.get(field.element)):
            self._text = "" if shown.value == "***" else shown.value
            await self._edit(field, held)
        return self._text

    async def _edit(self, field: Handle, keys: str) -> None:
        text = self._text[:-1] if keys == "\b" else self._text + keys
        await self._surface.snapshot()
        await self._surface.fill(field, text)
        self._text = text
        self._tell("typed", field.element, text)

    async def mouse(self, what: Pointing, x: float, y: float, by: tuple[float, float], clicks: int) -> None:
        reading, column, row = self._surface.reading(), x // WIDTH, y // HEIGHT
        under = (h for h, p in reading.pieces.items() if p.y == row and p.x <= column < p.right)
        if what != "up" or (element := next(under, None)) is None:
            return
        if self._pointing:
            self._tell("point", element)
        elif element in reading.fields:
            await self._surface.click(Handle((await self._surface.snapshot()).documents[0].id, element))
            self._tell("focus", element)
        elif reading.facts(element).keys() & {"@key", "@click", "role"}:
            self._tell("click", element)

    def _focused(self) -> int | None:
        reading = self._surface.reading()
        return next(
            (handle for handle, field in reading.fields.items() if field.holds(*reading.view.cursor)), None
        )

    async def key(self, chord: str) -> None:
        focused = self._focused()
        if focused and (len(chord) == 1 or chord == "Backspace"):
            await self._type(focused, chord if len(chord) == 1 else "\b")
        else:
            self._tell("press", focused or self._surface.reading().heading, chord)

    async def paste(self, text: str) -> None:
        if focused := self._focused():
            await self._type(focused, text)

    async def _type(self, element: int, keys: str) -> None:
        if self._field == (self._surface.document().id, element):
            await self._edit(self._field, keys)
        else:
            self._held = keys
            self._tell("typing", element)

    def close(self) -> None:
        self._surface.on_change = None
        if self._next_frame:
            self._next_frame.cancel()
