"""A route for each operation. The body goes to it as bytes, and `spec.py` documents it."""

import asyncio

import anyio
from starlette.applications import Starlette
from starlette.routing import Match, Mount, Route
from starlette.types import Receive, Scope, Send

from jmprior.api.dispatch import SMALL_BODY, Declined, Dispatcher
from jmprior.api.gateway import ABANDONED, REPLY, ROUTE, send_reply
from jmprior.api.keys import UNAUTHORIZED, Keys
from jmprior.api.protocol import TRANSFER_SECONDS
from jmprior.api.query import Query, read_query
from jmprior.api.settings import Settings
from jmprior.core.errors import Refusal
from jmprior.operations.registry import BATCH, OPERATIONS
from jmprior.operations.replies import Reply
from jmprior.schemas.problems import from_refusal, problem

LATE = Reply.of(problem(408, "request_timeout", f"The body did not arrive within {TRANSFER_SECONDS} seconds."))
METHOD_NOT_ALLOWED = Reply.of(
    problem(405, "method_not_allowed", "This path does not take this method. Operations take POST, with a JSON body.")
)
_GRACE_SECONDS = 2


def too_large(limit: int) -> Reply:
    message = f"The body is larger than the limit of {limit:,} bytes. Split the request."
    return Reply.of(problem(413, "limit_exceeded", message))


class Operations:
    """Answers the operations' paths, and leaves all others to `app`.

    FastAPI would parse and validate any body on the event loop, however large, so it only documents these paths.
    """

    def __init__(self, app: Starlette, settings: Settings) -> None:
        self.app = app
        dispatcher, keys = Dispatcher(settings), Keys(settings.keys)
        routes = [_Route(name, dispatcher, keys) for name in (*OPERATIONS, BATCH)]
        self.routes = {settings.root_path + route.path: route for route in routes}
        # It holds the core that all operations share, so none of the others then takes long to load.
        OPERATIONS["hazard-ratios"].load()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if (route := self.routes.get(scope["path"])) is None:
            scope[ROUTE] = self._declared_path(scope)
            return await self.app(scope, receive, send)
        scope[ROUTE] = route.path
        try:
            return await route.answer(scope, receive, send)
        except Declined as declined:
            return await send_reply(declined.args[0], scope, send)

    def _declared_path(self, scope: Scope) -> str | None:
        """Of the route in `app` that takes this path, by any method. A folder's files share one: /workbench/{path}."""
        for route in self.app.routes:
            if isinstance(route, Route | Mount) and route.matches(scope)[0] is not Match.NONE:
                return route.path_format
        return None


class _Route:
    def __init__(self, name: str, dispatcher: Dispatcher, keys: Keys) -> None:
        self.name, self.path, self.dispatcher, self.keys = name, f"/v1/{name}", dispatcher, keys
        # A file is never quick to make, and a batch may hold one.
        self.may_be_quick = name in OPERATIONS and not OPERATIONS[name].media_types
        self.largest = dispatcher.settings.max_body_bytes
        self.too_large = too_large(self.largest)

    async def answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            raise Declined(METHOD_NOT_ALLOWED)
        headers = dict(scope["headers"])
        if not self.keys.admit(headers):
            raise Declined(UNAUTHORIZED)
        if (declared := int(headers.get(b"content-length", -1))) > self.largest:
            raise Declined(self.too_large)
        try:
            query = read_query(scope["query_string"])
        except Refusal as refusal:
            raise Declined(Reply.of(from_refusal(refusal))) from None
        body = bytearray()
        # A body of unknown length is read as a small one until it proves otherwise.
        complete = declared <= SMALL_BODY and await self._read(receive, body, SMALL_BODY)
        small = complete and len(body) <= SMALL_BODY and self.may_be_quick
        if small and (reply := await self.dispatcher.try_on_loop(self.name, bytes(body), query)):
            return await send_reply(reply, scope, send)
        with self.dispatcher.place_in_queue(len(body) if complete else declared if declared >= 0 else self.largest):
            with anyio.move_on_after(TRANSFER_SECONDS):
                complete = complete or await self._read(receive, body, self.largest)
            if not complete:
                raise Declined(LATE)
            # A request may wait long, and its body should not be held twice meanwhile.
            whole = bytes(body)
            del body
            return await self._run_apart(whole, query, scope, receive, send)

    async def _run_apart(self, body: bytes, query: Query, scope: Scope, receive: Receive, send: Send) -> None:
        # After the body, `receive` returns only when the caller disconnects or the answer has been sent.
        gone = asyncio.ensure_future(receive())
        scope[REPLY] = ABANDONED
        with anyio.CancelScope() as wanted:
            # Cancelling kills the process, and a new one is slow to start, so the work gets time to finish first.
            gone.add_done_callback(lambda _: asyncio.get_running_loop().call_later(_GRACE_SECONDS, wanted.cancel))
            # The process is held until the answer has left, so that slow readers cannot make answers pile up.
            async with self.dispatcher.process():
                if not gone.done():
                    reply = await self.dispatcher.run_apart(self.name, body, query)
                    with anyio.move_on_after(TRANSFER_SECONDS) as reading:
                        await send_reply(reply, scope, send)
                    if reading.cancelled_caught:
                        scope[REPLY] = ABANDONED

    async def _read(self, receive: Receive, body: bytearray, enough: int) -> bool:
        """Add to `body` until it ends or is longer than `enough`, and return whether it has ended."""
        while len(body) <= enough:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Declined(LATE)
            body += message.get("body", b"")
            if len(body) > self.largest:
                raise Declined(self.too_large)
            if not message.get("more_body"):
                return True
        return False
