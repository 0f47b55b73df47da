"""Who has control of a session. There is one owner at a time."""

import secrets
from time import monotonic
from typing import Literal

from byrote.errors import Stop

State = Literal["waiting", "operator", "resumed", "aborted", "expired"]
LAPSES_AFTER = 30.0  # seconds of silence, after which another operator may take over


class Lease:
    """It begins when automation stops, and automation sends nothing until it has ended."""

    def __init__(self, seconds: float) -> None:
        """It expires once `seconds` pass in which nobody does anything."""
        self.state: State = "waiting"
        self.holder = ""
        self._key = ""
        self._seconds = seconds
        self._used_at = self._heard_at = monotonic()

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "operator")

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._used_at + self._seconds - monotonic())

    @property
    def turn(self) -> str:
        """How the holder's key begins, so that their page can tell that it has control."""
        return self._key[:8]

    def take(self, name: str) -> str:
        """Returns the key that every later command must carry."""
        self._require_open()
        if self.state == "operator" and monotonic() - self._heard_at < LAPSES_AFTER:
            raise Stop("HELD", f"{self.holder} has control. Ask them to release it.")
        self.state, self.holder, self._key = "operator", name, secrets.token_urlsafe(24)
        self._used_at = self._heard_at = monotonic()
        return self._key

    def hear(self, key: str) -> bool:
        """Whether this is the holder's key. If so, they are still there."""
        holds = self.state == "operator" and secrets.compare_digest(key.encode(), self._key.encode())
        if holds:
            self._heard_at = monotonic()
        return holds

    def use(self, key: str) -> None:
        self._require_open()
        if not self.hear(key):
            cause = f"{self.holder} has control." if self.state == "operator" else "Take control first."
            raise Stop("NOT_IN_CONTROL", cause)
        self.note_use()

    def note_use(self) -> None:
        self._used_at = monotonic()

    def give_up(self, state: State) -> None:
        """To `waiting`, for another operator; or for good."""
        if self.is_open:
            self.state, self._key = state, ""

    def _require_open(self) -> None:
        if not self.is_open:
            raise Stop("ENDED", f"This handoff is over: it was {self.state}.")
