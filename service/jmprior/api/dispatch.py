"""Where a request runs: on the event loop if it is small, else in another process, and not at all under overload.

Threads cannot replace the processes: parsing or writing a large table holds the interpreter's lock throughout.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from importlib import import_module
from pickle import UnpicklingError
from subprocess import Popen
from time import perf_counter

import anyio

from jmprior.api import heavy
from jmprior.api.query import NO_QUERY, Query
from jmprior.api.settings import Settings
from jmprior.api.time_limit import NotLoaded, compute_within
from jmprior.operations.registry import execute
from jmprior.operations.replies import OVER_BUDGET, Reply
from jmprior.schemas.problems import problem

SMALL_BODY = 16_384
# The units of work and the seconds that a request may have on the event loop: usually, and once it has had to wait.
# The work limit turns most heavy requests away before they start. The clock stops those that it misjudges.
_USUAL_LIMITS, _BUSY_LIMITS = (150_000, 0.025), (4_000, 0.003)
_BUSY_WAIT, _LONGEST_WAIT = 0.02, 1.0
# No computation starts later than this in a turn of the loop, so that the sockets are served between turns.
_TURN_SECONDS = 0.01
# A request that needs another library goes to a process: ArviZ would hold up the others, and double the memory.
_WORTH_LOADING = ("jmprior.", "numpy.", "scipy.")
# The bodies that wait for a process may total this many times the limit on one body.
_QUEUED_BODIES = 4
_BUSY_MESSAGE = "The service is busy. Send the same request again after Retry-After seconds."
BUSY = Reply.of(problem(503, "overloaded", _BUSY_MESSAGE))


class Declined(Exception):
    """The request will not be computed. The one argument is the `Reply` that says why."""


class Dispatcher:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._slots = anyio.Semaphore(settings.heavy_processes)
        self._threads, self._idle = anyio.CapacityLimiter(settings.heavy_processes), list[Popen[bytes]]()
        self._admitted_sizes: list[int] = []
        self._small = deque[tuple[str, bytes, Query, float, asyncio.Future[Reply | None]]]()
        # When this turn of the event loop began to compute, or None if it has not.
        self._turn_began: float | None = None
        # The import that small requests are waiting for, and every module whose import has been tried.
        self._loading: asyncio.Task[None] | None = None
        self._tried: set[str] = set()

    def try_on_loop(self, name: str, body: bytes, query: Query = NO_QUERY) -> asyncio.Future[Reply | None]:
        """The reply, or None if the request proves too heavy to compute on the event loop."""
        future, began = asyncio.get_running_loop().create_future(), self._turn_began
        # The first request of a turn is computed at once. The others have waited since then, and go in the next turn.
        self._small.append((name, body, query, perf_counter() if began is None else began, future))
        if began is None:
            self._compute_small()
        return future

    def _compute_small(self) -> None:
        if self._loading:
            return
        if not self._small:
            self._turn_began = None
            return
        self._turn_began = began = perf_counter()
        asyncio.get_running_loop().call_soon(self._compute_small)
        while self._small and (now := perf_counter()) - began < _TURN_SECONDS:
            name, body, query, arrived, future = self._small.popleft()
            work, seconds = _USUAL_LIMITS if (waited := now - arrived) < _BUSY_WAIT else _BUSY_LIMITS
            work = min(work, self.settings.max_work)
            compute = partial(execute, name, body, work, form=query.form, in_address=query.others)
            try:
                reply = BUSY if waited > _LONGEST_WAIT else compute_within(seconds, compute)
            except NotLoaded as wanted:
                if (module := wanted.args[0]).startswith(_WORTH_LOADING) and module not in self._tried:
                    self._small.appendleft((name, body, query, arrived, future))
                    self._loading = asyncio.create_task(self._load(module))
                    return
                reply = None
            if not future.cancelled():
                future.set_result(None if reply is None or reply.fault == OVER_BUDGET else reply)

    async def _load(self, module: str) -> None:
        """Import in a thread, so that the sockets and /healthz are served meanwhile.

        Small requests wait, since one of them could be interrupted while it holds a lock of the import.
        """
        self._tried.add(module)
        # If the import fails, the request goes to another process, which reports the failure.
        with suppress(Exception):
            await asyncio.to_thread(import_module, module)
        # This wait was no sign of overload, so it does not count towards a 503.
        now = perf_counter()
        self._small = deque((name, body, query, now, future) for name, body, query, _, future in self._small)
        self._loading = None
        self._compute_small()

    @contextmanager
    def place_in_queue(self, size: int) -> Iterator[None]:
        """Reserve room before a large body is read, so that waiting requests cannot fill the memory."""
        too_many = len(self._admitted_sizes) >= self.settings.heavy_processes + self.settings.max_queue
        if too_many or sum(self._admitted_sizes) + size > _QUEUED_BODIES * self.settings.max_body_bytes:
            raise Declined(BUSY)
        self._admitted_sizes.append(size)
        try:
            yield
        finally:
            self._admitted_sizes.remove(size)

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

    async def run_apart(self, name: str, body: bytes, query: Query) -> Reply:
        self._idle = [process for process in self._idle if process.poll() is None]
        process = self._idle.pop() if self._idle else heavy.start()
        ask = partial(heavy.ask, process, name, body, self.settings.max_work, self.settings.timeout_seconds, query)
        try:
            with anyio.move_on_after(self.settings.timeout_seconds):
                reply = await anyio.to_thread.run_sync(ask, abandon_on_cancel=True, limiter=self._threads)
                self._idle.append(process)
                return reply
        except (OSError, EOFError, UnpicklingError):
            return BUSY._replace(fault="process_died")  # Most likely it was killed for memory.
        finally:
            if process not in self._idle:
                process.kill()
        message = f"This request ran past the limit of {self.settings.timeout_seconds:g} seconds. Split it."
        return Reply.of(problem(422, "limit_exceeded", message))
