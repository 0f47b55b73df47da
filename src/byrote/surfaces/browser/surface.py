"""The `Surface` protocol, in terms of a browser context."""

import asyncio
import mimetypes
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from byrote.errors import Stop
from byrote.screen.raw import Snapshot
from byrote.surfaces.browser.context import Context
from byrote.surfaces.browser.devtools import Json, NoAnswer
from byrote.surfaces.browser.keys import key_events
from byrote.surfaces.browser.live import BrowserLive
from byrote.surfaces.browser.window import AGENT, Realm, Seen, Window
from byrote.surfaces.live import Gesture
from byrote.surfaces.seam import Handle, Labels

_LOOK_AGAIN = 0.25  # seconds; a few changes, such as an edited style rule, raise no event
_CLICK_ATTEMPTS = 3
_CHOOSER_WITHIN = 2.0
_PRESS = {"button": "left", "clickCount": 1}
_GONE = "The element is no longer on the page. Look at the screen again."


class BrowserSurface:
    def __init__(self, context: Context) -> None:
        self.downloads = context.downloads.finished
        self._context = context

    @property
    def loading(self) -> bool:
        context = self._context
        return context.loading and not context.dialogs and not context.lost

    async def open(self, url: str) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise Stop("UNSUPPORTED", "The browser opens only web addresses. Begin with http:// or https://.")
        self._context.open(url)

    async def snapshot(self) -> Snapshot:
        context = self._context
        context.stirred.clear()
        window = context.front
        # What was under way at any moment of the reading counts, since the tree may predate its end.
        loading, navigations, fetching = context.loading, context.navigations, context.fetching
        timers = False
        if not context.dialogs and not window.frames.leaving:
            try:
                timers = await window.read(context.acted_at)
            except NoAnswer:
                loading = True
                context.stirred.set()
        documents = context.front.documents
        if context.dialogs:
            return Snapshot(documents, next(iter(context.dialogs.values())))
        timers |= window.frames.refreshing
        loading |= context.navigations != navigations
        late = context.late or window.frames.refreshed_at >= context.acted_at / 1000
        return Snapshot(documents, None, loading, fetching or context.fetching, timers, late)

    async def changed(self, timeout: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(timeout, _LOOK_AGAIN)):
                await self._context.stirred.wait()
        self._context.stirred.clear()
        self._context.require_alive()

    async def click(self, handle: Handle, point: tuple[int, int] | None = None) -> None:
        for _ in range(_CLICK_ATTEMPTS):
            window, seen = self._begin(handle)
            at = await self._aim(window, seen, handle, press=point or True)
            events = [
                {"type": "mouseMoved", **at},
                {"type": "mousePressed", "buttons": 1, **at, **_PRESS},
                {"type": "mouseReleased", **at, **_PRESS},
            ]
            blocker = await self._deliver(window, seen, "Input.dispatchMouseEvent", events)
            if not blocker:
                return
        raise Stop("COVERED", f"{blocker} gets in the way when the pointer arrives. Close it first.")

    async def hover(self, handle: Handle) -> None:
        window, seen = self._begin(handle)
        at = await self._aim(window, seen, handle, press=False)
        await self._deliver(window, seen, "Input.dispatchMouseEvent", [{"type": "mouseMoved", **at}])

    async def fill(self, handle: Handle, text: str) -> None:
        window, seen = self._begin(handle)
        if keys := await self._act(window, seen, "fill", handle, text):
            await self._type(window, seen, [event for key in keys for event in key_events(key)])

    async def blur(self) -> None:
        window = self._context.front
        if not self._context.dialogs and not window.frames.leaving:
            with suppress(NoAnswer):
                for realm in _realms(window):
                    await window.call(realm, "blur")

    async def select(self, handle: Handle, label: str) -> None:
        await self._act(*self._begin(handle), "select", handle, label)

    async def press(self, handle: Handle, key: str) -> None:
        events = key_events(key)
        window, seen = self._begin(handle)
        await self._prepare(window, seen.realm, "focus", seen.token, handle.element)
        await self._type(window, seen, events)

    async def upload(self, handle: Handle, path: Path) -> None:
        # A file that the browser reads from disk is missing from the request that the gate and relay see.
        file = [path.name, mimetypes.guess_type(path)[0] or "", b64encode(path.read_bytes()).decode()]
        window, seen = self._begin(handle)
        if await self._act(window, seen, "upload", handle, file) != "not a file input":
            return
        session = window.session
        choosers: asyncio.Queue[Json] = asyncio.Queue()
        session.listen({"Page.fileChooserOpened": choosers.put_nowait})
        try:
            await session.ask("Page.setInterceptFileChooserDialog", enabled=True)
            await self.click(handle)
            chooser = await asyncio.wait_for(choosers.get(), _CHOOSER_WITHIN)
            field = await session.ask("DOM.resolveNode", backendNodeId=chooser["backendNodeId"])
        except (NoAnswer, TimeoutError):
            raise Stop("NO_CHOOSER", "Clicking it opened no file chooser. Pick the file field.") from None
        finally:
            session.tell("Page.setInterceptFileChooserDialog", enabled=False)
        with suppress(NoAnswer):
            await session.ask(
                "Runtime.callFunctionOn",
                objectId=field["object"]["objectId"],
                functionDeclaration=f"function (file) {{ {AGENT}.attach(this, file) }}",
                arguments=[{"value": file}],
            )

    async def scroll(self, handle: Handle, way: Literal["up", "down", "left", "right"]) -> None:
        await self._act(*self._begin(handle), "scroll", handle, way)

    async def answer(self, accept: bool, text: str = "") -> None:
        context = self._context
        context.require_alive()
        if not context.dialogs:
            raise Stop("STALE", "No dialog is open. Look at the screen again.")
        context.begin_action()
        context.answer(next(iter(context.dialogs)), accept, text)

    async def picture(self, covered: Sequence[Handle], labels: Labels | None = None) -> bytes | None:
        window = self._context.front
        if self._context.dialogs or window.frames.leaving:
            return None  # the page can be neither painted over nor drawn
        try:
            for handle in covered:
                seen = _holder(window, handle)
                if not seen or await window.call(seen.realm, "cover", seen.token, handle.element) is not True:
                    return None
            for seen in window.seen.values():
                if boxes := (labels or {}).get(seen.document.id):
                    await window.call(seen.realm, "label", seen.token, seen.document.root[2], boxes)
            shot = await window.session.ask("Page.captureScreenshot", format="jpeg", quality=70)
            return b64decode(shot["data"])
        except NoAnswer:
            return None
        finally:
            for realm in _realms(window):
                window.tell(realm, "release")

    def live(self, on_frame: Callable[[bytes], None], on_gesture: Callable[[Gesture], None]) -> BrowserLive:
        return BrowserLive(self._context, on_frame, on_gesture)

    async def close(self) -> None:
        await self._context.close()

    def _begin(self, handle: Handle) -> tuple[Window, Seen]:
        context = self._context
        window = context.front
        if context.dialogs:
            raise Stop("COVERED", "A dialog is in the way. Answer it first.")
        seen = _holder(window, handle)
        if seen is None or window.frames.leaving:
            raise Stop("STALE", _GONE)
        context.begin_action()
        context.network.charset = seen.charset
        return window, seen

    async def _prepare(self, window: Window, realm: Realm, name: str, *arguments: object) -> Any:
        """Call the page ahead of the input itself, so that an interruption means nothing was done."""
        try:
            return _unless_refused(await window.call(realm, name, *arguments))
        except NoAnswer:
            window.tell(realm, "release")
            self._context.require_alive()
            if self._context.dialogs:
                raise Stop("COVERED", "A dialog is in the way. Answer it first.") from None
            raise Stop("STALE", _GONE) from None

    async def _act(self, window: Window, seen: Seen, name: str, handle: Handle, value: object) -> Any:
        """Call the page to do the input itself, which may well open a dialog or leave the page."""
        try:
            return _unless_refused(await window.call(seen.realm, name, seen.token, handle.element, value))
        except NoAnswer as why:
            window.tell(seen.realm, "release")
            self._context.require_alive()
            if "Cannot find context" in str(why):
                raise Stop("STALE", _GONE) from None
            return None

    async def _aim(
        self, window: Window, seen: Seen, handle: Handle, *, press: bool | tuple[int, int]
    ) -> Json:
        at: Json = await self._prepare(window, seen.realm, "aim", seen.token, handle.element, press)
        realm = seen.realm
        try:
            while realm.owner:
                realm, token, frame = realm.owner
                at = await self._prepare(window, realm, "aimThrough", token, frame, at)
        except Stop:
            window.tell(seen.realm, "release")
            raise
        return at

    async def _type(self, window: Window, seen: Seen, events: list[Json]) -> None:
        others = _realms(window) - {seen.realm}
        try:
            for realm in others:
                await self._prepare(window, realm, "refuseKeys")
            thief = await self._deliver(window, seen, "Input.dispatchKeyEvent", events)
            for realm in others:
                if not thief and not self._blocked(window):
                    with suppress(NoAnswer):
                        thief = await window.call(realm, "release")
        finally:
            for realm in others:
                window.tell(realm, "release")
        if thief:
            raise Stop("FOCUS_LOST", f"The page moved the focus to {thief}, which got no keys. Try again.")

    async def _deliver(self, window: Window, seen: Seen, method: str, events: list[Json]) -> str:
        """Send input without pausing between events. Names whatever else it would have reached."""
        for event in events[:-1]:
            window.session.tell(method, **event)
        with suppress(NoAnswer):
            await window.session.ask(method, **events[-1])
            if not self._blocked(window):
                return str(await window.call(seen.realm, "release"))
        window.tell(seen.realm, "release")
        self._context.require_alive()
        return ""

    def _blocked(self, window: Window) -> bool:
        return bool(self._context.dialogs) or window.frames.leaving


def _holder(window: Window, handle: Handle) -> Seen | None:
    return next((seen for seen in window.seen.values() if seen.document.id == handle.document), None)


def _realms(window: Window) -> set[Realm]:
    return {seen.realm for seen in window.seen.values()}


def _unless_refused(reply: Any) -> Any:
    if isinstance(reply, dict) and "refused" in reply:
        raise Stop(reply["refused"], reply["why"] or _GONE)
    return reply
