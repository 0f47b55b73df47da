"""Some searches list their results only when there are several, and otherwise open the record."""

from functools import partial
from typing import TYPE_CHECKING

from byrote.capability.steps import Act, Read
from byrote.errors import Stop
from byrote.locate.find import find
from byrote.locate.target import Found, Missing
from byrote.locate.template import names_in
from byrote.replay.checkpoint import located, wrong_record
from byrote.screen.tree import Screen

if TYPE_CHECKING:
    from byrote.replay.player import Player


def may_be_jumped(step: Act | Read, following: Act | Read | None) -> bool:
    """Whether the step only opens a listed record, and the next one checks whose record that is."""
    if not isinstance(step, Act) or step.do != "click" or step.effect == "write" or following is None:
        return False
    checked = {name for shown in following.given for name in names_in(shown.text)}
    return following.target is not None and bool(step.target.keys) and checked >= set(step.target.keys)


async def has_jumped(player: "Player", step: Act | Read, following: Act | Read | None) -> bool:
    assert following is not None and following.target is not None
    context, before, is_table = player.context, player.race.sequel.before, following.target.role == "table"

    def goal(screen: Screen) -> bool | Stop:
        listed = wrong_record(step.given, screen, context) or located(step, screen, context)
        if isinstance(listed, Found | Missing):
            return False
        is_new = before is not None and before.snapshot.documents != screen.snapshot.documents
        if is_new and listed.code != "AMBIGUOUS":
            other = wrong_record(following.given, screen, context)
            if other is None and (is_table or not isinstance(located(following, screen, context), Stop)):
                return True
            return other if other and other.code == "WRONG_RECORD" else listed
        return listed

    return await player.race.until(goal)


async def open_listed(player: "Player", step: Act | Read) -> None:
    """If the last step listed its results where it was taught to open the record, open the right one."""
    search, context = player.race.sequel.step, player.context
    if search is None or (target := search.listed) is None or step.target is None:
        return
    is_table = step.target.role == "table"

    def goal(screen: Screen) -> bool | Stop:
        other = wrong_record(step.given, screen, context)
        expected = other or (None if is_table else located(step, screen, context))
        return isinstance(expected, Stop) and (isinstance(find(target, screen, context), Found) or expected)

    if await player.race.until(goal):
        await player.perform(None, Act(do="click", target=target), partial(player.permits.reading, ()))
