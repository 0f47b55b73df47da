"""What a caller may ask of the service, whichever door it came through."""

import time
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import ColumnElement

from byrote.capability.bindings import checked_inputs
from byrote.capability.library import Plan
from byrote.capability.schema import Input, Slug
from byrote.capability.values import identity_form
from byrote.errors import Stop, UsageError
from byrote.evidence.runs import new_run_id
from byrote.guard.gate import DENIED
from byrote.ledger.ledger import checked_key, key_reused
from byrote.replay.engines import tenant_name
from byrote.service.agents.catalogue import approved_plans
from byrote.service.callers.keys import Caller
from byrote.service.fleet.callbacks import allowed
from byrote.service.fleet.queues import queue_of
from byrote.service.fleet.revisions import Revision
from byrote.service.fleet.run import Order, Run, phase
from byrote.service.fleet.runs import unknown_run
from byrote.service.fleet.served import Served
from byrote.session.pool import EngineChoice
from byrote.store.tables import runs


class Start(BaseModel):
    model_config = ConfigDict(extra="forbid")

    inputs: dict[str, Any] = Field({}, description='A file is given as {"name": …, "base64": …}.')
    tenant: Slug | None = None
    engine: EngineChoice = "auto"
    dry_run: bool = Field(False, description="Stop short of any write.")
    handoff: bool = Field(False, description="If it gets stuck, wait in the inbox for a person.")
    callback_url: str | None = Field(None, max_length=2000, description="Is sent the result, signed.")


