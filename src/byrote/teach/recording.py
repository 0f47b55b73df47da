"""A person as the teacher: from the start, or from where another teacher got stuck."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from byrote.errors import Stop, UsageError
from byrote.guard.budget import Meter
from byrote.screen.messages import headline
from byrote.session.operator import Appeal, Command, Json, Operator
from byrote.teach.desk import Desk, unhurried
from byrote.teach.drive import Drive
from byrote.teach.saving import Saved

Save = Callable[[str | None], Awaitable[Saved]]
_HELPABLE = ("DECLINED", "NO_PROGRESS", "NOT_DISCOVERED", "CODE_NEEDED")
_HOW = "Do the task with the example values, point at each output, then save."


class _TeachingDesk(Desk):
    def __init__(self, drive: Drive, appeal: Appeal, save: Save) -> None:
        super().__init__(drive, appeal)
        self._save = save
        self._earlier = set(drive.journal.entries)
        self.saved: Saved | None = None

    async def decide(self, command: Command) -> Json:
        """If saving fails, the person hears why, and goes on."""
        await super().decide(command)
        self.capture.forget_hidden()
        journal, recording = self.drive.journal, self.handoff.appeal.kind == "recording"
        if recording and not journal.has_results:
            raise UsageError("NOTHING_TAUGHT", "Nothing has been read or written yet. Point at an output.")
        if recording or (journal.has_results and set(journal.entries) - self._earlier):
            self.saved = await self._save(command.value)
            capability = self.saved.plan.capability
            self.handoff.conclude(
                f"Saved as draft v{capability.version}. Next: byrote approve {capability.name}"
            )
        return {}


class Recorder:
    def __init__(self, name: str, operator: Operator) -> None:
        self._name = name
        self._operator = operator

    async def teach(self, drive: Drive, save: Save) -> Saved:
        saved = await _by_hand(drive, self._name, self._operator, save, None)
        assert saved is not None  # a recording ends only by being saved or aborted
        return saved


class WithHelp:
    """A teacher that turns to a person when it is stuck."""

    def __init__(
        self, teach: Callable[[Drive, Save], Awaitable[Saved]], name: str, operator: Operator
    ) -> None:
        self._teach = teach
        self._name = name
        self._operator = operator

    async def teach(self, drive: Drive, save: Save) -> Saved:
        while True:
            try:
                return await self._teach(drive, save)
            except Stop as stop:
                if stop.code not in _HELPABLE:
                    raise
                budget, drive.meter = drive.meter.budget, unhurried(drive.meter.budget)
                if saved := await _by_hand(drive, self._name, self._operator, save, stop):
                    return saved
                drive.meter = Meter(budget)


async def _by_hand(
    drive: Drive, name: str, operator: Operator, save: Save, stop: Stop | None
) -> Saved | None:
    """None if the person only cleared the way past `stop`, and handed back."""
    mask, picture = drive.session.redactor.private, None
    with suppress(Stop):
        await drive.actor.refresh()
        picture = await drive.session.picture()
    appeal = Appeal(
        "discovery" if stop else "recording",
        drive.log.run_id,
        name,
        stop.code if stop else "RECORDING",
        mask(f"{stop.message} Clear the way and resume, or finish the task yourself." if stop else _HOW),
        expected=mask(drive.journal.goal or ""),
        seen=mask(headline(drive.screen, None)) if stop else "",
        inputs={key: mask(value) for key, value in drive.journal.examples.items()},
        picture=picture,
    )
    desk = _TeachingDesk(drive, appeal, save)
    await desk.lend_to(operator)
    return desk.saved
