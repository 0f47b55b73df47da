"""A drive that a person works, by commands on refs or by the mouse and keyboard."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import cast, get_args

from byrote.capability.budget import Budget
from byrote.capability.steps import Effect, Verb
from byrote.errors import ByroteError, Stop, UsageError
from byrote.guard.budget import Meter
from byrote.locate.template import hole
from byrote.screen.model import TOGGLE_ROLES, Node
from byrote.session.operator import Appeal, Command, Handoff, Json, Operator, RawInput
from byrote.surfaces.live import Gesture, Showable
from byrote.teach.capture import Capture, deed_text
from byrote.teach.drive import Action, Drive
from byrote.teach.journal import Acted, Reading

_LOOK_EVERY = 0.3  # seconds; a page may open a dialog by itself


def unhurried(budget: Budget) -> Meter:
    """A person is limited only by `handoff_seconds`."""
    return Meter(budget.overridden({"steps": "10000", "seconds": "604800"}))


class Desk:
    """One thing happens at a time, in the order in which the person did it."""

    def __init__(self, drive: Drive, appeal: Appeal) -> None:
        surface = drive.session.surface
        if not isinstance(surface, Showable):
            raise UsageError("BAD_USAGE", "A person can work only a browser session. Use the browser engine.")
        self.drive, drive.takes_names = drive, False  # each command is judged and logged by its ref
        self.handoff = Handoff(appeal, drive.meter.budget.handoff_seconds, self._record)
        self.handoff.desk = self
        self._gestures: asyncio.Queue[Gesture] = asyncio.Queue()
        self._turn = asyncio.Lock()
        self._live = surface.live(self.handoff.show, self._on_gesture)
        self.capture = Capture(drive, self._live, keeps_passwords=appeal.kind == "recording")
        self._focus: Gesture | None = None
        self._asking: Json | None = None  # what the page should put to the person next
        self._asked = 0

    async def lend_to(self, operator: Operator) -> None:
        """Returns once they have resumed. Raises if they abort, or nobody comes."""
        handoff, drive = self.handoff, self.drive
        pictures, drive.takes_pictures = drive.takes_pictures, False  # masks would flash in the live view
        tasks = [asyncio.create_task(job) for job in (self._work(), operator.attend(handoff))]
        for task in tasks:
            task.add_done_callback(self._end_if_failed)
        try:
            await handoff.ended()
            async with self._turn:  # what is under way is seen through, since it may be a write
                with suppress(ByroteError):
                    await self._end_typing()
        finally:
            handoff.end("aborted")
            self._live.close()
            drive.takes_pictures = pictures
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        for task in tasks:
            if not task.cancelled():
                task.result()
        if handoff.lease.state == "aborted":
            raise Stop("ABORTED", f"{handoff.audit[-1] if handoff.audit else 'Aborted'}.")
        if handoff.lease.state == "expired":
            seconds = drive.meter.budget.handoff_seconds
            raise Stop("HANDOFF_TIMEOUT", f"Nobody acted for {seconds:g} s (--budget handoff_seconds).")

    def _end_if_failed(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and task.exception():
            self.handoff.end("aborted")

    def _record(self, line: str) -> str:
        self.drive.log.event("operator", message=line)
        self.drive.log.flush()
        return self.drive.session.redactor.private(line)

    def facts(self) -> Json:
        drive, journal = self.drive, self.drive.journal
        screen, mask = drive.screen, drive.session.redactor.secrets
        parts = screen.nodes if screen.dialog and self.handoff.lease.is_open else []
        return {
            "size": list(self._live.size),
            "url": mask(screen.url),
            "dialog": [{"ref": self._ref(n), "role": n.role, "name": mask(n.name)} for n in parts],
            "asking": self._asking,
            "placeholders": [hole(name) for name in (*journal.examples, *journal.secrets)],
            "outputs": [entry.name for entry in journal.entries if isinstance(entry, Reading)],
        }

    async def perform(self, command: Command) -> Json:
        await self._gestures.join()
        async with self._turn:
            self.handoff.lease.use(command.lease)  # it may have ended while this waited
            if command.do in get_args(RawInput):
                await self._pass_on(command)
                return {}
            try:
                return await self._obey(command)
            except ByroteError as error:
                error.message = self.drive.session.redactor.secrets(error.message)
                raise

    async def _pass_on(self, command: Command) -> None:
        match command.do:
            case "key":
                await self._live.key(command.value or "")
            case "paste":
                await self._live.paste(command.value or "")
            case "move" | "down" | "up" | "wheel":
                await self._live.mouse(command.do, command.x, command.y, command.by, command.clicks)

    async def _obey(self, command: Command) -> Json:
        if command.do == "point":
            self._live.set_pointing(command.value != "off")
            return {}
        drive, self._asking = self.drive, None
        if command.do != "observe":
            await self._end_typing()
        await drive.actor.refresh()
        if command.do in (*get_args(Verb), "scroll"):
            ref = command.ref or self._focused_ref()
            await self._act(cast(Action, command.do), ref, command.value, command.effect)
        elif command.do == "read":
            return await self.read(command)
        elif command.do == "mark":
            await drive.mark(command.kind, command.ref)
            self.handoff.log(f'marked "{drive.refs.node(command.ref, drive.screen).name}" as {command.kind}')
        elif command.do != "observe":
            return await self.decide(command)
        view = await drive.observe(command.value if command.do == "observe" else None)
        return {"screen": {"url": view.url, "title": view.title, "nodes": view.nodes, "text": str(view)}}

    async def read(self, command: Command) -> Json:
        value, place = await self.drive.read(command.value or "", command.ref, command.type or "string")
        self.handoff.log(f"pointed out {command.value}: {place}")
        return {"message": f"{command.value} = {f'{len(value)} rows' if isinstance(value, list) else value}"}

    async def decide(self, command: Command) -> Json:
        """Take the person's word on how this ends."""
        if command.do != "resume":
            raise UsageError("BAD_ACTION", f"{command.do} applies only to a replay.")
        if self.drive.screen.dialog:
            raise UsageError("DIALOG_OPEN", "A dialog is open. Answer it first.")
        return {}

    def permit(self, effect: Effect | None) -> None:
        """Called before each action."""

    def refusal(self, stop: Stop) -> Stop:
        """A refused write, as the person should hear of it."""
        return stop

    async def _act(self, verb: Action, ref: str, value: str | None, effect: Effect | None) -> None:
        drive = self.drive
        node, dialog = drive.refs.node(ref, drive.screen), drive.screen.dialog
        try:
            if not dialog and verb != "scroll":  # before they are asked whether it writes
                drive.session.site.rules.check_action("check" if node.role in TOGGLE_ROLES else verb, node)
            self.permit(effect)
            entry = await self.capture.act(verb, ref, value, effect)
        except Stop as stop:
            self.handoff.log(f'was stopped at "{node.name}" ({stop.code})')
            if stop.code != "WRITE_REFUSED":
                raise
            refusal = self.refusal(stop)
            again = {"do": verb, "ref": ref, "value": None if verb == "fill" else value}
            self._ask("effect", name=node.name, message=refusal.message.partition(" Nothing")[0], again=again)
            raise refusal from None
        if dialog and node.role == "button":
            self.handoff.log(f'answered {node.name} to "{" ".join(dialog.text.split())}"')
        self._log(entry, f", and declared it a {effect}" if effect else "")

    def _log(self, entry: Acted | None, remark: str = "") -> None:
        if entry:
            self.handoff.log(deed_text(entry) + remark)

    async def _end_typing(self, moved_on: bool = False) -> None:
        self._log(await self.capture.end_typing(moved_on))

    def _ref(self, node: Node) -> str:
        return self.drive.refs.of(node, self.drive.screen)

    def _focused_ref(self) -> str:
        if self._focus and (node := self.capture.node_for(self._focus)):
            return self._ref(node)
        raise UsageError("BAD_ACTION", "Click a field first, or give its ref.")

    def _ask(self, about: str, **facts: object) -> None:
        self._asked += 1
        self._asking = _masked(
            {"number": self._asked, "about": about, **facts}, self.drive.session.redactor.secrets
        )

    def _on_gesture(self, gesture: Gesture) -> None:
        if gesture.kind == "typed":
            self.capture.typed(gesture)
        elif gesture.kind == "focus":
            self._focus = gesture
        else:
            self._gestures.put_nowait(gesture)

    async def _work(self) -> None:
        while True:
            gesture = None
            with suppress(TimeoutError):
                gesture = await asyncio.wait_for(self._gestures.get(), _LOOK_EVERY)
            try:
                async with self._turn:
                    await (self._follow(gesture) if gesture else self._look())
            except ByroteError as error:
                if error.code == "SURFACE_LOST":
                    raise
                if error.code != "WRITE_REFUSED":
                    self._ask("problem", message=error.message)
            finally:
                if gesture:
                    self._gestures.task_done()
                self.handoff.changed()

    async def _look(self) -> None:
        session = self.drive.session
        if self.handoff.lease.is_open and not session.surface.loading:
            await session.observe()

    async def _follow(self, gesture: Gesture) -> None:
        if not self.handoff.lease.is_open:
            return
        self.handoff.lease.note_use()
        try:
            await self._end_typing(moved_on=gesture.kind == "typing")
        except UsageError as error:  # what they did next still counts
            self._ask("problem", message=error.message)
        await self.drive.actor.refresh()
        node = self.capture.node_for(gesture)
        if node is None and gesture.kind == "press":
            node = next((n for n in self.drive.screen.nodes if n.value is None), None)
        if node is None:
            return
        ref = self._ref(node)
        if gesture.kind == "typing":
            self.permit(None)
            await self.capture.begin_typing(gesture, node)
        elif gesture.kind == "point":
            self._live.set_pointing(False)
            self._ask("pointed", ref=ref, text=node.text)
        elif gesture.kind == "list":
            self._ask("choice", do="select", ref=ref, name=node.name, options=node.options, chosen=node.text)
        elif node.attrs.get("type") == "file":
            files = [hole(name) for name, spec in self.drive.journal.inputs.items() if spec.type == "file"]
            self._ask("choice", do="upload", ref=ref, name=node.name, options=files, chosen="")
        else:
            self.capture.note_hover(gesture, node)
            await self._act(
                cast(Verb, gesture.kind), ref, None if gesture.kind == "click" else gesture.value, None
            )


def _masked(facts: Json, mask: Callable[[str], str]) -> Json:
    return {name: mask(fact) if isinstance(fact, str) else fact for name, fact in facts.items()}
