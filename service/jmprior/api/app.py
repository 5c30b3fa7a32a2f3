"""The application: the operations and a FastAPI app, inside the layers that every request passes through."""

from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route
from starlette.types import ASGIApp

from jmprior import __version__
from jmprior.api.gateway import REPLY, VERSION_HEADER, Gateway
from jmprior.api.routes import METHOD_NOT_ALLOWED, Operations
from jmprior.api.served_spec import FOR_THE_PAGE, ServedSpec
from jmprior.api.settings import Settings
from jmprior.operations.replies import Reply
from jmprior.schemas.answers import INTERPRETATIONS
from jmprior.schemas.catalog import Catalog, Health
from jmprior.schemas.problems import problem
from jmprior.schemas.versions import versions

_WORKBENCH = Path(__file__).parent / "workbench"
_NOT_FOUND = Reply.of(problem(404, "not_found", "There is nothing at this path. /docs lists the operations."))


def create_app(settings: Settings | None = None) -> ASGIApp:
    """The layers, from the inside out."""
    settings = settings or Settings()
    fastapi = fastapi_app()
    app: ASGIApp = Operations(fastapi, settings)
    if settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Content-Type", "Authorization", "X-API-Key", "X-Request-ID"],
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-ID", VERSION_HEADER],
        )
    app = Gateway(app, settings.log_level)
    if settings.metrics:
        from jmprior.api import metrics  # Imported here, so that its libraries are not loaded otherwise.

        fastapi.add_route("/metrics", metrics.scrape)
        app = metrics.Metered(app)
    return app


def fastapi_app() -> FastAPI:
    """Everything but the operations: the docs, the spec, the catalog, the health check and the workbench."""
    app = FastAPIOffline(
        title="jmprior",
        version=__version__,
        summary="What a prior on a joint model's association coefficient says about hazard ratios.",
        description=INTERPRETATIONS["prior"],
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"url": FOR_THE_PAGE, "validatorUrl": None, "defaultModelsExpandDepth": 0},
        # Traces and telemetry logs can quote a request, and automatic configuration would open a connection.
        telemetry=TelemetryConfig(tracing=False, logs=False, metrics=False, auto_configure=False),
        exception_handlers={HTTPException: _http_error, Exception: _leave_to_gateway},
    )
    # Routes are tried in order, so this takes the place of FastAPI's own.
    app.routes.insert(0, Route("/openapi.json", ServedSpec().get))

    @app.get("/v1/catalog", operation_id="catalog", summary="The names that requests can use", response_model=Catalog)
    async def get_catalog() -> Response:
        """Families, features, transforms, units, analytes and codes, from the tables that the service itself uses."""
        from jmprior.operations.catalog import catalog  # Like an operation, it is loaded when it is first asked for.

        return _response(Reply.answering(catalog()))

    @app.get(
        "/healthz", operation_id="health", summary="Whether the service is up, and its versions", response_model=Health
    )
    async def get_health() -> Response:
        """Needs no key, and does not wait for heavy requests."""
        return _response(Reply.answering(Health(status="ok", versions=versions())))

    app.add_route("/", lambda _: FileResponse(_WORKBENCH / "index.html"), include_in_schema=False)
    app.mount("/workbench", StaticFiles(directory=_WORKBENCH))
    return app


def _response(reply: Reply, headers: Mapping[str, str] | None = None) -> Response:
    return Response(reply.body, reply.status, headers, reply.media_type)


async def _http_error(request: Request, error: HTTPException) -> Response:
    unreadable = Reply.of(problem(error.status_code, "invalid_request", "The request cannot be read."))
    request.scope[REPLY] = reply = {404: _NOT_FOUND, 405: METHOD_NOT_ALLOWED}.get(error.status_code, unreadable)
    return _response(reply, error.headers)


async def _leave_to_gateway(request: Request, error: Exception) -> Response:
    """FastAPI would answer in plain text. The `Gateway` answers with a problem document."""
    raise error
