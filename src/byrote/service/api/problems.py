"""Every error, as RFC 9457 has it."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from byrote.errors import ByroteError, SetupError, UsageError
from byrote.service.log import log

MEDIA_TYPE = "application/problem+json"
_STATUSES = {
    "UNAUTHENTICATED": 401,
    "BAD_SIGNATURE": 401,
    "STALE": 401,
    "FORBIDDEN": 403,
    "TOO_LARGE": 413,
    "UNKNOWN_TENANT": 422,  # it is in the body, not the address
    "RATE_LIMITED": 429,
    "BACKLOG": 429,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}
_ADVICE = {
    400: "The body is not JSON that can be read. Send one object, in UTF-8.",
    404: "There is no such address. /openapi.json lists them.",
    405: "This address takes another method. See the Allow header.",
    413: "The body is too large. An administrator can raise BYROTE_MAX_BODY_BYTES.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, text in {"4XX": "Refused.", "503": "Try again later."}.items()
}


def problem(status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    shown = detail[:1000].encode(errors="replace").decode()  # it may quote a caller's broken text
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=shown)
    return JSONResponse(body.model_dump(), status, _HEADERS.get(status, {}) | (headers or {}), MEDIA_TYPE)


def problem_of(error: ByroteError) -> JSONResponse:
    if error.code == "DATABASE":  # its message names hosts and users, and even a stranger's call can meet it
        log.warning("%s", error.message)
        return problem(503, error.code, "The database failed. Try again later, or see the server's log.")
    by_kind = 422 if isinstance(error, UsageError) else 503 if isinstance(error, SetupError) else 409
    status = _STATUSES.get(error.code, 404 if error.code.startswith("UNKNOWN_") else by_kind)
    return problem(status, error.code, error.message)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(ByroteError)
    async def refused(_: Request, error: ByroteError) -> JSONResponse:
        return problem_of(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]  # its input is left out, since it may be sensitive
        place = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":  # pydantic would call the field an input
            advice = """A run's inputs go under "inputs", and /openapi.json lists the other fields."""
            return problem(422, "BAD_REQUEST", f"{place}: There is no such field. {advice}")
        form = " Send it as application/json." if isinstance(error.body, bytes) else ""
        return problem(422, "BAD_REQUEST", f"{place}: {first['msg']}.{form}")

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        status = error.status_code
        code = "TOO_LARGE" if status == 413 else HTTPStatus(status).name
        return problem(status, code, _ADVICE.get(status, error.detail), dict(error.headers or {}))

    @app.exception_handler(PoolTimeout)
    async def swamped(_: Request, __: PoolTimeout) -> JSONResponse:
        return problem(503, "DATABASE", "The database is too slow to answer. Try again later.")

    @app.exception_handler(Exception)
    async def broken(_: Request, __: Exception) -> JSONResponse:
        return problem(500, "INTERNAL", "byrote itself failed. The server's log has the details.")
