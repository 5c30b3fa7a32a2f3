"""A distribution function, held as piecewise polynomials.

What is interpolated is the log odds, log(F / (1 − F)). It keeps relative accuracy in both tails, stays bounded at a
pole, and shows a narrow peak as a step, which nodes cannot miss. Its errors do not grow in a convolution.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from jmprior.core.arrays import EPS, Array, Mask
from jmprior.core.errors import Refusal
from jmprior.core.numerics.landmarks import TINY, Landmark, Landmarks, distinct
from jmprior.core.numerics.piecewise import Patches, Piecewise
from jmprior.core.numerics.quadrature import Panels, first_panels
from jmprior.core.numerics.roots import Evaluation
from jmprior.core.work import Cost

# Tail probabilities below this are held only to this absolute accuracy.
NEGLIGIBLE = 1e-19

_TERMS = 16
_NODES = chebyshev.chebpts1(_TERMS)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _TERMS - 1)).T
_TO_POWERS = np.array(
    [np.pad(chebyshev.cheb2poly(row[: k + 1]), (0, _TERMS - 1 - k)) for k, row in enumerate(np.eye(_TERMS))]
)
_CUTS = np.array([0.0, 1.3, 2.8, 5.5, 11.0, 24.0, 60.0, 200.0, np.inf])
_MAX_ROUNDS = 30
_MAX_OPEN_PANELS = 2000
_CERTAIN = 700.0  # Log odds that stand for a probability of 0 or 1.

# Gives P(X ≤ x), P(X > x) and the absolute error of the smaller.
Tails = Callable[[Array], tuple[Array, Array, Array]]


class Table:
    cost = Cost.PLAIN_CDF

    def __init__(
        self,
        tails: Tails,
        landmarks: Landmarks,
        support: tuple[float, float],
        extent: tuple[float, float],
        symmetric: bool,
        rtol: float,
        grain: float,
    ) -> None:
        """`grain` is the rounding in x that `tails` suffers even where x itself is near zero."""
        # A pole at zero suffers no such rounding, and has too much of its mass within a grain to be blurred by one.
        grain = TINY if any(mark.rough and mark.at == 0 and mark.order < 1 for mark in landmarks) else grain + TINY
        self.landmarks, self.support, self.symmetric = landmarks, support, symmetric
        # The log odds are singular at an end of the support, however smooth the density is there.
        marks = distinct([*landmarks, *(Landmark(end, 0.0, 1.0, True) for end in support if np.isfinite(end))])
        # A symmetric distribution is computed below zero, and reflected.
        at = np.array([extent[0], 0.0 if symmetric else extent[1], *(mark.at for mark in marks)])
        reach = np.array([[np.inf, np.inf, *(max(mark.reach, 8 * grain * mark.rough) for mark in marks)]])
        rough = np.array([False, False, *(mark.rough for mark in marks)])
        first = first_panels((at[:, None] - at)[None], reach, rough, _CUTS)
        if not first.half.size:
            message = "This sum of priors is narrower than a double can resolve at its place. Use fixed values."
            raise Refusal("accuracy_not_reached", message)
        panels, series, self.rtol = _fit(tails, at, first, rtol, grain)

        patches = Patches(at[panels.anchor], panels.width, panels.middle, panels.half, series @ _TO_POWERS)
        # Beyond a support the cdf is 0 or 1. A power tail goes on as a straight line in the stretched variable.
        beyond = (-_CERTAIN if np.isfinite(support[0]) else None, _CERTAIN if np.isfinite(support[1]) else None)
        self._log_odds = Piecewise(patches.with_reflection() if symmetric else patches, at, extent, beyond)
        # The landmarks are candidates too, because the median may be an atom, even the last point of the support.
        grid = np.sort(np.append(patches.x_at(_NODES[:, None]), at))
        self.median = 0.0 if symmetric else float(grid[np.argmax(self._log_odds(grid) >= 0)])

    def tail(self, x: Array, upper: Mask) -> Array:
        """P(X > x) in the rows of x where `upper` holds, and P(X ≤ x) in the others."""
        sign = np.where(upper, 1.0, -1.0).reshape(-1, *[1] * (x.ndim - 1))
        return 1 / (1 + np.exp(sign * self._log_odds(x)))  # type: ignore[no-any-return]

    def evaluate(self, x: Array) -> Evaluation:
        """The table as a mixture of one component, for `solve`."""
        log_odds, slope = self._log_odds.with_slope(x[None])
        log_tail = -np.logaddexp(0.0, np.abs(log_odds))
        log_density = np.log(np.maximum(slope, 0.0)) + 2 * log_tail + np.abs(log_odds)
        return Evaluation(log_odds > 0, log_tail, log_density, self.rtol * np.exp(log_tail))

    def pdf(self, x: Array) -> Array:
        log_odds, slope = self._log_odds.with_slope(x)
        return np.maximum(slope, 0.0) / (2 + 2 * np.cosh(log_odds))  # type: ignore[no-any-return]


def _fit(tails: Tails, at: Array, panels: Panels, rtol: float, grain: float) -> tuple[Panels, Array, float]:
    """Bisect panels until each one's Chebyshev series has converged. Also returns the relative error reached."""
    kept, kept_series, reached = [], [], rtol / 4
    for rounds_left in range(_MAX_ROUNDS, -1, -1):
        x = at[panels.anchor, None] + panels.width[:, None] * np.sinh(panels.at(_NODES))
        below, above, source_error = (values.reshape(x.shape) for values in tails(x.ravel()))
        log_odds = np.log(below + NEGLIGIBLE**2) - np.log(above + NEGLIGIBLE**2)
        series = log_odds @ _TO_CHEBYSHEV
        smaller = np.minimum(below, above)

        # Two allowances: what rounding x alone would do, and an absolute error too small to matter.
        steps = np.abs(np.diff(log_odds)) / np.maximum(np.abs(np.diff(x)), TINY)
        blur = np.fmin(32 * (steps * (EPS * np.abs(x[:, 1:]) + grain)).max(axis=1), 1e3)
        allowance = blur + np.log1p(NEGLIGIBLE / (smaller.max(axis=1) + NEGLIGIBLE**2))
        interpolation = np.abs(series[:, -2:]).sum(axis=1)
        unsettled = interpolation - allowance > rtol
        if not rounds_left or unsettled.sum() > _MAX_OPEN_PANELS:
            unsettled[:] = False
        inherited = (np.maximum(source_error - NEGLIGIBLE, 0.0) / (smaller + NEGLIGIBLE)).max(axis=1)
        reached = float(np.max((interpolation + inherited - allowance)[~unsettled], initial=reached))
        kept.append(panels.take(~unsettled))
        kept_series.append(series[~unsettled])
        if not unsettled.any():
            break
        panels = panels.take(unsettled).bisected()
    return Panels(*(np.concatenate(column) for column in zip(*kept, strict=True))), np.vstack(kept_series), reached
