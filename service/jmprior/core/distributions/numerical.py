"""Sums of independent priors that have no closed form.

All terms but the last are folded, one at a time, into a table of their cdf; with two terms the first is its own
table. One more convolution, with the last term, is then evaluated wherever a probability or a quantile is wanted.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jmprior.core.arrays import EPS, Array, Index
from jmprior.core.distributions import landmarks
from jmprior.core.distributions.blend import complementary
from jmprior.core.distributions.convolve import Convolver, Head
from jmprior.core.distributions.expectations import mass_on_pole
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.solver import Parts, Probabilities, Search, balance, solve
from jmprior.core.distributions.table import NEGLIGIBLE, Table
from jmprior.core.errors import Refusal

# The promised accuracy of quantiles, relative to the larger of their size and the interquartile range.
TWO_TERM_RTOL = 1e-7
MANY_TERM_RTOL = 1e-6
# A second attempt, where the first misses the promise, works this much more finely.
_REFINEMENTS = (1.0, 1e-3)


class NumericalSum:
    """shift + scale × (Σ head + ratio × last), with one row for each value of `shift`, `scale` and `ratio`."""

    def __init__(self, head: Sequence[Mixture], last: Mixture, ratio: Array, shift: Array, scale: Array) -> None:
        self.head, self.last, self.ratio, self.shift, self.scale = head, last, ratio, shift, scale
        self._terms = [*head, last]
        self._weights = np.array([piece.weight for piece in last.pieces])
        self._symmetric = all(term.symmetric and not term.has_atoms for term in self._terms)
        self._rtol = TWO_TERM_RTOL if len(head) == 1 else MANY_TERM_RTOL
        self._stages: dict[float, _LastStage] = {}
        _require_resolvable_poles(self._terms)

    def _stage(self, refinement: float) -> "_LastStage":
        if refinement not in self._stages:
            # In a tail of power a < 1, an error in probability moves a quantile 1/a times as far.
            heaviest = min(1.0, *(min(piece.base.tail_powers) for term in self._terms for piece in term.pieces))
            self._stages[refinement] = _LastStage(self.head, self.last, self.ratio, refinement * heaviest)
        return self._stages[refinement]

    def _points(self, x: Array) -> tuple[Index, Array]:
        z = (x - self.shift[:, None]) / self.scale[:, None]
        return np.repeat(np.arange(self.ratio.size), x.shape[1]), z.ravel()

    def tails(self, x: Array) -> tuple[Array, Array]:
        row, z = self._points(x)
        below, above = np.full(z.shape, 0.5), np.full(z.shape, 0.5)
        wanted = np.flatnonzero((z != 0) | (not self._symmetric))
        for refinement in _REFINEMENTS:
            if wanted.size:
                stage = self._stage(refinement)
                low, high, error = _mixed_tails(stage.convolvers, z[wanted], self.ratio[row[wanted]])
                error += stage.head_rtol * np.minimum(low, high)
                below[wanted], above[wanted] = low, high
                wanted = wanted[~(error <= 10 * self._rtol * np.minimum(low, high) + 100 * NEGLIGIBLE)]
        if wanted.size:
            raise _inaccurate("A probability")
        return below.reshape(x.shape), above.reshape(x.shape)

    def density(self, x: Array) -> Array:
        row, z = self._points(x)
        # A table's derivative has fewer good digits than its values.
        stage = self._stage(1.0 if len(self.head) == 1 else 0.01)
        density, error = self._weights @ np.array(
            [each.density(z, self.ratio[row]) for each in stage.convolvers]
        ).swapaxes(0, 1)
        if not (error <= 1e-5 * density + 100 * NEGLIGIBLE).all() or stage.head_rtol > self._rtol:
            raise _inaccurate("A density")
        return (density / self.scale[row]).reshape(x.shape)  # type: ignore[no-any-return]

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        """Quantiles with a row per sum and a column per probability, and their absolute errors."""
        if self._symmetric:
            # One solution serves both tails, and the median is known.
            tails, column = np.unique(target.tail, return_inverse=True)
            solved = tails < 0.5
            z, error = np.zeros((2, self.ratio.size, tails.size))
            if solved.any():
                z[:, solved], error[:, solved] = self._solve(Probabilities(tails[solved], ~solved[solved]))
            z, error = np.where(target.upper, -z[:, column], z[:, column]), error[:, column]
        else:
            z, error = self._solve(target)
        shift, scale = self.shift[:, None], self.scale[:, None]
        return shift + scale * z, scale * error + 4 * EPS * np.abs(shift)

    def _solve(self, target: Probabilities) -> tuple[Array, Array]:
        search = self._search(target)
        for refinement in _REFINEMENTS:
            stage = self._stage(refinement)
            z, error = solve(stage.parts, self._weights, search, self._rtol / 30)
            grain = sum(term.grain for term in self.head) + self.last.grain * self.ratio[search.row]
            error += 64 * len(self._terms) * (EPS * (np.abs(z) + np.abs(search.center)) + grain)
            # `spread` only approximates the interquartile range, hence the margin.
            accurate = error <= self._rtol / 2 * np.maximum(np.abs(z - search.origin), search.spread)
            if accurate.all() and self._brackets(stage, search, z, error):
                return z.reshape(self.ratio.size, -1), error.reshape(self.ratio.size, -1)
        raise _inaccurate("A quantile")

    def _brackets(self, stage: "_LastStage", search: Search, z: Array, error: Array) -> bool:
        """Whether the cdf surely crosses p within z ± error. A mixture's can lie flat, which no local slope shows."""
        if all(len(term.pieces) == 1 for term in self._terms):
            return stage.head_rtol <= self._rtol
        before, after = (
            balance(stage.parts(search.row, z + side * error), self._weights, search.target) for side in (-1, 1)
        )
        return bool(((before.excess < -before.error) & (after.excess >= after.error)).all())

    def _search(self, target: Probabilities) -> Search:
        count, terms = target.tail.size, len(self._terms)
        # If each of k terms stays within its own p/k quantile, the sum stays within their total: a sure bracket.
        below, above = (
            np.where(target.upper, 1 - target.tail, target.tail),
            np.where(target.upper, target.tail, 1 - target.tail),
        )
        wanted = Probabilities(
            np.concatenate([target.tail, below / (terms + 1), above / (terms + 1), [0.25, 0.5, 0.25]]),
            np.concatenate([target.upper, np.zeros(count, bool), np.ones(count, bool), [False, False, True]]),
        )
        factors = np.vstack([np.ones((terms - 1, self.ratio.size)), self.ratio])
        each = factors[:, :, None] * np.array([term.quantiles(wanted) for term in self._terms])[:, None, :]
        own, lower, upper, quartiles = np.split(each, [count, 2 * count, 3 * count], axis=2)
        median = quartiles[:, :, 1:2]
        reach = np.hypot.reduce(own - median, axis=0)
        center = median.sum(axis=0)
        spread = (quartiles[:, :, 2] - quartiles[:, :, 0]).max(axis=0)
        # Where atoms hold the middle half of every term, accuracy is judged on the narrowest continuous piece.
        finest = min(piece.scale for term in self._terms for piece in term.pieces) * np.minimum(self.ratio, 1.0)
        return Search(
            np.repeat(np.arange(self.ratio.size), count),
            Probabilities(np.tile(target.tail, self.ratio.size), np.tile(target.upper, self.ratio.size)),
            guess=(center + np.where(target.upper, reach, -reach)).ravel(),
            lower=lower.sum(axis=0).ravel(),
            upper=upper.sum(axis=0).ravel(),
            center=np.repeat(center, count),
            spread=np.repeat(np.where(spread > 0, spread, 1e-3 * finest), count),
            origin=np.repeat(-self.shift / self.scale, count),
        )


