"""Capabilities as tools for the harness."""

from collections.abc import Callable
from typing import Any

from byrote.capability.library import Plan
from byrote.capability.result import Result
from byrote.errors import Stop
from byrote.guard.gate import Approver
from byrote.harness import FATAL, Tool
from byrote.service.agents import catalogue
from byrote.service.agents.runner import Runs


def tool_of(plan: Plan, runner: Runs, approve: Approver, on_result: Callable[[Result], None]) -> Tool:
    capability = plan.capability

    async def run(arguments: dict[str, Any]) -> str:
        result = await runner.call(plan, arguments, approve)
        on_result(result)
        if result.error:
            # One run's budget or browser is not the whole task's, so their codes must not end it.
            code = "RUN_FAILED" if result.error.code in FATAL else result.error.code
            raise Stop(code, catalogue.for_a_model(result))
        return catalogue.for_a_model(result)

    schema, read_only = catalogue.input_schema(capability, runner.takes_keys), not capability.write_steps
    return Tool(capability.name, catalogue.description(capability), schema, run, read_only)
