"""The service over MCP. Its calls are runs like any other, under the key that the client sends."""

import asyncio
from contextlib import aclosing
from typing import Any

from anyio import CancelScope
from mcp import types
from mcp.server import Server

from byrote.capability.library import Plan
from byrote.errors import ByroteError, Stop
from byrote.guard.gate import BLOCKED
from byrote.service.agents.catalogue import split_key
from byrote.service.callers.intake import Intake, Start
from byrote.service.callers.keys import Caller
from byrote.service.fleet.run import Run
from byrote.service.mcp.server import Context, new_server, told, tool_for
from byrote.service.mcp.serving import failed


class Tools:
    def __init__(self, intake: Intake) -> None:
        self._intake, self._hub = intake, intake.hub

    def server(self) -> Server[Any]:
        return new_server(on_list_tools=self._list, on_call_tool=self._call)

    async def _list(self, context: Context, _: object) -> types.ListToolsResult:
        caller = _caller(context)
        plans = await asyncio.to_thread(self._intake.plans, caller) if "call" in caller.scopes else []
        return types.ListToolsResult(tools=[tool_for(plan, files_inline=True) for plan in plans])

    async def _call(self, context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            plan, run = await asyncio.to_thread(self._start, context, call)
            run = await self._followed(context, plan, run)
            if run.result is None:
                raise _unfinished(run)
            if not run.answered and not (context.request and await context.request.is_disconnected()):
                await asyncio.to_thread(self._hub.runs.note, run.id, answered=True)
        except ByroteError as error:
            return failed(error)
        return told(run.result)

    def _start(self, context: Context, call: types.CallToolRequestParams) -> tuple[Plan, Run]:
        assert context.request is not None
        caller = _caller(context)
        _, plan = self._intake.plan(caller, call.name)
        inputs, key = split_key(plan.capability, call.arguments or {})
        # The tenant is the choice of whoever set the client up, never the model's.
        sole = caller.tenants[0] if caller.tenants and len(caller.tenants) == 1 else None
        start = Start.model_construct(inputs=inputs, tenant=context.request.query_params.get("tenant", sole))
        return plan, self._intake.start(
            caller, call.name, start, key, rejoin=bool(plan.capability.write_steps)
        )

    async def _followed(self, context: Context, plan: Plan, run: Run) -> Run:
        """A read ends with its call. A write goes on, and the same call finds it again."""
        reached = 0
        try:
            async with aclosing(self._hub.follow(run)) as states:
                async for run in states:
                    for phase in run.phases:
                        if (step := phase["step"] or 0) > reached and run.is_open:  # progress may only grow
                            reached, steps = step, len(plan.capability.main_steps)
                            await context.session.report_progress(step, steps, phase["text"])
                    if run.waiting_for:
                        break
        finally:
            if run.is_open and not plan.capability.write_steps:
                with CancelScope(shield=True):
                    await asyncio.to_thread(self._hub.runs.cancel, run)
        return run


def _caller(context: Context) -> Caller:
    assert context.request is not None
    caller: Caller = context.request.state.caller
    return caller


def _unfinished(run: Run) -> Stop:
    again = "call this tool again with the same arguments, which finds this run and starts no other."
    if run.waiting_for:
        ask = f"Ask a person to approve run {run.id} in byrote's inbox; never approve it yourself."
        return Stop(BLOCKED, f"Nothing was written yet. {ask} Then {again}")
    return Stop("BUSY", f"The server is restarting. In a moment, {again}")