class _LastStage:
    """The head, tabulated if need be, convolved with each piece of the last term."""

    def __init__(self, terms: Sequence[Mixture], last: Mixture, ratio: Array, refinement: float) -> None:
        self._ratio = ratio
        if len(terms) == 1:
            head: Head = terms[0]
            self.head_rtol, self._head_atol, cut, atol = 0.0, 0.0, 1e-300, 1e-300
        else:
            head, self.head_rtol = _tabulate(terms, max(refinement * 1e-7 / max(len(terms), 4), 1e-13))
            self._head_atol, cut, atol = 2 * len(terms) * NEGLIGIBLE, NEGLIGIBLE**2, NEGLIGIBLE
        rtol = max(refinement * 1e-9, 1e-13)
        self.convolvers = [Convolver(head, piece, cut, rtol, atol) for piece in last.pieces]

    def parts(self, row: Index, z: Array) -> Parts:
        each = np.array([convolver.tails(z, self._ratio[row], with_density=True) for convolver in self.convolvers])
        below, above, error, density = each.swapaxes(0, 1)
        error += self.head_rtol * np.minimum(below, above) + self._head_atol * (error > 0)
        return Parts(np.log(below), np.log(above), np.log(density), error)


def _mixed_tails(convolvers: Sequence[Convolver], z: Array, ratio: Array) -> tuple[Array, Array, Array]:
    below, above, error = sum(each.piece.weight * np.array(each.tails(z, ratio)[:3]) for each in convolvers)  # type: ignore[misc]
    return *complementary(below, above), error


