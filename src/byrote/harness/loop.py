"""Ask the model, run its calls, tell it what happened; until a tool finishes or a limit is reached."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from byrote.errors import ByroteError, SetupError, Stop, UsageError
from byrote.guard.budget import Meter
from byrote.harness.arguments import parse
from byrote.harness.endpoint import Model
from byrote.harness.values import Episode, Finish, Tool, Turn

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse, ToolCallPart

    from byrote.harness.history import History
    from byrote.harness.wire import Wire

PATIENCE = 3
FATAL = ("BUDGET", "SURFACE_LOST")
NUDGE = "Nobody reads plain text here. Go on, or end the task, by calling one of these tools: {}."
SKIPPED = "Not run, because an earlier call in the same reply failed."
CUT_OFF = "Not run, because the reply was cut off at its length limit. Send the call again, with less text."


async def run(
    model: Model,
    *,
    instructions: str,
    task: str,
    tools: Sequence[Tool],
    meter: Meter,
    on_event: Callable[[Turn], None],
) -> Episode:
    """Work on the task until a tool returns Finish. Each call or text-only reply spends one step."""
    from byrote.harness.history import History
    from byrote.harness.wire import Wire

    async with aclosing(Wire(model, tools)) as wire:
        return await _Loop(wire, History(instructions, task), tools, meter, on_event).run()


class _Loop:
    def __init__(
        self,
        wire: Wire,
        history: History,
        tools: Sequence[Tool],
        meter: Meter,
        on_event: Callable[[Turn], None],
    ) -> None:
        self._wire = wire
        self._history = history
        self._tools = {tool.name: tool for tool in tools}
        self._meter = meter
        self._on_event = on_event
        self._episode = Episode()
        self._counts = self._episode.counts
        self._failures: Counter[str] = Counter()

    async def run(self) -> Episode:
        idle = 0
        while True:
            reply = await self._ask()
            opening = Turn(text=reply.text or "", tokens=reply.usage.total_tokens)
            idle = 0 if reply.tool_calls else idle + 1
            if idle:
                self._nudge(reply, opening, idle)
            elif finish := await self._run_calls(reply, opening):
                return replace(self._episode, value=finish.value)

    async def _ask(self) -> ModelResponse:
        try:
            async with asyncio.timeout(self._meter.seconds_left):
                reply = await self._wire.ask(self._history.messages)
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
        self._history.add_nudge(reply, NUDGE.format(", ".join(self._tools)))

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
            cut_off = reply.finish_reason == "length" and call is reply.parts[-1]
            answer = await self._run_call(call, turn, cut_off)
            if isinstance(answer, Finish):
                return answer
            failed = answer.error is not None
            results.append((call, answer.error or answer.result or "Done.", failed))
        self._history.add_results(reply, results)
        return None

    async def _run_call(self, call: ToolCallPart, turn: Turn, cut_off: bool) -> Turn | Finish:
        self._meter.spend(steps=1)
        self._counts.calls += 1
        tool = self._tools.get(call.tool_name)
        if tool is None:
            self._counts.unknown_tools += 1
            return self._failed(turn, f"There is no such tool. Use one of: {', '.join(self._tools)}.")
        if cut_off:  # what arrived may parse and still lack its end
            self._counts.invalid_arguments += 1
            return self._failed(turn, CUT_OFF)
        try:
            arguments = parse(call.args, tool.arguments, self._counts)
        except UsageError as error:
            self._counts.invalid_arguments += 1
            return self._failed(turn, error.message)
        turn = replace(turn, arguments=arguments.model_dump(mode="json", exclude_unset=True))
        if isinstance(call.args, str):
            call.args = turn.arguments  # or the history would show a repaired call as invalid
        try:
            answer = await tool.run(arguments)
        except ByroteError as error:
            self._counts.tool_errors += 1
            if isinstance(error, SetupError) or error.code in FATAL:
                self._on_event(replace(turn, error=error.message))
                raise
            return self._failed(turn, f"{error.code}: {error.message}")
        del self._failures[_identity(turn)]
        if isinstance(answer, Finish):
            self._on_event(turn)
            return answer
        turn = replace(turn, result=answer)
        self._on_event(turn)
        return turn

    def _failed(self, turn: Turn, error: str) -> Turn:
        turn = replace(turn, error=error)
        self._on_event(turn)
        self._failures[_identity(turn)] += 1
        if self._failures[_identity(turn)] == PATIENCE:
            raise Stop(
                "NO_PROGRESS",
                f"The model sent the same failing {turn.tool} call {PATIENCE} times ({error}) "
                "Reword the goal, or use another model.",
            )
        return turn


def _identity(turn: Turn) -> str:
    return f"{turn.tool} {turn.arguments}"


def _cost(reply: ModelResponse) -> Decimal | None:
    """What the provider says it charged, else the price in the library's bundled data."""
    if reply.usage.cost is not None:
        return reply.usage.cost
    try:
        return reply.cost().total_price
    except (LookupError, ValueError):
        return None
