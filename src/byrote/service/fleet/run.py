"""A run of the service, as it is stored and as its caller sees it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from byrote.capability.result import Error, Result, Status
from byrote.errors import ByroteError
from byrote.guard.gate import ApprovalRequest
from byrote.session.pool import EngineChoice

RunStatus = Literal["queued", "running", "waiting"] | Status
OPEN = ("queued", "running", "waiting")
Need = Literal["approval", "handoff"]
Delivery = Literal["pending", "delivered", "failed"]


class Order(BaseModel):
    """What was asked for, and what that meant when it was accepted."""

    inputs: dict[str, str]  # canonical; a file by its name
    files: dict[str, str] = {}  # in base64, by input
    sensitive: list[str] = []
    tenant: str | None = None  # as the caller gave it
    engine: EngineChoice = "auto"
    dry_run: bool = False
    handoff: bool = False
    callback_url: str | None = None
    version: int
    digest: str
    where: str


class Phase(BaseModel):
    phase: Literal["queued", "running", "step", "waiting", "approved", "finished"]
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    step: int | None = None
    text: str = ""


class RunView(Result):
    """The result so far, and the run's place in the service."""

    status: RunStatus  # type: ignore[assignment]
    tenant: str
    caller: str
    inputs: dict[str, str]
    waiting_for: Need | None = None
    approved_by: str | None = None
    callback: Delivery | None = None
    created_at: datetime
    finished_at: datetime | None = None


@dataclass(frozen=True)
class Run:
    """A row of `runs`, opened."""

    id: str
    capability: str
    tenant: str
    caller: str
    key: str | None
    fingerprint: str
    revision: str
    queue: str
    order: Order
    created: float
    phases: list[dict[str, Any]]
    status: RunStatus = "queued"
    waiting_for: Need | None = None
    approved_by: str | None = None
    round: int = 1
    attempt: int = 0
    worker: str | None = None
    cancelled: bool = False
    answered: bool = False
    callback: Delivery | None = None
    result: Result | None = None
    finished: float | None = None

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def question(self) -> ApprovalRequest:
        return ApprovalRequest(self.capability, self.order.inputs, self.order.where)

    def stopped(self, error: ByroteError, status: Status = "failure") -> Result:
        """The result of a run that gave none of its own."""
        cause = Error(code=error.code, message=error.message)
        return Result(status=status, error=cause, **self._heading)

    def view(self) -> RunView:
        order = self.order
        return RunView(
            **dict(self.result or self._heading) | {"status": self.status},
            tenant=self.tenant,
            caller=self.caller,
            inputs={name: "***" if name in order.sensitive else text for name, text in order.inputs.items()},
            waiting_for=self.waiting_for,
            approved_by=self.approved_by,
            callback=self.callback,
            created_at=datetime.fromtimestamp(self.created, UTC),
            finished_at=datetime.fromtimestamp(self.finished, UTC) if self.finished else None,
        )

    @property
    def _heading(self) -> dict[str, Any]:
        return {
            "run_id": self.id,
            "capability": self.capability,
            "version": self.order.version,
            "engine": "none",
        }


def phase(name: str, text: str = "", step: int | None = None) -> dict[str, Any]:
    """Phases are stored in clear, so they hold no value from the caller or the app."""
    return Phase.model_validate({"phase": name, "text": text, "step": step}).model_dump(mode="json")
