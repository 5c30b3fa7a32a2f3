"""uvicorn's HTTP protocol, with each answer leaving in one packet, and with stalled callers cut off.

uvicorn writes the headers and the body apart. For a small answer the two system calls, each of which wakes the
caller, cost as much as a fifth of the whole request.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

# How long a request may take to arrive, and an answer to be read.
TRANSFER_SECONDS = 30
_SMALL = 2**15


class _GatheringTransport:
    """Holds small writes until this turn of the event loop ends."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held = transport, list[bytes]()
        self._call_soon, self.is_closing = asyncio.get_running_loop().call_soon, transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._held:
            self._call_soon(self._release)
        self._held.append(data)
        if len(data) > _SMALL:
            self._release()  # The transport must see it to slow the writer down.

    def _release(self) -> None:
        held, self._held = self._held, []
        if held and not self._transport.is_closing():
            self._transport.writelines(held)

    def close(self) -> None:
        self._release()
        # Closing waits for what is buffered to be read, which may be never.
        if not self._transport.is_closing() and self._transport.get_write_buffer_size():
            asyncio.get_running_loop().call_later(TRANSFER_SECONDS, self._transport.abort)
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class Protocol(HttpToolsProtocol):
    _unfinished = True
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _GatheringTransport(transport)))
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unfinished = True
        super().data_received(data)
        # Most requests arrive whole, and never need a timer.
        if self._unfinished and self._deadline is None:
            self._watch()

    def on_message_complete(self) -> None:
        self._unfinished = False
        self._stop_watching()
        super().on_message_complete()

    def _watch(self) -> None:
        # A little later than the application's own limit, which can still answer 408.
        self._deadline = self.loop.call_later(TRANSFER_SECONDS * 1.1, self.transport.abort)

    def _stop_watching(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None
