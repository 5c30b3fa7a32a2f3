"""A large table whose rows exist only while they are being read or written."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson

# So many rows stay in the processor's cache, and their memory is reused by the next.
ROWS_AT_ONCE = 250


class LazyRows(Sequence[Any]):
    def __init__(self, size: int, rows_in: Callable[[slice], list[Any]]) -> None:
        self._size, self._rows_in = size, rows_in

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return self._rows_in(place)
        place = range(self._size)[place]
        return self._rows_in(slice(place, place + 1))[0]

    def _batches(self) -> Iterator[list[Any]]:
        return (self._rows_in(slice(first, first + ROWS_AT_ONCE)) for first in range(0, self._size, ROWS_AT_ONCE))

    def __iter__(self) -> Iterator[Any]:
        return (row for batch in self._batches() for row in batch)

    def to_json(self) -> bytes:
        pieces: list[bytes | memoryview] = []
        for batch in self._batches():
            pieces += (b"," if pieces else b"[", memoryview(orjson.dumps(batch))[1:-1])
        return b"".join([*pieces, b"]"]) if pieces else b"[]"
