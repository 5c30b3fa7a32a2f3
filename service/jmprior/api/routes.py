"""A route for each operation. FastAPI documents it from the operation's types; the body goes to it as bytes."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import anyio
from fastapi import FastAPI, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from jmprior.api.dispatch import BUSY, SMALL_BODY, Dispatcher, Overloaded
from jmprior.api.gateway import REPLY, send_reply
from jmprior.api.keys import CHALLENGE, SECURITY_SCHEMES, UNAUTHORIZED, Keys
from jmprior.api.protocol import TRANSFER_SECONDS
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import Operation, Reply
from jmprior.schemas.problems import MEDIA_TYPE, problem

_PROBLEMS = {
    401: "The service has API keys, and none of them was sent.",
    408: "The body did not arrive in time.",
    413: "The body is larger than the limit.",
    422: "The request cannot be answered rightly. The problem names the field and says what to send.",
    503: "The service is busy. Retry after the seconds in Retry-After.",
}
_RETRY_AFTER = (b"retry-after", b"1")
_CLOSE = (b"connection", b"close")
_GRACE_SECONDS = 2
# For the log only. 499 is the usual status for a caller who left, or did not read.
_ABANDONED = Reply(499, b"", code="abandoned")


class _TooLarge(Exception):
    pass


class OperationEndpoint:
    """The ASGI application behind one operation's route."""

    def __init__(self, name: str, dispatcher: Dispatcher, keys: Keys) -> None:
        self.name, self.dispatcher, self.keys = name, dispatcher, keys
        self.largest = dispatcher.settings.max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if not self.keys.admit(headers):
            return await send_reply(UNAUTHORIZED, scope, send, CHALLENGE)
        try:
            await self._answer(int(headers.get(b"content-length", -1)), scope, receive, send)
        except Overloaded:
            await send_reply(BUSY, scope, send, _RETRY_AFTER)
        except _TooLarge:
            message = f"The body is larger than the limit of {self.largest:,} bytes. Split the request."
            await send_reply(Reply.of(problem(413, "limit_exceeded", message)), scope, send)
        except (TimeoutError, ClientDisconnect):
            late = problem(408, "request_timeout", f"The body did not arrive within {TRANSFER_SECONDS} seconds.")
            await send_reply(Reply.of(late), scope, send, _CLOSE)
        return None

    async def _answer(self, declared: int, scope: Scope, receive: Receive, send: Send) -> None:
        if declared > self.largest:
            raise _TooLarge
        body = bytearray()
        # A body of unknown length is read as a small one until it proves otherwise.
        complete = declared <= SMALL_BODY and await self._read(receive, body, SMALL_BODY)
        if complete and len(body) <= SMALL_BODY and (reply := self.dispatcher.try_at_once(self.name, bytes(body))):
            return await send_reply(reply, scope, send)
        with self.dispatcher.place_in_queue(len(body) if complete else declared if declared >= 0 else self.largest):
            if not complete:
                with anyio.fail_after(TRANSFER_SECONDS):
                    await self._read(receive, body, self.largest)
            await self._run_apart(bytes(body), scope, receive, send)
        return None

    async def _run_apart(self, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        # Once the body is in, the only message left is that the caller has gone.
        gone = asyncio.ensure_future(receive())
        scope[REPLY] = _ABANDONED
        try:
            with anyio.CancelScope() as wanted:
                # Stopping work costs its process, so work that is nearly done is let finish.
                gone.add_done_callback(lambda _: asyncio.get_running_loop().call_later(_GRACE_SECONDS, wanted.cancel))
                # The process is held until the answer has left, so that slow readers cannot make answers pile up.
                async with self.dispatcher.process():
                    if not gone.done():
                        reply = await self.dispatcher.run_apart(self.name, body)
                        with anyio.move_on_after(TRANSFER_SECONDS) as reading:
                            await send_reply(reply, scope, send, *([_RETRY_AFTER] if reply.status == 503 else []))
                        if reading.cancelled_caught:
                            scope[REPLY] = _ABANDONED
        finally:
            gone.cancel()

    async def _read(self, receive: Receive, body: bytearray, enough: int) -> bool:
        """Read on until the body ends, which gives True, or is longer than `enough`."""
        while len(body) <= enough:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            if len(body) > self.largest:
                raise _TooLarge
            if not message.get("more_body"):
                return True
        return False


class Shortcut:
    """Takes a POST straight to its operation. FastAPI's routing would find the same route, for a tenth more time."""

    def __init__(self, app: ASGIApp, routes: Sequence[APIRoute], root_path: str) -> None:
        self.app, self.routes = app, {root_path + route.path: route for route in routes}

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope.get("method") == "POST" and (route := self.routes.get(scope["path"])):
            scope["route"] = route
            return route.app(scope, receive, send)
        return self.app(scope, receive, send)


def add_operation(app: FastAPI, operation: Operation, dispatcher: Dispatcher, keys: Keys) -> APIRoute:
    summary, _, description = (inspect.getdoc(inspect.getmodule(operation.run)) or "").partition("\n")
    responses: dict[int | str, dict[str, Any]] = {
        status: {"description": text, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
        for status, text in _PROBLEMS.items()
    }
    shape: dict[str, Any] = {"response_model": operation.response}
    if operation.media_types:
        content = {
            media_type: {"schema": {"type": "string", "format": "binary"}} for media_type in operation.media_types
        }
        responses[200] = {"description": "The document.", "content": content}
        shape = {"response_model": None, "response_class": Response}
    app.add_api_route(
        f"/v1/{operation.name}",
        _signature_of(operation),
        methods=["POST"],
        operation_id=operation.name.replace("-", "_"),
        summary=summary.rstrip("."),
        description=description.strip() or summary,
        responses=responses,
        openapi_extra={
            "security": [{}, *({scheme: []} for scheme in SECURITY_SCHEMES)],
            "requestBody": {"content": {"application/json": {"example": EXAMPLES[operation.name]}}},
        },
        **shape,
    )
    route = app.routes[-1]
    assert isinstance(route, APIRoute)
    route.app = OperationEndpoint(operation.name, dispatcher, keys)
    return route


def _signature_of(operation: Operation) -> Callable[..., None]:
    def documented(request: Any) -> None:
        """Never called."""

    documented.__annotations__ = {"request": operation.request}
    return documented
