"""The commands that show the feature map, run it and report on it."""

import subprocess
import sys
from dataclasses import asdict
from fnmatch import fnmatch
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from tests.control import features, results
from tests.control.processes import ROOT

commands = Typer()
Ids = Annotated[list[str] | None, Argument(help="Features, such as runs.wait or 'mcp.*'. All by default.")]
Changed = Annotated[str | None, Option(metavar="COMMIT", help="Only those that changes since this touch.")]


def _chosen(ids, changed):
    """The recipes, and the changed files that no feature names."""
    chosen, unnamed = features.recipes(), []
    for pattern in ids or ():
        if not any(fnmatch(feature.id, pattern) for _, feature in chosen):
            raise BadParameter(f"No feature matches {pattern}. See `tools/control map`.")
    if ids:
        chosen = [each for each in chosen if any(fnmatch(each[1].id, pattern) for pattern in ids)]
    if changed:
        paths = _git("diff", "--name-only", changed, "--") + _git(
            "ls-files", "--others", "--exclude-standard"
        )
        affected = features.affected_by(paths)
        if not (unnamed := [path for path, touched in affected.items() if not touched]):
            chosen = [each for each in chosen if any(each[1].id in touched for touched in affected.values())]
    return chosen, unnamed


def _git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@commands.command("map")
def show_map(ids: Ids = None, changed: Changed = None):
    """The features, their recipes, and the routes that no recipe drives."""
    (chosen, unnamed), undriven = _chosen(ids, changed), features.undriven_routes()
    listed = [asdict(feature) | {"recipe": recipe} for recipe, feature in chosen]
    return {"ok": not undriven, "undriven_routes": undriven, "unnamed_files": unnamed, "features": listed}


@commands.command()
def prove(ids: Ids = None, changed: Changed = None, database: Literal["sqlite", "postgresql"] | None = None):
    """Run recipes, each against a stack of the tests' own, and report on them."""
    chosen = _chosen(ids, changed)[0]
    wanted = [(f.id, each) for _, f in chosen for each in f.databases if database in (None, each)]
    if not wanted:
        return {"ok": True, "counts": {}, "note": "No feature is affected, so nothing was run."}
    for each in wanted:
        results.record(*each, "not_run")
    line = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-n", "4", "--dist", "loadgroup"]
    line += (
        ["-m", f"xdist_group(name='shared-{database}') or xdist_group(name='own-{database}')"]
        if database
        else []
    )
    with (log := results.ledger().with_suffix(".log")).open("wb") as output:
        done = subprocess.run(
            [*line, *(recipe for recipe, _ in chosen)], cwd=ROOT, stdout=output, stderr=output
        )
    report = results.report(wanted)
    return report | {"ok": report["ok"] and done.returncode == 0, "log": log}


@commands.command()
def report():
    """The latest result of every feature on each database, for the code as it now is."""
    found = results.report([(f.id, each) for _, f in features.recipes() for each in f.databases])
    undriven = features.undriven_routes()
    return found | {"ok": found["ok"] and not undriven, "undriven_routes": undriven}
