"""Writes that an agent has asked for, waiting for a person at the command line."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from byrote.errors import Stop, UsageError
from byrote.guard.gate import BLOCKED, ApprovalRequest
from byrote.guard.private import private_dir, write_private
from byrote.workspace.asynchronous import AsyncWorkspace
from byrote.workspace.folder import STATE

_KEPT_SECONDS = 86_400


class Waiting(BaseModel):
    capability: str
    inputs: dict[str, str]
    where: str
    tenant: str | None
    digest: str  # of the approved version that was asked for
    denied: bool = False

    @property
    def request(self) -> ApprovalRequest:
        return ApprovalRequest(self.capability, self.inputs, self.where)

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.request.digest} {self.tenant} {self.digest}".encode()).hexdigest()[:16]


class Pending:
    def __init__(self, workspace: AsyncWorkspace) -> None:
        self._workspace = workspace
        self._folder = workspace.root / STATE / "pending"

    def ask(self, request: ApprovalRequest, tenant: str | None, digest: str) -> bool:
        """False if a person has denied it. Otherwise it is left waiting, and the run stops."""
        asked = Waiting(
            capability=request.name,
            inputs=dict(request.arguments),
            where=request.where,
            tenant=tenant,
            digest=digest,
        )
        if any(each.id == asked.id and each.denied for each in self._all()):
            return False
        self._keep(asked)
        raise Stop(
            BLOCKED,
            f"Nothing was written yet. Ask a person to run `byrote approvals grant {asked.id}`; never run it "
            "yourself. Then call this tool again with the same arguments. Calling it sooner is harmless.",
        )

    def waiting(self) -> list[Waiting]:
        return [each for each in self._all() if not each.denied]

    def find(self, id: str) -> Waiting:
        if found := next((each for each in self._all() if each.id == id), None):
            return found
        raise UsageError("UNKNOWN_APPROVAL", f"Nothing waits under {id!r}. See `byrote approvals`.")

    def grant(self, asked: Waiting) -> None:
        workspace = self._workspace
        self._path(asked).unlink(missing_ok=True)
        if workspace.library.approved(asked.capability).digest != asked.digest:
            raise Stop("NOT_APPROVED", f"{asked.capability} has changed since. Have the agent ask again.")
        workspace.allow(asked.capability, asked.inputs, tenant=asked.tenant)

    def deny(self, asked: Waiting) -> None:
        self._keep(asked.model_copy(update={"denied": True}))

    def _path(self, asked: Waiting) -> Path:
        return self._folder / f"{asked.id}.json"

    def _keep(self, asked: Waiting) -> None:
        private_dir(self._folder)
        write_private(self._path(asked), asked.model_dump_json().encode())

    def _all(self) -> list[Waiting]:
        found = []
        for path in sorted(self._folder.glob("*.json")):
            with suppress(FileNotFoundError):  # another process has just settled it
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()
                else:
                    found.append(Waiting.model_validate_json(path.read_bytes()))
        return found
