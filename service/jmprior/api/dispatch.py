"""Where a request runs: at once if it is small, else in a separate process, and not at all under overload.

Python threads would not do. Parsing and writing a large table hold the interpreter's lock, and would stall every
small request and health check for as long.
"""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache, partial
from time import perf_counter
from typing import TYPE_CHECKING

import anyio
from anyio import to_process

from jmprior.api.memory import tune_memory
from jmprior.api.time_limit import within
from jmprior.operations.registry import OVER_BUDGET, Reply, execute
from jmprior.schemas.problems import problem

if TYPE_CHECKING:  # The processes for heavy requests import this module, and need no settings.
    from jmprior.api.settings import Settings

SMALL_BODY = 16_384
# The units of work and the seconds that a request may have on the event loop: usually, and once it has had to wait.
# The work limit turns most heavy requests away before they start. The clock stops those that it misjudges.
_USUAL_LIMITS, _BUSY_LIMITS = (100_000, 0.015), (4_000, 0.003)
_BUSY_WAIT, _LONGEST_WAIT = 0.02, 1.0
# No computation starts later than this in a turn of the loop, so that the sockets are served between turns.
_TURN_SECONDS = 0.01
# The bodies that wait for a process may total this many times the limit on one body.
_QUEUED_BODIES = 4

BUSY = Reply.of(
    problem(503, "overloaded", "The service is busy. Send the same request again after Retry-After seconds.")
)


class Declined(Exception):
    """The request will not be computed. The one argument is the `Reply` that says why."""


class Dispatcher:
    def __init__(self, settings: "Settings") -> None:
        self.settings = settings
        self._slots = anyio.Semaphore(settings.heavy_processes)
        self._limiter = anyio.CapacityLimiter(settings.heavy_processes)
        self._admitted = self._admitted_bytes = 0
        self._small = deque[tuple[str, bytes, float, asyncio.Future[Reply | None]]]()

    def try_on_loop(self, name: str, body: bytes) -> asyncio.Future[Reply | None]:
        """The reply, or None if the request proves too heavy to compute on the event loop."""
        loop = asyncio.get_running_loop()
        if not self._small:
            loop.call_soon(self._compute_small)
        self._small.append((name, body, perf_counter(), future := loop.create_future()))
        return future

    def _compute_small(self) -> None:
        began = perf_counter()
        while self._small and (now := perf_counter()) - began < _TURN_SECONDS:
            name, body, arrived, future = self._small.popleft()
            work, seconds = _USUAL_LIMITS if now - arrived < _BUSY_WAIT else _BUSY_LIMITS
            reply = BUSY if now - arrived > _LONGEST_WAIT else within(seconds, partial(execute, name, body, work))
            if not future.cancelled():
                future.set_result(None if reply is None or reply.fault == OVER_BUDGET else reply)
        if self._small:
            asyncio.get_running_loop().call_soon(self._compute_small)

    @contextmanager
    def place_in_queue(self, size: int) -> Iterator[None]:
        """Reserve room before a large body is read, so that waiting requests cannot fill the memory."""
        settings = self.settings
        too_many = self._admitted >= settings.heavy_processes + settings.max_queue
        if too_many or self._admitted_bytes + size > _QUEUED_BODIES * settings.max_body_bytes:
            raise Declined(BUSY)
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
            raise Declined(BUSY)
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
    # Ctrl-C and service managers signal the whole group. The server ends this process once its request is done.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    tune_memory()
