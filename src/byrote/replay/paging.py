"""Go through a list that shows only a part of itself at a time."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal

from byrote.capability.schema import Output
from byrote.capability.steps import Act, Read
from byrote.capability.values import read_cell
from byrote.errors import Stop
from byrote.guard.effects import is_harmless, request_writes
from byrote.locate.lists import find_table, page_of, pager, says_there_is_more, surroundings
from byrote.locate.rows import find_column
from byrote.locate.target import Found, Missing
from byrote.replay.checkpoint import not_found, wrong_record
from byrote.replay.race import Sequel
from byrote.screen.model import Node, Table
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.surfaces.seam import Handle

if TYPE_CHECKING:
    from byrote.replay.player import Player

MOST_TURNS = 2000
Texts = tuple[str, ...]


class Walk:
    """One pass over a list, from its first entry to its last."""

    def __init__(self, player: "Player", step: Act | Read) -> None:
        self._player = player
        self._step = step
        self.rows: list[Texts] = []
        self._by_index: dict[int, Texts] = {}
        self._showing: list[Texts] = []
        self._moved: Literal["scroll", "page"] | None = None
        self._turns = 0
        self._page_start = 0
        self._rewound: list[Texts] | None = None

    async def onwards(self, table: Table | None, anchor: Node | None, rows: list[Texts]) -> bool:
        """Take in the part that shows, and bring up the next. False once the whole list has been seen."""
        near = surroundings(table, anchor)
        scroller = table.scroller if table else None
        self._turns += 1
        if self._turns > 1 and self._player.race.was_blocked:
            raise _incomplete(
                "its next page takes a request that was not taught. Turn one page when teaching"
            )
        if self._turns > MOST_TURNS:
            raise _incomplete(f"it has more than {MOST_TURNS} pages")
        if self._moved is None and table and scroller and "up" in scroller.ways:
            return await self._scroll(table, scroller.handle, "up")
        if self._moved is None and (previous := pager(near, forwards=False)) and rows != self._rewound:
            self._rewound = rows
            return await self._turn(previous)
        unmoved = self._moved == "page" and rows == self._showing
        if not unmoved:
            self._take(table, rows)
        if table and scroller and "down" in scroller.ways:
            self._moved = "scroll"
            return await self._scroll(table, scroller.handle, "down")
        if not unmoved and (following := pager(near)):
            self._moved = "page"
            return await self._turn(following)
        if more := says_there_is_more(near, table, len(self.rows)):
            raise _incomplete(more)
        return False

    def _take(self, table: Table | None, rows: list[Texts]) -> None:
        if self._moved == "page" and rows[: len(self._showing)] != self._showing:
            self._page_start, self._by_index, self._showing = len(self.rows), {}, []
        indexes = [row.attrs.get("aria-rowindex", "") for row in table.rows] if table else []
        if indexes and all(map(str.isdecimal, indexes)):
            self._by_index |= dict(zip(map(int, indexes), rows, strict=True))
            self.rows[self._page_start :] = [self._by_index[index] for index in sorted(self._by_index)]
        else:
            self.rows += rows[_overlap(self._showing, rows) :]
        self._showing = rows

    async def _scroll(self, table: Table, handle: int, way: Literal["up", "down"]) -> bool:
        player = self._player
        document = page_of(table).document
        player.race.sequel = Sequel(player.race.sequel.number)
        await player.session.scroll(
            Handle(document.id, handle), way, player.permits.reading(self._step.turns)
        )
        return True

    async def _turn(self, control: Node) -> bool:
        player = self._player
        taught = player.permits.reading((*self._step.turns, *player.permits.background))

        def permit(request: Request) -> str:
            # A pager's link posts back much as its search did. A button could be a wizard's Next.
            posts_back = not control.submits and not is_harmless(request) and not request_writes(request)
            return "allow" if posts_back and control.role == "link" else taught(request)

        player.race.sequel = Sequel(player.race.sequel.number)
        await player.session.act("click", control, "", player.context, permit)
        return True


def _overlap(earlier: list[Texts], later: list[Texts]) -> int:
    """How many rows at the start of the later part are the end of the earlier one."""
    starts = (i for i in range(len(earlier)) if later[:1] == earlier[i : i + 1])
    return next((len(earlier) - i for i in starts if earlier[i:] == later[: len(earlier) - i]), 0)


def _incomplete(cause: str) -> Stop:
    return Stop(
        "INCOMPLETE_LIST", f"Only a part of the list could be seen: {cause}. Teach a narrower search."
    )


def _texts(table: Table) -> list[Texts]:
    return [tuple(cell.name if cell else "" for cell in row.cells) for row in table.rows]


async def look_further(
    player: "Player", step: Act | Read, missing: Missing, look: Callable[[], Awaitable[Found | Missing]]
) -> Found | Missing:
    """Search the rest of a list for a key. `Missing` now means that the complete list lacks it."""
    walk = Walk(player, step)
    result: Found | Missing = missing
    while isinstance(result, Missing):
        anchor = result.anchor
        rows: list[Texts] = _texts(result.table) if result.table else [(str(player.session.screen.content),)]
        if not await walk.onwards(result.table, anchor, rows):
            break
        result = await look()
    return result


async def read_table(player: "Player", step: Read, output: Output) -> list[dict[str, Any]]:
    target, context = step.target, player.context
    assert target is not None

    def goal(screen: Screen) -> Table | Stop:
        table = find_table(target, list(output.columns), screen, context)
        stop = wrong_record(step.given, screen, context)
        return stop or (not_found(step, table) if isinstance(table, Missing) else table)

    walk = Walk(player, step)
    while True:
        table = await player.race.until(goal, thorough=True)
        columns = [find_column(table, heading, target, context) or 0 for heading in output.columns]
        rows = [(*(row[i] if i < len(row) else "" for i in columns), *row) for row in _texts(table)]
        if not await walk.onwards(table, None, rows):
            break
    return [
        {
            heading: read_cell(kind, text, player.formats)
            for (heading, kind), text in zip(output.columns.items(), row, strict=False)
        }
        for row in walk.rows
    ]
