"""The two ways of asking the service under test."""

import json
from collections.abc import Callable

import httpx

from validation.oracle.precision import Json

# From a request to the status and the answer.
Service = Callable[[Json], tuple[int, Json]]


def in_process(request: Json) -> tuple[int, Json]:
    # Imported here so that a deployment can be validated by URL from a machine without jmprior.
    from jmprior.operations.registry import execute

    reply = execute("hazard-ratios", json.dumps(request).encode())
    return reply.status, json.loads(reply.body)


def over_http(client: httpx.Client) -> Service:
    def ask(request: Json) -> tuple[int, Json]:
        reply = client.post("/v1/hazard-ratios", json=request)
        return reply.status_code, reply.json()

    return ask
