"""A Python policy in a model's place. Its replies take the same path as a model's. Slow to import."""

import inspect
from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart

from byrote.harness.values import Call, Policy, Turn


class Scripted:
    def __init__(self, policy: Policy, turns: Sequence[Turn]) -> None:
        self._policy = policy
        self._turns = turns

    async def ask(self, _: Sequence[ModelMessage]) -> ModelResponse:
        move = self._policy(tuple(self._turns))
        if inspect.isawaitable(move):
            move = await move
        if isinstance(move, str):
            return ModelResponse([TextPart(move)])
        calls = [move] if isinstance(move, Call) else move
        return ModelResponse([ToolCallPart(call.tool, call.arguments) for call in calls])

    async def aclose(self) -> None:
        """It holds no connection."""
