"""Which requests a replayed step may send: the kinds it was taught, and a write's only once."""

from collections import Counter
from dataclasses import dataclass, field

from byrote.guard.effects import is_harmless
from byrote.guard.kinds import adds_no_field, goes_to, parsed, same_dispatch, wrong_value
from byrote.ledger.faults import fault_point
from byrote.locate.template import Context
from byrote.screen.request import Request
from byrote.session.session import Permit


@dataclass
class Permits:
    context: Context
    background: tuple[str, ...]  # any read step's kinds: a page sends these when it likes
    writes: tuple[str, ...]
    renamed: dict[str, str] = field(default_factory=dict)  # names of controls in use: present to taught

    def reading(self, own: tuple[str, ...]) -> Permit:
        def permit(request: Request) -> str:
            harmless = is_harmless(request)
            if harmless and not any(self._is_write_by_get(kind, request) for kind in self.writes):
                return "allow"
            kinds = () if harmless else own if request.navigation else (*own, *self.background)
            if any(
                self.is_kind(kind, request) and adds_no_field(kind, request, self.renamed) for kind in kinds
            ):
                return "allow"
            return "it could write, and this step was not taught to send it"

        return permit

    def is_kind(self, kind: str, request: Request) -> bool:
        return goes_to(kind, request, self.context, any_record=True) and same_dispatch(
            kind, request, self.renamed
        )

    def _is_write_by_get(self, kind: str, request: Request) -> bool:
        return self.is_kind(kind, request) and len(request.fields()) >= len(parsed(kind).names)


class WritePermit:
    """Lets each of a write step's taught requests out once, and only if it carries this run's values."""

    def __init__(self, permits: Permits, reads: tuple[str, ...], writes: tuple[str, ...]) -> None:
        self._permits = permits
        self._reading = permits.reading(reads)
        self._left = Counter(writes)
        self.sent: list[Request] = []
        self.wrong: str | None = None  # why a request was held back

    def __call__(self, request: Request) -> str:
        context = self._permits.context
        kinds = [kind for kind, left in self._left.items() if left and self._permits.is_kind(kind, request)]
        if not kinds or (is_harmless(request) and len(request.fields()) < len(parsed(kinds[0]).names)):
            return self._reading(request)
        for kind in kinds:
            if not goes_to(kind, request, context):
                self.wrong = "its address is another record's"
            elif name := wrong_value(kind, request, context):
                self.wrong = f"it does not carry this run's {name}"
            else:
                self._left[kind] -= 1
                self.sent.append(request)
                self.wrong = None
                fault_point("request_leaving")
                return "once"
        return self.wrong or ""

    def close(self) -> None:
        """After this, nothing more can leave, so what has not left never will."""
        self._left.clear()

    @property
    def all_sent(self) -> bool:
        return not any(self._left.values())

    @property
    def may_have_arrived(self) -> bool:
        return any(request.error not in ("unreachable", "tls", "blocked") for request in self.sent)

    @property
    def answered(self) -> bool:
        """The app itself has finished with it. A gateway's error says nothing of the app behind it."""
        statuses = [request.status for request in self.sent]
        return bool(statuses) and all(
            status and status not in (202, 408, 502, 503, 504) for status in statuses
        )
