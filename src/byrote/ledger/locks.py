"""Who is working on an identity now, on one machine. The system drops a lock when its process dies."""

from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import Connection

from byrote.guard.private import private_dir, write_private


class Locks:
    def __init__(self, directory: Path) -> None:
        self._directory = private_dir(directory)

    def take(self, identity: str, run_id: str) -> "Lock | str":
        """The lock, or else the run that has it."""
        with self._gate():
            if (holder := self._holder(identity)) is not None:
                return holder
            write_private(name := self._directory / f"{identity}.run", run_id.encode())
            (lock := self._lock(identity)).acquire()
        return Lock(self._gate(), lock, name)

    def is_held(self, identity: str) -> bool:
        with self._gate():
            return self._holder(identity) is not None

    def _gate(self) -> BaseFileLock:
        """Held for a moment around each change, so that a lock and its holder's name agree."""
        return self._lock("gate")

    def _holder(self, identity: str) -> str | None:
        try:
            with self._lock(identity).acquire(blocking=False):
                return None
        except Timeout:
            return (self._directory / f"{identity}.run").read_text()

    def _lock(self, name: str) -> BaseFileLock:
        # A new object each time: one object would let a second task in, as a nested acquire.
        return FileLock(
            self._directory / f"{name}.lock",
            mode=0o600,
            thread_local=False,
            poll_interval=0.001,
            fallback_to_soft=False,
        )


@dataclass(frozen=True)
class Lock:
    _gate: BaseFileLock
    _lock: BaseFileLock
    _name: Path

    def confirm(self, _: Connection) -> bool:
        """Nothing can take it from a live process."""
        return True

    def release(self) -> None:
        with self._gate:
            self._lock.release()
            for path in (Path(self._lock.lock_file), self._name):
                path.unlink(missing_ok=True)
