"""Warm sessions, each lent to one run at a time and never shared between tenants or credentials."""

from asyncio import CancelledError
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from byrote.errors import Stop
from byrote.guard.redact import Redactor
from byrote.screen.schemes import SOLITARY, surface_of
from byrote.session.account import Account, alone_on
from byrote.session.session import Opener, Session
from byrote.session.site import Site, place_of
from byrote.session.witness import NOBODY
from byrote.surfaces.seam import Connection, Surface

if TYPE_CHECKING:
    from byrote.surfaces.browser import Browser

Engine = Literal["browser", "direct"]
EngineChoice = Engine | Literal["auto"]
Key = tuple[object, ...]
_MOST_IDLE = 16
_MOST_RUNS = 256  # for a page in a browser, whose memory grows a little with each


class Pool:
    def __init__(self, headed: bool = False) -> None:
        self.headed = headed
        self._browser: Browser | None = None
        self._idle: list[tuple[Key, Session]] = []
        self._accounts: dict[Key, Account] = {}
        self.new_account: Callable[[Key], Account] = lambda _: Account()

    def opener(self, engine: EngineChoice) -> Opener:
        """Only a web app has a choice of engine. For `auto`, it is the direct surface in its careful form."""

        async def open_surface(connection: Connection) -> Surface:
            if (name := surface_of(connection.origins[0])) != "web":
                make: Callable[[Connection], Surface] = getattr(
                    import_module(f"byrote.surfaces.{name}"), f"{name.title()}Surface"
                )
                return make(connection)
            if engine == "auto":
                from byrote.surfaces.direct.careful import CarefulSurface

                return CarefulSurface(connection)
            if engine == "direct":
                from byrote.surfaces.direct import DirectSurface

                return DirectSurface(connection)
            from byrote.surfaces.browser import Browser

            self._browser = self._browser or Browser(self.headed)
            return await self._browser.surface(connection)

        return open_surface

    @asynccontextmanager
    async def lend(
        self,
        site: Site,
        engine: EngineChoice,
        credentials: tuple[str, ...],
        redactor: Redactor,
        seconds: float,
    ) -> AsyncIterator[Session]:
        """A session for one run. It is kept only if the run sets `last_task`."""
        who = _who(site, credentials)
        key = (who, engine, site.starts, site.tenant.network, site.rules.origins, site.rules.limits_routes)
        site = replace(site, account=self._account(who))
        async with site.account.turn(site.profile.pace), AsyncExitStack() as stack:
            solitary = site.surface in SOLITARY
            if site.profile.sign_out or solitary:
                user = f"{place_of(site.url)} {'' if solitary else sorted(site.tenant.secrets.items())}"
                await stack.enter_async_context(alone_on(user, site.state_dir, seconds))
            site.account.require_unrefused()
            session = self._take(key)
            if session is None:
                session = Session(site, redactor)
                await session.connect(self.opener(engine))
            session.site, session.redactor = site, redactor
            try:
                yield session
            except (Stop, CancelledError):  # a business outcome leaves the session in good order
                session.last_task = None
                raise
            finally:
                session.runs += 1
                worn = engine == "browser" and site.surface == "web" and session.runs >= _MOST_RUNS
                kept = session.last_task is not None and not (solitary or worn)
                session.rest()
                session.witness = NOBODY
                if kept:
                    self._idle.append((key, session))
                if not kept or len(self._idle) > _MOST_IDLE:
                    await (self._idle.pop(0)[1] if kept else session).surface.close()

    def refuse(self, site: Site, credentials: tuple[str, ...]) -> None:
        self._account(_who(site, credentials)).refuse()

    async def forget(self, app: str, engine: EngineChoice | None = None) -> None:
        """Close an app's warm sessions and forget its refusals, or only close those of one engine."""
        for who in [who for who in self._accounts if who[0] == app and engine is None]:
            del self._accounts[who]
        closing = [s for key, s in self._idle if s.site.profile.name == app and engine in (None, key[1])]
        self._idle = [(key, session) for key, session in self._idle if session not in closing]
        for session in closing:
            await session.surface.close()

    def _account(self, who: Key) -> Account:
        if who not in self._accounts:
            self._accounts[who] = self.new_account(who)
        return self._accounts[who]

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


def _who(site: Site, credentials: tuple[str, ...]) -> Key:
    return site.profile.name, site.url, credentials
