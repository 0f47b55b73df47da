"""Where there is no HTTP, each input that hands something to the app stands for a request."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from byrote.screen.request import INPUT, Request
from byrote.surfaces.seam import Connection

ANSWERED = 200
"""The status of an input that the app has said it has finished with."""
PRESUMED = 202
"""The status of one that it has only gone quiet after, so that it can never be proved not to have landed."""

_PARTICULARS = re.compile(r"\s[-–—(\[]|:|\S*\d")


def screen_url(connection: Connection, title: str) -> str:
    """A screen's address: its title, as far as that is alike for every record."""
    general = next((part for part in _PARTICULARS.split(title) if any(map(str.isalpha, part))), "")
    name = "-".join(re.findall(r"[^\W\d_]+", general.casefold())[:4])
    return f"{connection.origins[0]}/{quote(name)}"


def opening(connection: Connection) -> Request:
    """Ask the gate before connecting, or starting the program."""
    return _offered(connection, Request("GET", f"{connection.origins[0]}/"))


def offer(connection: Connection, url: str, action: str, fields: Iterable[tuple[str, str]] = ()) -> Request:
    """Ask the gate before delivering an input. If the request comes back `done`, deliver nothing.

    `action` is the wording of the button or key, and never a record's text. `fields` are the name and
    value of each field that was changed since the screen came, with `***` for a hidden value.
    """
    address, body = f"{url}?{urlencode({'action': action})}", urlencode(list(fields)).encode()
    return _offered(connection, Request(INPUT, address, "application/x-www-form-urlencoded", body))


def _offered(connection: Connection, request: Request) -> Request:
    if connection.gate(request) == "block":
        request.done, request.error = True, "blocked"
    return request
