"""Append-only records of what each run did."""

from byrote.evidence.log import Opening, RunLog
from byrote.evidence.records import Event, Run, RunKind, RunSummary
from byrote.evidence.runs import RunStore

__all__ = ["Event", "Opening", "Run", "RunKind", "RunLog", "RunStore", "RunSummary"]
