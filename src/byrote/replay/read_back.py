"""Look at a record before and after a write, and tell from the two whether the write was made."""

import hashlib
from collections import Counter
from typing import Any, Literal, TypedDict

from byrote.capability.bindings import as_text
from byrote.capability.steps import ReadBack
from byrote.errors import Stop
from byrote.locate.find import find
from byrote.locate.target import Found, Missing
from byrote.locate.template import Context, names_in
from byrote.replay.checkpoint import wrong_record
from byrote.screen.messages import is_prose
from byrote.screen.tree import Screen


class Sighting(TypedDict):
    """One look at a record. It is kept in the ledger, so it holds hashes and no text."""

    holds: list[bool]  # for each fact, whether it is as the write should leave it
    facts: str
    entries: list[str]  # those that look like this write's own
    list: str
    crowded: bool  # every entry looks like this write's, so one more might not show


def _hashed(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _applies(template: str, context: Context) -> bool:
    return all(name in context.values for name in names_in(template))


def absent(read_back: ReadBack) -> Sighting:
    return Sighting(holds=[False] * len(read_back.shows), facts="", entries=[], list="", crowded=False)


def sight_screen(read_back: ReadBack, screen: Screen, context: Context) -> Sighting | Stop:
    if stop := wrong_record(read_back.given, screen, context):
        return stop
    texts = []
    for fact in read_back.shows:
        found = find(fact.target, screen, context) if fact.target else None
        if isinstance(found, Missing) and found.reason == "no_such_key":
            return absent(read_back)
        if not isinstance(found, Found):
            return Stop("CHECKPOINT", f"The read-back could not find {fact.target}.")
        texts.append(found.node.text)
    headings = [heading for heading in read_back.adds if heading]
    rows: list[dict[str, str]] = []
    if headings:
        tables = [table for page in screen.pages for table in page.tables]
        for table in tables:
            taught = {seen: h for h in headings for seen in table.headings if context.matches(h, seen)}
            if len(taught) == len(headings):
                names = [taught.get(seen, f"#{i}") for i, seen in enumerate(table.headings)]
                cells = ([cell.name if cell else "" for cell in row.cells] for row in table.rows)
                rows += [dict(zip(names, each, strict=False)) for each in cells] or [{}]
        if not rows and any(table.rows for table in tables) and not read_back.given:
            return Stop("CHECKPOINT", f"The read-back found no table with {', '.join(headings)}.")
        if not rows:  # an app may draw no table for an empty list, or have renamed its columns
            return _sighting(read_back, texts, [], context) | {"crowded": True}
    elif read_back.adds:
        rows = [
            {"": n.name} for n in screen.nodes if is_prose(n) and context.matches(read_back.adds[""], n.name)
        ]
        return _sighting(read_back, texts, rows, context) | {"crowded": False}
    return _sighting(read_back, texts, rows, context)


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
        holds=[context.matches(fact.text, text) for fact, text in facts if _applies(fact.text, context)],
        facts=_hashed(texts),
        entries=[_hashed(row) for row in own],
        list=_hashed(rows),
        crowded=bool(own) and len(own) == len(rows),
    )


def judge(
    read_back: ReadBack, before: Sighting, after: Sighting, context: Context
) -> Literal["made", "unchanged", "different", "unknown"]:
    expects_entry = any(_applies(text, context) for text in read_back.adds.values())
    added = len(after["entries"]) > len(before["entries"])
    # An entry that differs with none added: the oldest dropped off a short list, or "2 minutes ago" moved on.
    is_new = bool(Counter(after["entries"]) - Counter(before["entries"]))
    if not expects_entry and not after["holds"]:
        return "unknown"
    if all(after["holds"]) and (added or not expects_entry):
        # A record that looked like this already cannot show whether it was written again.
        return "made" if added or not all(before["holds"]) else "unknown"
    if expects_entry and (after["crowded"] or is_new) and not added:
        return "unknown"
    return (
        "unchanged" if (before["facts"], before["list"]) == (after["facts"], after["list"]) else "different"
    )
