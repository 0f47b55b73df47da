"""Ask the model, run its calls, tell it what happened; until a tool finishes or a limit is reached."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from byrote.errors import ByroteError, Stop
from byrote.guard.budget import Meter
from byrote.guard.gate import Answer, ApprovalRequest, Approver, ask
from byrote.harness.endpoint import Model
from byrote.harness.toolbox import Toolbox
from byrote.harness.values import Episode, Finish, Policy, Tool, Turn

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse, ToolCallPart

    from byrote.harness.history import History
    from byrote.harness.scripted import Scripted
    from byrote.harness.wire import Wire

PATIENCE = 3
NUDGE = "Nobody reads plain text here. Go on, or end the task, by calling one of these tools: {}."
UNFINISHED = ("length", "error")  # reasons for a reply to end
SKIPPED = "Not run, because an earlier call in the same reply failed."


async def run(
    model: Model | Policy,
    *,
    instructions: str,
    task: str,
    tools: Sequence[Tool],
    meter: Meter,
    on_event: Callable[[Turn], None],
    approve: Approver | None = None,
    episode: Episode | None = None,
    text_finishes: bool = False,
    look: Callable[[], Awaitable[bytes | None]] | None = None,
) -> Episode:
    """Work on the task until a tool returns Finish or, if `text_finishes`, the model answers in words.

    Each call or text-only reply spends one step. Pass an `episode` to keep the counts of a run that raises.
    `look` gives a JPEG to end each request with. Earlier ones are not kept.
    """
    from byrote.harness.history import History
    from byrote.harness.scripted import Scripted
    from byrote.harness.wire import Wire

    turns: list[Turn] = []

    def note(turn: Turn) -> None:
        turns.append(turn)
        on_event(turn)

    async def unhurried(request: ApprovalRequest) -> Answer:
        with meter.paused():
            return await ask(approve, request)

    episode = episode or Episode()
    toolbox = Toolbox(tools, episode.counts, unhurried)
    async with aclosing(Wire(model, tools) if isinstance(model, Model) else Scripted(model, turns)) as wire:
        loop = _Loop(wire, History(instructions, task, look), toolbox, meter, note, episode)
        episode.value = await loop.run(text_finishes)
    return episode


class _Loop:
    def __init__(
        self,
        wire: Wire | Scripted,
        history: History,
        toolbox: Toolbox,
        meter: Meter,
        on_event: Callable[[Turn], None],
        episode: Episode,
    ) -> None:
        self._wire = wire
        self._history = history
        self._toolbox = toolbox
        self._meter = meter
        self._on_event = on_event
        self._episode = episode
        self._counts = episode.counts
        self._failures: Counter[str] = Counter()

    async def run(self, text_finishes: bool) -> object:
        idle = 0
        while True:
            reply = await self._ask()
            opening = Turn(text=reply.text or "", tokens=reply.usage.total_tokens)
            idle = 0 if reply.tool_calls else idle + 1
            if idle and text_finishes and opening.text and reply.finish_reason not in UNFINISHED:
                self._on_event(opening)
                return opening.text
            if idle:
                self._nudge(reply, opening, idle)
            elif finish := await self._run_calls(reply, opening):
                return finish.value

    async def _ask(self) -> ModelResponse:
        try:
            async with asyncio.timeout(self._meter.seconds_left):
                reply = await self._wire.ask(await self._history.request())
        except TimeoutError:
            raise Stop(
                "BUDGET", "Time ran out while waiting for the model. Raise it with --budget seconds=N."
            ) from None
        cost = _cost(reply)
        self._counts.replies += 1
        self._episode.tokens += reply.usage.total_tokens
        if cost is not None:
            self._episode.cost = (self._episode.cost or 0) + cost
        self._meter.spend(tokens=reply.usage.total_tokens, cost=cost or 0)
        if reply.finish_reason == "content_filter":  # what came before it is neither an answer nor a call
            raise Stop("DECLINED", "The model's provider refused to go on. Reword the task, or use another.")
        return reply

    def _nudge(self, reply: ModelResponse, turn: Turn, idle: int) -> None:
        self._on_event(turn)
        if idle == PATIENCE:
            raise Stop(
                "NO_PROGRESS",
                f"The model replied {PATIENCE} times in a row without calling a tool. "
                "Reword the goal, or use a model that can call tools.",
            )
        self._meter.spend(steps=1)
        self._counts.nudges += 1
        self._history.add_nudge(reply, NUDGE.format(", ".join(self._toolbox.tools)))

    async def _run_calls(self, reply: ModelResponse, opening: Turn) -> Finish | None:
        results: list[tuple[ToolCallPart, str, bool]] = []
        failed = False
        for call in reply.tool_calls:
            turn = replace(Turn() if results else opening, tool=call.tool_name, arguments=call.args)
            if failed:
                self._counts.skipped += 1
                self._on_event(replace(turn, error=SKIPPED))
                results.append((call, SKIPPED, True))
                continue
            cut_off = reply.finish_reason in UNFINISHED and call is reply.parts[-1]
            answer = await self._run_call(call, turn, cut_off)
            if isinstance(answer, Finish):
                return answer
            failed = answer.error is not None
            results.append((call, answer.error or answer.result or "Done.", failed))
        self._history.add_results(reply, results)
        return None

    async def _run_call(self, call: ToolCallPart, turn: Turn, cut_off: bool) -> Turn | Finish:
        self._meter.spend(steps=1)
        try:
            done, finish = await self._toolbox.attempt(turn, cut_off)
        except ByroteError as error:
            self._on_event(replace(turn, error=error.message))
            raise
        if isinstance(call.args, str):
            call.args = done.arguments  # or the history would show a repaired call as invalid
        self._on_event(done)
        self._failures[_identity(done)] = self._failures[_identity(done)] + 1 if done.error else 0
        if self._failures[_identity(done)] == PATIENCE:
            raise Stop(
                "NO_PROGRESS",
                f"The model sent the same failing {done.tool} call {PATIENCE} times ({done.error}) "
                "Reword the goal, or use another model.",
            )
        return finish or done


def _identity(turn: Turn) -> str:
    return f"{turn.tool} {turn.arguments}"


def _cost(reply: ModelResponse) -> Decimal | None:
    """What the provider says it charged, else the price in the library's bundled data."""
    if reply.usage.cost is not None:
        return reply.usage.cost
    try:
        return reply.cost().total_price if reply.model_name else None
    except (LookupError, ValueError):
        return None
