"""The command that scores policies on worlds."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns, progress
from byrote.errors import UsageError
from byrote.workspace.folder import STATE, workspace_root

if TYPE_CHECKING:
    from byrote.worlds.episode import Played

commands = Typer()


@commands.command("eval")
def evaluate(
    world: Annotated[
        str, Option(metavar="NAME,...", help="Names, globs such as 'replay-*', or all.")
    ] = "all",
    policy: Annotated[
        str, Option(metavar="NAME,...", help="oracle, noop, chaos, scripted-stuck, or a model's PROVIDER:ID.")
    ] = "oracle,noop,chaos",
    seeds: Annotated[str, Option(metavar="N|FROM:TO", help="One seed, or a range that leaves out TO.")] = "0",
    jobs: Annotated[
        int | None, Option(min=1, help="Episodes at once; by default, one a core, up to 8.")
    ] = None,
    budget: o.Budget = None,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Where to write the report.")] = None,
    failures: Annotated[bool, Option("--failures", help="Show each failing episode, call by call.")] = False,
    serve: Annotated[bool, Option("--serve", help="Serve one episode to an MCP client, on stdio.")] = False,
) -> Reply:
    """Score scripts or models on seeded tasks with hidden answers."""
    from byrote.capability.budget import Budget
    from byrote.guard.private import private_dir
    from byrote.worlds import evaluate as worlds
    from byrote.worlds import report
    from byrote.worlds.catalogue import names_matching
    from byrote.worlds.episode import SCRIPTED

    names, chosen, root = names_matching(_listed(world)), _seeds(seeds), workspace_root(None)
    limits = Budget().overridden(o.pairs(budget, "--budget"))
    folder = out or report.new_folder(private_dir(root / STATE))
    folder.mkdir(parents=True, exist_ok=True)  # before any model is paid
    if serve:
        if len(names) != 1 or len(chosen) != 1:
            raise UsageError("BAD_USAGE", "--serve plays one episode. Name one world and one seed.")
        return _serve(names[0], chosen[0], folder)
    episodes = worlds.evaluate(
        names, _listed(policy), chosen, limits, jobs or min(os.cpu_count() or 1, 8), root / ".env", progress
    )
    facts, path = report.summary(episodes), report.write(episodes, folder)
    failing = [episode for episode in episodes if episode.failed]
    parts = [
        *(map(report.transcript, failing) if failures else ()),
        columns(report.cells(report.score_grid(facts["scores"]))),
        f"{len(failing)} of {len(episodes)} episodes failed. The report is {path}",
    ]
    # A model's low score is a finding. A script's is a fault in the world or the harness.
    is_broken = any(episode.policy in SCRIPTED for episode in failing)
    return Reply({**facts, "report": str(path)}, "\n\n".join(parts), int(is_broken))


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _seeds(text: str) -> range:
    given = re.fullmatch(r"([0-9]{1,9})(?::([0-9]{1,9}))?", text)
    seeds = given and range(int(given[1]), int(given[2] or int(given[1]) + 1))
    if not seeds:
        raise UsageError("BAD_USAGE", f"--seeds {text} names no seed. Give one, or a range such as 0:10.")
    return seeds


def _serve(name: str, seed: int, folder: Path) -> Reply:
    import asyncio

    from byrote.service.mcp.transports import over_stdio
    from byrote.worlds import report
    from byrote.worlds.catalogue import worlds
    from byrote.worlds.serving import Served

    def record(played: "Played") -> None:
        print(f"Scored {played.score:.2f}. The report is {report.write([played], folder)}", file=sys.stderr)

    async def run() -> None:
        async with worlds()[name](seed) as scene:
            served = Served(name, scene, seed, record)
            await over_stdio(served.server())
            await served.end()

    asyncio.run(run())
    return Reply({"report": str(folder / "report.md")}, "")
