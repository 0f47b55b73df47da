"""What a command answers, and how that is printed for a person or a program."""

import json
import re
import sys
from dataclasses import dataclass
from time import monotonic
from typing import Any

from byrote.errors import ByroteError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a page's text must not drive the terminal
_STARTED, _PATIENCE = monotonic(), 1.5  # seconds


@dataclass
class Mode:
    json: bool = False


mode = Mode()


@dataclass
class Reply:
    data: dict[str, Any]
    text: str
    exit_code: int = 0

    @classmethod
    def of(cls, error: ByroteError) -> "Reply":
        data = {"status": "failure", "error": {"code": error.code, "message": error.message, "step": None}}
        return cls(data, f"{error.code}: {error.message}", error.exit_code)


def show(reply: Reply) -> int:
    if mode.json:
        print(json.dumps(reply.data, default=str))
    elif reply.text:
        print(_CONTROL.sub("", reply.text), file=sys.stderr if reply.exit_code in (1, 2, 3) else sys.stdout)
    return reply.exit_code


def say(text: str) -> None:
    """Progress, which keeps out of the way of `--json`."""
    print(_CONTROL.sub("", text), file=sys.stderr if mode.json else sys.stdout, flush=True)


def progress(text: str) -> None:
    """For a person who is watching, once a command has turned out to take a while."""
    if monotonic() - _STARTED > _PATIENCE and sys.stderr.isatty():
        print(" ", _CONTROL.sub("", text), file=sys.stderr, flush=True)


def confirmed(question: str) -> bool:
    """With no terminal attached, nothing prompts and the answer is no."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(_CONTROL.sub("", question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def columns(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
