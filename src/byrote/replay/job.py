"""What one call asks for, resolved against its app and tenant."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from byrote.capability.bindings import bind, layered
from byrote.capability.library import Plan
from byrote.capability.result import StepReport
from byrote.errors import Stop
from byrote.evidence import Opening, RunKind
from byrote.guard.budget import Meter
from byrote.guard.gate import Approver
from byrote.locate.template import Context
from byrote.replay.engines import standing_of
from byrote.replay.race import GRACE
from byrote.session.pool import EngineChoice
from byrote.session.site import Site

if TYPE_CHECKING:
    from byrote.replay.rescue import Helper


@dataclass(frozen=True)
class Options:
    engine: EngineChoice = "browser"
    tenant: str | None = None
    url: str | None = None
    key: str | None = None
    approve: bool | Approver = False
    dry_run: bool = False
    budget: Mapping[str, str] = field(default_factory=dict)
    kind: RunKind = "replay"
    grace: float = GRACE
    helper: "Helper | None" = None  # lends a stuck session to a person
    on_step: Callable[[StepReport], None] | None = None
    log: Opening | None = None  # keeps the records of this run and those it calls elsewhere than on disk
    siblings: Container[str] | None = None  # if `key` was made up for a row: the keys of its batch
    settling: str = "run `byrote runs resolve {run_id} --made` or `--not-made`"  # at the caller's door
    veto: Callable[[], Stop | None] = lambda: None  # asked once a write is on record, and as it leaves


class Job:
    def __init__(self, plan: Plan, inputs: dict[str, str], options: Options, state_dir: Path) -> None:
        """Raises for an unknown tenant, a bad budget or a missing secret."""
        capability, profile = plan.capability, plan.profile
        self.plan, self.inputs, self.options = plan, inputs, options
        self.site = Site.of(profile, state_dir, options.tenant, options.url, capability.start)
        self.is_auto, self.standing = options.engine == "auto", None
        if self.site.surface != "web":  # it has no lighter engine than its own surface
            self.options = replace(options, engine="browser")
        elif self.is_auto:
            self.options = replace(options, engine="browser")
            if options.kind != "proof":
                self.standing = standing_of(plan, options.tenant, options.url)
        self.meter = Meter(profile.budget.overridden(options.budget) if options.budget else profile.budget)
        self.formats = layered(self.site.tenant.formats, profile.formats, capability.formats)
        self.context = Context({}, self.site.url, self.site.tenant.wording)
        self.redactor, secrets = self.site.redactor(plan.secrets)
        signing = (inputs.get(name, "") for step in profile.sign_in for name in step.names)
        self.credentials = (*secrets, *signing)
        for name, value in inputs.items():
            if (spec := capability.inputs[name]).sensitive:
                for spelling in (value, *bind(spec.type, value, self.formats).spellings):
                    self.redactor.add_sensitive(spelling)

    @property
    def engine(self) -> str:
        return self.options.engine if self.site.surface == "web" else self.site.surface

    def bind_inputs(self) -> None:
        """Apart from the rest, because a value that this app cannot be given stops the run."""
        for name, value in self.inputs.items():
            self.context.values[name] = bind(self.plan.capability.inputs[name].type, value, self.formats)

    def renew_budget(self) -> None:
        """Waiting for a person must not starve the write, nor the write its read-back."""
        self.meter = Meter(self.meter.budget)
