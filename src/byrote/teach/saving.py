"""Store a capability, and tell whose approval its profile undid."""

from dataclasses import dataclass, field, replace

from byrote.capability.direct import Standing
from byrote.capability.library import Library, Plan
from byrote.capability.schema import Capability
from byrote.errors import Stop, UsageError
from byrote.replay.engines import tenant_name
from byrote.replay.job import Options


@dataclass
class Saved:
    plan: Plan
    now_drafts: list[str] = field(default_factory=list)  # others whose approval the profile's change undid


def store(library: Library, capability: Capability, plan: Plan) -> Saved:
    """Save a capability as its next version, under the plan's profile."""
    now_drafts = _store_profile(library, plan)
    capability = library.add(capability)
    return Saved(library.plan(capability.name, capability.version), now_drafts)


def with_profile(library: Library, plan: Plan) -> Saved:
    """Save only the plan's profile."""
    now_drafts = _store_profile(library, plan)
    return Saved(library.plan(plan.capability.name, plan.capability.version), now_drafts)


def with_standing(library: Library, saved: Saved, options: Options, standing: Standing) -> Saved:
    """Save whether it runs without a browser, on the tenant that `options` name."""
    plan = saved.plan
    library.save_standing(plan, tenant_name(plan, options.tenant, options.url), standing)
    return replace(saved, plan=library.plan(plan.capability.name, plan.capability.version))


def _store_profile(library: Library, plan: Plan) -> list[str]:
    others = [
        name for name in library.names() if name != plan.capability.name and _is_approved(library, name)
    ]
    library.save_profile(plan.profile)
    return [name for name in others if not _is_approved(library, name)]


def _is_approved(library: Library, name: str) -> bool:
    try:
        library.approved(name)
    except (Stop, UsageError):
        return False
    return True
