"""A number belongs to one record, but a name may have a twin on another page of its list."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.lists import pager, surroundings
from byrote.locate.rows import find_column
from byrote.locate.target import Found, Missing
from byrote.replay.checkpoint import not_found
from byrote.replay.paging import Walk, by_name, texts_of
from byrote.screen.model import Row, Table
from byrote.screen.words import has_digit

if TYPE_CHECKING:
    from byrote.replay.player import Player

_NO_MORE_OF_IT = ("INCOMPLETE_LIST", "TARGET_NOT_FOUND", "CHECKPOINT", "WRONG_RECORD", "COVERED")
_SHOWS_AN_ORDER = 5  # different keys; fewer are often in order by chance


class PageLeft(Exception):
    """The row has no twin, but its page has been turned. Not every list can turn back, so start again."""


class Namesakes:
    def __init__(self) -> None:
        self._cleared: list[object] = []

    async def rule_out(
        self, player: "Player", step: Act | Read, found: Found, look: Callable[[], Awaitable[Found | Missing]]
    ) -> None:
        row, target, context = found.node.row, step.target, player.context
        if not (row and target and target.row and target.keys):
            return
        if any(has_digit(text := context.values[key].text) or "@" in text for key in target.keys):
            return

        def key_columns(table: Table) -> list[int]:
            columns = (find_column(table, heading, target, context) for heading in target.row or ())
            return [column for column in columns if column is not None]

        keys = key_columns(row.table)
        following, which = pager(surroundings(row.table, None)), (target.row, row.table.headings)
        if not following or which in self._cleared or len(keys) < len(target.row) or _stands_alone(row, keys):
            return
        if any(each.target and each.target.name == following.name for each in player.plan.capability.steps):
            return  # a wizard's Next
        walk, wanted = Walk(player, step), _key(row, keys)
        table: Table | None = row.table
        try:
            while table and await walk.onwards(
                table, table.corner, texts_of(table, key_columns(table) + by_name(table))
            ):
                table = _table_of(await look())
        except Stop as stop:
            if stop.code not in _NO_MORE_OF_IT:  # a list that cannot be walked is taken as it shows
                raise
        if (count := sum([t.casefold() for t in texts[: len(keys)]] == wanted for texts in walk.rows)) > 1:
            raise not_found(step, Missing("ambiguous", f"{count} rows match, on different pages"))
        self._cleared.append(which)
        raise PageLeft


def _table_of(seen: Found | Missing) -> Table | None:
    if isinstance(seen, Missing):
        return seen.table
    return seen.node.row.table if seen.node.row else None


def _stands_alone(row: Row, columns: list[int]) -> bool:
    """In a list that is sorted by the key, a twin would stand beside it."""
    keys = [_key(each, columns) for each in row.table.rows]
    is_sorted = len(set(map(tuple, keys))) >= _SHOWS_AN_ORDER and sorted(keys) in (keys, keys[::-1])
    return is_sorted and row is not row.table.rows[-1]


def _key(row: Row, columns: list[int]) -> list[str]:
    return [row.text_at(column).casefold() for column in columns]
