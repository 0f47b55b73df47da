"""Whether a program has finished with an input. It never says so, so that is judged from its silence."""

from time import monotonic

SETTLED = 0.08  # seconds without a change, before the next control is looked for
QUIET = 0.35  # before a value is read, a write is made, or a record is called absent
UNMOVED = 2.0  # the same, while a click or a key has yet to change any text
RESTLESS = 5.0  # an input counts as answered by now, even on a screen that keeps changing


class Pace:
    """Begins with each input."""

    def __init__(self, expects_change: bool = False) -> None:
        self._began = self._changed_at = monotonic()
        self.awaits_change = expects_change
        self.settled = self.quiet = self.late = False

    def note(self, looked_at: float, changed: bool, reworded: bool, working: bool) -> None:
        """Take one look at the screen, which began at `looked_at`."""
        self.late |= reworded and self.settled
        self.awaits_change &= not reworded
        if changed:
            self._changed_at = monotonic()
        self.settled = not working and looked_at - self._changed_at >= SETTLED
        self.quiet = self.settled and looked_at - self._changed_at >= self._silence

    @property
    def _silence(self) -> float:
        return UNMOVED if self.awaits_change else QUIET

    @property
    def is_overdue(self) -> bool:
        return monotonic() - self._began > RESTLESS

    @property
    def next_look(self) -> float:
        """Seconds until silence alone would change the verdict."""
        due = self._changed_at + (self._silence if self.settled else SETTLED)
        return UNMOVED if self.quiet else due - monotonic()
