"""Look at a record before and after a write, and tell from the two whether the write was made."""

import hashlib
from collections import Counter
from typing import Any, Literal, TypedDict

from byrote.capability.bindings import as_text
from byrote.capability.steps import ReadBack
from byrote.errors import Stop
from byrote.locate.find import find
from byrote.locate.grids import scroller_for
from byrote.locate.lists import pager, says_there_is_more, surroundings
from byrote.locate.target import Found, Missing
from byrote.locate.template import Context, names_in
from byrote.replay.checkpoint import wrong_record
from byrote.screen.messages import is_prose
from byrote.screen.model import Table
from byrote.screen.tree import Screen

Verdict = Literal["made", "unchanged", "different", "unshown", "unknown"]
"""`unshown`: the record gives no sign of the write, though that is no proof. `unknown`: it cannot tell."""

View = Literal["whole", "part", "unread"]
"""How much of the list was seen. If it is `unread`, no table had the taught headings."""


class Sighting(TypedDict):
    """One look at a record. It is kept in the ledger, so it holds hashes and no text."""

    by: str  # the read-back that took it
    holds: list[bool]  # for each fact, whether it is as the write should leave it
    entries: list[str]  # those that look like this write's own
    all: str  # the facts and the list, to see whether anything has changed
    view: View
    crowded: bool  # every entry looks like this write's, so one more might only push another out


def _hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _mark(read_back: ReadBack) -> str:
    return _hashed(read_back.model_dump_json(exclude_defaults=True))


def _applies(template: str, context: Context) -> bool:
    return all(name in context.values for name in names_in(template))


def removes(read_back: ReadBack) -> bool:
    return not (read_back.shows or read_back.adds)


def absent(read_back: ReadBack, view: View = "whole") -> Sighting:
    holds = [True] if removes(read_back) else [False] * len(read_back.shows)
    return Sighting(by=_mark(read_back), holds=holds, entries=[], all="absent", view=view, crowded=False)


def present(read_back: ReadBack) -> Sighting:
    """A record that is still to be removed."""
    return absent(read_back) | {"holds": [False], "all": "present"}


def sight_screen(read_back: ReadBack, screen: Screen, context: Context) -> Sighting | Stop:
    if stop := wrong_record(read_back.given, screen, context):
        return stop
    tables = [table for page in screen.pages for table in page.tables if table.heading_rows]
    texts = []
    for fact in read_back.shows:
        found = find(fact.target, screen, context) if fact.target else None
        if isinstance(found, Missing) and found.reason == "no_such_key":
            return absent(read_back, _view_of(tables))
        if not isinstance(found, Found):
            return Stop("CHECKPOINT", f"The read-back could not find {fact.target}.")
        texts.append(found.node.text)
    if not read_back.adds:
        return _sighting(read_back, texts, [], context)
    if "" in read_back.adds:
        notes = [{"": node.name} for node in screen.nodes if is_prose(node)]
        own = [note for note in notes if context.matches(read_back.adds[""], note[""])]
        return _sighting(read_back, texts, own, context) | {"crowded": False, "view": _view_of(tables)}
    lists = {
        i: rows for i, table in enumerate(tables) if (rows := _rows(table, read_back, context)) is not None
    }
    if lists:
        seen = _sighting(read_back, texts, [row for rows in lists.values() for row in rows], context)
        return seen | {"view": _view_of([tables[i] for i in lists])}
    if any(table.rows for table in tables) and not read_back.given:
        return Stop("CHECKPOINT", f"The read-back found no table with {', '.join(read_back.adds)}.")
    # An app may draw no table for an empty list, or have renamed its columns.
    return _sighting(read_back, texts, [], context) | {"all": _hashed(sorted(screen.texts)), "view": "unread"}


def _rows(table: Table, read_back: ReadBack, context: Context) -> list[dict[str, str]] | None:
    """Its rows by their taught headings, or None if it is another table."""
    taught = {seen: h for h in read_back.adds for seen in table.headings if context.matches(h, seen)}
    if len(taught) != len(read_back.adds):
        return None
    names = [taught.get(seen, f"#{i}") for i, seen in enumerate(table.headings)]
    return [
        {name: cell.name if cell else "" for name, cell in zip(names, row.cells, strict=False)}
        for row in table.rows
    ]


def _view_of(tables: list[Table]) -> View:
    for table in tables:
        near = surroundings(table, None)
        if (
            scroller_for(table.corner, "down")
            or pager(near)
            or says_there_is_more(near, table, len(table.rows))
        ):
            return "part"
    return "whole"


def sight_outputs(read_back: ReadBack, outputs: dict[str, Any], context: Context) -> Sighting:
    texts = [as_text(outputs.get(fact.output or "")) for fact in read_back.shows]
    tables = (value for value in outputs.values() if isinstance(value, list))
    rows = [{heading: as_text(cell) for heading, cell in row.items()} for table in tables for row in table]
    return _sighting(read_back, texts, rows if read_back.adds else [], context)


def _sighting(
    read_back: ReadBack, texts: list[str], rows: list[dict[str, str]], context: Context
) -> Sighting:
    wanted = {heading: text for heading, text in read_back.adds.items() if _applies(text, context)}
    own = [
        row for row in rows if wanted and all(context.matches(t, row.get(h, "")) for h, t in wanted.items())
    ]
    facts = zip(read_back.shows, texts, strict=True)
    return Sighting(
        by=_mark(read_back),
        holds=[context.matches(fact.text, text) for fact, text in facts if _applies(fact.text, context)],
        entries=[_hashed(row) for row in own],
        all=_hashed((texts, rows)),
        view="whole",
        crowded=bool(own) and len(own) == len(rows),
    )


def judge(
    read_back: ReadBack, before: Sighting, after: Sighting, context: Context, alike: int = 1
) -> Verdict:
    """`alike` is how many of the run's writes so far would add an entry like this one's."""
    if before.get("by") != after["by"]:  # the task has been taught anew since an earlier run looked
        return "unknown"
    expects_entry = any(_applies(text, context) for text in read_back.adds.values())
    added = max(0, len(after["entries"]) - len(before["entries"]))
    same = before["all"] == after["all"]
    if all(after["holds"]) and added:
        return "made" if added >= alike else "unknown"
    if all(after["holds"]) and not expects_entry:
        # A record that looked like this already cannot show whether it was written again.
        return "unknown" if all(before["holds"]) else "made"
    # An entry that differs with none added: the oldest dropped off a short list, or "2 minutes ago" moved on.
    shifted = not added and Counter(after["entries"]) - Counter(before["entries"])
    if shifted or (after["view"] == "part" and not added) or (after["view"] == "unread" and not same):
        return "unknown"
    if same:
        return "unshown" if after["crowded"] else "unchanged"
    return "different"
