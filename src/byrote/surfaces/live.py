"""What a surface offers so that a person can watch it and work it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from byrote.surfaces.seam import Handle

GestureKind = Literal["click", "press", "select", "list", "point", "focus", "typing", "typed"]
Pointing = Literal["move", "down", "up", "wheel"]


@dataclass(frozen=True, slots=True)
class Gesture:
    """Something that a person did. Unless it is `typed` or `focus`, the app has not received it."""

    kind: GestureKind
    document: str  # see `Live.handles`
    path: list[int]  # the element, then those around it
    trail: list[int]  # the elements that the pointer passed over on its way, oldest first
    value: str


class Live(Protocol):
    size: tuple[int, int]

    def handles(self, gesture: Gesture, elements: list[int]) -> list[Handle]:
        """Those elements in the last snapshot; none if their page has gone."""

    def set_pointing(self, pointing: bool) -> None:
        """While this is on, a click only points at something."""

    async def admit(self, field: Handle, allowed: bool) -> str:
        """Let a person type into a field, or stop them. Returns its text."""

    async def mouse(
        self, what: Pointing, x: float, y: float, by: tuple[float, float], clicks: int
    ) -> None: ...

    async def key(self, chord: str) -> None: ...

    async def paste(self, text: str) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class Showable(Protocol):
    def live(self, on_frame: Callable[[bytes], None], on_gesture: Callable[[Gesture], None]) -> Live:
        """Start sending JPEGs of the front window, and holding back a person's input as gestures."""
