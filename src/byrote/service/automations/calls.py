"""The runs of one attempt at a firing. They go through the same rules and queues as any caller's."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any, Literal

from byrote.capability.bindings import canonical
from byrote.capability.library import Plan
from byrote.capability.result import Result
from byrote.capability.schema import Input
from byrote.capability.values import identity_form
from byrote.errors import SetupError, Stop
from byrote.service.automations.definition import Automation, automations_of
from byrote.service.automations.firings import Firings, Underway
from byrote.service.callers.intake import Intake, Start
from byrote.service.callers.keys import Caller
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import OPEN, Run
from byrote.service.fleet.served import Served
from byrote.store.tables import runs

DISABLED, WRITTEN = "DISABLED", "ALREADY_WRITTEN"
_BACKLOG_SECONDS = 1


class Calls:
    def __init__(self, hub: Hub, firing: Underway, automation: Automation) -> None:
        self.hub, self.firing, self.automation = hub, firing, automation
        self.kept: dict[str, bytes] = {}  # evidence, stored along with the firing
        self.strayed: Stop | None = None
        self._firings = Firings(hub)
        self._intake = Intake(Served(hub, hub.revisions.open(firing.revision)))
        # A dispatcher's runs are its own, so that it cannot approve them.
        name = firing.by or f"automation:{firing.automation}"
        self._caller = Caller(name=name, capabilities=list(automation.capabilities))
        self._asked: set[str] = set()  # the writes that this attempt has come to
        self._in_doubt = False

    def plan(self, name: str) -> Plan:
        return self._intake.plan(self._caller, name)[1]

    def save(self) -> None:
        """Raises if the firing is another worker's by now."""
        self._firings.save(self.firing, dict(self.kept))

    def require_enabled(self) -> None:
        """Switching an automation off, or deleting it, also stops the firings that it has queued."""
        newest, name = self.hub.revisions.newest(), self.firing.automation
        now = automations_of(newest[0]).get(name) if newest else None
        if now is None or (isinstance(now, Automation) and not now.enabled):
            raise SetupError(DISABLED, f"{name} was disabled or deleted. Enable it, and dispatch it again.")

    async def result(self, plan: Plan, inputs: Mapping[str, Any]) -> Result:
        start = Start.model_construct(inputs=dict(inputs), tenant=self.automation.tenant)
        key = await asyncio.to_thread(self._cleared, plan, start)
        while True:
            try:
                run = await asyncio.to_thread(
                    self._intake.start, self._caller, plan.capability.name, start, key
                )
            except Stop as stop:
                if stop.code != "BACKLOG":
                    raise
                await asyncio.sleep(_BACKLOG_SECONDS)
            else:
                return await self._followed(run)

    async def settled(self) -> list[Result]:
        """The results of all its writes, an earlier attempt's too."""
        keys = self.firing.writes
        started = await asyncio.to_thread(self.hub.runs.find, runs.c.key.in_(keys), limit=len(keys))
        return [await self._followed(run) for run in started]

    def _cleared(self, plan: Plan, start: Start) -> str | None:
        """A write's key, once it is on record that this firing may have started that write."""
        key, writes = self._key(plan, start) if plan.capability.write_steps else None, self.firing.writes
        if key in self._asked:
            raise Stop("DUPLICATE", "This task has asked for that very write already.")
        if key not in writes:
            self.require_enabled()
        if key and key not in writes:
            if self._in_doubt:
                raise Stop("UNCERTAIN", "A write of this task is uncertain, so it may make no other.")
            if not self._asked >= set(writes):  # a model may word the same write in another way
                self.strayed = Stop(
                    "INTERRUPTED",
                    "The task was begun again after it had asked for a write, and then asked for another, "
                    "which was not made. Look at the firing's runs.",
                )
                raise self.strayed
            self._free(key)
            writes.append(key)
            self.save()
        self._asked |= {key} if key else set()
        return key

    def _key(self, plan: Plan, start: Start) -> str:
        """Ticks share their keys, so that a cursor that has not moved cannot write again."""
        automation, capability = self.automation, plan.capability
        given = {name: raw for name, raw in start.inputs.items() if raw not in (None, "")}
        forms = {
            name: _form(name, spec, given[name]) for name, spec in capability.inputs.items() if name in given
        }
        scope = (
            self.firing.automation if automation.cron and not automation.repeat_writes else self.firing.key
        )
        identity = scope, capability.name, automation.tenant, forms
        return f"automation {self.hub.database.vault.fingerprint(*identity)}"

    def _free(self, key: str) -> None:
        """An earlier firing's run keeps the key only if it may have written."""
        if self.hub.ledger.may_have_written(key):
            advice = "If each tick should make it again, add `repeat_writes: true`." * bool(
                self.automation.cron
            )
            raise Stop(WRITTEN, f"An earlier firing made this write, or may have. {advice}".strip())
        with self.hub.database.transaction() as connection:
            connection.execute(
                runs.update().where(runs.c.key == key, runs.c.status.not_in(OPEN)), {"key": None}
            )

    async def _followed(self, run: Run) -> Result:
        firing = self.firing
        async with aclosing(self.hub.follow(run)) as states:
            async for run in states:
                status: Literal["waiting", "running"] = "waiting" if run.waiting_for else "running"
                if run.id not in firing.runs or status != firing.status:
                    firing.runs += [run.id] * (run.id not in firing.runs)
                    firing.status = status
                    await asyncio.to_thread(self.save)
        if run.result is None:
            raise SetupError("CLAIM_LOST", "The worker is stopping.")
        self._in_doubt |= run.status == "uncertain"
        return run.result


def _form(name: str, spec: Input, raw: object) -> str:
    """One text for all that the ledger takes to be the same value."""
    if spec.type == "file":
        return str(raw)
    return " ".join(identity_form(spec.type, canonical(name, spec.type, raw)).casefold().split())
