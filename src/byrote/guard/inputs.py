"""Does a key or a button write, where no HTTP request tells? Enter both searches and saves."""

import re

from byrote.guard.kinds import dispatch_of
from byrote.screen.model import Node, Page
from byrote.screen.request import Request
from byrote.screen.words import (
    ACTS_AT_ONCE,
    COMMITS,
    MORE_PAGES,
    RETREATS,
    SEARCHES,
    says,
    signs_in,
    signs_out,
    words,
)

_LEAVES = RETREATS - {"reset"} | MORE_PAGES | {"exit", "quit", "end", "return", "menu", "help", "escape"}
_LEAVES |= {"forward", "fwd", "backward", "bkwd", "prev", "up", "down", "left", "right", "top", "bottom"}
_FILLERS = frozenset({"page", "screen", "main", "to", "scroll"})
_LOOKS = (SEARCHES | {"results", "history", "listing"}) - {"go", "get", "load", "open", "print", "export"}
_CHANGES = COMMITS - {"order", "book", "store", "credit", "debit"} | {"new", "entry", "maintenance"}
_GOES_ON = frozenset({"enter", "ok", "okay", "continue", "select", "go", "space"})
_RUNS = frozenset({"run", "process", "submit", "apply", "start", "reset", "clear"})
_CHOICES = frozenset({"option", "opt", "selection", "select", "sel", "choice"})
_OPENS = frozenset("add new create edit change modify update transfer pay deposit withdraw".split())
_ASKS = re.compile(r"\b(confirm\w*|review|verify|sure|y/n|yes/no)\b|\?$", re.I)
_WARNS = re.compile(r"\b(will|about to|ready to)\b", re.I)
_PAUSES = re.compile(r"\b(enter|any key) to continue\b", re.I)


def action_of(request: Request) -> str:
    return dispatch_of(request).get("action", "")


def worded_to_write(wording: str) -> bool:
    said = set(words(wording))
    return not (said <= _LEAVES | _FILLERS or SEARCHES.intersection(words(wording)[:1])) and bool(
        said & _CHANGES
    )


def why_it_may_write(request: Request, node: Node) -> str | None:
    """For an input that is not a sign-in. It reads only if its wording or its screen says so."""
    page, action, sent = node.page, action_of(request), request.fields()[1:]
    title, said = page.document.title, set(words(action))
    if worded_to_write(action):
        return f'it is worded "{action}"'
    if signs_out(action) or (said & _LEAVES and said <= _LEAVES | _FILLERS):
        # Many hosts save what was typed when the screen is left or turned.
        abandons = not sent or says(action, RETREATS - {"back", "previous", "close"})
        return None if abandons or _is_for_looking(page, sent) else f'"{action}" sends what was typed'
    if says(action, _LOOKS):
        return None
    if _asks(page):
        return "the screen asks for a confirmation"
    if not (says(action, _GOES_ON) or node.role == "menuitem" or signs_in(title)):
        return f'nothing shows what "{action}" does'
    if choice := _choice(request, node):
        return f'it chooses "{choice}"' if worded_to_write(choice) or says(choice, _RUNS) else None
    if any(says(name, _CHOICES) and text.upper() not in ("", "S", "/") for name, text in sent):
        return "nothing shows what that option does"
    if action == "Enter" and not sent and node is node.cell:  # it opens that row
        return None
    pauses = not sent and any(_PAUSES.search(each.name) for each in page.nodes)
    is_a_notice = [each.name for each in page.controls] == ["OK"] and not any(
        map(_WARNS.search, _texts(page))
    )
    if pauses or is_a_notice or signs_in(title) or _is_for_looking(page, sent):
        return None
    return f'nothing shows "{action}" on this screen to be a search'


def only_opened_a_form(request: Request, node: Node, after: Page) -> bool:
    """Whether a key or a menu item such as "Transfer" has led to the form of that name, and no further."""
    choice = _choice(request, node)
    verb = _OPENS.intersection(words(choice or action_of(request))[:1])
    carried_nothing = bool(choice) or len(request.fields()) == 1
    is_its_form = says(after.document.title, verb) and not says(node.page.document.title, verb)
    has_fields = any(control.role == "textbox" for control in after.controls)
    return carried_nothing and is_its_form and has_fields and not _asks(node.page)


def _texts(page: Page) -> list[str]:
    plain = (node.name for node in page.nodes if node.role not in ("button", "menuitem") and not node.row)
    return [page.document.title, *plain]


def _asks(page: Page) -> bool:
    return any(map(_ASKS.search, _texts(page)))


def _is_for_looking(page: Page, sent: list[tuple[str, str]]) -> bool:
    title, typed = page.document.title, {name for name, _ in sent}
    filled_by_app = [
        each
        for each in page.controls
        if each.role == "textbox" and each.value and each.attrs.get("name") not in typed
    ]
    edits_a_record = bool(sent) and len(filled_by_app) > 1
    return says(title, _LOOKS) and not says(title, _CHANGES) and not edits_a_record


def _choice(request: Request, node: Node) -> str:
    """The wording of the menu item or line option that it picks, if that is all that it does."""
    page, sent = node.page, request.fields()[1:]
    if node.role == "menuitem" and len(sent) < 2:
        return node.name
    lit = (n.name for n in page.controls if n.role == "menuitem" and n.attrs.get("aria-selected") == "true")
    if not sent and words(action_of(request)) in (("enter",), ("ok",), ("select",)):
        return next(lit, "")
    if len(sent) != 1 or not (says(sent[0][0], _CHOICES) or "menu" in words(page.document.title)):
        return ""
    typed = sent[0][1].strip().casefold()
    for each in page.nodes:
        if each.role == "menuitem" and each.attrs.get("value", "").casefold() == typed:
            return each.name
        if legend := re.search(rf"(?<!\S){re.escape(typed)} ?= ?([^=]+?)(?=,? \S+ ?=|$)", each.name, re.I):
            return legend[1]
    return ""


def acts_at_once(request: Request) -> bool:
    return not ACTS_AT_ONCE.isdisjoint(words(action_of(request))[:1])
