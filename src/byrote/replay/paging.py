"""Go through a list that shows only a part of itself at a time."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal

from byrote.capability.schema import Output
from byrote.capability.steps import Act, Read
from byrote.capability.values import read_cell
from byrote.errors import Stop
from byrote.guard.effects import is_harmless, request_writes
from byrote.locate.grids import Sideways, scroller_for, successor, unseen_sides, widen
from byrote.locate.items import entries_like
from byrote.locate.lists import (
    find_table,
    leaves_record,
    links_to_a_later_page,
    numbered,
    pager,
    says_it_is_empty,
    says_there_is_more,
    surroundings,
)
from byrote.locate.rows import OUT_OF_VIEW, find_column, lacks_columns
from byrote.locate.target import Found, Missing
from byrote.locate.text import require_current
from byrote.replay.checkpoint import not_found, wrong_record
from byrote.replay.sequel import Sequel
from byrote.screen.model import Node, Table
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import says, words
from byrote.session.session import Way, summary
from byrote.surfaces.seam import Handle

if TYPE_CHECKING:
    from byrote.replay.player import Player

MOST_MOVES = 5000
_GROWS = frozenset({"more"})
Texts = tuple[str, ...]


class Walk:
    """One pass over a list, from its first entry to its last."""

    def __init__(self, player: "Player", step: Act | Read) -> None:
        self._player = player
        self._step = step
        self.rows: list[Texts] = []
        self._by_index: dict[int, Texts] = {}  # this page's rows, where the grid numbers them
        self._showing: list[Texts] = []
        self._moved: Literal["scroll", "page"] | None = None
        self._moves = 0
        self._page = 1
        self._has_grown = False
        self._page_start = 0
        self._rewound: list[Texts] | None = None
        self._sides: list[Sideways] = []  # where the present sweep has yet to go

    async def onwards(self, table: Table | None, anchor: Node, rows: list[Texts]) -> bool:
        """Take in the part that shows, and bring up the next. False once the whole list has been seen."""
        context = self._player.context
        near = [n for n in surroundings(table, anchor) if not (n.clickable and leaves_record(n, context))]
        self._sides = []
        self._check_last_move()
        is_new_page = self._moved != "scroll" and rows[:1] != self._showing[:1]
        if is_new_page and await self._rewind(anchor, near, rows):
            return True
        unmoved = self._moved == "page" and rows == self._showing
        if not unmoved:
            self._take(table, rows)
        if not unmoved and await self._scroll(anchor, "down"):
            self._moved = "scroll"
            return True
        # Beside "Load more", the pager's other controls lead to rows that are here already.
        usable = [n for n in near if says(n.name, _GROWS)] if self._has_grown else near
        if not unmoved and (following := pager(usable, page=self._page)):
            self._moved, self._page = "page", self._page + 1
            self._has_grown = says(following.name, _GROWS)
            await self._turn(following)
            return True
        if unmoved and not self._has_grown and numbered(near, True, self._page - 1):
            raise _incomplete("its next page did not come")
        if self._page == 1 and (link := links_to_a_later_page(near)):
            raise _incomplete(
                f'it has a link to a later page, "{link.name}", that is not a pager byrote knows'
            )
        if more := says_there_is_more(near, table, len(self.rows)):
            raise _incomplete(more)
        return False

    async def across(self, table: Table) -> None:
        """Scroll a grid one step to the side, keeping the columns that it has drawn so far."""
        session = self._player.session
        sides = self._sides or unseen_sides(table)
        before = session.screen
        if sides and await self._scroll(table.corner, sides[0]):
            await self._player.race.until(lambda screen: screen, thorough=True)
            widen(session.screen, before)
            table = successor(table, session.screen) or table
        self._sides = [way for way in sides if scroller_for(table.corner, way)]
        table.swept = not self._sides

    async def _rewind(self, anchor: Node, near: list[Node], rows: list[Texts]) -> bool:
        """A list may open where it was last left, and a new page where the last one was scrolled to."""
        if await self._scroll(anchor, "up"):
            return True
        previous = pager(near, forwards=False) if self._moved is None and rows != self._rewound else None
        if previous:
            self._rewound = rows
            await self._turn(previous)
        return previous is not None

    def _check_last_move(self) -> None:
        if not self._moves:
            return
        if self._player.race.was_blocked:
            raise _incomplete(
                "its next page takes a request that was not taught. Turn one page when teaching"
            )
        for request in self._player.session.requests:
            if request.status >= 400 or request.error == "dropped":
                raise _incomplete(f"{summary(request)} failed")

    def _take(self, table: Table | None, rows: list[Texts]) -> None:
        if self._moved == "page" and rows[: len(self._showing)] != self._showing:
            self._page_start, self._by_index, self._showing = len(self.rows), {}, []
        indexes = [row.attrs.get("aria-rowindex", "") for row in table.rows] if table else []
        if indexes and all(map(str.isdecimal, indexes)):
            self._by_index |= dict(zip(map(int, indexes), rows, strict=True))
            self.rows[self._page_start :] = [self._by_index[index] for index in sorted(self._by_index)]
        else:
            shared = _overlap(self._showing, rows)
            if self._showing and not shared:
                raise _incomplete("its rows changed while it was scrolled")
            self.rows += rows[shared:]
        self._showing = rows

    def _begin_move(self) -> None:
        self._moves += 1
        if self._moves > MOST_MOVES:
            raise _incomplete(f"it takes more than {MOST_MOVES} turns and scrolls")
        self._player.race.sequel = Sequel(self._player.race.sequel.number)

    async def _scroll(self, node: Node, way: Way) -> bool:
        if scroller := scroller_for(node, way):
            self._begin_move()
            handle = Handle(node.page.document.id, scroller.handle)
            await self._player.session.scroll(handle, way, self._permit_of_turns())
        return scroller is not None

    def _permit_of_turns(self) -> Callable[[Request], str]:
        """The next part of a list is often fetched just as its first was."""
        permits, steps = self._player.permits, self._player.plan.capability.steps
        reads = (each for each in steps if isinstance(each, Act) and each.effect == "read")
        fetches = [kind for each in reads for kind in each.sends]
        return permits.reading((*self._step.turns, *permits.background, *fetches))

    async def _turn(self, control: Node) -> None:
        taught = self._permit_of_turns()

        def permit(request: Request) -> str:
            # A pager's link or arrow posts back much as its search did. A worded button may be a wizard's.
            is_link = control.role == "link" and not control.submits
            posts_back = not is_harmless(request) and not request_writes(request)
            return "allow" if posts_back and (is_link or not words(control.name)) else taught(request)

        self._player.session.witness.turning(control)
        self._begin_move()
        await self._player.session.act("click", control, "", self._player.context, permit)


def _overlap(earlier: list[Texts], later: list[Texts]) -> int:
    """How many rows at the start of the later part are the end of the earlier one."""
    starts = (i for i in range(len(earlier)) if later[:1] == earlier[i : i + 1])
    return next((len(earlier) - i for i in starts if earlier[i:] == later[: len(earlier) - i]), 0)


def _incomplete(cause: str) -> Stop:
    return Stop(
        "INCOMPLETE_LIST", f"Only a part of the list could be seen: {cause}. Teach a narrower search."
    )


def texts_of(table: Table, columns: list[int]) -> list[Texts]:
    return [tuple(row.text_at(column) for column in columns) for row in table.rows]


def _entry_text(node: Node) -> Texts:
    return node.name, node.attrs.get("href", ""), node.attrs.get("onclick", "")


async def look_further(
    player: "Player", step: Act | Read, missing: Missing, look: Callable[[], Awaitable[Found | Missing]]
) -> Found | Missing:
    """Search the rest of a list for a key. `Missing` now means that the complete list lacks it."""
    walk = Walk(player, step)
    result: Found | Missing = missing
    while isinstance(result, Missing):
        table, anchor = result.table, result.anchor
        if table and result.detail == OUT_OF_VIEW:
            await walk.across(table)
        elif table:
            if not await walk.onwards(table, table.corner, texts_of(table, by_name(table))):
                break
        elif not (anchor and await walk.onwards(None, anchor, list(map(_entry_text, entries_like(anchor))))):
            break
        result = await look()
    return result


def by_name(table: Table) -> list[int]:
    """Its columns in an order that does not depend on which were drawn first."""
    return sorted(range(len(table.headings)), key=table.headings.__getitem__)


async def read_table(player: "Player", step: Read, output: Output) -> list[dict[str, Any]]:
    target, context, headings = step.target, player.context, list(output.columns)
    assert target is not None
    walk = Walk(player, step)

    def goal(screen: Screen) -> Table | Missing | Stop:
        if stop := wrong_record(step.given, screen, context):
            return stop
        table = find_table(target, headings, screen, context)
        if isinstance(table, Table):
            # Like an absent key, an empty table is believed only of a page that has finished loading.
            return table if table.rows else Missing("no_such_key", table=table)
        empty = table.reason == "absent" and not walk.rows and says_it_is_empty(step.output, headings, screen)
        return table if empty else not_found(step, table)

    while True:
        found = await player.race.until(goal, thorough=True)
        table = found if isinstance(found, Table) else found.table
        if table is None:
            player.session.witness.answering("EMPTY", "")
            break
        player.session.witness.using(step, table, context)
        require_current(cell for row in table.rows for cell in row.cells)
        if lacks_columns(table, headings, target, context):
            await walk.across(table)
            continue
        columns = [find_column(table, heading, target, context) or 0 for heading in headings]
        # The other columns tell rows apart, unless they come and go.
        columns += [] if table.swept or unseen_sides(table) else by_name(table)
        if not await walk.onwards(table, table.corner, texts_of(table, columns)):
            break
    return [
        {
            heading: read_cell(kind, text, player.formats)
            for (heading, kind), text in zip(output.columns.items(), row, strict=False)
        }
        for row in walk.rows
    ]
