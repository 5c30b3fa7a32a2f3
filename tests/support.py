"""Helpers that tests share."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from jmprior.operations.registry import execute

ROOT = Path(__file__).parent.parent


def reply_to(operation, body):
    return execute(operation, json.dumps(body).encode())


def answer(operation, **body):
    reply = reply_to(operation, body)
    assert reply.status == 200, f"{reply.body} {reply.fault} for {json.dumps(body)[:2000]}"
    return json.loads(reply.body)


def refusal(operation, **body):
    """The first error of a request that must be refused."""
    reply = reply_to(operation, body)
    assert reply.status == 422, (reply.body[:500], reply.fault)
    return json.loads(reply.body)["errors"][0]


def codes(answer, *severities):
    return {finding["code"] for finding in answer["findings"] if not severities or finding["severity"] in severities}


def normal(mean=0, sd=1, **more):
    return {"family": "normal", "mean": mean, "sd": sd, **more}


def fixed(value):
    return {"family": "fixed", "value": value}


def mixture(*parts, **more):
    """Each part is a weight and a prior."""
    return {"family": "mixture", "components": [{**prior, "weight": weight} for weight, prior in parts], **more}


def term(prior=None, *steps, **fields):
    """A term on marker m in mg/dL. A step may be given by its kind alone."""
    transform = [{"kind": step} if isinstance(step, str) else step for step in steps]
    return {"marker": "m", "unit": "mg/dL", "prior": prior, "transform": transform, **fields}


def standardize(center, scale):
    return {"kind": "standardize", "center": center, "scale": scale}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Service(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path


@contextmanager
def running_service(*arguments, command=(sys.executable, "-m", "jmprior"), port=None, **settings):
    """`jmprior serve` on a loopback port, by default a free one. Each setting becomes a JMPRIOR_* variable."""
    port = port or free_port()
    environment = os.environ | {f"JMPRIOR_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.TemporaryDirectory() as folder, open(log := Path(folder, "log"), "wb") as output:
        serve = [*command, "serve", "--port", str(port), *arguments]
        process = subprocess.Popen(serve, env=environment, stdout=output, stderr=output, cwd=folder)
        try:
            wait_until_up(url := f"http://127.0.0.1:{port}", process, log)
            yield Service(url, process, log)
        finally:
            process.terminate()
            process.wait(90)


def wait_until_up(url, process, log, path="/healthz"):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with httpx.Client(verify=False, trust_env=False) as client:
                return client.get(url + path)
        except httpx.TransportError:
            time.sleep(0.02)
    raise RuntimeError(f"{url} did not come up: {log.read_text()}")
