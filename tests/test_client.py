import json
import math
from http.server import BaseHTTPRequestHandler

import httpx
import numpy as np
import pytest

from jmprior import client
from jmprior.client import Client, InProcess, ProblemError
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS
from jmprior.schemas.hazard_ratios import HazardRatiosRequest
from jmprior.schemas.problems import problem
from jmprior.schemas.terms import Term
from tests.clients.strangers import STRANGERS, Stranger, serving
from tests.support import normal, running_service, term


@pytest.fixture(params=["http", "in process"])
def jm(request, service_url):
    with Client(service_url) as http:
        yield http if request.param == "http" else InProcess()


def test_the_public_names():
    assert client.__all__ == ["Client", "InProcess", "Operations", "ProblemError"]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_every_operation_has_a_method_that_answers_alike_both_ways(operation, service_url):
    with Client(service_url) as http:
        remote, local = (
            getattr(each, operation.replace("-", "_"))(**EXAMPLES[operation]) for each in (http, InProcess())
        )
    assert remote == local
    assert remote


def test_models_dicts_and_numpy_are_all_taken(jm):
    terms = [Term(**term(normal(0, 0.25))), term(normal(0, np.float64(0.15)), feature="slope", time_unit="year")]
    contrasts = [{"label": "A", "feature": "value", "by": 1.2}, {"label": "A", "feature": "slope", "by": -0.4}]
    by_fields = jm.hazard_ratios(terms=terms, contrasts=contrasts, levels=np.array([0.95]))
    assert by_fields == jm.hazard_ratios(HazardRatiosRequest(terms=terms, contrasts=contrasts))
    assert by_fields["hazard_ratios"][0]["upper"] == pytest.approx(
        math.exp(1.959963984540054 * math.sqrt(0.0936)), rel=1e-14
    )
    assert jm.catalog()["scales"][0] == "identity"


def test_a_problem_is_raised_and_nan_is_never_dropped(jm):
    with pytest.raises(ProblemError, match="not NaN") as raised:
        jm.hazard_ratios(terms=[term(normal(lower=math.nan))], contrasts=[{"by": 1}])
    assert (raised.value.status, raised.value.errors[0]["path"]) == (422, "terms[0].prior.lower")


def test_the_key_comes_from_the_environment(monkeypatch):
    with running_service(api_keys="k" * 16) as service:
        with Client(service.url) as without, pytest.raises(ProblemError, match="API key"):
            without.draws(**EXAMPLES["draws"])
        monkeypatch.setenv("JMPRIOR_API_KEY", "k" * 16)
        monkeypatch.setenv("JMPRIOR_URL", service.url)
        with Client() as keyed:
            assert len(keyed.draws(**EXAMPLES["draws"])["coefficient_draws"]) == 3


def test_a_busy_service_is_retried_only_so_often():
    paths, health = [], {"status": "ok", "versions": {"jmprior": "1"}}

    class BusyTwice(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            busy = len(paths) % 3
            self.send_response(503 if busy else 200)
            self.send_header("Content-Type", "application/problem+json" if busy else "application/json")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(problem(503, "overloaded", "Busy.") if busy else health).encode())

    with serving(BusyTwice) as server:
        url = f"{server.url}/prefix"
        with Client(url, retries=2) as patient, Client(url, retries=1) as hasty:
            assert patient.health() == health
            with pytest.raises(ProblemError, match="Busy"):
                hasty.health()
    assert paths == ["/prefix/healthz"] * 5


@pytest.mark.parametrize("stranger", STRANGERS)
def test_a_proxys_answer_is_never_taken_for_the_services(stranger):
    with serving(Stranger) as proxy, Client(f"{proxy.url}/{stranger}") as jm:
        for method in [*OPERATIONS, "catalog", "health"]:
            with pytest.raises(httpx.HTTPStatusError, match="not as the jmprior service does"):
                getattr(jm, method.replace("-", "_"))()


def test_health_and_both_figure_formats_are_recognized(service_url):
    with Client(service_url) as jm:
        assert jm.health()["status"] == "ok"
        assert jm.figures(**EXAMPLES["figures"] | {"format": "png"}).startswith(b"\x89PNG")
        assert b"<svg" in jm.figures(**EXAMPLES["figures"] | {"format": "svg"})
