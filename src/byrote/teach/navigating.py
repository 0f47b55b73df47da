"""Turn an address that a teacher gave into one that holds for any tenant and input."""

import posixpath
from contextlib import suppress
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from byrote.capability.steps import BACK
from byrote.errors import Stop, UsageError
from byrote.guard.policy import checked_url, origin_of
from byrote.locate.links import TOKEN_NAME, address
from byrote.locate.template import Context, fill, names_in
from byrote.screen.model import Node
from byrote.screen.tree import Screen
from byrote.screen.words import has_digit
from byrote.teach.placing import templated_url

_BY_LINKS = "Go there by the app's own links."


def address_template(given: str, here: str, context: Context, about_record: bool) -> str:
    """The whole address, with `{name}` for each input. `about_record` says that one has been chosen."""
    if given.strip().casefold() == BACK:
        return BACK
    try:
        url = urljoin(here, given.strip())
    except ValueError:
        url = given
    if origin_of(checked_url(url)) != (own := origin_of(context.base_url)):
        raise Stop("POLICY", f"Only an address at {own} can be kept without its host name. {_BY_LINKS}")
    template = templated_url(url, context)
    if unknown := set(names_in(template)) - context.values.keys():
        raise UsageError("UNKNOWN_NAME", f"{{{min(unknown)}}} is no input. An address never holds a secret.")
    found = address(fill(template, lambda _: ""), "", context.base_url)
    values = " ".join([*found.path, *(value for _, value in found.query)])
    if any(TOKEN_NAME.search(name) for name, _ in found.query) or urlsplit(own).netloc in unquote(values):
        raise UsageError("BAD_URL", f"That address holds a token or the host name. {_BY_LINKS}")
    if about_record and has_digit(values) and not names_in(template):
        raise UsageError(
            "BAD_URL", f"That address may be this example's own, as it holds no input. {_BY_LINKS}"
        )
    return template


def relative_address(template: str, base_url: str) -> str:
    """From the tenant's folder, by `../` where it must, since tenants may differ only in their folders."""
    if template == BACK:
        return BACK
    parts = urlsplit(template)
    folder, _, page = parts.path.rpartition("/")
    way = posixpath.relpath(folder or "/", urlsplit(base_url).path.rpartition("/")[0] or "/")
    return parts._replace(
        scheme="", netloc="", path=f"{way if way[0] == '.' else './' + way}/{page}"
    ).geturl()


def links_to(url: str, screen: Screen) -> list[Node]:
    links = []
    for node in screen.nodes:
        with suppress(KeyError, ValueError):
            if urldefrag(urljoin(node.page.document.base, node.attrs["href"])).url == urldefrag(url).url:
                links += [] if node.attrs["href"].startswith("#") else [node]
    return links
