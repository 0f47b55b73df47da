"""Capabilities as tools for the harness."""

from collections.abc import Callable
from typing import Any

from byrote.capability.library import Plan
from byrote.capability.result import Result
from byrote.errors import Stop
from byrote.guard.gate import Approver
from byrote.harness import FATAL, Tool
from byrote.service import catalogue
from byrote.service.runner import Runner


def tool_of(plan: Plan, runner: Runner, approve: Approver, on_result: Callable[[Result], None]) -> Tool:
    capability = plan.capability

    async def run(arguments: dict[str, Any]) -> str:
        if runner.workspace.library.approved(capability.name).digest != plan.digest:
            raise Stop("NOT_APPROVED", f"{capability.name} has changed since this task began. Start again.")
        result = await runner.run(plan, arguments, approve)
        runner.answered(result)
        on_result(result)
        if result.error:
            # One run's budget or browser is not the whole task's, so their codes must not end it.
            code = "RUN_FAILED" if result.error.code in FATAL else result.error.code
            raise Stop(code, catalogue.for_a_model(result))
        return catalogue.for_a_model(result)

    schema, read_only = catalogue.input_schema(capability), not capability.write_steps
    return Tool(capability.name, catalogue.description(capability), schema, run, read_only)
