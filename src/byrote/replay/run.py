"""One run of a capability on a borrowed session, with the restarts that are safe."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from byrote.capability.formats import Formats
from byrote.capability.library import Plan
from byrote.capability.schema import NOT_FOUND
from byrote.capability.steps import Act, ReadBack
from byrote.errors import Stop
from byrote.guard.budget import Meter
from byrote.locate.template import Context
from byrote.replay.entering import enter, sign_out
from byrote.replay.player import Numbered, OnWrite, Player
from byrote.replay.race import GRACE, Sequel
from byrote.replay.read_back import Sighting, absent, sight_outputs, sight_screen
from byrote.replay.report import Answered, Report
from byrote.replay.writing import Interrupted, Writer
from byrote.session.session import Opener, Session

_PASSING = ("SESSION_EXPIRED", "APP_ERROR", "SURFACE_LOST")
_LEFTOVERS = (
    "TARGET_NOT_FOUND",
    "CHECKPOINT",
    "WRONG_RECORD",
    "NO_EFFECT",
    "AMBIGUOUS",
    "COVERED",
    "ENTRY_CHANGED",
)
_MOST_RESTARTS = 2


class _AtTheWrite(Exception):
    """A dry run has gone as far as it may."""


@dataclass
class Run:
    session: Session
    opener: Opener
    plan: Plan
    context: Context
    formats: Formats
    meter: Meter
    report: Report
    grace: float = GRACE
    writer: Writer | None = None  # none in a dry run

    def __post_init__(self) -> None:
        self.player = self._player(self.plan, self.report)

    def _player(self, plan: Plan, report: Report) -> Player:
        player = Player(self.session, plan, self.context, self.formats, self.meter, report)
        player.race.grace = self.grace
        return player

    async def go(self) -> None:
        """Returns on success. Raises `Answered` or `Stop` otherwise."""
        capability, writer = self.plan.capability, self.writer
        try:
            if writer:
                for number, step in capability.write_steps.items():
                    if step.read_back:
                        writer.baselines[number] = await self._baseline(number, step.read_back)
            await self._with_restarts(self.plan, capability.main_steps, self.report, self._write)
        except _AtTheWrite:
            await self._leave()
        except Interrupted:
            await self._after_lost_screen()
        except (Stop, Answered) as ending:
            await self._end_early(ending)
        else:
            self.session.last_task = capability.name
        if writer:
            await writer.verify(self.player)

    async def _write(self, number: int, step: Act) -> None:
        if self.writer:
            await self.writer.write(self.player, number, step)
            return
        await self.player.reach(step, thorough=True)
        self.report.writes = dict.fromkeys(self.plan.capability.write_steps, "not_made")
        raise _AtTheWrite

    async def _with_restarts(
        self, plan: Plan, steps: Sequence[Numbered], report: Report, on_write: OnWrite | None = None
    ) -> Player:
        """Take the steps. Until something is written, a fresh session may try again after a passing fault."""
        session, restarts = self.session, 0
        while True:
            player = self._player(plan, report)
            if on_write:
                self.player = player
            warm = session.last_task is not None
            try:
                await enter(player, steps)
                session.last_task = None
                await player.play(steps, on_write)
                if on_write and isinstance(last := steps[-1][1], Act) and last.effect == "read":
                    await player.race.until(lambda _: True)
            except Stop as stop:
                session.last_task = None
                restarts += 1
                wrote = on_write and self.writer and (self.writer.has_sent or self.report.writes)
                limit = _MOST_RESTARTS if stop.code == "SESSION_EXPIRED" else 1
                # A wrong record in front of a write is for a person to see, not for a retry to hide.
                retry = stop.code in _PASSING or (
                    warm and stop.code in _LEFTOVERS and not (self._at_form(stop) or player.race.turned_down)
                )
                if (
                    wrote
                    or not retry
                    or restarts > limit
                    or (player.race.signing_in and stop.code != "APP_ERROR")
                ):
                    raise
                if player.from_old_page and stop.code in ("NO_EFFECT", "AMBIGUOUS", "COVERED"):
                    session.reloads.add(plan.capability.name)
                expired = stop.code == "SESSION_EXPIRED"
                self.report.recovered(
                    "signed_in_again" if expired else "restarted",
                    f"{stop.message} Started again in a new session.",
                )
                await self.close_account()
                await session.surface.close()
                await session.connect(self.opener)
                report.steps.clear()
            else:
                return player

    def _at_form(self, stop: Stop) -> bool:
        return stop.code in ("WRONG_RECORD", "ENTRY_CHANGED") and bool(self.plan.capability.write_steps)

    async def _baseline(self, number: int, read_back: ReadBack) -> Sighting:
        if read_back.capability or max(read_back.path, default=0) > number:
            return await self.sight(read_back)
        return await self._look(read_back)  # the write's own steps would end in the same way

    async def sight(self, read_back: ReadBack) -> Sighting:
        """Open the record from the start, and look at it. One that a write creates is absent at first."""
        try:
            return await self._look(read_back)
        except (Stop, Answered) as ending:
            if ending.code in (NOT_FOUND, "NO_SUCH_KEY"):
                return absent(read_back)
            raise

    async def _look(self, read_back: ReadBack) -> Sighting:
        scratch = Report(self.report.log)
        session = self.session
        session.last_task = "" if session.signed_in or session.screen.pages else None
        if read_back.capability:
            plan = self.plan.callees[read_back.capability]
            await self._with_restarts(plan, plan.capability.main_steps, scratch)
            sighting = sight_outputs(read_back, scratch.outputs, self.player.context)
        else:
            steps = [(number, self.plan.capability.steps[number - 1]) for number in read_back.path]
            player = await self._with_restarts(self.plan, steps, scratch)
            context = self.player.context
            sighting = await player.race.until(lambda s: sight_screen(read_back, s, context), thorough=True)
            await self._leave(player)
        session.last_task = ""
        return sighting

    async def _after_lost_screen(self) -> None:
        capability = self.plan.capability
        if unmade := [number for number in capability.write_steps if number not in self.report.writes]:
            raise Stop(
                "PARTIAL", f"An earlier write was made, but the write of step {unmade[0]} was not reached."
            )
        self.report.outputs = dict.fromkeys(capability.outputs) | self.report.outputs

    async def _end_early(self, ending: Stop | Answered) -> None:
        report, writer, capability = self.report, self.writer, self.plan.capability
        report.screen = report.screen or self.session.screen
        if isinstance(ending, Stop) and ending.code != "SURFACE_LOST" and not (writer and writer.has_sent):
            with suppress(Stop):
                if picture := await self.session.picture():
                    report.log.picture(picture, "Where it stopped")
        if writer and writer.has_sent:
            confirmed = {
                *writer.unverified,
                *(n for n, e in report.writes.items() if e in ("seen", "verified")),
            }
            await writer.verify(self.player)
            if confirmed == capability.write_steps.keys():  # only the steps after the last write failed
                report.recovered(
                    "read_back", f"The write was made, but the steps after it were not. {ending.message}"
                )
                await self._after_lost_screen()
                return
            if confirmed and report.writes.get(report.last_action) != "uncertain":
                raise Stop("PARTIAL", f"An earlier write was made, and the rest were not. {ending.message}")
        elif isinstance(ending, Answered) and not capability.write_steps:
            self.session.last_task = (
                capability.name if self.session.signed_in or not self.plan.profile.sign_in else None
            )
        elif (
            capability.write_steps
            and not await self._leave()
            and isinstance(ending, Stop)
            and self._form_is_open()
        ):
            raise Stop(
                ending.code, f"{ending.message} Its form was left open, which may keep the record locked."
            )
        raise ending

    def _form_is_open(self) -> bool:
        step = next(iter(self.plan.capability.write_steps.values()))
        return bool(step.holds) and self.player.is_ready(step, self.session.screen)

    async def _leave(self, player: Player | None = None) -> bool:
        """Close an edit form by its taught Cancel, so that the app unlocks the record."""
        player, leave = player or self.player, self.plan.capability.leave
        with suppress(Stop, Answered):
            if leave and player.is_ready(leave, await self.session.observe(), exactly=True):
                player.race.sequel = Sequel(None)
                await player.play([(None, leave)])
                return await player.race.until(lambda _: True)
        return False

    async def close_account(self) -> None:
        """Sign out, for an app that allows each user one session."""
        if self.plan.profile.sign_out and self.session.signed_in:
            self.session.last_task = None
            player = self._player(self.plan, Report(self.report.log))
            with suppress(Stop, Answered):
                if not player.is_ready(self.plan.profile.sign_out[0], await self.session.observe()):
                    await player.open_first_page()
                await sign_out(player)
