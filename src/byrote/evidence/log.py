"""Writes one run's record. Events wait in memory, so that a short run costs one write."""

import base64
import json
import os
import time
from pathlib import Path
from typing import Any

from byrote.evidence.records import FORMAT, RunKind
from byrote.guard.redact import Redactor

_FLUSH_AFTER_MS = 1000  # a long run that is killed loses little
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class RunLog:
    def __init__(self, path: Path, run_id: str, kind: RunKind, name: str, redactor: Redactor) -> None:
        self.run_id = run_id
        self._path = path
        self._redactor = redactor
        self._started = time.perf_counter()
        self._flushed_at = 0.0
        header = {"type": "start", "format": FORMAT, "kind": kind, "name": name, "started": time.time()}
        self._lines = [_encode(header)]

    def event(self, type: str, /, **fields: Any) -> None:
        self._add(type, {name: self._redactor.tree(value) for name, value in fields.items()})

    def picture(self, jpeg: bytes, caption: str) -> None:
        """Keep a picture, in which the caller has already covered anything private."""
        self._add(
            "picture", {"caption": self._redactor.private(caption), "jpeg": base64.b64encode(jpeg).decode()}
        )

    def finish(self, status: str, **fields: Any) -> None:
        self.event("finish", status=status, **fields)
        self.flush()

    def flush(self) -> None:
        """Hand the waiting events to the system, where they outlive this process."""
        if self._lines:
            with os.fdopen(os.open(self._path, _APPEND, 0o600), "ab") as file:
                file.write(("\n".join(self._lines) + "\n").encode())
            self._lines.clear()

    def _add(self, type: str, fields: dict[str, Any]) -> None:
        at = round((time.perf_counter() - self._started) * 1000, 1)
        self._lines.append(_encode({"type": type, "at": at, "fields": fields}))
        if at - self._flushed_at > _FLUSH_AFTER_MS:
            self._flushed_at = at
            self.flush()
