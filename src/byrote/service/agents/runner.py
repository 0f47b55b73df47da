"""Runs capabilities for a caller that is not trusted, and that may go away before the answer."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from byrote.capability.library import Plan
from byrote.capability.result import Result, StepReport
from byrote.errors import Stop, UsageError
from byrote.evidence import RunLog
from byrote.guard.gate import Approver
from byrote.guard.private import private_dir, write_private
from byrote.guard.redact import Redactor
from byrote.replay.replayer import Call, Options
from byrote.service.agents.catalogue import UPLOADS, approved_plans, split_key
from byrote.workspace.asynchronous import AsyncWorkspace
from byrote.workspace.folder import STATE


class Runs(Protocol):
    """Where a model's calls go: to this process's own sessions, or to a service's queues."""

    takes_keys: bool  # whether the model may give idempotency keys

    def plans(self) -> dict[str, Plan]: ...

    async def call(self, plan: Plan, arguments: Mapping[str, Any], approve: Approver) -> Result: ...

    def open_record(self, redactor: Redactor, discreet: bool) -> RunLog: ...

    async def finish_writes(self) -> None: ...


class Runner:
    takes_keys = True

    def __init__(self, workspace: AsyncWorkspace, options: Options) -> None:
        """`options` are the operator's. A caller chooses no tenant, address or engine."""
        self.workspace = workspace
        self.options = options
        self._unanswered = workspace.root / STATE / "unanswered"
        self._writing: set[asyncio.Task[Result]] = set()

    def plans(self) -> dict[str, Plan]:
        return approved_plans(self.workspace.library)

    async def call(self, plan: Plan, arguments: Mapping[str, Any], approve: Approver) -> Result:
        """For a caller in this process, which cannot miss the answer."""
        name = plan.capability.name
        if self.workspace.library.approved(name).digest != plan.digest:
            raise Stop("NOT_APPROVED", f"{name} has changed since this task began. Start again.")
        self.answered(result := await self.run(plan, arguments, approve))
        return result

    def open_record(self, redactor: Redactor, discreet: bool) -> RunLog:
        return self.workspace.runs.start("agent", "agent", redactor, discreet)

    async def run(
        self,
        plan: Plan,
        arguments: Mapping[str, Any],
        approve: Approver,
        on_step: Callable[[StepReport], None] | None = None,
    ) -> Result:
        """Cancelling ends the run, unless its write has left. Call `answered` once the caller has it."""
        inputs, key = split_key(plan.capability, arguments)
        for name, spec in plan.capability.inputs.items():
            if spec.type == "file" and inputs.get(name):
                inputs[name] = self._upload(name, str(inputs[name]))
        options = replace(self.options, key=key, approve=approve, on_step=on_step)
        call = self.workspace.replayer.call(plan, inputs, options)
        if not plan.capability.write_steps:
            return await call.result()
        writing = asyncio.create_task(self._write(call))
        self._writing.add(writing)
        writing.add_done_callback(self._writing.discard)
        try:
            return await asyncio.shield(writing)
        finally:
            if not call.report.writes:
                writing.cancel()

    def answered(self, result: Result) -> None:
        """From now on the same call is a repeat, not a retry."""
        if result.writes:
            (self._unanswered / result.run_id).unlink(missing_ok=True)

    async def finish_writes(self) -> None:
        await asyncio.gather(*self._writing, return_exceptions=True)

    async def _write(self, call: Call) -> Result:
        """A made write's result is kept until it is answered, so a retry with no key can be given it."""
        result = await call.result()
        if result.status == "success":
            with suppress(OSError):  # a full disk must not hide that the write was made
                write_private(
                    private_dir(self._unanswered) / result.run_id, result.model_dump_json().encode()
                )
        elif result.error and result.error.code == "DUPLICATE":
            for kept in self._unanswered.glob("[0-9]*"):
                if kept.name in result.error.message:  # which names the earlier run
                    with suppress(FileNotFoundError):
                        return Result.model_validate_json(kept.read_bytes())
        return result

    def _upload(self, name: str, given: str) -> Path:
        """Or a caller could have any file on this machine sent to the app."""
        folder = (self.workspace.root / UPLOADS).resolve()
        if not (given.isprintable() and (path := (folder / given).resolve()).is_relative_to(folder)):
            raise UsageError("BAD_INPUT", f"Input {name!r} must name a file in {folder}.")
        return path
