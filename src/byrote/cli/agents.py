"""Commands that let agents call capabilities."""

import json
import os
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, say
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.service.agents.agent import Work
    from byrote.service.agents.runner import Runner
    from byrote.workspace.asynchronous import AsyncWorkspace

commands = Typer()


def _runner(workspace: "AsyncWorkspace", engine: str, tenant: str | None) -> "Runner":
    from byrote.replay.replayer import Options
    from byrote.service.agents.runner import Runner
    from byrote.workspace.asynchronous import engine_for

    return Runner(workspace, Options(engine_for(engine), tenant))


@commands.command()
def mcp(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Serve HTTP on 127.0.0.1, with the key BYROTE_API_KEY.")
    ] = None,
    ask: Annotated[
        str, Option(metavar="client|cli|FILE.md|URL", help="Where a write is approved.")
    ] = "client",
    teach: Annotated[o.Many, Option(metavar="ORIGIN", help="Add the drive tools, for this origin.")] = None,
    secret: o.Secrets = None,
    allow_writes: o.AllowWrites = False,
    tenant: o.Tenant = None,
    engine: o.Engine = "auto",
    headed: o.Headed = False,
) -> None:
    """Serve each approved capability as an MCP tool, on stdio."""
    from byrote.service.mcp.server import Asking, Capabilities
    from byrote.service.mcp.transports import over_http, over_stdio, until_signalled

    if (secret or allow_writes) and not teach:
        raise UsageError("BAD_USAGE", "--secret and --allow-writes are for teaching. Add --teach ORIGIN.")
    if ask == "terminal":
        raise UsageError("BAD_USAGE", "A server has no terminal to ask at. Use --ask cli.")
    asking: Asking = "client" if ask == "client" else "cli" if ask == "cli" else o.approver(ask)
    given = os.environ.get("BYROTE_API_KEY")
    key = given or secrets.token_urlsafe()

    def announce(url: str) -> None:
        print(
            f"Serving {url} with the key {'in BYROTE_API_KEY' if given else key}", file=sys.stderr, flush=True
        )

    async def serve(workspace: "AsyncWorkspace") -> None:
        teaching = None
        if teach:
            from byrote.service.mcp.teaching import Teaching

            teaching = Teaching(
                workspace, teach, {"secrets": secret or [], "allow_writes": allow_writes, "engine": engine}
            ).toolbox()
        runner = _runner(workspace, engine, tenant)

        async def wind_up() -> None:
            await runner.finish_writes()
            await workspace.close()

        async with Capabilities(runner, asking, teaching).server() as server:
            transport = over_stdio(server) if port is None else over_http(server, port, key, announce)
            await until_signalled(transport, wind_up)

    o.in_workspace(serve, headed, quiet=True)


@commands.command()
def tools(
    form: Annotated[Literal["openai", "anthropic"], Option("--format", help="Whose form.")] = "openai",
) -> Reply:
    """Print the approved capabilities as tool definitions for a model's API."""
    from byrote.service.agents.catalogue import approved_plans, exported

    listed = [exported(plan.capability, form) for plan in approved_plans(o.workspace().library).values()]
    return Reply({"tools": listed}, json.dumps(listed, indent=2))


@commands.command()
def agent(
    task: Annotated[str, Argument(metavar="TASK", help="What to do, in plain words.")],
    model: Annotated[str | None, Option(metavar="PROVIDER:ID", help="Default: BYROTE_MODEL.")] = None,
    servers: Annotated[Path | None, Option(metavar="FILE", help="A JSON file of mcpServers.")] = None,
    ask: o.Ask = "terminal",
    budget: o.Budget = None,
    tenant: o.Tenant = None,
    engine: o.Engine = "auto",
    headed: o.Headed = False,
) -> Reply:
    """Have a model do a task with the approved capabilities, and any outside MCP servers."""
    from byrote.capability.budget import Budget
    from byrote.capability.result import EXIT_CODES
    from byrote.guard.budget import Meter
    from byrote.harness import connect
    from byrote.service.agents.agent import Agent
    from byrote.service.agents.outside import read_servers

    approve, limits = o.approver(ask), Budget().overridden(o.pairs(budget, "--budget"))
    entries = read_servers(servers) if servers else {}

    async def run(workspace: "AsyncWorkspace") -> "Work":
        chosen = connect(model, workspace.root / ".env")
        return await Agent(_runner(workspace, engine, tenant), approve, Meter(limits)).work(
            task, chosen, entries, say
        )

    work = o.in_workspace(run, headed)
    exit_code = EXIT_CODES["uncertain"] if work.uncertain else work.error.exit_code if work.error else 0
    return Reply({"status": work.status, "run_id": work.run_id, **work.summary}, _work_text(work), exit_code)


def _work_text(work: "Work") -> str:
    episode = work.episode
    facts = [f"{name.replace('_', ' ')} {n}" for name, n in work.summary["counts"].items() if n]
    facts += [f"tokens {episode.tokens}", *([] if episode.cost is None else [f"cost ${episode.cost:.4f}"])]
    lines = [f"{work.error.code}: {work.error.message}" if work.error else str(episode.value)]
    lines += [
        f"The write of run {run_id} may have been made. See `byrote runs`." for run_id in work.uncertain
    ]
    return "\n".join([*lines, f"{', '.join(facts)}; run {work.run_id}"])
