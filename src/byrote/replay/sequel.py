"""The last action of a replay, and what the network says has become of it."""

from dataclasses import dataclass, field

from byrote.capability.steps import Act, Answer
from byrote.errors import Stop
from byrote.guard.kinds import goes_to
from byrote.locate.template import Context
from byrote.screen.messages import headline
from byrote.screen.model import Node
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.screen.words import has_letter
from byrote.session.session import Session, summary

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
    repeats: int = 0
    reached: bool = False  # a checkpoint has held since

    @property
    def pace(self) -> str:
        return self.step.pace if self.step else "prompt"

    @property
    def repeatable(self) -> Act | None:
        """The step, if it is a click that only reads and has not yet led anywhere."""
        step = self.step
        plain = step and step.do == "click" and step.effect == "read" and not step.point
        return step if plain and not self.reached else None

    def awaited(self, requests: list[Request], context: Context) -> list[Request] | None:
        """The first request of each kind that the step was taught to send; None if it sent none."""
        if self.step is None or not (self.step.sends or self.step.writes):
            return None
        firsts = (
            next((r for r in requests if not r.navigation and goes_to(kind, r, context, True)), None)
            for kind in (*self.step.sends, *self.step.writes)
        )
        return [*(request for request in requests if request.navigation), *filter(None, firsts)]

    def refused(self, session: Session) -> bool:
        """Whether the action was turned down outright, by the app or by the policy."""
        blocked = any(request.navigation for request, _ in session.blocked)
        return bool(self.alert) or (blocked and not any(200 <= r.status < 300 for r in session.requests))

    def did_nothing(self, session: Session) -> bool:
        traces = [r for r in session.requests if r.navigation] or self.alert or session.blocked
        return not traces and self.before is not None and session.screen.content == self.before.content

    def shut_a_menu(self, screen: Screen) -> bool:
        """Whether it only took things away, as a click does on a menu that the app had left open."""
        if self.before is None or self.repeats:
            return False
        worded = {text for text in screen.texts if has_letter(text)}
        return worded <= self.before.texts and len(screen.nodes) < len(self.before.nodes)

    def raise_if_broken(self, session: Session, awaited: list[Request]) -> None:
        loads = [request for request in session.requests if request.navigation]
        for request in (*loads[:1], *(r for r in loads if r.redirected), *awaited):
            if request.error in _UNREACHED and (request in loads[:1] or request.error == "dropped"):
                code, cause = _UNREACHED[request.error]
                raise Stop(code, f"{summary(request)} {cause}.")
            if request.status >= 500:
                said = headline(session.screen, self.before)
                raise Stop("APP_ERROR", f'{summary(request)} answered {request.status}: "{said}".')
