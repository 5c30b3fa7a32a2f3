"""Sums by direct quadrature, in doubles: P(X + Y ≤ x) = ∫₀¹ P(Y ≤ x − Q_X(u)) du.

Over probabilities the integrand is bounded and monotone, whatever poles or heavy tails the densities have.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol

import numpy as np

from validation.oracle.pieces import Piece
from validation.oracle.precision import EPS, Array, CannotJudgeError, mp

LEAST_PROBABILITY = 1e-30
# What scipy's distribution functions may lose, relative to a tail's size; the tests hold them to it.
TAIL_ROUNDING = 1e-13


class Tails(Protocol):
    """A continuous variable, less the `offset` of each of its pieces."""

    @property
    def corners(self) -> list[float]:
        """Where the density is not smooth, or may bend sharply."""

    @property
    def middle(self) -> float: ...

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        """P(> x) or P(≤ x), and a bound on its error."""


class Doubles:
    """A piece in double precision. Its location is kept apart, in `offset`, so that it costs no digits."""

    def __init__(self, piece: Piece) -> None:
        if piece.mass < 1e-250:
            raise CannotJudgeError("a summand is truncated too far out for doubles")
        self.piece, self.family = piece, piece.family
        self.offset = mp.zero if piece.logged else piece.factor * piece.location
        self.factor, self.location, self.scale = float(piece.factor), float(piece.location), float(piece.scale)
        self.bounds = [float(z) for z in piece.z_bounds]
        # From the same rounded function as every other tail, so that outside the bounds a tail is exactly 0 or 1.
        self.cut_off = {side: self.family.tail(np.array(self.bounds), side).tolist() for side in (False, True)}
        self.mass = {side: np.ptp(ends) for side, ends in self.cut_off.items()}
        corners = self._value(np.array([*self.bounds, *self.family.kinks]).clip(self.bounds[0], self.bounds[1]))
        if piece.logged and piece.low == 0:
            corners = corners[1:]
        self.corners = sorted({float(x) for x in corners if np.isfinite(x)})
        first, self.middle, third = self.quantile(np.array([0.25, 0.5, 0.75]), False).tolist()
        self.spread = third - first
        self.floor = LEAST_PROBABILITY
        if piece.logged and piece.low == 0:
            # The log magnifies what happens next to zero: a truncation's rounding, and the mass that underflows.
            self.floor = 8 * EPS + float(piece.exact_tail(piece.factor * mp.log(1e-290), piece.factor < 0))

    def _value(self, z: Array) -> Array:
        if self.piece.logged:
            return np.asarray(self.factor * np.log(np.maximum(self.location + self.scale * z, 1e-300)))
        return self.factor * self.scale * z

    def _from_top(self, above: bool) -> bool:
        """Which of the family's tails to measure from, so that the difference cancels least."""
        return self.bounds[above] > self.family.center

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        above = upper == (self.factor > 0)
        y = np.exp(x / self.factor) - self.location if self.piece.logged else x / self.factor
        from_top = self._from_top(above)
        tail = self.family.tail(np.clip(y / self.scale, self.bounds[0], self.bounds[1]), from_top)
        p = np.abs(tail - self.cut_off[from_top][above]) / self.mass[from_top]
        return p, TAIL_ROUNDING * p + self.floor

    def quantile(self, p: Array, upper: bool) -> Array:
        above = upper == (self.factor > 0)
        from_top = self._from_top(above)
        inward = np.maximum(p, LEAST_PROBABILITY) * self.mass[from_top] * (1 if from_top == above else -1)
        z = self.family.inverse(self.cut_off[from_top][above] + inward, from_top)
        return self._value(np.clip(z, self.bounds[0], self.bounds[1]))

    @cached_property
    def blur(self) -> float:
        """How far rounding displaces the variable, measured against mpmath at the quartiles."""
        worst = 4 * EPS
        for upper in (False, True):
            x = self.quantile(np.array([0.25]), upper)
            exact = self.piece.exact_tail(self.offset + float(x[0]), upper)
            worst = max(worst, abs(float(exact - 0.25)), abs(float(exact - float(self.tail(x, upper)[0][0]))))
        return float(16 * worst * self.spread + 4 * EPS * abs(self.middle))


class Convolution:
    """One piece plus anything else that has tails, which may be another convolution."""

    def __init__(self, first: Doubles, rest: Tails, tolerance: float) -> None:
        self.first, self.rest, self.tolerance = first, rest, tolerance
        # A narrow smooth piece only rounds the other's corners off, so they stay worth marking.
        self.corners = sorted({a + b for a in first.corners or [first.middle] for b in rest.corners or [rest.middle]})
        self.middle = first.middle + rest.middle

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        first = self.first
        marks = np.unique([*self.rest.corners, self.rest.middle])
        breaks = np.hstack([x[:, None] - marks, np.tile(first.corners, (len(x), 1))])
        # Each half of the first piece is integrated from its own end, where probabilities keep their digits.
        halves = []
        for side in (False, True):
            cuts = np.minimum(first.tail(breaks, side)[0], 0.5)
            cuts[cuts < LEAST_PROBABILITY] = 0
            halves.append(np.sort(np.hstack([np.tile([0, 0.5], (len(x), 1)), cuts]), axis=1))
        edges = np.stack(halves)
        sides, rows, columns = np.nonzero(np.diff(edges) > 0)

        def integrand(segments: Array, u: Array) -> tuple[Array, Array]:
            values = np.empty_like(u)
            for side in (False, True):
                chosen = sides[segments] == side
                values[chosen] = first.quantile(u[chosen], side)
            p, error = self.rest.tail((x[rows[segments], None] - values).ravel(), upper)
            return p.reshape(u.shape), error.reshape(u.shape)

        starts, ends = edges[sides, rows, columns], edges[sides, rows, columns + 1]
        total, error = _tanh_sinh(integrand, starts, ends, rows, self.tolerance)
        return total, error + TAIL_ROUNDING * total + first.floor + 1e-22


def _tanh_sinh(
    integrand: Callable[[Array, Array], tuple[Array, Array]], starts: Array, ends: Array, rows: Array, tolerance: float
) -> tuple[Array, Array]:
    """Each row's integral over its segments. The error is the last halving's whole change, plus the integrand's."""
    values, inherited, change, previous = np.zeros((4, len(rows)))
    active = np.arange(len(rows))
    for level in range(1, 9):
        step = 0.5**level
        t = np.arange(-3.5, 3.51, step) if level == 1 else np.arange(-3.5 + step, 3.5, 2 * step)
        inset = 1 / (1 + np.exp(np.pi * np.sinh(np.abs(t))))
        width = (ends - starts)[active, None]
        u = np.where(t < 0, starts[active, None] + width * inset, ends[active, None] - width * inset)
        weights = width * step * np.pi * np.cosh(t) * inset * (1 - inset)
        p, error = integrand(active, u)
        refined = values[active] / 2 + (weights * p).sum(axis=1)
        inherited[active] = inherited[active] / 2 + (weights * error).sum(axis=1)
        # Two coarse rules can agree by chance, so a change counts as no less than a share of the one before.
        total = np.bincount(rows, values)[rows[active]] + np.abs(refined) + 1e-300
        change[active] = np.maximum(np.abs(refined - values[active]), previous[active] / 30)
        previous[active] = np.abs(refined - values[active])
        values[active] = refined
        if level > 1:
            active = active[change[active] > tolerance * total + inherited[active] + 1e-25]
        if not active.size:
            break
    return np.bincount(rows, values), np.bincount(rows, change + inherited)
