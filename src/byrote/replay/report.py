"""What a run has done so far, for its result and its evidence."""

from dataclasses import dataclass, field
from typing import Any

from byrote.capability.result import Recovery, RecoveryKind, StepReport, WriteEffect
from byrote.evidence import RunLog
from byrote.screen.tree import Screen


class Answered(Exception):
    """The app gave a business outcome. It ends the run, and is not a failure."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


@dataclass
class Report:
    log: RunLog
    outputs: dict[str, Any] = field(default_factory=dict)
    steps: list[StepReport] = field(default_factory=list)
    recoveries: list[Recovery] = field(default_factory=list)
    writes: dict[int, WriteEffect] = field(default_factory=dict)
    at_step: int | None = None

    # Where it stopped, from which an outcome can be learned.
    last_action: int = 0
    screen: Screen | None = None
    screen_before: Screen | None = None
    alert: str | None = None

    def step(self, report: StepReport) -> None:
        self.steps.append(report)
        self.log.event(
            "step",
            number=report.step,
            text=report.text,
            found_by=report.found_by,
            drift=report.drift,
            ms=report.ms,
        )

    def recovered(self, kind: RecoveryKind, message: str) -> None:
        self.recoveries.append(Recovery(kind=kind, message=message, step=self.at_step))
        self.log.event("recovery", kind=kind, message=message)

    def wrote(self, step: int, effect: WriteEffect) -> None:
        self.writes[step] = effect
        self.log.event("write", step=step, state=effect)
