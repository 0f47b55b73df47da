"""A desktop program as a person sees and works it. Their clicks and command keys become gestures."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from byrote.errors import Stop
from byrote.surfaces.desktop.hands import WHEEL
from byrote.surfaces.desktop.picture import jpeg
from byrote.surfaces.desktop.processes import SIZE
from byrote.surfaces.desktop.program import View
from byrote.surfaces.desktop.widgets import LEAVES, State, Widget
from byrote.surfaces.live import Gesture, GestureKind, Pointing
from byrote.surfaces.seam import Handle

if TYPE_CHECKING:
    from byrote.surfaces.desktop.surface import DesktopSurface

_FRAME_EVERY = 0.1  # seconds
_ERASING = {"Backspace": (-1, 0), "Delete": (0, 1)}  # how far each reaches on either side of the caret
_IN_A_FIELD = ("ArrowLeft", "ArrowRight", "Home", "End", "Control+a")
_WORKED = LEAVES | {"combo", "menu", "tab", "item", "cell", "heading"}


class DesktopLive:
    size = SIZE

    def __init__(
        self,
        surface: "DesktopSurface",
        on_frame: Callable[[bytes], None],
        on_gesture: Callable[[Gesture], None],
    ) -> None:
        self._surface = surface
        self._on_gesture = on_gesture
        self._pointing = False
        self._admitted: int | None = None
        self._early: list[tuple[str, str]] = []  # keys and text, for a field that is not admitted yet
        self._hidden = ""  # what was typed into a password field, which cannot be read back
        self._filming = asyncio.create_task(self._film(on_frame))

    async def _film(self, on_frame: Callable[[bytes], None]) -> None:
        shown = None
        while True:
            with suppress(Stop):  # the program is being started again
                display = self._surface.program.display
                frame = display.pixels(), [window.box for window in display.windows()]
                if frame != shown:
                    shown = frame
                    on_frame(await asyncio.to_thread(jpeg, *frame))
            await asyncio.sleep(_FRAME_EVERY)

    def handles(self, gesture: Gesture, elements: list[int]) -> list[Handle]:
        view = self._surface.view
        return self._surface.handles(elements) if view and gesture.document == view.window.ref.path else []

    def set_pointing(self, pointing: bool) -> None:
        self._pointing = pointing

    def _tell(self, kind: GestureKind, view: View, widget: Widget, value: str = "") -> None:
        path = [self._surface.markup.handle(each) for each in view.path(widget)]
        self._on_gesture(Gesture(kind, view.window.ref.path, path, [], value))

    async def mouse(self, what: Pointing, x: float, y: float, by: tuple[float, float], clicks: int) -> None:
        view, display = self._surface.view, self._surface.program.display
        if view is None or what not in ("up", "wheel") or not (widget := await self._under(view, x, y)):
            return
        is_field = widget.kind in ("field", "password") and State.EDITABLE in widget.state
        if what == "wheel":
            if widget.kind not in ("combo", "tab") and not is_field:  # it would change them, unrecorded
                way = ("down" if by[1] > 0 else "up") if by[1] else "right" if by[0] > 0 else "left"
                display.point(int(x), int(y), WHEEL[way])
        elif self._pointing:
            self._tell("point", view, widget, widget.name)
        elif is_field:  # a click might land on a spin button's arrow
            await self._surface.hands.focus(view, widget)
            self._tell("focus", view, widget)
        elif widget.kind == "combo":
            self._tell("list", view, widget)
        elif clicks < 2:
            self._tell("click", view, widget, widget.name)
        elif widget.kind == "cell":  # what a double click does
            self._tell("press", view, widget, "Enter")

    async def _under(self, view: View, x: float, y: float) -> Widget | None:
        """Popups, menus and panels come before the window that they cover."""

        def height(widget: Widget) -> tuple[bool, int]:
            around = view.path(widget)[1:]
            floats = any(
                w.kind == "menu" or (w is not view.window and State.MODAL in w.state) for w in around
            )
            return floats or (bool(around) and around[-1] is not view.window), len(around)

        near = [w for w in view.parents if w.kind in _WORKED and (w.kind == "cell" or w.box.holds(x, y))]
        parts = await asyncio.gather(*(self._surface.hands.visible_part(view, each) for each in near))
        hits = [each for each, part in zip(near, parts, strict=True) if part.holds(x, y)]
        hits = [w for w in hits if not (w.kind == "text" and any(o.kind == "item" for o in view.path(w)))]
        return max(hits, key=height, default=view.window if view.window.box.holds(x, y) else None)

    async def _focused(self, view: View) -> Widget:
        able = [each for each in view.parents if State.FOCUSABLE in each.state and each.kind in _WORKED]
        states = await asyncio.gather(*(self._surface.program.reader.state(each.ref) for each in able))
        return next((w for w, state in zip(able, states, strict=True) if State.FOCUSED in state), view.window)

    async def key(self, chord: str) -> None:
        if (view := self._surface.view) is None:
            return
        widget = await self._focused(view)
        is_field = State.EDITABLE in widget.state
        if chord.removeprefix("Shift+") == "Tab" or (
            is_field and chord.removeprefix("Shift+") in _IN_A_FIELD
        ):
            await self._surface.hands.move(chord)
        elif is_field and (len(chord) == 1 or chord in _ERASING):
            await self._type(view, widget, *((chord, "") if chord in _ERASING else ("", chord)))
        elif widget.kind == "combo":
            self._tell("list", view, widget)
        else:
            self._tell("press", view, widget, "Space" if chord == " " else chord)

    async def paste(self, text: str) -> None:
        if (view := self._surface.view) and State.EDITABLE in (widget := await self._focused(view)).state:
            await self._type(view, widget, "", text)

    async def _type(self, view: View, field: Widget, key: str, text: str) -> None:
        if self._surface.markup.handle(field) == self._admitted:
            self._tell("typed", view, field, await self._edit(field, key, text))
            return
        if not self._early:
            self._tell("typing", view, field)
        self._early.append((key, text))

    async def _text_of(self, field: Widget) -> str:
        return (
            self._hidden if field.kind == "password" else await self._surface.program.reader.text(field.ref)
        )

    async def _edit(self, field: Widget, key: str, inserted: str) -> str:
        """Do what the key would, through the tree, so that it reaches only the admitted field."""
        bus, text = self._surface.program.bus, await self._text_of(field)
        start, end = await bus.call(field.ref, "Text.GetSelection", "i", 0) or (0, 0)
        if start == end:
            caret, (back, on) = await bus.get(field.ref, "Text.CaretOffset") or 0, _ERASING.get(key, (0, 0))
            start, end = max(0, caret + back), caret + on
        text = text[:start] + inserted + text[end:]
        self._hidden = text if field.kind == "password" else ""
        self._surface.begin(field)
        await self._surface.hands.set_text(field, text)
        await bus.call(field.ref, "Text.SetCaretOffset", "i", start + len(inserted))
        return text

    async def admit(self, field: Handle, allowed: bool) -> str:
        early, self._early = self._early, []
        self._admitted, self._hidden = field.element if allowed else None, ""
        if not allowed:
            return ""
        _, widget = self._surface.widget(field)
        for key, text in early:
            await self._edit(widget, key, text)
        return await self._text_of(widget)

    def close(self) -> None:
        self._filming.cancel()
