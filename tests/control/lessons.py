"""The workspace that a stack serves, taught on the practice app."""

import os
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import byrote
from byrote.capability.files import as_data
from byrote.capability.profile import Profile
from byrote.capability.schema import Capability
from byrote.practice import PASSWORD, PracticeApp
from tests.teaching import teach_balance, teach_transfer

APP = "teller"
_WRITES = {"transfer": True, "blind_transfer": False}  # and whether each can be read back


def furnish(root, urls):
    """`urls` has each tenant's address."""
    write_files(root, _taught())
    tenants = {tenant: {"url": url} for tenant, url in urls.items()}
    unasked = {name: {"amount": {"max": 100}} for name in _WRITES}
    change_profile(root, tenants=tenants, policy={"standing_approvals": unasked})
    with byrote.Workspace(root) as workspace:
        for plan in map(workspace.library.plan, workspace.library.names()):
            for tenant in urls:
                workspace.library.save_standing(plan, tenant, plan.standings["default"])


def change_profile(root, **fields):
    """Replace some fields, and approve the app's capabilities again."""
    with byrote.Workspace(root) as workspace:
        library = workspace.library
        library.save_profile(Profile.model_validate(as_data(library.profile(APP)) | fields))
        for plan in map(library.plan, ("savings_balance", *_WRITES)):
            if not (library.is_approved(plan) and library.approved(plan.capability.name).direct_writes):
                library.approve(plan, direct_writes=True)


def copy_lookup(root, name, profile=(), capability=()):
    with byrote.Workspace(root) as workspace:
        plan = (library := workspace.library).plan("savings_balance")
        library.save_profile(Profile.model_validate(as_data(plan.profile) | dict(profile, name=name)))
        library.add(
            Capability.model_validate(as_data(plan.capability) | dict(capability, name=name, app=name))
        )
        workspace.approve(name)


def write_files(root, files):
    """Text or bytes, by path. Each appears whole, and None removes one."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            (draft := root / ".draft").write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(path)


def files_of(root):
    """What a workspace would keep in git, with approvals last."""
    paths = [*root.glob("apps/*"), *sorted(root.glob("capabilities/*/*"), reverse=True)]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


@cache
def _taught():
    secrets = {"BYROTE_SECRET_PASSWORD": PASSWORD, "BYROTE_DATABASE_URL": ""}
    with tempfile.TemporaryDirectory() as root, patch.dict(os.environ, secrets):
        with PracticeApp() as app, byrote.Workspace(root) as workspace:
            teach_balance(workspace, app)
            for name, read_back in _WRITES.items():
                teach_transfer(workspace, app, name, read_back)
        return files_of(Path(root))
