"""The conversation so far, kept short. Slow to import."""

from collections.abc import Awaitable, Callable, Sequence

from pydantic_ai.messages import (
    BinaryContent,
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

LONG = 600  # characters in a result worth cutting
HEAD = 200  # characters that a cut result keeps
FRESH = 2  # the newest long results are never cut
SLACK = 24_000  # characters of older ones that may pile up
CUT = "\n[The rest of this old result was cut.]"


class History:
    def __init__(
        self, instructions: str, task: str, look: Callable[[], Awaitable[bytes | None]] | None = None
    ) -> None:
        self._look = look
        self.messages: list[ModelMessage] = [
            ModelRequest([SystemPromptPart(instructions), UserPromptPart(task)])
        ]
        self._long: list[ToolReturnPart] = []

    async def request(self) -> list[ModelMessage]:
        if not (self._look and (jpeg := await self._look())):
            return self.messages
        # The next request will lack this picture, so only a cache that ends before it can be read again.
        picture = BinaryContent(jpeg, media_type="image/jpeg")
        return [*self.messages, ModelRequest([UserPromptPart([CachePoint(), "The screen now:", picture])])]

    def add_nudge(self, reply: ModelResponse, nudge: str) -> None:
        self.messages += [reply, ModelRequest([UserPromptPart(nudge)])]

    def add_results(self, reply: ModelResponse, results: Sequence[tuple[ToolCallPart, str, bool]]) -> None:
        """Each result is a call, what it gave, and whether it failed."""
        parts = [
            ToolReturnPart(call.tool_name, text, call.tool_call_id, outcome="failed" if failed else "success")
            for call, text, failed in results
        ]
        self.messages += [reply, ModelRequest(parts)]
        unread = [part for part in parts if len(str(part.content)) > LONG]
        self._long += unread
        self._cut(keep=max(FRESH, len(unread)))

    def _cut(self, keep: int) -> None:
        # Any edit voids a prompt cache from that point on, so cut seldom, and much at once.
        old = self._long[:-keep]
        if sum(len(str(part.content)) for part in old) > SLACK:
            for part in old:
                part.content = str(part.content)[:HEAD] + CUT
            del self._long[:-keep]
