"""Starting, stopping and overloading the server."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

from jmprior.api.settings import Settings
from jmprior.operations.examples import EXAMPLES
from tests.support import running_service, term

SMALL = EXAMPLES["hazard-ratios"]


def heavy(contrasts):
    """Each contrast needs tables of its own, so the work grows with their number while the body stays modest."""
    terms = [
        term({"family": "student_t", "df": 3 + place, "location": 0, "scale": 1}, marker=f"m{place}")
        for place in range(5)
    ]
    rows = [
        {"label": row, "marker": f"m{place}", "by": 1 + place * row**0.5}
        for row in range(contrasts)
        for place in range(5)
    ]
    return {"terms": terms, "contrasts": rows}


def post(service, body):
    return httpx.post(f"{service.url}/v1/hazard-ratios", json=body, timeout=90)


def children_of(service):
    """The ids of the server's processes for heavy requests, once there is one."""
    for _ in range(3000):
        if children := [child.pid for child in psutil.Process(service.process.pid).children()]:
            return children
        time.sleep(0.01)
    raise AssertionError("No process was started.")


def test_a_full_queue_answers_503_while_small_requests_go_on_and_a_killed_process_is_replaced():
    with running_service(heavy_processes=1, max_queue=0) as service, ThreadPoolExecutor() as pool:
        running = pool.submit(post, service, heavy(2500))
        (child,) = children_of(service)
        busy = post(service, heavy(5))
        assert (busy.status_code, busy.headers["retry-after"], busy.json()["code"]) == (503, "1", "overloaded")
        assert post(service, SMALL).status_code == httpx.get(f"{service.url}/healthz").status_code == 200
        assert not running.done()
        os.kill(child, signal.SIGKILL)
        assert running.result().headers["retry-after"] == "1"
        assert post(service, heavy(5)).status_code == 200
        assert "process_died" in service.log.read_text()


@pytest.mark.parametrize("size", [2, 2**20])
def test_a_process_that_dies_while_starting_gives_503(size):
    # With an invalid seed, Python stops before it reads the request.
    broken = "import os; os.environ['PYTHONHASHSEED'] = 'x'; from jmprior.cli import main; main()"
    with running_service(command=(sys.executable, "-c", broken)) as service:
        assert httpx.post(f"{service.url}/v1/report", content=b" " * size).status_code == 503
        httpx.get(f"{service.url}/healthz")  # The request before it has been logged once this is answered.
        assert "process_died" in service.log.read_text()


def test_a_caller_who_does_not_read_holds_one_process_and_no_more_memory():
    with running_service(heavy_processes=1, queue_seconds=0.5) as service:
        with httpx.stream(
            "POST", f"{service.url}/v1/draws", json={**EXAMPLES["draws"], "n": 150_000}, timeout=60
        ) as slow:
            assert post(service, heavy(5)).status_code == 503
            assert len(slow.read()) == int(slow.headers["content-length"])
        assert post(service, heavy(5)).status_code == 200


def test_abandoned_requests_do_not_keep_others_waiting():
    with running_service(heavy_processes=1, queue_seconds=20) as service:
        for _ in range(3):
            with pytest.raises(httpx.ReadTimeout):
                httpx.post(f"{service.url}/v1/hazard-ratios", json=heavy(2500), timeout=0.5)
        assert post(service, heavy(5)).status_code == 200
        assert service.log.read_text().count('"abandoned"') == 3


@pytest.mark.parametrize("sent", [b"", b"POST /v1/haz", b"POST /v1/draws HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"])
def test_a_request_that_stalls_is_cut_off(sent):
    hurried = "from jmprior.api import protocol; protocol.TRANSFER_SECONDS = 0.5; from jmprior.cli import main; main()"
    with running_service(command=(sys.executable, "-c", hurried)) as service:
        with socket.create_connection(("127.0.0.1", httpx.URL(service.url).port), timeout=20) as connection:
            connection.sendall(sent)
            assert connection.recv(1) == b""
        with httpx.Client(base_url=service.url) as idle:
            first = idle.get("/healthz").extensions["network_stream"]
            time.sleep(0.7)
            assert idle.get("/healthz").extensions["network_stream"] is first


def test_a_large_body_that_stalls_gets_408():
    hurried = "from jmprior.api import routes; routes.TRANSFER_SECONDS = 0.2; from jmprior.cli import main; main()"
    with (
        running_service(command=(sys.executable, "-c", hurried)) as service,
        socket.create_connection(("127.0.0.1", httpx.URL(service.url).port), timeout=20) as connection,
    ):
        connection.sendall(b"POST /v1/draws HTTP/1.1\r\nContent-Length: 99999\r\n\r\n{")
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_a_request_past_the_time_limit_is_stopped():
    with running_service(timeout_seconds=0.2) as service:
        assert post(service, heavy(2500)).json()["code"] == "limit_exceeded"


def test_sigterm_lets_a_request_in_flight_finish():
    with running_service() as service, ThreadPoolExecutor() as pool:
        running = pool.submit(post, service, heavy(100))
        children_of(service)
        service.process.terminate()
        assert len(running.result().json()["hazard_ratios"]) == 100
        assert service.process.wait(30) in (0, -signal.SIGTERM)


def test_several_workers_can_each_run_heavy_requests():
    with running_service("--workers", "2") as service:
        assert post(service, heavy(5)).status_code == 200


def test_the_default_address_is_loopback():
    with running_service() as service:
        assert "running on http://127.0.0.1:" in service.log.read_text()


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"JMPRIOR_PORT": "eighty"}, "JMPRIOR_PORT"),
        ({"JMPRIOR_API_KEYS": ""}, "there are none"),
        ({"JMPRIOR_API_KEYS": "secret"}, "at least 16"),
        ({"JMPRIOR_APIKEYS": "secret-secret-secret"}, "Did you mean 'JMPRIOR_API_KEYS'"),
        ({"JMPRIOR_API_KEYS_FILE": str(Path("no", "such", "file"))}, "JMPRIOR_API_KEYS_FILE"),
        ({"JMPRIOR_CORS_ORIGINS": "*"}, "JMPRIOR_CORS_ORIGINS"),
    ],
)
def test_a_bad_setting_stops_start_up_with_a_message(variables, words):
    result = subprocess.run(
        [sys.executable, "-m", "jmprior", "serve"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert "Traceback" not in result.stderr
    assert "secret" not in result.stderr


def test_the_variables_that_kubernetes_adds_for_a_service_are_no_fault(monkeypatch):
    for name, value in {
        "PORT": "tcp://10.0.0.1:8000",
        "SERVICE_HOST": "10.0.0.1",
        "PORT_8000_TCP_PROTO": "tcp",
    }.items():
        monkeypatch.setenv(f"JMPRIOR_{name}", value)
    assert Settings().port == 8000


def test_no_operation_opens_a_connection():
    script = """
import json, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit(event)
sys.addaudithook(refuse)
from jmprior.api.app import create_app
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import execute
create_app()
print({execute(name, json.dumps(body).encode()).status for name, body in EXAMPLES.items()})
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "{200}\n"
    )
