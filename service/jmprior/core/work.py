"""A budget of numerical work, so that no request can run without bound.

A unit is one evaluation of an integrand or a cdf, some tens of nanoseconds. Units are counted, not timed, so a
request is answered or refused alike on every machine.
"""

from contextvars import ContextVar

_active: ContextVar["Budget | None"] = ContextVar("budget", default=None)


class OverBudget(Exception):
    """The work does not fit the active budget. It is no `Refusal`: a caller with a larger budget may try again."""


class Budget:
    """Inside `with Budget(units)`, `spend` and `expect` draw on it. Outside any budget they do nothing.

    A budget inside another caps one part of the work, and what it uses is charged to the outer one too.
    """

    def __init__(self, units: float) -> None:
        self.units = self.left = units

    def __enter__(self) -> None:
        self._token = _active.set(self)

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)
        spend(self.units - self.left)


def expect(units: float) -> None:
    """Stop now, before any of it is done, work that is known not to fit."""
    budget = _active.get()
    if budget is not None and units > budget.left:
        raise OverBudget


def spend(units: float) -> None:
    if (budget := _active.get()) is not None:
        if units > budget.left:
            raise OverBudget
        budget.left -= units
