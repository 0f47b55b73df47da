"""A model as the teacher."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field

from byrote import harness
from byrote.errors import Stop, UsageError
from byrote.guard.budget import Meter
from byrote.harness import Finish, Tool, Turn
from byrote.teach.drive import Drive
from byrote.teach.saving import Saved
from byrote.teach.tools import ADVICE, ActOn, Controls, Strategy, drive_tools

_MOST_STEPS_WITH_NOTHING_NEW = 12

INSTRUCTIONS = (
    f"{ADVICE}- When the goal is met, call `finish`. "
    "If it cannot or may not be met, call `decline` and say why.\n"
)


class Done(BaseModel):
    description: str = Field(description="One sentence for the function's callers, with no example values.")


class Decline(BaseModel):
    reason: str


class ModelTeacher:
    def __init__(
        self,
        spec: str | None,
        workspace: Path,
        consts: Mapping[str, str],
        tell: Callable[[str], None],
        strategy: Strategy = "tree",
    ) -> None:
        self._strategy = strategy
        self._model = harness.connect(spec, workspace / ".env")
        self._consts = consts
        self._tell = tell

    def __str__(self) -> str:
        return str(self._model)

    async def teach(self, drive: Drive, save: Callable[[str | None], Awaitable[Saved]]) -> Saved:
        mask = drive.session.redactor.secrets

        def on_event(turn: Turn) -> None:
            drive.log.event(
                "model", text=turn.text, tool=turn.tool, arguments=turn.arguments, tokens=turn.tokens
            )
            arguments = turn.arguments if isinstance(turn.arguments, dict) else {}
            said = arguments.get("intent") or arguments.get("output") or arguments.get("reason") or ""
            if turn.error:
                drive.log.event("note", message=turn.error)
            if turn.tool:
                self._tell(
                    mask(f"{turn.tool}: {said}".rstrip(": ") + (f" ({turn.error})" if turn.error else ""))
                )

        task, tools = await lesson(drive, save, self._consts, self._strategy)
        episode = await harness.run(
            self._model,
            instructions=INSTRUCTIONS,
            task=task,
            tools=tools,
            meter=Meter(drive.meter.budget),
            on_event=on_event,
            look=None if self._strategy == "tree" else drive.picture,
        )
        if isinstance(episode.value, Stop):
            raise episode.value
        assert isinstance(episode.value, Saved)
        return episode.value


async def lesson(
    drive: Drive,
    save: Callable[[str | None], Awaitable[Saved]],
    consts: Mapping[str, str],
    strategy: Strategy = "tree",
) -> tuple[str, list[Tool]]:
    """The task and the tools that a teaching model is given."""
    controls = Controls(drive, strategy)
    fixed = [f"Fixed value for {name}, to type as it is: {value}" for name, value in consts.items()]
    task = drive.session.redactor.secrets(f"Goal: {drive.journal.goal}\n{await controls.briefing(*fixed)}")
    act, *others = drive_tools(lambda: controls)

    async def act_unless_stuck(call: ActOn) -> str | Finish:
        answer = await act.run(call)
        if drive.progress.steps_with_nothing_new < _MOST_STEPS_WITH_NOTHING_NEW:
            return answer
        return Finish(
            Stop("NO_PROGRESS", "The model kept going round the same screens. Make the goal plainer.")
        )

    return task, [replace(act, run=act_unless_stuck), *others, *_endings(controls, save)]


def _endings(controls: Controls, save: Callable[[str | None], Awaitable[Saved]]) -> list[Tool]:
    drive = controls.drive

    async def finish(call: Done) -> Finish:
        if not drive.journal.has_results:
            raise UsageError("NOTHING_TAUGHT", "Nothing has been read or written. Use `read`, or `decline`.")
        return Finish(await save(call.description))

    async def decline(call: Decline) -> Finish:
        advice = "" if drive.allow_writes else " (A goal that changes a record needs --allow-writes.)"
        return Finish(Stop("DECLINED", f"The model declined the goal: {call.reason}{advice}"))

    proved = "The goal is met. The task is proved and saved; you hear back only if that fails."
    return [
        Tool("finish", proved, Done, lambda call: controls.masked(finish(call)), read_only=True),
        Tool("decline", "Give up: the goal cannot, or may not, be met.", Decline, decline, read_only=True),
    ]
