"""Warm sessions, each lent to one run at a time and never shared between tenants or credentials."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from time import monotonic
from typing import TYPE_CHECKING, Literal

from byrote.errors import Stop
from byrote.guard.private import private_dir
from byrote.guard.redact import Redactor
from byrote.session.session import Opener, Session
from byrote.session.site import Site, place_of
from byrote.surfaces.seam import Connection, Surface

if TYPE_CHECKING:
    from byrote.surfaces.browser import Browser

Engine = Literal["browser", "direct"]
Key = tuple[object, ...]
MOST_AT_ONCE = 4  # sessions for one account; legacy apps are fragile
_MOST_IDLE = 16
_LOCKOUT_SECONDS = 900


class Pool:
    def __init__(self, headed: bool = False) -> None:
        self._headed = headed
        self._browser: Browser | None = None
        self._idle: list[tuple[Key, Session]] = []
        self._turns: defaultdict[Key, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(MOST_AT_ONCE)
        )
        self._refused: dict[Key, float] = {}

    def opener(self, engine: Engine) -> Opener:
        async def open_surface(connection: Connection) -> Surface:
            if engine == "direct":
                from byrote.surfaces.direct import DirectSurface

                return DirectSurface(connection)
            from byrote.surfaces.browser import Browser

            self._browser = self._browser or Browser(self._headed)
            return await self._browser.surface(connection)

        return open_surface

    @asynccontextmanager
    async def lend(
        self, site: Site, engine: Engine, credentials: tuple[str, ...], redactor: Redactor, seconds: float
    ) -> AsyncIterator[Session]:
        """A session for one run. It is kept only if the run sets `last_task`."""
        account = (site.profile.name, site.url, credentials)
        key = (account, engine, site.tenant.network, site.rules.origins, site.rules.limits_routes)
        async with self._turns[account], AsyncExitStack() as stack:
            if site.profile.sign_out:
                await stack.enter_async_context(_alone_on_account(site, seconds))
            if monotonic() < self._refused.get(account, 0):
                raise Stop(
                    "SIGN_IN_FAILED",
                    "The app refused these credentials a moment ago. They are not tried again, so that the "
                    "account is not locked. Correct the secret.",
                )
            session = self._take(key)
            if session is None:
                session = Session(site, redactor)
                await session.connect(self.opener(engine))
            session.site, session.redactor = site, redactor
            kept = False
            try:
                yield session
                kept = session.last_task is not None
            finally:
                session.rest()
                if kept:
                    self._idle.append((key, session))
                if not kept or len(self._idle) > _MOST_IDLE:
                    await (self._idle.pop(0)[1] if kept else session).surface.close()

    def refuse(self, site: Site, credentials: tuple[str, ...]) -> None:
        self._refused[site.profile.name, site.url, credentials] = monotonic() + _LOCKOUT_SECONDS

    async def forget(self, app: str) -> None:
        """Close an app's warm sessions, so that its next run starts afresh."""
        closing = [session for _, session in self._idle if session.site.profile.name == app]
        self._idle = [(key, session) for key, session in self._idle if session not in closing]
        for session in closing:
            await session.surface.close()

    def _take(self, key: Key) -> Session | None:
        for index in reversed(range(len(self._idle))):
            if self._idle[index][0] == key:
                return self._idle.pop(index)[1]
        return None

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop()[1].surface.close()
        if self._browser:
            await self._browser.close()


@asynccontextmanager
async def _alone_on_account(site: Site, seconds: float) -> AsyncIterator[None]:
    """Queue behind other processes, for apps that allow each user one session."""
    from filelock import AsyncFileLock, Timeout

    name = hashlib.sha256(
        repr((place_of(site.url), sorted(site.tenant.secrets.items()))).encode()
    ).hexdigest()
    lock = AsyncFileLock(private_dir(site.state_dir / "accounts") / name[:16], run_in_executor=False)
    try:
        await lock.acquire(timeout=seconds)
    except Timeout:
        raise Stop("BUSY", f"Another run has held this account for {seconds:g} s. Try again later.") from None
    try:
        yield
    finally:
        await lock.release()
