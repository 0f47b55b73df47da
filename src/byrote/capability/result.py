"""What a run returns, through every front door."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["success", "outcome", "failure", "uncertain"]
RecoveryKind = Literal[
    "waited",
    "signed_in_again",
    "notice",
    "restarted",
    "repeated_click",
    "entered_again",
    "read_back",
    "handoff",
    "learned",
    "moved_to_browser",
]
WriteEffect = Literal["verified", "seen", "not_made", "partial", "uncertain"]
"""`verified` was read back from the record. `seen` was only confirmed by the screen that followed."""

EXIT_CODES: dict[Status, int] = {"success": 0, "failure": 1, "outcome": 4, "uncertain": 5}


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Said(_Part):
    code: str
    message: str


class Error(Said):
    step: int | None = None


class StepReport(_Part):
    step: int
    text: str
    found_by: tuple[str, ...] = ()
    drift: tuple[str, ...] = ()
    ms: float = 0


class Recovery(_Part):
    kind: RecoveryKind
    message: str
    step: int | None = None


class WriteReport(_Part):
    step: int
    effect: WriteEffect


class Result(_Part):
    status: Status
    run_id: str
    capability: str
    version: int
    engine: str
    outputs: dict[str, Any] = {}
    outcome: Said | None = None
    error: Error | None = None
    steps: list[StepReport] = []
    recoveries: list[Recovery] = []
    writes: list[WriteReport] = []
    dry_run: bool = False
    ms: float = 0
