"""Files that pages hand over."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from byrote.surfaces.browser.devtools import Json
from byrote.surfaces.seam import Download

_BEGINS_WITHIN = 1.0  # seconds; a sign of a download can be a false one


class Downloads:
    def __init__(self, folder: Path, moved: Callable[[], None]) -> None:
        self.folder = folder
        self.finished: list[Download] = []
        self._moved = moved
        self._names: dict[str, str] = {}  # of those under way
        self._expected: asyncio.TimerHandle | None = None

    @property
    def busy(self) -> bool:
        return bool(self._names or self._expected)

    def expect(self) -> None:
        """Bridge the gap between the first sign of a download and the browser's notice of it."""
        if not self.busy:
            self._expected = asyncio.get_running_loop().call_later(_BEGINS_WITHIN, self._stop_expecting)

    def began(self, event: Json) -> None:
        self._names[event["guid"]] = event["suggestedFilename"]
        self._stop_expecting()

    def progressed(self, event: Json) -> None:
        if event["guid"] in self._names and event["state"] != "inProgress":
            name, file = self._names.pop(event["guid"]), self.folder / event["guid"]
            if event["state"] == "completed":
                self.finished.append(Download(name, file.read_bytes()))
            file.unlink(missing_ok=True)
            self._moved()

    def _stop_expecting(self) -> None:
        if self._expected:
            self._expected.cancel()
        self._expected = None
        self._moved()
