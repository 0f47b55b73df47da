"""While teaching, judge each request of one action, and refuse writes unless they were allowed."""

from byrote.capability.steps import Effect
from byrote.errors import Stop
from byrote.guard.effects import (
    Judgement,
    action_writes,
    control_writes,
    is_harmless,
    request_writes,
    submitter,
)
from byrote.guard.inputs import only_opened_a_form
from byrote.guard.kinds import repeats
from byrote.screen.request import INPUT, Request
from byrote.screen.words import ACTS_AT_ONCE, words
from byrote.teach.journal import Acted


def opening_permit(request: Request) -> str:
    judgement = request_writes(request)
    return f"it could write ({judgement.reason})" if judgement and not request.navigation else "allow"


class Referee:
    def __init__(
        self, entry: Acted, declared: Effect | None, allow_writes: bool, trusted: bool, signing_in: bool
    ) -> None:
        """A teacher that is not `trusted` may call an action a read only where nothing says otherwise."""
        self._entry = entry
        self.allow_writes = allow_writes
        self._trusted = trusted
        self._signing_in = signing_in
        self._control = submitter(entry.verb, entry.node, entry.value)
        self._declared = declared
        self._foreseen: Judgement | None = None
        self.refusal: Judgement | None = None
        self.reason = ""
        self.foresee(control_writes(self._control) if self._control else None, declared)

    def foresee(self, judgement: Judgement | None, declared: Effect | None) -> None:
        """Take what is known before anything is sent. Raises if that is a write that is not allowed."""
        self._declared = declared or self._declared
        judgement = (
            Judgement("it was marked as one") if self._declared == "write" else self._standing(judgement)
        )
        if judgement and not self.allow_writes:
            raise self.refused(judgement)
        if judgement:
            self._foreseen, self._entry.effect, self.reason = judgement, "write", judgement.reason

    def _standing(self, judgement: Judgement | None) -> Judgement | None:
        overruled = judgement and self._declared == "read" and (self._trusted or not judgement.sure)
        return None if overruled else judgement

    def __call__(self, request: Request) -> str:
        entry = self._entry
        if request.redirected and is_harmless(request):
            return "allow"
        if any(repeats(request, earlier) for earlier in entry.writes):
            return "it repeats a write"
        judgement = self._standing(action_writes(self._control, entry.node, request, self._signing_in))
        if self._foreseen and not entry.writes and (request.navigation or not is_harmless(request)):
            judgement = self._foreseen
        elif entry.writes and self._carries_on(request):
            judgement = Judgement(self.reason)
        elif entry.writes and judgement and not request_writes(request):
            return "allow"  # the page reloading its lists once it has saved
        if judgement is None:
            return "allow"
        if not self.allow_writes:
            self.refusal = self.refusal or judgement
            return f"it could write ({judgement.reason})"
        entry.effect, self.reason = "write", self.reason or judgement.reason
        entry.writes.append(request)
        return "once"

    def _carries_on(self, request: Request) -> bool:
        """Whether a request that follows a write is more of it: a 307's hop, or more of what was typed."""
        entry = self._entry
        typed = {node.value for node in entry.screen.nodes if node.role == "textbox" and node.value}
        written = typed & {value for earlier in entry.writes for _, value in earlier.fields()}
        again = request.redirected or any(value in written for _, value in request.fields())
        return again and not is_harmless(request)

    def conclude(self) -> None:
        """Settle what only the outcome of the action can show."""
        entry, control = self._entry, self._control
        if self._foreseen and not entry.writes:
            entry.writes = entry.requests[:1]  # a script wrote by a plain GET
        inputs = [
            r for r in entry.writes if r.method == INPUT and self._declared is None and entry.after.pages
        ]
        if inputs and only_opened_a_form(inputs[0], entry.node, entry.after.newest):
            entry.effect, entry.writes = "read", []
        if entry.effect == "write" and self._declared is None and control and not entry.dialogs:
            verb = set(words(control.name)[:1]) & ACTS_AT_ONCE
            fresh = [n for n in entry.after.nodes if n.submits and n.page not in entry.screen.pages]
            if all(r.method == "GET" for r in entry.writes) and any(verb & set(words(n.name)) for n in fresh):
                entry.effect, entry.writes = "read", []  # it only opened the form whose button does that

    def refused(self, judgement: Judgement) -> Stop:
        may_overrule = self._declared != "write" and (self._trusted or not judgement.sure)
        if self._trusted:
            advice = "To teach a write, start again with --allow-writes."
            advice += " If it only reads, repeat it with --effect read." * may_overrule
        else:
            advice = 'If it only searches or navigates, repeat it with effect "read". ' * may_overrule
            advice += "Writes are not allowed in this run: if the goal needs one, decline the goal."
        return Stop("WRITE_REFUSED", f"This would write: {judgement.reason}. Nothing was sent. {advice}")
