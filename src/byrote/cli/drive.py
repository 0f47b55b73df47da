"""`byrote drive`: each command is sent to the process that holds the live session."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from byrote.cli import options as o
from byrote.cli.output import Reply, progress
from byrote.errors import SetupError, UsageError
from byrote.workspace.folder import workspace_root

commands = Typer(help="Teach a task yourself, one command at a time.", no_args_is_help=True)

Ref = Annotated[
    str, Argument(metavar="REF", help="A ref from the screen, such as e12, or its text or label.")
]
Intent = Annotated[str | None, Option(help="Why this step is taken, for the reviewer.")]
Key = Annotated[
    o.Many, Option("--row-key", metavar="COLUMN", help="A column that picks the row, if the guess is wrong.")
]


def socket_path() -> Path:
    """In a private folder of its own, since a socket's path must be short."""
    folder = Path(tempfile.gettempdir()) / f"byrote-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise SetupError("SYSTEM", f"{folder} is not yours alone. Remove it, or set TMPDIR.")
    return folder / hashlib.sha256(bytes(workspace_root(None).resolve())).hexdigest()[:16]


def _connected() -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(str(socket_path())) == 0:
        return connection
    connection.close()
    return None


def _send(command: str, **arguments: Any) -> Reply:
    connection = _connected()
    if connection is None:
        raise UsageError("NO_DRIVE", "No drive is open in this workspace. Run `byrote drive start URL`.")
    with connection, connection.makefile("rw") as stream:
        print(json.dumps([command, arguments]), file=stream, flush=True)
        return _reply(stream)


def _reply(lines: Iterable[str]) -> Reply:
    for message in map(json.loads, lines):
        if not isinstance(message, str):
            return Reply(**message)
        progress(message)
    raise SetupError("DRIVE_LOST", "The drive ended unexpectedly. See .byrote/drive.log, then start again.")


@commands.command()
@o.with_setting()
def start(
    setting: o.Setting,
    url: Annotated[
        str, Argument(metavar="URL", help="A web address, tn3270://HOST, term:COMMAND or desktop:COMMAND.")
    ],
    param: o.Examples = None,
    headed: o.Headed = False,
) -> Reply:
    """Open the app and show its screen. The drive lives on between commands."""
    if connection := _connected():
        connection.close()
        raise UsageError("DRIVE_OPEN", "A drive is already open here. Save it, or run `byrote drive stop`.")
    order = {"url": url, "params": o.pairs(param, "--param"), "setting": setting, "headed": headed}
    keeper = subprocess.Popen(
        [sys.executable, "-P", "-m", "byrote.cli.keeper"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    assert keeper.stdin and keeper.stdout
    print(json.dumps(order), file=keeper.stdin, flush=True)
    return _reply(keeper.stdout)


@commands.command()
def observe(
    find: Annotated[str | None, Option(metavar="TEXT", help="Show only what holds this text.")] = None,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Also save a JPEG, with each ref on a box.")
    ] = None,
) -> Reply:
    """Show the screen."""
    reply = _send("observe", find=find)
    if picture and not reply.exit_code:
        taken = _send("picture")
        if taken.exit_code:
            return taken
        picture.write_bytes(b64decode(taken.data["jpeg"]))
        reply.data["picture"] = str(picture)
    return reply


@commands.command(context_settings={"ignore_unknown_options": True})  # a value may be -45.10
def act(
    action: Literal[
        "click", "fill", "select", "check", "press", "hover", "upload", "key", "scroll", "navigate", "wait"
    ],
    ref: Annotated[
        str | None,
        Argument(
            metavar="REF",
            help="A ref such as e12, or a name. None to navigate or wait, or to press or scroll on the page.",
        ),
    ] = None,
    value: Annotated[
        str | None,
        Argument(
            metavar="VALUE",
            help="Text, an option, a key, a direction, an address or back, or X,Y in a canvas. "
            "{K} is an input or secret.",
        ),
    ] = None,
    effect: Annotated[Literal["read", "write"] | None, Option(help="Overrule the judgement.")] = None,
    intent: Intent = None,
    optional: Annotated[
        bool, Option("--optional", help="Replay skips it if its control does not appear.")
    ] = False,
    key: Key = None,
) -> Reply:
    """Act on a node or the page, and show the screen once it has settled."""
    return _send(
        "act",
        verb=action,
        ref=ref,
        value=value,
        effect=effect,
        intent=intent,
        optional=optional,
        key=key or [],
    )


@commands.command()
def read(
    output: Annotated[str, Argument(metavar="OUTPUT", help="The output's name.")],
    ref: Ref,
    type: Annotated[
        Literal["string", "integer", "decimal", "money", "date", "boolean", "table", "file"], Option()
    ] = "string",
    value: Annotated[
        str | None, Option(metavar="TEXT", help="The part of the node's text that is the value.")
    ] = None,
    column: Annotated[o.Many, Option(metavar="HEADING[:TYPE]", help="For a table: a column to keep.")] = None,
    key: Key = None,
    sensitive: Annotated[bool, Option("--sensitive", help="Mask it in evidence.")] = False,
    intent: Intent = None,
) -> Reply:
    """Take an output from the screen. For a table, give any of its cells."""
    columns = {}
    for each in column or ():
        heading, _, kind = each.rpartition(":")
        typed = heading and kind in ("string", "integer", "decimal", "money", "date", "boolean")
        columns[heading if typed else each] = kind if typed else "string"
    return _send(
        "read",
        name=output,
        ref=ref,
        type=type,
        value=value,
        columns=columns,
        key=key or [],
        sensitive=sensitive,
        intent=intent,
    )


@commands.command()
def screen(kind: Literal["notice", "expired", "error"], ref: Ref) -> Reply:
    """Say that this text marks a known screen. What you do to clear a notice, replay will do too."""
    return _send("mark", kind=kind, ref=ref)


@commands.command()
def call(name: o.Name, param: o.Params = None) -> Reply:
    """Run an approved read capability first, so that its outputs can be entered as {OUTPUT}."""
    return _send("call", name=name, inputs=o.pairs(param, "--param"))


@commands.command()
def restart() -> Reply:
    """Go back to the first page, and forget the steps since the sign-in."""
    return _send("restart")


@commands.command()
def save(
    name: o.Name,
    description: Annotated[str | None, Option(metavar="TEXT", help="What it does, for its callers.")] = None,
    also: o.Also = None,
    read_back: Annotated[
        str | None, Option(metavar="NAME", help="A read capability that shows the write.")
    ] = None,
) -> Reply:
    """Compile the task, prove it in a fresh session, and end the drive."""
    return _send(
        "save", name=name, description=description, also=o.pairs(also, "--also"), read_back=read_back
    )


@commands.command()
def stop() -> Reply:
    """End the drive without saving."""
    if connection := _connected():
        connection.close()
        return _send("stop")
    return Reply({"status": "success"}, "No drive was open.")
