"""One set of credentials, used from many machines. They sign in by turns, and share what they learn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from byrote.errors import Stop
from byrote.session.account import LOCKOUT_SECONDS, Account
from byrote.store.leases import Leases

_CODE_SECONDS = 600  # longer than any one-time code lasts


class SharedAccount(Account):
    def __init__(self, leases: Leases, name: str) -> None:
        """`name` is a keyed hash of the app, its address and the credentials."""
        super().__init__()
        self._leases, self._name = leases, name

    def take_code(self, state_dir: Path, seed: str, period: int) -> bool:
        return self._leases.mark(f"code {seed} {period}", _CODE_SECONDS)

    @asynccontextmanager
    async def signing_in(self) -> AsyncIterator[None]:
        async with super().signing_in():
            while isinstance(turn := self._leases.take(f"signing in {self._name}", ""), str):
                await asyncio.sleep(0.05)  # until the holder has finished, or has lapsed
            try:
                if self._leases.is_held(f"refused {self._name}"):
                    self.refuse()
                    self.require_unrefused()
                yield
            except Stop as stop:
                if stop.code == "SIGN_IN_FAILED":
                    self._leases.mark(f"refused {self._name}", LOCKOUT_SECONDS)
                raise
            finally:
                turn.release()
