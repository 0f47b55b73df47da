"""From a caller's inputs to a result: checks, the ledger, approval, the run and its evidence."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from byrote.capability.bindings import as_text, bind, checked_inputs
from byrote.capability.library import Plan
from byrote.capability.result import Result
from byrote.capability.steps import ReadBack
from byrote.errors import ByroteError, SetupError, Stop
from byrote.evidence import RunStore
from byrote.locate.template import fill, names_in
from byrote.replay.engines import FINAL, BackOff
from byrote.replay.job import Job, Options
from byrote.replay.looking import sight
from byrote.replay.read_back import Sighting
from byrote.replay.report import Answered, Report
from byrote.replay.results import log_result, repeated_result, result_of
from byrote.replay.run import run
from byrote.replay.visit import Visit
from byrote.session.pool import Pool
from byrote.session.witness import NOBODY, Witness
from byrote.store import has_database
from byrote.surfaces.seam import Connection, Surface

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim
    from byrote.ledger.ledger import Ledger

__all__ = ["Call", "Options", "Replayer"]
T = TypeVar("T")


class Replayer:
    """What runs share: warm sessions, the ledger and the evidence store."""

    def __init__(self, state_dir: Path, pool: Pool, runs: RunStore) -> None:
        self.state_dir = state_dir
        self.pool = pool
        self.runs = runs

    @cached_property
    def ledger(self) -> "Ledger":
        from byrote.ledger.ledger import Ledger  # slow to import, and reads never need it

        return Ledger(self.state_dir)

    @property
    def has_ledger(self) -> bool:
        return has_database(self.state_dir)

    def close(self) -> None:
        if "ledger" in self.__dict__:
            self.ledger.close()

    def call(self, plan: Plan, inputs: Mapping[str, object], options: Options) -> "Call":
        """Raises for bad inputs or a missing secret, before anything opens."""
        return Call(self, Job(plan, checked_inputs(plan.capability, inputs), options, self.state_dir))


class Call:
    def __init__(self, replayer: Replayer, job: Job) -> None:
        self._replayer = replayer
        self._job = job
        self.context, self.redactor = job.context, job.redactor
        self.witness: Witness | None = None  # with one, the direct engine takes its careful form

    @cached_property
    def report(self) -> Report:
        plan = self._job.plan
        outputs = (o for each in (plan, *plan.callees.values()) for o in each.capability.outputs.values())
        kind, discreet = self._job.options.kind, any(output.sensitive for output in outputs)
        start = self._job.options.log or self._replayer.runs.start
        log = start(kind, plan.capability.name, self.redactor, discreet)
        return Report(log, self._job.options.on_step)

    @property
    def identity(self) -> str:
        """What an approval of exactly this write is bound to."""
        from byrote.replay.admission import identity_of

        return identity_of(self._job, self._replayer.ledger, exact=True)

    async def result(self) -> Result:
        job, log = self._job, self.report.log
        capability, options = job.plan.capability, job.options
        log.event(
            "inputs", values=job.inputs, version=capability.version, engine=job.engine, url=job.site.url
        )
        try:
            job.site.rules.check_inputs(job.inputs)
            job.bind_inputs()
            if capability.write_steps and not options.dry_run:
                return await self._written()
            return await self._ran(None)
        except Stop as stop:
            return self._ended(stop)
        except ByroteError as error:
            self._ended(error)
            raise
        except asyncio.CancelledError:
            self._ended(Stop("CANCELLED", "The run was interrupted."))
            raise
        finally:
            log.flush()

    async def _written(self) -> Result:
        from byrote.ledger.claim import Repeat
        from byrote.replay.admission import admit, require_approval

        job, ledger = self._job, self._replayer.ledger
        claim = await admit(job, ledger, self.report, self.sight)
        if isinstance(claim, Repeat):
            result = repeated_result(job, self.report, claim)
            self.report.log.finish(result.status, note=f"The result of run {claim.run_id}, repeated.")
            return result
        try:
            await require_approval(job, ledger)
            job.renew_budget()
            result = await self._ran(claim)
            with suppress(SetupError):  # each write is on record already; this only keeps the outputs
                claim.finish(result.model_dump(mode="json"))
            return result
        finally:
            claim.release()

    async def _ran(self, claim: "Claim | None") -> Result:
        try:
            await self._run_callees()
            if not await self._ran_direct(claim):
                await self._on_session(lambda visit: run(self._with_rescue(visit), claim))
        except (Stop, Answered) as ending:
            return self._ended(ending)
        except ByroteError as error:
            if set(self.report.writes.values()) <= {"not_made"}:
                raise
            return self._ended(error)  # an exception could not say that something was written
        return self._ended(None)

    async def _ran_direct(self, claim: "Claim | None") -> bool:
        """Run without a browser, where that has been earned. False if the browser must do it."""
        job, report = self._job, self.report
        if job.standing is None or self._replayer.pool.headed:
            return False
        if job.options.helper and job.plan.capability.write_steps:  # a person may have to look into it
            return False
        if (back_off := BackOff(job.plan, job.site)).is_on:
            return False
        from byrote.replay.vetting import Vetting

        in_browser, called = job.options, dict(report.outputs)
        job.options = replace(in_browser, engine="direct")
        self.witness = Vetting(job.plan, job.standing, job.context)
        try:
            await self._on_session(lambda visit: run(visit, claim))
        except Answered:
            back_off.clear()
            raise
        except Stop as stop:
            if report.writes or stop.code in FINAL:
                raise
            back_off.missed()
            report.start_over(called, f"{stop.message} Moved to the browser.")
            job.options, self.witness = in_browser, None
            job.renew_budget()
            return False
        back_off.clear()
        return True

    def _with_rescue(self, visit: Visit) -> Visit:
        if helper := self._job.options.helper:
            from byrote.replay.rescue import Rescue

            replayer = self._replayer
            visit.rescue = Rescue(visit, helper, replayer.pool.opener("browser"), lambda: replayer.ledger)
        return visit

    def _ended(self, ending: ByroteError | Answered | None) -> Result:
        result = result_of(self._job, self.report, ending)
        log_result(self._job, self.report, result)
        return result

    async def sight(self, read_back: ReadBack) -> Sighting | None:
        """Take a read-back alone."""
        try:
            self._job.bind_inputs()
            await self._run_callees()
            return await self._on_session(lambda visit: sight(visit, read_back, self.context))
        except (Stop, Answered):
            return None

    async def _on_session(self, work: Callable[[Visit], Awaitable[T]]) -> T:
        job, pool, engine = self._job, self._replayer.pool, self._job.options.engine
        kind = "auto" if engine == "direct" and self.witness else engine

        async def opener(connection: Connection) -> Surface:
            """A write that direct leaves in doubt gets its second look in the browser."""
            if kind == "auto" and self.report.writes:
                job.options = replace(job.options, engine="browser")
                return await pool.opener("browser")(connection)
            return await pool.opener(kind)(connection)

        async with pool.lend(
            job.site, kind, job.credentials, job.redactor, job.meter.seconds_left
        ) as session:
            session.witness = self.witness or NOBODY
            session.witness.borrowed(session)
            visit = Visit(job, self.report, session, opener)
            try:
                value = await _witnessed(work, visit)
            except (Stop, Answered) as ending:
                if ending.code == "SIGN_IN_FAILED":
                    pool.refuse(job.site, job.credentials)
                await visit.sign_out()
                raise
            except asyncio.CancelledError:
                session.last_task = None
                raise
            finally:
                if job.options.engine != engine:  # it no longer belongs with the direct sessions
                    session.last_task = None
            await visit.sign_out()
            return value

    async def _run_callees(self) -> None:
        job = self._job
        plan, values = job.plan, dict(job.inputs)
        for call in plan.capability.calls:
            callee = plan.callees[call.capability]
            given = {
                n: fill(t, values.get) for n, t in call.inputs.items() if values.keys() >= set(names_in(t))
            }
            options = replace(job.options, url=None, on_step=None)
            if job.is_auto or self.witness:
                options = replace(options, engine="auto")
            if callee.profile.name == plan.profile.name:
                options = replace(options, url=job.site.url, tenant=None)
            called = self._replayer.call(callee, given, options)
            called.redactor.inherit(self.redactor)
            result = await called.result()
            if result.outcome:
                raise Answered(result.outcome.code, result.outcome.message)
            if result.error:
                raise Stop(result.error.code, f"In {call.capability}: {result.error.message}")
            for name, value in result.outputs.items():
                output = callee.capability.outputs[name]
                if name in plan.capability.outputs:
                    self.report.outputs[name] = value
                if output.type != "table" and name not in values and value != "":
                    values[name] = as_text(value)
                    job.context.values[name] = bind(output.type, values[name], job.formats)


async def _witnessed(work: Callable[[Visit], Awaitable[T]], visit: Visit) -> T:
    try:
        return await work(visit)
    except Answered as answer:
        visit.session.witness.answering(answer.code, answer.message)
        raise
    except Stop:
        visit.session.witness.stopping()
        raise
