"""An operator at a terminal, who acts on refs as in a drive."""

import asyncio
import os
import re
import sys
from contextlib import nullcontext
from contextvars import ContextVar
from getpass import getuser
from typing import TextIO, get_args

from byrote.capability.steps import Verb
from byrote.errors import ByroteError
from byrote.session.operator import Command, Handoff, Json

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a page's text must not drive the terminal
_EFFECT = re.compile(r"\s+--effect (read|write)$")
_at_prompt = ContextVar("at_prompt", default=False)
HELP = """\
  observe [TEXT]                      the screen, or the parts that hold TEXT
  click|hover REF, fill|select|check|press|upload|scroll REF VALUE    [--effect read|write]
  secret REF                          type into a field without showing it
  read OUTPUT REF [TYPE]              this is an output
  mark notice|expired|error REF       this text marks a known screen
  outcome CODE REF                    this message is the app's answer; the run ends with it
  made, not_made                      say what became of the run's write
  note TEXT, resume (or save), abort [REASON]"""


class Prompt:
    def __init__(self, keyboard: TextIO | None = None, display: TextIO | None = None) -> None:
        self._keyboard = keyboard or sys.stdin
        self._display = display or sys.stderr
        self._unread = b""
        self._turn = asyncio.Lock()

    async def attend(self, handoff: Handoff) -> None:
        # Saving a recording proves it, and that may need the person who is at the prompt already.
        async with nullcontext() if _at_prompt.get() else self._turn:
            _at_prompt.set(True)
            appeal = handoff.appeal
            place = f" at step {appeal.step} ({appeal.expected})" if appeal.step else ""
            self._say(f"{appeal.capability} needs you{place}. {appeal.message}\n{HELP}\n")
            key = (await handoff.perform(Command(do="take", value=getuser())))["lease"]
            line: str | None = "observe"
            while handoff.lease.is_open:
                try:
                    data = {"do": "abort"} if line is None else await self._parsed(line)
                    self._report(await handoff.perform(Command.of(data | {"lease": key})) if data else {})
                except ByroteError as error:
                    self._say(HELP if error.code == "BAD_COMMAND" else f"{error.code}: {error.message}")
                if handoff.lease.is_open:
                    line = await self._line("byrote> ")

    async def close(self) -> None:
        pass

    async def _parsed(self, line: str) -> Json:
        effect = _EFFECT.search(line)
        do, _, rest = _EFFECT.sub("", line).strip().partition(" ")
        first, _, others = rest.strip().partition(" ")
        ref, _, kind = others.partition(" ")
        if do in (*get_args(Verb), "scroll"):
            return {"do": do, "ref": first, "value": others or None, "effect": effect and effect[1]}
        if do == "secret":
            return {"do": "fill", "ref": first, "value": await self._hidden_line()}
        if do in ("read", "outcome"):
            return {"do": do, "value": first, "ref": ref, "type": kind or None}
        if do == "mark":
            return {"do": do, "kind": first, "ref": ref}
        return {"do": "resume" if do == "save" else do, "value": rest or None} if do else {}

    def _report(self, answer: Json) -> None:
        if answer:
            self._say(answer["screen"]["text"] if "screen" in answer else answer.get("message", ""))

    def _say(self, text: str, end: str = "\n") -> None:
        print(_CONTROL.sub("", text), end=end, file=self._display, flush=True)

    async def _line(self, prompt: str) -> str | None:
        """None at the end of input. No thread reads it, so nothing is left waiting once the handoff ends."""
        self._say(prompt, end="")
        loop, descriptor = asyncio.get_running_loop(), self._keyboard.fileno()
        while b"\n" not in self._unread:
            ready = asyncio.Event()
            try:
                loop.add_reader(descriptor, ready.set)
                await ready.wait()
            except PermissionError:
                pass  # a plain file, which is always ready
            finally:
                loop.remove_reader(descriptor)
            if not (more := os.read(descriptor, 4096)) and not self._unread:
                return None
            self._unread += more or b"\n"
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").rstrip("\r")

    async def _hidden_line(self) -> str | None:
        if not self._keyboard.isatty():
            return await self._line("value: ")
        import termios

        shown = termios.tcgetattr(self._keyboard)
        termios.tcsetattr(self._keyboard, termios.TCSANOW, [*shown[:3], shown[3] & ~termios.ECHO, *shown[4:]])
        try:
            return await self._line("value (hidden): ")
        finally:
            termios.tcsetattr(self._keyboard, termios.TCSANOW, shown)
