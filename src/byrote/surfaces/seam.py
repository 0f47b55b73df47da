"""What every surface offers. Surfaces report facts and do as they are told; they never wait or judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from byrote.screen.raw import Snapshot
from byrote.screen.request import Request

Verdict = Literal["allow", "block", "once"]
"""`once` is for writes: the request reaches the server at most one time, whatever the connection does."""

Gate = Callable[[Request], Verdict]
"""Asked before each page or background request leaves, each redirect hop and popup included."""


class Handle(NamedTuple):
    document: int
    element: int


Labels = Mapping[int, Sequence[tuple[int, str, str]]]
"""Boxes to draw, by document: an element, its label, and the part of its text to box ("" for all of it)."""


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Connection:
    """How one app is reached."""

    origins: tuple[str, ...]  # nothing of any kind is sent anywhere else
    gate: Gate
    command: tuple[str, ...] = ()  # the program to run. It is never taken from an address that is opened
    gate_assets: bool = False  # ask the gate about images, styles and scripts too
    basic_auth: tuple[str, str] | None = None  # sent to the first origin only
    ca_file: Path | None = None
    client_certificate: Path | None = None  # PEM, with its key
    proxy: str | None = None
    locale: str = "en-US"
    time_zone: str = "UTC"


class Surface(Protocol):
    """One signed-in identity's windows on an app.

    An action returns once the input is delivered, or a dialog interrupts it. It raises `Stop` with:
    `STALE` (the element is gone), `COVERED` (the message names what is in the way), `DISABLED`,
    `NO_OPTION`, `FOCUS_LOST` or `UNSUPPORTED`. In each of those cases the app received no input.
    Any call raises `SURFACE_LOST` once the window or its process has died.
    """

    downloads: list[Download]  # finished ones, oldest first

    @property
    def loading(self) -> bool:
        """True if a snapshot is known to be pointless yet. Costs nothing."""

    async def open(self, url: str) -> None:
        """Close popups, decline any dialog, and start loading `url` in the main window."""

    async def snapshot(self) -> Snapshot: ...

    async def changed(self, timeout: float) -> None:
        """Return once anything may differ from the last snapshot or `loading`, or after `timeout` seconds."""

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        """`point` is in pixels from the top left corner of an element that has `@size`."""

    async def hover(self, handle: Handle) -> None: ...

    async def fill(self, handle: Handle, text: str) -> None:
        """Replace a field's text. The focus stays in it, so that suggestions stay open."""

    async def blur(self) -> None:
        """Leave the focused field, so that the app formats and commits what was typed."""

    async def select(self, handle: Handle, label: str) -> None:
        """Choose the option with exactly this label from `@options`."""

    async def press(self, handle: Handle, key: str) -> None:
        """Press a key such as `Enter`, `F8` or `Control+s`, with the focus on the element."""

    async def upload(self, handle: Handle, path: Path) -> None: ...

    async def scroll(self, handle: Handle, way: Literal["up", "down", "left", "right"]) -> None:
        """Move an element that has `@scroll` by most of its own size."""

    async def answer(self, accept: bool, text: str = "") -> None:
        """Close the open dialog."""

    async def picture(self, covered: Sequence[Handle], labels: Labels | None = None) -> bytes | None:
        """A JPEG of the front window with `covered` painted over, if this surface can draw."""

    async def close(self) -> None: ...
