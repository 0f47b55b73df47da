"""The one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import Route

from byrote.service.api import (
    admin,
    automations,
    capabilities,
    handoffs,
    health,
    hooks,
    inbox,
    pages,
    runs,
    sync,
)
from byrote.service.api.access import Gate
from byrote.service.api.problems import RESPONSES, explain_errors
from byrote.service.api.tools import Tools
from byrote.service.callers.intake import Intake
from byrote.service.callers.keys import Keys

ROUTERS = (
    capabilities.router,
    runs.router,
    inbox.router,
    handoffs.router,
    automations.router,
    hooks.router,
    sync.router,
    admin.router,
    health.router,
    pages.router,
)


def application(intake: Intake, keys: Keys) -> FastAPI:
    settings = intake.hub.settings
    # Stateless, so that any server can take any request. No web page's Origin is allowed.
    mcp = StreamableHTTPSessionManager(
        Tools(intake).server(),
        stateless=True,
        security_settings=TransportSecuritySettings(validate_host=False),
        max_request_body_size=settings.max_body_bytes,
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with mcp.run():
            yield

    app = FastAPI(
        title="byrote",
        version=version("byrote"),
        summary="Tasks in legacy back-office applications, as typed functions.",
        lifespan=lifespan,
        responses=RESPONSES,
        docs_url=None,  # both pages load their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.intake, app.state.keys = intake, keys
    for router in ROUTERS:
        app.include_router(router)
    app.router.routes.append(Route("/mcp", StreamableHTTPASGIApp(mcp), methods=["POST"]))
    explain_errors(app)
    app.add_middleware(RequestBodyLimitMiddleware, settings.max_body_bytes)
    app.add_middleware(Gate, keys, settings)
    return app