class _Upload(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^[^/\\\x00-\x1f.][^/\\\x00-\x1f]{0,59}$")
    base64: str = Field(pattern=r"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")


class Intake:
    def __init__(self, served: Served) -> None:
        self.served, self.hub = served, served.hub

    def plan(self, caller: Caller, name: str) -> tuple[Revision, Plan]:
        """A key learns nothing of the capabilities that it does not cover."""
        if not caller.covers(name):
            raise self._unknown(caller, name)
        try:
            return self.served.approved(name)
        except UsageError as error:
            if error.code in ("UNKNOWN_CAPABILITY", "BAD_NAME"):
                raise self._unknown(caller, name) from None
            raise Stop(
                "NOT_APPROVED", f"{name} cannot be used: see `byrote show {name}` on the server."
            ) from None

    def _unknown(self, caller: Caller, name: str) -> UsageError:
        known = ", ".join(plan.capability.name for plan in self.plans(caller)) or "none"
        return UsageError(
            "UNKNOWN_CAPABILITY", f"There is no capability {name!r}. This key can use: {known}."
        )

    def plans(self, caller: Caller) -> list[Plan]:
        plans = approved_plans(self.served.current().library)
        return [p for name, p in plans.items() if any(caller.covers(name, t) for t in p.profile.tenants)]

    def start(
        self, caller: Caller, name: str, start: Start, key: str | None = None, rejoin: bool = False
    ) -> Run:
        """A known `key` gives its run. With `rejoin`, so does the same call, until it has been `answered`."""
        caller.require("call")
        revision, plan = self.plan(caller, name)
        order, tenant = self._order(plan, start), tenant_name(plan, start.tenant, None)
        if not caller.covers(name, tenant):
            raise Stop("FORBIDDEN", f"This key is for these tenants only: {', '.join(caller.tenants or ())}.")
        values = order.inputs | {
            each: identity_form(spec.type, order.inputs[each])
            for each, spec in plan.capability.inputs.items()
            if each in order.inputs and spec.type != "file"
        }
        fingerprint = self.hub.database.vault.fingerprint(name, tenant, values, order.files, order.dry_run)
        if rejoin and key is None:
            same = (runs.c.fingerprint == fingerprint, runs.c.caller == caller.name, runs.c.key.is_(None))
            recent = runs.c.created > time.time() - plan.profile.policy.duplicate_hours * 3600
            for run in self.hub.runs.find(*same, recent, ~runs.c.answered):
                return run
        run = Run(
            id=new_run_id(name),
            capability=name,
            tenant=tenant,
            caller=caller.name,
            key=checked_key(key),
            fingerprint=fingerprint,
            revision=revision.id,
            queue=queue_of(plan.profile.name),
            order=order,
            created=time.time(),
            phases=[phase("queued")],
            answered=not rejoin,
        )
        if self.hub.runs.add(run, self.hub.settings.max_queued):
            return run
        for known in self.hub.runs.find(runs.c.key == key, runs.c.fingerprint == fingerprint):
            if known.caller == caller.name:
                return known
            raise UsageError("KEY_REUSED", "Another caller has used this idempotency key for the same call.")
        raise key_reused()

    def run(self, caller: Caller, id: str) -> Run:
        for run in self.hub.runs.find(runs.c.id == id, seen_by(caller)):
            return run
        raise unknown_run(id)

    def cancel(self, caller: Caller, id: str) -> Run:
        run = self.run(caller, id)
        if run.caller != caller.name:
            caller.require("operate")
        self.hub.runs.cancel(run)
        return self.hub.runs.get(id)

    def answer(self, caller: Caller, id: str, approved: bool) -> Run:
        caller.require("approve")
        run = self.run(caller, id)
        if not approved:
            self.hub.runs.refuse(run, denial(caller.name))
        elif run.caller == caller.name:
            raise Stop(
                "FORBIDDEN",
                f"A caller cannot approve its own write. Use another key, or `byrote approvals grant {id}`.",
            )
        else:
            require_unchanged(run, self.plan(caller, run.capability)[1])
            self.hub.runs.approve(run, caller.name)
        return self.hub.runs.get(id)

    def _order(self, plan: Plan, start: Start) -> Order:
        capability, tenants = plan.capability, plan.profile.tenants
        if start.tenant not in (None, *tenants):
            raise UsageError("UNKNOWN_TENANT", f"{plan.profile.name} has no tenant {start.tenant!r}.")
        kinds = {name for name, spec in capability.inputs.items() if spec.type == "file"}
        files = {
            name: _upload(name, start.inputs[name]) for name in kinds if start.inputs.get(name) is not None
        }
        # A file is checked as its name, so that no caller's text is ever taken for a path on this machine.
        as_names = {name: Input(type="string", required=capability.inputs[name].required) for name in kinds}
        checked = (
            capability.model_copy(update={"inputs": capability.inputs | as_names}) if kinds else capability
        )
        return Order(
            inputs=checked_inputs(checked, start.inputs | {name: file.name for name, file in files.items()}),
            files={name: file.base64 for name, file in files.items()},
            sensitive=[name for name, spec in capability.inputs.items() if spec.sensitive],
            tenant=start.tenant,
            engine=start.engine,
            dry_run=start.dry_run,
            handoff=start.handoff,
            callback_url=None
            if start.callback_url is None
            else allowed(start.callback_url, self.hub.settings),
            version=capability.version,
            digest=plan.digest,
            where=tenants[tenant_name(plan, start.tenant, None)].url,
        )


def seen_by(caller: Caller) -> ColumnElement[bool]:
    covered = caller.covering(runs)
    return covered if caller.oversees else covered & (runs.c.caller == caller.name)


def denial(by: str) -> Stop:
    return Stop(DENIED, f"{by} refused this write. Nothing was written. Do not try it again by another way.")


def require_unchanged(run: Run, plan: Plan) -> None:
    """An approval is for what is in force now. The run would use what it was accepted with."""
    tenant = plan.profile.tenants.get(run.tenant)
    if (plan.digest, tenant and tenant.url) != (run.order.digest, run.order.where):
        raise Stop(
            "NOT_APPROVED", f"{run.capability} has changed since this was asked. Deny it, and ask again."
        )


def _upload(name: str, given: object) -> _Upload:
    try:
        return _Upload.model_validate(given)
    except ValidationError:
        form = '{"name": "scan.pdf", "base64": "…"}, with a plain name of up to 60 characters'
        raise UsageError("BAD_INPUT", f"Input {name!r} is a file. Give it as {form}.") from None
