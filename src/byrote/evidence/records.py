"""A run's record, as read back. On disk it is JSON lines: a start, the events, and a finish."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1
RunKind = Literal["replay", "teach", "proof", "agent"]


class Event(BaseModel):
    model_config = ConfigDict(frozen=True)

    type: str
    at: float  # milliseconds since the run started
    fields: dict[str, Any]


class RunSummary(BaseModel):
    model_config = ConfigDict(frozen=True)

    run_id: str
    kind: RunKind
    name: str
    started: datetime
    status: str  # "unfinished" while it runs, or if its process was killed
    ms: float
    code: str | None  # of the outcome or the error


class Run(RunSummary):
    events: list[Event]
    result: dict[str, Any]  # what the run finished with
