"""A TN3270 connection. tnz speaks the protocol; the socket, and so its TLS, is our own."""

import asyncio
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast
from urllib.parse import parse_qsl, urlsplit

from tnz.tnz import Tnz, TnzError, bit6  # type: ignore[import-untyped]

from byrote.errors import Stop, UsageError
from byrote.screen.schemes import PORTS
from byrote.surfaces.seam import Connection
from byrote.surfaces.terminal.line import Field, Run, View
from byrote.surfaces.tls import tls_context

_KEYS = {"Enter": "enter", "Clear": "clear"}
_KEYS |= {f"F{n}": f"pf{n}" for n in range(1, 25)} | {f"PA{n}": f"pa{n}" for n in (1, 2, 3)}
_ALIASES = {"PageUp": "F7", "PageDown": "F8"} | {f"Shift+F{n}": f"F{n + 12}" for n in range(1, 13)}
_MOVES = {"Tab": "tab", "Shift+Tab": "backtab", "Home": "home", "End": "end"}
_MOVES |= {f"Arrow{way}": f"cur{way.lower()}" for way in ("Up", "Down", "Left", "Right")}
_PROTECTED, _DISPLAY, _BRIGHT, _HIDDEN, _MODIFIED = 0x20, 0x0C, 0x08, 0x0C, 0x01  # in a field's attribute
_ATTRIBUTE = re.compile(b"[^\0]")
_DO_START_TLS, _START_TLS = b"\xff\xfd\x2e", b"\xff\xfa\x2e"


def _ignore(*_: object) -> None:
    pass


class _Terminal(Tnz):  # type: ignore[misc]
    """Without tnz's log file, which would hold whole records, and its START_TLS, which checks nothing."""

    _Tnz__logger = logging.Logger("tnz", logging.CRITICAL)
    _Tnz__log_debug = _Tnz__log_info = staticmethod(_ignore)
    has_drawn = False

    def _process(self, data: bytes) -> None:
        if data == _DO_START_TLS:
            self.send_wont(data[2])
        elif not data.startswith(_START_TLS):
            super()._process(data)

    def _process_data(self, *arguments: Any, **named: Any) -> None:
        self.has_drawn = True
        super()._process_data(*arguments, **named)

    def _proc3270ds(self, b_str: bytes, zti: object = None) -> None:
        try:
            super()._proc3270ds(b_str)
        except (TnzError, LookupError, ValueError):  # what is on the screen now cannot be trusted
            self.plane_dc[:] = bytes(self.buffer_size)
            self.close()

    def send_aid(self, aid: int, short: bool | None = None) -> None:
        if any(self.plane_fa) or short or 0x6B <= aid <= 0x6F:  # Clear and the PA keys carry no text
            super().send_aid(aid, short)
        else:  # tnz would leave out the text of a screen that has no fields
            self.aid = aid
            text = self.plane_dc.replace(b"\0", b"")
            self.send_3270_data(bytes([aid]) + self.address_bytes(self.curadd) + text)


