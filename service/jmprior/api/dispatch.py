"""Where a request runs: at once if it is small, else in a separate process, and not at all under overload.

Python threads would not do. Parsing and writing a large table hold the interpreter's lock, and would stall every
small request and health check for as long.
"""

import asyncio
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from time import perf_counter
from typing import TYPE_CHECKING

import anyio
from anyio import to_process

from jmprior.api.memory import tune_memory
from jmprior.operations.registry import OPERATIONS, OVER_BUDGET, Reply, execute
from jmprior.schemas.problems import problem

if TYPE_CHECKING:  # The processes for heavy requests import this module, and need no settings.
    from jmprior.api.settings import Settings

SMALL_BODY = 16_384
# A few milliseconds of work; and a tenth of that once this turn of the event loop has been long.
_SMALL_WORK, _TINY_WORK = 100_000, 4_000
_LONG_TURN, _OVERLOADED_TURN = 0.02, 1.0
# The bodies that wait for a process may add up to this many of the largest.
_QUEUED_BODIES = 4

BUSY = Reply.of(
    problem(503, "overloaded", "The service is busy. Send the same request again after Retry-After seconds.")
)


class Overloaded(Exception):
    """There is no room for the request."""


class Dispatcher:
    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self._slots = anyio.Semaphore(settings.heavy_processes)
        self._limiter = anyio.CapacityLimiter(settings.heavy_processes)
        self._admitted = self._admitted_bytes = 0
        self._turn_began: float | None = None

    def try_at_once(self, name: str, body: bytes) -> Reply | None:
        """The answer, if the request proves small enough to compute on the event loop."""
        if OPERATIONS[name].media_types:
            return None
        # Requests that arrived together run in one turn of the loop, so the turn's age is how long this one queued.
        if self._turn_began is None:
            self._turn_began = perf_counter()
            asyncio.get_running_loop().call_soon(self._end_turn)
        waited = perf_counter() - self._turn_began
        if waited > _OVERLOADED_TURN:
            raise Overloaded
        reply = execute(name, body, _SMALL_WORK if waited < _LONG_TURN else _TINY_WORK)
        return None if reply.fault == OVER_BUDGET else reply

    def _end_turn(self) -> None:
        self._turn_began = None

    @contextmanager
    def place_in_queue(self, size: int) -> Iterator[None]:
        """Taken before a large body is read, so that waiting requests cannot fill the memory."""
        settings = self.settings
        too_many = self._admitted >= settings.heavy_processes + settings.max_queue
        if too_many or self._admitted_bytes + size > _QUEUED_BODIES * settings.max_body_bytes:
            raise Overloaded
        self._admitted, self._admitted_bytes = self._admitted + 1, self._admitted_bytes + size
        try:
            yield
        finally:
            self._admitted, self._admitted_bytes = self._admitted - 1, self._admitted_bytes - size

    @asynccontextmanager
    async def process(self) -> AsyncIterator[None]:
        """Wait for a process to be free, and hold it."""
        with anyio.move_on_after(self.settings.queue_seconds) as waiting:
            await self._slots.acquire()
        if waiting.cancelled_caught:
            raise Overloaded
        try:
            yield
        finally:
            self._slots.release()

    async def run_apart(self, name: str, body: bytes) -> Reply:
        settings = self.settings
        try:
            with anyio.move_on_after(settings.timeout_seconds):
                return await to_process.run_sync(
                    _execute_apart, name, body, settings.max_work, cancellable=True, limiter=self._limiter
                )
        # anyio raises the second when the process dies before it has said that it is ready.
        except (anyio.BrokenWorkerProcess, ProcessLookupError):
            # Most likely it was killed for memory. The next request gets a new process.
            return BUSY._replace(fault="process_died")
        message = f"This request ran past the limit of {settings.timeout_seconds:g} seconds. Split it."
        return Reply.of(problem(422, "limit_exceeded", message))


def _execute_apart(name: str, body: bytes, work: int) -> Reply:
    _prepare_process()
    return execute(name, body, work)


@cache
def _prepare_process() -> None:
    # A signal to the whole process group must let the request in hand finish. The server ends this process itself.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    tune_memory()
