"""OpenTelemetry's standard HTTP metrics, offered for scraping so that the service opens no connection.

FastAPI's own would miss the operations, which do not pass through it. These have the same names and labels, down to
the scope's, so that a dashboard made for FastAPI's works with them.
"""

from http import HTTPMethod
from time import perf_counter

import fastapi
from fastapi import Request, Response
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.resources import Resource
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from starlette.types import ASGIApp, Receive, Scope, Send

from jmprior.api.gateway import ABANDONED, REPLY, ROUTE, STATUS

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1.0, 2.5, 5.0, 7.5, 10.0)
_METHODS = {*HTTPMethod.__members__, "QUERY"}
_CONVENTIONS = "https://opentelemetry.io/schemas/1.44.0"


class Metered:
    """Goes around the `Gateway`."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        provider = MeterProvider([PrometheusMetricReader()], Resource.create({"service.name": "jmprior"}))
        meter = provider.get_meter("fastapi", fastapi.__version__, _CONVENTIONS)
        self.active = meter.create_up_down_counter("http.server.active_requests", "{request}", "Requests under way.")
        self.duration = meter.create_histogram(
            "http.server.request.duration", "s", "Time to answer.", explicit_bucket_boundaries_advisory=_BUCKETS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        # No label holds a caller's own text, which would let callers add series without end.
        method = scope["method"] if scope["method"] in _METHODS else "_OTHER"
        labels, began = {"http.request.method": method, "url.scheme": scope["scheme"]}, perf_counter()
        # Read now, since a mounted folder adds its own path to it.
        prefix = scope.get("root_path", "")
        self.active.add(1, labels)
        try:
            return await self.app(scope, receive, send)
        finally:
            self.active.add(-1, labels)
            self.duration.record(perf_counter() - began, labels | _outcome(scope, prefix))


def _outcome(scope: Scope, prefix: str) -> dict[str, str]:
    """The labels that are known once a request has ended. To Prometheus, an empty label is an absent one."""
    status, route = scope.get(STATUS, 0), scope.get(ROUTE)
    unanswered = not status or scope.get(REPLY) is ABANDONED
    return {
        "network.protocol.version": scope["http_version"],
        "http.route": prefix + route if route else "",
        "http.response.status_code": str(status or ""),
        "error.type": "ConnectionError" if unanswered else str(status) if status >= 500 else "",
    }


async def scrape(request: Request) -> Response:
    return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)
