"""Which of a window's frames are on their way to another page."""

import asyncio
import time
from collections.abc import Callable

from byrote.surfaces.browser.devtools import Json, Session

# A page may ask for a navigation that never starts (its own policy forbids it, say), and no event says so.
_START_WITHIN = 1.0
_SHORT_REFRESH = 2.0


class Frames:
    def __init__(self, session: Session, top: str, moved: Callable[[], None]) -> None:
        self.top = top
        self.ids = {top}
        self.leaving = False  # the top frame awaits a response; the browser holds back our commands meanwhile
        self._unloaded: set[str] = set()  # frames whose load event is to come
        self._unclosed: set[str] = set()  # frames that a script is writing, which hold back those events
        self.refreshed_at = -1.0  # when a page last acted on its `Refresh`
        self._refreshing: set[str] = set()
        self._opened = False
        self._blank = True  # no page has arrived in this window yet
        self._tried = False
        self._shown: dict[str, str] = {}  # frame -> the loader of its page
        self._asked: dict[str, asyncio.TimerHandle] = {}
        self._started: dict[str, str] = {}  # frame -> the loader of its newest navigation
        self._session = session
        self._moved = moved
        session.listen(
            {
                "Page.frameAttached": lambda event: self.ids.add(event["frameId"]),
                "Page.frameRequestedNavigation": self._requested,
                "Page.frameScheduledNavigation": self._scheduled,
                "Page.frameClearedScheduledNavigation": lambda event: self._refreshing.discard(
                    event["frameId"]
                ),
                "Page.frameStartedNavigating": self._began,
                "Page.frameNavigated": self._arrived,
                "Page.navigatedWithinDocument": self._stayed,
                "Page.lifecycleEvent": self._progressed,
                "Page.frameStoppedLoading": self._stopped,
                "Page.documentOpened": self._written,
                "Page.frameDetached": self._detached,
            }
        )

    @property
    def loading(self) -> bool:
        return bool(self._asked or self._started)

    @property
    def refreshing(self) -> bool:
        return bool(self._refreshing)

    @property
    def awaits_load(self) -> bool:
        return bool(self._unloaded) and not self._unclosed

    @property
    def stillborn(self) -> bool:
        return self._blank and self._tried and not self.loading

    @property
    def opening(self) -> bool:
        """The page that `open` is to replace is still here."""
        return self._opened and (self.leaving or self.top in self._asked)

    def open(self, url: str) -> None:
        self._opened = True
        self.expect(self.top)
        self._session.tell("Page.navigate", url=url)

    def outlived(self, frame: str, loader: str) -> bool:
        """Whether the page that sent a request has gone. A navigation's own request has its new loader."""
        current = ("", self._shown.get(frame, loader), self._started.get(frame))
        return frame not in self.ids or loader not in current

    def expect(self, frame: str) -> None:
        self._stop_expecting(frame)
        self._asked[frame] = asyncio.get_running_loop().call_later(_START_WITHIN, self._gave_up, frame)
        self._moved()

    def pause(self) -> None:
        """A dialog holds up what was asked for, for as long as it is open."""
        for timer in self._asked.values():
            timer.cancel()

    def resume(self) -> None:
        for frame in list(self._asked):
            self.expect(frame)

    def abandoned(self, frame: str, loader: str) -> None:
        """A navigation ended with no new page: it was blocked, had no content, or became a download."""
        if self._started.get(frame) == loader:
            self._finish(frame)

    def _stop_expecting(self, frame: str) -> None:
        if timer := self._asked.pop(frame, None):
            timer.cancel()

    def _gave_up(self, frame: str) -> None:
        self._stop_expecting(frame)
        self._moved()

    def _finish(self, frame: str) -> None:
        self._started.pop(frame, None)
        self.leaving &= frame != self.top
        self._moved()

    def _scheduled(self, event: Json) -> None:
        if event["reason"].endswith("Refresh") and event["delay"] <= _SHORT_REFRESH:
            self._refreshing.add(event["frameId"])

    def _requested(self, event: Json) -> None:
        if event["frameId"] in self._refreshing:
            self.refreshed_at = time.time()
        if event["disposition"] == "currentTab":
            self._opened = self.opening
            self.expect(event["frameId"])

    def _began(self, event: Json) -> None:
        frame = event["frameId"]
        if "samedocument" in event["navigationType"].lower():
            return
        self._stop_expecting(frame)
        self._started[frame] = event["loaderId"]
        if frame == self.top:
            self.leaving = self._tried = True
            self._session.interrupt("the page is being replaced")
        self._moved()

    def _arrived(self, event: Json) -> None:
        frame, loader = event["frame"]["id"], event["frame"]["loaderId"]
        self._stop_expecting(frame)  # whoever asked is gone
        self._shown[frame] = loader
        newest = self._started.setdefault(frame, loader) == loader
        if frame == self.top:
            self._blank = False
            self._opened &= not newest
            self.leaving = not newest
            for inner in self.ids - {frame}:  # a change of process drops frames without a word
                self._detached({"frameId": inner})
        self._unloaded.add(frame)
        self._refreshing.discard(frame)
        self._unclosed.discard(frame)
        self._moved()

    def _written(self, event: Json) -> None:
        """A script is writing the frame's content, and may never close it."""
        self._blank &= event["frame"]["id"] != self.top
        if self._started.get(event["frame"]["id"]) == event["frame"]["loaderId"]:
            self._finish(event["frame"]["id"])
        self._unloaded.discard(event["frame"]["id"])
        self._unclosed.add(event["frame"]["id"])
        self._moved()

    def _stayed(self, event: Json) -> None:
        if event["navigationType"] == "fragment":
            self._stop_expecting(event["frameId"])
        self._moved()

    def _progressed(self, event: Json) -> None:
        frame = event["frameId"]
        if event["name"] == "DOMContentLoaded" and self._started.get(frame) == event["loaderId"]:
            self._finish(frame)
        elif event["name"] == "load":
            self._unloaded.discard(frame)
            self._unclosed.discard(frame)
            self._moved()

    def _stopped(self, event: Json) -> None:
        self._unloaded.discard(event["frameId"])
        self._finish(event["frameId"])

    def _detached(self, event: Json) -> None:
        self.ids.discard(event["frameId"])
        self._unclosed.discard(event["frameId"])
        self._refreshing.discard(event["frameId"])
        self._shown.pop(event["frameId"], None)
        self._stop_expecting(event["frameId"])
        self._stopped(event)
