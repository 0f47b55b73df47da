"""One set of credentials on one app. Its runs take turns, and a refused sign-in is not tried again."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

from byrote.capability.profile import Pace
from byrote.errors import Stop
from byrote.guard.private import private_dir

LOCKOUT_SECONDS = 900


class Account:
    def __init__(self) -> None:
        self._vacancy = asyncio.Condition()
        self._running = 0
        self._next_start = 0.0
        self._signing_in = asyncio.Lock()
        self._refused_until = 0.0

    @asynccontextmanager
    async def turn(self, pace: Pace) -> AsyncIterator[None]:
        async with self._vacancy:
            await self._vacancy.wait_for(lambda: self._running < pace.sessions)
            self._running += 1
        try:
            if pace.runs_per_second:
                start = max(monotonic(), self._next_start)
                self._next_start = start + 1 / pace.runs_per_second
                await asyncio.sleep(start - monotonic())
            yield
        finally:
            self._running -= 1
            async with self._vacancy:
                self._vacancy.notify()

    def refuse(self) -> None:
        self._refused_until = monotonic() + LOCKOUT_SECONDS

    def require_unrefused(self) -> None:
        if monotonic() < self._refused_until:
            raise Stop(
                "SIGN_IN_FAILED",
                "The app refused these credentials a moment ago. They are not tried again, so that the "
                "account is not locked. Correct the secret.",
            )

    def take_code(self, state_dir: Path, seed: str, period: int) -> bool:
        """Whether this one-time code is still unused. Only one process can create the period's file."""
        used = private_dir(state_dir / "codes" / seed)
        try:
            (used / str(period)).touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            return False
        for marker in used.glob("[0-9]*"):
            if int(marker.name) < period - 1:
                marker.unlink(missing_ok=True)
        return True

    @asynccontextmanager
    async def signing_in(self) -> AsyncIterator[None]:
        """One at a time, so that runs that start together make one wrong attempt between them."""
        async with self._signing_in:
            self.require_unrefused()
            try:
                yield
            except Stop as stop:
                if stop.code == "SIGN_IN_FAILED":
                    self.refuse()
                raise


@asynccontextmanager
async def alone_on(account: str, state_dir: Path, seconds: float) -> AsyncIterator[None]:
    """Queue behind every other run and process, for apps that allow each user one session."""
    from filelock import AsyncFileLock, Timeout

    path = private_dir(state_dir / "accounts") / hashlib.sha256(account.encode()).hexdigest()[:16]
    lock = AsyncFileLock(path, mode=0o600, run_in_executor=False)
    try:
        await lock.acquire(timeout=seconds)
    except Timeout:
        raise Stop("BUSY", f"Another run has held this account for {seconds:g} s. Try again later.") from None
    try:
        yield
    finally:
        await lock.release()
