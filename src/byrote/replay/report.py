"""What a run has done so far, for its result and its evidence."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from byrote.capability.result import Recovery, RecoveryKind, StepReport, WriteEffect
from byrote.capability.schema import Capability
from byrote.capability.steps import Act, Read
from byrote.evidence import RunLog
from byrote.locate.target import Found
from byrote.screen.tree import Screen


class Answered(Exception):
    """The app gave a business outcome. It ends the run, and is not a failure."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def commits_of(capability: Capability) -> dict[int, Act]:
    """The writes that are accounted for. One that only brings up a review page is a part of the next."""
    return {number: step for number, step in capability.write_steps.items() if not step.reviews}


@dataclass
class Report:
    log: RunLog
    on_step: Callable[[StepReport], None] | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    steps: list[StepReport] = field(default_factory=list)
    recoveries: list[Recovery] = field(default_factory=list)
    writes: dict[int, WriteEffect] = field(default_factory=dict)
    at_step: int | None = None
    unsettled_run: str | None = None  # the earlier run that `writes` are about, if they are not this one's
    started: float = field(default_factory=monotonic)

    reached: list[tuple[Act | Read, Found, Screen]] = field(default_factory=list)  # for a repair to describe

    # Where it stopped, from which an outcome can be learned.
    last_action: int = 0
    screen: Screen | None = None
    screen_before: Screen | None = None
    alert: str | None = None

    @property
    def ms(self) -> float:
        return round((monotonic() - self.started) * 1000, 1)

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
        if self.on_step:
            self.on_step(report)

    def recovered(self, kind: RecoveryKind, message: str) -> None:
        self.recoveries.append(Recovery(kind=kind, message=message, step=self.at_step))
        self.log.event("recovery", kind=kind, message=message)

    def start_over(self, outputs: dict[str, Any], why: str) -> None:
        """Drop what the direct engine did, but for the reason that it stepped aside."""
        self.recoveries = [each for each in self.recoveries if each.kind == "read_back"]
        self.recovered("moved_to_browser", why)
        self.outputs, self.steps, self.reached, self.at_step, self.last_action = outputs, [], [], None, 0
        self.screen = self.screen_before = self.alert = None

    def wrote(self, step: int, effect: WriteEffect) -> None:
        self.writes[step] = effect
        self.log.event("write", step=step, state=effect)