def _tabulate(terms: Sequence[Mixture], rtol: float) -> tuple[Table, float]:
    """A table of the terms' sum, and the relative error that its tails have gathered."""
    first = terms[0]
    extent, grain = first.extent(NEGLIGIBLE), first.grain

    def own_tails(x: Array) -> tuple[Array, Array, Array]:
        return first.cdf(x), first.sf(x), np.zeros(x.shape)

    table = Table(own_tails, first.landmarks, first.support, extent, first.symmetric, rtol, grain)
    gathered = table.rtol
    for term in terms[1:]:
        convolvers = [Convolver(table, piece, NEGLIGIBLE**2, rtol / 4, NEGLIGIBLE * rtol) for piece in term.pieces]
        extent, grain = _added(extent, term.extent(NEGLIGIBLE)), grain + term.grain
        table = Table(
            partial(_unit_tails, convolvers),
            landmarks.of_sum(table.landmarks, term.landmarks),
            _added(table.support, term.support),
            extent,
            table.symmetric and term.symmetric,
            rtol,
            grain,
        )
        gathered += table.rtol
    return table, gathered


def _unit_tails(convolvers: Sequence[Convolver], z: Array) -> tuple[Array, Array, Array]:
    return _mixed_tails(convolvers, z, np.ones(z.shape))


def _added(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    return first[0] + second[0], first[1] + second[1]


def _require_resolvable_poles(terms: Sequence[Mixture]) -> None:
    """Mass closer to zero than a double can tell is harmless only if some other term spreads it out."""
    lumpy = [any(sum(mass_on_pole(piece.base)) > 1e-10 for piece in term.pieces) for term in terms]
    if any(lumpy) and all(lump or term.has_atoms for lump, term in zip(lumpy, terms, strict=True)):
        raise Refusal(
            "accuracy_not_reached",
            "Every prior in this sum has mass within 1e-280 of a single point, so the sign of the sum cannot be "
            "computed. Use gamma shapes of 0.04 or more.",
        )


def _inaccurate(what: str) -> Refusal:
    return Refusal(
        "accuracy_not_reached",
        f"{what} of this sum of priors cannot be computed to the promised accuracy. That happens where it falls in an "
        "almost empty gap between mixture components, or where a prior is far narrower than its distance from zero. "
        "Change the level or the weights a little, or use a fixed value for the narrow prior.",
    )
