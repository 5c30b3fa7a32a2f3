"""A budget of numerical work, so that no request can run without bound.

A unit is one evaluation of an integrand or a cdf, some tens of nanoseconds. Units are counted, not timed, so a
request is answered or refused alike on every machine.
"""

from contextvars import ContextVar

from jmprior.core.errors import Refusal

_active: ContextVar["Budget | None"] = ContextVar("budget", default=None)


class OverBudget(Refusal):
    """The work asked for is more than the active budget holds."""


class Budget:
    """Inside `with Budget(units)`, `spend` and `expect` draw on it. Outside any budget they do nothing."""

    def __init__(self, units: float) -> None:
        self.units = self.left = units

    def __enter__(self) -> None:
        self._token = _active.set(self)

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)


def expect(units: float) -> None:
    """Refuse now, before any of it is done, work that is known not to fit."""
    budget = _active.get()
    if budget is not None and units > budget.left:
        raise OverBudget(
            "limit_exceeded",
            f"This request needs more than the limit of {budget.units:,.0f} units of numerical work. Sums of several "
            "non-normal terms cost the most: send fewer contrasts, points or levels in each request.",
        )


def spend(units: float) -> None:
    expect(units)
    if (budget := _active.get()) is not None:
        budget.left -= units
