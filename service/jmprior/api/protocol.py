"""uvicorn's HTTP protocol, with each answer leaving in one packet.

uvicorn writes the headers and the body apart. For a small answer the two system calls, each of which wakes the
caller, cost as much as a fifth of the whole request.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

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
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class GatheringProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _GatheringTransport(transport)))
