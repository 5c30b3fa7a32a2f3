"""What every request passes through: a request id, security headers, the version, and a line in the log."""

import re
from collections.abc import Awaitable
from random import getrandbits
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jmprior import __version__
from jmprior.api import logs
from jmprior.operations.registry import internal_error
from jmprior.operations.replies import Reply

# Keys of the scope, for the log and the metrics: a handler's `Reply`, the status that was sent (0 for none), and the
# path as the service declared it, never as the caller sent it.
REPLY, STATUS, ROUTE = "jmprior.reply", "jmprior.status", "jmprior.route"
# For the log only. 499 is the usual status for a caller who left, or did not read.
ABANDONED = Reply(499, b"", code="abandoned")
VERSION_HEADER = "X-Jmprior-Version"

_VERSION = (VERSION_HEADER.lower().encode(), __version__.encode())
_PIECE = 2**19
_STATUS_HEADER = {
    401: (b"www-authenticate", b"Bearer"),
    405: (b"allow", b"POST"),
    408: (b"connection", b"close"),
    503: (b"retry-after", b"1"),
}
_ID = re.compile(rb"[A-Za-z0-9._-]{1,64}")


def _security_headers(sources: bytes) -> list[tuple[bytes, bytes]]:
    policy = (b"content-security-policy", sources + b"; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
    return [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"no-referrer"), policy]


# An answer may run no script and load nothing. The report and the figures embed their styles and images.
_ANSWER = _security_headers(b"default-src 'none'; style-src 'unsafe-inline'; img-src data:")
_PAGE = [*_security_headers(b"default-src 'self'; img-src 'self' blob: data:"), (b"cache-control", b"no-cache")]
# FastAPI starts Swagger UI from an inline script.
_DOCS = _security_headers(b"default-src 'self' 'unsafe-inline'; img-src 'self' blob: data:")


async def send_reply(reply: Reply, scope: Scope, send: Send) -> None:
    scope[REPLY] = reply
    headers = [(b"content-type", reply.media_type.encode()), (b"content-length", b"%d" % len(reply.body))]
    if reply.status in _STATUS_HEADER:
        headers.append(_STATUS_HEADER[reply.status])
    if reply.file_name:
        headers.append((b"content-disposition", b'attachment; filename="%s"' % reply.file_name.encode()))
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    # Each send waits until the caller has read the previous one, so sending in pieces reveals a slow reader.
    for start in range(0, len(reply.body), _PIECE):
        more = start + _PIECE < len(reply.body)
        await send({"type": "http.response.body", "body": reply.body[start : start + _PIECE], "more_body": more})


class Gateway:
    def __init__(self, app: ASGIApp, log_level: str) -> None:
        self.app = app
        self.least_logged_status = {"debug": 0, "info": 0, "warning": 400, "error": 500}[log_level]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status = perf_counter(), 0
        request_id = dict(scope["headers"]).get(b"x-request-id")
        if request_id is None or not _ID.fullmatch(request_id):
            request_id = b"%016x" % getrandbits(64)

        def send_with_headers(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                policy = _ANSWER if scope["method"] == "POST" else _DOCS if scope["path"].endswith("/docs") else _PAGE
                message["headers"] = [*message["headers"], *policy, _VERSION, (b"x-request-id", request_id)]
            return send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except Exception as error:
            scope[REPLY] = failure = internal_error(error)
            if not status:
                await send_reply(failure, scope, send_with_headers)
        scope[STATUS] = status
        if reply := scope.get(REPLY):
            status = reply.status
        # A batch has status 200 even if one of its requests failed.
        worst = 500 if reply and reply.code == "internal_error" else status
        if worst >= self.least_logged_status:
            level = "error" if worst >= 500 else "warning" if worst >= 400 else "info"
            line = logs.line(level, "request") | {
                "request_id": request_id.decode(),
                "method": scope["method"],
                "route": scope.get(ROUTE),
                "status": status,
                "ms": round(1e5 * (perf_counter() - began)) / 100,
            }
            logs.write_soon(line | {"code": reply.code, "fault": reply.fault} if reply and reply.code else line)
        return None
