"""The FastAPI application."""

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

from jmprior import __version__
from jmprior.api.dispatch import Dispatcher
from jmprior.api.gateway import REPLY, VERSION_HEADER, Gateway
from jmprior.api.keys import Keys
from jmprior.api.routes import OperationRoute
from jmprior.api.served_spec import FOR_THE_PAGE, ServedSpec
from jmprior.api.settings import Settings
from jmprior.operations.registry import BATCH, OPERATIONS
from jmprior.operations.replies import Reply
from jmprior.schemas.answers import INTERPRETATIONS
from jmprior.schemas.catalog import Catalog, Health
from jmprior.schemas.problems import problem
from jmprior.schemas.versions import versions

_WORKBENCH = Path(__file__).parent / "workbench"
_HTTP_ERRORS = {
    404: ("not_found", "There is nothing at this path. /docs lists the operations."),
    405: ("method_not_allowed", "This path does not take this method. Operations take POST, with a JSON body."),
}


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    # Traces and telemetry logs can quote a request, and automatic configuration would open a connection.
    telemetry = TelemetryConfig(tracing=False, logs=False, metrics=settings.metrics, auto_configure=False)
    if settings.metrics:
        from jmprior.api import metrics  # Imported here, so that its libraries are not loaded otherwise.

        telemetry["meter_provider"] = metrics.provider()
    app = FastAPIOffline(
        title="jmprior",
        version=__version__,
        summary="What a prior on a joint model's association coefficient says about hazard ratios.",
        description=INTERPRETATIONS["prior"],
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"url": FOR_THE_PAGE, "validatorUrl": None, "defaultModelsExpandDepth": 0},
        telemetry=telemetry,
        exception_handlers={HTTPException: _http_error},
    )

    # It holds the core that all operations share, so none of the others then takes long to load.
    OPERATIONS["hazard-ratios"].load()
    dispatcher, keys = Dispatcher(settings), Keys(settings.keys)
    # Routes are tried in order, so these go before FastAPI's own for the docs and the spec.
    app.routes[:0] = [
        *(OperationRoute(name, dispatcher, keys) for name in (*OPERATIONS, BATCH)),
        Route("/openapi.json", ServedSpec().get),
    ]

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

    if settings.metrics:
        app.add_route("/metrics", metrics.scrape, include_in_schema=False)
    app.add_route("/", lambda _: FileResponse(_WORKBENCH / "index.html"), include_in_schema=False)
    app.mount("/workbench", StaticFiles(directory=_WORKBENCH))

    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Content-Type", "Authorization", "X-API-Key", "X-Request-ID"],
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-ID", VERSION_HEADER],
        )
    app.add_middleware(Gateway, log_level=settings.log_level)
    return app


def _response(reply: Reply, headers: Mapping[str, str] | None = None) -> Response:
    return Response(reply.body, reply.status, headers, reply.media_type)


async def _http_error(request: Request, error: HTTPException) -> Response:
    code, message = _HTTP_ERRORS.get(error.status_code, ("invalid_request", "The request cannot be read."))
    request.scope[REPLY] = reply = Reply.of(problem(error.status_code, code, message))
    return _response(reply, error.headers)
