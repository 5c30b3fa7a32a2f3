"""The two ways of asking the service under test."""

import json
from collections.abc import Callable

import httpx

from validation.oracle.precision import Json

# From an operation's name and a request to the status and the answer. A document comes as {"text": ...}.
Service = Callable[[str, Json], tuple[int, Json]]


def in_process(operation: str, request: Json) -> tuple[int, Json]:
    # Imported here so that a deployment can be validated by URL from a machine without jmprior.
    from jmprior.operations.registry import execute

    reply = execute(operation, json.dumps(request).encode())
    return reply.status, _read(reply.body, reply.media_type)


def over_http(client: httpx.Client) -> Service:
    def ask(operation: str, request: Json) -> tuple[int, Json]:
        reply = client.post(f"/v1/{operation}", json=request)
        return reply.status_code, _read(reply.content, reply.headers["content-type"])

    return ask


def _read(body: bytes, media_type: str) -> Json:
    return json.loads(body) if "json" in media_type else {"text": body.decode()}
