"""Run every row, a few at a time, and stop when the app keeps failing."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TypedDict

from byrote.batch.output import write_results
from byrote.batch.rows import read_rows
from byrote.capability.formats import Formats
from byrote.capability.library import Plan
from byrote.capability.result import Said, Status
from byrote.errors import Stop, UsageError
from byrote.replay.replayer import Options, Replayer
from byrote.session.site import Site

if TYPE_CHECKING:
    from byrote.batch.keys import RowKeys

NOT_RUN = "not_run"
_MOST_PROBLEMS = 20
_DUPLICATE = Said(
    code="DUPLICATE", message="An earlier batch sent this row. To write it again, give the batch a new key."
)


class Manner(TypedDict, total=False):
    inputs: Mapping[str, object]  # for every row
    formats: Formats  # how the file spells numbers and dates, where its values do not show it
    concurrency: int | None  # by default the app's pace for reads, and one for writes
    stop_after: int  # failures in a row
    yes: bool | Callable[[Plan, list[dict[str, str]]], bool]
    on_progress: Callable[[int, int], None]


@dataclass
class Summary:
    rows: int
    counts: dict[str, int] = field(default_factory=dict)  # by status
    repeated: int = 0  # rows that an earlier run of this batch had sent, and that were not sent again
    problems: list[str] = field(default_factory=list)
    stopped: bool = False
    seconds: float = 0


async def run_batch(
    replayer: Replayer, plan: Plan, source: Path, out: Path, options: Options, manner: Manner
) -> Summary:
    capability, started = plan.capability, monotonic()
    if out.exists() and (out.is_dir() or (source.exists() and out.samefile(source))):
        raise UsageError("BAD_USAGE", "--out must be a file other than the one that holds the rows.")
    if not os.access(out.absolute().parent, os.W_OK):
        raise UsageError(
            "BAD_USAGE", f"The results cannot be written in {out.absolute().parent}. Check --out."
        )
    site = Site.of(plan.profile, replayer.state_dir, options.tenant, options.url, capability.start)
    sheet, rows = read_rows(
        source,
        capability,
        manner.get("inputs", {}),
        manner.get("formats", Formats()),
        site.rules.check_inputs,
    )
    batch = _Batch(replayer, plan, rows, [line for line, _ in sheet.rows], options, manner)
    writes = bool(capability.write_steps) and not options.dry_run
    if writes:
        batch.admit(site, source)
    workers = manner.get("concurrency") or (1 if writes else plan.profile.pace.sessions)
    turns = iter(range(len(rows)))
    try:
        await asyncio.gather(*(batch.work(turns) for _ in range(workers)))
    finally:  # also on Ctrl-C
        if any(result[0] != NOT_RUN for result in batch.results) or not rows:
            write_results(out, sheet, ["status", "outcome", *capability.outputs], batch.results)
    summary = batch.summary
    summary.counts = dict(Counter(str(result[0]) for result in batch.results))
    summary.seconds = round(monotonic() - started, 2)
    if batch.keys and summary.counts.keys() <= {"success", "outcome"}:
        batch.keys.finish()
    return summary


class _Batch:
    def __init__(
        self,
        replayer: Replayer,
        plan: Plan,
        rows: list[dict[str, str]],
        lines: list[int],
        options: Options,
        manner: Manner,
    ) -> None:
        self._replayer, self._plan, self._rows, self._lines = replayer, plan, rows, lines
        self._options, self._manner = options, manner
        self._row_keys: list[str] = []
        self._done = self._failures_in_a_row = 0
        self.keys: RowKeys | None = None
        self.results: list[list[object]] = [[NOT_RUN, "", *[None] * len(plan.capability.outputs)]] * len(rows)
        self.summary = Summary(len(rows))

    def admit(self, site: Site, source: Path) -> None:
        """One approval covers exactly these rows."""
        from byrote.batch.keys import RowKeys

        name, approve, replayer = self._plan.capability.name, self._manner.get("yes"), self._replayer
        standing = all(site.rules.approves(name, row) for row in self._rows)
        if not (standing or approve is True or (approve and approve(self._plan, self._rows))):
            raise Stop(
                "APPROVAL_NEEDED",
                f"{name} writes, and these {len(self._rows)} rows are not approved. "
                "Pass --yes (yes=True in Python).",
            )
        self.keys = RowKeys(replayer.ledger, replayer.state_dir, name, self._options.key or "", source)
        self.keys.resume(site.rules.policy.duplicate_hours)
        self._row_keys = [
            self.keys.key_for(replayer.call(self._plan, row, self._options).identity) for row in self._rows
        ]

    async def work(self, turns: Iterator[int]) -> None:
        for index in turns:
            if self.summary.stopped:
                return
            status, ending, outputs = await self._run(index)
            named = [outputs.get(name) for name in self._plan.capability.outputs]
            self.results[index] = [status, ending.code if ending else "", *named]
            failed = status in ("failure", "uncertain")
            if failed and ending and len(self.summary.problems) < _MOST_PROBLEMS:
                self.summary.problems.append(f"line {self._lines[index]}: {ending.code}: {ending.message}")
            if not (ending and ending.code == _DUPLICATE.code):
                self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
            self.summary.stopped |= self._failures_in_a_row >= self._manner.get("stop_after", 5)
            self._done += 1
            if on_progress := self._manner.get("on_progress"):
                on_progress(self._done, len(self._rows))

    async def _run(self, index: int) -> tuple[Status, Said | None, dict[str, object]]:
        options, keys = self._options, self.keys
        if keys:
            key = self._row_keys[index]
            known = self._replayer.ledger.may_have_written(key)
            if known and key not in keys.own:
                return "failure", _DUPLICATE, {}
            keys.claim(key)
            self.summary.repeated += known
            options = replace(options, key=key, approve=True, siblings=None if options.key else keys.own)
        result = await self._replayer.call(self._plan, self._rows[index], options).result()
        return result.status, result.error or result.outcome, result.outputs
