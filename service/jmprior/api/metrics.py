"""FastAPI's OpenTelemetry request metrics, offered for scraping so that the service opens no connection."""

from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.resources import Resource
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from starlette.requests import Request
from starlette.responses import Response


class Exposition:
    def __init__(self) -> None:
        self.provider = MeterProvider([PrometheusMetricReader()], Resource.create({"service.name": "jmprior"}))

    async def scrape(self, request: Request) -> Response:
        return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)
