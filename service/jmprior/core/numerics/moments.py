"""Moments by quadrature, for distributions that have no closed form for them."""

import math
from typing import Protocol

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.numerics.landmarks import Landmarks
from jmprior.core.numerics.quadrature import FAR, NODES, RTOL, Panels, cover, integral, integrate, require_accuracy

_ROWS_AT_ONCE = 500


class Integrable(Protocol):
    """What is needed of a `Distribution` to integrate over it."""

    support: tuple[float, float]
    tail_powers: tuple[float, float]

    @property
    def landmarks(self) -> Landmarks: ...

    @property
    def median(self) -> float: ...

    @property
    def mass_on_pole(self) -> tuple[float, float]: ...

    def logpdf(self, x: Array) -> Array: ...


def mean_and_sd(distribution: Integrable) -> tuple[float, float]:
    heaviest = min(distribution.tail_powers)
    if heaviest <= 1:
        return math.nan, math.nan
    lower, upper = distribution.support
    on_pole = sum(distribution.mass_on_pole)

    def about(center: float, power: int) -> float:
        """E[(X − center) ** power], with each side of the center integrated on its own."""

        def function(x: Array) -> Array:
            return np.abs(x - center) ** power * np.exp(distribution.logpdf(x))  # type: ignore[no-any-return]

        total = on_pole * (-center) ** power
        for side, ends, tail in zip((-1, 1), [(lower, center), (center, upper)], distribution.tail_powers, strict=True):
            # Beyond FAR the integrand is c x^(power − tail − 1), whose integral is known.
            remainder = float(function(np.array([side * FAR]))[0]) * FAR / (tail - power)
            total += side**power * (integral(function, distribution.landmarks, ends) + remainder)
        return float(total)

    mean = distribution.median + about(distribution.median, 1)
    return mean, math.sqrt(about(mean, 2)) if heaviest > 2 else math.nan


def log_mgf(distribution: Integrable, t: Array) -> Array:
    """log ∫ exp(tx) f(x) dx, at each t."""
    distinct, positions = np.unique(t, return_inverse=True)
    return work.in_batches(lambda some: _log_mgf(distribution, distinct[some]), distinct.size, _ROWS_AT_ONCE)[positions]


def _log_mgf(distribution: Integrable, t: Array) -> Array:
    lower, upper = distribution.support
    # An exponential tilt piles the integrand against a bound, within 1/|t| of it.
    at, panels = cover(distribution.landmarks, max(lower, -FAR), min(upper, FAR), 1 / np.abs(t))
    panels = panels.take(np.abs(at[panels.anchor]) < FAR)

    def log_integrand(panels: Panels, step: Array) -> Array:
        x = at[panels.anchor, None] + step
        return t[panels.problem, None] * x + distribution.logpdf(x)

    # Each integral is scaled by its largest contribution, so that only the final answer can overflow.
    nodes = panels.at(NODES)
    step = panels.width[:, None] * np.sinh(nodes)
    contributions = log_integrand(panels, step) + np.log(np.abs(panels.width)[:, None] * np.cosh(nodes))
    peak = np.full(t.size, -np.inf)
    np.maximum.at(peak, panels.problem, contributions.max(axis=1))

    def scaled(panels: Panels, step: Array) -> list[Array]:
        return [np.exp(log_integrand(panels, step) - peak[panels.problem, None])]

    totals, error = integrate(scaled, panels, t.size, RTOL, 0.0)
    representable = np.abs(peak) < 1e5
    require_accuracy(totals[0, representable], error[representable])
    log_integral = np.where(representable, peak + np.log(totals[0]), peak)
    return np.logaddexp(log_integral, np.log(sum(distribution.mass_on_pole)))
