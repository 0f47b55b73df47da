"""A worker's way to reach a person: through the database, and so through any server."""

import asyncio
import math
from collections.abc import Callable
from contextlib import aclosing, suppress

from byrote.capability.result import Result
from byrote.capability.schema import Capability
from byrote.console.notice import notify
from byrote.console.stream import views
from byrote.errors import ByroteError, SetupError, Stop
from byrote.service.fleet.handoffs import new_address
from byrote.service.fleet.hub import Hub
from byrote.service.fleet.run import Need, Run
from byrote.session.operator import Command, Handoff, Json
from byrote.teach.assisting import Assistant

_SHOW_EVERY = 0.04  # seconds, at the most
_LAST_ANSWERS = 1.0  # seconds


class Relay:
    """The `Operator` of one attempt."""

    def __init__(self, hub: Hub, run: Run, waits_for: Callable[[Need | None], None]) -> None:
        self._hub, self._run, self._waits_for = hub, run, waits_for
        self._interrupted = asyncio.Event()
        self._why: Stop | None = None
        self.has_lent = False

    def interrupt(self, why: Stop) -> None:
        """End this handoff and any later one. What the person has under way is seen through."""
        self._why = why
        self._interrupted.set()

    async def attend(self, handoff: Handoff) -> None:
        self.has_lent = True
        hub, run, line = self._hub, self._run, _Line(self._hub, self._run, handoff)
        tasks: list[asyncio.Task[object]] = [asyncio.create_task(self._interrupted.wait())]
        try:
            if self._why is None:
                await asyncio.to_thread(hub.handoffs.open, run, line.address, handoff.state())
                self._waits_for("handoff")
                link = f"{hub.settings.public_url.rstrip('/')}/console/#/handoffs/{run.id}"
                tasks += map(asyncio.create_task, (line.listen(), line.show(), notify(handoff, link)))
            for task in asyncio.as_completed(tasks):
                await task
                if self._why:
                    cause = "The run was cancelled." if self._why.code == "CANCELLED" else self._why.message
                    raise Stop(self._why.code, cause)
        finally:
            for each in tasks:
                each.cancel()
            self._waits_for(None)
            await line.close()

    async def close(self) -> None:
        pass

    async def concluded(self, assistant: Assistant, result: Result) -> Result:
        """What the person taught goes to the server."""
        learned: list[Capability] = []

        def keep(capability: Capability) -> str:
            learned.append(capability)
            return "as a draft in the inbox."

        told = assistant.concluded(result, keep) if self.has_lent else result
        try:
            for capability in learned:
                await asyncio.to_thread(self._hub.lessons.add, capability)
        except SetupError:  # the result matters more than the lesson
            return result
        return told


class _Line:
    """One handoff's traffic. It outlasts a database that is away for a moment."""

    def __init__(self, hub: Hub, run: Run, handoff: Handoff) -> None:
        self.address = new_address()
        self._store, self._signals, self._run, self._handoff = hub.handoffs, hub.signals, run, handoff
        self._is_watched = False
        self._holder = ""  # the name of the API key that last took control
        self._obeying: set[asyncio.Task[None]] = set()

    async def listen(self) -> None:
        with self._signals.watch(self.address) as watch:
            while True:
                with suppress(SetupError):
                    for letter in await asyncio.to_thread(self._store.receive, self.address):
                        self._obeying.add(task := asyncio.create_task(self._obey(letter)))
                        task.add_done_callback(self._obeying.discard)
                    self._is_watched = await asyncio.to_thread(self._store.is_watched, self.address)
                    self._handoff.changed()
                await watch.wait()

    async def show(self) -> None:
        shown: dict[str, Json | bytes] = {"frame": b""}
        async with aclosing(views(self._handoff)) as changes:
            async for state, frame in changes:
                # To the minute, or an idle handoff would write each second.
                coarse = state | {"seconds_left": math.ceil(state["seconds_left"] / 60) * 60}
                now: dict[str, Json | bytes] = {"state": coarse, "frame": frame if self._is_watched else b""}
                if news := {name: part for name, part in now.items() if part != shown.get(name)}:
                    with suppress(SetupError):
                        await asyncio.to_thread(self._store.show, self._run, self.address, **news)
                        shown = now
                    await asyncio.sleep(_SHOW_EVERY)

    async def close(self) -> None:
        """The command that ended the handoff is answered first."""
        if self._obeying:
            for task in (await asyncio.wait(self._obeying, timeout=_LAST_ANSWERS))[1]:
                task.cancel()
        with suppress(SetupError):
            await asyncio.to_thread(self._store.close, self._run, self.address)

    async def _obey(self, letter: Json) -> None:
        """A lease works only with the key that took it, since the audit names that key."""
        command, by = Command.of(letter["command"]), letter["by"]
        own = {"value": by} if command.do == "take" else {} if by == self._holder else {"lease": ""}
        reply: Json
        try:
            reply = {"answer": await self._handoff.perform(command.model_copy(update=own))}
            self._holder = by if command.do == "take" else self._holder
        except ByroteError as error:
            reply = {"error": [error.exit_code, error.code, error.message]}
        with suppress(SetupError):
            await asyncio.to_thread(self._store.send, letter["reply_to"], reply)
