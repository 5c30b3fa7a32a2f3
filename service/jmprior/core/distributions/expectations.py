"""Moments by quadrature, for distributions that have no closed form for them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.distributions.landmarks import TINY, Landmarks
from jmprior.core.distributions.quadrature import NODES, Panels, first_panels, integrate
from jmprior.core.errors import Refusal

if TYPE_CHECKING:
    from jmprior.core.distributions.base import Distribution

# Quadrature stops here; a polynomial tail's remainder is added in closed form.
_FAR = 1e80
_ROWS_AT_ONCE = 2000
_RTOL = 1e-12


def cover(landmarks: Landmarks, lower: float, upper: float, end_reach: Array) -> tuple[Array, Panels]:
    """Landmark positions, and panels over [lower, upper] for one problem per value of `end_reach`."""
    at = np.array([lower, upper, *(mark.at for mark in landmarks)])
    reach = np.tile([0.0, 0.0, *(mark.reach for mark in landmarks)], (end_reach.size, 1))
    reach[:, :2] = end_reach[:, None]
    apart = np.broadcast_to(at[:, None] - at, (end_reach.size, at.size, at.size))
    return at, first_panels(apart, reach, np.array([False, False, *(mark.rough for mark in landmarks)]))


def integral(
    function: Callable[[Array], Array], landmarks: Landmarks, support: tuple[float, float], negligible: float = 0.0
) -> float:
    """The integral of a function that keeps one sign and has its features at these landmarks."""
    at, panels = cover(landmarks, max(support[0], -_FAR), min(support[1], _FAR), np.array([np.inf]))
    totals, error = integrate(
        lambda panels, step: [function(at[panels.anchor, None] + step)], panels, 1, _RTOL, negligible
    )
    _require_accuracy(totals[0], error - 100 * negligible)
    return float(totals[0, 0])


def mass_on_pole(distribution: "Distribution") -> tuple[float, float]:
    """The mass too close to a pole at zero for quadrature to see: just below zero, and just above."""
    if not any(mark.rough and mark.at == 0 for mark in distribution.landmarks):
        return 0.0, 0.0
    if distribution.support[0] == 0:
        return 0.0, float(distribution.cdf(np.array([TINY]))[0])
    return float(distribution.sf(np.array([-TINY]))[0]), 0.0


def mean_and_sd(distribution: "Distribution") -> tuple[float, float]:
    heaviest = min(distribution.tail_powers)
    if heaviest <= 1:
        return math.nan, math.nan
    lower, upper = distribution.support
    on_pole = sum(mass_on_pole(distribution))

    def about(center: float, power: int) -> float:
        """E[(X − center) ** power], with each side of the center integrated on its own."""

        def function(x: Array) -> Array:
            return np.abs(x - center) ** power * distribution.pdf(x)  # type: ignore[no-any-return]

        total = on_pole * (-center) ** power
        for side, ends, tail in zip((-1, 1), [(lower, center), (center, upper)], distribution.tail_powers, strict=True):
            remainder = float(function(np.array([side * _FAR]))[0]) * _FAR / (tail - power)
            total += side**power * (integral(function, distribution.landmarks, ends) + remainder)
        return float(total)

    median = float(distribution.ppf(np.array([0.5]))[0])
    mean = median + about(median, 1)
    return mean, math.sqrt(about(mean, 2)) if heaviest > 2 else math.nan


def log_mgf(distribution: "Distribution", t: Array) -> Array:
    distinct, positions = np.unique(t, return_inverse=True)
    work.expect(distinct.size * 10 * NODES.size)
    chunks = np.split(distinct, range(_ROWS_AT_ONCE, distinct.size, _ROWS_AT_ONCE))
    return np.concatenate([_log_mgf(distribution, chunk) for chunk in chunks])[positions]


def _log_mgf(distribution: "Distribution", t: Array) -> Array:
    lower, upper = distribution.support
    # An exponential tilt piles the integrand against a bound, within 1/|t| of it.
    at, panels = cover(distribution.landmarks, max(lower, -_FAR), min(upper, _FAR), 1 / np.abs(t))
    keep = np.abs(at[panels.anchor]) < _FAR
    if not keep.all():
        panels = panels.take(keep)

    def log_integrand(panels: Panels, step: Array) -> Array:
        x = at[panels.anchor, None] + step
        return t[panels.problem, None] * x + distribution.logpdf(x)

    # Each integral is scaled by its largest contribution, so that only the final answer can overflow.
    nodes = panels.at(NODES)
    step = panels.width[:, None] * np.sinh(nodes)
    contributions = log_integrand(panels, step) + np.log(np.abs(panels.width)[:, None] * np.cosh(nodes))
    peak = np.full(t.size, -np.inf)
    np.maximum.at(peak, panels.problem, contributions.max(axis=1))
    totals, error = integrate(
        lambda panels, step: [np.exp(log_integrand(panels, step) - peak[panels.problem, None])],
        panels,
        t.size,
        _RTOL,
        0.0,
    )
    representable = np.abs(peak) < 1e5
    _require_accuracy(totals[0, representable], error[representable])
    log_integral = np.where(representable, peak + np.log(totals[0]), peak)
    return np.logaddexp(log_integral, np.log(sum(mass_on_pole(distribution))))


def _require_accuracy(value: Array, error: Array) -> None:
    if not (error <= 1e-7 * np.abs(value)).all():
        raise Refusal(
            "accuracy_not_reached",
            "A moment of this prior cannot be integrated to seven digits: the prior is too narrow for its distance "
            "from zero. Use a fixed value, or wider bounds.",
        )
