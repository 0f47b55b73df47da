"""Load pages into windows and frames: redirects, subframes, refreshes and downloads."""

import asyncio
import html
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from email.message import Message
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from byrote.errors import Stop
from byrote.screen.request import Request
from byrote.surfaces.direct.code import code_of
from byrote.surfaces.direct.encoding import UNDECLARED, decode, resolve
from byrote.surfaces.direct.fields import attributes_of
from byrote.surfaces.direct.files import Files
from byrote.surfaces.direct.page import Page
from byrote.surfaces.seam import Connection, Download
from byrote.surfaces.wire import Response, Wire

BLANK = "about:blank"
_MAX_HOPS = 20
_MAX_FRAME_DEPTH = 8
_MOST_EXAMINED = 200  # an idle page may refresh itself for hours
_SHORT_SECONDS = 5  # a later refresh is a page's upkeep, not the answer to an action
_REDIRECTS = (301, 302, 303, 307, 308)
_MARKUP = ("", "text/html", "application/xhtml+xml")
_PLAIN = ("text/plain", "text/xml", "application/xml", "application/json")


@dataclass(slots=True, eq=False)
class Frame:
    page: Page
    name: str = ""
    parent: "Frame | None" = None
    shown: bool = True
    children: list["Frame"] = field(default_factory=list)
    load: asyncio.Task[None] | None = None
    refresh: asyncio.TimerHandle | None = None

    def family(self) -> Iterator["Frame"]:
        yield self
        for child in self.children:
            yield from child.family()

    def ancestry(self) -> list["Frame"]:
        """From the window down to this frame."""
        return [*self.parent.ancestry(), self] if self.parent else [self]

    def halt(self) -> None:
        for pending in (self.load, self.refresh):
            if pending:
                pending.cancel()
        self.load = self.refresh = None


