"""The writes that wait for a person at the command line: those of `byrote mcp`, and the service's."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from byrote.evidence.runs import RUN_ID
from byrote.guard.gate import ApprovalRequest
from byrote.service.mcp.pending import Pending, Waiting
from byrote.store import has_database
from byrote.workspace.asynchronous import AsyncWorkspace

if TYPE_CHECKING:
    from byrote.service.fleet.hub import Hub
    from byrote.service.fleet.run import Run

_BY = "the command line"  # no key can have this name


@dataclass(frozen=True)
class Asked:
    id: str
    request: ApprovalRequest
    grant: Callable[[], None]
    deny: Callable[[], None]


def waiting(workspace: AsyncWorkspace) -> list[Asked]:
    pending = Pending(workspace)
    asked = [_of_agent(pending, each) for each in pending.waiting()]
    if hub := _hub(workspace):
        asked += [_of_caller(hub, run) for run in hub.runs.awaiting_approval()]
    return asked


def find(workspace: AsyncWorkspace, id: str) -> Asked:
    if re.fullmatch(RUN_ID, id) and (hub := _hub(workspace)):
        return _of_caller(hub, hub.runs.get(id))
    pending = Pending(workspace)
    return _of_agent(pending, pending.find(id))


def _hub(workspace: AsyncWorkspace) -> "Hub | None":
    if not has_database(workspace.replayer.state_dir):
        return None
    from byrote.service.fleet.hub import Hub  # slow to import

    return Hub(workspace)


def _of_agent(pending: Pending, asked: Waiting) -> Asked:
    return Asked(asked.id, asked.request, partial(pending.grant, asked), partial(pending.deny, asked))


def _of_caller(hub: "Hub", run: "Run") -> Asked:
    from byrote.service.callers.intake import denial, require_unchanged

    def grant() -> None:
        served, _ = hub.revisions.newest() or (hub.revisions.open(run.revision), "")
        require_unchanged(run, served.library.approved(run.capability))
        hub.runs.approve(run, _BY)

    return Asked(run.id, run.question, grant, partial(hub.runs.refuse, run, denial("A person")))
