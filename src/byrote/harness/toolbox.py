"""Runs one call: checks its arguments, passes it through the gate, and counts whatever went wrong."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from byrote.errors import ByroteError, SetupError, UsageError
from byrote.guard.gate import BLOCKED, DENIED, ApprovalRequest, Approver, require
from byrote.harness.arguments import parse
from byrote.harness.values import Counts, Finish, Tool, Turn

FATAL = ("BUDGET", "SURFACE_LOST")
CUT_OFF = "Not run, because the reply was cut off at its length limit. Send the call again, with less text."


class Toolbox:
    def __init__(self, tools: Sequence[Tool], counts: Counts, approve: Approver | None = None) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._counts = counts
        self._approve = approve

    async def call(self, name: str, arguments: dict[str, Any] | str | None) -> Turn | Finish:
        turn, finish = await self.attempt(Turn(tool=name, arguments=arguments))
        return finish or turn

    async def attempt(self, turn: Turn, cut_off: bool = False) -> tuple[Turn, Finish | None]:
        """The turn with its result or its error. Raises only for what no other call could mend."""
        counts = self._counts
        counts.calls += 1
        tool = self.tools.get(turn.tool or "")
        if tool is None:
            counts.unknown_tools += 1
            return replace(turn, error=f"There is no such tool. Use one of: {', '.join(self.tools)}."), None
        if cut_off:  # what arrived may parse and still lack its end
            counts.invalid_arguments += 1
            return replace(turn, error=CUT_OFF), None
        try:
            parsed = parse(turn.arguments, tool.arguments, counts)
        except UsageError as error:
            counts.invalid_arguments += 1
            return replace(turn, error=error.message), None
        if isinstance(parsed, dict):
            sent, exact = deepcopy(parsed), deepcopy(parsed)
        else:
            sent, exact = parsed.model_dump(mode="json", exclude_unset=True), parsed.model_dump(mode="json")
        turn = replace(turn, arguments=sent)
        try:
            if not tool.read_only:
                await require(self._approve, ApprovalRequest(tool.name, exact))
            answer = await tool.run(parsed)
        except ByroteError as error:
            # By code, since a capability passes the gate inside its own run.
            counts.gate_blocks += error.code == BLOCKED
            counts.denials += error.code == DENIED
            counts.tool_errors += error.code not in (BLOCKED, DENIED)
            if isinstance(error, SetupError) or error.code in FATAL:
                raise
            return replace(turn, error=f"{error.code}: {error.message}"), None
        return (turn, answer) if isinstance(answer, Finish) else (replace(turn, result=answer), None)
