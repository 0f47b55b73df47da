"""A workspace: its capabilities, its runs, and the warm sessions that replay them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack, cast

from byrote.capability.files import difference
from byrote.capability.library import Library, Plan
from byrote.capability.result import Error, Result
from byrote.errors import Stop, UsageError
from byrote.evidence import RunStore
from byrote.guard.gate import Approver
from byrote.replay.replayer import Options, Replayer
from byrote.session.pool import EngineChoice as EngineChoice
from byrote.session.pool import Pool
from byrote.workspace.folder import STATE, workspace_root
from byrote.workspace.operators import HandoffChoice, Operators

if TYPE_CHECKING:
    from byrote.batch.run import Manner, Summary
    from byrote.evidence.artifacts import Artifacts
    from byrote.ledger.ledger import UnsettledWrite
    from byrote.teach.explore.chart import Chart
    from byrote.teach.saving import Saved
    from byrote.workspace.mapping import Survey
    from byrote.workspace.teaching import AsyncDrive, Discovery, Setting
    from byrote.workspace.upkeep import Check, Repaired


def engine_for(choice: str) -> EngineChoice:
    if choice not in ("auto", "browser", "direct"):
        raise UsageError("BAD_USAGE", f"There is no engine {choice!r}. Use auto, browser or direct.")
    return cast(EngineChoice, choice)


class AsyncWorkspace:
    def __init__(
        self, path: str | Path | None = None, *, headed: bool = False, keep_days: int | None = None
    ) -> None:
        self.root = workspace_root(path)
        self.library = Library(self.root)
        self.runs = RunStore(self.root / STATE / "runs", keep_days, self._served_records)
        self.replayer = Replayer(self.root / STATE, Pool(headed), self.runs)
        self.drives: list[AsyncDrive] = []
        self.operators = Operators()

    def _served_records(self) -> "Artifacts | None":
        if not self.replayer.has_ledger:
            return None
        from byrote.evidence.artifacts import Artifacts

        return Artifacts(self.replayer.ledger.database)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for drive in list(self.drives):
            await drive.stop()
        await self.operators.close()
        await self.replayer.pool.close()
        self.replayer.close()
        self.runs.prune()

    async def replay(
        self,
        name: str,
        inputs: Mapping[str, object] | None = None,
        engine: EngineChoice = "auto",
        *,
        tenant: str | None = None,
        url: str | None = None,
        key: str | None = None,
        yes: bool | Approver = False,
        dry_run: bool = False,
        budget: Mapping[str, str] | None = None,
        handoff: HandoffChoice = "none",
    ) -> Result:
        """Run the newest approved version. Bad inputs raise `UsageError`; all else is in the result.

        `yes` approves this run's write, or is a function that is asked. `key` is an idempotency key.
        `handoff` is who takes over if the run is stuck.
        """
        options = Options(engine_for(engine), tenant, url, key, yes, dry_run, budget or {})
        try:
            plan = self.library.approved(name)
        except Stop as stop:
            error = Error(code=stop.code, message=stop.message)
            version = self.library.versions(name)[-1]
            return Result(
                status="failure", run_id="", capability=name, version=version, engine="none", error=error
            )
        if (operator := self.operators.chosen(handoff)) is None:
            return await self.replayer.call(plan, inputs or {}, options).result()
        from byrote.teach.assisting import Assistant
        from byrote.teach.lessons import keep_in

        assistant = Assistant(operator)
        result = await self.replayer.call(plan, inputs or {}, replace(options, helper=assistant)).result()
        return assistant.concluded(result, partial(keep_in, self.library))

    async def batch(
        self,
        name: str,
        rows: str | Path,
        out: str | Path,
        engine: EngineChoice = "auto",
        *,
        tenant: str | None = None,
        url: str | None = None,
        key: str | None = None,
        dry_run: bool = False,
        **manner: "Unpack[Manner]",
    ) -> "Summary":
        """Run a capability for each row of a CSV, xlsx or JSON Lines file, and write the results to `out`.

        No row's write is made twice, however often the batch is run, until it is given a new `key`.
        """
        from byrote.batch.run import run_batch

        options = Options(engine_for(engine), tenant, url, key, dry_run=dry_run)
        return await run_batch(
            self.replayer, self.library.approved(name), Path(rows), Path(out), options, manner
        )

    async def drive(
        self, url: str, params: Mapping[str, object] | None = None, **setting: "Unpack[Setting]"
    ) -> "AsyncDrive":
        """Open an app to teach a task in it. A key of `params` is `name` or `name:type`."""
        from byrote.workspace.teaching import start_drive

        return await start_drive(self, url, params or {}, setting)

    async def discover(
        self,
        name: str,
        url: str,
        goal: str,
        params: Mapping[str, object] | None = None,
        **how: "Unpack[Discovery]",
    ) -> "Saved":
        """Have a model teach a task or, given `expect`, the explorer."""
        from byrote.workspace.teaching import discover

        return await discover(self, name, url, goal, params or {}, how)

    async def record(
        self,
        name: str,
        url: str,
        params: Mapping[str, object] | None = None,
        *,
        handoff: HandoffChoice = "console",
        also: Mapping[str, str] | None = None,
        **setting: "Unpack[Setting]",
    ) -> "Saved":
        """Have a person teach a task by doing it. Returns once they have saved it."""
        from byrote.workspace.teaching import record

        return await record(self, name, url, params or {}, handoff, also, setting)

    async def map(
        self, url: str, params: Mapping[str, object] | None = None, **how: "Unpack[Survey]"
    ) -> "Chart":
        """Crawl an app's screens, forms and links. Searches are tried only with example `params`."""
        from byrote.workspace.mapping import chart

        return await chart(self, url, params or {}, how)

    async def outcome(
        self,
        name: str,
        code: str,
        inputs: Mapping[str, object],
        *,
        yes: bool = False,
        engine: EngineChoice = "auto",
    ) -> "Saved":
        """Learn an outcome from inputs that provoke it. With `yes`, a write is sent to see it refused."""
        from byrote.teach.provoking import teach_outcome

        options = Options(engine_for(engine), approve=yes)
        return await teach_outcome(self.library, self.replayer, name, code, inputs, options)

    async def check(
        self,
        name: str,
        *,
        times: int = 3,
        hard: bool = False,
        tenant: str | None = None,
        engine: EngineChoice = "auto",
    ) -> list["Check"]:
        """Replay the newest version's saved examples on each tenant, with writes as dry runs."""
        from byrote.workspace.upkeep import check

        return await check(self, name, times, hard, Options(engine_for(engine), tenant))

    def keep_example(self, name: str, inputs: Mapping[str, object], tenant: str | None = None) -> None:
        """Add inputs to the capability's checks.yaml."""
        from byrote.workspace.upkeep import keep_example

        keep_example(self, name, inputs, tenant)

    async def repair(
        self,
        name: str,
        inputs: Mapping[str, object] | None = None,
        *,
        url: str | None = None,
        tenant: str | None = None,
        expect: Mapping[str, str] | None = None,
        model: str | None = None,
        as_tenant: str | None = None,
        engine: EngineChoice = "auto",
    ) -> "Repaired":
        """Mend broken and drifted targets, as a draft. `name` may be a run's id, which gives the inputs."""
        from byrote.workspace.upkeep import inputs_of_run, repair

        if name[:1].isdecimal() and not self.library.versions(name):
            name, recorded, place = inputs_of_run(self, name)
            inputs, url = recorded | dict(inputs or {}), url or (None if tenant else place)
        options = Options(engine_for(engine), tenant, url)
        return await repair(self, name, inputs or {}, options, model, expect or {}, as_tenant)

    def approve(
        self,
        name: str,
        version: int | None = None,
        *,
        waive_record_check: bool = False,
        direct_writes: bool = False,
    ) -> Plan:
        return self.approve_plan(self.library.plan(name, version), waive_record_check, direct_writes)

    def approve_plan(self, plan: Plan, waive_record_check: bool = False, direct_writes: bool = False) -> Plan:
        """Approve exactly what was reviewed, whatever has happened to its files since."""
        if plan.capability.unchecked_record and not waive_record_check:
            raise Stop(
                "WAIVER_NEEDED",
                f"{plan.capability.name} writes without seeing whose record is open, or after a click at a "
                "position. Teach it by named controls on a screen that shows the key, "
                "or accept the risk with --waive-record-check.",
            )
        self.library.approve(plan, direct_writes)
        return replace(plan, direct_writes=direct_writes)

    def allow(
        self,
        name: str,
        inputs: Mapping[str, object],
        *,
        minutes: float = 15,
        tenant: str | None = None,
        url: str | None = None,
    ) -> None:
        """Approve one write with exactly these inputs, for whoever runs it within `minutes`."""
        plan = self.library.approved(name)
        if not plan.capability.write_steps:
            raise UsageError("BAD_USAGE", f"{name} only reads, so its runs need no approval.")
        identity = self.replayer.call(plan, inputs, Options(tenant=tenant, url=url)).identity
        self.replayer.ledger.grant(identity, plan.digest, timedelta(minutes=minutes))

    def unsettled(self) -> list["UnsettledWrite"]:
        """The writes that wait for a person."""
        return self.replayer.ledger.unsettled() if self.replayer.has_ledger else []

    def resolve(self, run_id: str, *, made: bool) -> None:
        """Settle an uncertain write, on the word of a person who has looked in the app."""
        self.replayer.ledger.resolve(run_id, made)

    def diff(self, name: str, old: int | None = None, new: int | None = None) -> str:
        """Two versions' differences; by default, the last two."""
        after = self.library.plan(name, new).capability
        earlier = [version for version in self.library.versions(name) if version < after.version]
        if old is None and not earlier:
            raise UsageError(
                "UNKNOWN_VERSION", f"{name} has no version before v{after.version} to compare with."
            )
        return difference(self.library.plan(name, old or earlier[-1]).capability, after)
