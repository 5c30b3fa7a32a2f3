"""Every answer and every exported file says which version made it."""

import json

import httpx
import pytest

from jmprior import __version__
from jmprior.client import InProcess
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS
from jmprior.schemas.export import TARGET_NAMES
from tests.support import answer, normal, reply_to, term


@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if not operation.media_types])
def test_answers_and_refusals(name):
    for body in (EXAMPLES[name], {}):
        assert json.loads(reply_to(name, body).body)["jmprior_version"] == __version__


def test_what_the_server_answers_itself(service_url):
    with httpx.Client(base_url=service_url) as http:
        for path in ("/healthz", "/v1/catalog", "/nothing", "/v1/design"):
            response = http.get(path)
            assert response.json()["jmprior_version"] == response.headers["x-jmprior-version"] == __version__
        assert http.get("/").headers["x-jmprior-version"] == __version__
        assert http.get("/v1/catalog").json() == InProcess().catalog()


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_exported_code(target):
    code = answer("export", terms=[term(normal())], target=target)["code"]
    assert code.splitlines()[0] == f"{'//' if target == 'stan' else '#'} Written by jmprior {__version__}."
