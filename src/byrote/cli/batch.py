"""`byrote batch`."""

import sys
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, confirmed
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.capability.library import Plan

commands = Typer()


def _ask(plan: "Plan", rows: list[dict[str, str]]) -> bool:
    amounts = [name for name, spec in plan.capability.inputs.items() if spec.type == "money"]
    totals = "".join(
        f", {name} {sum(Decimal(row.get(name, 0)) for row in rows):,} in all" for name in amounts
    )
    return confirmed(f"{plan.capability.name} will write {len(rows):,} rows{totals}. Go ahead?")


@commands.command()
def batch(
    name: o.Name,
    rows: Annotated[
        Path, Argument(metavar="ROWS_FILE", help="CSV, xlsx or JSON Lines, with a column an input.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The rows with their results: .csv, .xlsx or .jsonl.")],
    param: Annotated[o.Many, Option(metavar="K=V", help="An input for every row.")] = None,
    url: o.Url = None,
    tenant: o.Tenant = None,
    yes: Annotated[bool, Option("--yes", help="Approve the writes of all these rows.")] = False,
    key: Annotated[str | None, Option(help="Names the batch. A new one writes the same rows again.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Take each row up to its write, and stop.")] = False,
    concurrency: Annotated[
        int | None, Option(min=1, max=64, help="Rows at once, within the app's pace.")
    ] = None,
    stop_after: Annotated[int, Option(min=1, help="Failures in a row that stop the batch.")] = 5,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The file's decimal mark.")] = None,
    date_format: Annotated[
        str | None, Option(metavar="PATTERN", help="The file's dates, as in dd/MM/yyyy.")
    ] = None,
    engine: o.Engine = "auto",
    headed: o.Headed = False,
) -> Reply:
    """Run a capability for each row of a file."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from byrote.capability.formats import Formats

    try:
        formats = Formats(decimal=decimal, date=date_format)
    except ValueError:
        raise UsageError("BAD_USAGE", "--date-format takes d, M and y, as in dd/MM/yyyy.") from None
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty(), transient=True)
    task = bar.add_task(name, total=None)

    def on_progress(done: int, total: int) -> None:
        bar.start()  # not sooner, or it would draw over the question
        bar.update(task, completed=done, total=total)

    try:
        summary = o.in_workspace(
            lambda w: w.batch(
                name, rows, out, engine, tenant=tenant, url=url, key=key, dry_run=dry_run,
                yes=yes or _ask, inputs=o.pairs(param, "--param"), formats=formats,
                concurrency=concurrency, stop_after=stop_after, on_progress=on_progress,
            ),
            headed,
            quiet=True,  # it has its bar
        )  # fmt: skip
    finally:
        if bar.live.is_started:
            bar.stop()
    counts = summary.counts
    status = (
        "uncertain"
        if "uncertain" in counts
        else "success"
        if counts.keys() <= {"success", "outcome"}
        else "failure"
    )
    tally = "".join(f", {count:,} {kind.replace('_', ' ')}" for kind, count in counts.items())
    lines = [
        *summary.problems,
        f"{summary.rows:,} rows in {summary.seconds:g} s{tally}. The results are in {out}.",
    ]
    if summary.repeated:
        lines.append(f"{summary.repeated:,} rows had been sent by an earlier run, and were not sent again.")
    if "not_run" in counts:
        lines.append(f"It stopped after {stop_after} failures in a row. Mend the cause, and run it again.")
    data = {"status": status, "out": str(out), **asdict(summary)}
    return Reply(data, "\n".join(lines), {"success": 0, "failure": 1, "uncertain": 5}[status])
