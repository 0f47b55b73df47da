"""One terminal. Each key that hands something over is put to the gate, and then awaited."""

import asyncio
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from time import monotonic
from typing import NoReturn

from byrote.errors import Stop
from byrote.screen.messages import says_busy
from byrote.screen.raw import Document, Snapshot
from byrote.screen.request import Request
from byrote.surfaces.inputs import ANSWERED, PRESUMED, offer, opening, screen_url
from byrote.surfaces.live import Gesture, Live
from byrote.surfaces.seam import Connection, Download, Handle, Labels
from byrote.surfaces.terminal.line import Field, Line
from byrote.surfaces.terminal.reading import MENU, Reading

_MOVES = ("Tab", "Shift+Tab", "Home", "End", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight")
_SILENT = 2.0  # seconds after which a key that drew nothing to go on from is taken to be answered
_BUSY = 10.0  # the same, once it has drawn "Please wait"
_LATE = 3  # times a line's `quiet`, for which more of an answer may still come
_ids = count(1)


class TerminalSurface:
    def __init__(self, connection: Connection) -> None:
        self.downloads: list[Download] = []
        self.on_change: Callable[[], None] | None = None
        self._connection = connection
        self._line: Line | None = None
        self._reading: Reading | None = None
        self._read = lru_cache(16)(Reading)  # menus come again, and typing changes no layout
        self._document: Document | None = None
        self._seen: Document | None = None
        self._is_new = self._is_dirty = self._presumed = False
        self._entered: dict[str, str] = {}  # since the last answer
        self._pending: Request | None = None
        self._heard_at = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()

    @property
    def loading(self) -> bool:
        return self._pending is not None

    async def open(self, url: str) -> None:
        await self.close()
        if (request := opening(self._connection)).done:
            return
        line: Line
        if self._connection.command:
            from byrote.surfaces.terminal.program import Program

            line = Program(self._connection.command, lambda: self._heard(line))
        else:
            from byrote.surfaces.terminal.host import Host

            line = Host(self._connection, url, lambda: self._heard(line))
        self._line = line
        try:
            await line.start()
        except OSError as error:
            request.done, request.error = True, "tls" if isinstance(error, ssl.SSLError) else "unreachable"
            self._line = None
            return
        self._await(request)

    def _await(self, request: Request) -> None:
        self._pending, self._entered, self._is_dirty, self._heard_at = request, {}, True, monotonic()
        self._judge()

    def _heard(self, line: Line) -> None:
        if line is self._line:
            self._heard_at = monotonic()
            self._touch()
            self._judge()

    def _touch(self) -> None:
        self._is_dirty = True
        self._changed.set()
        if self.on_change:
            self.on_change()

    def _judge(self) -> None:
        """Whether the app has answered: by its protocol's word if it has one, else by its look."""
        line, request = self._line, self._pending
        if self._timer:
            self._timer.cancel()
        if line is None or request is None or (line.locked and not line.ended):
            return
        silence, needed = monotonic() - self._heard_at, line.quiet
        if line.ended:
            needed = 0
        elif silence >= needed and not line.has_drawn:
            needed = _SILENT
        elif silence >= needed:
            reading = self.reading()
            texts = (run.text.strip() for run in reading.view.runs)
            needed = (
                _BUSY if any(map(says_busy, texts)) else _SILENT if needed and not reading.asks else needed
            )
        if silence < needed:
            self._timer = asyncio.get_running_loop().call_later(needed - silence, self._judge)
            return
        self._presumed = bool(needed or line.ended)
        request.done, self._pending, self._is_new = True, None, True
        if line.broke:
            request.error = "dropped"
        else:
            request.status = PRESUMED if self._presumed else ANSWERED
        self._changed.set()

    def reading(self) -> Reading:
        if self._line is None:
            raise Stop("SURFACE_LOST", "The terminal is not connected.")
        if self._is_dirty or self._reading is None:
            view, self._is_dirty = self._line.view(), False
            if self._reading is None or view != self._reading.view:
                empty = tuple(field._replace(value="") for field in view.fields)
                self._reading = self._read(replace(view, fields=empty, cursor=(0, 0))).refilled(view)
        return self._reading

    def document(self) -> Document:
        reading, last = self.reading(), self._document
        is_new = self._is_new or last is None or last.title != reading.title
        if last is None or is_new or last.root != reading.root:
            url, number = (
                screen_url(self._connection, reading.title),
                last.id if last and not is_new else next(_ids),
            )
            last = self._document = Document(number, "", url, url, reading.title, 200, reading.root)
        self._is_new = False
        return last

    async def snapshot(self) -> Snapshot:
        self._changed.clear()
        if (line := self._line) is None:
            return Snapshot((), still=True)
        self._seen = self.document()
        return Snapshot(
            (self._seen,),
            loading=self.loading,
            timers=self._lateness(line) > 0,
            still=line.ended,
            presumed=self._presumed or line.ended,
        )

    def _lateness(self, line: Line) -> float:
        return 0 if line.ended else self._heard_at + _LATE * line.quiet - monotonic()

    async def changed(self, timeout: float) -> None:
        if self._line and not self.loading and (late := self._lateness(self._line)) > 0:
            timeout = min(timeout, late)
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._changed.wait()
        if self.loading:
            self._changed.clear()

    def _ready(self, handle: Handle) -> tuple[Line, Reading]:
        """The app may redraw at any time, so input goes only to the very screen that was last seen."""
        line, reading = self._line, self.reading()
        if line is None or line.ended:
            raise Stop("SURFACE_LOST", "The app has closed the terminal.")
        if self.loading or line.locked:
            raise Stop("DISABLED", "The app has not unlocked the keyboard.")
        if (document := self.document()) is not self._seen or document.id != handle.document:
            raise Stop("STALE", "The screen has changed.")
        return line, reading

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        line, reading = self._ready(handle)
        facts = reading.facts(handle.element)
        if "@key" in facts:
            await self._send(facts["@key"])
        elif "value" in facts and reading.option:
            await self._go_to(Handle(handle.document, reading.option))
            await self._send("Enter", (reading.option, facts["value"]))
        elif not await self._go_to(handle):
            raise Stop("UNSUPPORTED", "A terminal has no mouse. Fill the row's field, or press a key on it.")
        elif facts.get("role") in ("checkbox", "radio"):
            await line.move("Space")
            self._entered[f"tick_{handle.element}"] = "on"
        elif handle.element not in reading.fields:
            if facts.get("role") == "menuitem" and (default := reading.view.buttons[:1]):
                await self._go_to(Handle(handle.document, reading.handle(default[0])))
            await self._send("Enter")

    async def _go_to(self, handle: Handle) -> bool:
        """False for what cannot have the focus."""
        line, reading = self._line, self.reading()
        piece, facts = reading.pieces.get(handle.element), reading.facts(handle.element)
        if line is None or piece is None or "@key" in facts or "value" in facts:
            return False
        if isinstance(piece.content, str) or piece.content[0] in ("h1", "p"):
            return False
        if (field := reading.fields.get(handle.element)) and field.holds(*reading.view.cursor):
            return True
        await line.go_to(piece.x, piece.y, piece.width)
        self._touch()
        if self.document().id != handle.document:
            raise Stop("STALE", "The screen changed while the cursor was moved.")
        return True

    async def fill(self, handle: Handle, text: str) -> None:
        _, reading = self._ready(handle)
        await self._type(handle.element, self._checked(reading, handle.element, text), text)

    def _checked(self, reading: Reading, handle: int, text: str) -> Field:
        field = reading.fields.get(handle)
        if field is None or self._line is None:
            raise Stop("UNSUPPORTED", "It is not a field.")
        if not text.isprintable():
            raise Stop("UNSUPPORTED", "The text holds a control character, which a terminal would obey.")
        if len(text) > field.width:
            raise Stop("UNSUPPORTED", f"The text is too long: the field takes {field.width} characters.")
        self._line.check_text(text)
        return field

    async def _type(self, handle: int, field: Field, text: str) -> None:
        assert self._line is not None
        self._entered[self.reading().facts(handle)["name"]] = "***" if field.hidden else text
        try:
            await self._line.type(field, text)
        finally:
            self._touch()

    async def press(self, handle: Handle, key: str) -> None:
        line, reading = self._ready(handle)
        key = line.key_for(key)
        piece = reading.pieces.get(handle.element)
        if not await self._go_to(handle) and piece and piece.text and not line.quiet:
            await line.go_to(piece.x, piece.y, piece.width)  # a host is told where the cursor stands
        if key in _MOVES:
            await line.move(key)
            self._touch()
        else:
            await self._send(key)

    async def _send(self, key: str, option: tuple[int, str] | None = None) -> None:
        """`option` is a field, and what to type into it once the gate has agreed."""
        line, reading = self._line, self.reading()
        assert line is not None
        key = line.key_for(key)
        entered = self._entered | ({reading.facts(option[0])["name"]: option[1]} if option else {})
        request = offer(self._connection, self.document().url, reading.wording(key), entered.items())
        if request.done:
            return
        with suppress(Stop):  # a program may act on the option alone, and then needs no Enter
            if option:
                await line.type(reading.fields[option[0]], option[1])
            line.press(key)
        self._await(request)

    async def scroll(self, handle: Handle, way: str) -> None:
        line, reading = self._ready(handle)
        if (menu := reading.view.menu) and handle.element == MENU and way in (menu.more or ""):
            to_its_edge = menu.chosen if way == "up" else len(menu.items) - 1 - menu.chosen
            await line.move(f"Arrow{way.title()}", to_its_edge + max(1, len(menu.items) - 1))
            self._touch()

    async def blur(self) -> None:
        """Nothing is committed by leaving a field, and Tab may mean anything."""

    async def hover(self, handle: Handle) -> None:
        _unsupported("pointer")

    async def select(self, handle: Handle, label: str) -> None:
        _unsupported("lists of options")

    async def upload(self, handle: Handle, path: Path) -> None:
        _unsupported("uploads")

    async def answer(self, accept: bool, text: str = "") -> None:
        _unsupported("native dialogs")

    async def picture(self, covered: Sequence[Handle], labels: Labels | None = None) -> bytes | None:
        from byrote.surfaces.terminal.picture import jpeg

        if self._line is None or (document := self.document()) is not self._seen:
            return None  # what is private on it is not known
        return jpeg(self.reading(), [each.element for each in covered], (labels or {}).get(document.id, ()))

    def live(self, on_frame: Callable[[bytes], None], on_gesture: Callable[[Gesture], None]) -> Live:
        from byrote.surfaces.terminal.live import TerminalLive

        return TerminalLive(self, on_frame, on_gesture)

    async def close(self) -> None:
        line, request = self._line, self._pending
        self._line = self._pending = self._reading = self._document = None
        if request:
            request.done, request.error = True, "dropped"
        if line:
            await line.close()


def _unsupported(what: str) -> NoReturn:
    raise Stop("UNSUPPORTED", f"A terminal has no {what}.")
