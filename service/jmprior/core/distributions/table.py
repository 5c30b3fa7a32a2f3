"""The distribution of a partial sum, held as piecewise polynomials.

What is interpolated is the log odds of the cdf. It keeps relative accuracy in both tails, stays bounded at a pole,
and cannot step over a narrow peak unnoticed as a density can. Errors in it pass through a convolution without growing.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from jmprior.core.arrays import EPS, Array, Index, Mask
from jmprior.core.distributions.landmarks import TINY, Landmark, Landmarks, distinct
from jmprior.core.distributions.quadrature import Panels, first_panels
from jmprior.core.errors import Refusal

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
        # A pole at zero itself is computed exactly, and holds much of its mass within any grain.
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

        origin, width, powers = at[panels.anchor], panels.width, series @ _TO_POWERS
        middle, half = panels.middle, panels.half
        if symmetric:
            origin, width, powers = np.append(origin, -origin), np.append(width, -width), np.vstack([powers, -powers])
            middle, half = np.tile(middle, 2), np.tile(half, 2)
        order = np.lexsort((width * np.sinh(middle), origin + width * np.sinh(middle)))
        origin, width, middle, half, powers = origin[order], width[order], middle[order], half[order], powers[order]
        inward = np.sign(width)
        starts = origin + width * np.sinh(middle - inward * half)
        ends = origin + width * np.sinh(middle + inward * half)
        # At a landmark the panel to its right takes over, so that the cdf is right-continuous at an atom.
        starts = np.where(
            (inward > 0)
            & (np.abs(starts - origin) <= 1.001 * width)
            & (middle - half < 0.89)
            & (np.append(-np.inf, ends[:-1]) <= origin),
            origin,
            starts,
        )
        self._edges = np.maximum.accumulate(np.append(starts, max(ends[-1], extent[1])))
        self._edges[0] = min(self._edges[0], extent[0])

        # One more panel at each end: certainty beyond a support, else the straight line that a power tail follows.
        outer = np.array([0, -1])
        beyond = np.zeros((2, _TERMS))
        for row, side, end in zip(outer, (-1.0, 1.0), support, strict=True):
            s = side * inward[row]
            value = np.polynomial.polynomial.polyval(s, powers[row])
            slope = np.polynomial.polynomial.polyval(s, np.polynomial.polynomial.polyder(powers[row]))
            slope = s * side * max(s * side * slope, 0.0)
            beyond[row, :2] = (side * _CERTAIN, 0.0) if np.isfinite(end) else (value - slope * s, slope)
        padded = np.concatenate([[0], np.arange(origin.size), [origin.size - 1]])
        self._origin, self._per_width = origin[padded], 1 / width[padded]
        self._middle, self._per_half = middle[padded], 1 / half[padded]
        self._limit = np.concatenate([[1e15], np.ones(origin.size), [1e15]])
        self._powers = np.ascontiguousarray(np.vstack([beyond[:1], powers, beyond[1:]]).T[::-1])

        grid = np.sort((origin[:, None] + width[:, None] * np.sinh(middle[:, None] + half[:, None] * _NODES)).ravel())
        self.median = 0.0 if symmetric else float(grid[np.argmax(self._log_odds(grid) >= 0)])

    def _locate(self, x: Array) -> tuple[Index, Array, Array]:
        """Each point's panel, its distance from the landmark in widths, and its place in the panel."""
        panel = self._edges.searchsorted(x, side="right")
        distance = (x - self._origin.take(panel)) * self._per_width.take(panel)
        place = (np.arcsinh(distance) - self._middle.take(panel)) * self._per_half.take(panel)
        limit = self._limit.take(panel)
        return panel, distance, np.minimum(np.maximum(place, -limit), limit)

    def _log_odds(self, x: Array) -> Array:
        panel, _, place = self._locate(x)
        return _horner(self._powers, panel, place)

    def tail(self, x: Array, upper: Mask) -> Array:
        """P(X > x) in the rows of x where `upper` holds, and P(X ≤ x) in the others."""
        sign = np.where(upper, 1.0, -1.0).reshape(-1, *[1] * (x.ndim - 1))
        return 1 / (1 + np.exp(sign * self._log_odds(x)))  # type: ignore[no-any-return]

    def pdf(self, x: Array) -> Array:
        panel, distance, place = self._locate(x)
        slope = _horner(self._powers[:-1] * np.arange(_TERMS - 1.0, 0, -1)[:, None], panel, place)
        slope *= self._per_half.take(panel) * self._per_width.take(panel) / np.hypot(1.0, distance)
        return np.maximum(slope, 0.0) / (2 + 2 * np.cosh(_horner(self._powers, panel, place)))  # type: ignore[no-any-return]


def _horner(powers: Array, panel: Index, place: Array) -> Array:
    total = powers[0].take(panel)
    scratch = np.empty(total.shape)
    for coefficients in powers[1:]:
        total *= place
        total += coefficients.take(panel, out=scratch, mode="wrap")
    return total  # type: ignore[no-any-return]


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
