"""The series that dashboards are written against, and the failures that they count."""

import json
import socket
import sys
import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from jmprior.operations.examples import EXAMPLES
from tests.support import running_service

LABELS = ("http_request_method", "http_route", "http_response_status_code", "error_type")
WITH_FAULTS = """
from jmprior.api import app, routes
app.ServedSpec.get = lambda *_: 1 / 0
read_query = routes.read_query
routes.read_query = lambda query: 1 / 0 if query else read_query(query)
routes._GRACE_SECONDS = 0
from jmprior.cli import main
main()
"""


@pytest.fixture(scope="module")
def http():
    with (
        running_service(command=(sys.executable, "-c", WITH_FAULTS), metrics=True, root_path="/priors") as service,
        httpx.Client(base_url=service.url, timeout=60) as client,
    ):
        yield client


def samples(http, name):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def count_of(http, *series):
    """Waits for the series, since a request can end a moment after its answer has been sent."""
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        for sample in samples(http, "http_server_request_duration_seconds_count"):
            if tuple(sample.labels[name] for name in LABELS) == series:
                return sample.value
        time.sleep(0.01)
    return 0


@pytest.mark.parametrize(
    ("method", "path", "series"),
    [
        ("POST", "/v1/draws", ("POST", "/priors/v1/draws", "422", "")),
        ("GET", "/v1/draws", ("GET", "/priors/v1/draws", "405", "")),
        ("GET", "/", ("GET", "/priors/", "200", "")),
        ("GET", "/docs", ("GET", "/priors/docs", "200", "")),
        ("POST", "/metrics", ("POST", "/priors/metrics", "405", "")),
        ("GET", "/workbench/app.js", ("GET", "/priors/workbench/{path}", "200", "")),
        ("GET", "/workbench/secret", ("GET", "/priors/workbench/{path}", "404", "")),
        ("GET", "/static-offline-docs/swagger-ui.css", ("GET", "/priors/static-offline-docs/{path}", "200", "")),
        ("GET", "/secret", ("GET", "", "404", "")),
        ("QUERY", "/healthz", ("QUERY", "/priors/healthz", "405", "")),
        ("PURGE", "/healthz", ("_OTHER", "/priors/healthz", "405", "")),
    ],
)
def test_a_request_is_counted_under_its_declared_route(http, method, path, series):
    http.request(method, path)
    assert count_of(http, *series) == 1
    assert "secret" not in http.get("/metrics").text


@pytest.mark.parametrize(("method", "route"), [("GET", "/openapi.json"), ("POST", "/v1/rescale")])
def test_an_internal_error_on_any_route_is_a_problem_document_and_is_counted(http, method, route):
    response = http.request(method, f"{route}?fail")
    assert (response.headers["content-type"], response.json()["code"]) == ("application/problem+json", "internal_error")
    assert count_of(http, method, f"/priors{route}", "500", "500") == 1


def test_a_caller_who_leaves_is_counted_as_an_error_without_a_status(http):
    body = json.dumps(EXAMPLES["report"]).encode()
    with socket.create_connection(("127.0.0.1", http.base_url.port)) as connection:
        connection.sendall(b"POST /v1/report HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        http.get("/healthz")  # The body has been read once this is answered.
    assert count_of(http, "POST", "/priors/v1/report", "", "ConnectionError") == 1


def test_only_the_scrape_is_under_way(http):
    (active,) = [sample for sample in samples(http, "http_server_active_requests") if sample.value]
    assert (active.value, active.labels["http_request_method"], active.labels["otel_scope_name"]) == (
        1,
        "GET",
        "fastapi",
    )
