"""From a caller's inputs to a result: checks, approval, the ledger, the run and its evidence."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from byrote.capability.bindings import as_text, bind, checked_inputs, layered
from byrote.capability.library import Plan
from byrote.capability.result import Error, Result, Said, Status, WriteEffect, WriteReport
from byrote.capability.steps import ReadBack
from byrote.capability.values import identity_form
from byrote.errors import Stop
from byrote.evidence import RunKind, RunStore
from byrote.guard.budget import Meter
from byrote.guard.redact import Redactor
from byrote.locate.template import Context, fill, names_in
from byrote.replay.race import GRACE
from byrote.replay.read_back import Sighting, judge
from byrote.replay.report import Answered, Report
from byrote.replay.run import Run
from byrote.replay.writing import Uncertain, Writer
from byrote.session.pool import Engine, Pool
from byrote.session.site import Site, place_of

if TYPE_CHECKING:
    from byrote.ledger.claim import Claim, Repeat, Unsettled
    from byrote.ledger.ledger import Ledger

Approver = Callable[[Plan, dict[str, str]], bool]


@dataclass(frozen=True)
class Options:
    engine: Engine = "browser"
    tenant: str | None = None
    url: str | None = None
    key: str | None = None
    approve: bool | Approver = False
    dry_run: bool = False
    budget: Mapping[str, str] = field(default_factory=dict)
    kind: RunKind = "replay"
    grace: float = GRACE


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
        return (self.state_dir / "ledger.key").exists()

    def close(self) -> None:
        if "ledger" in self.__dict__:
            self.ledger.close()

    def call(self, plan: Plan, inputs: Mapping[str, object], options: Options) -> "Call":
        """Raises for bad inputs or a missing secret, before anything opens."""
        return Call(self, plan, checked_inputs(plan.capability, inputs), options)


class Call:
    def __init__(self, replayer: Replayer, plan: Plan, inputs: dict[str, str], options: Options) -> None:
        capability, profile = plan.capability, plan.profile
        self._replayer, self._plan, self._inputs, self._options = replayer, plan, inputs, options
        self._site = Site.of(profile, replayer.state_dir, options.tenant, options.url, capability.start)
        self._meter = Meter(profile.budget.overridden(options.budget) if options.budget else profile.budget)
        self._formats = layered(self._site.tenant.formats, profile.formats, capability.formats)
        self.context = Context({}, self._site.url, self._site.tenant.wording)
        self.redactor, secrets = self._site.redactor(plan.secrets)
        signing = (inputs.get(name, "") for step in profile.sign_in for name in step.names)
        self._credentials = (*secrets, *signing)
        for name, value in inputs.items():
            if capability.inputs[name].sensitive:
                _hide(self.redactor, capability.inputs[name].type, value, self._formats)
        self._started = monotonic()

    @cached_property
    def report(self) -> Report:
        return Report(
            self._replayer.runs.start(self._options.kind, self._plan.capability.name, self.redactor)
        )

    @cached_property
    def identity(self) -> str:
        types = {name: spec.type for name, spec in self._plan.capability.inputs.items()}
        forms = {name: _identity_form(types[name], value) for name, value in self._inputs.items()}
        return self._replayer.ledger.identity(place_of(self._site.url), self._plan.capability.name, forms)

    async def result(self) -> Result:
        capability, options = self._plan.capability, self._options
        self.report.log.event(
            "inputs",
            values=self._inputs,
            version=capability.version,
            engine=options.engine,
            url=self._site.url,
        )
        claim = None
        try:
            try:
                self._site.rules.check_inputs(self._inputs)
                self._bind_inputs()
                if capability.write_steps and not options.dry_run:
                    held = await self._claim()
                    if isinstance(held, Result):
                        self.report.log.finish(
                            held.status, note=f"The result of run {held.run_id}, repeated."
                        )
                        return held
                    claim = held
                    self._require_approval()
                await self._run_callees()
                await self._on_session(lambda run: self._go(run, claim))
                result = self._ended(None)
            except (Stop, Answered) as ending:
                result = self._ended(ending)
            if claim:
                claim.finish(result.model_dump(mode="json"))
            return result
        finally:
            if claim:
                claim.release()
            self.report.log.flush()

    def _bind_inputs(self) -> None:
        for name, value in self._inputs.items():
            self.context.values[name] = bind(self._plan.capability.inputs[name].type, value, self._formats)

    async def sight(self, read_back: ReadBack) -> Sighting | None:
        """Take a read-back alone."""
        seen: list[Sighting] = []

        async def look(run: Run) -> None:
            seen.append(await run.sight(read_back))

        with suppress(Stop, Answered):
            self._bind_inputs()
            await self._run_callees()
            await self._on_session(look)
        return next(iter(seen), None)

    async def _go(self, run: Run, claim: "Claim | None") -> None:
        if claim:
            run.writer = Writer(claim, self.report, run.sight)
        await run.go()

    async def _on_session(self, work: Callable[[Run], Awaitable[None]]) -> None:
        pool, site, engine = self._replayer.pool, self._site, self._options.engine
        async with pool.lend(
            site, engine, self._credentials, self.redactor, self._meter.seconds_left
        ) as session:
            run = Run(
                session, pool.opener(engine), self._plan, self.context, self._formats, self._meter, self.report,
                self._options.grace,
            )  # fmt: skip
            try:
                await work(run)
            except Answered:
                await run.close_account()
                raise
            except Stop as stop:
                if stop.code == "SIGN_IN_FAILED":
                    pool.refuse(site, self._credentials)
                await run.close_account()
                raise
            await run.close_account()

    async def _run_callees(self) -> None:
        values = dict(self._inputs)
        for call in self._plan.capability.calls:
            callee = self._plan.callees[call.capability]
            given = {
                n: fill(t, values.get) for n, t in call.inputs.items() if values.keys() >= set(names_in(t))
            }
            same_app = callee.profile.name == self._plan.profile.name
            place = {"url": self._site.url, "tenant": None} if same_app else {"url": None}
            result = await self._replayer.call(callee, given, replace(self._options, **place)).result()
            if result.outcome:
                raise Answered(result.outcome.code, result.outcome.message)
            if result.error:
                raise Stop(result.error.code, f"In {call.capability}: {result.error.message}")
            for name, value in result.outputs.items():
                output = callee.capability.outputs[name]
                if name in self._plan.capability.outputs:
                    self.report.outputs[name] = value
                if output.type != "table" and name not in values and value != "":
                    values[name] = as_text(value)
                    self.context.values[name] = bind(output.type, values[name], self._formats)

    def _require_approval(self) -> None:
        approve, name = self._options.approve, self._plan.capability.name
        if approve is True or self._site.rules.approves(name, self._inputs):
            return
        if self._replayer.ledger.use_approval(self.identity, self._plan.digest):
            return
        if not (approve and approve(self._plan, self._inputs)):
            raise Stop(
                "APPROVAL_NEEDED",
                f"{name} writes, and this write is not approved. Pass --yes, or have a person run "
                f"`byrote allow {name}` with the same inputs.",
            )

    async def _claim(self) -> "Claim | Result":
        from byrote.ledger.claim import Busy, Repeat, Unsettled

        window = timedelta(hours=self._site.rules.policy.duplicate_hours)
        while True:
            answer = self._replayer.ledger.claim(
                self.identity,
                capability=self._plan.capability.name,
                run_id=self.report.log.run_id,
                key=self._options.key,
                window=window,
            )
            if isinstance(answer, Repeat):
                return self._repeated(answer)
            if isinstance(answer, Unsettled):
                await self._settle_earlier(answer)
            elif not isinstance(answer, Busy):
                return answer
            elif not self._meter.seconds_left:
                raise Uncertain("BUSY", f"Run {answer.run_id} is still making this write. Ask again later.")
            else:
                await asyncio.sleep(0.05)  # the holder is another process, which cannot wake us

    async def _settle_earlier(self, earlier: "Unsettled") -> None:
        """Read-back can prove that an earlier run's write was made, but never that it will not yet land."""
        doubtful = [number for number, state in earlier.states.items() if state == "uncertain"]
        steps = self._plan.capability.write_steps

        try:
            for number in list(doubtful):
                read_back, before = (
                    number in steps and steps[number].read_back,
                    earlier.notes.get(str(number)),
                )
                after = await self.sight(read_back) if read_back and before else None
                if read_back and before and after and judge(read_back, before, after, self.context) == "made":
                    earlier.claim.settle(number, "made")
                    doubtful.remove(number)
                    self.report.recovered("read_back", f"The record shows the write of run {earlier.run_id}.")
        finally:
            earlier.claim.release()
        if doubtful:
            self.report.writes = dict.fromkeys(doubtful, "uncertain")
            raise Uncertain(
                "UNSETTLED",
                f"Run {earlier.run_id} may have made this write, so it is not sent again. Look in the app, "
                f"then run `byrote runs resolve {earlier.run_id} --made` or `--not-made`.",
            )

    def _repeated(self, repeat: "Repeat") -> Result:
        if repeat.result is not None:
            return Result.model_validate(repeat.result)
        capability = self._plan.capability
        made: WriteEffect = "verified" if self.report.recoveries else "seen"
        self.report.writes = {
            n: made if repeat.states.get(n) == "made" else "not_made" for n in capability.write_steps
        }
        self.report.outputs = dict.fromkeys(capability.outputs)
        partial = Stop("PARTIAL", f"Run {repeat.run_id} made only some of its writes.")
        result = self._result(partial if "not_made" in self.report.writes.values() else None)
        return result.model_copy(update={"run_id": repeat.run_id})

    def _ended(self, ending: Stop | Answered | None) -> Result:
        result = self._result(ending)
        for name, output in self._plan.capability.outputs.items():
            if output.sensitive and name in self.report.outputs:
                self.redactor.add_sensitive(as_text(self.report.outputs[name]))
        logged = {
            n: "***" if self._plan.capability.outputs[n].sensitive else v for n, v in result.outputs.items()
        }
        self.report.log.finish(
            result.status,
            outputs=logged,
            outcome=result.outcome and result.outcome.model_dump(),
            error=result.error and result.error.model_dump(),
        )
        return result

    def _result(self, ending: Stop | Answered | None) -> Result:
        report, capability, mask = self.report, self._plan.capability, self.redactor.secrets
        status: Status = "success"
        fields: dict[str, Any] = {}
        if ending is None:
            fields["outputs"] = report.outputs
        elif isinstance(ending, Answered):
            status, fields["outcome"] = "outcome", Said(code=ending.code, message=mask(ending.message))
        else:
            doubtful = isinstance(ending, Uncertain) or "uncertain" in report.writes.values()
            status, message = "uncertain" if doubtful else "failure", ending.message
            if doubtful and "runs resolve" not in message and ending.code != "BUSY":
                message += f" Look in the app, then run `byrote runs resolve {report.log.run_id}`."
            fields["error"] = Error(code=ending.code, message=mask(message), step=report.at_step)
        effects = dict.fromkeys(capability.write_steps, "not_made") | report.writes
        return Result(
            status=status,
            run_id=report.log.run_id,
            capability=capability.name,
            version=capability.version,
            engine=self._options.engine,
            steps=report.steps,
            recoveries=[r.model_copy(update={"message": mask(r.message)}) for r in report.recoveries],
            writes=[WriteReport(step=number, effect=effect) for number, effect in effects.items()],
            dry_run=self._options.dry_run and bool(capability.write_steps),
            ms=round((monotonic() - self._started) * 1000, 1),
            **fields,
        )


def _identity_form(kind: Any, value: str) -> str:
    """Spellings that an app would take for the same write are the same write."""
    if kind == "file":
        import hashlib

        return hashlib.sha256(Path(value).read_bytes()).hexdigest()
    return " ".join(value.casefold().split()) if kind == "string" else identity_form(kind, value)


def _hide(redactor: Redactor, kind: Any, value: str, formats: Any) -> None:
    for spelling in (value, *bind(kind, value, formats).spellings):
        redactor.add_sensitive(spelling)