class Loader:
    def __init__(self, connection: Connection, downloads: list[Download]) -> None:
        self._gate = connection.gate
        self._wire = Wire(connection, cookies=True)
        self._headers = {
            "User-Agent": "Mozilla/5.0 (compatible; byrote)",
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Language": connection.locale,
        }
        self._downloads = downloads
        self._files = Files(connection, self._wire, self._headers)
        self.examines = False  # whether a page is loaded only once its scripts and styles are known
        self.examined: list[Page] = []
        self.ids = count(1)
        self.windows = [Frame(self._blank(""))]
        self.loads: set[asyncio.Task[None]] = set()
        self.changed = asyncio.Event()
        self.failure: BaseException | None = None  # from a load, for the next snapshot to raise
        self.due: set[asyncio.TimerHandle] = set()  # short refreshes set since the last action
        self.late = False

    def frames(self) -> Iterator[Frame]:
        return (frame for window in reversed(self.windows) for frame in window.family())

    def target(self, source: Frame, name: str) -> Frame:
        """The frame that a link's or form's `target` names, which may be a new window."""
        match name.lower():
            case "" | "_self":
                return source
            case "_parent":
                return source.parent or source
            case "_top":
                return source.ancestry()[0]
            case "_blank":
                name = ""
            case _:
                nearest_first = [frame for each in reversed(source.ancestry()) for frame in each.family()]
                for frame in (*nearest_first, *self.frames()):
                    if frame.name == name:
                        return frame
        self.windows.append(Frame(self._blank(""), name))
        return self.windows[-1]

    def go(self, frame: Frame, request: Request, referrer: str = "", download: str | None = None) -> None:
        """Start a load, in place of any that the frame has under way."""
        frame.halt()
        frame.load = asyncio.create_task(self._load(frame, request, referrer, download))
        self.loads.add(frame.load)
        frame.load.add_done_callback(self._finished)

    def halt(self) -> None:
        """Stop every load and close the popups."""
        for frame in self.frames():
            frame.halt()
        del self.windows[1:]
        self.failure = None

    async def close(self) -> None:
        self.halt()
        await asyncio.gather(*self.loads, return_exceptions=True)
        await self._wire.close()
        self.changed.set()

    def _finished(self, load: asyncio.Task[None]) -> None:
        self.loads.discard(load)
        if not load.cancelled():
            self.failure = load.exception() or self.failure
        if not self.loads:
            self.changed.set()

    async def _load(self, frame: Frame, request: Request, referrer: str, download: str | None) -> None:
        for _ in range(_MAX_HOPS):
            url, _, fragment = request.url.partition("#")
            request.url = url
            response = await self._send(request, referrer)
            if response and response.status in _REDIRECTS and response.header("location"):
                request = _redirected(request, response, fragment)
                continue
            page = self._receive(frame, request, response, fragment, download)
            if page and self.examines:
                page.code = await code_of(page.root, page.source, page.address, self._files.get)
                self.examined = [*self.examined[-_MOST_EXAMINED:], page]
            refresh = page.refresh(response.header("refresh")) if page and response else None
            if refresh is None:
                return
            request, referrer = Request("GET", refresh[1]), url
            if refresh[0]:
                self._schedule(frame, refresh[0], request, referrer)
                return
        raise Stop(
            "REDIRECT_LOOP",
            f"{url.partition('?')[0]} is still redirecting after {_MAX_HOPS} hops. Check the app's address.",
        )

    async def _send(self, request: Request, referrer: str) -> Response | None:
        try:
            verdict = self._gate(request)
            if verdict == "block":
                request.error = "blocked"
                return None
            headers = self._headers | _provenance(request, referrer)
            return await self._wire.send(request, headers, once=verdict == "once")
        except asyncio.CancelledError:
            request.error = "dropped"
            raise
        finally:
            request.done = True  # the page is in place before anything else runs

    def _receive(
        self, frame: Frame, request: Request, response: Response | None, fragment: str, download: str | None
    ) -> Page | None:
        url = f"{request.url}#{fragment}" if fragment else request.url
        if response is None:
            if request.error != "blocked":  # the old page must not pass for the answer
                return self._show(frame, "", url)
        elif response.status not in (204, 205):
            content_type = response.header("content-type")
            kind = content_type.partition(";")[0].strip().lower()
            attached = response.header("content-disposition").lower().startswith("attachment")
            if download is None and not attached and kind in _MARKUP + _PLAIN:
                inherited = frame.parent.page.charset if frame.parent else UNDECLARED
                text, charset = decode(response.body, content_type, "utf-8" if "json" in kind else inherited)
                source = text if kind in _MARKUP else f"<pre>\n{html.escape(text)}</pre>"
                return self._show(frame, source, url, response.status, charset)
            self._downloads.append(Download(_file_name(request, response, download), response.body))
        if frame in self.windows[1:] and frame.page.document.url == BLANK:
            self.windows.remove(frame)
        return None

    def _show(self, frame: Frame, source: str, url: str, status: int = 0, charset: str = "utf-8") -> Page:
        base = frame.parent.page.document.base if frame.parent and url.startswith("about:") else ""
        path = frame.page.document.frame
        page = Page(source, id=next(self.ids), frame=path, url=url, status=status, charset=charset, base=base)
        for child in frame.children:
            for leaving in child.family():
                leaving.halt()
        frame.page, frame.children = page, []
        above = [each.page.document.url for each in frame.ancestry()] if page.frames else []
        for path, node in page.frames.items():
            written = attributes_of(node)
            child = Frame(self._blank(path), written.get("name", ""), frame, node.mem_id in page.shown_frames)
            frame.children.append(child)
            address = page.address(written.get("src", ""))
            if len(above) > _MAX_FRAME_DEPTH:
                continue
            if "srcdoc" in written:
                self._show(child, written["srcdoc"], "about:srcdoc")
            elif written.get("src") and address.startswith("http") and above.count(address) < 2:
                self.go(child, Request("GET", address, charset=charset), url)
        return page

    def _schedule(self, frame: Frame, seconds: int, request: Request, referrer: str) -> None:
        def fire() -> None:
            self.late |= timer in self.due
            self.go(frame, request, referrer)
            self.changed.set()

        frame.refresh = timer = asyncio.get_running_loop().call_later(seconds, fire)
        if seconds <= _SHORT_SECONDS:
            self.due.add(timer)

    def _blank(self, path: str) -> Page:
        return Page("", id=next(self.ids), frame=path, url=BLANK)


def _redirected(request: Request, response: Response, fragment: str) -> Request:
    url = resolve(request.url, response.header("location"))
    if fragment and "#" not in url:
        url += f"#{fragment}"
    if response.status in (307, 308):
        return replace(request, url=url, redirected=True, done=False, status=0)
    return Request("GET", url, redirected=True, charset=request.charset)


def _provenance(request: Request, referrer: str) -> dict[str, str]:
    """Apps check these against forged requests. Another origin learns the origin only."""
    if not referrer.startswith("http"):
        return {}
    parts = urlsplit(referrer)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    same = request.url.startswith(origin + "/") and referrer.startswith(origin)
    headers = {"Referer": referrer.partition("#")[0] if same else origin + "/"}
    return headers | {"Origin": origin} if request.method == "POST" else headers


def _file_name(request: Request, response: Response, suggested: str | None) -> str:
    header = Message()
    header["Content-Disposition"] = response.header("content-disposition")
    name = header.get_filename() or suggested or unquote(urlsplit(request.url).path)
    return PurePosixPath(name.replace("\\", "/")).name.lstrip(".") or "download"
