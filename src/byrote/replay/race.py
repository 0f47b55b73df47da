"""The one wait of a replay: a checkpoint, raced against outcomes, dialogs and the app's known screens."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from byrote.capability.library import Plan
from byrote.capability.profile import KnownScreen
from byrote.errors import Stop
from byrote.guard.budget import Meter
from byrote.locate.find import find
from byrote.locate.target import Found, Missing
from byrote.locate.template import Context
from byrote.replay.report import Answered, Report
from byrote.replay.sequel import Sequel
from byrote.replay.signs import Signs
from byrote.screen.messages import BREAKAGE, headline, turns_down
from byrote.screen.raw import Dialog
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.session.session import Session, summary
from byrote.session.watch import PATIENCE, Watch

__all__ = ["GRACE", "Race", "Sequel"]

T = TypeVar("T")
GRACE = 3.0  # seconds for which a quiet page may still turn into the expected one
_BRIEF = 0.5  # the same, for a page that has given its answer in words
_SLOW = 1.0  # a wait this long is worth telling the caller about
_RESTLESS = 0.2  # the patience shown to a page whose requests never end, once the taught ones have
_MOST_INTERRUPTIONS = 10
_ABSENT = ("TARGET_NOT_FOUND", "CHECKPOINT")


class Race:
    def __init__(
        self,
        session: Session,
        plan: Plan,
        context: Context,
        meter: Meter,
        report: Report,
        dismiss: Callable[[KnownScreen], Awaitable[None]],
    ) -> None:
        self._session = session
        self._context = context
        self._meter = meter
        self._report = report
        self._dismiss = dismiss
        self._signs = Signs(plan, context)
        self.sequel = Sequel(0)
        self.grace = GRACE
        self.stale = False  # a step did not load what it loaded when taught, so the page may be old
        self.was_blocked = False  # the last action tried to send something that was held back
        self.turned_down = False
        self.signing_in = False
        self._interruptions_left = _MOST_INTERRUPTIONS + 2 * len(plan.capability.steps)
        self._dismissing = False

    async def until(
        self, goal: Callable[[Screen], T | Stop], thorough: bool = False, patient: bool = False
    ) -> T:
        """Wait for `goal` to give a value. A `Stop` from it says why not yet, and is raised in the end.

        `thorough` waits for the page's timers as well. So does a `Missing`: absence needs a finished page.
        `patient` gives even a quiet page the step's whole time.
        """
        session = self._session
        watch = Watch(session, min(self._meter.budget.step_seconds, self._meter.seconds_left))
        while True:
            screen, awaited = await self._settled(watch, thorough)
            sequel, silent = self.sequel, awaited == []
            sequel.raise_if_broken(session, awaited or [])
            if not self.signing_in:
                self._signs.raise_if_unauthorised(awaited or [r for r in session.requests if r.navigation])
            if await self._cleared_notice(screen) or (silent and await self._woke_handler(watch, 1)):
                continue
            verdict = goal(screen)
            listed = isinstance(verdict, Found) and "row key" in verdict.by
            self._signs.raise_if_outcome(sequel, screen, not silent, listed)
            refused = sequel.refused(session)
            if isinstance(verdict, Stop):
                stop = verdict
            elif silent and refused:
                stop = Stop("NO_EFFECT", "The last action loaded nothing.")
            elif isinstance(verdict, Missing) and not self._is_finished(watch, silent):
                stop = Stop("TIMEOUT", f"The page still said that it was loading after {watch.seconds:g} s.")
            else:
                self._reached(watch, awaited)
                return verdict
            if watch.quiet and stop.code != "TIMEOUT":
                if stop.code == "TARGET_NOT_FOUND" and await self._reopened_menu(watch, goal):
                    continue
                self._raise_if_answered(stop, screen, awaited)
            self.turned_down = bool(awaited) and turns_down(screen, sequel.before)
            grace = watch.seconds if patient else self.grace
            stuck = watch.stuck_for(0 if refused else _BRIEF if self.turned_down else grace)
            if stuck and (awaited or watch.expired or not await self._woke_handler(watch, 2)):
                raise self._explained(stop, screen)

    async def _settled(self, watch: Watch, thorough: bool) -> tuple[Screen, list[Request] | None]:
        """The next screen that is worth judging, and the requests that the last step was taught to send."""
        while True:
            screen, sequel = await watch.look(), self.sequel
            if screen.dialog:
                await self._answer(screen.dialog)
                continue
            awaited = sequel.awaited(self._session.requests, self._context)
            if pending := next((request for request in awaited or () if not request.done), None):
                if watch.expired:
                    raise Stop("TIMEOUT", f"{summary(pending)} was not answered in {watch.seconds:g} s.")
                watch.be_patient()
                continue
            more_to_come = awaited == [] or bool(sequel.dialogs)
            watch.patience = _RESTLESS if sequel.pace == "restless" and not more_to_come else PATIENCE
            if watch.quiet if thorough or more_to_come or sequel.pace == "late" else watch.settled:
                return screen, awaited

    def _is_finished(self, watch: Watch, silent: bool) -> bool:
        """Whether a list can be taken to lack something. A search that has not left yet may be about to."""
        return (
            watch.quiet
            and not watch.looks_busy
            and (not silent or self.sequel.reached or watch.stuck_for(self.grace))
        )

    def _reached(self, watch: Watch, awaited: list[Request] | None) -> None:
        session, sequel = self._session, self.sequel
        if awaited is not None:
            self.stale = not awaited
        if watch.elapsed >= _SLOW and awaited:
            self._report.recovered("waited", f"Waited {watch.elapsed:.1f} s for the app.")
        if sequel.alert:
            self._report.recovered("notice", f'Closed the alert "{sequel.alert}".')
        sequel.alert, sequel.dialogs, sequel.reached = None, [], True
        self.was_blocked = not session.requests and any(not r.asset for r, _ in session.blocked)
        self.log_blocked()

    def log_blocked(self) -> None:
        for request, reason in dict.fromkeys((summary(r), why) for r, why in self._session.blocked):
            self._report.log.event("blocked", request=request, reason=reason)
        self._session.blocked.clear()

    def sign_in_form(self, screen: Screen) -> bool:
        """Whether the sign-in's first page is showing, in any frame."""
        return self._signs.sign_in_form(screen)

    async def _answer(self, dialog: Dialog) -> None:
        sequel, text = self.sequel, " ".join(dialog.text.split())
        self._interrupted()
        if sequel.dialogs and self._context.matches(sequel.dialogs[0].text, text):
            answer = sequel.dialogs.pop(0)
            await self._session.answer(answer.accept, self._context.fill(answer.reply or ""))
            return
        await self._session.answer(dialog.kind == "alert")
        if dialog.kind != "alert":
            raise Stop(
                "UNEXPECTED_DIALOG", f'The app asked "{text}", which was not taught, so it was declined.'
            )
        sequel.alert = self._report.alert = text
        self._signs.raise_if_alerted_outcome(sequel, text)

    def _interrupted(self) -> None:
        self._interruptions_left -= 1
        if self._interruptions_left < 0:
            raise Stop("INTERRUPTED", "Dialogs or notices keep coming back. Look at the app.")

    async def _cleared_notice(self, screen: Screen) -> bool:
        met = self._signs.notice(screen, self._session.signed_in)
        if met is None or self._dismissing:
            return False
        self._interrupted()
        sequel, session = self.sequel, self._session
        permit, sent = session.permit, session.requests
        self._dismissing, self.sequel = True, Sequel(None, before=sequel.before)
        try:
            await self._dismiss(met[0])
            await self.until(lambda _: True, thorough=True)
        finally:
            self._dismissing = False
        # The page that the notice stood in for is judged as the interrupted step's own.
        self.sequel, session.permit, session.requests[:0] = sequel, permit, sent
        self._report.recovered("notice", f'Cleared the notice "{met[1].name}".')
        return True

    async def _woke_handler(self, watch: Watch, most_repeats: int) -> bool:
        """Repeat a click that did nothing: its handler may have come late."""
        idle = self.sequel.repeats < most_repeats and self.sequel.did_nothing(self._session)
        return idle and await self._clicked_again(watch, "did nothing")

    async def _reopened_menu(self, watch: Watch, goal: Callable[[Screen], object]) -> bool:
        """Repeat a click that hid the very control it was taught to show."""
        sequel = self.sequel
        if not (sequel.repeatable and sequel.before and sequel.shut_a_menu(self._session.screen)):
            return False
        return not isinstance(goal(sequel.before), Stop) and await self._clicked_again(watch, "shut its menu")

    async def _clicked_again(self, watch: Watch, because: str) -> bool:
        session, step = self._session, self.sequel.repeatable
        again = step and find(step.target, session.screen, self._context)
        if not (step and isinstance(again, Found)):
            return False
        self.sequel.repeats += 1
        await session.act("click", again.node, "", self._context, session.permit)
        watch.be_patient()
        self._report.recovered("repeated_click", f"A click on {step.target} {because}.")
        return True

    def _raise_if_answered(self, stop: Stop, screen: Screen, awaited: list[Request] | None) -> None:
        """On a finished page that fails the checkpoint, look for answers that were never taught."""
        if not self.signing_in:
            self._signs.raise_if_signed_out(self.sequel, screen)
        renamed = any(step.drift for step in self._report.steps)
        if stop.code in _ABSENT and renamed and awaited and all(r.status < 400 for r in awaited):
            self._signs.raise_if_reworded_not_found(self.sequel, screen)

    def _explained(self, stop: Stop, screen: Screen) -> Stop | Answered:
        """The likeliest cause of being stuck, which is often not the missing control itself."""
        if alert := self.sequel.alert:
            broken = BREAKAGE.search(alert) or self.signing_in
            return Stop("APP_ERROR", f'The app says "{alert}".') if broken else Answered("REJECTED", alert)
        blocked = [(r, why) for r, why in self._session.blocked if not r.asset]
        self.log_blocked()
        if held := next(((r, why) for r, why in blocked if r.navigation), None):
            return Stop("POLICY", f"{summary(held[0])} was blocked: {held[1]}.")
        message = stop.message
        if stop.code in _ABSENT and (said := headline(screen, self.sequel.before)):
            message += f' The screen says "{said.rstrip(".")}".'
        if blocked:
            message += f" {summary(blocked[0][0])} was blocked: {blocked[0][1]}."
        return Stop(stop.code, message)
