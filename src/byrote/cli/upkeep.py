"""Commands that keep capabilities working as their apps change."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.workspace.asynchronous import AsyncWorkspace
    from byrote.workspace.upkeep import Check

commands = Typer()


@commands.command()
def check(
    names: Annotated[o.Many, Argument(metavar="[NAME]...", help="By default, every capability.")] = None,
    param: Annotated[o.Many, Option(metavar="K=V", help="First add an example with this input.")] = None,
    tenant: o.Tenant = None,
    times: Annotated[int, Option(min=1, max=1000, help="Runs of each example.")] = 3,
    hard: Annotated[
        bool, Option("--hard", help="Also try blank, malformed and oversized inputs on reads.")
    ] = False,
    engine: o.Engine = "auto",
) -> Reply:
    """Replay saved examples on every tenant, with writes as dry runs."""
    if param and len(names or ()) != 1:
        raise UsageError("BAD_USAGE", "--param adds an example to one capability, so name exactly one.")

    async def run(workspace: "AsyncWorkspace") -> "tuple[list[Check], list[str]]":
        chosen, checks = names or workspace.library.names(), []
        if param:
            workspace.keep_example(chosen[0], o.pairs(param, "--param"), tenant)
        for name in chosen:
            checks += await workspace.check(name, times=times, hard=hard, tenant=tenant, engine=engine)
        return checks, [name for name in chosen if all(each.capability != name for each in checks)]

    checks, without = o.in_workspace(run)
    if not checks:
        raise UsageError(
            "NO_EXAMPLES", "There are no examples to check. Add one: byrote check NAME --param K=V"
        )
    rows = [
        [
            c.capability,
            c.tenant,
            f"{c.passed}/{c.runs} passed",
            "stable" if c.stable else "unstable",
            f"{c.p50_ms:g} ms",
        ]
        for c in checks
    ]
    lines = []
    for each, row in zip(checks, columns(rows).splitlines(), strict=True):
        lines += [
            row,
            *(f"  failed: {text}" for text in each.failures),
            *(f"  drift: {text}" for text in each.drift),
        ]
        lines += [f"  needs the browser: {each.needs_browser}"] if each.needs_browser else []
        lines += [f"  no outcome yet for {text}" for text in each.untaught]
    lines += [f"{name} has no examples." for name in without]
    passed = all(each.passed == each.runs for each in checks)
    data = {
        "status": "success" if passed else "failure",
        "checks": list(map(asdict, checks)),
        "unchecked": without,
    }
    return Reply(data, "\n".join(lines), 0 if passed else 1)


@commands.command()
def repair(
    name: Annotated[str, Argument(metavar="NAME|RUN_ID", help="The capability, or a run of it that failed.")],
    param: o.Params = None,
    url: o.Url = None,
    tenant: o.Tenant = None,
    expect: Annotated[
        o.Many, Option(metavar="OUTPUT=TEXT", help="What the screen shows for an output.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="PROVIDER:ID", help="Have a model choose, not a search.")
    ] = None,
    as_tenant: Annotated[
        str | None,
        Option(metavar="TENANT", help="Save the change as this tenant's wording, not a new version."),
    ] = None,
    engine: o.Engine = "auto",
    headed: o.Headed = False,
) -> Reply:
    """Mend the steps that have broken or drifted, and show the change for approval."""
    inputs, expected = o.pairs(param, "--param"), o.pairs(expect, "--expect")
    repaired = o.in_workspace(
        lambda w: w.repair(
            name,
            inputs,
            url=url,
            tenant=tenant,
            expect=expected,
            model=model,
            as_tenant=as_tenant,
            engine=engine,
        ),
        headed,
    )
    if repaired.saved is None:
        return Reply({"status": "success", "diff": ""}, "It works as it is, with no drift.")
    capability = repaired.saved.plan.capability
    drafts = list(dict.fromkeys([capability.name, *repaired.saved.now_drafts]))
    data = {
        "status": "success",
        "name": capability.name,
        "version": capability.version,
        "diff": repaired.diff,
    }
    return Reply(
        data | {"now_drafts": drafts},
        f"{repaired.diff}\nIf that is right, run `byrote approve` on: {', '.join(drafts)}",
    )
