"""One identity in the browser: its windows, their dialogs and their downloads."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from byrote.errors import Stop
from byrote.screen.raw import Dialog
from byrote.surfaces.browser.chromium import DEAD_PROXY, HEIGHT, WIDTH
from byrote.surfaces.browser.devtools import Json, NoAnswer, Session
from byrote.surfaces.browser.downloads import Downloads
from byrote.surfaces.browser.network import Network
from byrote.surfaces.browser.window import REPORT, Window, page_script
from byrote.surfaces.seam import Connection


class Context:
    def __init__(
        self, root: Session, connection: Connection, folder: Path, peers: dict[str, "Context"]
    ) -> None:
        self.windows: list[Window] = []  # the main one, then popups, oldest first
        self.dialogs: dict[Window, Dialog] = {}
        self.downloads = Downloads(folder, self._moved)
        self.stirred = asyncio.Event()
        self.network = Network(connection, self.downloads, self.stirred.set)
        self.navigations = 0  # grows whenever `loading` is seen to be true
        self.acted_at = 0  # by the clock that pages use, in milliseconds
        self.late = False
        self.on_gesture: Callable[[str], None] | None = None  # set while a person has control
        self._root = root
        self._connection = connection
        self._peers = peers
        self._id = ""
        self._user_agent = ""
        self._document_ids = count(1)
        self._popup_is_blank = False

    async def start(self) -> None:
        self._user_agent = (await self._root.ask("Browser.getVersion"))["userAgent"]
        # Whatever is not listed goes to a proxy that does not exist, so the fence needs no interception.
        created = await self._root.ask(
            "Target.createBrowserContext",
            disposeOnDetach=True,
            proxyServer=f"{DEAD_PROXY}:1",
            proxyBypassList=";".join(["<-loopback>", *self.network.reachable()]),
        )
        self._id = created["browserContextId"]
        self._peers[self._id] = self
        self._root.tell(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            browserContextId=self._id,
            downloadPath=str(self.downloads.folder),
            eventsEnabled=True,
        )
        await self._root.ask("Target.createTarget", url="about:blank", browserContextId=self._id)
        # Asked again, so that an unknown zone is an error and the window is known to be set up.
        await self.front.session.ask("Emulation.setTimezoneOverride", timezoneId=self._connection.time_zone)

    async def close(self) -> None:
        if self._peers.pop(self._id, None):
            with suppress(NoAnswer):
                await self._root.ask("Target.disposeBrowserContext", browserContextId=self._id)
        for window in self.windows:
            window.session.end()
        self.stirred.set()
        await self.network.close()

    @property
    def lost(self) -> bool:
        return not self.windows or self.windows[0].session.ended

    def require_alive(self) -> None:
        if self.lost:
            raise Stop("SURFACE_LOST", "The browser window has closed or crashed. Run again for a new one.")

    @property
    def front(self) -> Window:
        self.require_alive()
        return self.windows[-1]

    @property
    def loading(self) -> bool:
        return any(window.frames.loading or self._is_stillborn(window) for window in self.windows)

    @property
    def fetching(self) -> bool:
        return self.downloads.busy or self.network.busy or self.front.frames.awaits_load

    def begin_action(self) -> None:
        self.acted_at = int(time.time() * 1000)
        self.late = False
        self.network.begin_action()
        self.stirred.set()

    def open(self, url: str) -> None:
        for window in list(self.dialogs):
            self.answer(window, accept=False)
        while self.front is not self.windows[0]:
            self._dismiss(self.front)
        self.begin_action()
        self.network.charset = "utf-8"
        self.front.frames.open(url)

    def answer(self, window: Window, accept: bool, text: str = "") -> None:
        del self.dialogs[window]
        window.session.tell("Page.handleJavaScriptDialog", accept=accept, promptText=text)

    def _dismiss(self, popup: Window) -> None:
        self._root.tell("Target.closeTarget", targetId=popup.frames.top)
        self._forget(popup)

    def attached(self, event: Json) -> None:
        """Set up a new window. The browser holds it still until the last command here."""
        session = Session(self._root.pipe, event["sessionId"])
        window = Window(session, event["targetInfo"]["targetId"], self._document_ids, self._moved)
        session.listen(
            {
                "Page.javascriptDialogOpening": partial(self._dialog_opened, window),
                "Page.javascriptDialogClosed": partial(self._dialog_closed, window),
                "Page.windowOpen": self._popup_coming,
                "Runtime.bindingCalled": self._page_reported,
                "Inspector.targetCrashed": lambda _: self.detached(session.id),
            }
        )
        self.network.watch(window)
        locale = self._connection.locale
        session.tell("Page.enable")
        session.tell("Page.setLifecycleEventsEnabled", enabled=True)
        session.tell("Runtime.enable")
        session.tell("Runtime.addBinding", name=REPORT)
        session.tell("Page.addScriptToEvaluateOnNewDocument", source=page_script(), runImmediately=True)
        session.tell("Emulation.setFocusEmulationEnabled", enabled=True)
        session.tell("Emulation.setLocaleOverride", locale=locale)
        session.tell("Emulation.setUserAgentOverride", userAgent=self._user_agent, acceptLanguage=locale)
        session.tell("Emulation.setTimezoneOverride", timezoneId=self._connection.time_zone)
        session.tell(
            "Emulation.setDeviceMetricsOverride",
            width=WIDTH,
            height=HEIGHT,
            deviceScaleFactor=1,
            mobile=False,
        )
        session.tell("Runtime.runIfWaitingForDebugger")
        self.windows.append(window)
        if len(self.windows) > 1 and not self._popup_is_blank:
            window.frames.expect(window.frames.top)
        self._popup_is_blank = False
        self.navigations += 1
        self.stirred.set()

    def detached(self, session_id: str) -> None:
        for window in self.windows:
            if window.session.id == session_id:
                self._forget(window)
                return

    def download_began(self, event: Json) -> None:
        if any(event["frameId"] in window.frames.ids for window in self.windows):
            self.downloads.began(event)

    def _is_stillborn(self, window: Window) -> bool:
        """A popup whose only navigation was blocked or became a download."""
        return window is not self.windows[0] and window.frames.stillborn

    def _forget(self, window: Window) -> None:
        window.session.end()
        self._dialog_closed(window, {})
        self.network.sweep()
        if window is not self.windows[0]:
            self.windows.remove(window)
        self.navigations += 1
        self.stirred.set()

    def _moved(self) -> None:
        self.navigations += self.loading
        self.network.sweep()
        if not self.downloads.busy:
            for popup in list(filter(self._is_stillborn, self.windows)):
                self._dismiss(popup)
        self.stirred.set()

    def _popup_coming(self, event: Json) -> None:
        self._popup_is_blank = event["url"] in ("", "about:blank")

    def _page_reported(self, event: Json) -> None:
        """The page changed or asked for a file. If a timer did it, the payload says when its chain began."""
        if event["payload"].startswith("{") and self.on_gesture:
            self.on_gesture(event["payload"])
        elif event["payload"] == "download":
            self.downloads.expect()
        elif event["payload"].isdecimal() and int(event["payload"]) >= self.acted_at:
            self.late = True
        self.stirred.set()

    def _dialog_opened(self, window: Window, event: Json) -> None:
        if event["type"] == "beforeunload" or window.frames.opening:
            window.session.tell("Page.handleJavaScriptDialog", accept=event["type"] == "beforeunload")
            return
        self.dialogs[window] = Dialog(event["type"], event["message"])
        for blocked in self.windows:  # they share a process
            blocked.session.interrupt("a dialog is open")
            blocked.frames.pause()
        self.stirred.set()

    def _dialog_closed(self, window: Window, _: Json) -> None:
        self.dialogs.pop(window, None)
        for blocked in self.windows:
            blocked.frames.resume()
        self.stirred.set()
