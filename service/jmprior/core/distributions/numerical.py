"""Sums of independent priors that have no closed form.

All terms but the last are folded, one at a time, into a table of their cdf; with two terms the first is its own
table. One more convolution, with the last term, is then evaluated wherever a probability or a quantile is wanted.
"""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from numpy.polynomial import chebyshev

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, without_residue
from jmprior.core.distributions.convolution import Convolver, Head, mixed_tails
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.tabulation import tabulate, with_runs_merged
from jmprior.core.errors import Refusal
from jmprior.core.numerics.gaps import Supports, nearest_within
from jmprior.core.numerics.roots import Evaluation, Probabilities, Search, balance, solve
from jmprior.core.numerics.table import NEGLIGIBLE
from jmprior.core.work import Cost

# The promised accuracy of quantiles, relative to the larger of their size and the interquartile range.
TWO_TERM_RTOL = 1e-7
MANY_TERM_RTOL = 1e-6
# A second attempt, where the first misses the promise, works this much more finely.
_REFINEMENTS = (1.0, 1e-3)
# The work of one pass over a batch of points. A whole batch is a small part of a budget, so its cost is soon known.
_WORK_AT_ONCE = 300_000
_SUPPORTS_AT_ONCE = 30_000
# A single prior whose cdf costs this much is read from a table too.
_COSTLY_HEAD = 12
# With this many rows, it pays to find the quantiles first at a few ratios: these Chebyshev nodes across their logs.
_MANY_ROWS = 80
_PILOT_NODES = chebyshev.chebpts1(24)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_PILOT_NODES, _PILOT_NODES.size - 1))
# The last Newton step squares this.
_PILOT_RTOL = 1e-4


