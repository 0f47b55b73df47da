"""A workspace's capabilities, app profiles and approvals, as files for git."""

import os
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from byrote.capability.checks import Checks, Example
from byrote.capability.direct import Standing, Verdicts, content_of
from byrote.capability.files import Model, as_data, as_yaml, digest_of, parse
from byrote.capability.profile import Profile
from byrote.capability.schema import Capability, checked_slug
from byrote.capability.steps import Act, KnownScreen
from byrote.errors import Stop, UsageError
from byrote.locate.target import Strict
from byrote.screen.schemes import command_of, surface_of

_VERSION_FILE = re.compile(r"v([1-9]\d*)\.yaml")


class Approval(Strict):
    digest: str
    approved_at: str
    approved_by: str | None = None  # the key's name, if it was done through the service
    direct_writes: bool = False


@dataclass(frozen=True)
class Plan:
    """A capability with everything that it runs on."""

    capability: Capability
    profile: Profile
    callees: dict[str, "Plan"]
    digest: str = ""
    verdicts: Verdicts | None = None
    direct_writes: bool = False  # the reviewer lets it write without a browser

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """By tenant, whether it runs without a browser. An edit to the capability voids them."""
        current = self.verdicts and self.verdicts.content == content_of(self.capability, self.profile)
        return self.verdicts.tenants if self.verdicts and current else {}

    @property
    def is_web(self) -> bool:
        return all(surface_of(tenant.url) == "web" for tenant in self.profile.tenants.values())

    @cached_property
    def screens(self) -> tuple[KnownScreen, ...]:
        return *self.profile.screens, *self.capability.screens

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """Those of the profile's secrets that it enters."""
        notices = (step for known in self.screens for step in known.dismiss)
        names = {n for step in (*self.profile.sign_in, *notices, *self.capability.steps) for n in step.names}
        return tuple(s for s in self.profile.secrets if s in names or f"{s}_1" in names)

    @cached_property
    def request_kinds(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Every kind that it was taught to send: to read, and to write."""
        actions = [s for s in (*self.profile.sign_in, *self.capability.steps) if isinstance(s, Act)]
        reads = (
            *self.capability.opens,
            *(kind for step in actions for kind in (*step.sends, *step.tolerates)),
        )
        return reads, tuple(kind for step in actions for kind in step.writes)


class Library:
    def __init__(self, root: Path) -> None:
        self._capabilities = root / "capabilities"
        self._apps = root / "apps"
        self._parsed: dict[Path, tuple[bytes, Any]] = {}
        self._plans: dict[tuple[str, int], Plan] = {}

    def names(self) -> list[str]:
        return sorted({path.parent.name for path in self._capabilities.glob("*/v*.yaml")})

    def versions(self, name: str) -> list[int]:
        """Oldest first."""
        try:
            files = os.listdir(self._capabilities / checked_slug(name, "a capability"))  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(int(match[1]) for match in map(_VERSION_FILE.fullmatch, files) if match)

    def path(self, name: str, version: int) -> Path:
        return self._capabilities / f"{name}/v{version}.yaml"

    def plan(self, name: str, version: int | None = None, callers: tuple[str, ...] = ()) -> Plan:
        """One version, approved or not: the newest unless told."""
        versions = self._known_versions(name)
        if version is not None and version not in versions:
            raise UsageError(
                "UNKNOWN_VERSION", f"{name} has no version {version}. Its newest is {versions[-1]}."
            )
        return self._plan(name, version or versions[-1], callers)

    def approved(self, name: str, callers: tuple[str, ...] = ()) -> Plan:
        """The newest approved version. An edit to it is never papered over with an older one."""
        for version in reversed(self._known_versions(name)):
            if approval := self._approval(name, version):
                plan = self._plan(name, version, callers)
                if approval.digest == plan.digest:
                    return plan
                cause = (
                    f"{name} v{version}, its app profile or a capability it calls has changed since approval"
                )
                break
        else:
            cause = f"{name} is a draft"
        raise Stop("NOT_APPROVED", f"{cause}. Review it, then run `byrote approve {name}`.")

    def is_approved(self, plan: Plan) -> bool:
        approval = self._approval(plan.capability.name, plan.capability.version)
        return approval is not None and approval.digest == plan.digest

    def approve(self, plan: Plan, direct_writes: bool = False, by: str | None = None) -> None:
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        approval = Approval(digest=plan.digest, approved_at=now, approved_by=by, direct_writes=direct_writes)
        path = self.path(plan.capability.name, plan.capability.version).with_suffix(".approval")
        path.write_text(as_yaml(approval), encoding="utf-8")

    def save_standing(self, plan: Plan, tenant: str, standing: Standing) -> None:
        name, version = plan.capability.name, plan.capability.version
        tenants = self.plan(name, version).standings | {tenant: standing}
        verdicts = Verdicts(content=content_of(plan.capability, plan.profile), tenants=tenants)
        self.path(name, version).with_suffix(".direct.yaml").write_text(as_yaml(verdicts), encoding="utf-8")

    def add(self, capability: Capability) -> Capability:
        """Save as the next version."""
        while True:
            version = max(self.versions(capability.name), default=0) + 1
            capability = capability.model_copy(update={"version": version})
            path = self.path(capability.name, version)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with path.open("x", encoding="utf-8") as file:
                    file.write(as_yaml(capability))
            except FileExistsError:
                continue  # another process took that number
            return capability

    def checks(self, name: str) -> Checks:
        return self._load(Checks, self._capabilities / name / "checks.yaml") or Checks()

    def add_check(self, name: str, example: Example) -> None:
        if example not in (examples := self.checks(name).examples):
            text = as_yaml(Checks(examples=(*examples, example)))
            (self._capabilities / name / "checks.yaml").write_text(text, encoding="utf-8")

    def profiles(self) -> list[Profile]:
        return [self.profile(path.stem) for path in sorted(self._apps.glob("*.yaml"))]

    def profile(self, app: str) -> Profile:
        path = self._apps / f"{app}.yaml"
        profile = self._load(Profile, path)
        if profile is None:
            raise UsageError("UNKNOWN_APP", f"The app profile {path} is missing. Restore it from git.")
        if profile.name != app:
            raise UsageError("BAD_FILE", f"{path} says it is {profile.name}. Make the two names agree.")
        return profile

    def save_profile(self, profile: Profile) -> None:
        path = self._apps / f"{profile.name}.yaml"
        if self._load(Profile, path) != profile:  # or a person's comments would be lost for nothing
            self._apps.mkdir(parents=True, exist_ok=True)
            path.write_text(as_yaml(profile), encoding="utf-8")

    def callees(self, capability: Capability, callers: tuple[str, ...] = ()) -> dict[str, Plan]:
        if capability.name in callers:
            raise UsageError("BAD_FILE", f"{capability.name} calls itself. Remove one of the calls.")
        plans = {name: self.approved(name, (*callers, capability.name)) for name in capability.depends_on}
        if writers := [name for name, plan in plans.items() if plan.capability.write_steps]:
            raise UsageError("BAD_CALL", f"{writers[0]} writes. A capability may call only those that read.")
        return plans

    def _known_versions(self, name: str) -> list[int]:
        if versions := self.versions(name):
            return versions
        known = f"This workspace has: {', '.join(self.names())}."
        if not self.names():
            folder = self._capabilities.absolute().parent
            known = f"The workspace {folder} has none. Choose another, or teach one with `byrote drive`."
        raise UsageError("UNKNOWN_CAPABILITY", f"There is no capability {name!r}. {known}")

    def _plan(self, name: str, version: int, callers: tuple[str, ...]) -> Plan:
        path = self.path(name, version)
        capability = self._load(Capability, path)
        if capability is None or (capability.name, capability.version) != (name, version):
            raise UsageError(
                "BAD_FILE", f"The name or version inside {path} does not match its path. Mend it."
            )
        profile, callees = self.profile(capability.app), self.callees(capability, callers)
        verdicts = self._load(Verdicts, self._capabilities / f"{name}/v{version}.direct.yaml")
        known = self._plans.get((name, version))
        unchanged = known and known.capability is capability and known.profile is profile and not callees
        if not (known and unchanged and known.verdicts is verdicts):
            digest = _digest(capability, profile, callees)
            known = self._plans[name, version] = Plan(capability, profile, callees, digest, verdicts)
        approval = self._approval(name, version) if capability.write_steps else None
        direct_writes = bool(approval and approval.direct_writes and approval.digest == known.digest)
        if known.direct_writes != direct_writes:
            known = self._plans[name, version] = replace(known, direct_writes=direct_writes)
        return known

    def _approval(self, name: str, version: int) -> Approval | None:
        return self._load(Approval, self._capabilities / f"{name}/v{version}.approval")

    def _load(self, model: type[Model], path: Path) -> Model | None:
        """Files are read on every run, so that an edit counts at once, but parsed only when they change."""
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        if path not in self._parsed or self._parsed[path][0] != content:
            self._parsed[path] = content, parse(model, content, path)
        parsed: Model = self._parsed[path][1]
        return parsed


def _digest(capability: Capability, profile: Profile, callees: dict[str, Plan]) -> str:
    """Covers all that decides what a run does. Addresses, budgets and pace may change; commands may not."""
    shared = as_data(profile)
    shared.pop("budget", None)
    shared.pop("pace", None)
    shared["tenants"] = {
        name: kept
        for name, tenant in shared["tenants"].items()
        if (kept := {key: tenant[key] for key in ("wording", "formats", "policy") if key in tenant})
    }
    if commands := {name: t.url for name, t in profile.tenants.items() if command_of(t.url)}:
        shared["commands"] = commands
    shared.pop("secrets", None)
    content = [as_data(capability), shared, {name: plan.digest for name, plan in callees.items()}]
    return digest_of(content)
