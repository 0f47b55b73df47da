"""A program on a pseudo-terminal, which does not outlive byrote."""

import asyncio
import codecs
import os
import re
import signal
import subprocess
import termios
from collections.abc import Callable
from contextlib import suppress

import pexpect  # type: ignore[import-untyped]
import pyte

from byrote.errors import SetupError, Stop
from byrote.surfaces.child import environment
from byrote.surfaces.terminal.line import Field, View
from byrote.surfaces.terminal.widgets import view_of

ROWS, COLUMNS = 24, 80
_ECHO_SECONDS = 1.0
_MOST_MOVES = 30
# As the terminfo entry `linux` has them, which is the terminal that pyte emulates.
_KEYS = {"Enter": "\r", "Escape": "\x1b", "Space": " ", "Tab": "\t", "Shift+Tab": "\x1b\t"}
_KEYS |= {
    f"Arrow{way}": f"\x1b[{code}" for way, code in zip(("Up", "Down", "Right", "Left"), "ABCD", strict=True)
}
_KEYS |= {
    "Home": "\x1b[1~",
    "Delete": "\x1b[3~",
    "End": "\x1b[4~",
    "PageUp": "\x1b[5~",
    "PageDown": "\x1b[6~",
}
_KEYS |= {f"F{n}": f"\x1b[[{code}" for n, code in enumerate("ABCDE", 1)} | {"Backspace": "\x7f"}
_KEYS |= {
    f"F{n}": f"\x1b[{c}~" for n, c in enumerate((*range(17, 22), 23, 24, 25, 26, 28, 29, *range(31, 35)), 6)
}
_KEYS |= {f"Control+{chr(96 + n)}": chr(n) for n in range(1, 27)}
_ALIASES = {"Control+m": "Enter", "Control+j": "Enter", " ": "Space"}
# Its input closes when byrote dies. The terminal's own hang-up can be ignored, so this goes further.
_KEEPER = 'trap "" HUP INT TERM; read _; sleep 1; kill -KILL -"$0"'


class _Screen(pyte.Screen):
    """pyte would draw concealed text."""

    concealed = False

    def select_graphic_rendition(self, *attrs: int) -> None:
        codes = iter(attrs or (0,))
        for code in codes:
            if code in (38, 48):  # a colour's numbers follow
                for _ in range(1 if next(codes, 0) == 5 else 3):
                    next(codes, 0)
            self.concealed = code == 8 or (self.concealed and code not in (0, 28))
        super().select_graphic_rendition(*attrs)

    def draw(self, data: str) -> None:
        super().draw(" " * len(data) if self.concealed else data)


