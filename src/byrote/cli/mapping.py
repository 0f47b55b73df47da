"""`byrote map`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, confirmed, say
from byrote.errors import UsageError

commands = Typer()


@commands.command("map")
@o.with_setting("allow_writes", "optional", "sensitive", "app")
def map_app(
    how: o.Setting,
    url: Annotated[str, Argument(metavar="URL", help="The app's first page.")],
    const: o.Consts = None,
    param: Annotated[
        o.Many, Option(metavar="K=V", help="A key to search for, to reach a record's screens.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Markdown, or JSON if it ends in .json.")] = None,
    yes: Annotated[bool, Option("--yes", help="Explore another machine.")] = False,
    headed: o.Headed = False,
) -> Reply:
    """Draw an app's screens, forms and links. It uses no model, and only reads."""
    if out and (out.is_dir() or not out.parent.is_dir()):
        raise UsageError("BAD_USAGE", f"{out} cannot be written. Give a file in a folder that exists.")
    how |= {"consts": o.pairs(const, "--const"), "yes": yes or confirmed} | ({"on_step": say} if out else {})
    chart = o.in_workspace(lambda w: w.map(url, o.pairs(param, "--param"), **how), headed)
    data = {"status": "success", **asdict(chart)}
    if out is None:
        return Reply(data, chart.as_markdown())
    text = json.dumps(asdict(chart), indent=2) + "\n" if out.suffix == ".json" else chart.as_markdown()
    out.write_text(text, encoding="utf-8")
    return Reply(data, f"{chart.summary} Saved {out}.")
