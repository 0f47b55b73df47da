"""What a host and a program have in common: a grid of characters, and a keyboard."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol


class Run(NamedTuple):
    """Text on one row."""

    x: int
    y: int
    text: str
    bold: bool = False

    @property
    def right(self) -> int:
        return self.x + len(self.text)


class Field(NamedTuple):
    x: int
    y: int
    width: int
    value: str  # `***` for any text in a hidden one
    hidden: bool = False

    def holds(self, x: int, y: int) -> bool:
        return y == self.y and self.x <= x <= self.x + self.width


@dataclass(frozen=True)
class Menu:
    """A list in which the arrow keys move a highlight."""

    items: tuple[Run, ...]
    chosen: int
    more: str | None  # `up` and `down`, where it scrolls; None if nothing shows where it ends


@dataclass(frozen=True)
class View:
    """All that a person could see. No hidden text is in it, and no text twice."""

    columns: int
    rows: int
    runs: tuple[Run, ...]
    fields: tuple[Field, ...]
    cursor: tuple[int, int]
    title: Run | None = None  # if it is drawn as one
    buttons: tuple[Run, ...] = ()
    menu: Menu | None = None
    frames: tuple[Run, ...] = ()  # lines and corners


class Line(Protocol):
    """Each is made with a function to call whenever something arrives, or the far end goes."""

    quiet: float  # seconds of silence that must follow an answer; 0 if the protocol marks its end
    ended: bool
    broke: bool  # it ended otherwise than in good order

    @property
    def locked(self) -> bool:
        """The app takes no input, and says so."""

    @property
    def has_drawn(self) -> bool:
        """Since the last key."""

    async def start(self) -> None:
        """Raises `OSError` if the far end cannot be reached."""

    def view(self) -> View: ...

    def key_for(self, key: str) -> str:
        """The name under which a screen would offer it. Raises if there is no such key."""

    def check_text(self, text: str) -> None: ...

    async def go_to(self, x: int, y: int, width: int) -> None:
        """Put the cursor in a field or on a button, or the highlight on an item, and send nothing else."""

    async def type(self, field: Field, text: str) -> None: ...

    async def move(self, key: str, times: int = 1) -> None:
        """Press a key that hands nothing over."""

    def press(self, key: str) -> None: ...

    async def close(self) -> None: ...
