"""Set a read-only date field as a person does: open its calendar, turn to the month, and click the day."""

from datetime import date

from byrote.capability.dates import find_dates
from byrote.capability.steps import Verb
from byrote.errors import Stop
from byrote.locate.calendar import Calendar, calendars, month_in, openers
from byrote.locate.template import Context
from byrote.screen.model import Node
from byrote.session.entries import days_meant, same_element
from byrote.session.session import Permit, Session
from byrote.session.watch import Watch

_MOST_TURNS = 1500  # of a month each: enough for a date of birth


async def operate(
    session: Session, verb: Verb, node: Node, value: str, context: Context, permit: Permit
) -> None:
    """`Session.act`, but for a date that cannot be typed."""
    days = days_meant(value, context) if verb == "fill" and "readonly" in node.attrs else []
    if not days:
        await session.act(verb, node, value, context, permit)
        return
    picker = _Picker(session, node, context, permit)
    for day in days:  # text such as 03/04/2031 names two, and the field shows which of them it was
        shown = await picker.pick(day)
        if len(days) == 1 and any(day in readings.values() for readings in find_dates(shown).values()):
            return
        if context.matches(value, shown):
            return
    raise Stop("ENTRY_CHANGED", f'The calendar did not take {days[0]}: the field holds "{shown}".')


class _Picker:
    def __init__(self, session: Session, field: Node, context: Context, permit: Permit) -> None:
        self._session = session
        self._field = field
        self._context = context
        self._permit = permit

    async def pick(self, day: date) -> str:
        """Returns what the field then shows."""
        calendar = await self._turned_to(day, await self._opened())
        if day.day > len(calendar.days):
            raise Stop("NO_DATE", f"The calendar does not offer {day}.")
        await self._do("click", calendar.days[day.day - 1])
        await self._settle(animations=True)
        field = same_element(self._field, self._session.screen, or_its_name=True)
        return field.text if field else ""

    async def _opened(self) -> list[Calendar]:
        for opener in openers(self._field):
            await self._do("click", opener)
            await self._settle(animations=True)
            if shown := calendars(self._session.screen):
                return shown
        raise Stop("READ_ONLY", f'The field "{self._field.name}" is read-only, and no calendar opens for it.')

    async def _turned_to(self, day: date, shown: list[Calendar]) -> Calendar:
        wanted = day.year * 12 + day.month - 1
        strides: dict[tuple[bool, int], int] = {}  # how many months each arrow was seen to turn
        for _ in range(_MOST_TURNS):
            if right := next((each for each in shown if each.month in (wanted, None)), None):
                return right
            calendar, month = shown[0], shown[0].month or 0
            if choice := _choice_towards(day, calendar):
                await self._do("select", *choice)
                shown = await self._after_turning(month)
                continue
            forward = wanted > month
            arrows = calendar.arrows(forward)
            reach = {n: strides.get((forward, n), 1) for n in range(len(arrows))}
            untried = [n for n in reach if (forward, n) not in strides]
            fitting = sorted((n for n in reach if 0 < reach[n] <= abs(wanted - month)), key=reach.__getitem__)
            if not (untried or fitting):
                break
            place = (untried or fitting)[-1]
            await self._do("click", arrows[place])
            shown = await self._after_turning(month)
            strides[forward, place] = ((shown[0].month or 0) - month) * (1 if forward else -1)
        raise Stop("NO_DATE", f"The calendar does not turn to the month of {day}.")

    async def _after_turning(self, month: int) -> list[Calendar]:
        for animations in (False, True):
            await self._settle(animations)
            if (shown := calendars(self._session.screen)) and shown[0].month != month:
                break
        if not shown:
            raise Stop("NO_DATE", "The calendar closed before a day was chosen.")
        return shown

    async def _do(self, verb: Verb, node: Node, option: str = "") -> None:
        await self._session.act(verb, node, option, self._context, self._permit)

    async def _settle(self, animations: bool) -> None:
        watch = Watch(self._session, self._session.site.profile.budget.step_seconds)
        while not (await watch.look()).dialog and animations and not watch.quiet:
            pass


def _choice_towards(day: date, calendar: Calendar) -> tuple[Node, str] | None:
    """A list of years or months in the calendar's head, and the option that brings the day nearer."""
    for node in calendar.head[:25]:
        if node.text.isdecimal() and node.text != str(day.year) and str(day.year) in node.options:
            return node, str(day.year)
        if (calendar.month or 0) // 12 == day.year and month_in(node.text) not in (None, day.month):
            options = [option for option in node.options if month_in(option) == day.month]
            if len(options) == 1:
                return node, options[0]
    return None
