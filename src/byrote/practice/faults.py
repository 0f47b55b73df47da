"""Faults that can be switched on while the app runs."""

from dataclasses import dataclass
from threading import Lock

from byrote.errors import UsageError

# A task page is a search, a member's page, a history or a blank transfer or freeze form.
FAULTS = {
    "slow": "A task page is slow to answer.",
    "expired": "The session has expired by the next task page or write, which does nothing.",
    "error": "A task page answers 500.",
    "notice": "A notice stands in for a task page. Its OK button goes on to that page.",
    "validation": "A search or a write is refused as invalid.",
    "wrong_record": "The transfer or freeze form opens on another member.",
    "error_before_commit": "A write answers 500 and saves nothing.",
    "slow_commit": "A write is saved only after a delay, even if the client has gone.",
    "commit_then_error": "A write is saved, then answers 500.",
    "commit_then_drop": "A write is saved, then the connection drops with no answer.",
    "commit_then_expired": "A write is saved, then the page says that the session has expired.",
    "false_success": "A write is confirmed on screen, but nothing is saved.",
    "partial_commit": "A transfer is confirmed in full, but half the amount is saved.",
}
SLOW_SECONDS = 1.5


@dataclass(slots=True)
class Fault:
    times: int | None  # None: until cleared
    after: int  # matching requests to let by first
    seconds: float


class Faults:
    """The switches. They are set from any thread and used up by the server's."""

    def __init__(self) -> None:
        self._armed: dict[str, Fault] = {}
        self._lock = Lock()

    def arm(self, name: str, times: int | None = 1, after: int = 0, seconds: float = SLOW_SECONDS) -> None:
        if name not in FAULTS:
            raise UsageError("UNKNOWN_FAULT", f"There is no fault {name!r}. Use one of: {', '.join(FAULTS)}.")
        if (times is not None and times < 1) or after < 0 or seconds < 0:
            raise UsageError(
                "BAD_FAULT", "Give a fault `times` of 1 or more, and no negative `after` or `seconds`."
            )
        with self._lock:
            self._armed[name] = Fault(times, after, seconds)

    def clear(self) -> None:
        with self._lock:
            self._armed.clear()

    def pending(self) -> dict[str, int | None]:
        with self._lock:
            return {name: fault.times for name, fault in self._armed.items()}

    def strikes(self, name: str) -> Fault | None:
        """Count one matching request, and return the fault if it applies to that one."""
        with self._lock:
            fault = self._armed.get(name)
            if fault is None:
                return None
            if fault.after:
                fault.after -= 1
                return None
            if fault.times is not None:
                fault.times -= 1
                if not fault.times:
                    del self._armed[name]
            return fault
