"""A program with a display and a session bus of its own. None of them outlives byrote."""

import asyncio
import secrets
import shutil
import struct
from asyncio.subprocess import DEVNULL, PIPE, Process
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from urllib.parse import quote

from byrote.errors import SetupError

SIZE = 1280, 900
COOKIE_KIND = b"MIT-MAGIC-COOKIE-1"
INSTALL = "On Debian or Ubuntu, run: sudo apt install xvfb dbus at-spi2-core"

# It leads the process group, and ends it when its input closes. If no line came first, byrote was
# killed, and the program is given a moment to finish saving.
_KEEPER = 'trap "" HUP INT TERM; read _ || sleep 2; kill 0; sleep 0.02; rm -rf "$0"; kill -KILL 0'
_TOOLKITS = {
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "ACCESSIBILITY_ENABLED": "1",
    "GTK_OVERLAY_SCROLLING": "0",  # such a scroll bar would take clicks meant for the row under it
    "GIO_USE_VFS": "local",  # or each start would launch the desktop's file daemons
}
_GTK_SETTINGS = "[Settings]\ngtk-enable-animations=false\ngtk-cursor-blink=false\n"


class Processes:
    """Nothing else is on this display, so simulated input can reach no other program."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.folder = Path(mkdtemp(prefix="byrote-"))
        self.cookie = secrets.token_hex(8).encode()
        self.display = self.bus_address = ""
        # A program looks in these for a copy of itself that is running, to hand its file to.
        private = dict.fromkeys(("XDG_RUNTIME_DIR", "TMPDIR"), str(self.folder))
        self._environment = environment | _TOOLKITS | private
        self._members: list[Process] = []
        self._program: Process | None = None

    async def start_display(self) -> None:
        if missing := next((name for name in ("Xvfb", "dbus-daemon") if not shutil.which(name)), None):
            raise SetupError("NO_DISPLAY", f"A desktop program needs {missing}, on Linux. {INSTALL}")
        await self._spawn("/bin/sh", "-c", _KEEPER, str(self.folder), stdin=PIPE)
        authority = self.folder / "Xauthority"
        parts = (b"", b"", COOKIE_KIND, self.cookie)  # for any host and display number
        authority.write_bytes(b"\xff\xff" + b"".join(struct.pack(">H", len(part)) + part for part in parts))
        self.display = ":" + await self._address_of(
            *("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-auth", str(authority)),
            *("-screen", "0", f"{SIZE[0]}x{SIZE[1]}x24", "-dpi", "96", "-extension", "GLX"),
        )
        self._environment |= {"DISPLAY": self.display, "XAUTHORITY": str(authority)}
        self.bus_address = await self._address_of(
            "dbus-daemon",
            "--session",
            "--print-address",
            f"--address=unix:path={quote(str(self.folder))}/bus",
        )
        self._environment["DBUS_SESSION_BUS_ADDRESS"] = self.bus_address

    async def start_program(self, command: tuple[str, ...]) -> None:
        (self.folder / "gtk-3.0").mkdir()
        (self.folder / "gtk-3.0/settings.ini").write_text(_GTK_SETTINGS)
        self._environment["XDG_CONFIG_DIRS"] = f"{self.folder}:/etc/xdg"
        with (self.folder / "errors").open("wb") as errors:
            try:
                self._program = await self._spawn(*command, stderr=errors)
            except OSError as error:
                message = f"Cannot run {command[0]}: {error.strerror}. Install it, or correct the command."
                raise SetupError("NO_PROGRAM", message) from None

    @property
    def exit_code(self) -> int | None:
        """The command's. One that ends well may have left its program running."""
        return self._program.returncode if self._program else None

    @property
    def ending(self) -> str:
        said = (self.folder / "errors").read_text(errors="replace").strip().rpartition("\n")[2]
        return f"exit code {self.exit_code}" + (f', after "{said}"' if 0 < len(said) < 300 else "")

    async def _address_of(self, *server: str) -> str:
        process = await self._spawn(*server, stdout=PIPE)
        assert process.stdout is not None
        if address := (await process.stdout.readline()).decode().strip():
            return address
        raise SetupError("NO_DISPLAY", f"{server[0]} did not start. Run it by hand to see why. {INSTALL}")

    async def _spawn(self, *command: str, **streams: Any) -> Process:
        streams = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL} | streams
        process = await asyncio.create_subprocess_exec(
            *command,
            env=self._environment,
            process_group=self._members[0].pid if self._members else 0,
            **streams,
        )
        self._members.append(process)
        return process

    async def end(self) -> None:
        """The program is not asked to quit, so it saves nothing on its way out."""
        if self._members and (pipe := self._members[0].stdin):
            pipe.write(b"\n")
            pipe.close()
            await self._members[0].wait()
        shutil.rmtree(self.folder, ignore_errors=True)


def is_working(pid: int) -> bool:
    """Whether any thread runs, or waits for a processor or the disk. A loaded machine does not hide that."""
    try:
        states = [
            each.read_text().rpartition(") ")[2][0] for each in Path(f"/proc/{pid}/task").glob("*/stat")
        ]
    except OSError:  # a thread has just ended
        return True
    return "R" in states or "D" in states
