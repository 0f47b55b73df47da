"""What a run asks of a person, what they can send back, and the front doors through which they do."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from byrote.capability.profile import ScreenKind
from byrote.capability.schema import OutputType
from byrote.capability.steps import Effect, Verb
from byrote.errors import UsageError
from byrote.session.lease import Lease

Json = dict[str, Any]
Control = Literal["take", "stay", "release", "resume", "abort", "note", "made", "not_made", "outcome"]
Teaching = Literal["observe", "scroll", "read", "mark", "point"]
RawInput = Literal["move", "down", "up", "wheel", "key", "paste"]


@dataclass(frozen=True)
class Appeal:
    """Why a person is needed. Its texts are masked."""

    kind: Literal["replay", "discovery", "recording"]
    run_id: str
    capability: str
    code: str
    message: str
    step: int | None = None
    expected: str = ""
    seen: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    picture: bytes | None = None


class Command(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    do: Verb | Control | Teaching | RawInput
    lease: str = ""
    ref: str = ""
    value: str | None = Field(None, max_length=100_000)
    effect: Effect | None = None
    type: OutputType | None = None
    kind: ScreenKind = "notice"
    x: float = 0
    y: float = 0
    by: tuple[float, float] = (0, 0)
    clicks: int = Field(1, ge=0, le=9)

    @classmethod
    def of(cls, data: object) -> "Command":
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problem = error.errors()[0]
            name = problem["loc"][0] if problem["loc"] else "The command"
            advice = "See docs/handoff.md for the commands." if name == "do" else f"{problem['msg']}."
            raise UsageError("BAD_COMMAND", f"{name} is not valid. {advice}") from None


class Desk(Protocol):
    """The session, as an operator works it."""

    def facts(self) -> Json: ...

    async def perform(self, command: Command) -> Json:
        """For `resume` and `outcome`, raises if the handoff cannot end like that yet."""


class Handoff:
    """One appeal, from when it is raised until control goes back."""

    desk: Desk

    def __init__(self, appeal: Appeal, seconds: float, record: Callable[[str], str]) -> None:
        """`record` puts a line in the run's evidence, and returns it masked."""
        self.appeal = appeal
        self.lease = Lease(seconds)
        self.frame = appeal.picture or b""
        self.audit: list[str] = []
        self.ending = ""  # what became of the run, once that is known
        self.watchers: set[asyncio.Event] = set()
        self._record = record
        self._ended = asyncio.Event()

    def changed(self) -> None:
        for watcher in self.watchers:
            watcher.set()

    def show(self, frame: bytes) -> None:
        self.frame = frame
        self.changed()

    def log(self, deed: str) -> None:
        self.audit.append(self._record(f"{self.lease.holder or 'The operator'} {deed}"))
        self.changed()

    def conclude(self, ending: str) -> None:
        self.ending = ending
        self.changed()

    def state(self) -> Json:
        appeal = {name: value for name, value in asdict(self.appeal).items() if name != "picture"}
        lease = self.lease
        control = {"state": lease.state, "holder": lease.holder, "seconds_left": round(lease.seconds_left)}
        told = {"turn": lease.turn, "audit": list(self.audit), "ending": self.ending}
        return appeal | control | told | self.desk.facts()

    async def perform(self, command: Command) -> Json:
        if command.do == "take":
            key = self.lease.take(" ".join((command.value or "").split())[:60] or "The operator")
            self.log("took control")
            return {"lease": key}
        if command.do == "stay":
            return {"yours": self.lease.hear(command.lease)}
        self.lease.use(command.lease)
        match command.do:
            case "note":
                self.log(f"noted: {command.value or ''}")
            case "release":
                self.log("released control")
                self.lease.give_up("waiting")
            case "abort":
                self.log(f"aborted{f': {command.value}' if command.value else ''}")
                self.end("aborted")
            case _:
                try:
                    answer = await self.desk.perform(command)
                finally:
                    self.changed()
                if command.do in ("resume", "outcome"):
                    if not self.ending:  # or its evidence is closed already
                        self.log("handed control back")
                    self.end("resumed")
                return answer
        return {}

    def end(self, state: Literal["resumed", "aborted", "expired"]) -> None:
        self.lease.give_up(state)
        self._ended.set()
        self.changed()

    async def ended(self) -> None:
        while self.lease.is_open:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), self.lease.seconds_left)
            if not self.lease.seconds_left:
                self.end("expired")


class Operator(Protocol):
    """A way to reach a person."""

    async def attend(self, handoff: Handoff) -> None:
        """Offer them the handoff, and pass on their commands. Cancelled once it has ended."""

    async def close(self) -> None: ...