class Program:
    quiet = 0.04
    locked = False

    def __init__(self, command: tuple[str, ...], heard: Callable[[], None]) -> None:
        self._command, self._heard = command, heard
        self.ended = self.broke = False
        self._screen = _Screen(COLUMNS, ROWS)
        self._screen.write_process_input = self._write  # type: ignore[assignment, method-assign]
        self._stream = pyte.Stream(self._screen)
        self._stream.use_utf8 = False  # or the line-drawing set would be ignored
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._output = asyncio.Event()
        self._before = self._text()
        self._typed: dict[Field, str] = {}  # since the last key; an empty field stands for its place
        self._child: pexpect.spawn | None = None

    async def start(self) -> None:
        variables = environment() | {"TERM": "linux", "NCURSES_NO_UTF8_ACS": "1", "ESCDELAY": "25"}
        variables.setdefault("LANG", "C.UTF-8")
        try:
            program = pexpect.which(self._command[0], variables) or ""
            # With no arguments, pexpect would split the name at its spaces.
            name = program if self._command[1:] else re.sub(r"\W", r"\\\g<0>", program)
            child = pexpect.spawn(name, list(self._command[1:]), env=variables, dimensions=(ROWS, COLUMNS))
        except (pexpect.ExceptionPexpect, OSError, IndexError):
            message = f"Cannot run {self._command[0]}. Install it, or correct the command."
            raise SetupError("NO_PROGRAM", message) from None
        self._child, child.ptyproc.delayafterclose = child, 0
        keeper = ["/bin/sh", "-c", _KEEPER, str(child.pid)]
        nowhere = subprocess.DEVNULL
        self._keeper = subprocess.Popen(
            keeper,
            stdin=subprocess.PIPE,
            stdout=nowhere,
            stderr=nowhere,
            env=variables,
            start_new_session=True,
        )
        os.set_blocking(child.child_fd, False)
        asyncio.get_running_loop().add_reader(child.child_fd, self._read, child.child_fd)

    def _read(self, terminal: int) -> None:
        try:
            data = os.read(terminal, 65536)
        except BlockingIOError:
            return
        except OSError:  # how Linux says that the other side has closed
            data = b""
        self.show(data)
        if not data:
            asyncio.get_running_loop().remove_reader(terminal)
            self.ended = True
        self._output.set()
        self._heard()

    def show(self, output: bytes) -> None:
        for part in re.split("(?=\x1b)", self._decode(output)):
            with suppress(TypeError):  # pyte's answer to a sequence that it half knows
                self._stream.feed(part)

    def _write(self, text: str) -> None:
        with suppress(OSError):  # it has gone, or reads nothing; either way, no answer will come
            if self._child:
                os.write(self._child.child_fd, text.encode())

    def _text(self) -> list[str]:
        lines = self._screen.buffer
        return ["".join(lines[y][x].data or " " for x in range(COLUMNS)) for y in range(ROWS)]

    @property
    def has_drawn(self) -> bool:
        return self._text() != self._before

    def view(self) -> View:
        modes = 0
        with suppress(termios.error):
            modes = termios.tcgetattr(self._child.child_fd)[3] if self._child else 0
        return view_of(self._screen, self._text(), self._typed, None if self.ended else modes)

    def key_for(self, key: str) -> str:
        key = _ALIASES.get(key, key)
        if key not in _KEYS and not (len(key) == 1 and key.isprintable() and key != "~"):
            raise Stop("UNSUPPORTED", f"There is no key {key!r}. Use a name such as Enter, F8 or Control+x.")
        return key

    def check_text(self, text: str) -> None:
        if text.startswith("~"):
            raise Stop(
                "UNSUPPORTED", "Text that starts with ~ is not typed, since ssh takes it for a command."
            )

    async def _keys(self, text: str, patience: float = _ECHO_SECONDS) -> None:
        """Type, and wait until the program has shown what it makes of that."""
        self._write(text)
        with suppress(TimeoutError):
            for _ in range(50):
                self._output.clear()
                await asyncio.wait_for(self._output.wait(), patience)
                patience = self.quiet / 2

    async def go_to(self, x: int, y: int, width: int) -> None:
        """By the arrows where they lead there, else by Tab. The screen is checked after each."""
        by_arrows = True
        for _ in range(_MOST_MOVES):
            view = self.view()
            menu = view.menu if view.menu and (x, y) in (item[:2] for item in view.menu.items) else None
            at = menu.items[menu.chosen][:2] if menu else view.cursor
            if at[1] == y and x <= at[0] <= x + width:
                return
            between_fields = any(f.holds(*at) for f in view.fields) and any(
                f.holds(x, y) for f in view.fields
            )
            arrows = menu or (by_arrows and between_fields and at[1] != y)
            await self.move(("ArrowDown" if y > at[1] else "ArrowUp") if arrows else "Tab")
            if self.view() == view:
                if menu or not arrows:
                    break
                by_arrows = False
        raise Stop("FOCUS_LOST", "Neither Tab nor the arrow keys lead to it.")

    async def type(self, field: Field, text: str) -> None:
        await self.go_to(field.x, field.y, field.width)
        place, view = field._replace(value=""), self.view()
        earlier = self._typed.get(place, "") if field.value == "***" else field.value
        patience = self.quiet if field.hidden else _ECHO_SECONDS
        to_its_end = _KEYS["ArrowRight"] * (
            0 if place in self._typed else field.x + len(earlier) - view.cursor[0]
        )
        kept = max(n for n in range(len(earlier) + 1) if text.startswith(earlier[:n]))
        if erasing := to_its_end + _KEYS["Backspace"] * (len(earlier) - kept):
            await self._keys(erasing, patience)
        # Nothing says that this is a field, so one character goes first, in case it is taken for a command.
        for part in filter(None, (text[kept : kept + 1], text[kept + 1 :])):
            self._typed[place] = text
            await self._keys(part, patience)
            now = self.view()
            if now.title != view.title or not (field.holds(*now.cursor) or len(text) == field.width):
                self._typed.clear()
                raise Stop("APP_ERROR", "The program took what was typed for a command. Look at what it did.")
        self._typed[place] = text

    async def move(self, key: str, times: int = 1) -> None:
        await self._keys(_KEYS[key] * times)

    def press(self, key: str) -> None:
        self._before, self._typed = self._text(), {}
        self._write(_KEYS.get(key, key))

    async def close(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGHUP)
        if not self.ended:
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    while not self.ended:
                        self._output.clear()
                        await self._output.wait()
        asyncio.get_running_loop().remove_reader(child.child_fd)
        for leader in (child.pid, self._keeper.pid):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader, signal.SIGKILL)
        self._keeper.communicate()
        await asyncio.to_thread(child.close)
