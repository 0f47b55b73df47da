"""Serves a git branch: its newest commit that was sound, whatever has become of the remote since."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic

from byrote.capability.direct import Verdicts
from byrote.capability.files import parse
from byrote.capability.library import Approval, Library
from byrote.capability.result import Said
from byrote.capability.schema import Capability
from byrote.errors import ByroteError, SetupError, UsageError
from byrote.guard.private import private_dir
from byrote.service.automations import definition
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.revisions import Files, Revision, unpack
from byrote.service.fleet.served import Served, Source
from byrote.service.git.remote import Remote
from byrote.service.log import log


class Synced(Served):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._scratch = private_dir(hub.database.state_dir / "git")
        self._remote = remote = Remote(hub.settings, self._scratch, lambda: hub.closing)
        self.source = Source(source="git", remote=remote.url, branch=remote.branch, folder=remote.folder)
        self._refusal: Said | None = None
        self._due: float | None = None

    def refresh(self, at_once: bool = False) -> None:
        """A server that has something to serve does not wait for the remote before it starts."""
        with self._lock:
            self._catch_up()
            if starting := self._due is None:
                self._due = 0
                if self.source.commit is None:
                    self._publish({})
        if at_once or (monotonic() >= (self._due or 0) and not (starting and self.source.commit)):
            self._pull()

    def _pull(self) -> None:
        with self._lock:
            source, error = self.source, None
            try:
                self._catch_up()
                if (head := self._remote.head()) == source.refused_commit:
                    error = self._refusal
                else:
                    error = self._refusal = None if head == source.commit else self._take(head)
                    source.refused_commit = head if error else None
            except (SetupError, OSError) as trouble:
                error = Said(code=getattr(trouble, "code", "GIT"), message=str(trouble))
            if error and error != source.error and not self.hub.closing:
                log.warning("The last good state is still served. %s", error.message)
            source.error, source.checked_at = error, datetime.now(UTC)
            self._due = monotonic() + self.hub.settings.git_every_seconds

    def _catch_up(self) -> None:
        """With what was pulled before a restart, or by another server."""
        revision, commit = self.hub.revisions.newest() or (None, "")
        if revision and commit and commit != self.source.commit:
            self._serve(revision)
        self.source.commit = commit or None

    def _take(self, head: str) -> Said | None:
        """Why it cannot be served, if it cannot."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            candidate = Revision("", root := Path(folder, "files"), Library(root))
            try:
                commit, files = self._remote.fetch()
                _check(files, candidate)
            except SetupError:
                raise
            except ByroteError as error:
                cause = candidate.plainly(error.message)
                return Said(code="BAD_COMMIT", message=f"Commit {head[:12]} was refused. {cause}")
        self._publish(files, commit)
        self.source.commit = commit
        return None


def _check(files: Files, candidate: Revision) -> None:
    """A draft need only parse. What has been approved must still be what was approved."""
    root, library = candidate.root, candidate.library
    unpack(files, root)
    library.profiles()
    for path in sorted(root.glob("capabilities/*/*")):
        if path.suffix == ".approval":
            parse(Approval, path.read_bytes(), path)
            if not path.with_suffix(".yaml").exists():
                raise UsageError(
                    "BAD_FILE", f"{path} approves a version that is missing. Add it, or remove this."
                )
            library.approved(path.parent.name)
        elif path.suffix == ".yaml":
            parse(Verdicts if path.stem.endswith(".direct") else Capability, path.read_bytes(), path)
    for path in sorted(root.glob("automations/*")):
        definition.read(path, library)
