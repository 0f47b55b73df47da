"""Turn the clicks with which a teacher picked a date into one entry that holds for any date."""

from byrote.locate.calendar import calendars, openers
from byrote.screen.model import Node
from byrote.session.entries import same_element
from byrote.teach.journal import Acted, Entry


def works_a_calendar(entry: Acted) -> bool:
    return entry.verb in ("click", "select") and any(
        calendar.is_operated_by(entry.node) for calendar in calendars(entry.screen)
    )


def picked_date(entries: list[Entry]) -> tuple[int, Node, str] | None:
    """If the last entry chose a day: where the picking began, the field as it was then, and its text now."""
    last = entries[-1]
    if not (isinstance(last, Acted) and last.in_calendar and last.verb == "click"):
        return None
    first = len(entries) - 1
    while first and isinstance(earlier := entries[first - 1], Acted) and earlier.in_calendar:
        first -= 1
    for start in (first - 1, first) if first else (first,):
        began = entries[start]
        for field in (node for node in began.screen.nodes if node.role == "textbox"):
            now = same_element(field, last.after, or_its_name=True)
            opened = isinstance(began, Acted) and began.verb == "click" and began.node in openers(field)
            changed = now and now.text != field.text and len(now.text) > 5
            if now and last.node.name.isdecimal() and (opened if start < first else changed) and now.text:
                return start, field, now.text
    return None
