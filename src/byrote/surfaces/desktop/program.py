"""One run of a desktop program, from its start to its end, and what it has in front."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from time import monotonic

from byrote.errors import SetupError, Stop
from byrote.surfaces.child import environment
from byrote.surfaces.desktop.bus import DESKTOP, Bus, lost
from byrote.surfaces.desktop.display import Box, Display, Window
from byrote.surfaces.desktop.panes import Panes
from byrote.surfaces.desktop.processes import Processes, is_working
from byrote.surfaces.desktop.widgets import Reader, State, Widget

_TO_REGISTER = 10.0  # seconds for a window to be described, or for a launcher's program to appear
_TO_FINISH = 10.0  # seconds for a program that is busy, perhaps saving, when it is no longer wanted


@dataclass(eq=False)
class View:
    """The front window, and the menus and lists that are open over it."""

    windows: list[Window]
    window: Widget
    popups: list[Widget]

    @cached_property
    def parents(self) -> dict[Widget, Widget | None]:
        """Every widget, in the order of the tree."""
        found: dict[Widget, Widget | None] = {}
        for top in (self.window, *self.popups):
            found[top] = None
            found |= {child: each for each in top.descendants() for child in (*each.headings, *each.children)}
        return found

    @cached_property
    def wording(self) -> list[tuple[str, str, bool]]:
        """What it says, whichever row is selected and whichever buttons are enabled."""
        return [(each.name, each.value, State.CHECKED in each.state) for each in self.parents]

    def path(self, widget: Widget) -> list[Widget]:
        """The widget, then those around it."""
        parent = self.parents[widget]
        return [widget, *self.path(parent)] if parent else [widget]


class Program:
    bus: Bus
    display: Display
    reader: Reader
    panes: Panes

    def __init__(self) -> None:
        self.stirred = asyncio.Event()  # it has announced a change
        self._processes = Processes(environment())
        self._pids: list[int] = []
        self._doubted_since: float | None = None
        self._has_shown = self._is_up = False

    async def start(self, command: tuple[str, ...]) -> None:
        processes = self._processes
        await processes.start_display()
        self.bus = await Bus.behind(processes.bus_address, self.stirred.set)
        self.display, self.reader = Display(processes.display, processes.cookie), Reader(self.bus)
        self.panes, self._is_up = Panes(self.bus, self.reader), True
        await processes.start_program(command)

    @property
    def is_working(self) -> bool:
        return any(map(is_working, self._pids))

    async def view(self) -> View | None:
        """None between windows."""
        self.stirred.clear()
        windows, apps = self.display.windows(), await self.bus.children(DESKTOP)
        self._pids = [await self.bus.pid_of(app) for app in apps]
        refs = [ref for app in apps for ref in await self.bus.children(app)] if windows else []
        tops = list(filter(None, await asyncio.gather(*map(self.reader.shallow, refs))))
        front = windows and _drawn_in(windows[0].box, tops)
        if not (front and (window := await self.reader.read(front.ref)) and window.children):
            self._raise_if_hopeless(bool(windows), bool(apps))
            return None
        self._has_shown, self._doubted_since = True, None
        await self.panes.complete(window)
        known, popups = {each.ref for each in window.descendants()}, []
        for popup in windows[1:]:
            top = _drawn_in(popup.box, [each for each in tops if each is not front])
            widget = top and await self.reader.read(top.ref)
            if widget and known.isdisjoint(each.ref for each in widget.descendants()):
                popups.append(widget)  # a menu of the menu bar is a part of the window already
        return View(windows, window, popups) if windows == self.display.windows() else None

    def _raise_if_hopeless(self, has_window: bool, has_app: bool) -> None:
        code = self._processes.exit_code
        has_gone = code is not None and not (has_window or has_app)
        self._doubted_since = (self._doubted_since or monotonic()) if has_window or has_gone else None
        is_overdue = self._doubted_since and monotonic() - self._doubted_since > _TO_REGISTER
        if has_gone and self._has_shown:
            raise lost()
        if has_gone and (code or is_overdue):
            message = (
                f"The program showed no window, and ended with {self._processes.ending}. Run it by hand."
            )
            raise SetupError("NO_PROGRAM", message)
        if is_overdue:
            message = "The program does not describe its window. Use one that is built on GTK 3 or Qt."
            raise (Stop if self._has_shown else SetupError)("NO_ACCESSIBILITY", message)

    async def end(self) -> None:
        try:
            if self._is_up:
                with suppress(TimeoutError, Stop):
                    await asyncio.wait_for(self.come_to_rest(), _TO_FINISH)
        finally:
            if self._is_up:
                self._is_up = False
                self.bus.close()
                self.display.close()
            await self._processes.end()

    async def come_to_rest(self) -> None:
        """A program answers a call only from its event loop."""
        for app in await self.bus.children(DESKTOP):
            await self.reader.name(app)
        while self.is_working:
            await asyncio.sleep(0.01)


def _drawn_in(box: Box, tops: list[Widget]) -> Widget | None:
    """The top-level widget that fills most of an X window. Of two alike, the one that has the keyboard."""

    def fit(top: Widget) -> float:
        shared = top.box.within(box)
        return shared.width * shared.height / max(1, box.width * box.height, top.box.width * top.box.height)

    best = [top for top in tops if fit(top) > 0.8]
    return best[0] if len(best) == 1 else next((top for top in best if State.ACTIVE in top.state), None)
