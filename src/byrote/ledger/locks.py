"""Who is working on an identity now. The system drops a lock when its process dies."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from byrote.guard.private import private_dir, write_private


class Locks:
    def __init__(self, directory: Path) -> None:
        self._directory = private_dir(directory)
        self._held: dict[str, BaseFileLock] = {}

    def gate(self) -> BaseFileLock:
        """Held for a moment around each change, so that a lock and its holder's name agree."""
        return self._lock("gate")

    def take(self, identity: str, run_id: str) -> str | None:
        """Take the identity and return None, or return the run that has it."""
        with self.gate():
            if (holder := self._holder(identity)) is not None:
                return holder
            write_private(self._directory / f"{identity}.run", run_id.encode())
            self._held[identity] = self._lock(identity)
            self._held[identity].acquire()
        return None

    def is_held(self, identity: str) -> bool:
        with self.gate():
            return self._holder(identity) is not None

    def release(self, identity: str) -> None:
        with self.gate():
            self._held.pop(identity).release()
            for suffix in ("lock", "run"):
                (self._directory / f"{identity}.{suffix}").unlink(missing_ok=True)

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
