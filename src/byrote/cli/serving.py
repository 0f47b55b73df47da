"""`byrote serve`, `worker` and `keys`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, columns
from byrote.errors import UsageError

if TYPE_CHECKING:
    from byrote.service.callers.keys import Keys

commands = Typer()
keys = Typer(help="List, add, rotate and revoke the service's API keys.", invoke_without_command=True)
commands.add_typer(keys, name="keys")
KeyName = Annotated[str, Argument(metavar="NAME", help="Who the key is for.")]


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@commands.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8740,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    certificate: Annotated[Path | None, Option(metavar="FILE", help="For TLS: PEM, with its key.")] = None,
    behind_proxy: Annotated[bool, Option("--behind-proxy", help="A proxy in front has TLS.")] = False,
    worker: Annotated[bool, Option(help="Take runs in this process too.")] = True,
) -> Reply:
    """Serve REST, MCP and the console. The key is BYROTE_API_KEY, or else made and shown once."""
    from byrote.service import processes
    from byrote.service.log import keep_log

    def announce(url: str, new_key: str | None) -> None:
        key = f"Its key, shown this once:\n{new_key}" if new_key else "For its keys, see `byrote keys`."
        _tell(f"Serving {url} (the console), with /mcp and /openapi.json. {key}")

    keep_log()
    address = processes.Address(host, port, certificate, behind_proxy)
    o.in_workspace(lambda workspace: processes.serve(workspace, address, worker, announce))
    return Reply({"status": "success"}, "")


@commands.command()
def worker() -> Reply:
    """Take runs from a service's PostgreSQL database, at BYROTE_DATABASE_URL."""
    from byrote.service.log import keep_log
    from byrote.service.processes import work

    keep_log()
    o.in_workspace(lambda workspace: work(workspace, lambda: _tell("Taking runs.")))
    return Reply({"status": "success"}, "")


def _keys() -> "Keys":
    from byrote.service.callers.keys import Keys

    return Keys(o.workspace().replayer.ledger.database)


def _issued(name: str, key: str) -> Reply:
    _tell("This key is shown only once.")
    return Reply({"status": "success", "name": name, "key": key}, key)


@keys.callback()
def list_keys(context: Context) -> Reply | None:
    if context.invoked_subcommand:
        return None
    stored = _keys().all()
    rows = [
        [
            key.name,
            ",".join(key.scopes),
            ",".join(key.capabilities or ["any capability"]),
            ",".join(key.tenants or ["any tenant"]),
            f"until {key.expires_at:%Y-%m-%d %H:%M} UTC" if key.expires_at else "",
        ]
        for key in stored
    ]
    text = columns(rows) or "No key is stored. Add one with `byrote keys add NAME`."
    return Reply({"keys": [key.model_dump(mode="json") for key in stored]}, text)


@keys.command()
def add(
    name: KeyName,
    scope: Annotated[o.Many, Option(help="call (the default), approve, operate or admin.")] = None,
    capability: Annotated[o.Many, Option(help="Limit it to this capability.")] = None,
    tenant: Annotated[o.Many, Option(help="Limit it to this tenant.")] = None,
) -> Reply:
    """Make a key. Each option may be given more than once."""
    from pydantic import ValidationError

    from byrote.service.callers.keys import Rights

    try:
        rights = Rights.model_validate(
            {"scopes": scope or ["call"], "capabilities": capability, "tenants": tenant}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError("BAD_USAGE", f"{problem['input']!r} is not valid. {problem['msg']}.") from None
    return _issued(name, _keys().add(name, rights))


@keys.command()
def rotate(
    name: KeyName,
    grace_seconds: Annotated[int, Option(min=0, help="How much longer the old key works.")] = 0,
) -> Reply:
    """Replace a key with a new one that has the same name and rights."""
    return _issued(name, _keys().rotate(name, grace_seconds))


@keys.command()
def revoke(name: KeyName) -> Reply:
    """Stop a key from working, at once."""
    _keys().revoke(name)
    return Reply({"status": "success"}, f"Revoked {name}.")
