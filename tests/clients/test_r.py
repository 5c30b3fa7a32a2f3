"""The R package against a live service. The expectations are in r/, where R computes them itself."""

import json
import re
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler
from itertools import pairwise
from pathlib import Path

import pytest

from tests.clients.strangers import STRANGERS, Stranger, serving
from tests.manual import blocks, name_of, pages_with
from tests.support import ROOT, running_service

pytestmark = pytest.mark.system

FILES = {path.stem.removeprefix("test-") for path in (Path(__file__).parent / "r").glob("test-*.R")}
WITH_THEIR_OWN_SERVER = {"start", "key", "trouble", "strangers"}
KEY = "a-key-that-is-long-enough"
RUN_FILE = """
results <- as.data.frame(testthat::test_file(
  commandArgs(TRUE), reporter = "summary", stop_on_failure = TRUE, stop_on_warning = TRUE
))
stopifnot(nrow(results) > 0, results$passed > 0, !results$skipped, !results$warning)
"""


@pytest.fixture
def run_testthat(run_r, tmp_path):
    (runner := tmp_path / "run.R").write_text(RUN_FILE)
    return lambda name, **variables: run_r("Rscript", runner, Path(__file__).parent / f"r/test-{name}.R", **variables)


@pytest.mark.slow
def test_r_cmd_check_is_clean(run_r, tmp_path):
    """Building runs the vignette, so the check need not. Both start their own service."""
    run_r("R", "CMD", "build", ROOT / "clients/r")
    output = run_r("R", "CMD", "check", "--no-manual", "--no-vignettes", *tmp_path.glob("*.tar.gz"))
    assert "Status: OK" in output, output
    assert "unable to access" not in output
    checked = tmp_path / "jmprior.Rcheck"
    assert "$hazard_ratios (95% prior intervals)" in (checked / "jmprior-Ex.Rout").read_text("utf-8")
    # The belief's ends, 1.2 and 4, give log(4.8) / log(4) and log(4 / 1.2) / (2 × 1.96 × log(2)).
    assert "normal(mean = 1.13, sd = 0.443)" in (checked / "jmprior/doc/jmprior.html").read_text("utf-8")


def test_no_example_is_left_unrun():
    assert not [page.name for page in (ROOT / "clients/r/man").iterdir() if "\\dontrun" in page.read_text("utf-8")]


def test_starting_and_stopping(run_testthat):
    run_testthat("start")


@pytest.mark.parametrize("name", sorted(FILES - WITH_THEIR_OWN_SERVER))
def test_against_the_service(name, run_testthat, service_url):
    run_testthat(name, JMPRIOR_URL=service_url)


def test_api_key(run_testthat):
    with running_service(api_keys=KEY) as service:
        run_testthat("key", JMPRIOR_URL=service.url, JMPRIOR_API_KEY=KEY)


def test_a_micro_sign_survives_the_c_locale(run_r, service_url, tmp_path):
    (script := tmp_path / "micro.R").write_text(
        """library(jmprior)
        term <- jm_term("bilirubin", "µmol/L", jm_fixed(1))
        cat(jm_hazard_ratios(term, data.frame(by = 1000, unit = "nmol/L"))$hazard_ratios$log_median)""",
        encoding="utf-8",
    )
    assert run_r("Rscript", script, JMPRIOR_URL=service_url, LC_ALL="C") == "1"


class Troubled(BaseHTTPRequestHandler):
    """Misbehaves as the first part of the path says, and notes when it was called."""

    def do_GET(self):
        trouble = self.path.split("/")[1]
        (calls := self.server.calls[trouble]).append(time.monotonic())
        busy = json.dumps({"code": "overloaded", "detail": "The service is busy.", "errors": []})
        healthy = (200, {"Content-Type": "application/json"}, '{"status": "ok", "versions": {"jmprior": "1"}}')
        if trouble == "silent":
            self.server.finished.wait()
            return
        status, headers, body = {
            "recovers": (503, {"Retry-After": "1"}, busy) if len(calls) < 2 else healthy,
            "busy": (503, {"Retry-After": "0"}, busy),
            "closed": (503, {"Retry-After": "3600"}, busy),
            "proxy": (503, {"Retry-After": "soon"}, "<h1>Service Unavailable</h1>"),
            "broken": (502, {}, "<h1>Bad Gateway</h1>"),
            "login": (200, {}, "<h1>Sign in</h1>"),
            "moved": (307, {"Location": "/login/healthz"}, ""),
        }[trouble]
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def test_retries_timeouts_and_strange_answers(run_testthat):
    with serving(Troubled) as mock:
        mock.calls, mock.finished = defaultdict(list), threading.Event()
        try:
            run_testthat("trouble", JMPRIOR_URL=mock.url)
        finally:
            mock.finished.set()
    counts = {trouble: len(calls) for trouble, calls in mock.calls.items()}
    assert counts == {
        "recovers": 2,
        "busy": 3,
        "closed": 1,
        "proxy": 2,
        "broken": 1,
        "login": 1,
        "moved": 1,
        "silent": 1,
    }
    assert all(later - earlier >= 1 for earlier, later in pairwise(mock.calls["recovers"]))


def test_a_proxys_answer_is_never_taken_for_the_services(run_testthat):
    with serving(Stranger) as proxy:
        run_testthat("strangers", JMPRIOR_URL=proxy.url, STRANGERS=" ".join(STRANGERS))


@pytest.mark.parametrize("page", pages_with("r"), ids=name_of)
def test_the_manual_runs_and_prints_what_it_shows(page, run_r, service_url, tmp_path):
    code = "\n".join(text for info, text in blocks(page) if info == "r")
    (script := tmp_path / "manual.R").write_text("options(warn = 2)\n" + code, encoding="utf-8")
    printed = iter(line.split() for line in run_r("Rscript", script, JMPRIOR_URL=service_url).splitlines())
    shown = re.findall(r"^#> (.*)", code, re.M)
    assert shown
    for line in shown:
        assert line.split() in printed, line
    for file in re.findall(r'file = "(.*?)"', code):
        assert (tmp_path / file).stat().st_size, file
