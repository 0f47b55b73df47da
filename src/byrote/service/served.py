"""Which capabilities, profiles and automations the service offers now."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from byrote.capability.library import Plan
from byrote.errors import ByroteError
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.revisions import Files, Revision

PATTERNS = ("capabilities/*/v*", "apps/*.yaml", "automations/*.yaml")


class Served:
    """The workspace's own files."""

    revision: Revision
    refresh_seconds = 1.0
    is_folder = True

    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.on_change: list[Callable[[Revision], None]] = [self._set_limits]
        self._lock = Lock()
        self._seen: object = None

    def refresh(self) -> None:
        with self._lock:
            root = self.hub.workspace.root
            paths = sorted(path for pattern in PATTERNS for path in root.glob(pattern) if path.is_file())
            if (seen := [(path, _stamp(path)) for path in paths]) != self._seen:
                self.publish({path.relative_to(root).as_posix(): path.read_bytes() for path in paths})
                self._seen = seen

    def publish(self, files: Files, origin: str = "") -> None:
        revision = self.hub.revisions.publish(files, origin)
        for listener in self.on_change:
            listener(revision)
        self.revision = revision

    def current(self) -> Revision:
        self.refresh()
        return self.revision

    def approved(self, name: str) -> tuple[Revision, Plan]:
        """An edit or an approval counts at once, as it does for every other caller."""
        plan = self.hub.workspace.library.approved(name)
        with suppress(ByroteError):
            if (revision := self.revision).library.approved(name) == plan:
                return revision, plan
        return (revision := self.current()), revision.library.approved(name)

    def _set_limits(self, revision: Revision) -> None:
        for path in revision.root.glob("apps/*.yaml"):
            with suppress(ByroteError):  # a broken profile takes only its own capabilities away
                profile = revision.library.profile(path.stem)
                sessions = self.hub.settings.worker_sessions
                self.hub.queues.register(profile.name, profile.pace, bool(profile.sign_out), sessions)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ctime_ns, status.st_size
