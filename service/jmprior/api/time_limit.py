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
_wanted: ContextVar[str] = ContextVar("wanted")
# The signal repeats, since a finalizer or compiled code can swallow an exception.
_REPEAT_SECONDS = 0.002


class NotLoaded(Exception):
    """The computation needs a module that is not imported yet. The one argument is its name."""


def _interrupt(*_: object) -> None:
    if _interrupted.get(None) is not None:
        _interrupted.set(True)
        # Python reports a swallowed interruption on standard error, and would quote a value from the request there.
        # A builtin discards the report, since a hook written in Python could itself be interrupted.
        sys.unraisablehook = id
        raise KeyboardInterrupt  # Libraries expect it at any point, and `except Exception` lets it through.


def _interrupt_import(module: str, *_: object) -> None:
    if _interrupted.get(None) is False:
        _wanted.set(module)
    _interrupt()


@cache
def _can_interrupt(thread: int) -> bool:
    """Sets the interruption up, if this is the thread that signals reach."""
    if sys.platform == "win32" or thread != main_thread().ident:
        return False
    signal.signal(signal.SIGALRM, _interrupt)
    # An import that is stopped midway can leave its library broken, so a first import interrupts before it starts.
    sys.meta_path.insert(0, SimpleNamespace(find_spec=_interrupt_import))
    return True


def compute_within(seconds: float, compute: Callable[[], Reply]) -> Reply | None:
    """The reply, or None if it takes longer, or where no timer can signal. Raises `NotLoaded` rather than import."""
    if not _can_interrupt(get_ident()):
        return None
    context, report = copy_context(), sys.unraisablehook
    context.run(_interrupted.set, False)
    signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        reply = context.run(compute)
        # A library may have turned the interruption into an error of its own, and so changed the reply.
        if not context[_interrupted]:
            return reply
    except BaseException:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.unraisablehook = report
    if _wanted in context:
        raise NotLoaded(context[_wanted])
    return None
