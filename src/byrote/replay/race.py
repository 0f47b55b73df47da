"""The one wait of a replay: a checkpoint, raced against outcomes, dialogs and the app's known screens."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from byrote.capability.library import Plan
from byrote.capability.profile import KnownScreen
from byrote.capability.schema import NOT_FOUND
from byrote.capability.steps import Act, Answer
from byrote.errors import Stop
from byrote.guard.budget import Meter
from byrote.guard.kinds import goes_to
from byrote.locate.find import find
from byrote.locate.target import Found, Missing
from byrote.locate.template import Context
from byrote.replay.report import Answered, Report
from byrote.screen.messages import BREAKAGE, EXPIRY, headline, is_prose, news, says_no_record, turns_down
from byrote.screen.model import Node
from byrote.screen.raw import Dialog
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.session.session import Session, summary
from byrote.session.watch import PATIENCE, Watch

T = TypeVar("T")
GRACE = 3.0  # seconds for which a quiet page may still turn into the expected one
_BRIEF = 0.5  # the same, for a page that has given its answer in words
_SLOW = 1.0  # a wait this long is worth telling the caller about
_MOST_INTERRUPTIONS = 10
_MOST_TEXTS_BESIDE_A_MESSAGE = 3  # more, and it may be a record that lacks something
_UNREACHED = {
    "unreachable": ("UNREACHABLE", "could not be reached. Check that the app is up at that address"),
    "tls": ("TLS", "has a certificate that is not trusted. Set network.ca_file for its tenant"),
    "dropped": ("APP_ERROR", "dropped the connection"),
}


@dataclass
class Sequel:
    """What the last action should lead to."""

    number: int | None  # None for a step of the profile's, which has no outcomes
    step: Act | None = None
    node: Node | None = None
    before: Screen | None = None
    dialogs: list[Answer] = field(default_factory=list)
    alert: str | None = None  # one that was not taught
    repeated: bool = False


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
        self._plan = plan
        self._context = context
        self._meter = meter
        self._report = report
        self._dismiss = dismiss
        self.sequel = Sequel(0)
        self.grace = GRACE
        self.stale = False  # a step did not load what it loaded when taught, so the page may be old
        self.was_blocked = False  # the last action tried to send something that was held back
        self.turned_down = False
        self.signing_in = False
        self._interruptions = 0
        self._dismissing = False

    async def until(self, goal: Callable[[Screen], T | Stop], thorough: bool = False) -> T:
        """Wait for `goal` to give a value. A `Stop` from it says why not yet, and is raised in the end.

        `thorough` waits for the page's timers as well. So does a `Missing`: absence needs a finished page.
        """
        session, step = self._session, self.sequel.step
        pace = step.pace if step else "prompt"
        seconds = min(self._meter.budget.step_seconds, self._meter.seconds_left)
        watch = Watch(session, seconds, 0.2 if pace == "restless" else PATIENCE)
        while True:
            screen = await watch.look()
            if screen.dialog:
                await self._answer(screen.dialog)
                continue
            awaited = self._awaited()
            if pending := next((request for request in awaited or () if not request.done), None):
                if watch.expired:
                    raise Stop("TIMEOUT", f"{summary(pending)} was not answered in {seconds:g} s.")
                watch.be_patient()
                continue
            silent = awaited == [] or bool(self.sequel.dialogs)
            if not (watch.quiet if thorough or silent or pace == "late" else watch.settled):
                continue
            self._raise_if_broken(screen, awaited or [])
            if await self._met_known_screen(screen):
                continue
            if silent and await self._repeated(screen):
                continue
            verdict = goal(screen)
            self._raise_if_outcome(
                screen, awaited != [], isinstance(verdict, Found) and "row key" in verdict.by
            )
            if not isinstance(verdict, Stop) and not (awaited == [] and self._refused()):
                if not isinstance(verdict, Missing) or (watch.quiet and not watch.looks_busy):
                    return self._reached(verdict, watch, awaited)
                verdict = Stop("TIMEOUT", f"The page still said that it was loading after {seconds:g} s.")
            elif watch.quiet:
                self._raise_if_signed_out(screen)
                self._raise_if_reworded_not_found(verdict, screen, awaited)
            self.turned_down = bool(awaited) and turns_down(screen, self.sequel.before)
            if watch.stuck_for(0 if self._refused() else _BRIEF if self.turned_down else self.grace):
                raise self._explained(verdict if isinstance(verdict, Stop) else Stop("", ""), screen)

    def _reached(self, value: T, watch: Watch, awaited: list[Request] | None) -> T:
        if awaited is not None:
            self.stale = not awaited
        if watch.elapsed >= _SLOW and awaited:
            self._report.recovered("waited", f"Waited {watch.elapsed:.1f} s for the app.")
        if self.sequel.alert:
            self._report.recovered("notice", f'Closed the alert "{self.sequel.alert}".')
        self.sequel.alert, self.sequel.dialogs, self.sequel.repeated = None, [], True
        self.was_blocked = not self._session.requests and any(not r.asset for r, _ in self._session.blocked)
        self.log_blocked()
        return value

    def log_blocked(self) -> None:
        for request, reason in dict.fromkeys((summary(r), why) for r, why in self._session.blocked):
            self._report.log.event("blocked", request=request, reason=reason)
        self._session.blocked.clear()

    def _awaited(self) -> list[Request] | None:
        """The first request of each kind that the last step was taught to send; None if it sent none."""
        step, requests = self.sequel.step, self._session.requests
        if step is None or not (step.sends or step.writes):
            return None
        firsts = (
            next((r for r in requests if not r.navigation and goes_to(kind, r, self._context, True)), None)
            for kind in (*step.sends, *step.writes)
        )
        return [*(request for request in requests if request.navigation), *filter(None, firsts)]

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
        for outcome in self._plan.capability.outcomes:
            if (
                outcome.after == sequel.number
                and outcome.message
                and self._context.matches(outcome.message, text)
            ):
                raise Answered(outcome.code, text)

    def _interrupted(self) -> None:
        self._interruptions += 1
        if self._interruptions > _MOST_INTERRUPTIONS + len(self._plan.capability.steps):
            raise Stop("INTERRUPTED", "Dialogs or notices keep coming back. Look at the app.")

    def _raise_if_broken(self, screen: Screen, awaited: list[Request]) -> None:
        loads = [request for request in self._session.requests if request.navigation]
        for request in (*loads[:1], *(r for r in loads if r.redirected), *awaited):
            if request.error in _UNREACHED and (request in loads[:1] or request.error == "dropped"):
                code, cause = _UNREACHED[request.error]
                raise Stop(code, f"{summary(request)} {cause}.")
            if request.status >= 500:
                said = headline(screen, self.sequel.before)
                raise Stop("APP_ERROR", f'{summary(request)} answered {request.status}: "{said}".')

    async def _met_known_screen(self, screen: Screen) -> bool:
        for known in self._plan.profile.screens:
            node = self._showing(known.text, screen)
            if node is None or (known.kind == "expired" and not self._session.signed_in):
                continue
            if known.kind != "notice":
                raise Stop(
                    "SESSION_EXPIRED" if known.kind == "expired" else "APP_ERROR",
                    f'The app says "{node.name}".',
                )
            if known.dismiss and not self._dismissing:
                self._interrupted()
                self._dismissing, sequel = True, self.sequel
                try:
                    await self._dismiss(known)
                finally:
                    self._dismissing = False
                # The page that the notice stood in for is the one that outcomes are judged on.
                self.sequel.number, self.sequel.before = sequel.number, sequel.before
                self._report.recovered("notice", f'Cleared the notice "{node.name}".')
                return True
        return False

    def _showing(self, pattern: str, screen: Screen) -> Node | None:
        matches = self._context.matches
        return next(
            (n for n in screen.nodes if n.value is None and n.name and matches(pattern, n.name)), None
        )

    async def _repeated(self, screen: Screen) -> bool:
        """Click again, once, if a click that only reads did nothing: its handler may have come late."""
        sequel, session = self.sequel, self._session
        step, node = sequel.step, sequel.node
        if not (step and node and sequel.before) or sequel.repeated or sequel.alert or session.blocked:
            return False
        sequel.repeated = True
        if step.do != "click" or step.effect == "write" or session.requests:
            return False
        again = find(step.target, screen, self._context)
        if screen.content != sequel.before.content or not isinstance(again, Found):
            return False
        await session.act("click", again.node, "", self._context, session.permit)
        self._report.recovered("repeated_click", f"The first click on {step.target} did nothing.")
        return True

    def _raise_if_outcome(self, screen: Screen, fresh: bool, key_is_listed: bool) -> None:
        sequel = self.sequel
        for outcome in self._plan.capability.outcomes:
            if outcome.code == NOT_FOUND and key_is_listed:
                continue
            if outcome.after == sequel.number and outcome.message:
                node = self._showing(outcome.message, screen)
                if node and (fresh or not sequel.before or node.name not in sequel.before.texts):
                    raise Answered(outcome.code, node.name)

    def _raise_if_reworded_not_found(
        self, verdict: object, screen: Screen, awaited: list[Request] | None
    ) -> None:
        """A tenant that has renamed the controls words its NOT_FOUND in its own way too."""
        taught = any(
            outcome.code == NOT_FOUND and outcome.after == self.sequel.number and outcome.message
            for outcome in self._plan.capability.outcomes
        )
        absent = isinstance(verdict, Stop) and verdict.code in ("TARGET_NOT_FOUND", "CHECKPOINT")
        renamed = any(step.drift for step in self._report.steps)
        if taught and absent and renamed and awaited and all(r.status < 400 for r in awaited):
            said = news(screen, self.sequel.before)
            lists = any(table.rows for page in screen.pages for table in page.tables)
            node = next((node for node in said if says_no_record(node.name)), None)
            if node and not lists and len(said) <= _MOST_TEXTS_BESIDE_A_MESSAGE:
                raise Answered(NOT_FOUND, node.name)

    def _refused(self) -> bool:
        """Whether the last action was turned down outright, by the app or by the policy."""
        session = self._session
        blocked = any(request.navigation for request, _ in session.blocked)
        return bool(self.sequel.alert) or (
            blocked and not any(r.status in range(200, 300) for r in session.requests)
        )

    def _raise_if_signed_out(self, screen: Screen) -> None:
        if self.signing_in or not self._plan.profile.sign_in:
            return
        if self.sign_in_form(screen):
            raise Stop("SESSION_EXPIRED", "The app asked to sign in again.")
        said = next(
            (n.name for n in screen.nodes if is_prose(n) and EXPIRY.search(n.name)), self.sequel.alert
        )
        if said and EXPIRY.search(said) and len(said) < 300:
            raise Stop("SESSION_EXPIRED", f'The app says "{said}".')

    def sign_in_form(self, screen: Screen) -> bool:
        """Whether the sign-in's first page is showing, in any frame."""
        steps = self._plan.profile.sign_in
        first_page = steps[: next((i for i, step in enumerate(steps) if step.sends), len(steps) - 1) + 1]
        frames = [page.document.frame for page in screen.pages]
        return any(
            all(
                isinstance(
                    find(step.target.model_copy(update={"frame": frame}), screen, self._context), Found
                )
                for step in first_page
            )
            for frame in frames
        )

    def _explained(self, stop: Stop, screen: Screen) -> Stop | Answered:
        """The likeliest cause of being stuck, which is often not the missing control itself."""
        alert = self.sequel.alert
        if alert and not BREAKAGE.search(alert) and not self.signing_in:
            return Answered("REJECTED", alert)
        if alert:
            return Stop("APP_ERROR", f'The app says "{alert}".')
        blocked = [(r, why) for r, why in self._session.blocked if not r.asset]
        self.log_blocked()
        if held := next(((r, why) for r, why in blocked if r.navigation), None):
            return Stop("POLICY", f"{summary(held[0])} was blocked: {held[1]}.")
        message = stop.message
        if stop.code in ("TARGET_NOT_FOUND", "CHECKPOINT") and (said := headline(screen, self.sequel.before)):
            message += f' The screen says "{said}".'
        if blocked:
            message += f" {summary(blocked[0][0])} was blocked: {blocked[0][1]}."
        return Stop(stop.code, message)
