"""What an operator may do with a handoff, whichever worker has its session."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import monotonic

from byrote.console.stream import View
from byrote.errors import SetupError, Stop, UsageError
from byrote.service.callers.intake import Intake, seen_by
from byrote.service.callers.keys import Caller
from byrote.service.fleet.handoffs import LETTER_SECONDS, WATCH_SECONDS, Post, new_address
from byrote.service.fleet.run import Run
from byrote.session.operator import Command, Json
from byrote.store.tables import runs
from byrote.teach.assisting import ending_of

_STREAM_SECONDS = 30  # and then the key is checked again
_ERRORS = {kind.exit_code: kind for kind in (Stop, UsageError, SetupError)}


def waiting(intake: Intake, caller: Caller) -> list[Json]:
    caller.require("operate")
    posts = intake.hub.handoffs.find(seen_by(caller))
    return [{"id": post.run_id, "tenant": post.tenant} | post.state for post in posts]


class Lent:
    """One run's open handoff, as one key may use it."""

    def __init__(self, intake: Intake, caller: Caller, run_id: str) -> None:
        caller.require("operate")
        self._hub, self._caller, self._run = intake.hub, caller, intake.run(caller, run_id)
        if (post := self._find()) is None:
            raise UsageError("UNKNOWN_HANDOFF", "This run is not waiting for a person. Look at its status.")
        self.post = post

    async def perform(self, command: Command) -> Json:
        await asyncio.to_thread(self._check, command)
        store, reply_to, address = self._hub.handoffs, new_address(), self.post.address
        letter = {"command": command.model_dump(), "by": self._caller.name, "reply_to": reply_to}
        with self._hub.signals.watch(reply_to) as watch:
            await asyncio.to_thread(store.send, address, letter)
            deadline, is_open = monotonic() + LETTER_SECONDS, True
            while is_open and monotonic() < deadline:
                await watch.wait()
                post = await asyncio.to_thread(self._find)  # first, since a worker answers before it closes
                for reply in await asyncio.to_thread(store.receive, reply_to):
                    if error := reply.get("error"):
                        raise _ERRORS[error[0]](*error[1:])
                    return dict(reply["answer"])
                is_open = post is not None and post.address == address
        await asyncio.to_thread(store.receive, address)  # or a frozen worker would obey it on waking
        raise Stop("ENDED", "The run's worker gave no answer. See what was done before you repeat this.")

    async def picture(self) -> bytes:
        async with aclosing(self.views(WATCH_SECONDS)) as views:
            async for state, frame in views:
                if frame:
                    return frame
                if state["state"] == "resumed":
                    break
        raise Stop("NO_PICTURE", "The run's worker has sent no picture. Try again.")

    async def views(self, seconds: float = _STREAM_SECONDS) -> AsyncGenerator[View, None]:
        """Follows the run through any later handoff, to its end."""
        hub, id, state = self._hub, self._run.id, self.post.state
        deadline, asked = monotonic() + seconds, ("", 0.0)
        with hub.signals.watch(f"handoff {id}") as watch:
            while not hub.closing:
                if post := await asyncio.to_thread(self._find, True):
                    if monotonic() > deadline:
                        return
                    if asked[0] != post.address or monotonic() - asked[1] > WATCH_SECONDS / 2:
                        await asyncio.to_thread(hub.handoffs.watch, post.address)
                        asked = post.address, monotonic()
                    yield (state := post.state), post.frame
                else:
                    result = (await asyncio.to_thread(hub.runs.get, id)).result
                    over = {"state": "resumed", "turn": "", "ending": ending_of(result) if result else ""}
                    yield state | over, b""
                    if result:
                        return
                await watch.wait(1 if post else 0.25)

    def _find(self, frames: bool = False) -> Post | None:
        return next(iter(self._hub.handoffs.find(runs.c.id == self._run.id, frames=frames)), None)

    def _check(self, command: Command) -> None:
        """Nobody gets a write of their own by hand, just as nobody approves one."""
        is_own = self._run.caller == self._caller.name
        if command.do == "take" and is_own and self._writes(self._run):
            raise Stop("FORBIDDEN", "A caller cannot take over its own write. Use another key.")
        if command.effect and (is_own or "approve" not in self._caller.scopes):
            raise Stop(
                "FORBIDDEN",
                "Nothing was sent. What looks like a write needs a key with the scopes operate and approve, "
                "other than the one that started the run.",
            )

    def _writes(self, run: Run) -> bool:
        plan = self._hub.revisions.open(run.revision).library.plan(run.capability, run.order.version)
        return bool(plan.capability.write_steps) and not run.order.dry_run