class NumericalSum:
    """shift + scale × (Σ head + ratio × last), with one row for each value of `shift`, `scale` and `ratio`."""

    def __init__(self, head: Sequence[Mixture], last: Mixture, ratio: Array, shift: Array, scale: Array) -> None:
        self.head, self.last, self.ratio, self.shift, self.scale = head, last, ratio, shift, scale
        self._terms = [*head, last]
        self._components = [component for term in self._terms for component in term.components]
        self._mixed = len(self._components) > len(self._terms)
        self._symmetric = all(term.symmetric and not term.has_atoms for term in self._terms)
        self._rtol = TWO_TERM_RTOL if len(head) == 1 else MANY_TERM_RTOL
        self._stages: dict[float, _LastStage] = {}
        self.least_work: float = Cost.NUMERICAL_ROW * ratio.size + Cost.TABLE * (len(head) - 1)
        _require_resolvable_poles(self._terms)

    def _stage(self, refinement: float) -> "_LastStage":
        if refinement not in self._stages:
            self._stages[refinement] = _LastStage(self._terms, refinement)
        return self._stages[refinement]

    def _points(self, x: Array) -> tuple[Index, Array]:
        z = (x - self.shift[:, None]) / self.scale[:, None]
        return np.repeat(np.arange(self.ratio.size), x.shape[1]), z.ravel()

    def _rounding(self, row: Index, z: Array) -> Array:
        """How far rounding in the terms' positions may have moved the sum near z."""
        grain = sum(term.grain for term in self.head) + self.last.grain * self.ratio[row]
        return 64 * len(self._terms) * (EPS * np.abs(z) + grain)

    def _onto_atoms(self, row: Index, z: Array, distance: Array) -> Array:
        """Each z moved to the atom of its sum that lies within `distance`, or nan if there is none."""
        if not all(term.has_atoms for term in self._terms):
            return np.full(z.shape, np.nan)
        head, last = (
            [mark.at for mark in part.landmarks if mark.is_atom] for part in (self._stage(1.0).head, self.last)
        )
        work.spend(Cost.CELL * len(head) * len(last) * z.size)
        result = np.full(z.shape, np.nan)
        for at in last:
            result = np.fmax(result, nearest_within(z, np.add.outer(head, at * self.ratio[row]), distance))
        return result

    def tails(self, x: Array) -> tuple[Array, Array]:
        row, z = self._points(x)
        # An atom at x belongs to the lower tail, whichever way its place was rounded. Beside a pole, even so small a
        # step would pass much mass, but an atom at zero is then exact.
        step = self._rounding(row, np.abs(z) + np.abs(self.shift / self.scale)[row])
        if any(mark.rough and mark.order < 1 for term in self._terms for mark in term.landmarks):
            step = np.minimum(step, 1e-14 * np.abs(z))
        z = np.fmax(z, self._onto_atoms(row, z, step) + step)
        tails = np.full((2, z.size), 0.5)
        if (wanted := np.flatnonzero((z != 0) | (not self._symmetric))).size:
            tails[:, wanted] = self._in_batches(
                lambda some: self._tails(row[wanted[some]], z[wanted[some]]), wanted.size
            )
        return tails[0].reshape(x.shape), tails[1].reshape(x.shape)

    def _in_batches(self, compute: Callable[[Index], Array], count: int) -> Array:
        return work.in_batches(compute, count, max(_WORK_AT_ONCE / self._stage(1.0).cost, 4))

    def _tails(self, row: Index, z: Array) -> Array:
        tails, wanted = np.empty((2, z.size)), np.arange(z.size)
        for refinement in _REFINEMENTS:
            stage = self._stage(refinement)
            below, above, error = mixed_tails(stage.convolvers, z[wanted], self.ratio[row[wanted]])
            tails[:, wanted], smaller = (below, above), np.minimum(below, above)
            wanted = wanted[~(error + stage.head_rtol * smaller <= 10 * self._rtol * smaller + 100 * NEGLIGIBLE)]
            if not wanted.size:
                return tails
        raise _inaccurate("A probability")

    def density(self, x: Array) -> Array:
        row, z = self._points(x)
        # A table's derivative has fewer good digits than its values.
        stage = self._stage(1.0 if len(self.head) == 1 and self.head[0].cost < _COSTLY_HEAD else 0.01)

        def compute(some: Index) -> Array:
            each = [convolver.density(z[some], self.ratio[row[some]]) for convolver in stage.convolvers]
            return np.tensordot(stage.weights, each, 1)

        density, error = work.in_batches(compute, z.size, _WORK_AT_ONCE / stage.cost)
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
        return without_residue(shift + scale * z, np.abs(shift)), scale * error + 8 * EPS * np.abs(shift)

    def _solve(self, target: Probabilities) -> tuple[Array, Array]:
        # The head's table comes first, since it refuses a sum with too many separate parts to list.
        self._stage(1.0)
        z = self._in_gaps(target).ravel()
        search = self._search(target)
        if self.ratio.size >= _MANY_ROWS and not self._mixed:
            search = search._replace(guess=self._interpolated(target, search))
        error = self._rounding(search.row, z)
        if (wanted := np.flatnonzero(np.isnan(z))).size:
            z[wanted], error[wanted] = self._in_batches(
                lambda some: self._roots(search.take(wanted[some])), wanted.size
            )
        return z.reshape(self.ratio.size, -1), error.reshape(self.ratio.size, -1)

    def _interpolated(self, target: Probabilities, search: Search) -> Array:
        """Guesses so good that one Newton step confirms most: a quantile is a smooth function of log(ratio).

        What is interpolated is its distance from the rough guess, over 1 + ratio. That is small and bounded.
        """
        logs = np.log(self.ratio)
        middle, half = (logs.max() + logs.min()) / 2, np.ptp(logs) / 2 + 1e-9
        ratios = np.exp(middle + half * _PILOT_NODES)
        pilot = NumericalSum(self.head, self.last, ratios, np.zeros(ratios.size), np.ones(ratios.size))
        rough = pilot._search(target)
        found = solve(pilot._evaluator(self._stage(1.0)), np.ones(1), rough, _PILOT_RTOL)[0]
        series = _TO_CHEBYSHEV @ (np.nan_to_num(found - rough.guess).reshape(ratios.size, -1) / (1 + ratios[:, None]))
        corrections = chebyshev.chebvander((logs - middle) / half, len(series) - 1) @ series
        return search.guess + (corrections * (1 + self.ratio[:, None])).ravel()  # type: ignore[no-any-return]

    def _evaluator(self, stage: "_LastStage") -> Callable[[Index, Array], Evaluation]:
        return lambda row, z: stage.evaluate(self.ratio[row], z)

    def _in_gaps(self, target: Probabilities) -> Array:
        """The quantiles that the terms' supports decide alone, with a row per sum, and nan for the others."""
        if not self._mixed or not all(np.isfinite(component.support).any() for component in self._components):
            return np.full((self.ratio.size, target.tail.size), np.nan)
        head = reduce(lambda total, more: total.plus(more).merged(), (term.supports for term in self.head))
        lower, upper, weights = self.last.supports

        def compute(rows: Index) -> Array:
            ratio = self.ratio[rows, None]
            return head.plus(Supports(ratio * lower, ratio * upper, weights)).quantiles(target).T

        return work.in_batches(compute, self.ratio.size, _SUPPORTS_AT_ONCE / (head.weights.size * weights.size)).T

    def _roots(self, search: Search) -> Array:
        """The quantiles and their errors, as two rows."""
        found, wanted = np.empty((2, search.row.size)), np.arange(search.row.size)
        for refinement in _REFINEMENTS:
            stage = self._stage(refinement)
            z, error = solve(self._evaluator(stage), stage.weights, search, self._rtol / 10)
            error += self._rounding(search.row, np.abs(z) + np.abs(search.center))
            # `spread` only approximates the interquartile range, hence the margin.
            allowed = self._rtol / 2 * np.maximum(np.abs(z - search.origin), search.spread)
            if self._mixed:
                z, error = self._verified(stage, search, z, error, allowed)
            elif stage.head_rtol > self._rtol:
                continue
            found[:, wanted] = z, error
            if (accurate := error <= allowed).all():
                return found
            wanted, search = wanted[~accurate], search.take(~accurate)
        raise _inaccurate("A quantile")

    def _verified(
        self, stage: "_LastStage", search: Search, z: Array, error: Array, allowed: Array
    ) -> tuple[Array, Array]:
        """Roots, moved onto any atom within their error, and a distance within which the cdf surely crosses p.

        A mixture's cdf can lie flat, which no local slope shows. And where p is at the edge of an atom's jump, the
        search closes on the atom, though the cdf's own error leaves more doubt on one side. So the root's own error is
        tried first, and then all that is allowed.
        """
        atom = self._onto_atoms(search.row, z, np.fmin(error, allowed))
        z, sure = np.where(np.isnan(atom), z, atom), np.full(z.shape, np.inf)
        for distance in (np.fmin(error, allowed), allowed):
            if (open_ := np.isinf(sure) & np.isfinite(z)).any():
                row, target = search.row[open_], search.target.take(open_)
                before, after = (
                    balance(stage.evaluate(self.ratio[row], (z + side * distance)[open_]), stage.weights, target)
                    for side in (-1, 1)
                )
                crosses = (before.excess < -before.error) & (after.excess > after.error)
                sure[open_] = np.where(crosses, distance[open_], np.inf)
        return z, np.maximum(sure, self._rounding(search.row, np.abs(z) + np.abs(search.center)))

    def _search(self, target: Probabilities) -> Search:
        count, terms = target.tail.size, len(self._terms)
        # If each of k terms stays within its own p/k quantile, the sum stays within their total: a sure bracket.
        below, above = target.below, np.where(target.upper, target.tail, 1 - target.tail)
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
        # Where atoms hold the middle half of every term, accuracy is judged on the narrowest continuous component.
        finest = min(component.scale for component in self._components) * np.minimum(self.ratio, 1.0)
        return Search(
            np.repeat(np.arange(self.ratio.size), count),
            target.take(np.tile(np.arange(count), self.ratio.size)),
            guess=(center + np.where(target.upper, reach, -reach)).ravel(),
            lower=lower.sum(axis=0).ravel(),
            upper=upper.sum(axis=0).ravel(),
            center=np.repeat(center, count),
            spread=np.repeat(np.where(spread > 0, spread, 1e-3 * finest), count),
            origin=np.repeat(-self.shift / self.scale, count),
        )


