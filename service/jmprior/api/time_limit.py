"""Interrupting a computation that has held the event loop for too long, by a timer's signal."""

import signal
import sys
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from functools import cache
from threading import get_ident, main_thread
from types import SimpleNamespace

from jmprior.operations.replies import Reply

# Set only in the computation's own context, so that a late signal or another thread's import interrupts nothing else.
_interrupted: ContextVar[bool] = ContextVar("interrupted")
# The signal repeats, since a finalizer or compiled code can swallow an exception.
_REPEAT_SECONDS = 0.002


def _interrupt(*_: object) -> None:
    if _interrupted.get(None) is not None:
        _interrupted.set(True)
        raise KeyboardInterrupt  # Libraries expect it at any point, and `except Exception` lets it through.


@cache
def _can_interrupt(thread: int) -> bool:
    """Sets the interruption up, if this is the thread that signals reach."""
    if sys.platform == "win32" or thread != main_thread().ident:
        return False
    signal.signal(signal.SIGALRM, _interrupt)
    # An import that is stopped midway can leave its library broken, so a first import interrupts before it starts.
    sys.meta_path.insert(0, SimpleNamespace(find_spec=_interrupt))
    # Python reports a swallowed interruption on standard error, and would quote a value from the request there.
    report = sys.unraisablehook
    sys.unraisablehook = lambda swallowed: None if _interrupted.get(False) else report(swallowed)
    return True


def compute_within(seconds: float, compute: Callable[[], Reply]) -> Reply | None:
    """The reply, or None if it takes longer or needs a module that is not loaded, or where no timer can signal."""
    if not _can_interrupt(get_ident()):
        return None
    context = copy_context()
    context.run(_interrupted.set, False)
    signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        reply = context.run(compute)
        # A library may have turned the interruption into an error of its own, and so changed the reply.
        return None if context[_interrupted] else reply
    except BaseException:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
