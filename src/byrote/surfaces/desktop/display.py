"""The private X display: its windows, its pixels, and simulated input. It has no window manager."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import xcffib
from xcffib import xproto, xtest

from byrote.errors import Stop
from byrote.surfaces.desktop.bus import lost
from byrote.surfaces.desktop.processes import COOKIE_KIND, SIZE

_KEY_DOWN, _BUTTON_DOWN, _MOTION, _CLIENT_MESSAGE = 2, 4, 6, 33  # each "up" is one more than its "down"
_MODIFIERS = {"Shift": 0xFFE1, "Control": 0xFFE3, "Alt": 0xFFE9, "Meta": 0xFFEB}
_MOVING = ("Home", "ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown", "PageUp", "PageDown", "End")
_KEYSYMS = (
    {"Space": 0x20, "Backspace": 0xFF08, "Tab": 0xFF09, "Enter": 0xFF0D, "Escape": 0xFF1B}
    | {"Insert": 0xFF63, "Delete": 0xFFFF}
    | {name: symbol for symbol, name in enumerate(_MOVING, 0xFF50)}
    | {f"F{n}": 0xFFBD + n for n in range(1, 13)}
)
CLOSE_WINDOW = "Alt+F4"


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def is_unknown(self) -> bool:
        return self.x == -(2**31)

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def within(self, other: "Box") -> "Box":
        x, y = max(self.x, other.x), max(self.y, other.y)
        return Box(x, y, max(0, min(self.right, other.right) - x), max(0, min(self.bottom, other.bottom) - y))


SCREEN = Box(0, 0, *SIZE)


class Window(NamedTuple):
    id: int
    box: Box


class Display:
    def __init__(self, name: str, cookie: bytes) -> None:
        connect: Any = xcffib.connect  # it has no types
        self._x = connect(name, auth=COOKIE_KIND + b":" + cookie)
        self._core, setup = self._x.core, self._x.get_setup()
        self._root = setup.roots[0].root
        self._focused = 0
        first = setup.min_keycode
        keymap = self._core.GetKeyboardMapping(first, setup.max_keycode - first + 1).reply()
        self._keys: dict[int, tuple[int, bool]] = {}  # for each symbol, its key and whether that needs Shift
        for shifted in (False, True):
            for code, symbol in enumerate(list(keymap.keysyms)[shifted :: keymap.keysyms_per_keycode], first):
                self._keys.setdefault(symbol, (code, shifted))

    @contextmanager
    def _sending(self) -> Iterator[None]:
        """Returns once the display has passed everything on to the program."""
        try:
            yield
            self._core.GetInputFocus().reply()
        except xcffib.ConnectionException:
            raise lost() from None

    def windows(self) -> list[Window]:
        """The front window, which is given the keyboard, and then the menus, lists and tooltips over it."""
        popups: list[Window] = []
        with self._sending():
            for window in reversed(self._core.QueryTree(self._root).reply().children):
                with suppress(xcffib.Error):  # it has just closed
                    facts = self._core.GetWindowAttributes(window).reply()
                    if (
                        facts.map_state != xproto.MapState.Viewable
                        or facts._class == xproto.WindowClass.InputOnly
                    ):
                        continue
                    place = self._core.GetGeometry(window).reply()
                    box = Box(place.x, place.y, place.width, place.height)
                    if not facts.override_redirect:
                        self._focus(window)
                        return [Window(window, box), *popups]
                    popups.insert(0, Window(window, box))
        self._focused = 0
        return []

    def _focus(self, window: int) -> None:
        if window != self._focused:
            self._core.SetInputFocusChecked(xproto.InputFocus._None, window, 0).check()
            self._focused = window

    def point(self, x: int, y: int, button: int = 0) -> None:
        with self._sending():
            self._fake(_MOTION, 0, x, y)
            for event in (_BUTTON_DOWN, _BUTTON_DOWN + 1) if button else ():
                self._fake(event, button)

    def codes_for(self, chord: str) -> list[int]:
        *held, key = [*chord[:-1].split("+")[:-1], "+"] if chord.endswith("+") else chord.split("+")
        symbol = ord(key) if len(key) == 1 and key.isascii() else _KEYSYMS.get(key)
        if symbol not in self._keys or not _MODIFIERS.keys() >= set(held):
            raise Stop(
                "UNSUPPORTED", f"There is no key {chord!r}. Use a name such as Enter, F8 or Control+s."
            )
        code, shifted = self._keys[symbol]
        return [*(self._keys[_MODIFIERS[name]][0] for name in {*held, *["Shift"] * shifted}), code]

    def press(self, chord: str) -> None:
        codes = self.codes_for(chord)
        with self._sending():
            if chord == CLOSE_WINDOW:
                self._ask_to_close()
                return
            for code in codes:
                self._fake(_KEY_DOWN, code)
            for code in reversed(codes):
                self._fake(_KEY_DOWN + 1, code)

    def _ask_to_close(self) -> None:
        """What a window manager sends for its close button."""
        names = ("WM_PROTOCOLS", "WM_DELETE_WINDOW")
        atoms = [self._core.InternAtom(False, len(name), name).reply().atom for name in names]
        event = struct.pack("=BBxxIII16x", _CLIENT_MESSAGE, 32, self._focused, *atoms)
        self._core.SendEvent(False, self._focused, 0, event)

    def _fake(self, event: int, detail: int, x: int = 0, y: int = 0) -> None:
        self._x(xtest.key).FakeInput(event, detail, 0, self._root, x, y, 0)

    def pixels(self) -> bytes:
        """The whole screen, as blue, green, red and a spare byte."""
        with self._sending():
            image = self._core.GetImage(xproto.ImageFormat.ZPixmap, self._root, *SCREEN, 0xFFFFFFFF).reply()
        return bytes(image.data.buf())

    def close(self) -> None:
        with suppress(xcffib.ConnectionException):
            self._x.disconnect()