class _LastStage:
    """The head, tabulated if need be, convolved with each component of the last term."""

    def __init__(self, terms: Sequence[Mixture], refinement: float) -> None:
        # The last attempt takes the components one by one, which keeps more digits between them.
        *head, last = terms if refinement == _REFINEMENTS[-1] else [with_runs_merged(term) for term in terms]
        first_attempt = refinement == _REFINEMENTS[0]
        # In a tail of power a < 1, an error in probability moves a quantile 1/a times as far.
        refinement *= min(1.0, *(min(component.base.tail_powers) for term in terms for component in term.components))
        rtol = max(refinement * (TWO_TERM_RTOL if len(head) == 1 else MANY_TERM_RTOL) / 100, 1e-13)
        self.head: Head = head[0]
        self.head_rtol, self._head_atol, atol = 0.0, 0.0, 1e-300
        if len(head) > 1:
            self.head, self.head_rtol = tabulate(head, max(refinement * 1e-7 / max(len(head), 4), 1e-13))
        elif first_attempt and head[0].cost >= _COSTLY_HEAD:
            table, reached = tabulate(head, rtol / 10)
            if reached <= rtol:
                self.head, self.head_rtol = table, reached
        if self.head is not terms[0] or last is not terms[-1]:
            self._head_atol, atol = 2 * len(terms) * NEGLIGIBLE, NEGLIGIBLE
        self.convolvers = [Convolver(self.head, component, rtol, atol) for component in last.components]
        self.weights = np.array([component.weight for component in last.components])
        self.cost = sum(convolver.cost for convolver in self.convolvers)

    def evaluate(self, ratio: Array, z: Array) -> Evaluation:
        each = np.array([convolver.tails(z, ratio, with_density=True) for convolver in self.convolvers])
        below, above, error, density = each.swapaxes(0, 1)
        smaller = np.minimum(below, above)
        error += self.head_rtol * smaller + self._head_atol * (error > 0)
        return Evaluation(below > above, np.log(smaller), np.log(density), error)


def _require_resolvable_poles(terms: Sequence[Mixture]) -> None:
    """Mass closer to zero than a double can tell is harmless only if some other term spreads it out."""
    lumpy = [any(sum(component.base.mass_on_pole) > 1e-10 for component in term.components) for term in terms]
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
