"""The shape of an address: where it leads, without its host or any one record's values."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from byrote.locate.template import ANY, Context, escape, loosen, names_in
from byrote.screen.model import Node, Page
from byrote.screen.schemes import SURFACES
from byrote.screen.words import has_digit, plain

Likeness = Literal["same", "close", "sibling", "other"]
"""`close` differs only in which parameters it carries. A `sibling` has another value in the same place."""

TOKEN_NAME = re.compile(r"token|csrf|xsrf|nonce|viewstate|eventvalidation|sess|^sid$|^sig|^hash$", re.I)
_HOST = re.compile(r"(?:https?:)?//([^/?#]+)", re.I)
_SCRIPT_WORD = re.compile(r"[\w@.-]+")
_GOES_TO = re.compile(
    r"""location(?:\.href)?\s*(?:=|\.(?:assign|replace)\()\s*(['"])([^'"]+)\1\s*(?:[;)]|$)"""
)
_SCRIPT_NOISE = frozenset({"javascript", "return", "false", "true", "void", "this", "event"})


class Address(NamedTuple):
    path: tuple[str, ...]
    query: tuple[tuple[str, str], ...] = ()


def address_of(node: Node, base_url: str) -> Address | None:
    """Where a link leads. A handler that does more than go to an address counts as a path of its words."""
    href = node.attrs.get("href", "").strip()
    if not href or href.endswith("#") or href.lower().startswith("javascript:"):
        script = f"{href} {node.attrs.get('onclick', '')}"
        if goes := _GOES_TO.search(script):
            return address(goes[2], node.page.document.base, base_url)
        found = _SCRIPT_WORD.findall(script)
        parts = [word for word in found if word not in _SCRIPT_NOISE][:8]
        return Address(("call:", *parts)) if parts and parts != ["0"] else None
    found_address = address(href, node.page.document.base, base_url)
    if method := node.attrs.get("data-method"):
        return Address((f"{method.lower()}:", *found_address.path), found_address.query)
    return found_address


def leaves_the_site(node: Node) -> bool:
    """A shape holds no host, so it says little of a link to another one."""
    host = _HOST.match(node.attrs.get("href", "").strip())
    own = _HOST.match(node.page.document.base)
    return bool(host and own and host[1].lower() != own[1].lower())


@lru_cache(maxsize=4096)
def address(reference: str, relative_to: str, base_url: str) -> Address:
    """A URL's parts, without the folders that it shares with the app's base URL."""
    try:
        url = urlsplit(reference if reference.startswith("#") else urljoin(relative_to, reference))
    except ValueError:
        return Address((reference,))
    path = [unquote(part).partition(";")[0] for part in url.path.split("/")[1:]] if url.path else []
    if url.scheme and url.scheme not in SURFACES:
        path = [f"{url.scheme}:", unquote(url.path)]
    for folder in urlsplit(base_url).path.split("/")[1:]:
        if len(path) < 2 or path[0] != folder:
            break
        del path[0]
    route, _, route_query = url.fragment.partition("?")
    if route and (reference.startswith("#") or "/" in route):
        path += ["#", *map(unquote, route.strip("!/").split("/"))]
    query = parse_qsl(f"{url.query}&{route_query}", keep_blank_values=True)
    return Address(tuple(path), tuple(query))


def shape_of(
    found: Address,
    context: Context,
    varies: Callable[[str], bool],
    ambient: frozenset[tuple[str, str]] = frozenset(),
) -> str:
    """Write an address with `{name}` for the run's values and `*` for those that may differ next time."""

    def part(value: str, name: str = "") -> str:
        if (name, value) in ambient or TOKEN_NAME.search(name) or any(mark in value for mark in "=?/"):
            return "*"  # an address inside an address only echoes the search that led here
        template = context.generalise(value)
        if names_in(template):
            template = re.sub(r"(?<=\})[-_ ].+|^[^{]{5,}[-_ ](?=\{)", _keep_joint, template)
            return quote(loosen(template, lambda _: False), safe="{}*@:")
        stem = value.rpartition(".")[0] or value
        return "*" if varies(stem) or (has_digit(stem) and len(stem) >= 8) else quote(template, safe="@:#")

    path = "/".join(part(segment) for segment in found.path)
    query = "&".join(f"{quote(name, safe='[]')}={part(value, name)}" for name, value in found.query)
    return f"{path}?{query}" if query else path or "?"


def _keep_joint(match: re.Match[str]) -> str:
    return ANY + match[0][-1] if match.start() == 0 else match[0][0] + ANY


def ambient_values(page: Page, base_url: str) -> frozenset[tuple[str, str]]:
    """Parameters that most of a page's links carry alike: the user, the skin, the last search."""
    addresses = [address_of(node, base_url) for node in page.controls[:300] if node.role == "link"]
    queries = [set(found.query) for found in set(addresses) if found and found.query]
    counts = Counter(pair for query in queries for pair in query)
    return frozenset(pair for pair, count in counts.items() if count >= max(4, 0.8 * len(queries)))


@lru_cache(maxsize=1024)
def _parsed(shape: str) -> Address:
    path, _, query = shape.partition("?")
    return Address(tuple(map(unquote, path.split("/"))), tuple(parse_qsl(query, keep_blank_values=True)))


def likeness(shape: str, found: Address | None, context: Context) -> Likeness:
    taught = _parsed(shape)
    if found is None or len(taught.path) != len(found.path or ("",)):
        return "other"

    def same(template: str, value: str) -> bool:
        return template in ("*", escape(value)) or ("{" in template and context.matches(template, value))

    differing = [t for t, value in zip(taught.path, found.path, strict=False) if not same(t, value)]
    is_call = taught.path[0] == "call:" and taught.path[:2] == found.path[:2]
    if differing:
        return "sibling" if is_call or all(names_in(t) for t in differing) else "other"
    values: dict[str, list[str]] = {}
    for name, value in found.query:
        values.setdefault(name, []).append(value)
    for name, template in taught.query:
        if template != "*" and not any(same(template, value) for value in values.get(name, ())):
            return "sibling" if name in values else "other"
    return "same" if values.keys() == {name for name, _ in taught.query} else "close"


def is_retitled(shape: str, found: Address, context: Context) -> bool:
    """For an address that is a screen's title: whether this is the tenant's wording of the taught one."""
    titles = (own for usual, own in context.wording.items() if plain(usual) == plain(unquote(shape)))
    return plain("".join(found.path)) in map(plain, titles)
