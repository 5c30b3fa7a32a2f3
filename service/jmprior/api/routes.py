"""A route for each operation. The body goes to it as bytes, and `spec.py` documents it."""

import asyncio
from typing import cast, get_args
from urllib.parse import parse_qs

import anyio
from starlette.routing import Match, Route
from starlette.types import Receive, Scope, Send

from jmprior.api.dispatch import SMALL_BODY, Declined, Dispatcher
from jmprior.api.gateway import REPLY, send_reply
from jmprior.api.keys import UNAUTHORIZED, Keys
from jmprior.api.protocol import TRANSFER_SECONDS
from jmprior.operations.columns import Form
from jmprior.operations.registry import OPERATIONS
from jmprior.operations.replies import Reply
from jmprior.schemas.problems import problem

LATE = Reply.of(problem(408, "request_timeout", f"The body did not arrive within {TRANSFER_SECONDS} seconds."))
_GRACE_SECONDS = 2
# For the log only. 499 is the usual status for a caller who left, or did not read.
_ABANDONED = Reply(499, b"", code="abandoned")


def too_large(limit: int) -> Reply:
    message = f"The body is larger than the limit of {limit:,} bytes. Split the request."
    return Reply.of(problem(413, "limit_exceeded", message))


def _form(query: bytes) -> Form:
    """Other parameters than tables are left alone, since proxies add their own."""
    if not query:
        return "rows"
    stated, *again = parse_qs(query.decode("latin-1").lower(), keep_blank_values=True).get("tables", ["rows"])
    if again or stated not in get_args(Form):
        message = f"In the address, give tables once, as one of: {', '.join(get_args(Form))}."
        raise Declined(Reply.of(problem(422, "invalid_request", message)))
    return cast(Form, stated)


class OperationRoute(Route):
    """Handles its own requests, since FastAPI would parse and validate any body on the event loop, however large."""

    def __init__(self, name: str, dispatcher: Dispatcher, keys: Keys) -> None:
        super().__init__(f"/v1/{name}", self._answer, methods=["POST"], name=name)
        self.dispatcher, self.keys = dispatcher, keys
        # A file is never quick to make, and a batch may hold one.
        self.may_be_quick = name in OPERATIONS and not OPERATIONS[name].media_types
        self.largest = dispatcher.settings.max_body_bytes
        self.too_large = too_large(self.largest)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """The path has no parameters, and comparing it is faster than a regular expression."""
        found = scope["path"].removeprefix(scope.get("root_path", "")) == self.path
        return (Match.FULL, {"route": self}) if found else (Match.NONE, {})

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await (self._answer if scope["method"] == "POST" else super().handle)(scope, receive, send)
        except Declined as declined:
            await send_reply(declined.args[0], scope, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if not self.keys.admit(headers):
            raise Declined(UNAUTHORIZED)
        if (declared := int(headers.get(b"content-length", -1))) > self.largest:
            raise Declined(self.too_large)
        form = _form(scope["query_string"])
        body = bytearray()
        # A body of unknown length is read as a small one until it proves otherwise.
        complete = declared <= SMALL_BODY and await self._read(receive, body, SMALL_BODY)
        small = complete and len(body) <= SMALL_BODY and self.may_be_quick
        if small and (reply := await self.dispatcher.try_on_loop(self.name, bytes(body), form)):
            return await send_reply(reply, scope, send)
        with self.dispatcher.place_in_queue(len(body) if complete else declared if declared >= 0 else self.largest):
            with anyio.move_on_after(TRANSFER_SECONDS):
                complete = complete or await self._read(receive, body, self.largest)
            if not complete:
                raise Declined(LATE)
            return await self._run_apart(bytes(body), form, scope, receive, send)

    async def _run_apart(self, body: bytes, form: Form, scope: Scope, receive: Receive, send: Send) -> None:
        # After the body, `receive` returns only when the caller disconnects or the answer has been sent.
        gone = asyncio.ensure_future(receive())
        scope[REPLY] = _ABANDONED
        with anyio.CancelScope() as wanted:
            # Cancelling kills the process, and a new one is slow to start, so the work gets time to finish first.
            gone.add_done_callback(lambda _: asyncio.get_running_loop().call_later(_GRACE_SECONDS, wanted.cancel))
            # The process is held until the answer has left, so that slow readers cannot make answers pile up.
            async with self.dispatcher.process():
                if not gone.done():
                    reply = await self.dispatcher.run_apart(self.name, body, form)
                    with anyio.move_on_after(TRANSFER_SECONDS) as reading:
                        await send_reply(reply, scope, send)
                    if reading.cancelled_caught:
                        scope[REPLY] = _ABANDONED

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
