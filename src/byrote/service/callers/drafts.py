"""Versions that nobody has approved yet: those in the files, and those that handoffs have taught."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Lock

from pydantic import BaseModel, Field

from byrote.capability.explain import explain
from byrote.capability.files import as_yaml, difference
from byrote.capability.library import Library, Plan
from byrote.capability.steps import Act
from byrote.errors import ByroteError, Stop, UsageError
from byrote.service.callers.keys import Caller
from byrote.service.fleet.served import Served
from byrote.teach.draft import rebuilt
from byrote.teach.lessons import keep_in

_IN_GIT = "Capabilities come from git. Put this one in a checkout, run `byrote approve` there, and commit."
_collecting = Lock()


class Draft(BaseModel):
    capability: str
    version: int
    digest: str | None = Field(description="What is approved. None for a lesson that git does not have yet.")
    in_force: int | None = Field(description="The version that runs meanwhile.")
    writes: bool
    review: str = Field(description="Its steps, in plain words.")
    diff: str = Field(description="From the version in force, or else from the one before.")
    yaml: str
    profile: str = Field(description="Its app's profile, which an approval covers too.")
    obstacle: str | None = Field(description="Why this key cannot approve it.")


def collect(served: Served) -> None:
    """Make each lesson the next version in the workspace. Under git it waits until git has moved on."""
    lessons = served.hub.lessons
    with _collecting:
        for id, lesson in lessons.all().items():
            if served.is_folder:
                with suppress(UsageError):  # its capability has been removed
                    keep_in(served.hub.workspace.library, lesson)
                lessons.drop(id)
            elif (plan := _in_force(served.revision.library, lesson.name)) and (
                plan.capability.version > lesson.version
            ):
                lessons.drop(id)


def drafts(served: Served, caller: Caller) -> list[Draft]:
    collect(served)
    library = served.current().library
    return [
        _draft(served, caller, library, plan)
        for plan in (*_unapproved(library), *(() if served.is_folder else _learned(served, library)))
        if _covers(caller, plan)
    ]


def approve(served: Served, caller: Caller, name: str, digest: str) -> None:
    caller.require("approve")
    library = served.current().library
    if name not in library.names() or not caller.covers(name):
        raise UsageError("UNKNOWN_DRAFT", f"This key has no draft {name!r}. See the inbox.")
    plan = library.plan(name)
    if obstacle := _obstacle(served, caller, plan, _in_force(library, name)):
        raise obstacle
    if plan.digest != digest:
        raise Stop("CHANGED", f"{name} has changed since it was reviewed. Read it again.")
    if not library.is_approved(plan):
        served.hub.workspace.library.approve(plan, by=caller.name)
        served.refresh()


def _covers(caller: Caller, plan: Plan) -> bool:
    return all(caller.covers(plan.capability.name, tenant) for tenant in plan.profile.tenants)


def _unapproved(library: Library) -> Iterator[Plan]:
    for name in library.names():
        with suppress(ByroteError):  # a broken file is nothing to approve
            if not library.is_approved(plan := library.plan(name)):
                yield plan


def _learned(served: Served, library: Library) -> Iterator[Plan]:
    for lesson in served.hub.lessons.all().values():
        if base := _in_force(library, lesson.name):
            newest = library.versions(lesson.name)[-1]
            with suppress(ByroteError):
                if rebuilt(lesson, version=newest) != library.plan(lesson.name).capability:
                    yield replace(
                        base, capability=rebuilt(lesson, version=newest + 1), digest="", verdicts=None
                    )


def _in_force(library: Library, name: str) -> Plan | None:
    try:
        return library.approved(name)
    except ByroteError:
        return None


def _draft(served: Served, caller: Caller, library: Library, plan: Plan) -> Draft:
    capability = plan.capability
    before = in_force = _in_force(library, capability.name)
    if in_force is None and capability.version > 1:
        with suppress(ByroteError):
            before = library.plan(capability.name, capability.version - 1)
    obstacle = _obstacle(served, caller, plan, in_force)
    return Draft(
        capability=capability.name,
        version=capability.version,
        digest=plan.digest or None,
        in_force=in_force.capability.version if in_force else None,
        writes=bool(capability.write_steps),
        review=explain(plan),
        diff=difference(before.capability, capability) if before else "",
        yaml=as_yaml(capability),
        profile=as_yaml(plan.profile),
        obstacle=obstacle.message if obstacle else None,
    )


def _obstacle(served: Served, caller: Caller, plan: Plan, in_force: Plan | None) -> Stop | None:
    name = plan.capability.name
    if not served.is_folder:
        return Stop("IN_GIT", _IN_GIT)
    if not _covers(caller, plan):
        return Stop("FORBIDDEN", "A version serves every tenant. Approve it with a key that covers them all.")
    if "call" in caller.scopes and _could_write(plan, in_force):
        advice = f"Use a key without the scope call, or `byrote approve {name}` on the server."
        return Stop(
            "FORBIDDEN", f"This version could change records, and this key could then run it. {advice}"
        )
    if plan.capability.unchecked_record:
        return Stop("WAIVER_NEEDED", f"Its write needs a waiver. See `byrote approve {name}` on the server.")
    return None


def _could_write(plan: Plan, in_force: Plan | None) -> bool:
    """A write that is called a read asks nobody, so a new kind of posted read counts too."""
    if plan.capability.write_steps or (in_force and in_force.capability.write_steps):
        return True
    return bool(_posts(plan) - (_posts(in_force) if in_force else set()))


def _posts(plan: Plan) -> set[str]:
    notices = (step for known in plan.screens for step in known.dismiss if isinstance(step, Act))
    kinds = (
        *plan.request_kinds[0],
        *(kind for step in notices for kind in (*step.sends, *step.tolerates, *step.writes)),
        *(kind for step in plan.capability.steps for kind in step.turns),
    )
    return {kind for kind in kinds if not kind.startswith("GET ")}