class Host(asyncio.Protocol):
    quiet = 0.0

    def __init__(self, connection: Connection, url: str, heard: Callable[[], None]) -> None:
        self._connection, self._heard = connection, heard
        self.ended = self.broke = False
        self._terminal = terminal = _Terminal()
        self._typing_from = 0  # on a screen with no fields
        settings = dict(parse_qsl(urlsplit(url).query))
        lu, code_page = settings.pop("lu", ""), settings.pop("codepage", "cp037")
        with suppress(LookupError, ValueError):
            if (
                not settings
                and re.fullmatch(r"[\w$#.-]*", lu, re.A)
                and " A".encode(code_page) == b"\x40\xc1"
            ):
                terminal.encoding, terminal.terminal_type = code_page, "IBM-3278-2-E" + f"@{lu}" * bool(lu)
                terminal.amaxrow, terminal.amaxcol, terminal._event = 24, 80, asyncio.Event()
                return
        raise UsageError("BAD_URL", "After a host's address come only ?lu=NAME and an EBCDIC codepage=cp037.")

    async def start(self) -> None:
        if self._connection.proxy:
            raise UsageError("BAD_USAGE", "A host cannot be reached through network.proxy. Use a tunnel.")
        parts = urlsplit(self._connection.origins[0])
        tls = tls_context(self._connection) if parts.scheme == "tn3270s" else None
        host, port = parts.hostname or "", parts.port or PORTS[parts.scheme]
        await asyncio.get_running_loop().create_connection(lambda: self, host, port, ssl=tls)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._terminal._transport = transport

    def data_received(self, data: bytes) -> None:
        self._terminal._data_received(data)
        self._typing_from = self._terminal.curadd
        self._heard()

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended = self.broke = True
        self._heard()

    @property
    def locked(self) -> bool:
        return bool(self._terminal.pwait or self._terminal.system_lock_wait)

    @property
    def has_drawn(self) -> bool:
        return self._terminal.has_drawn

    def view(self) -> View:
        terminal = self._terminal
        size, columns, attributes = terminal.buffer_size, terminal.maxcol, terminal.plane_fa
        text = cast(str, terminal.scrstr(rstrip=False)) * 2  # the last field may go on at the top
        starts = [match.start() for match in _ATTRIBUTE.finditer(attributes)]
        ends = [*starts[1:], *(first + size for first in starts[:1])]
        spans = [(start + 1, end, attributes[start]) for start, end in zip(starts, ends, strict=True)]
        runs, fields = [], []
        for start, end, attribute in spans or [
            (0, self._typing_from, _PROTECTED),
            (self._typing_from, size, 0),
        ]:
            hidden = attribute & _DISPLAY == _HIDDEN
            if start < end and not attribute & _PROTECTED:
                value = text[start:end].strip().rstrip("_")
                y, x = divmod(start % size, columns)
                fields.append(Field(x, y, end - start, "***" if hidden and value else value, hidden))
            while start < end and attribute & _PROTECTED and not hidden:
                y, x = divmod(start % size, columns)
                if not (part := text[start : min(end, start + columns - x)]).isspace():
                    runs.append(Run(x, y, part, attribute & _DISPLAY == _BRIGHT))
                start += len(part)
        cursor = divmod(terminal.curadd, columns)[::-1]
        return View(columns, terminal.maxrow, tuple(runs), tuple(fields), cursor)

    def key_for(self, key: str) -> str:
        key = _ALIASES.get(key, key)
        if key not in _KEYS and key not in _MOVES:
            raise Stop(
                "UNSUPPORTED", f"A 3270 has no key {key!r}. Use Enter, F1 to F24, PA1 to PA3 or Clear."
            )
        return key

    def check_text(self, text: str) -> None:
        try:
            text.encode(code_page := self._terminal.encoding)
        except UnicodeEncodeError:
            raise Stop("UNSUPPORTED", f"The text has a character that {code_page} lacks.") from None

    async def go_to(self, x: int, y: int, width: int) -> None:
        terminal = self._terminal
        if not 0 <= terminal.curadd - (start := y * terminal.maxcol + x) < width:
            terminal.curadd = start

    async def type(self, field: Field, text: str) -> None:
        terminal = self._terminal
        start, size = field.y * terminal.maxcol + field.x, terminal.buffer_size
        terminal.ucba(terminal.plane_dc, start, text.encode(terminal.encoding).ljust(field.width, b"\0"))
        terminal.ucba(terminal.plane_cs, start, bytes(field.width))
        if attribute := terminal.plane_fa[start - 1]:
            terminal.plane_fa[start - 1] = bit6(attribute | _MODIFIED)
        terminal.curadd = (start + min(len(text), field.width - 1)) % size

    async def move(self, key: str, times: int = 1) -> None:
        for _ in range(times):
            getattr(self._terminal, f"key_{_MOVES[key]}")()

    def press(self, key: str) -> None:
        self._terminal.has_drawn = key == "Clear"
        getattr(self._terminal, _KEYS[key])()

    async def close(self) -> None:
        self._terminal.close()
