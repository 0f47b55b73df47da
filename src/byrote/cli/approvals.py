"""`byrote approvals`: a person answers for the writes that agents and the service's callers ask for."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, confirmed
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.service.approvals import Asked

commands = Typer(help="List, grant and deny the writes that wait for approval.", invoke_without_command=True)
Id = Annotated[str, Argument(metavar="ID", help="From `byrote approvals`.")]


def _find(id: str) -> "Asked":
    from byrote.service.approvals import find

    return find(o.workspace(), id)


@commands.callback()
def waiting(context: Context) -> Reply | None:
    from byrote.service import approvals

    if context.invoked_subcommand:
        return None
    asked = {each.id: each.request for each in approvals.waiting(o.workspace())}
    data = [
        {"id": id, "capability": r.name, "inputs": r.arguments, "where": r.where} for id, r in asked.items()
    ]
    text = "\n".join(f"{id}  {request.text}" for id, request in asked.items())
    return Reply({"approvals": data}, text or "No write is waiting.")


@commands.command()
def grant(id: Id, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False) -> Reply:
    """Let this one write be made."""
    asked = _find(id)
    if not (yes or confirmed(f"{asked.request.text}\nGo ahead?")):
        raise UsageError("NOT_CONFIRMED", "Not granted. Answer y at a terminal, or pass --yes.")
    asked.grant()
    return Reply({"status": "success"}, f"Granted once: {asked.request.text}")


@commands.command()
def deny(id: Id) -> Reply:
    """Refuse this write."""
    _find(id).deny()
    return Reply({"status": "success"}, "Denied.")
