"""Who is calling, and how often. Nothing of a request's body is read until that is known."""

import asyncio
from time import monotonic
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byrote.errors import ByroteError, Stop
from byrote.service.api.problems import problem_of
from byrote.service.callers.intake import Intake
from byrote.service.callers.keys import Caller, Keys
from byrote.service.fleet.settings import Settings

_PUBLIC = ("/", "/healthz", "/readyz", "/openapi.json", "/console")
_SELF_GUARDED = ("/console/", "/hooks/", "/kv/")  # pages without data; a signature; a run's own token
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_MOST_BUCKETS = 10_000


class Buckets:
    """Each name may make two seconds' worth of requests at once."""

    def __init__(self, per_second: float) -> None:
        self._gap = 1 / per_second
        self._due: dict[str, float] = {}

    def spend(self, name: str) -> None:
        now = monotonic()
        if (due := max(self._due.get(name, now), now)) > now + 2:
            raise Stop("RATE_LIMITED", f"This is over {1 / self._gap:g} requests a second. Slow down.")
        if len(self._due) > _MOST_BUCKETS:
            self._due = {each: until for each, until in self._due.items() if until > now + 1}
        self._due[name] = due + self._gap


class Gate:
    """A path needs a key unless it is listed here, so a new route is closed by default."""

    def __init__(self, app: ASGIApp, keys: Keys, settings: Settings) -> None:
        self._app, self._keys = app, keys
        self._largest = settings.max_body_bytes
        self._buckets = Buckets(settings.requests_per_second)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            if scope["type"] != "lifespan":
                await self._admit(scope)
        except ByroteError as error:
            return await problem_of(error)(scope, receive, with_headers)
        return await self._app(scope, receive, with_headers)

    async def _admit(self, scope: Scope) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        stranger = f"at {scope['client'][0]}" if scope.get("client") else "at"
        if path.startswith(_SELF_GUARDED):
            self._buckets.spend(stranger)
        elif path not in _PUBLIC:
            scheme, _, secret = headers.get("authorization", "").partition(" ")
            caller = await asyncio.to_thread(
                self._keys.caller, secret.strip() if scheme.lower() == "bearer" else ""
            )
            self._buckets.spend(caller.name if caller else stranger)
            if not caller:
                raise Stop("UNAUTHENTICATED", "Send a valid key as `Authorization: Bearer KEY`.")
            scope.setdefault("state", {})["caller"] = caller
        if int(headers.get("content-length", 0)) > self._largest:
            raise Stop("TOO_LARGE", f"A body may have {self._largest:,} bytes (BYROTE_MAX_BODY_BYTES).")


async def _caller(request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _intake(request: Request) -> Intake:
    intake: Intake = request.app.state.intake
    return intake


Who = Annotated[Caller, Depends(_caller)]
Service = Annotated[Intake, Depends(_intake)]
Name = Annotated[str, Path(pattern=r"^[^\x00]{1,200}$")]  # PostgreSQL's text cannot hold a NUL
