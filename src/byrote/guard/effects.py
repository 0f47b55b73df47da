"""Does an action read or write? Judged by the control and its request together."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from byrote.guard.inputs import action_of, acts_at_once, why_it_may_write, worded_to_write
from byrote.guard.kinds import dispatch_of
from byrote.locate.links import TOKEN_NAME, address_of
from byrote.screen.model import WHOLE_PAGE, Node
from byrote.screen.request import INPUT, Request
from byrote.screen.words import (
    ACTS_AT_ONCE,
    COMMITS,
    MORE_PAGES,
    RETREATS,
    SEARCHES,
    says,
    signs_in,
    words,
)

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_STATIC_FILE = re.compile(r"^[^?]*\.(svg|png|gif|jpe?g|ico|css|woff2?)(\?v?=?[\d.a-f]*)?$")
_PLAINLY_SEARCHES = frozenset("search find lookup look filter query inquire inquiry enquire enquiry".split())
_ABOUT_SEARCHING = _PLAINLY_SEARCHES | {"list", "report", "reports", "results", "q", "suche", "recherche"}
_FETCHES_A_FORM = frozenset({"edit", "new", "form", "preview"})
_OPENS_A_FORM = (("edit",), ("change",), ("modify",), ("add",), ("new",), ("create",))
_NAMES_A_FORM = frozenset({"change", "modify", "add", "create"})
_ASKS_FOR_DATA = frozenset("read get search fetch list load query count find".split())
_NOUNS_TOO = frozenset({"order", "book", "store", "credit", "debit", "charge", "hold", "release", "set"})


@dataclass(frozen=True)
class Judgement:
    """Why something is taken to write. If it is not `sure`, nothing said either way."""

    reason: str
    sure: bool = True


def submitter(verb: str, node: Node, value: str | None) -> Node | None:
    """The control whose wording tells what this action does."""
    if verb == "press" and node.value is not None:
        buttons = (c for c in node.form.controls if c.submits) if node.form and value == "Enter" else iter(())
        return next(buttons, None)
    return node if verb in ("click", "press") and node.value is None else None


def control_writes(control: Node) -> Judgement | None:
    """What the control alone gives away, before it is touched."""
    first = words(control.name)[:1]
    method = control.attrs.get("data-method", "get").upper()
    if method not in _SAFE_METHODS:
        return Judgement(f"it sends a {method}")
    if not SEARCHES.isdisjoint(first) or signs_in(control.name):
        return None
    if not ACTS_AT_ONCE.isdisjoint(first) and not says(control.name, _ABOUT_SEARCHING):
        return Judgement(f'it is worded "{control.name}"')
    link = address_of(control, "") if control.role == "link" else None
    if link and any(TOKEN_NAME.search(name) for name, _ in link.query):
        links = [address_of(other, "") for other in control.page.controls[:200] if other.role == "link"]
        tokens = sum(any(TOKEN_NAME.search(name) for name, _ in other.query) for other in links if other)
        if tokens * 2 <= len(links):
            return Judgement("its link carries a token that the other links lack")
    return None


def request_writes(request: Request, but: frozenset[str] = frozenset()) -> Judgement | None:
    """What the request alone gives away, `but` for some verbs."""
    if request.method == INPUT:
        wrote = worded_to_write(action := action_of(request))
        return Judgement(f'it is worded "{action}"', acts_at_once(request)) if wrote else None
    if request.method in _SAFE_METHODS and _STATIC_FILE.search(request.url):
        return None
    dispatch = dispatch_of(request) if request.body or "?" in request.url else {}
    method = dispatch.get("_method", request.method).upper()
    segments = [part for part in unquote(urlsplit(request.url).path).split("/") if words(part)]
    last = next((part for part in reversed(segments) if not part.isdecimal()), "")
    wording = [last, *dispatch.values()]
    if request.method in _SAFE_METHODS:
        wording += [name for name, value in request.fields() if len(words(name)) == 1 and value]
        verbs = ACTS_AT_ONCE - {"mark", "block", "archive", "watch", "lock"}
    elif not request.navigation and says(last, _FETCHES_A_FORM) and method != "DELETE":
        return None
    elif method not in (*_SAFE_METHODS, "POST"):
        return Judgement(f"it sends a {method}")
    else:
        verbs = (COMMITS - _NOUNS_TOO - RETREATS - {"edit", "post"}) | {"mutation", "unlink"}
    for text in wording:
        if says(text, verbs - but) and (says(text, ACTS_AT_ONCE) or not says(text, SEARCHES)):
            return Judgement(f'its request says "{text}"')
    return None


def is_harmless(request: Request) -> bool:
    """A plain GET, which any step may send."""
    return request.method in _SAFE_METHODS and request_writes(request) is None


def action_writes(control: Node | None, field: Node, request: Request, signing_in: bool) -> Judgement | None:
    """Judge one request of an action on `field`, whose `control` is from `submitter`."""
    name = control.name if control else ""
    if signing_in or signs_in(name):
        return None if not says(name, ACTS_AT_ONCE) else Judgement(f'it is worded "{name}"')
    if request.method == INPUT:
        reason = why_it_may_write(request, field)
        return Judgement(reason, acts_at_once(request)) if reason else None
    first = words(name)[:1]
    if judgement := request_writes(request):
        opens_a_form = control is not None and control.role == "link" and first in _OPENS_A_FORM
        return None if opens_a_form and not request_writes(request, but=_NAMES_A_FORM) else judgement
    searches = not SEARCHES.isdisjoint(first) or (says(name, _PLAINLY_SEARCHES) and not says(name, COMMITS))
    commits = says(name, COMMITS - {"edit"}) and not searches
    if request.method in _SAFE_METHODS:
        fills_form = control is not None and control.submits and request.navigation
        wrote = commits and fills_form and not says(name, RETREATS | _ABOUT_SEARCHING)
        return Judgement(f'it submits a form with "{name}"') if wrote else None
    opens_a_panel = control is not None and control.role != "button" and not request.navigation
    only_retreats = says(name, RETREATS) and len(words(name)) == 1
    if commits and not (opens_a_panel or only_retreats):
        return Judgement(f'it is worded "{name}" and sends a {request.method}')
    is_button = (control is not None and control.tag in ("input", "button")) or "role" in field.attrs
    is_wordless = field.role == WHOLE_PAGE or "@size" in field.attrs  # a key or a point may do anything
    if not (is_button or is_wordless) and not (request.navigation and field.role == "textbox"):
        return None  # links, keys and lists that post back
    if searches and says(name, _PLAINLY_SEARCHES):
        return None
    if not request.navigation and _calls_a_reader(request):
        return None
    if _edits_a_record(field):
        return Judgement("it submits a form that holds a record's values", sure=False)
    if _is_about_searching(field, request) or (searches and not says(field.section, COMMITS)):
        return None
    if field.role in ("tab", "menuitem", "option", "treeitem") or (says(name, MORE_PAGES) and not field.form):
        return None
    return Judgement(f"nothing shows its {_outline(request)} to be a search", sure=False)


def _outline(request: Request) -> str:
    return " ".join([request.method, urlsplit(request.url).path, *dispatch_of(request).values()])


def _calls_a_reader(request: Request) -> bool:
    """A script's remote call whose own name, such as `party.search_read`, says that it only asks."""
    called = [*dispatch_of(request).values(), urlsplit(request.url).path]
    return any(says(re.split(r"[./]", name.rstrip("/"))[-1], _ASKS_FOR_DATA) for name in called)


def _edits_a_record(node: Node) -> bool:
    fields = [c for c in node.form.controls if c.role == "textbox"] if node.form else []
    filled = sum(bool(field.value) for field in fields)
    return filled >= 3 and filled * 3 >= len(fields)


def _is_about_searching(node: Node, request: Request) -> bool:
    document = node.page.document
    fields = [c for c in node.form.controls if c.role == "textbox" and c.value] if node.form else [node]
    clues = [node.section, document.title, urlsplit(request.url).path, *dispatch_of(request).values()]
    if signs_in(" ".join(clues)):
        return True
    clues += dispatch_of(Request("GET", document.url)).values()
    clues += [field.attrs.get(key, "") for field in fields for key in ("name", "type", "placeholder")]
    return says(" ".join(clues), _ABOUT_SEARCHING) and not says(node.section, COMMITS - _NOUNS_TOO)
