"""A posterior's draws, each with an importance weight."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.protocol import POSTERIOR_DRAWS
from jmprior.core.coefficients.sampled import SampledSums, in_runs, share_interval, variance_of_mean
from jmprior.core.numerics.roots import Probabilities

# Sorting draws together with their weights costs about this many plain sorts.
_SORT_COST = 4 * work.Cost.SORTED_DRAW


class Unsampled(NamedTuple):
    """Shares of the posterior that lie where draws are too few to weigh them, each with the nearest draw's place."""

    places: Index = np.zeros(0, dtype=np.intp)
    shares: Array = np.zeros(0)


@dataclass
class WeightedDraws:
    """Implements `Coefficients`. The weights sum to 1, and the draws are worth `effective` independent ones."""

    draws: Draws
    weights: Array
    effective: float
    unsampled: Unsampled
    source = POSTERIOR_DRAWS

    def project(self, differences: Array) -> "WeightedSampledSums":
        self.draws.require_present(differences)
        return WeightedSampledSums(differences, self)

    def typical(self, column: int) -> float:
        work.spend(work.Cost.DRAW_PRODUCT * self.draws.count)
        return float(np.average(self.draws.pooled[column], weights=self.weights))


class WeightedSampledSums(SampledSums):
    """With equal weights, every figure is that of `SampledSums`."""

    def __init__(self, differences: Array, weighted: WeightedDraws) -> None:
        super().__init__(differences, weighted.draws.pooled, weighted.draws.chains)
        self._weights, self._effective_draws, self._unsampled = weighted.weights, weighted.effective, weighted.unsampled

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        def compute(values: Array) -> Array:
            return np.array([np.interp(target.below, *_quantile_function(own, self._weights)) for own in values])

        quantiles = self._by_directions(compute, _SORT_COST)
        return quantiles, np.full(quantiles.shape, np.nan)

    def with_errors(self, target: Probabilities) -> tuple[Array, Array]:
        """The error is half the distance to the farther end of the quantile's interval of two SDs either way.

        A chain that has seen too little of a tail puts the quantile too far in, where the draws are close together.
        The nearer end, or a shorter interval, would give the smallest errors to the worst quantiles.

        It is nan where the quantile may lie beyond every draw: the outermost one, or p's error, outweighs the tail.
        """
        self._require_enough(target)
        p = target.below

        def one(values: Array) -> Array:
            shares, ordered = _quantile_function(values, self._weights)
            quantiles = np.interp(p, shares, ordered)
            error = self._share_errors(values, quantiles)
            effective = p * (1 - p) / np.maximum(error, 1e-3 / self._count) ** 2
            reach = np.abs(np.interp(share_interval(p, effective, 2), shares, ordered) - quantiles).max(axis=0)
            outermost = self._weights[[values.argmin(), values.argmax()]]
            beyond = (np.maximum(outermost[target.upper.astype(int)], error) > target.tail) & (ordered[0] < ordered[-1])
            return np.array([quantiles, np.where(beyond, np.nan, reach / 2)])

        cost = _SORT_COST + work.Cost.SORTED_DRAW * p.size
        both = self._by_directions(lambda values: np.array(list(map(one, values))), cost)
        return both[:, 0], both[:, 1]

    def _share_errors(self, values: Array, at: Array) -> Array:
        """The Monte Carlo error of each P(value ≤ at): that of the chains' mean of n w (1[value ≤ at] − P).

        That shows only what was drawn. So each unsampled share counts as one more draw, which may or may not be there.
        """
        below = in_runs(np.where(values <= at[:, None], self._weights, 0.0), self._chains).mean(axis=3)
        whole = in_runs(self._weights[None], self._chains).mean(axis=3)
        share = below.sum(axis=(1, 2), keepdims=True) / whole.sum()
        places, shares = self._unsampled
        unseen = ((values[places] <= at[:, None]) - share[:, 0]) ** 2 @ shares**2
        return np.sqrt(self._count**2 * variance_of_mean(below - share * whole) + unseen)  # type: ignore[no-any-return]

    def tail_errors(self, x: Array) -> Array:
        """The Monte Carlo error of each row's P(sum ≤ x).

        It is at least 2 / the effective draws. A tail of twice that size escapes them all about once in 50 runs, and
        the draws then show no error of their own.
        """
        seen = self._by_rows(lambda values, rows: np.array(list(map(self._share_errors, values, x[rows]))), _SORT_COST)
        return np.hypot(seen, 2 / self._effective_draws)

    def tails(self, x: Array) -> tuple[Array, Array]:
        def one(values: Array, at: Array) -> Array:
            order = values.argsort()
            weights, count = self._weights[order], values[order].searchsorted(at, "right")
            return np.array([np.append(0, weights.cumsum())[count], np.append(weights[::-1].cumsum()[::-1], 0)[count]])

        def compute(values: Array, rows: slice) -> Array:
            if x.shape[1] > 1:
                return np.array(list(map(one, values, x[rows])))
            sides = values <= x[rows], values > x[rows]
            return np.stack([np.einsum("rd,d->r", side, self._weights) for side in sides], axis=1)[:, :, None]

        both = self._by_rows(compute, _SORT_COST if x.shape[1] > 1 else work.Cost.SORTED_DRAW)
        both /= both.sum(axis=1, keepdims=True)
        return both[:, 0], both[:, 1]

    def _spread(self, values: Array) -> tuple[float, Array, float]:
        quartiles = np.interp([0.25, 0.75], *_quantile_function(values, self._weights))
        sd = np.linalg.norm(self._scaled(values - self._mean(values)))
        return float(sd), quartiles, float(1 / (self._weights @ self._weights))

    def _mean(self, values: Array) -> Array:
        return values @ self._weights

    def _scaled(self, deviations: Array) -> Array:
        return deviations * np.sqrt(self._weights / (1 - self._weights @ self._weights))


def _quantile_function(values: Array, weights: Array) -> tuple[Array, Array]:
    """Probabilities and their quantiles. A draw stands at the middle of its weight, rescaled to run from 0 to 1."""
    order = values.argsort()
    order = order[weights[order] > 0]
    middles = (own := weights[order]).cumsum() - own / 2
    return (middles - middles[0]) / (middles[-1] - middles[0]), values[order]
