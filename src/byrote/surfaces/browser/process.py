"""One browser process, shared by any number of surfaces."""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from byrote.errors import Stop
from byrote.surfaces.browser import chromium
from byrote.surfaces.browser.context import Context
from byrote.surfaces.browser.devtools import Json, NoAnswer, Pipe
from byrote.surfaces.browser.surface import BrowserSurface
from byrote.surfaces.seam import Connection, Surface


class Browser:
    """Starts when the first surface is wanted, and again if it has died."""

    def __init__(self, headed: bool = False) -> None:
        self._headed = headed
        self._lock = asyncio.Lock()
        self._pipe: Pipe | None = None
        self._profile: TemporaryDirectory[str] | None = None
        self._contexts: dict[str, Context] = {}

    async def surface(self, connection: Connection) -> Surface:
        """A blank window that shares no cookies, storage or cache with any other surface."""
        async with self._lock:
            if self._pipe is None or self._profile is None or self._pipe.exited.is_set():
                await self._stop()
                self._profile = TemporaryDirectory(prefix="byrote-", ignore_cleanup_errors=True)
                self._pipe = await chromium.launch(Path(self._profile.name), self._headed)
                self._pipe.root.listen(
                    {
                        "Target.attachedToTarget": self._attached,
                        "Target.detachedFromTarget": self._detached,
                        "Browser.downloadWillBegin": self._download_began,
                        "Browser.downloadProgress": self._download_progressed,
                    }
                )
            context = Context(self._pipe.root, connection, Path(self._profile.name), self._contexts)
        try:
            await context.start()
        except NoAnswer as why:
            await context.close()
            raise Stop(
                "SURFACE_LOST",
                f"The browser could not open a window: {why}. Check the profile and run again.",
            ) from None
        return BrowserSurface(context)

    async def close(self) -> None:
        async with self._lock:
            await self._stop()

    async def _stop(self) -> None:
        if self._pipe:
            await chromium.kill(self._pipe)
        for context in list(self._contexts.values()):
            await context.close()
        if self._profile:
            self._profile.cleanup()
        self._pipe = self._profile = None

    def _attached(self, event: Json) -> None:
        if context := self._contexts.get(event["targetInfo"]["browserContextId"]):
            context.attached(event)

    def _detached(self, event: Json) -> None:
        for context in self._contexts.values():
            context.detached(event["sessionId"])

    def _download_began(self, event: Json) -> None:
        for context in self._contexts.values():
            context.download_began(event)

    def _download_progressed(self, event: Json) -> None:
        for context in self._contexts.values():
            context.downloads.progressed(event)
