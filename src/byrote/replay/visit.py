"""A run's use of a borrowed session: taking steps with the restarts that are safe, and leaving tidily."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from byrote.capability.library import Plan
from byrote.capability.steps import Act
from byrote.errors import Stop
from byrote.replay.entering import came_up_to, enter
from byrote.replay.job import Job
from byrote.replay.namesakes import Namesakes, PageLeft
from byrote.replay.player import Numbered, OnWrite, Player
from byrote.replay.race import Sequel
from byrote.replay.report import Answered, Report
from byrote.replay.signing import sign_out
from byrote.screen.tree import Screen
from byrote.session.session import Opener, Session

if TYPE_CHECKING:
    from byrote.replay.rescue import Rescue

T = TypeVar("T")
_PASSING = {"SESSION_EXPIRED": 2, "APP_ERROR": 1, "SURFACE_LOST": 1}  # the restarts that each may have
_NOT_AS_ASKED = ("WRONG_RECORD", "ENTRY_CHANGED")
# An earlier run may be the cause of these.
_LEFTOVERS = ("TARGET_NOT_FOUND", "CHECKPOINT", "NO_EFFECT", "AMBIGUOUS", "COVERED", *_NOT_AS_ASKED)


class Overtaken(Exception):
    """An operator has left a look at the record behind: they went elsewhere, or made the write."""


class Visit:
    def __init__(self, job: Job, report: Report, session: Session, opener: Opener) -> None:
        self.job = job
        self.report = report
        self.session = session
        self.opener = opener
        self.rescue: Rescue | None = None
        self._namesakes = Namesakes()
        self.hand_writes = 0  # those of an operator that are not the task's own
        self.player = self.new_player(job.plan, report)  # the last to have taken steps

    def new_player(self, plan: Plan, report: Report) -> Player:
        job = self.job
        player = Player(self.session, plan, job.context, job.formats, job.meter, report)
        player.race.grace = job.options.grace
        return player

    async def play(
        self, plan: Plan, steps: Sequence[Numbered], report: Report, on_write: OnWrite | None = None
    ) -> Player:
        """Take the steps. Until one writes, a new session may try again after a passing fault."""
        session, restarts = self.session, 0
        start = self.rescue.after_write(steps) if self.rescue and on_write else None
        player = self.new_player(plan, report)
        while True:
            player = self.player = player if start is not None else self.new_player(plan, report)
            warm, spent = session.last_task is not None, player.meter.steps
            try:
                if start is None:
                    await enter(player, steps)
                    player.namesakes = None if self.report.writes else self._namesakes
                session.last_task = None
                await player.play(steps[start:], on_write)
                if on_write and isinstance(last := steps[-1][1], Act) and last.effect == "read":
                    await player.race.until(lambda _: True)
                return player
            except PageLeft:
                player.meter.steps = spent
                report.steps.clear()
            except Stop as stop:
                session.last_task, start = None, None
                may_restart = not report.writes and restarts < self._restarts_for(stop, warm)
                passing = stop.code in _PASSING or (player.from_old_page and stop.code in _LEFTOVERS)
                if self.rescue and not (may_restart and passing) and self.rescue.takes(stop, bool(on_write)):
                    start = await self.rescue.resume(stop, steps, bool(on_write))
                    continue
                if not may_restart:
                    raise
                restarts += 1
                if player.from_old_page and stop.code in _LEFTOVERS:
                    session.reloads.add(plan.capability.name)
                self.report.recovered(
                    "signed_in_again" if stop.code == "SESSION_EXPIRED" else "restarted",
                    f"{stop.message} Started again in a new session.",
                )
                await self.start_afresh()
                report.steps.clear()
            finally:
                player.namesakes = None

    async def until(self, goal: Callable[[Screen], T | Stop]) -> T:
        """Wait on a page that no step acts on. A person may clear what stands in for it."""
        while True:
            try:
                return await self.player.race.until(goal, thorough=True)
            except Stop as stop:
                if not (self.rescue and self.rescue.takes(stop, may_write=False)):
                    raise
                await self.rescue.clear(stop)

    def _restarts_for(self, stop: Stop, warm: bool) -> int:
        race = self.player.race
        if race.signing_in and stop.code != "APP_ERROR":
            return 0
        if stop.code in _NOT_AS_ASKED and self.job.plan.capability.write_steps:
            return 0  # that is for a person to see, not for a retry to hide
        return _PASSING.get(stop.code, int(warm and stop.code in _LEFTOVERS and not race.turned_down))

    async def start_afresh(self) -> None:
        """Change to a new surface, with no cookies and nothing cached."""
        await self.leave_form()
        await self.sign_out()
        await self.session.surface.close()
        await self.session.connect(self.opener)

    async def leave_form(self) -> bool:
        """Close an edit form by its taught Cancel, so that the app unlocks the record."""
        cancel = self.job.plan.capability.leave
        if cancel is None:
            return False
        self.job.renew_budget()
        player = self.new_player(self.job.plan, Report(self.report.log))
        with suppress(Stop, Answered):
            if player.is_ready(cancel, await self.session.observe(), exactly=True):
                player.race.sequel = Sequel(None)
                await player.play([(None, cancel)])
                return await player.race.until(lambda _: True)
        return False

    async def sign_out(self) -> None:
        """For an app that allows each user one session."""
        plan = self.job.plan
        if plan.profile.sign_out and self.session.signed_in:
            self.session.last_task = None
            self.job.renew_budget()
            player = self.new_player(plan, Report(self.report.log))
            with suppress(Stop, Answered):
                await self.session.observe()
                if not await came_up_to(player, plan.profile.sign_out[:1], exactly=False):
                    await player.open_first_page()
                await sign_out(player)

    async def picture(self, caption: str) -> None:
        with suppress(Stop):
            if picture := await self.session.picture():
                self.report.log.picture(picture, caption)
