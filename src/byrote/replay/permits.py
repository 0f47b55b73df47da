"""Which requests a replayed step may send: the kinds it was taught, and a write's only once."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from byrote.errors import Stop
from byrote.guard.effects import is_harmless
from byrote.guard.kinds import (
    IN_ADDRESS,
    adds_no_field,
    goes_to,
    parsed,
    repeats,
    same_dispatch,
    values_in,
    wrong_value,
)
from byrote.ledger.faults import fault_point
from byrote.locate.template import Binding, Context
from byrote.screen.request import Request
from byrote.screen.tree import Screen
from byrote.session.session import Permit

_SENT_ON = frozenset({307, 308})
_NOT_FINAL = (202, 408, 502, 503, 504)  # a gateway's error, as from 520 up, says nothing of the app behind it


@dataclass
class Permits:
    context: Context
    background: tuple[str, ...]  # any read step's kinds: a page sends these when it likes
    writes: tuple[str, ...]
    renamed: dict[str, str] = field(default_factory=dict)  # names of controls in use: present to taught
    signing_in: bool = False  # a sign-in form gains fields, such as the page to go back to
    dismissing: bool = False  # a notice's button may send on the request that it stood in for

    def reading(self, own: tuple[str, ...]) -> Permit:
        dismissing = self.dismissing

        def permit(request: Request) -> str:
            harmless = is_harmless(request)
            if harmless and not any(self.is_write(kind, request) for kind in self.writes):
                return "allow"
            only_own = request.navigation and not dismissing
            kinds = () if harmless else own if only_own else (*own, *self.background)
            if any(
                self.is_kind(kind, request)
                and (self.signing_in or adds_no_field(kind, request, self.renamed))
                for kind in kinds
            ):
                return "allow"
            return "it could write, and this step was not taught to send it"

        return permit

    def is_kind(self, kind: str, request: Request) -> bool:
        return goes_to(kind, request, self.context, any_record=True) and same_dispatch(
            kind, request, self.renamed
        )

    def is_write(self, kind: str, request: Request) -> bool:
        """A GET that lacks the write's parameters only opens the page that it is sent from."""
        whole = not is_harmless(request) or len(request.fields()) >= len(parsed(kind).names)
        return self.is_kind(kind, request) and whole


class WritePermit:
    """Lets each of a write step's taught requests out once, and only if it carries this run's values."""

    def __init__(
        self,
        permits: Permits,
        reads: tuple[str, ...],
        writes: tuple[str, ...],
        veto: Callable[[], Stop | None] = lambda: None,
    ) -> None:
        self._veto = veto
        self.vetoed: Stop | None = None
        self._permits = permits
        self._context = permits.context
        self._reads = reads
        self._left = Counter(writes)
        self._closed = False
        self.sent: list[Request] = []
        self.wrong: str | None = None  # why a request was held back

    def aim(self, screen: Screen) -> None:
        """Take the screen that the write is sent from."""
        context = self._permits.context
        in_address = {value for page in screen.pages for value in values_in(page.document.url)}
        values = context.values | {IN_ADDRESS: Binding("", (), in_address.__contains__)}
        self._context = Context(values, context.base_url, context.wording)

    def __call__(self, request: Request) -> str:
        if any(repeats(request, earlier) for earlier in self.sent):
            return "it repeats a write"
        kinds = [kind for kind, left in self._left.items() if left and self._permits.is_write(kind, request)]
        if self._closed or not kinds:
            return self._other(request)
        for kind in kinds:
            if not goes_to(kind, request, self._context):
                self.wrong = "its address is another record's"
            elif name := wrong_value(kind, request, self._context):
                self.wrong = f"it does not carry {'the open record' if name == IN_ADDRESS else name} as asked"
            elif not self.sent and (stop := self._veto()):
                self.vetoed = stop
                return stop.message
            else:
                self._left[kind] -= 1
                self.sent.append(request)
                self.wrong = None
                fault_point("request_leaving")
                return "once"
        return self.wrong or ""

    def _other(self, request: Request) -> str:
        """Until the taught write has left, an untaught page load could be the write in another form."""
        by_get = any(kind.startswith("GET ") for kind in self._left)
        in_its_place = self._left and not self.sent and (request.navigation or by_get)
        if in_its_place and not any(self._permits.is_kind(kind, request) for kind in self._reads):
            return "it is not the write that was taught"
        verdict = self._permits.reading(self._reads)(request)
        return "once" if verdict == "allow" and not is_harmless(request) else verdict

    def close(self) -> None:
        """After this, nothing more can leave, so what has not left never will."""
        self._closed = True

    @property
    def is_single(self) -> bool:
        return sum(not request.redirected for request in self.sent) == 1

    @property
    def went_through(self) -> bool:
        """Every taught request has left, and none was turned down or sent on elsewhere."""
        statuses = [request.status for request in self.sent]
        accepted = all(200 <= status < 400 for status in statuses) and _SENT_ON.isdisjoint(statuses[-1:])
        return accepted and not any(self._left.values())

    @property
    def broke(self) -> bool:
        return any(request.status >= 500 for request in self.sent)

    @property
    def may_have_arrived(self) -> bool:
        return any(request.error not in ("unreachable", "tls", "blocked") for request in self.sent)

    @property
    def answered(self) -> bool:
        """The app itself has finished with it."""
        statuses = [request.status for request in self.sent]
        return bool(statuses) and all(0 < status < 520 and status not in _NOT_FINAL for status in statuses)
