"""Writes one run's record. Events wait in memory, so that a short run costs one write.

A record only grows, with one exception: when a run learns that a value is private, as when a teacher
reads it as sensitive, what that run has recorded so far is masked again.
"""

import base64
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from byrote.evidence.records import FORMAT, RunKind
from byrote.guard.redact import Redactor

_FLUSH_AFTER_MS = 1000  # a long run that is killed loses little
_WITHHELD = "Withheld, since it may quote a sensitive output."
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(slots=True)
class _Entry:
    type: str
    at: float
    fields: dict[str, Any]
    jpeg: bytes = b""
    shown: str = ""  # the text that can be read in the picture

    def line(self) -> str:
        picture = {"jpeg": base64.b64encode(self.jpeg).decode()} if self.jpeg else {}
        return _encode({"type": self.type, "at": self.at, "fields": self.fields | picture}) + "\n"


Sink = Callable[[bytes, bool], None]
"""Takes lines to add to a record or, if told so, to replace it with."""


class RunLog:
    def __init__(
        self, run_id: str, sink: Sink, kind: RunKind, name: str, redactor: Redactor, discreet: bool
    ) -> None:
        """A `discreet` record keeps no picture, and no message that may quote the screen."""
        self.run_id = run_id
        self._sink = sink
        self.on_step: Callable[[str], None] | None = None  # is told each step, masked
        self._redactor = redactor
        self._discreet = discreet
        self._started = time.perf_counter()
        self._flushed_at = 0.0
        header = {"type": "start", "format": FORMAT, "kind": kind, "name": name, "started": time.time()}
        self._header = _encode(header) + "\n"
        self._entries: list[_Entry] = []
        self._written: int | None = None  # how many entries are in the file, once there is one
        self._known = len(redactor)

    def event(self, type: str, /, **fields: Any) -> None:
        self._add(type, _without_quotes(fields) if self._discreet else fields)

    def picture(self, jpeg: bytes, caption: str, texts: Iterable[str] = ()) -> None:
        """Keep a picture of a screen with these texts. The caller has covered those known to be private."""
        if not self._discreet:
            self._add("picture", {"caption": caption}, jpeg, self._redactor.private("\n".join(texts)))

    def finish(self, status: str, **fields: Any) -> None:
        self.event("finish", status=status, **fields)
        self.flush()

    def flush(self) -> None:
        """Hand the waiting events to the system, where they outlive this process."""
        if self._masked_again() and self._written is not None:
            self._sink(self._text(None), True)
        elif self._written != len(self._entries):
            self._sink(self._text(self._written), False)
        self._written = len(self._entries)

    def _text(self, written: int | None) -> bytes:
        lines = "".join(entry.line() for entry in self._entries[written:])
        return (self._header + lines if written is None else lines).encode()

    def _masked_again(self) -> bool:
        """Apply what the redactor has learned since the last flush. True if that changed anything."""
        redactor, before = self._redactor, self._entries
        if len(redactor) == self._known:
            return False
        self._known = len(redactor)
        self._entries = [
            _Entry(entry.type, entry.at, redactor.tree(entry.fields), entry.jpeg, entry.shown)
            for entry in before
            if redactor.private(entry.shown) == entry.shown
        ]
        return self._entries != before

    def _add(self, type: str, fields: dict[str, Any], jpeg: bytes = b"", shown: str = "") -> None:
        at = round((time.perf_counter() - self._started) * 1000, 1)
        self._entries.append(_Entry(type, at, self._redactor.tree(fields), jpeg, shown))
        if type == "step" and self.on_step:
            self.on_step("{number}. {text}".format_map(self._entries[-1].fields))
        if at - self._flushed_at > _FLUSH_AFTER_MS:
            self._flushed_at = at
            self.flush()


Opening = Callable[[RunKind, str, Redactor, bool], RunLog]


def _without_quotes(fields: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in fields.items() if name != "drift"}
    for name in ("error", "outcome"):
        if isinstance(kept.get(name), dict):
            kept[name] = _without_quotes(kept[name])
    return kept | {"message": _WITHHELD} if "message" in kept else kept
