"""The commands, and the process that keeps a drive alive between them."""

import io
import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from byrote.cli import (
    agents,
    approvals,
    batch,
    catalogue,
    drive,
    evaluation,
    machine,
    mapping,
    running,
    runs,
    serving,
    teaching,
    upkeep,
)
from byrote.cli.output import Reply, mode, show
from byrote.errors import ByroteError, SetupError, UsageError

GROUPS = {
    "Try": ("demo doctor practice", "See it work, and check this machine"),
    "Teach": (
        "drive discover record outcome map",
        "By commands, by a model or the explorer, or with the mouse",
    ),
    "Review": ("list show diff approve schema", "Read what was taught, and approve it"),
    "Run": (
        "replay batch runs allow approvals",
        "One call or a file of them, their records, and their writes",
    ),
    "Mend": ("check repair", "Notice that an app has changed, and follow it"),
    "Serve": ("serve worker keys", "REST, MCP, automations and the console"),
    "Agents": ("mcp tools agent eval", "Give capabilities to a model, and score it"),
}


class _Overview(TyperGroup):
    """The commands by purpose, on one screen."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        groups = "".join(
            f"  {name:<8}{', '.join(names.split())}\n{'':<12}{purpose}\n"
            for name, (names, purpose) in GROUPS.items()
        )
        formatter.write(
            "Usage: byrote COMMAND [ARGS]...\n\n"
            "Teach a task in a legacy back-office UI once, then call it as a typed function.\n\n"
            f"{groups}\n"
            "Every command takes --help, --json (print one JSON object) and --workspace DIR.\n"
            "Start with `byrote demo`. `byrote --version` gives the version."
        )


app = typer.Typer(
    cls=_Overview,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for part in (machine, teaching, mapping, catalogue, running, batch, upkeep, agents, serving, evaluation):
    app.add_typer(part.commands)
app.add_typer(drive.commands, name="drive")
app.add_typer(approvals.commands, name="approvals")
app.add_typer(runs.commands, name="runs")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a result must never be lost to the locale
    try:
        arguments = _without_global_options(sys.argv[1:])
        reply = _version() if arguments == ["--version"] else app(arguments, "byrote", standalone_mode=False)
    except ByroteError as error:
        reply = Reply.of(error)
    except typer.TyperException as error:
        reply = Reply.of(UsageError("BAD_USAGE", _with_advice(error.format_message())))
    except typer.Abort:
        reply = Reply.of(ByroteError("CANCELLED", "Cancelled."))
    except OSError as error:
        reply = Reply.of(SetupError("SYSTEM", f"{error}. Check that the folder exists and may be written."))
    sys.exit(show(reply) if isinstance(reply, Reply) else reply)


def _with_advice(complaint: str) -> str:
    is_bare_input = "extra argument" in complaint and "=" in complaint
    return complaint + ". Give each input as --param K=V." * is_bare_input


def _version() -> Reply:
    from importlib.metadata import version

    return Reply({"version": version("byrote")}, f"byrote {version('byrote')}")


def _without_global_options(arguments: list[str]) -> list[str]:
    """These two may stand anywhere on the line."""
    rest, remaining = [], iter(arguments)
    mode.json = "--json" in arguments[: arguments.index("--") if "--" in arguments else None]
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if argument == "--":
            rest += [argument, *remaining]
        elif name == "--workspace":
            os.environ["BYROTE_WORKSPACE"] = value if equals else next(remaining, "")
            if not os.environ["BYROTE_WORKSPACE"]:
                raise UsageError("BAD_USAGE", "--workspace needs a folder.")
        elif argument != "--json":
            rest.append(argument)
    return rest
