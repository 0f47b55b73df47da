"""A desktop program, through its accessibility tree."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Literal

from byrote.errors import ByroteError, Stop
from byrote.screen.raw import Document, Element, Snapshot
from byrote.screen.request import Request
from byrote.surfaces.desktop.bus import lost
from byrote.surfaces.desktop.display import CLOSE_WINDOW
from byrote.surfaces.desktop.hands import Hands, stale
from byrote.surfaces.desktop.live import DesktopLive
from byrote.surfaces.desktop.markup import Markup
from byrote.surfaces.desktop.pace import Pace
from byrote.surfaces.desktop.picture import jpeg
from byrote.surfaces.desktop.program import Program, View
from byrote.surfaces.desktop.widgets import State, Widget
from byrote.surfaces.inputs import PRESUMED, offer, opening, screen_url
from byrote.surfaces.live import Gesture
from byrote.surfaces.seam import Connection, Download, Handle, Labels, Verdict

_LOOK_EVERY = 0.02, 0.25  # seconds: at most, and at least
_MOVES = ("Tab", "Shift+Tab", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "PageUp", "PageDown")
_KEY_WORDING = {CLOSE_WINDOW: "Close", "Control+s": "Save"}


class DesktopSurface:
    """Each `open` starts a new process, so nothing unsaved, and no old value, outlasts its run."""

    loading = False
    hands: Hands

    def __init__(self, connection: Connection) -> None:
        self.downloads: list[Download] = []
        self.view: View | None = None
        self.markup = Markup()
        self._ask_gate = connection.gate
        self._connection = replace(connection, gate=self._gate)
        self._program: Program | None = None
        self._document: Document | None = None
        self._ids = count(1)
        self._pace = Pace()
        self._pending: Request | None = None
        self._may_save = False  # the program may change its own files, until it is next quiet
        self._stamps: dict[str, tuple[int, int]] = {}
        self._entered: set[int] = set()  # the fields that were changed since the document came
        self._typed_into: Widget | None = None

    @property
    def program(self) -> Program:
        if self._program is None:
            raise lost()
        return self._program

    async def open(self, url: str) -> None:
        await self.close()
        request = opening(self._connection)
        if not request.done:
            self._program, self._pending, self._may_save = Program(), request, True
            self.hands, self.markup, self._pace = Hands(self._program), Markup(), Pace()
            await self._program.start(self._connection.command)

    async def snapshot(self) -> Snapshot:
        if self._program is None:
            return Snapshot((), presumed=True)
        began, working, earlier = monotonic(), self._program.is_working, self.view
        try:
            view = await self._program.view()
        except ByroteError:
            self._conclude("dropped")
            raise
        if view is None:
            self._pace.note(began, True, True, working)
            return Snapshot((), loading=True, presumed=True)
        is_new = earlier is None or earlier.window.ref != view.window.ref
        self.view = view
        root, pace = self.markup.page(view.window, view.popups), self._pace
        changed = is_new or self._document is None or root != self._document.root
        pace.note(began, changed, earlier is None or view.wording != earlier.wording, working)
        if self._may_save and self._changed_file():
            pace.awaits_change = False
        finished = pace.quiet if self._may_save and self._stamps else pace.settled
        if self._pending and (finished or (pace.is_overdue and not working)):
            self._conclude()
            is_new = True
        if self._may_save and self._pending is None:
            self._stamps, self._may_save = _stamps_of(self._connection.command), False
        if is_new or changed:
            self._keep(root, view.window, is_new)
        assert self._document is not None
        loading = working and self._pending is not None
        return Snapshot(
            (self._document,), None, loading, not pace.settled, not pace.quiet, pace.late, presumed=True
        )

    def _keep(self, root: Element, window: Widget, is_new: bool) -> None:
        number = next(self._ids) if is_new or self._document is None else self._document.id
        url = screen_url(self._connection, window.kind or "window")  # a title often starts with a record
        self._document = Document(number, "", url, url, window.name, 200, root)
        if is_new:
            self._entered.clear()

    def _conclude(self, error: str = "") -> None:
        if request := self._pending:
            request.done, request.status, request.error = True, 0 if error else PRESUMED, error
        self._pending = None

    async def changed(self, timeout: float) -> None:
        least, most = _LOOK_EVERY
        await asyncio.sleep(min(least, timeout))
        with suppress(TimeoutError):
            await asyncio.wait_for(
                self.program.stirred.wait(), min(timeout, most, self._pace.next_look) - least
            )

    def _gate(self, request: Request) -> Verdict:
        verdict = self._ask_gate(request)
        if verdict == "once":
            if name := self._changed_file():
                request.done, request.error = True, "blocked"
                raise Stop(
                    "FILE_CHANGED",
                    f"Something else has changed {Path(name).name} since the program read it, and saving "
                    "would undo that. Nothing was sent. Run again.",
                )
            self._may_save = True
            self.markup.note_write()
        return verdict

    def _changed_file(self) -> str | None:
        now = _stamps_of(self._connection.command)
        return next((name for name, stamp in self._stamps.items() if now.get(name) != stamp), None)

    def widget(self, handle: Handle) -> tuple[View, Widget]:
        if self.view and self._document and self._document.id == handle.document:
            for each in self.view.parents:
                if self.markup.handle(each) == handle.element:
                    return self.view, each
            if handle.element < 0:  # a line of text, with no widget of its own
                return self.view, self.view.window
        raise stale()

    def handles(self, elements: list[int]) -> list[Handle]:
        return [Handle(self._document.id, each) for each in elements] if self._document else []

    def begin(self, entering: Widget | None = None) -> None:
        """An input follows."""
        self._pace = Pace(expects_change=entering is None)
        if entering:
            self._entered.add(self.markup.handle(entering))

    async def _offered(self, view: View, action: str) -> bool:
        """Whether to deliver an input that may hand something over. The screen must be the one judged."""
        assert self._document is not None
        if self.program.stirred.is_set():
            now = await self.program.view()
            if now is None or now.wording != view.wording:
                raise stale()
        fields = _fields(self._document.root, self._entered)
        request = offer(self._connection, self._document.url, action, fields)
        if not request.done:
            self._conclude()
            self._pending = request
        return not request.done

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        view, widget = self.widget(handle)
        at = await self.hands.aim(view, widget, point)
        await self.hands.pause_before(at)
        commands = widget.kind in ("button", "canvas") or (widget.kind == "menu" and not widget.opens)
        if not commands or await self._offered(view, widget.name or widget.hint or "Click"):
            self.begin(widget if widget.kind in ("checkbox", "radio") else None)
            self.hands.click(at)

    async def hover(self, handle: Handle) -> None:
        at = await self.hands.aim(*self.widget(handle))
        self._pace = Pace()
        self.program.display.point(*at)

    async def fill(self, handle: Handle, text: str) -> None:
        view, field = self.widget(handle)
        await self.hands.fill(view, field, text)
        self.begin(field)
        self._typed_into = field

    async def blur(self) -> None:
        field, self._typed_into = self._typed_into, None
        state = await self.program.reader.state(field.ref) if field else State(0)
        if State.FOCUSED in state and State.MULTI_LINE not in state:  # there, Tab would be typed
            self._pace = Pace()
            self.program.display.press("Tab")

    async def select(self, handle: Handle, label: str) -> None:
        view, combo = self.widget(handle)
        await self.hands.select(view, combo, label)
        self.begin(combo)

    async def press(self, handle: Handle, key: str) -> None:
        view, widget = self.widget(handle)
        self.program.display.codes_for(key)
        for_window = key in ("Escape", CLOSE_WINDOW)
        takes_focus = not for_window and (widget.kind == "cell" or State.FOCUSABLE in widget.state)
        if takes_focus:
            await self.hands.focus(view, widget)
        elif self.program.display.windows()[:1] != view.windows[:1]:
            raise stale()
        presses_it = takes_focus and widget.kind == "button" and key in ("Enter", "Space")
        action = (widget.name or widget.hint or key) if presses_it else _KEY_WORDING.get(key, key)
        only_moves = key in _MOVES or (key == "Escape" and len(self.program.display.windows()) > 1)
        if only_moves or await self._offered(view, action):
            self._pace = Pace(expects_change=not only_moves)
            self.program.display.press(key)

    async def upload(self, handle: Handle, path: Path) -> None:
        raise Stop("UNSUPPORTED", "A desktop program takes no upload. Fill in the path in its file dialog.")

    async def scroll(self, handle: Handle, way: Literal["up", "down", "left", "right"]) -> None:
        """Only what is read moves. A row is brought into view when it is used."""
        _, table = self.widget(handle)
        step = max(1, len(table.children) - 1) * {"up": -1, "down": 1}.get(way, 0)
        self.program.reader.first_rows[table.ref] = max(0, table.first_row + step)

    async def answer(self, accept: bool, text: str = "") -> None:
        """A program's dialogs are windows like any other."""

    async def picture(self, covered: Sequence[Handle], labels: Labels | None = None) -> bytes | None:
        if (view := self.view) is None or view.windows != self.program.display.windows():
            return None
        part = self.hands.visible_part
        # Rows that were not read may be the ones that show, and nobody has looked at them.
        masks = [each.box for each in view.parents if each.row_count > len(each.children)]
        masks += [await part(*self.widget(handle)) for handle in covered]
        marks = [
            (await part(*self.widget(Handle(document, element))), label)
            for document, boxes in (labels or {}).items()
            for element, label, _ in boxes
            if element > 0
        ]
        return jpeg(self.program.display.pixels(), [each.box for each in view.windows], masks, marks)

    def live(self, on_frame: Callable[[bytes], None], on_gesture: Callable[[Gesture], None]) -> DesktopLive:
        return DesktopLive(self, on_frame, on_gesture)

    async def close(self) -> None:
        program, self._program = self._program, None
        self.view, self._document, self._typed_into, self._stamps = None, None, None, {}
        self._conclude("dropped")
        if program:
            await program.end()


def _fields(element: Element, handles: set[int]) -> Iterator[tuple[str, str]]:
    _, attrs, handle, children = element
    if handle in handles and "name" in attrs:
        yield attrs["name"], attrs.get("@value", str("@checked" in attrs).lower())
    for child in children:
        if not isinstance(child, str):
            yield from _fields(child, handles)


def _stamps_of(command: tuple[str, ...]) -> dict[str, tuple[int, int]]:
    """The time and size of each file that the command names."""
    stamps = {}
    for name in (argument.rpartition("=")[2] for argument in command[1:]):
        with suppress(OSError):
            if Path(name).is_file():
                stamps[name] = Path(name).stat().st_mtime_ns, Path(name).stat().st_size
    return stamps
