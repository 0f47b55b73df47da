"""Which capabilities, profiles and automations the service offers now."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Lock
from typing import Literal

from pydantic import BaseModel, Field

from byrote.capability.library import Plan
from byrote.capability.result import Said
from byrote.errors import ByroteError
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.revisions import Files, Revision

PATTERNS = ("capabilities/*/v*", "apps/*.yaml", "automations/*.yaml", "automations/*.yml")


class Source(BaseModel):
    source: Literal["folder", "git"] = "folder"
    remote: str | None = Field(None, description="Without its credentials.")
    branch: str | None = None
    folder: str | None = None
    commit: str | None = Field(None, description="The one being served.")
    refused_commit: str | None = None
    checked_at: datetime | None = None
    error: Said | None = Field(None, description="Why the last pull changed nothing.")


class Served:
    """One revision. Its subclasses follow a folder, or a git branch."""

    is_folder = False
    refresh_seconds = 1.0

    def __init__(self, hub: Hub, revision: Revision | None = None) -> None:
        self.hub, self.source = hub, Source()
        self.on_change: list[Callable[[Revision], None]] = [self._set_limits]
        self._lock = Lock()
        if revision:
            self.revision = revision

    def refresh(self, at_once: bool = False) -> None:
        """Look for changes: `at_once`, or when it is time to."""

    def current(self) -> Revision:
        return self.revision

    def approved(self, name: str) -> tuple[Revision, Plan]:
        return (revision := self.current()), revision.library.approved(name)

    def _publish(self, files: Files, origin: str = "") -> None:
        self._serve(self.hub.revisions.publish(files, origin))

    def _serve(self, revision: Revision) -> None:
        for listener in self.on_change:
            listener(revision)
        self.revision = revision

    def _set_limits(self, revision: Revision) -> None:
        for path in revision.root.glob("apps/*.yaml"):
            with suppress(ByroteError):  # a broken profile takes only its own capabilities away
                profile = revision.library.profile(path.stem)
                sessions = self.hub.settings.worker_sessions
                self.hub.queues.register(profile.name, profile.pace, bool(profile.sign_out), sessions)


class Folder(Served):
    """The workspace's own files."""

    is_folder = True
    _seen: object = None

    def refresh(self, at_once: bool = False) -> None:
        root = self.hub.workspace.root
        with self._lock:
            while True:
                paths = sorted(path for pattern in PATTERNS for path in root.glob(pattern) if path.is_file())
                with suppress(FileNotFoundError):  # one was deleted just now
                    seen = [(path, _stamp(path)) for path in paths]
                    if seen == self._seen:
                        return
                    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
                    break
            self._publish(files)
            self._seen = seen

    def current(self) -> Revision:
        self.refresh()
        return self.revision

    def approved(self, name: str) -> tuple[Revision, Plan]:
        """An edit or an approval counts at once, as it does for every other caller."""
        plan = self.hub.workspace.library.approved(name)
        with suppress(ByroteError):
            if (revision := self.revision).library.approved(name) == plan:
                return revision, plan
        return super().approved(name)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ctime_ns, status.st_size
