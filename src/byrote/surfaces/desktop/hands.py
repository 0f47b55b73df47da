"""Aim at a widget, and work it. Whatever raises here has given the program no input."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from time import monotonic

from byrote.errors import Stop
from byrote.surfaces.desktop.display import SCREEN, Box
from byrote.surfaces.desktop.program import Program, View
from byrote.surfaces.desktop.widgets import State, Widget

LEFT = 1
WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_DOUBLE_CLICK = 0.5  # seconds within which a second click would mean something else
_TO_REACT = 2.0  # seconds, of an idle program's time


def stale() -> Stop:
    return Stop("STALE", "It has left the screen, or changed.")


class Hands:
    """Presses are simulated: one made through the tree is not answered until its dialog has closed."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._clicked = (0, 0), 0.0

    async def require_usable(self, view: View, widget: Widget) -> None:
        """The program is asked again, since it may have moved on from the last view."""
        reader, windows = self._program.reader, self._program.display.windows()
        if not windows or windows[0] != view.windows[0]:
            raise stale()
        state = await reader.state(widget.ref)
        if not state or (widget.kind == "cell" and await reader.cell_text(widget.ref) != widget.name):
            raise stale()
        if State.SENSITIVE not in state and widget.kind not in ("cell", "heading"):
            raise Stop("DISABLED", "It is disabled.")
        panels = (each for each in view.parents if State.MODAL in each.state and each is not view.window)
        if any(panel not in view.path(widget) for panel in panels):
            raise Stop("COVERED", "A panel is open over the window. Press Escape to close it.")

    async def visible_part(self, view: View, widget: Widget) -> Box:
        box = (await self._program.reader.box(widget.ref)).within(SCREEN)
        return box.within(_room_for(view, widget))

    async def aim(self, view: View, widget: Widget, point: tuple[int, int] | None = None) -> tuple[int, int]:
        """A place on the widget that shows, and that nothing covers."""
        await self.require_usable(view, widget)
        if not await self._shows(view, widget):
            await self._bring_into_view(view, widget)
        box, part = await self._program.reader.box(widget.ref), await self.visible_part(view, widget)
        x, y = (box.x + point[0], box.y + point[1]) if point else part.centre
        if not part.holds(x, y):
            raise Stop("COVERED", "It is outside its window, and does not scroll into view.")
        self._require_uncovered(view, widget, x, y)
        return x, y

    def _require_uncovered(self, view: View, widget: Widget, x: int, y: int) -> None:
        """While a popup is open, a click anywhere else only closes it."""
        popups = self._program.display.windows()[1:]
        path = view.path(widget)
        in_menu = any(each.kind == "menu" for each in path[1:]) or path[-1] is not view.window
        if popups and not (in_menu and any(each.box.holds(x, y) for each in popups)):
            self._park()  # which is the end of a tooltip
            raise Stop("COVERED", "A menu or a list is open over the window. Press Escape to close it.")

    async def _shows(self, view: View, widget: Widget) -> bool:
        return _is_enough(await self.visible_part(view, widget))

    async def _bring_into_view(self, view: View, widget: Widget) -> None:
        program, shows = self._program, partial(self._shows, view, widget)
        if widget.kind != "cell":
            if pane := next((each for each in view.path(widget) if each.bar), None):
                await program.panes.scroll_to(pane, widget)
                await self._until(shows)
        elif (await program.reader.box(widget.ref)).is_unknown:  # GTK goes to the row that has the focus
            await program.bus.call(widget.ref, "Component.GrabFocus")
            await self._until(shows)
        else:
            await self._wheel_to(widget, _room_for(view, widget))

    async def _wheel_to(self, cell: Widget, room: Box) -> None:
        async def moved() -> bool:
            return await self._program.reader.box(cell.ref) != box

        while not _is_enough((box := await self._program.reader.box(cell.ref)).within(room)):
            across = "left" if box.x < room.x else "right"
            way = "up" if box.y < room.y else "down" if box.bottom > room.bottom else across
            self._program.display.point(*room.centre, WHEEL[way])
            if not await self._until(moved):
                return

    async def _until(self, condition: Callable[[], Awaitable[bool]]) -> bool:
        waited = 0.0
        while not (met := await condition()) and waited < _TO_REACT:
            await asyncio.sleep(0.01)
            waited += 0.01
        return met

    async def _becomes(self, widget: Widget, state: State) -> bool:
        async def holds() -> bool:
            return bool(state & await self._program.reader.state(widget.ref))

        return await self._until(holds)

    async def pause_before(self, at: tuple[int, int]) -> None:
        (x, y), when = self._clicked
        if abs(x - at[0]) + abs(y - at[1]) < 20:
            await asyncio.sleep(when + _DOUBLE_CLICK - monotonic())

    def click(self, at: tuple[int, int]) -> None:
        self._program.display.point(*at, LEFT)
        self._clicked = at, monotonic()
        self._park()

    async def move(self, key: str) -> None:
        """Press a key that moves the focus or the caret, and let the program take it in."""
        self._program.display.press(key)
        await self._program.come_to_rest()

    def _park(self) -> None:
        self._program.display.point(SCREEN.right - 1, SCREEN.bottom - 1)

    async def focus(self, view: View, widget: Widget) -> None:
        """For a row, that is to select it."""
        await self.require_usable(view, widget)
        sign = State.SELECTED if widget.kind == "cell" else State.FOCUSED
        if not sign & await self._program.reader.state(widget.ref):
            at = await self.aim(view, widget)
            if widget.kind != "cell":
                await self._program.bus.call(widget.ref, "Component.GrabFocus")
            elif not sign & await self._program.reader.state(widget.ref):
                self.click(at)
        if not await self._becomes(widget, sign) or self._program.display.windows()[:1] != view.windows[:1]:
            raise Stop("FOCUS_LOST", "It did not take the focus.")

    async def fill(self, view: View, field: Widget, text: str) -> None:
        if field.kind not in ("field", "password"):
            raise Stop("UNSUPPORTED", "It is not a text field.")
        if State.EDITABLE not in field.state:
            raise Stop("DISABLED", "It is read-only.")
        await self.focus(view, field)
        await self.set_text(field, text)

    async def set_text(self, field: Widget, text: str) -> None:
        """The text is addressed to the field, so it reaches no other, wherever the focus goes."""
        if "\0" in text:  # the bus would hang up
            raise Stop("UNSUPPORTED", "A field cannot hold a NUL character. Take it out of the input.")
        if not await self._program.bus.call(field.ref, "EditableText.SetTextContents", "s", text):
            raise Stop("DISABLED", "It takes no text.")

    async def select(self, view: View, combo: Widget, label: str) -> None:
        """In the open list, so that the program hears of no option but the chosen one."""
        if combo.kind != "combo":
            raise Stop("UNSUPPORTED", "It is not a list of options.")
        labels, display = [option.name for option in combo.children], self._program.display
        if label not in labels:
            raise Stop("NO_OPTION", f'It has no option "{label}".')
        at = await self.aim(view, combo)
        if label == combo.value:
            return
        await self.pause_before(at)
        self.click(at)

        async def is_open() -> bool:
            return len(display.windows()) > 1

        if not await self._until(is_open):
            raise Stop("NO_OPTION", "Its list did not open.")
        await self._program.come_to_rest()
        option = combo.children[labels.index(label)]
        box, popup = await self._program.reader.box(option.ref), SCREEN
        for window in display.windows()[1:]:
            popup = window.box
        if popup.height < SCREEN.height // 2 and popup.holds(*box.centre):  # a longer list has arrows over it
            display.point(*box.centre)
        else:
            for key in ("Home", *["ArrowDown"] * labels.index(label)):
                display.press(key)
        reached = await self._becomes(option, State.SELECTED)
        display.press("Enter" if reached else "Escape")
        if not reached:
            raise Stop("NO_OPTION", f'Its list did not move to "{label}".')


def _is_enough(part: Box) -> bool:
    return min(part.width, part.height) > 4


def _room_for(view: View, widget: Widget) -> Box:
    """What the widgets around a widget let show."""
    room = SCREEN
    for outer in view.path(widget)[1:]:
        if outer.kind == "menu":  # its items are in a popup of their own
            break
        if outer.kind not in ("tab", "row"):  # a tab's box is only its label's
            room = room.within(outer.box)
        if outer.headings and widget.kind == "cell":
            top = max(heading.box.bottom for heading in outer.headings)
            room = room.within(Box(room.x, top, room.width, room.height))
    return room
