"""Run records on disk: one file a run, in one folder a day."""

import heapq
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from byrote.errors import UsageError
from byrote.evidence.log import RunLog
from byrote.evidence.records import FORMAT, Event, Run, RunKind, RunSummary
from byrote.guard.private import private_dir, write_private
from byrote.guard.redact import Redactor

if TYPE_CHECKING:
    from byrote.evidence.artifacts import Artifacts

# Day, time and microsecond in UTC, then chance and the name's tag.
# No part is long enough to be masked as an account number.
RUN_ID = r"[0-9]{8}T[0-9]{6}_[0-9]{6}_[0-9a-f]{8}"
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_DAY = re.compile(r"[0-9]{8}")
_SUFFIX = ".jsonl"
_KEEP_DAYS = 30


class RunStore:
    def __init__(
        self,
        directory: Path,
        keep_days: int | None = None,
        served: Callable[[], "Artifacts | None"] = lambda: None,
    ) -> None:
        """`served` gives the records of the workspace's service, which are read along with these."""
        self.on_step: Callable[[str], None] | None = None  # for showing progress
        self._served = served
        self._directory = directory
        self._keep_days = keep_days
        self._today = directory

    def start(self, kind: RunKind, name: str, redactor: Redactor, discreet: bool = False) -> RunLog:
        """`discreet` is for a run that may see a sensitive value before it knows it for one."""
        run_id = new_run_id(name)
        if self._today.name != run_id[:8]:
            self._today = private_dir(private_dir(self._directory) / run_id[:8])
            self.prune()  # a server may never close its workspace
        sink = partial(_write, self._today / (run_id + _SUFFIX))
        log = RunLog(run_id, sink, kind, name, redactor, discreet)
        if (tell := self.on_step) and kind != "teach":  # a teacher sees its own steps
            log.on_step = lambda step: tell(f"{name}, {kind}: {step}")
        return log

    def load(self, run_id: str) -> Run:
        path = self._directory / run_id[:8] / (run_id + _SUFFIX)
        if re.fullmatch(RUN_ID, run_id):
            run = _read(path) if path.is_file() else (served := self._served()) and served.last_record(run_id)
            if run:
                return run
        raise UsageError("UNKNOWN_RUN", f"There is no record of run {run_id!r}. See `byrote runs`.")

    def prune(self) -> None:
        """Delete the records that are past keeping, and the files that those runs fetched."""
        today = datetime.now(UTC).toordinal()
        oldest_kept = date.fromordinal(max(1, today - self._days_to_keep())).isoformat().replace("-", "")
        fetched = (
            each for each in self._directory.parent.glob("downloads/*") if re.fullmatch(RUN_ID, each.name)
        )
        for folder in (*self._days(), *fetched):
            if folder.name[:8] < oldest_kept:
                shutil.rmtree(folder, ignore_errors=True)  # another process may be pruning too

    def _days_to_keep(self) -> int:
        """A choice is remembered, or the next command to run here would delete by the default."""
        chosen = self._directory / "keep-days"
        if self._keep_days is not None and self._directory.exists():
            write_private(chosen, f"{self._keep_days}\n".encode())
        text = chosen.read_text().strip() if chosen.exists() else str(_KEEP_DAYS)
        return int(text) if text.isdecimal() else sys.maxsize

    def _days(self) -> Iterator[Path]:
        yield from sorted(
            (day for day in self._directory.glob("*") if _DAY.fullmatch(day.name)), reverse=True
        )

    def _newest_first(self, name: str | None) -> Iterator[Run]:
        ending = _SUFFIX if name is None else _tag(name) + _SUFFIX
        for day in self._days():
            for file in sorted(os.listdir(day), reverse=True):  # noqa: PTH208 - Paths sort slowly
                if file.endswith(ending) and (run := _read(day / file, name)):
                    yield run

    def list(self, limit: int, name: str | None = None, proofs: bool = True) -> list[RunSummary]:
        limit, served = max(0, limit), self._served()
        sources = self._newest_first(name), served.newest(limit, name) if served else ()
        merged = heapq.merge(*sources, key=lambda run: run.run_id, reverse=True)
        newest = islice((run for run in merged if proofs or run.kind != "proof"), limit)
        return [
            RunSummary(**{field: getattr(run, field) for field in RunSummary.model_fields}) for run in newest
        ]


def new_run_id(name: str) -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S_%f}_{os.urandom(2).hex()}{_tag(name)}"


def _tag(name: str) -> str:
    """Lets a listing by name skip other runs without opening them."""
    return f"{zlib.crc32(name.encode()) & 0xFFFF:04x}"


def _write(path: Path, lines: bytes, replace: bool) -> None:
    if replace:
        return write_private(path, lines)
    with os.fdopen(os.open(path, _APPEND, 0o600), "ab") as file:
        file.write(lines)
    return None


def _read(path: Path, name: str | None = None) -> Run | None:
    with path.open("rb") as file:
        return run_of(path.stem, file, name)


def run_of(run_id: str, lines: Iterable[bytes], name: str | None = None) -> Run | None:
    """None if the record is in another format, or is not of the capability `name`."""
    parsed = map(_parse, lines)
    start = next(parsed, {})
    if start.get("format") != FORMAT or name not in (None, start["name"]):
        return None
    events = [Event(**line) for line in parsed if line]
    result = next((event.fields for event in events if event.type == "finish"), {})
    reason = result.get("error") or result.get("outcome")
    return Run(
        run_id=run_id,
        kind=start["kind"],
        name=start["name"],
        started=datetime.fromtimestamp(start["started"], UTC),
        status=result.get("status", "unfinished"),
        ms=events[-1].at if events else 0,
        code=reason.get("code") if isinstance(reason, dict) else reason,
        events=[event for event in events if event.type != "finish"],
        result=result,
    )


def _parse(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except ValueError:  # torn by a crash
        return {}
