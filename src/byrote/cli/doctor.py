"""Check that this machine has what byrote needs."""

import asyncio
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Literal

import keyring
from keyring.backends import fail

from byrote.capability.library import Library
from byrote.capability.profile import Profile
from byrote.cli.output import Reply, columns
from byrote.errors import ByroteError, SetupError
from byrote.guard.secrets import Secrets
from byrote.harness.endpoint import connect
from byrote.surfaces.browser import chromium
from byrote.workspace.folder import STATE, workspace_root


@dataclass
class Check:
    name: str
    state: Literal["ok", "optional", "missing"]  # `optional` is absent, and not needed
    detail: str


def examine() -> Reply:
    root = workspace_root(None)
    checks = [
        Check("python", "ok", platform.python_version()),
        asyncio.run(_browser()),
        _writable(root),
        *_files(Library(root)),
        _keyring(),
        _model(root),
    ]
    missing = list(dict.fromkeys(check.name for check in checks if check.state == "missing"))
    data: dict[str, object] = {
        "status": "failure" if missing else "success",
        "checks": list(map(asdict, checks)),
    }
    verdict = (
        f"Mend these, then run this again: {', '.join(missing)}." if missing else "Ready. Try: byrote demo"
    )
    if missing:
        data["error"] = {"code": "NOT_READY", "message": verdict, "step": None}
    table = columns([[check.state, check.name, check.detail] for check in checks])
    return Reply(data, f"{table}\n\n{verdict}", SetupError.exit_code if missing else 0)


async def _browser() -> Check:
    with TemporaryDirectory(prefix="byrote-", ignore_cleanup_errors=True) as profile:
        try:
            pipe = await chromium.launch(Path(profile), headed=False)
        except SetupError as error:
            return Check("browser", "missing", error.message)
        await chromium.kill(pipe)
    return Check("browser", "ok", f"{chromium.find_browser()} starts")


def _writable(root: Path) -> Check:
    nearest = next(folder for folder in (root / STATE, root, *root.parents) if folder.exists())
    try:
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        advice = "Change its permissions, or choose another folder with --workspace."
        return Check("workspace", "missing", f"Cannot write in {nearest}: {error.strerror}. {advice}")
    return Check("workspace", "ok", f"{root} can be written")


def _files(library: Library) -> Iterator[Check]:
    problems: list[str] = []
    profiles: list[Profile] = []
    try:
        profiles = library.profiles()
    except ByroteError as error:
        problems.append(error.message)
    for name in library.names():
        try:
            for version in library.versions(name):
                library.plan(name, version)
        except ByroteError as error:
            problems.append(error.message)
    yield from (Check("files", "missing", problem) for problem in dict.fromkeys(problems))
    if not problems:
        yield Check("files", "ok", f"capabilities: {len(library.names())}, app profiles: {len(profiles)}")
    for profile in profiles:
        yield from _secrets(profile)


def _secrets(profile: Profile) -> Iterator[Check]:
    stored = {
        tenant.secrets.get(name, name)
        for tenant in profile.tenants.values()
        for name in (*profile.secrets, tenant.network.basic_secret)
        if name
    }
    for name in sorted(stored):
        try:
            Secrets().get(name)
        except SetupError as error:
            yield Check("secrets", "missing", f"For {profile.name}: {error.message}")
        else:
            yield Check("secrets", "ok", f"For {profile.name}: {name!r} is set")


def _keyring() -> Check:
    backend = keyring.get_keyring()
    if isinstance(backend, fail.Keyring):
        return Check("keyring", "optional", "None found, so secrets come from BYROTE_SECRET_<NAME> only.")
    return Check("keyring", "ok", backend.name)


def _model(root: Path) -> Check:
    try:
        model = connect(None, root / ".env")
    except ByroteError as error:
        return Check("model", "optional", f"{error.message} Only `discover` without --expect uses one.")
    return Check("model", "ok", f"{model} is set; nothing was sent to it")
