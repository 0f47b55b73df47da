"""Recognise a date picker's calendar by what it shows: a run of days, a month above them, and arrows."""

import re
from calendar import month_abbr, month_name
from dataclasses import dataclass

from byrote.screen.model import Node, Page
from byrote.screen.tree import Screen
from byrote.screen.words import words

_SHORTEST_MONTH = 28
_MOST_BETWEEN_DAYS = 4  # nodes; a week's number may stand between two days
_HEAD, _FOOT = 40, 30  # nodes around the days: weekdays, arrows and the ends of other months
_MONTHS = {name.casefold(): n for names in (month_name, month_abbr) for n, name in enumerate(names) if name}
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_NUMBERED_MONTH = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?)月?|(\d\d?) ?[-/.] ?(\d{4})")
_BACK = re.compile(r"prev|earlier|left|^\W*[<‹«←◀◄]", re.I)
_FORWARD = re.compile(r"next|later|right|[>›»→▶►]\W*$", re.I)
_OPENS = re.compile(r"cal|date|pick|📅|^\.\.\.$|^…$", re.I)


@dataclass(frozen=True)
class Calendar:
    days: list[Node]  # the first of the month comes first

    @property
    def head(self) -> list[Node]:
        """What stands above the days, nearest first."""
        first = self.days[0]
        return first.page.nodes[max(0, first.index - _HEAD) : first.index][::-1]

    @property
    def _frame(self) -> list[Node]:
        last = self.days[-1]
        return [*self.head, *last.page.nodes[last.index + 1 : last.index + _FOOT]]

    @property
    def month(self) -> int | None:
        """The month on show, counted from the year 0."""
        year = month = None
        for text in (node.text for node in self.head if len(node.text) < 30):
            if numbered := _NUMBERED_MONTH.fullmatch(text):
                return int(numbered[1] or numbered[4]) * 12 + int(numbered[2] or numbered[3]) - 1
            year = year or next(map(int, _YEAR.findall(text)), None)
            month = month or month_in(text)
            if year and month:
                return year * 12 + month - 1
        return None

    def arrows(self, forward: bool) -> list[Node]:
        """What turns it one way, by a month or by more. A form's own buttons never do."""
        pattern = _FORWARD if forward else _BACK
        near = [n for n in self._frame if len(n.name) < 40 and n.value is None and not _only_wraps(n)]
        named = [n for n in near if pattern.search(n.name)]
        styled = [n for n in near if n.clickable and pattern.search(n.attrs.get("class", ""))]
        return [n for n in named or styled if not (n.submits or n.disabled)][:2]

    def is_operated_by(self, node: Node) -> bool:
        if node.page is not self.days[0].page:
            return False
        is_day = node.name.isdecimal() and any(abs(node.index - day.index) < 2 for day in self.days)
        shows_month = node in self.head and bool(month_in(node.text) or _YEAR.fullmatch(node.text))
        return is_day or shows_month or node in (*self.arrows(True), *self.arrows(False))


def _only_wraps(node: Node) -> bool:
    """A cell, such as the one around an arrow's link, that the next node stands in."""
    return any(other.cell is node for other in node.page.nodes[node.index + 1 : node.index + 2])


def month_in(text: str) -> int | None:
    return next((_MONTHS[word] for word in words(text) if word in _MONTHS), None)


def calendars(screen: Screen) -> list[Calendar]:
    return [calendar for page in screen.pages for calendar in _calendars_on(page)]


def _calendars_on(page: Page) -> list[Calendar]:
    runs: list[list[Node]] = [[]]
    for node in page.nodes:
        if len(node.name) > 2 or not node.name.isdecimal():
            continue
        days, number = runs[-1], int(node.name)
        gap = node.index - days[-1].index if days else 0
        if number == len(days) and gap == 1:  # the link inside a day's cell
            days[-1] = node
        elif number == len(days) + 1 and gap <= _MOST_BETWEEN_DAYS:
            days.append(node)
        elif number == 1 and not (gap <= _MOST_BETWEEN_DAYS and 1 < len(days) < _SHORTEST_MONTH):
            runs.append([node])
    return [Calendar(days) for days in runs if _SHORTEST_MONTH <= len(days) <= 31]


def openers(field: Node) -> list[Node]:
    """What may open a field's calendar: the field, or a button beside it."""
    beside = field.page.nodes[field.index + 1 : field.index + 3]
    buttons = [node for node in beside if node.value is None and not node.submits and not node.names_field]

    def looks_the_part(node: Node) -> bool:
        clues = (node.name, *(node.attrs.get(key, "") for key in ("class", "id", "href", "onclick", "src")))
        return (node.clickable or node.role == "img") and any(map(_OPENS.search, clues))

    return [field, *filter(looks_the_part, buttons)]
