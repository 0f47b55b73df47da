"""One episode of a world, played by whichever MCP client connects."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from byrote.errors import ByroteError, UsageError
from byrote.harness import Finish, Tool, Toolbox, Turn
from byrote.service.mcp.serving import tool_server
from byrote.worlds.episode import Played
from byrote.worlds.world import Nothing, Scene

if TYPE_CHECKING:
    from mcp.server import Server


class Served:
    """The client is never told its score. `on_end` is, once."""

    def __init__(self, world: str, scene: Scene, seed: int, on_end: Callable[[Played], object]) -> None:
        self._scene = scene
        self._played = Played(world, "mcp-client", seed, scene.task)
        self._on_end = on_end
        self._is_over = False
        self._one_at_a_time = asyncio.Lock()

    def server(self) -> "Server[Any]":
        scene = self._scene
        brief = f"{scene.instructions}\n\n{scene.task}"

        async def task(_: Nothing) -> str:
            return brief

        # Not every host shows its model a server's instructions.
        tools = [
            Tool("get_task", "The task, and its rules.", Nothing, task, read_only=True),
            *map(self._watched, scene.tools),
        ]
        return tool_server(self._played.world, brief, Toolbox(tools, self._played.counts, scene.approve))

    async def end(self, ending: object = None) -> None:
        if not self._is_over:
            self._is_over = True
            await self._played.conclude(self._scene, ending)
            self._on_end(self._played)

    def _watched(self, tool: Tool) -> Tool:
        async def run(arguments: Any) -> str:
            async with self._one_at_a_time:  # as in the harness's loop
                return await run_alone(arguments)

        async def run_alone(arguments: Any) -> str:
            if self._is_over:
                raise UsageError("ENDED", "The episode is over. Start the server again for another.")
            sent = arguments if isinstance(arguments, dict) else arguments.model_dump(mode="json")
            turns, turn = self._played.turns, Turn(tool=tool.name, arguments=sent)
            try:
                answer = await tool.run(arguments)
            except ByroteError as error:
                turns.append(replace(turn, error=f"{error.code}: {error.message}"))
                raise
            turns.append(turn if isinstance(answer, Finish) else replace(turn, result=answer))
            if isinstance(answer, Finish):
                await self.end(answer.value)
                return "The episode is over."
            return answer

        return replace(tool, run=run)
