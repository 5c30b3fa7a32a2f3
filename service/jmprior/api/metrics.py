"""FastAPI's OpenTelemetry request metrics, offered for scraping so that the service opens no connection."""

from fastapi import Request, Response
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.resources import Resource
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest


def provider() -> MeterProvider:
    return MeterProvider([PrometheusMetricReader()], Resource.create({"service.name": "jmprior"}))


async def scrape(request: Request) -> Response:
    return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)
