"""Give each row of a writing batch its own idempotency key, and remember which file it was run from.

A key comes from the row's content and not from its file, so editing, sorting or renaming the file repeats
nothing. A row that another file or call has written is a duplicate, which only a new batch key allows.
"""

import time
from collections import Counter
from pathlib import Path

from byrote.guard.private import private_dir
from byrote.ledger.ledger import Ledger


class RowKeys:
    def __init__(self, ledger: Ledger, state_dir: Path, capability: str, label: str, source: Path) -> None:
        self._ledger = ledger
        self._capability = capability
        self._label = label
        self._seen: Counter[str] = Counter()
        name = ledger.identity(str(source.resolve()), capability, {"label": label})
        self._path = private_dir(state_dir / "batches") / name[:32]
        self._finished = self._path.with_suffix(".finished")
        self.own: set[str] = set()  # the keys that this file has sent, in any run of it

    def resume(self, hours: float) -> None:
        """A batch that finished longer ago than that is over: the same file now is another batch."""
        if self._finished.exists() and time.time() - self._finished.stat().st_mtime > hours * 3600:
            self._path.unlink(missing_ok=True)
        self._finished.unlink(missing_ok=True)
        self._path.touch(0o600)
        self.own = set(self._path.read_text().split())

    def key_for(self, identity: str) -> str:
        """Identical rows are separate writes, told apart by their order."""
        self._seen[identity] += 1
        parts = {"label": self._label, "nth": str(self._seen[identity])}
        return "row-" + self._ledger.identity(identity, self._capability, parts)[:32]

    def claim(self, key: str) -> None:
        """Record that this file is about to send the row."""
        with self._path.open("a") as file:
            print(key, file=file)
        self.own.add(key)

    def finish(self) -> None:
        self._finished.touch(0o600)
