"""One worker's go at one run: the replay, and what it tells the other processes meanwhile."""

import asyncio
import base64
import shutil
import tempfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from byrote.capability.library import Plan
from byrote.capability.result import Result, StepReport
from byrote.errors import ByroteError, SetupError, Stop
from byrote.evidence import RunKind, RunLog
from byrote.evidence.artifacts import file_name, record_name
from byrote.evidence.runs import new_run_id
from byrote.guard.gate import ApprovalRequest
from byrote.guard.redact import Redactor
from byrote.replay.job import Job
from byrote.replay.replayer import Call, Options
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.relay import Relay
from byrote.service.fleet.run import Need, Run, phase
from byrote.service.log import log
from byrote.teach.assisting import Assistant

_UNAPPROVED = "AWAITS_APPROVAL"
_PASSING = ("DATABASE", "CLAIM_LOST")  # the worker's trouble, not the run's
_MOST_ATTEMPTS = 10
_REPORT_EVERY = 0.25  # seconds


class Attempt:
    def __init__(self, hub: Hub, run: Run) -> None:
        self.hub, self.run = hub, run
        self._phases = [*run.phases, phase("running", f"attempt {run.attempt}" * (run.attempt > run.round))]
        self._need: Need | None = None
        self._told = 0  # how many of the phases are stored
        self._records: dict[str, bytes] = {}
        self._unsaved: dict[str, bytes] = {}
        self._call: Call | None = None
        self._inherits_write = False
        self._stop: Stop | None = None
        self._relay = Relay(hub, run, self.waits_for)

    @property
    def has_written(self) -> bool:
        """If so it is seen through, since only then can its caller be told what happened."""
        return self._inherits_write or bool(self._call and self._call.report.writes)

    def abandon(self) -> None:
        """Leave the run to another worker."""
        self._stop = self._stop or Stop("CLAIM_LOST", "The worker is stopping.")

    def waits_for(self, need: Need | None) -> None:
        self._need = need
        self._phases.append(phase("waiting", f"for {need}") if need else phase("running"))

    async def make(self) -> bool:
        """True once the run has ended, or has been left to wait for approval."""
        hub, run = self.hub, self.run
        self._inherits_write = run.attempt > run.round and await self._may_have_written()
        result = await self._result()
        code = result.error and result.error.code
        if code in _PASSING and run.attempt < _MOST_ATTEMPTS:
            return False
        if code == _UNAPPROVED:
            self.waits_for("approval")
            await asyncio.to_thread(hub.runs.report, run, self._phases, "approval", {})
            return not await asyncio.to_thread(hub.runs.is_due, run.id, run.round)
        if result.status == "uncertain":
            earlier = self._call and self._call.report.unsettled_run
            doubt = earlier or (run.id if await self._may_have_written() else None)
            await asyncio.to_thread(hub.runs.note, run.id, doubt=doubt)
        return await asyncio.to_thread(hub.runs.finish, run, result, self._phases, self._unsaved)

    async def _result(self) -> Result:
        run, cause = self.run, None
        if run.attempt > _MOST_ATTEMPTS:
            cause = Stop("WORKER_LOST", f"{_MOST_ATTEMPTS} workers stopped during this run. See their logs.")
        elif run.cancelled and not self.has_written:
            cause = await asyncio.to_thread(self.hub.runs.objection, run)
        if cause is None:
            replay = await self._supervised()
            error = self._stop if replay.cancelled() else replay.exception()
            if error is None:
                return replay.result().model_copy(update={"run_id": run.id})
            if not isinstance(error, ByroteError):
                log.error("Run %s broke.", run.id, exc_info=error)
                error = Stop("INTERNAL", "byrote itself failed. The worker's log has the details.")
            return await self._stopped(error)
        return await self._stopped(cause)

    async def _stopped(self, error: ByroteError) -> Result:
        if not await self._may_have_written():
            return self.run.stopped(error)
        doubt = Stop(error.code, f"{error.message} The write may have been made. Look in the app.")
        return self.run.stopped(doubt, "uncertain")

    async def _may_have_written(self) -> bool:
        return await asyncio.to_thread(self.hub.ledger.may_have_written, None, self.run.id)

    async def _supervised(self) -> asyncio.Task[Result]:
        """The replay, once it is done."""
        hub, run, replay = self.hub, self.run, asyncio.create_task(self._replay())
        with hub.signals.watch(f"cancel {run.id}") as watch:
            replay.add_done_callback(watch.wake)
            while True:
                await watch.wait(_REPORT_EVERY)
                if replay.done():
                    return replay
                with suppress(SetupError):  # the replay needs no database until it writes
                    await self._report()
                    self._stop = self._stop or await asyncio.to_thread(hub.runs.objection, run)
                if self._stop and self._relay.has_lent:  # a person may have written by hand
                    self._relay.interrupt(self._stop)
                elif self._stop and not self.has_written and not replay.cancelling():
                    replay.cancel()

    async def _report(self) -> None:
        phases, unsaved = list(self._phases), dict(self._unsaved)
        if len(phases) > self._told or unsaved:
            await asyncio.to_thread(self.hub.runs.report, self.run, phases, self._need, unsaved)
            self._told = len(phases)
            self._unsaved = {name: now for name, now in self._unsaved.items() if now is not unsaved.get(name)}

    async def _replay(self) -> Result:
        run, order = self.run, self.run.order
        plan = self.hub.revisions.open(run.revision).library.approved(run.capability)
        await self.hub.queues.turn(plan.profile.name, plan.profile.pace)
        assistant = Assistant(self._relay)
        options = Options(
            order.engine,
            order.tenant,
            key=run.key,
            approve=self._approved,
            dry_run=order.dry_run,
            helper=assistant if order.handoff else None,
            on_step=self._stepped,
            log=self._open_record,
            settling="settle it in the inbox, or by POST /v1/runs/{run_id}/resolve",
            veto=lambda: self.hub.runs.objection(run),
        )
        with ExitStack() as stack:
            stack.callback(self._delete_downloads)
            inputs = dict(order.inputs)
            for name, content in order.files.items():
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=self.hub.database.state_dir))
                (path := Path(folder, order.inputs[name])).write_bytes(base64.b64decode(content))
                inputs[name] = str(path)
            replayer = self.hub.workspace.replayer
            self._call = Call(replayer, Job(plan, inputs, options, replayer.state_dir))
            result = self._with_files_kept(plan, await self._call.result())
        return await self._relay.concluded(assistant, result)

    def _approved(self, _: ApprovalRequest) -> bool:
        if self.run.approved_by is None:
            raise Stop(_UNAPPROVED, "The write waits for approval.")
        return True

    def _stepped(self, step: StepReport) -> None:
        self._phases.append(phase("step", step.text, step.step))

    def _open_record(self, kind: RunKind, name: str, redactor: Redactor, discreet: bool) -> RunLog:
        """The first is the run's own. Any others are of the capabilities that it calls."""
        id = new_run_id(name) if self._records else self.run.id
        self._records[artifact := record_name(self.run.attempt, len(self._records), id)] = b""
        return RunLog(id, partial(self._record, artifact), kind, name, redactor, discreet)

    def _record(self, artifact: str, lines: bytes, replace: bool) -> None:
        self._records[artifact] = self._unsaved[artifact] = (
            lines if replace else self._records[artifact] + lines
        )

    def _delete_downloads(self) -> None:
        """However the run ends, since on disk they are not encrypted."""
        for record in self._records:
            shutil.rmtree(self.hub.database.state_dir / "downloads" / record.split()[-1], ignore_errors=True)

    def _with_files_kept(self, plan: Plan, result: Result) -> Result:
        """A download moves from this machine's disk to the database, and its output becomes an address."""
        outputs, downloads = dict(result.outputs), self.hub.database.state_dir / "downloads"
        for name, output in plan.capability.outputs.items():
            if output.type == "file" and outputs.get(name):
                path, outputs[name] = Path(outputs[name]), None
                if path.is_relative_to(downloads) and path.exists():  # not if an earlier attempt fetched it
                    self._unsaved[file_name(name, path.name)] = path.read_bytes()
                    outputs[name] = f"/v1/runs/{self.run.id}/files/{name}"
        return result.model_copy(update={"outputs": outputs})
