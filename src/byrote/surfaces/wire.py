"""Send one HTTP request and report what became of it."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from byrote.screen.request import Request
from byrote.surfaces.seam import Connection
from byrote.surfaces.tls import tls_context

# After decompression. In base64 it must fit a DevTools message, or Chromium stops reading its pipe for good.
MAX_BODY = 64 * 2**20
_IDLE_SECONDS = 4  # under the five after which common servers close a kept-alive connection
_MAX_HEADER = 2**16

# These describe one hop's framing and compression, which are redone here.
_FRAMING = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "host", "transfer-encoding"}
)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: list[tuple[str, str]]  # without those about framing and compression
    body: bytes

    def header(self, name: str) -> str:
        """The first value of a header named in lower case, or ""."""
        return next((value for key, value in self.headers if key.lower() == name), "")


class _LineByLine(ResponseHandler):
    """Some servers send stray bytes after an answer. aiohttp drops the answer if it parses both at once."""

    def data_received(self, data: bytes) -> None:
        for line in data.splitlines(keepends=True) or [data]:
            super().data_received(line)


class _OneUse(aiohttp.TCPConnector):
    def __init__(self, tls: ssl.SSLContext | bool) -> None:
        super().__init__(ssl=tls, force_close=True)
        handler: type[ResponseHandler] = _LineByLine
        self._factory = partial(handler, loop=self._loop)


class Wire:
    """An HTTP client bound to one app. It follows no redirect and sets no deadline: cancel to stop it."""

    def __init__(self, connection: Connection, cookies: bool) -> None:
        self._connection = connection
        self._origins = [_origin(URL(origin)) for origin in connection.origins]
        self._tls = tls_context(connection) if connection.ca_file or connection.client_certificate else True
        self._jar = (
            aiohttp.CookieJar(unsafe=True, quote_cookie=False) if cookies else aiohttp.DummyCookieJar()
        )
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    def reaches(self, url: str) -> bool:
        """Whether the URL is well formed and in one of the app's origins."""
        try:
            return _origin(URL(url, encoded=True)) in self._origins
        except ValueError:
            return False

    async def send(self, request: Request, headers: Mapping[str, str], *, once: bool) -> Response | None:
        """Return the whole answer, or None with the reason in `request.error`. The caller sets `done`."""
        if not self.reaches(request.url):
            request.error = "blocked"
            return None
        url = URL(request.url, encoded=True).with_user(None)
        attempts = 0

        async def attempt(
            outgoing: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            # aiohttp repeats a GET, PUT or DELETE whose connection dropped, even a fresh one.
            nonlocal attempts
            attempts += 1
            if once and attempts > 1:
                raise aiohttp.ServerDisconnectedError
            return await handler(outgoing)

        try:
            async with self._session(fresh=once).request(
                request.method,
                url,
                headers=self._headers(request, url, headers),
                data=request.body or None,
                allow_redirects=False,
                middlewares=(attempt,),
            ) as answer:
                body = bytearray()
                async for chunk in answer.content.iter_any():
                    body += chunk
                    if len(body) > MAX_BODY:
                        request.error = "too large"
                        return None
        except aiohttp.ClientError as error:
            request.error = _reason(error) if attempts == 1 else "dropped"
            return None
        request.status = answer.status
        kept = [(str(key), value) for key, value in answer.headers.items() if key.lower() not in _FRAMING]
        return Response(answer.status, kept, bytes(body))

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _headers(self, request: Request, url: URL, given: Mapping[str, str]) -> dict[str, str]:
        headers = {key.title(): value for key, value in given.items() if key.lower() not in _FRAMING}
        if request.content_type:
            headers.setdefault("Content-Type", request.content_type)
        if self._connection.basic_auth and _origin(url) == self._origins[0]:
            headers.setdefault("Authorization", aiohttp.encode_basic_auth(*self._connection.basic_auth))
        return headers

    def _session(self, fresh: bool) -> aiohttp.ClientSession:
        """A write gets its own connection, so that a stale one cannot leave its fate in doubt."""
        if fresh not in self._sessions:
            self._sessions[fresh] = aiohttp.ClientSession(
                connector=_OneUse(self._tls)
                if fresh
                else aiohttp.TCPConnector(ssl=self._tls, keepalive_timeout=_IDLE_SECONDS),
                cookie_jar=self._jar,
                proxy=self._connection.proxy,
                timeout=aiohttp.ClientTimeout(),
                skip_auto_headers=["Content-Type"],
                max_field_size=_MAX_HEADER,
            )
        return self._sessions[fresh]


def _origin(url: URL) -> tuple[str, str, int | None]:
    return url.scheme, (url.raw_host or "").lower(), url.port


def _reason(error: aiohttp.ClientError) -> str:
    """Only a failure to connect, or to open a proxy's tunnel, proves that nothing left."""
    if isinstance(error, aiohttp.ClientSSLError):
        return "tls"
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError):
        return "unreachable"
    return "dropped"
