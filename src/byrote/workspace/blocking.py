"""The workspace for code that is not async. Its sessions live on a thread of their own."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import wraps
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from byrote.errors import UsageError
from byrote.workspace.asynchronous import AsyncWorkspace

if TYPE_CHECKING:
    from byrote.workspace.blocking_drive import Drive
    from byrote.workspace.teaching import Setting

P = ParamSpec("P")
T = TypeVar("T")


class Blocking:
    """Stands in front of an async object whose event loop runs on another thread."""

    _inner: Any
    _loop: asyncio.AbstractEventLoop

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise UsageError("CLOSED", "This workspace is closed. Open a new one.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Blocking, P], T]:
    @wraps(method)
    def call(self: Blocking, /, *arguments: P.args, **named: P.kwargs) -> T:
        return self._wait(method(self._inner, *arguments, **named))

    return call


def passed_on(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Blocking, P], T]:
    @wraps(method)
    async def on_the_loop(inner: Any, /, *arguments: P.args, **named: P.kwargs) -> T:
        return method(inner, *arguments, **named)

    return blocking(on_the_loop)


class Workspace(Blocking):
    """Safe to call from several threads at once."""

    def __init__(
        self, path: str | Path | None = None, *, headed: bool = False, keep_days: int | None = None
    ) -> None:
        self._inner = inner = AsyncWorkspace(path, headed=headed, keep_days=keep_days)
        self.root, self.library, self.runs = inner.root, inner.library, inner.runs
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="byrote", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._wait(self._inner.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    replay = blocking(AsyncWorkspace.replay)
    batch = blocking(AsyncWorkspace.batch)
    discover = blocking(AsyncWorkspace.discover)
    record = blocking(AsyncWorkspace.record)
    map = blocking(AsyncWorkspace.map)
    outcome = blocking(AsyncWorkspace.outcome)
    check = blocking(AsyncWorkspace.check)
    repair = blocking(AsyncWorkspace.repair)
    keep_example = passed_on(AsyncWorkspace.keep_example)
    approve = passed_on(AsyncWorkspace.approve)
    allow = passed_on(AsyncWorkspace.allow)
    unsettled = passed_on(AsyncWorkspace.unsettled)
    resolve = passed_on(AsyncWorkspace.resolve)
    diff = passed_on(AsyncWorkspace.diff)

    def drive(
        self, url: str, params: Mapping[str, object] | None = None, **setting: "Unpack[Setting]"
    ) -> "Drive":
        """Open an app to teach a task in it. A key of `params` is `name` or `name:type`."""
        from byrote.workspace.blocking_drive import Drive

        return Drive(self._wait(self._inner.drive(url, params, **setting)), self._loop)
