"""Mixtures whose components have closed forms, with a shift and a scale that differ from row to row."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, without_residue
from jmprior.core.distributions.base import Distribution, standard_quantiles
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.errors import Refusal
from jmprior.core.numerics.gaps import Supports, nearest_within
from jmprior.core.numerics.landmarks import Landmark, distinct
from jmprior.core.numerics.roots import Evaluation, Probabilities, Search, solve
from jmprior.core.numerics.table import Table
from jmprior.core.work import Cost

_CELLS_AT_ONCE = 100_000
# With this many components and quantiles in a row, a table of its cdf costs less than a search for each quantile.
_MANY_COMPONENTS, _MANY_QUANTILES = 256, 40
# Each landmark of that table costs as much as searching for this many quantiles.
_QUANTILES_PER_LANDMARK = 8
QUARTILES = Probabilities(np.array([0.25, 0.5, 0.25]), np.array([False, False, True]))


def complementary(below: Array, above: Array) -> tuple[Array, Array]:
    """Two tails that were summed over components, with the larger made 1 minus the smaller, so that none exceeds 1."""
    return np.where(below > above, 1 - above, below), np.where(below > above, above, 1 - below)


class Stack(NamedTuple):
    """The components that share a base: `shift` and `scale` have a row per component and a column per mixture."""

    base: Distribution
    weights: Array
    shift: Array
    scale: Array


def joined(stacks: Sequence[Stack]) -> list[Stack]:
    """One entry for each base, so that it is evaluated in one call."""
    by_base: dict[Distribution, list[Stack]] = {}
    for stack in stacks:
        by_base.setdefault(stack.base, []).append(stack)
    return [
        Stack(base, *(np.concatenate(column) for column in zip(*(stack[1:] for stack in same), strict=True)))
        for base, same in by_base.items()
    ]


class ClosedForm:
    """F(x) = Σ weight × base.cdf((x − shift) / scale), for each of several rows."""

    def __init__(self, stacks: Sequence[Stack]) -> None:
        self.stacks = stacks
        self.weights = np.concatenate([stack.weights for stack in stacks])
        self.rows = stacks[0].shift.shape[1]
        self._cost = sum(stack.weights.size * stack.base.cost for stack in stacks)
        self.least_work = self._cost * self.rows

    def _evaluate(self, row: Index, x: Array) -> Evaluation:
        work.spend(Cost.BOTH_TAILS * self._cost * x.size + Cost.SEARCH_STEP * len(self.stacks))
        each = []
        for base, _, shift, scale in self.stacks:
            scale = scale[:, row]
            standard = (x - shift[:, row]) / scale
            if base.symmetric and base is not POINT:
                passed, log_tail = standard > 0, base.logcdf(-np.abs(standard))
            else:
                below, above = base.logcdf(standard), base.logsf(standard)
                passed, log_tail = below > above, np.minimum(below, above)
            each.append((passed, log_tail, base.logpdf(standard) - np.log(scale)))
        return Evaluation(*(np.concatenate(column) for column in zip(*each, strict=True)))

    def _total(self, function: Callable[[Distribution, Array, Array], Array], row: Index, x: Array) -> Array:
        """Σ weight × function(base, (x − shift) / scale, scale), at each point."""

        def compute(some: Index) -> Array:
            work.spend(self._cost * some.size)
            # The rows ascend. A single one needs no copy of its parameters for each point.
            own = slice(row[0], row[0] + 1) if row[0] == row[-1] else row[some]
            each = [
                weights @ function(base, (x[some] - shift[:, own]) / scale[:, own], scale[:, own])
                for base, weights, shift, scale in self.stacks
            ]
            return np.sum(each, axis=0)  # type: ignore[no-any-return]

        work.expect(self._cost * x.size)
        return work.in_batches(compute, x.size, _CELLS_AT_ONCE / self.weights.size)

    def _tails(self, row: Index, x: Array) -> tuple[Array, Array]:
        def both(base: Distribution, standard: Array, _: Array) -> Array:
            if not base.symmetric or base is POINT:
                return np.array([base.cdf(standard), base.sf(standard)])
            tail = base.cdf(-np.abs(standard))
            return np.where([standard > 0, standard <= 0], 1 - tail, tail)

        return complementary(*self._total(both, row, x))

    def tails(self, x: Array) -> tuple[Array, Array]:
        below, above = self._tails(np.repeat(np.arange(self.rows), x.shape[1]), x.ravel())
        return below.reshape(x.shape), above.reshape(x.shape)

    def density(self, x: Array) -> Array:
        row = np.repeat(np.arange(self.rows), x.shape[1])
        return self._total(lambda base, standard, scale: base.pdf(standard) / scale, row, x.ravel()).reshape(x.shape)

    def _placed(self, standard: Sequence[Array], row: Index | slice) -> Array:
        """Points given in each stack's standard form, as each component has them in these rows."""
        pairs = zip(self.stacks, standard, strict=True)
        return np.concatenate([stack.shift[:, row] + stack.scale[:, row] * x for stack, x in pairs])

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        """Quantiles with a row per mixture and a column per probability, and their errors, which count as 0."""
        result = np.full((self.rows, target.tail.size), np.nan)
        ends = np.array([stack.base.support for stack in self.stacks])
        if np.isfinite(ends).any(axis=1).all():
            work.expect(Cost.BOTH_TAILS * self._cost * result.size)
            shifts = np.abs(np.concatenate([stack.shift for stack in self.stacks]))
            lower, upper = (without_residue(self._placed(list(side), slice(None)), shifts).T for side in ends.T)
            result = Supports(lower, upper, self.weights).quantiles(target)
        elif self.weights.size >= _MANY_COMPONENTS and target.tail.size >= _MANY_QUANTILES:
            for row in work.each(work.shuffled(self.rows).tolist()):
                with suppress(Refusal):  # Too many separate peaks for a table.
                    result[row] = self._from_table(row, target)
                self._complete(result[row : row + 1], row, target)
        self._complete(result, 0, target)
        return result, np.zeros(result.shape)

    def _complete(self, result: Array, first_row: int, target: Probabilities) -> None:
        """Search for the quantiles that are still nan."""
        row, column = np.nonzero(np.isnan(result))
        if row.size:
            result[row, column] = work.in_batches(
                lambda some: self._solve(self._search(first_row + row[some], target.take(column[some]))),
                row.size,
                _CELLS_AT_ONCE / self._cost / Cost.BOTH_TAILS,
            )

    def _from_table(self, row: int, target: Probabilities) -> Array:
        """One row's quantiles from a table of its cdf, or nan where that leaves fewer than eleven digits."""
        marks: list[Landmark] = []
        for base, _, shifts, scales in self.stacks:
            # Smooth components of about one width and place need only one landmark between them.
            shift, scale = shifts[:, row], scales[:, row]
            octave = 2 ** np.floor(np.log2(scale))
            cell = np.round(shift / octave) + 1j * octave if base.smooth else shift + 1j * scale
            chosen = np.unique(cell, return_index=True)[1]
            work.spend(Cost.SORTED_COMPONENT * cell.size + Cost.LANDMARK * chosen.size)
            marks += [mark.moved(shift[one], scale[one]) for one in chosen for mark in base.landmarks]
        landmarks = distinct(marks)
        if _QUANTILES_PER_LANDMARK * len(landmarks) > target.tail.size:
            return np.full(target.tail.size, np.nan)

        def tails(x: Array) -> tuple[Array, Array, Array]:
            return *self._tails(np.full(x.size, row), x), np.zeros(x.size)

        outer = self._search(np.full(2, row), Probabilities(np.full(2, target.tail.min() / 2), np.array([False, True])))
        lower, upper = self._solve(outer).tolist()
        table = Table(tails, landmarks, (-np.inf, np.inf), (lower, upper), False, 1e-12, 0.0)
        columns = (table.median, lower, upper, table.median, outer.spread[0], 0.0)
        search = Search(np.full(target.tail.size, row), target, *np.outer(columns, np.ones(target.tail.size)))
        root, error = solve(lambda _, x: table.evaluate(x), np.ones(1), search, 1e-13)
        good = error + 64 * EPS * np.abs(root) < 1e-11 * np.maximum(np.abs(root), search.spread)
        return np.where(good, self._onto_atoms(search, root, error), np.nan)

    def _search(self, row: Index, target: Probabilities) -> Search:
        # A mixture's quantile lies among those of its components.
        own = self._placed([standard_quantiles(stack.base, target) for stack in self.stacks], row)
        own = np.clip(own, -1e305, 1e305)
        quartiles = np.array([standard_quantiles(stack.base, QUARTILES) for stack in self.stacks])
        first, median, third = (self._placed(list(each), row) for each in quartiles.T)
        narrowest = np.where(third > first, third - first, np.inf).min(axis=0)
        heaviest = self.weights.argmax()
        return Search(
            row,
            target,
            guess=own[heaviest],
            lower=own.min(axis=0),
            upper=own.max(axis=0),
            center=median[heaviest],
            spread=np.where(narrowest < np.inf, np.maximum(narrowest, 1e-290), 1e-290),
            origin=np.zeros(row.size),
        )

    def _solve(self, search: Search) -> Array:
        return self._onto_atoms(search, *solve(self._evaluate, self.weights, search, rtol=1e-13))

    def _onto_atoms(self, search: Search, root: Array, error: Array) -> Array:
        for stack in self.stacks:
            if stack.base is POINT:
                atom = nearest_within(root, stack.shift[:, search.row], error + 1e-14 * search.spread)
                root = np.where(np.isnan(atom), root, atom)
        return np.where(np.abs(root) < 1e305, root, root * np.inf)
