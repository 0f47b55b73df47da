"""Commands that look at capabilities, and approve them."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns, confirmed
from byrote.errors import ByroteError, UsageError

if TYPE_CHECKING:
    from byrote.capability.library import Library, Plan

commands = Typer()
Version = Annotated[int | None, Option(help="By default, the newest.")]


def _summary(library: "Library", plan: "Plan") -> dict[str, Any]:
    from byrote.capability.explain import signature

    capability = plan.capability
    return {
        "name": capability.name,
        "version": capability.version,
        "approved": library.is_approved(plan),
        "writes": bool(capability.write_steps),
        "signature": signature(capability),
        "description": capability.description,
    }


@commands.command("list")
def list_capabilities() -> Reply:
    """List the capabilities."""
    library, entries, rows = o.workspace().library, [], []
    for name in library.names():
        try:
            entry = _summary(library, library.plan(name))
        except ByroteError as error:
            entries.append({"name": name, "error": error.message})
            rows.append([name, "", "unusable", error.message])
            continue
        entries.append(entry)
        state = "approved" if entry["approved"] else "draft"
        rows.append(
            [entry["signature"], f"v{entry['version']}", state, "writes" if entry["writes"] else "reads"]
        )
    return Reply({"capabilities": entries}, columns(rows) or "No capabilities yet. Try `byrote demo`.")


@commands.command()
def show(name: o.Name, version: Version = None) -> Reply:
    """Show a capability's steps in plain words."""
    from byrote.capability.explain import explain
    from byrote.capability.files import as_data

    library = o.workspace().library
    plan = library.plan(name, version)
    summary = _summary(library, plan)
    text = f"{explain(plan)}\n\nv{summary['version']}, {'approved' if summary['approved'] else 'draft'}"
    return Reply(summary | {"capability": as_data(plan.capability), "text": text}, text)


@commands.command()
def diff(
    name: o.Name,
    old: Annotated[str | None, Argument(metavar="[OLD]")] = None,
    new: Annotated[str | None, Argument(metavar="[NEW]")] = None,
) -> Reply:
    """Compare two versions; by default, the last two."""
    numbers = [version and version.removeprefix("v") for version in (old, new)]
    if not all(number.isdecimal() for number in numbers if number is not None):
        raise UsageError("BAD_USAGE", "Give versions as numbers, as in `byrote diff NAME 1 2`.")
    text = o.workspace().diff(name, *(int(number) if number else None for number in numbers))
    return Reply({"diff": text}, text.rstrip() or "They are the same.")


@commands.command()
def approve(
    name: o.Name,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    version: Version = None,
    waive_record_check: Annotated[
        bool, Option("--waive-record-check", help="Accept a write that cannot see whose record is open.")
    ] = False,
    direct_writes: Annotated[
        bool, Option("--direct-writes", help="Let it write without a browser, where that is the same.")
    ] = False,
) -> Reply:
    """Review a capability and approve it as it now stands."""
    from byrote.capability.explain import explain, posted_reads

    workspace = o.workspace()
    plan = workspace.library.plan(name, version)
    label, review = f"{name} v{plan.capability.version}", explain(plan)
    if not (yes or confirmed(f"{review}\n\nApprove {label}?")):
        raise UsageError(
            "NOT_CONFIRMED", f"{label} is not approved. Read `byrote show {name}`, then pass --yes."
        )
    workspace.approve_plan(plan, waive_record_check, direct_writes)
    data = _summary(workspace.library, plan) | {"posted_reads": posted_reads(plan.capability), "text": review}
    return Reply({"status": "success"} | data, f"{review}\n\n" * yes + f"Approved {label}.")


@commands.command()
def schema(of: Literal["capability", "profile", "result"] = Argument("capability")) -> Reply:
    """Print a format's JSON Schema."""
    from byrote.capability.profile import Profile
    from byrote.capability.result import Result
    from byrote.capability.schema import Capability

    model = Capability if of == "capability" else Profile if of == "profile" else Result
    return Reply(model.model_json_schema(), json.dumps(model.model_json_schema(), indent=2))
