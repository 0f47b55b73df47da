"""Commands that teach without a drive."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, confirmed, say

if TYPE_CHECKING:
    from byrote.teach.saving import Saved

commands = Typer()


def saved_reply(saved: "Saved") -> Reply:
    from byrote.capability.explain import explain

    capability = saved.plan.capability
    name, path = capability.name, f"capabilities/{capability.name}/v{capability.version}.yaml"
    data = {
        "status": "success",
        "name": name,
        "version": capability.version,
        "path": path,
        "outcomes": [outcome.code for outcome in capability.outcomes],
        "proof": capability.provenance.proof,
        "cautions": capability.provenance.cautions,
        "now_drafts": saved.now_drafts,
    }
    lines = [explain(saved.plan), "", f"Saved {path} as a draft. Next: byrote approve {name}"]
    if saved.now_drafts:
        lines.append(f"The app profile changed, so approve these again too: {', '.join(saved.now_drafts)}")
    return Reply(data, "\n".join(lines))


@commands.command()
@o.with_setting()
def discover(
    how: o.Setting,
    name: o.Name,
    url: o.FirstPage,
    goal: Annotated[str, Option(metavar="TEXT", help="The task, in a sentence.")],
    param: o.Examples = None,
    const: o.Consts = None,
    also: o.Also = None,
    model: Annotated[str | None, Option(metavar="PROVIDER:ID", help="The model; else BYROTE_MODEL.")] = None,
    observe: Annotated[
        Literal["tree", "screenshot", "hybrid"],
        Option(help="Show the model text, a labelled picture, or both."),
    ] = "tree",
    expect: Annotated[
        o.Many,
        Option(metavar="OUTPUT[:TYPE]=TEXT", help="What the answer shows. With this, no model is used."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Let the explorer explore another machine.")] = False,
    headed: o.Headed = False,
    handoff: o.Handoff = None,
) -> Reply:
    """Have a model, or the explorer, teach a task."""
    how |= {
        "model": model,
        "observe": observe,
        "expect": o.pairs(expect, "--expect"),
        "consts": o.pairs(const, "--const"),
        "also": o.pairs(also, "--also"),
        "yes": yes or confirmed,
        "on_step": say,
        "handoff": o.handoff_or_default(handoff),
    }
    return saved_reply(
        o.in_workspace(lambda w: w.discover(name, url, goal, o.pairs(param, "--param"), **how), headed)
    )


@commands.command()
@o.with_setting("engine")
def record(
    how: o.Setting,
    name: o.Name,
    url: o.FirstPage,
    param: o.Examples = None,
    also: o.Also = None,
    headed: o.Headed = False,
    handoff: Annotated[Literal["console", "terminal"], Option(help="Where the person works.")] = "console",
) -> Reply:
    """Teach a task by doing it, in the console or a headed browser."""
    how |= {"also": o.pairs(also, "--also"), "handoff": handoff, "engine": "browser"}
    return saved_reply(
        o.in_workspace(lambda w: w.record(name, url, o.pairs(param, "--param"), **how), headed)
    )


@commands.command()
def outcome(
    name: o.Name,
    code: Annotated[str, Argument(metavar="CODE", help="Such as ACCESS_DENIED.")],
    param: o.Params = None,
    yes: Annotated[bool, Option("--yes", help="Send the write, to learn how the app refuses it.")] = False,
    headed: o.Headed = False,
    engine: o.Engine = "auto",
) -> Reply:
    """Learn an outcome from inputs that provoke it."""
    inputs = o.pairs(param, "--param")
    return saved_reply(
        o.in_workspace(lambda w: w.outcome(name, code, inputs, yes=yes, engine=engine), headed)
    )
