"""The process that holds a drive's live session, and does what each `byrote drive` command asks."""

import asyncio
import json
import os
import sys
from base64 import b64encode
from dataclasses import asdict
from functools import partial
from typing import Any

from byrote.cli.drive import socket_path
from byrote.cli.output import Reply
from byrote.cli.teaching import saved_reply
from byrote.errors import ByroteError, UsageError
from byrote.guard.private import private_dir
from byrote.teach.view import View
from byrote.workspace.asynchronous import AsyncWorkspace
from byrote.workspace.folder import STATE
from byrote.workspace.teaching import AsyncDrive

IDLE_SECONDS = 3600  # then the session is closed, so that none is left signed in for ever
_ROWS_SHOWN = 5


async def _answer(drive: AsyncDrive, command: str, arguments: dict[str, Any]) -> Reply:
    match command:
        case "observe" | "act" | "restart":
            return _screen_reply(await getattr(drive, command)(**arguments))
        case "picture":
            if jpeg := await drive.picture():
                return Reply({"jpeg": b64encode(jpeg).decode()}, "")
            raise UsageError("NO_PICTURE", "A picture needs the browser engine, and no dialog open.")
        case "read":
            value, place = await drive.read(**arguments)
            shown = json.dumps(value[:_ROWS_SHOWN] if isinstance(value, list) else value, ensure_ascii=False)
            count = f" ({len(value)} rows here; replay reads every page)" if isinstance(value, list) else ""
            data = {"status": "success", "output": arguments["name"], "value": value, "found_as": place}
            return Reply(data, f"{arguments['name']} = {shown}{count}\nReplay will read {place}.")
        case "mark":
            await drive.mark(**arguments)
            advice = " Now clear it, and replay will do the same." * (arguments["kind"] == "notice")
            return Reply({"status": "success"}, f"Marked as a known screen.{advice}")
        case "call":
            outputs = await drive.call(**arguments)
            return Reply(
                {"status": "success", "outputs": outputs},
                "\n".join(f"{{{n}}} = {v}" for n, v in outputs.items()),
            )
        case "save":
            return saved_reply(await drive.save(**arguments))
    await drive.stop()
    return Reply({"status": "success"}, "The drive has ended. Nothing was saved.")


def _screen_reply(view: View) -> Reply:
    screen = {"url": view.url, "title": view.title, "nodes": view.nodes, "truncated": view.truncated}
    return Reply({"screen": screen, "notes": view.notes}, str(view))


def _line(reply: Reply) -> str:
    return json.dumps(asdict(reply), default=str) + "\n"


def _tell(caller: asyncio.StreamWriter, progress: str) -> None:
    caller.write(f"{json.dumps(progress)}\n".encode())


async def _serve(workspace: AsyncWorkspace, drive: AsyncDrive) -> None:
    callers: asyncio.Queue[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = asyncio.Queue()
    path = socket_path()
    server = await asyncio.start_unix_server(lambda *streams: callers.put_nowait(streams), path, limit=2**22)
    print(_line(_screen_reply(drive.first_view)), end="", flush=True)
    try:
        while drive in workspace.drives:
            reader, writer = await asyncio.wait_for(callers.get(), IDLE_SECONDS)
            if line := await reader.readline():
                workspace.runs.on_step = partial(_tell, writer)
                try:
                    reply = await _answer(drive, *json.loads(line))
                except ByroteError as error:
                    error.message = drive.session.redactor.secrets(error.message)
                    reply = Reply.of(error)
                if drive not in workspace.drives:  # all is gone before the caller hears that it is
                    server.close()
                    await workspace.close()
                writer.write(_line(reply).encode())
            writer.close()
            await asyncio.gather(writer.wait_closed(), return_exceptions=True)
    except TimeoutError:
        pass
    finally:
        server.close()


async def _keep(order: dict[str, Any]) -> None:
    try:
        async with AsyncWorkspace(headed=order["headed"]) as workspace:
            workspace.root.mkdir(parents=True, exist_ok=True)
            log = private_dir(workspace.root / STATE) / "drive.log"
            os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), sys.stderr.fileno())
            await _serve(workspace, await workspace.drive(order["url"], order["params"], **order["setting"]))
    except ByroteError as error:
        print(_line(Reply.of(error)), end="", flush=True)


if __name__ == "__main__":
    asyncio.run(_keep(json.loads(sys.stdin.readline())))
