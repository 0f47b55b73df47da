"""`tools/control`. Whatever happens, it prints one JSON object with `ok`, and no secret."""

import json
import re

import httpx2
import typer
from sqlalchemy.exc import SQLAlchemyError

from byrote.errors import ByroteError
from tests.control import driving, proving
from tests.control.processes import Unreachable

app = typer.Typer(
    help="Launch this checkout's service, drive it, and prove its features.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(driving.commands)
app.add_typer(proving.commands)
_SECRET = re.compile(
    r"""byr_[0-9a-f]{64} | whsec_[\w+/=]+
    | (?<=://byrote:)\w+(?=@) | (?<="token":\ ")[^"]+""",
    re.VERBOSE,
)


def main(arguments):
    """Returns the exit code: 0 if it is ok, 2 for bad usage, 3 if something was unreachable, else 1."""
    code, known = 1, set()
    try:
        reply = app(arguments, prog_name="tools/control", standalone_mode=False, obj=known)
    except typer.TyperException as error:
        code, reply = 2, {"ok": False, "error": error.format_message()}
    except (Unreachable, httpx2.TransportError) as error:
        code, reply = 3, {"ok": False, "blocked": str(error)}
    except (AssertionError, ByroteError, SQLAlchemyError, OSError) as error:
        reply = {"ok": False, "error": str(error)}
    if not isinstance(reply, dict):  # --help
        return reply
    text = json.dumps(reply, indent=2, default=str)
    for secret in filter(None, known):
        text = text.replace(json.dumps(secret)[1:-1], "***")
    print(_SECRET.sub("***", text))
    return 0 if reply["ok"] else code
