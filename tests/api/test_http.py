"""The service as a caller meets it, on a real server."""

import json
import re
import socket

import httpx
import pytest

from jmprior import __version__
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS, execute
from jmprior.schemas import limits
from tests.support import answer, normal, running_service, term

KEY = "a-key-of-sixteen-or-more"
EXAMPLE = EXAMPLES["hazard-ratios"]


@pytest.fixture(scope="module")
def http(service_url):
    with httpx.Client(base_url=service_url, timeout=60) as client:
        yield client


def assert_problem(response, status, code):
    problem = response.json()
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert (problem["status"], problem["code"], problem["errors"][0]["code"]) == (status, code, code)
    assert problem["detail"]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_example_gives_over_http_what_it_gives_in_process(http, operation):
    body = json.dumps(EXAMPLES[operation]).encode()
    response = http.post(f"/v1/{operation}", content=body)
    assert (response.status_code, response.content) == (200, execute(operation, body).body)
    names = {
        "figures": 'attachment; filename="jmprior-figure.svg"',
        "report": 'attachment; filename="jmprior-report.html"',
    }
    assert response.headers.get("content-disposition") == names.get(operation)


def test_a_large_request_and_one_of_unknown_length(http):
    body = json.dumps({**EXAMPLE, "contrasts": [{"by": by} for by in range(5000)]}).encode()
    for content in (body, iter([body[:100], body[100:]])):
        assert http.post("/v1/hazard-ratios", content=content).json()["hazard_ratios"][-1]["log_sd"] == pytest.approx(
            99.98
        )


def test_health_gives_versions(http):
    versions = http.get("/healthz").json()["versions"]
    assert (versions["jmprior"], {"python", "numpy", "scipy"} <= set(versions)) == (__version__, True)


def test_what_the_catalog_lists_is_accepted(http):
    catalog = http.get("/v1/catalog").json()
    for feature in catalog["features"]:
        for time_unit in catalog["time_units"]:
            stated = term(normal(), feature=feature["name"], time_unit=time_unit["name"])
            assert answer("hazard-ratios", terms=[stated], contrasts=[{"by": 2}])["hazard_ratios"][0]["log_sd"] == 2
    assert {row["name"]: row["parameters"] for row in catalog["families"]}["gamma"] == ["shape", "rate"]
    assert {row["name"]: row["molar_mass"] for row in catalog["analytes"]}["glucose"] == 180.156


def test_every_error_is_a_problem_document(http):
    assert_problem(http.get("/v1/nothing"), 404, "not_found")
    assert_problem(http.get("/workbench/nothing.js"), 404, "not_found")
    assert_problem(wrong_method := http.get("/v1/hazard-ratios"), 405, "method_not_allowed")
    assert wrong_method.headers["allow"] == "POST"
    assert_problem(http.post("/v1/hazard-ratios", content=b'{"terms": NaN}'), 422, "invalid_request")
    megabytes = (b" " * 2**20 for _ in range(limits.BODY_BYTES // 2**20 + 1))
    assert_problem(http.post("/v1/hazard-ratios", content=megabytes), 413, "limit_exceeded")


def test_a_body_that_declares_itself_too_large_is_refused_unread(service_url):
    with socket.create_connection(("127.0.0.1", httpx.URL(service_url).port), timeout=10) as connection:
        connection.sendall(b"POST /v1/hazard-ratios HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_the_docs_page_loads_only_from_the_service(http):
    links = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)
    assert len(links) >= 2
    assert all(link.startswith("/") and http.get(link).status_code == 200 for link in links)


def test_headers_are_safe_by_default(http):
    response = http.post("/v1/hazard-ratios", json=EXAMPLE, headers={"Origin": "https://elsewhere.example"})
    assert "access-control-allow-origin" not in response.headers
    assert "server" not in response.headers
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in http.get("/").headers["content-security-policy"]


def test_a_request_id_is_kept_only_if_it_is_plain(http):
    assert http.get("/healthz", headers={"X-Request-ID": "job-7.a"}).headers["x-request-id"] == "job-7.a"
    assert re.fullmatch("[0-9a-f]{16}", http.get("/healthz", headers={"X-Request-ID": '"; x'}).headers["x-request-id"])


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "keys"
    keys.write_text(f"{KEY}\r\nanother-{KEY}\r\n")
    settings = {"api_keys_file": keys, "cors_origins": "https://app.example", "root_path": "/priors", "metrics": True}
    with running_service(**settings) as service, httpx.Client(base_url=service.url, timeout=60) as client:
        yield client, service


def test_keys(configured):
    http, _ = configured
    for headers in ({}, {"X-API-Key": KEY[:-1]}, {"Authorization": f"Basic {KEY}"}):
        assert_problem(http.post("/v1/hazard-ratios", json=EXAMPLE, headers=headers), 401, "unauthorized")
    assert http.post("/v1/hazard-ratios").headers["www-authenticate"] == "Bearer"
    for headers in ({"X-API-Key": KEY}, {"Authorization": f"bearer another-{KEY}"}):
        assert http.post("/v1/hazard-ratios", json=EXAMPLE, headers=headers).status_code == 200
    assert http.get("/healthz").status_code == 200


def test_only_listed_origins_get_access(configured):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    responses = [
        configured[0].options("/v1/hazard-ratios", headers={"Origin": origin, **asking})
        for origin in ("https://app.example", "https://other.example")
    ]
    assert [response.headers.get("access-control-allow-origin") for response in responses] == [
        "https://app.example",
        None,
    ]


def test_links_carry_the_proxys_prefix(configured):
    http, _ = configured
    assert "'/priors/openapi.json'" in http.get("/docs").text
    assert http.get("/openapi.json").json()["servers"] == [{"url": "/priors"}]
    assert http.get("/static-offline-docs/swagger-ui.css").status_code == 200


def test_metrics_are_off_by_default(http):
    assert http.get("/metrics").status_code == 404


def test_logs_are_json_with_the_id_and_nothing_of_the_request(configured):
    http, service = configured
    headers = {"X-API-Key": KEY, "X-Request-ID": "traced"}
    http.post("/v1/hazard-ratios?secret-query", json={"terms": [{"secret-field": "secret-marker"}]}, headers=headers)
    http.get("/secret-path")
    http.get("/healthz")  # The two before it have been logged by the time that this is answered.
    text = service.log.read_text()
    (line,) = [line for line in map(json.loads, text.splitlines()) if line.get("request_id") == "traced"]
    assert (line["route"], line["status"], line["code"]) == ("/v1/hazard-ratios", 422, "invalid_request")
    assert "secret" not in text
    assert KEY not in text


def test_an_internal_error_gives_no_exception_text(monkeypatch):
    def failing(*_):
        raise ValueError("secret-marker")

    monkeypatch.setattr("jmprior.analyses.implications.summarize", failing)
    reply = execute("hazard-ratios", json.dumps(EXAMPLE).encode())
    assert (reply.status, reply.fault.startswith("ValueError at")) == (500, True)
    assert "secret" not in reply.body.decode() + reply.fault


@pytest.mark.parametrize("path", ["/", "/workbench/screens/index.js"])
def test_a_browser_asks_again_for_the_workbench_after_an_upgrade(http, path):
    response = http.get(path)
    assert (response.status_code, response.headers["cache-control"]) == (200, "no-cache")
