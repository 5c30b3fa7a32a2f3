"""A layer between each socket and uvicorn's HTTP protocol, which it drives through asyncio's interfaces alone.

It does what uvicorn has no setting for: cuts off stalled callers, ignores offers to upgrade to HTTP/2 (from Java and
curl), and sends an answer's headers and body in one system call, which saves a fifth of a small request's time.
"""

import asyncio
from typing import Any, ClassVar, cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.auto import AutoHTTPProtocol

# How long a request may take to arrive, and an answer to be read.
TRANSFER_SECONDS = 30
_LARGE_WRITE = 2**15


class _BatchingTransport:
    """Holds small writes until this turn of the event loop ends."""

    # Those that have been written to in this turn.
    _written: ClassVar[list["_BatchingTransport"]] = []

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held = transport, list[bytes]()
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        held, written = self._held, self._written
        if not held:
            if not written:
                asyncio.get_running_loop().call_soon(self._flush_all)
            written.append(self)
        held.append(data)
        # Flow control counts only the bytes that the real transport has. And a turn's first answer, which is often
        # its only one, need not wait once its body has joined its headers.
        if len(data) > _LARGE_WRITE or (len(held) > 1 and len(written) == 1):
            self._flush()

    @classmethod
    def _flush_all(cls) -> None:
        written, cls._written = cls._written, []
        for transport in written:
            transport._flush()

    def _flush(self) -> None:
        held, self._held = self._held, []
        if held and not self.is_closing():
            self._transport.writelines(held)

    def close(self) -> None:
        self._flush()
        # Closing waits for the caller to read what is buffered, which it may never do.
        if not self.is_closing() and self._transport.get_write_buffer_size():
            asyncio.get_running_loop().call_later(TRANSFER_SECONDS, self._transport.abort)
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Connection(asyncio.Protocol):
    """Has a parser of its own, which calls the `on_` methods, to learn where each request begins and ends."""

    def __init__(self, **uvicorn_arguments: Any) -> None:
        self._http = AutoHTTPProtocol(**uvicorn_arguments)
        self.pause_writing = self._http.pause_writing  # type: ignore[method-assign]
        self.resume_writing = self._http.resume_writing  # type: ignore[method-assign]
        self._parser, self._unsent, self._headers = HttpRequestParser(self), bytearray(), list[tuple[bytes, bytes]]()
        self._in_headers, self._in_request = False, True
        self._cutoff: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, _BatchingTransport(cast(asyncio.Transport, transport)))
        self._http.connection_made(self._transport)
        self._start_cutoff()

    def connection_lost(self, exc: Exception | None) -> None:
        self.on_message_complete()
        self._unsent.clear()
        self._http.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._in_request = True
        self._unsent += data
        while data:
            try:
                self._parser.feed_data(data)
                break
            except HttpParserUpgrade as offer:
                data = self._drop_upgrade(after_headers=data[offer.args[0] :])
            except HttpParserError:
                self._in_headers = False  # uvicorn finds the same fault, and answers 400.
                break
        # Headers are held back until they are complete, since any of them may be the offer.
        if not self._in_headers:
            self._http.data_received(bytes(self._unsent))
            self._unsent.clear()
        # Most requests arrive whole, and never need a timer.
        if self._in_request and self._cutoff is None:
            self._start_cutoff()

    def _drop_upgrade(self, after_headers: bytes) -> bytes:
        """Remove the Upgrade header, which makes httptools skip the body, and return the bytes to parse again."""
        end = len(self._unsent) - len(after_headers)
        for _ in range(len(self._headers) + 2):  # Back to the end of the request line.
            end = self._unsent.rindex(b"\r\n", 0, end)
        kept = b"".join(b"\r\n%s: %s" % header for header in self._headers if header[0].lower() != b"upgrade")
        self._unsent[end:] = rest = kept + b"\r\n\r\n" + after_headers
        self._parser = HttpRequestParser(self)
        return b"POST / HTTP/1.1" + rest  # Any request line will do, as the headers say where the body ends.

    def on_message_begin(self) -> None:
        self._headers, self._in_headers, self._in_request = [], True, True

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name, value))

    def on_headers_complete(self) -> None:
        self._in_headers = False

    def on_message_complete(self) -> None:
        self._in_request = False
        if self._cutoff is not None:
            self._cutoff.cancel()
            self._cutoff = None

    def _start_cutoff(self) -> None:
        # A little later than the application's own limit, so that it can still answer 408.
        self._cutoff = asyncio.get_running_loop().call_later(TRANSFER_SECONDS * 1.1, self._transport.abort)
