"""A page's external scripts and stylesheets, fetched and kept as a browser's cache would."""

import re
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from time import monotonic, time

from byrote.screen.request import Request
from byrote.surfaces.direct.code import Text
from byrote.surfaces.direct.encoding import resolve
from byrote.surfaces.seam import Connection
from byrote.surfaces.wire import Response, Wire

_MAX_AGE = re.compile(r"max-age=(\d{1,10})")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_MAX_HOPS = 5
_MOST_KEPT = 200
_NOTHING = Text("")


@dataclass(slots=True)
class _Kept:
    text: Text
    validators: dict[str, str]
    fresh_until: float


class Files:
    def __init__(self, connection: Connection, wire: Wire, headers: dict[str, str]) -> None:
        self._connection = connection
        self._wire = wire
        self._headers = headers | {"Accept": "*/*"}
        self._kept: dict[str, _Kept] = {}

    async def get(self, url: str) -> Text:
        """Empty if a browser could not have it either."""
        if url.startswith("data:"):
            return Text(url)
        kept = self._kept.get(url)
        if kept and monotonic() < kept.fresh_until:
            return kept.text
        response = await self._fetch(url, kept.validators if kept else {})
        if response and response.status == 304 and kept:
            kept.fresh_until = monotonic() + _lifetime(response)
            return kept.text
        if response is None or response.status != 200:
            return _NOTHING
        source = response.body.decode(errors="replace")
        text = kept.text if kept and kept.text.source == source else Text(source)
        validators = {ask: value for name, ask in _VALIDATORS.items() if (value := response.header(name))}
        if len(self._kept) >= _MOST_KEPT:
            self._kept.clear()
        self._kept[url] = _Kept(text, validators, monotonic() + _lifetime(response))
        return text

    async def _fetch(self, url: str, validators: dict[str, str]) -> Response | None:
        for _ in range(_MAX_HOPS):
            request = Request("GET", url.partition("#")[0], navigation=False, asset=True)
            if self._connection.gate_assets and self._connection.gate(request) == "block":
                return None
            response = await self._wire.send(request, self._headers | validators, once=False)
            if response is None or response.status // 100 != 3 or not response.header("location"):
                return response
            url = resolve(url, response.header("location"))
        return None


def _lifetime(response: Response) -> float:
    """In seconds, by RFC 9111. With no word from the server, it is a tenth of the file's age."""

    def moment(name: str) -> float | None:
        parsed = parsedate_tz(response.header(name))
        return mktime_tz(parsed) if parsed else None

    control, now = response.header("cache-control").lower(), moment("date") or time()
    if "no-cache" in control or "no-store" in control:
        return 0
    if stated := _MAX_AGE.search(control):
        return int(stated[1])
    if response.header("expires"):
        return (moment("expires") or now) - now
    return (now - (moment("last-modified") or now)) / 10
