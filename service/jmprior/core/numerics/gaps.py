"""Quantiles that a mixture's supports and weights decide alone.

Where no component has mass between a and b, and the mass up to a is exactly p, every point of [a, b] is a p-quantile.
The midpoint is taken, so that the quantiles of −X mirror those of X. Where supports only touch, as a spike's and a
one-sided slab's do, a = b.
"""

from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.numerics.roots import SAME_MASS, Probabilities
from jmprior.core.work import Cost


class Supports(NamedTuple):
    """Where each component's mass lies. The ends have a row per mixture and a column per component."""

    lower: Array
    upper: Array
    weights: Array

    def _in_order(self) -> tuple[Array, Array, Array, Mask]:
        """From left to right: each start, the furthest end so far, each weight, and whether a gap follows."""
        order = np.lexsort((self.upper, self.lower))
        lower = np.take_along_axis(self.lower, order, axis=1)
        upper = np.maximum.accumulate(np.take_along_axis(self.upper, order, axis=1), axis=1)
        return lower, upper, self.weights[order], upper[:, :-1] <= lower[:, 1:]

    def plus(self, other: "Supports") -> "Supports":
        """Those of a sum of independent variables: one for each pair of components."""
        lower, upper = (a[:, :, None] + b[:, None, :] for a, b in zip(self[:2], other[:2], strict=True))
        weights = np.outer(self.weights, other.weights).ravel()
        return Supports(lower.reshape(-1, weights.size), upper.reshape(-1, weights.size), weights)

    def merged(self) -> "Supports":
        """For one mixture: supports that overlap, and atoms at one place, joined into one."""
        lower, upper, weights, gap = (values[0] for values in self._in_order())
        first = np.flatnonzero(np.append(True, gap & (lower[:-1] < upper[1:])))
        return Supports(lower[None, first], np.maximum.reduceat(upper, first)[None], np.add.reduceat(weights, first))

    def quantiles(self, target: Probabilities) -> Array:
        """A row per mixture and a column per probability: the midpoint of its gap, or nan if it falls in none."""
        work.spend(self.lower.size * (Cost.SUPPORT + Cost.GAP * target.tail.size))
        lower, upper, weights, gap = self._in_order()
        result = np.full((len(lower), target.tail.size), np.nan)
        row, place = np.nonzero(gap)
        # Extended precision keeps the rounding of a long sum below SAME_MASS.
        below = np.cumsum(weights, axis=1, dtype=np.longdouble)
        below, total = below[row, place], below[row, -1]
        masses = (below / total).astype(float), (1 - below / total).astype(float)
        for column, (tail, is_upper) in enumerate(zip(*target, strict=True) if row.size else ()):
            met = np.abs(masses[int(is_upper)] - tail) < min(SAME_MASS, 1e-6 * tail)
            result[row[met], column] = (upper[row[met], place[met]] + lower[row[met], place[met] + 1]) / 2
        return result


def nearest_within(x: Array, places: Array, distance: Array) -> Array:
    """For each x, the nearest in its column of `places`, or nan if that is further than its `distance`."""
    nearest = places[np.abs(places - x).argmin(axis=0), np.arange(x.size)]
    return np.where(np.abs(nearest - x) <= distance, nearest, np.nan)
