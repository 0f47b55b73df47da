"""`byrote runs`: the record of what was run."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns
from byrote.errors import UsageError

commands = Typer(help="List, show, export and settle past runs.")
RunId = Annotated[str, Argument(metavar="RUN_ID")]


@commands.callback(invoke_without_command=True)
def newest(context: Context) -> Reply | None:
    return None if context.invoked_subcommand else list_runs()


@commands.command("list")
def list_runs(
    name: Annotated[str | None, Option(help="Only this capability's.")] = None,
    limit: Annotated[int, Option(min=1)] = 20,
    proofs: Annotated[
        bool, Option("--proofs", help="Also the trials of save, check and repair. Some are meant to fail.")
    ] = False,
) -> Reply:
    """List the newest runs, and every write that waits to be settled."""
    workspace = o.workspace()
    runs, unsettled = workspace.runs.list(limit, name, proofs), workspace.unsettled()
    rows = [
        [run.run_id, run.kind, run.name, run.status, run.code or "", f"{run.ms / 1000:.2f} s"] for run in runs
    ]
    lines = [columns(rows) or "No runs yet."]
    lines += [
        f"Uncertain write by {w.capability}: byrote runs resolve {w.run_id} --made or --not-made"
        for w in unsettled
    ]
    data = {"runs": [run.model_dump(mode="json") for run in runs], "unsettled": list(map(asdict, unsettled))}
    return Reply(data, "\n".join(lines))


@commands.command()
def show(run_id: RunId) -> Reply:
    """Show a run's events."""
    run = o.workspace().runs.load(run_id)
    for event in run.events:
        event.fields.pop("jpeg", None)
    lines = [f"{run.kind} of {run.name}, {run.started:%Y-%m-%d %H:%M:%S} UTC"]
    for at, kind, fields in (
        *((e.at, e.type, e.fields) for e in run.events),
        (run.ms, run.status, run.result),
    ):
        said = (
            v if isinstance(v, str) else f"{k}={json.dumps(v, ensure_ascii=False)}"
            for k, v in fields.items()
            if v
        )
        lines.append(f"{at:>8.0f} ms  {kind:<9} {'  '.join(text for text in said if text != kind)}")
    return Reply(run.model_dump(mode="json"), "\n".join(lines))


@commands.command()
def export(
    run_id: RunId, out: Annotated[Path | None, Option(help="By default, RUN_ID.html.")] = None
) -> Reply:
    """Write a run's walkthrough as one HTML file."""
    from byrote.evidence.walkthrough import walkthrough
    from byrote.guard.private import write_private

    page = walkthrough(o.workspace().runs.load(run_id))
    out = out or Path(f"{run_id}.html")
    write_private(out, page.encode())
    return Reply({"status": "success", "path": str(out)}, f"Wrote {out}")


@commands.command()
def resolve(
    run_id: RunId,
    made: Annotated[bool | None, Option("--made/--not-made", help="What you found in the app.")] = None,
) -> Reply:
    """Settle an uncertain write, once you have looked in the app."""
    if made is None:
        raise UsageError("BAD_USAGE", "Look in the app, then pass --made or --not-made.")
    o.workspace().resolve(run_id, made=made)
    return Reply(
        {"status": "success"}, "Settled as made." if made else "Settled as not made. It can be run again."
    )
