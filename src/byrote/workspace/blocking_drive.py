"""A drive for code that is not async."""

import asyncio
from typing import Self

from byrote.workspace.blocking import Blocking, blocking
from byrote.workspace.teaching import AsyncDrive


class Drive(Blocking):
    def __init__(self, inner: AsyncDrive, loop: asyncio.AbstractEventLoop) -> None:
        self._inner, self._loop = inner, loop
        self.journal, self.progress = inner.journal, inner.progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    observe = blocking(AsyncDrive.observe)
    act = blocking(AsyncDrive.act)
    picture = blocking(AsyncDrive.picture)
    read = blocking(AsyncDrive.read)
    mark = blocking(AsyncDrive.mark)
    call = blocking(AsyncDrive.call)
    restart = blocking(AsyncDrive.restart)
    save = blocking(AsyncDrive.save)
    stop = blocking(AsyncDrive.stop)
