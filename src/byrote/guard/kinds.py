"""Kinds of request: the method, path, parameter names and the values that say what to do.

A kind is written as one line, such as `POST ledger.pl action=save id={customer} limit={limit} notes`.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from byrote.locate.links import TOKEN_NAME, Address, address, is_retitled, likeness, shape_of
from byrote.locate.template import Context, escape, names_in
from byrote.screen.request import INPUT, Request
from byrote.screen.words import has_digit, plain

IN_ADDRESS = "in_page_address"
"""Stands, in a write's kind, for a record's id that is no input, but that the form's own address shows."""

_DISPATCH = re.compile(
    r"(^|[._\[$])(action|act|op|operation|cmd|command|do|mode|task|method|fn|func|function|event|verb|"
    r"nextsub|sub|step|dispatch|eventtarget|operationname|route|r|controller|module|service)\]?$",
    re.IGNORECASE,
)
_GRAPHQL = re.compile(r"\s*(query|mutation|subscription)\b\s*\w*|\s*\{")
_XML_CALL = re.compile(r"<methodName>([\w.]+)|:Body[^>]*>\s*<(?:\w+:)?(\w+)")


class Kind(NamedTuple):
    method: str
    path: str
    names: frozenset[str]
    values: dict[str, str]


def dispatch_of(request: Request) -> dict[str, str]:
    """The parameters by which one script tells Search from Save."""
    if request.method == INPUT:  # F3 is not F4, and what was typed on a command line may be an input
        return dict(request.fields()[:1])
    found: dict[str, list[str]] = {}
    for name, value in request.fields():
        if name.endswith("query") and "{" in value and (operation := _GRAPHQL.match(value)):
            value = operation[0].strip(" \n{") or "query"
        elif not name and (call := _XML_CALL.search(value)):
            name, value = "call", call[1] or call[2]
        elif not _DISPATCH.search(name) or len(value) > 100:
            continue
        if value and _numberless(value) not in found.setdefault(_numberless(name), []):
            found[_numberless(name)].append(_numberless(value))
    return {name: ",".join(values) for name, values in found.items() if values}


def _numberless(text: str) -> str:
    """Forms number their fields by row, and records differ in how many rows they have."""
    return re.sub(r"[0-9a-f]{12,}|\d+", "#", text)


def kind_of(
    request: Request, context: Context, harmless: bool, carried: Mapping[str, str] | None = None
) -> str:
    """Describe a request. For a write, `carried` has the fields that hold inputs, with their templates."""
    path = address(request.url.partition("#")[0], "", context.base_url).path
    keyed = context if carried is not None else context.only(())
    is_private = {spelling.casefold() for value in context.values.values() for spelling in value.spellings}
    shape = shape_of(Address(path), keyed, lambda text: has_digit(text) or text.casefold() in is_private)
    values = {name: escape(value) for name, value in dispatch_of(request).items()} | dict(carried or {})
    names = {_numberless(name) for name, _ in request.fields() if name and name not in values}
    if harmless and carried is None:
        names = set()
    parts = [f"{_quoted(name)}={_quoted(value)}" for name, value in values.items()]
    return " ".join([request.method, shape, *parts, *sorted(map(_quoted, names))])


def _quoted(text: str) -> str:
    return quote(text, safe="[]{}#$:/,")


@lru_cache(maxsize=1024)
def parsed(kind: str) -> Kind:
    method, _, rest = kind.partition(" ")
    path, *fields = rest.split(" ")
    pairs = [field.partition("=") for field in fields]
    values = {unquote(name): unquote(value) for name, equals, value in pairs if equals}
    return Kind(method, path, frozenset(_numberless(unquote(name)) for name, _, _ in pairs), values)


def goes_to(kind: str, request: Request, context: Context, any_record: bool = False) -> bool:
    taught = parsed(kind)
    if taught.method != request.method:
        return False
    found = Address(address(request.url.partition("#")[0], "", context.base_url).path)
    if request.method == INPUT and is_retitled(taught.path, found, context):
        return True
    like = likeness(taught.path, found, context)
    return like == "same" or (any_record and like == "sibling")


def same_dispatch(kind: str, request: Request, renamed: Mapping[str, str]) -> bool:
    """`renamed` maps the present names of the controls in use to their taught ones."""
    taught = {name: value for name, value in parsed(kind).values.items() if not names_in(value)}
    carried = parsed(kind).values.keys() - taught.keys()
    sent = {name: value for name, value in dispatch_of(request).items() if name not in carried}
    return taught.keys() == sent.keys() and all(
        plain(taught[name]) in (plain(value), plain(renamed.get(value, value)))
        for name, value in sent.items()
    )


def adds_no_field(kind: str, request: Request, renamed: Collection[str]) -> bool:
    names = parsed(kind).names
    return all(
        not value or not name or name in renamed or _numberless(name) in names or TOKEN_NAME.search(name)
        for name, value in request.fields()
    )


def values_in(url: str) -> set[str]:
    found = address(url, "", "")
    return {*found.path, *(value for _, value in found.query)}


def repeats(request: Request, earlier: Request) -> bool:
    """Whether the page sends the same again. A script's copy of a form lacks the button's name."""
    if request.redirected or request.method != earlier.method:
        return False
    if request.url.partition("?")[0] != earlier.url.partition("?")[0]:
        return False
    first, second = (
        {(name, value) for name, value in each.fields() if name != "_" and not TOKEN_NAME.search(name)}
        for each in (earlier, request)
    )
    may_differ = request.method != "GET" and request.navigation != earlier.navigation
    return len(first ^ second) <= may_differ


def wrong_value(kind: str, request: Request, context: Context) -> str | None:
    """The first input that a write's request should carry and does not."""
    fields = request.fields()
    for name, template in parsed(kind).values.items():
        inputs = names_in(template)
        if inputs and all(each in context.values for each in inputs):
            sent = [value for field, value in fields if field == name] or [value for _, value in fields]
            if not any(context.matches(template, value) for value in sent):
                return inputs[0]
    return None
