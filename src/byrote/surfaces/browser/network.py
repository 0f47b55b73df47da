"""Puts a context's requests to the gate, and follows each one to its end."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from byrote.screen.request import Request
from byrote.surfaces.browser.devtools import Json
from byrote.surfaces.browser.relay import Relay
from byrote.surfaces.browser.window import Window
from byrote.surfaces.seam import Connection, Verdict

_GATED = ("Document", "XHR", "Fetch", "EventSource", "Ping", "CSPViolationReport", "Other")
_AWAITED = ("XHR", "Fetch", "Script")
_NOTHING_LEFT = ("REFUSED", "NAME_", "UNREACHABLE", "CONNECTION_TIMED_OUT", "DISCONNECTED", "UNSAFE_PORT")


@dataclass(slots=True)
class _Flight:
    window: Window
    frame: str
    loader: str = ""
    request: Request | None = None  # the newest hop that the gate saw
    awaited: bool = False


class Network:
    def __init__(self, connection: Connection, stir: Callable[[], None]) -> None:
        self.charset = "utf-8"  # of the page last acted on
        self._connection = connection
        self._stir = stir
        self._origins = {_origin(origin) for origin in connection.origins}
        self._relay = Relay(connection)
        # The browser cannot be given these for one context alone.
        self._relay_all = any(
            (connection.ca_file, connection.client_certificate, connection.proxy, connection.basic_auth)
        )
        self._flights: dict[str, _Flight] = {}
        self._windows: list[Window] = []

    def reachable(self) -> list[str]:
        """The origins that the browser may connect to by itself."""
        sockets = [] if self._connection.proxy else [o.replace("http", "ws", 1) for o in self._origins]
        return sockets if self._relay_all else [*self._origins, *sockets]

    @property
    def busy(self) -> bool:
        return any(flight.awaited for flight in self._flights.values())

    def begin_action(self) -> None:
        for flight in self._flights.values():
            flight.awaited = False

    def owns(self, frame: str) -> bool:
        return any(frame in window.frames.ids for window in self._windows)

    def download_began(self) -> None:
        pass

    def watch(self, window: Window) -> None:
        self._windows.append(window)
        window.session.listen(
            {
                "Fetch.requestPaused": partial(self._paused, window),
                "Network.requestWillBeSent": partial(self._announced, window),
                "Network.responseReceived": self._answered,
                "Network.loadingFinished": self._ended,
                "Network.loadingFailed": self._ended,
            }
        )
        everything = self._relay_all or self._connection.gate_assets
        patterns = [{"urlPattern": "*"}] if everything else [{"resourceType": kind} for kind in _GATED]
        window.session.tell("Fetch.enable", patterns=patterns)
        window.session.tell(
            "Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=1
        )

    def forget(self, window: Window) -> None:
        pass

    async def close(self) -> None:
        await self._relay.close()

    def _paused(self, window: Window, event: Json) -> None:
        sent, kind = event["request"], event["resourceType"]
        parts = sent.get("postDataEntries", [])
        request = Request(
            sent["method"],
            sent["url"],
            next((value for name, value in sent["headers"].items() if name.lower() == "content-type"), ""),
            b"".join(b64decode(part.get("bytes", "")) for part in parts),
            navigation=kind == "Document",
            redirected="redirectedRequestId" in event,
            asset=kind not in _GATED,
            charset=self.charset if kind == "Document" else "utf-8",
        )
        if "networkId" in event:
            flight = self._flights.setdefault(event["networkId"], _Flight(window, event["frameId"]))
            flight.request = request
        verdict = self._judge(request)
        if verdict == "block":
            request.done, request.error = True, "blocked"
            window.session.tell("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")
        elif verdict == "once" or self._relay_all:
            self._relay.send(window.session, event, request, once=verdict == "once")
        else:
            window.session.tell("Fetch.continueRequest", requestId=event["requestId"])

    def _judge(self, request: Request) -> Verdict:
        verdict = self._connection.gate(request)
        return verdict if _origin(request.url) in self._origins else "block"

    def _announced(self, window: Window, event: Json) -> None:
        flight = self._flights.setdefault(event["requestId"], _Flight(window, event.get("frameId", "")))
        flight.loader = event["loaderId"]
        flight.awaited = event.get("type") in _AWAITED

    def _answered(self, event: Json) -> None:
        if (flight := self._flights.get(event["requestId"])) and flight.request:
            flight.request.status = event["response"]["status"]

    def _ended(self, event: Json) -> None:
        flight = self._flights.pop(event["requestId"], None)
        if flight is None:
            return
        if event.get("canceled"):
            flight.window.frames.abandoned(flight.frame, event["requestId"])
        if request := flight.request:
            request.done = True
        if flight.awaited or flight.request:
            self._stir()


def _origin(url: str) -> str:
    parts = urlsplit(url)
    host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
    return f"{parts.scheme}://{host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
