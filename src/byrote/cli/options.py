"""Options that several commands share."""

import sys
from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Argument, Option

from byrote.cli.output import progress
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.guard.gate import Approver
    from byrote.workspace.asynchronous import AsyncWorkspace

T = TypeVar("T")
Many = list[str] | None
Setting = dict[str, Any]
_WEBHOOK_SECRET = "approval_webhook"

Name = Annotated[str, Argument(metavar="NAME", help="The capability.")]
Params = Annotated[Many, Option("--param", metavar="K=V", help="An input.")]
Examples = Annotated[
    Many,
    Option(
        "--param",
        metavar="K[:TYPE]=V",
        help="An example input: string, integer, decimal, money, date, boolean or file.",
    ),
]
Secrets = Annotated[
    Many, Option("--secret", metavar="K", help="A secret, from BYROTE_SECRET_<K> or the keyring.")
]
FirstPage = Annotated[
    str,
    Option(
        "--url", help="Where the app starts: a web address, tn3270://HOST, term:COMMAND or desktop:COMMAND."
    ),
]
Consts = Annotated[
    Many, Option("--const", metavar="K=V", help="A fixed value to enter, such as a user name.")
]
Also = Annotated[Many, Option("--also", metavar="K=V", help="A second example, for the proof.")]
AllowWrites = Annotated[bool, Option("--allow-writes", help="Let teaching change records. It really does.")]
Headed = Annotated[bool, Option("--headed", help="Show the browser.")]
Engine = Annotated[
    Literal["auto", "browser", "direct"], Option(help="`direct` uses no browser, and runs no scripts.")
]
Budget = Annotated[
    Many,
    Option("--budget", metavar="K=N", help="steps, seconds, step_seconds, handoff_seconds, tokens or cost."),
]
Handoff = Annotated[
    Literal["console", "terminal", "none"] | None,
    Option(help="Who takes over when it is stuck. By default the console, or none with no terminal."),
]
Ask = Annotated[str, Option("--ask", metavar="terminal|FILE.md|URL", help="Where a write is approved.")]
Url = Annotated[str | None, Option("--url", help="Replaces the URL that teaching started from.")]
Tenant = Annotated[str | None, Option("--tenant", help="A tenant in the app profile.")]
Optional = Annotated[Many, Option("--optional", metavar="K", help="An input that callers may leave out.")]
Sensitive = Annotated[Many, Option("--sensitive", metavar="K", help="An input to mask in evidence.")]
App = Annotated[str | None, Option("--app", help="The app profile to use or create.")]
Origins = Annotated[
    Many, Option("--allow-origin", metavar="ORIGIN", help="Another origin that the app needs.")
]
SignInOrigins = Annotated[
    Many, Option("--sign-in-origin", metavar="ORIGIN", help="Another origin that may be given secrets.")
]
Network = Annotated[
    Many,
    Option(
        "--network",
        metavar="K=V",
        help="basic_user, basic_secret, ca_file, client_certificate, proxy, locale or time_zone.",
    ),
]


def pairs(given: Many, option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given or ():
        key, equals, value = pair.partition("=")
        if not (equals and key):
            raise UsageError("BAD_USAGE", f"{option} takes NAME=VALUE, as in {option} member_id=1001.")
        if key in found:
            raise UsageError("BAD_USAGE", f"{option} {key} is given twice. Give it once.")
        found[key] = value
    return found


def approver(ask: str) -> "Approver":
    from byrote.guard.approvers import ByFile, ByWebhook, at_terminal
    from byrote.guard.secrets import Secrets

    if ask == "terminal":
        return at_terminal
    if "://" in ask:
        return ByWebhook(ask, Secrets().get(_WEBHOOK_SECRET))
    if ask.endswith(".md"):
        return ByFile(Path(ask).expanduser())
    raise UsageError("BAD_USAGE", f"--ask {ask} is no Markdown file or webhook URL. See --help.")


def handoff_or_default(
    given: Literal["console", "terminal", "none"] | None,
) -> Literal["console", "terminal", "none"]:
    return given or ("console" if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else "none")


def _setting(
    secret: Secrets = None,
    allow_writes: AllowWrites = False,
    optional: Optional = None,
    sensitive: Sensitive = None,
    app: App = None,
    allow_origin: Origins = None,
    sign_in_origin: SignInOrigins = None,
    network: Network = None,
    budget: Budget = None,
    engine: Engine = "auto",
) -> Setting:
    return {
        "secrets": secret or [],
        "allow_writes": allow_writes,
        "optional": optional or [],
        "sensitive": sensitive or [],
        "app": app,
        "allow_origins": allow_origin or [],
        "sign_in_origins": sign_in_origin or [],
        "network": pairs(network, "--network"),
        "budget": pairs(budget, "--budget"),
        "engine": engine,
    }


def with_setting(*without: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Give a command the options that all ways of teaching share. It gets them as its first argument."""
    shared = [each for each in signature(_setting).parameters.values() if each.name not in without]

    def extend(command: Callable[..., T]) -> Callable[..., T]:
        @wraps(command)
        def extended(**given: Any) -> T:
            return command(_setting(**{each.name: given.pop(each.name) for each in shared}), **given)

        own = list(signature(command).parameters.values())[1:]
        vars(extended)["__signature__"] = Signature([*own, *shared])  # which Typer reads
        return extended

    return extend


def workspace() -> "AsyncWorkspace":
    from byrote.workspace.asynchronous import AsyncWorkspace

    return AsyncWorkspace()


def in_workspace(
    work: Callable[["AsyncWorkspace"], Awaitable[T]], headed: bool = False, quiet: bool = False
) -> T:
    """Unless it is `quiet`, long work shows the steps of its runs."""
    import asyncio

    from byrote.workspace.asynchronous import AsyncWorkspace

    async def run() -> T:
        async with AsyncWorkspace(headed=headed) as opened:
            opened.runs.on_step = None if quiet else progress
            return await work(opened)

    return asyncio.run(run())
