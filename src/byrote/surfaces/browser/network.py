"""Puts a context's requests to the gate, and follows each one to its end."""

from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from byrote.screen.request import Request
from byrote.surfaces.browser.devtools import Json
from byrote.surfaces.browser.downloads import Downloads
from byrote.surfaces.browser.relay import Relay
from byrote.surfaces.browser.window import Window
from byrote.surfaces.seam import Connection

_GATED = ("Document", "XHR", "Fetch", "EventSource", "Ping", "CSPViolationReport", "Other")
_AWAITED = ("XHR", "Fetch", "Script")
_NOTHING_LEFT = ("REFUSED", "NAME_", "UNREACHABLE", "CONNECTION_TIMED_OUT", "DISCONNECTED", "UNSAFE_PORT")
_NO_CONTENT = (204, 205)


@dataclass(slots=True)
class _Flight:
    """A request and its redirects."""

    window: Window
    frame: str
    url: str
    loader: str = ""
    request: Request | None = None  # the newest hop that the gate saw
    awaited: bool = False


class Network:
    def __init__(self, connection: Connection, downloads: Downloads, stir: Callable[[], None]) -> None:
        self.charset = "utf-8"  # of the page last acted on
        self._connection = connection
        self._downloads = downloads
        self._stir = stir
        self._origins = {_origin(origin) for origin in connection.origins}
        self._relay = Relay(connection, stir)
        self._flights: dict[str, _Flight] = {}

    def reachable(self) -> list[str]:
        """The origins that the browser may connect to by itself."""
        sockets = [] if self._connection.proxy else [o.replace("http", "ws", 1) for o in self._origins]
        return sockets if self._relay.everything else [*self._origins, *sockets]

    @property
    def busy(self) -> bool:
        return any(flight.awaited for flight in self._flights.values())

    def begin_action(self) -> None:
        for flight in self._flights.values():
            flight.awaited = False

    def watch(self, window: Window) -> None:
        session = window.session
        session.listen(
            {
                "Fetch.requestPaused": partial(self._paused, window),
                "Network.requestWillBeSent": partial(self._announced, window),
                "Network.responseReceived": self._answered,
                "Network.loadingFinished": self._ended,
                "Network.loadingFailed": self._ended,
            }
        )
        everything = self._relay.everything or self._connection.gate_assets
        patterns = [{"urlPattern": "*"}] if everything else [{"resourceType": kind} for kind in _GATED]
        session.tell("Fetch.enable", patterns=patterns)
        session.tell("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=1)

    def sweep(self) -> None:
        """Drop the requests of pages that are gone, whose end the browser may never report."""
        for key, flight in list(self._flights.items()):
            if flight.window.session.ended or flight.window.frames.outlived(flight.frame, flight.loader):
                self._close(self._flights.pop(key), "")

    async def close(self) -> None:
        await self._relay.close()
        self.sweep()

    def _paused(self, window: Window, event: Json) -> None:
        session, paused = window.session, event["requestId"]
        if "responseStatusCode" in event or "responseErrorReason" in event:
            session.tell("Fetch.continueRequest", requestId=paused)
            self._unreported_ended(paused, event.get("responseStatusCode", 0))
            return
        request, whole = _request(event, self.charset)
        # The browser reports no progress for some requests, such as that of a link with `download`.
        reported = "networkId" in event
        key = event["networkId"] if reported else paused
        flight = self._flights.setdefault(key, _Flight(window, event["frameId"], request.url))
        if flight.request and request.redirected:
            flight.request.status = flight.request.status or 302  # a beacon's hop is reported too late
            flight.request.done = True
        flight.request = request
        flight.awaited |= request.navigation and not reported

        verdict = self._connection.gate(request)
        relayed = verdict == "once" or self._relay.everything
        if verdict == "block" or _origin(request.url) not in self._origins or (relayed and not whole):
            request.done, request.error = True, "blocked"
            session.tell("Fetch.failRequest", requestId=paused, errorReason="Aborted")
            self._unreported_ended(paused)
            self._stir()
        elif relayed:
            sending = self._relay.send(session, event, request, once=verdict == "once")
            sending.add_done_callback(lambda _: self._unreported_ended(paused))
        else:
            session.tell("Fetch.continueRequest", requestId=paused, interceptResponse=not reported)

    def _unreported_ended(self, key: str, status: int = 0) -> None:
        if (flight := self._flights.pop(key, None)) and (request := flight.request):
            request.status = request.status or status
            if request.navigation and 200 <= request.status < 300:
                self._downloads.expect()
            self._close(flight, "")

    def _announced(self, window: Window, event: Json) -> None:
        frame, url = event.get("frameId", window.frames.top), event["request"]["url"]
        flight = self._flights.setdefault(event["requestId"], _Flight(window, frame, url))
        redirect = event.get("redirectResponse")
        if redirect and flight.request and flight.request.url == redirect["url"]:
            flight.request.status = redirect["status"]
        if not redirect:
            flight.loader = event["loaderId"]
            # A worker's script has no loader, and its end is reported only to the worker.
            flight.awaited = event.get("type") in _AWAITED and bool(flight.loader)
        flight.url = url

    def _answered(self, event: Json) -> None:
        if (flight := self._flights.get(event["requestId"])) and flight.request:
            flight.request.status = event["response"]["status"]

    def _ended(self, event: Json) -> None:
        flight = self._flights.pop(event["requestId"], None)
        if flight is None:
            return
        failure, request = event.get("errorText", ""), flight.request
        if "PROXY" in failure and not (request and request.url == flight.url):  # the fence stopped it
            self._connection.gate(
                Request("GET", flight.url, navigation=False, asset=True, done=True, error="blocked")
            )
        self._close(flight, failure)
        if event.get("canceled") and event["type"] == "Document":
            if request and request.status and request.status not in _NO_CONTENT:
                self._downloads.expect()
            flight.window.frames.abandoned(flight.frame, event["requestId"])

    def _close(self, flight: _Flight, failure: str) -> None:
        request = flight.request
        if request and not request.done and not self._relay.finish_later(request):
            request.done = True
            if not request.status and not request.error:
                request.error = _reason(failure)
        if flight.awaited or request:
            self._stir()


def _request(paused: Json, charset: str) -> tuple[Request, bool]:
    """A paused request, and whether the browser gave all of its body."""
    sent, kind = paused["request"], paused["resourceType"]
    parts = sent.get("postDataEntries", [{}] if sent.get("hasPostData") else [])
    request = Request(
        sent["method"],
        sent["url"],
        next((value for name, value in sent["headers"].items() if name.lower() == "content-type"), ""),
        b"".join(b64decode(part.get("bytes", "")) for part in parts),
        navigation=kind == "Document",
        redirected="redirectedRequestId" in paused,
        asset=kind not in _GATED,
        charset=charset if kind == "Document" else "utf-8",
    )
    return request, all("bytes" in part for part in parts)


def _reason(failure: str) -> str:
    if "CERT" in failure or "SSL" in failure:
        return "tls"
    return "unreachable" if any(sign in failure for sign in _NOTHING_LEFT) else "dropped"


def _origin(url: str) -> str:
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"{parts.scheme}://{host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
