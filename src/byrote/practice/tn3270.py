"""The host's side of TN3270 (RFC 1576): enough to draw a screen of fields and to read the reply."""

import re
from asyncio import StreamReader, StreamWriter
from dataclasses import dataclass, field

COLUMNS = 80
_CODE_PAGE = "cp037"
_END = b"\xff\xef"
_SIX_BITS = " ABCDEFGHI¢.<(+|&JKLMNOPQR!$*);¬-/STUVWXYZ¦,%_>?0123456789:#@'=\"".encode(_CODE_PAGE)
_ERASE_WRITE, _UNLOCK, _GO_TO, _FIELD, _CURSOR = 0xF5, 0xC3, 0x11, 0x1D, 0x13
_PROTECTED, _BRIGHT, _HIDDEN, _MODIFIED = 0x30, 0x08, 0x0C, 0x01
_KEYS = {0x7D: "Enter"} | {code: f"F{n}" for n, code in enumerate((*range(0xF1, 0xFA), 0x7A, 0x7B, 0x7C), 1)}


@dataclass
class Panel:
    """One screen. A text starts at its column, and its field's attribute takes the one before."""

    orders: bytearray = field(default_factory=bytearray)
    names: dict[int, str] = field(default_factory=dict)  # of the fields, by address

    def text(self, row: int, column: int, text: str, bright: bool = False, hidden: bool = False) -> None:
        self._put(row * COLUMNS + column, _PROTECTED | _BRIGHT * bright | _HIDDEN * hidden, text)

    def entry(
        self, row: int, column: int, name: str, width: int, text: str = "", hidden: bool = False
    ) -> None:
        address = row * COLUMNS + column
        self._put(address, _HIDDEN * hidden | _MODIFIED * bool(text), text)
        self._put(address + width + 1, _PROTECTED, "")
        if not self.names:
            self.orders += _go_to(address) + bytes([_CURSOR])
        self.names[address] = name

    def _put(self, address: int, attribute: int, text: str) -> None:
        self.orders += _go_to(address - 1) + bytes([_FIELD, _SIX_BITS[attribute]])
        self.orders += re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).encode(_CODE_PAGE, "replace")


def _go_to(address: int) -> bytes:
    return bytes([_GO_TO, _SIX_BITS[address >> 6], _SIX_BITS[address & 63]])


class Terminal:
    def __init__(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def negotiate(self) -> str:
        """Returns the logical unit that the terminal asks for, if it names one."""
        self._writer.write(b"\xff\xfd\x18")  # do terminal type
        await self._reader.readuntil(b"\xff\xfb\x18")
        self._writer.write(b"\xff\xfa\x18\x01\xff\xf0")  # send it
        kind = await self._reader.readuntil(b"\xff\xf0")
        self._writer.write(b"\xff\xfd\x19\xff\xfb\x19\xff\xfd\x00\xff\xfb\x00")  # records, in binary
        return kind[:-2].partition(b"@")[2].decode("ascii", "replace")

    def show(self, panel: Panel) -> None:
        self._writer.write(bytes([_ERASE_WRITE, _UNLOCK]) + panel.orders + _END)

    async def ask(self, panel: Panel) -> tuple[str, dict[str, str]]:
        """The key that was pressed, and the fields that came with it."""
        self.show(panel)
        record = re.sub(b"\xff[\xfb-\xfe].", b"", (await self._reader.readuntil(_END))[:-2], flags=re.S)
        sent = {}
        for part in record[3:].split(bytes([_GO_TO]))[1:]:
            if len(part) > 1 and (name := panel.names.get((part[0] & 63) << 6 | part[1] & 63)):
                sent[name] = part[2:].decode(_CODE_PAGE).strip()
        return _KEYS.get(record[0], "") if record else "", sent
