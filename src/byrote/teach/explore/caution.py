"""What the explorer leaves alone. The guard judges each request too; this keeps it from even asking."""

import re
from urllib.parse import urljoin

from byrote.guard.effects import control_writes
from byrote.guard.policy import origin_of
from byrote.locate.links import TOKEN_NAME, Address, address_of
from byrote.screen.model import Node
from byrote.screen.words import ACTS_AT_ONCE, COMMITS, PROCEEDS, SEARCHES, says, signs_out, words

FINDS = frozenset(
    "search find lookup look filter query inquire inquiry enquire enquiry locate q keyword keywords "
    "suche suchen recherche rechercher buscar zoeken".split()
)
_NAMES_A_PAGE = FINDS | {"history", "report", "reports", "list", "log", "details", "summary", "status"}
_NOUNS_TOO = frozenset("order book store credit debit charge hold release".split())
_WRITES = (COMMITS - _NOUNS_TOO) | frozenset(
    "new alter clone copy duplicate move reset clear empty flush wipe kill register signup install uninstall "
    "upgrade restart shutdown rebuild vacuum sync process run start stop accept decline apply claim renew "
    "resend retry enrol enroll buy checkout impersonate invite lost forgot forgotten "
    "repost regenerate recalculate reindex".split()
)
_FETCHES_A_FILE = frozenset("download export print pdf csv xls xlsx atom rss backup dump".split())
_FILE = re.compile(
    r"\.(pdf|csv|tsv|xlsx?|docx?|zip|gz|tar|txt|xml|json|atom|rss|ics|sql|png|jpe?g|gif)$", re.I
)


def worded_like_a_write(text: str) -> bool:
    said = words(text)
    leads_with_verb = not _WRITES.isdisjoint(said if len(said) < 3 else said[:1])
    return says(text, ACTS_AT_ONCE) or (leads_with_verb and not says(text, _NAMES_A_PAGE))


def may_submit_search(button: Node) -> bool:
    said = button.name
    if says(said, _FETCHES_A_FILE) or signs_out(said) or control_writes(button) or _asks_first(button):
        return False
    return says(said, FINDS) or not says(said, (COMMITS | _WRITES) - PROCEEDS)


def may_follow(node: Node) -> bool:
    """Whether a link, or something that a script answers, looks as if it only leads somewhere."""
    if node.disabled or node.submits or node.attrs.get("type") in ("reset", "file") or _asks_first(node):
        return False
    said = [node.name, node.attrs.get("title", "")]
    if control_writes(node) or any(map(worded_like_a_write, said)) or any(map(signs_out, said)):
        return False
    if says(node.name, _FETCHES_A_FILE) or (node.role == "button" and _proceeds(node.name)):
        return False
    found = address_of(node, "")
    return not (_leaves(node) or (found and (_address_acts(found) or _has_own_token(node, found))))


def _proceeds(text: str) -> bool:
    return says(text, PROCEEDS - {"next", "select"} | {"yes"}) and not says(text, SEARCHES)


def _asks_first(node: Node) -> bool:
    return "data-confirm" in node.attrs or "confirm" in node.attrs.get("onclick", "").lower()


def _leaves(node: Node) -> bool:
    href, document = node.attrs.get("href", "").strip(), node.page.document
    if not href or href.lower().startswith(("#", "javascript:")):
        return False
    try:
        return origin_of(urljoin(document.base, href)) != (
            origin_of(document.url) or origin_of(document.base)
        )
    except ValueError:
        return True


def _address_acts(found: Address) -> bool:
    path = [part for part in found.path if part and not part.isdecimal()]
    parts = path[1:] if path[:1] == ["call:"] else path[-1:]
    if any(map(_FILE.search, parts)):
        return True
    parts = [part.partition(".")[0] for part in parts]
    parts += [text for pair in found.query for text in pair if re.fullmatch(r"[A-Za-z_-]+", text)]
    # An address that says "edit" is how many apps show a record, and scripts toggle and set their menus.
    harmless = {"edit", "post", "start", "set", "toggle" if path[:1] == ["call:"] else ""}
    parts = [" ".join(word for word in words(part) if word not in harmless) for part in parts]
    return any(worded_like_a_write(part) or signs_out(part) or says(part, _FETCHES_A_FILE) for part in parts)


def _has_own_token(node: Node, found: Address) -> bool:
    """A token that nearly every link carries is only the session's."""
    tokens = {pair for pair in found.query if TOKEN_NAME.search(pair[0])}
    if not tokens:
        return False
    links = [n for n in node.page.controls[:200] if "href" in n.attrs and not n.row and not _leaves(n)]
    others = [a for link in links if (a := address_of(link, "")) and a.path[:1] not in (("call:",), ("#",))]
    return len(others) < 2 or sum(tokens <= set(other.query) for other in others) < 0.8 * len(others)
