"""Watch a session until it settles. Every wait shares one deadline, and none is a fixed sleep."""

from time import monotonic

from byrote.errors import Stop
from byrote.screen.messages import says_busy
from byrote.screen.tree import Screen
from byrote.session.session import Session

PATIENCE = 2.5  # seconds granted to requests and timers that may never end


class Watch:
    def __init__(self, session: Session, seconds: float, patience: float = PATIENCE) -> None:
        self._session = session
        self.seconds = seconds
        self.patience = patience
        self._started = self._changed_at = monotonic()
        self._looked = False
        self._calm_since = session.acted_at

    async def look(self) -> Screen:
        """The screen now; on later calls, once it may have changed. Never one that is being replaced."""
        session = self._session
        surface, earlier = session.surface, session.screen
        wait = self._looked and not session.outdated
        self._looked = True
        if not (wait or session.outdated):
            return earlier
        while True:
            if wait or surface.loading:
                await surface.changed(min(0.25, max(0.01, self._started + self.seconds - monotonic())))
            if not surface.loading and not (screen := await session.observe()).snapshot.loading:
                break
            if self.expired:
                raise Stop(
                    "TIMEOUT",
                    f"The app did not answer in {self.seconds:g} s. "
                    "To wait longer, raise step_seconds in the app profile's budget, or with --budget.",
                )
            wait, self._calm_since = True, monotonic()
        if screen.snapshot.documents != earlier.snapshot.documents or screen.snapshot.fetching:
            self._changed_at = monotonic()
        return screen

    def be_patient(self) -> None:
        """Something that must be waited for is under way, so patience starts afresh."""
        self._calm_since = self._changed_at = monotonic()

    @property
    def elapsed(self) -> float:
        return monotonic() - self._started

    @property
    def expired(self) -> bool:
        return self.elapsed >= self.seconds

    @property
    def out_of_patience(self) -> bool:
        return monotonic() - self._calm_since >= self.patience

    @property
    def settled(self) -> bool:
        """The page has loaded and its requests have ended."""
        return not self._session.screen.snapshot.fetching or self.out_of_patience

    @property
    def quiet(self) -> bool:
        """Its timers have run too."""
        snapshot = self._session.screen.snapshot
        return not (snapshot.fetching or snapshot.timers) or self.out_of_patience

    @property
    def looks_busy(self) -> bool:
        screen = self._session.screen
        said = (node.name for node in screen.nodes if node.role != "link")  # a lazy menu's may stay for ever
        return any(page.busy for page in screen.pages) or any(map(says_busy, said))

    def stuck_for(self, seconds: float) -> bool:
        """Whether more waiting is pointless."""
        if self._session.screen.snapshot.still:
            return True
        return self.expired or (
            monotonic() - self._changed_at >= seconds and self.quiet and not self.looks_busy
        )
