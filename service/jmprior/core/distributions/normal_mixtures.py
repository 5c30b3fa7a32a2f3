"""Sums that are mixtures of normals, with the same weights in every row. A component with no spread is a point mass."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask, significant
from jmprior.core.distributions.closed_form import ClosedForm, Stack
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.numerics.roots import Probabilities


class NormalMixtures:
    """Implements `Sums`. `shifts` and `scales` have a row per component and a column per sum."""

    def __init__(self, weights: Array, shifts: Array, scales: Array) -> None:
        work.spend(work.Cost.CELL * 4 * shifts.size)
        self._weights, self._shifts, self._scales, self.size = weights, shifts, scales, shifts.shape[1]
        self._groups: list[tuple[Index, ClosedForm]] = []
        alike: dict[bytes, list[int]] = defaultdict(list)
        for row, pattern in enumerate((scales == 0).T):
            alike[pattern.tobytes()].append(row)
        for rows in map(np.array, alike.values()):
            points = scales[:, rows[0]] == 0
            stacks = [
                Stack(base, weights[own], shifts[np.ix_(own, rows)], scales[np.ix_(own, rows)] + (base is POINT))
                for base, own in ((NORMAL, ~points), (POINT, points))
                if own.any()
            ]
            self._groups.append((rows, ClosedForm(stacks)))

    def _gather(self, compute: Callable[[Index, ClosedForm], tuple[Array, ...]]) -> Array:
        parts = np.concatenate([compute(rows, form) for rows, form in self._groups], axis=1)
        return parts[:, np.concatenate([rows for rows, _ in self._groups]).argsort()]

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        quantiles, errors = self._gather(lambda _, form: form.quantiles(target))
        return quantiles, errors

    def with_errors(self, target: Probabilities) -> tuple[Array, Array]:
        return self.quantiles(target)

    def tails(self, x: Array) -> tuple[Array, Array]:
        below, above = self._gather(lambda rows, form: form.tails(x[rows]))
        return below, above

    def density(self, x: Array) -> Array:
        return self._gather(lambda rows, form: (form.density(x[rows]),))[0]  # type: ignore[no-any-return]

    def moments(self) -> tuple[Array, Array, Array]:
        mean = self._weights @ self._shifts
        sd = np.sqrt(self._weights @ (self._scales**2 + (self._shifts - mean) ** 2))
        return mean, sd, np.logaddexp.reduce(np.log(self._weights)[:, None] + self._shifts + self._scales**2 / 2)

    def supports(self) -> Array:
        return np.where(self.discrete, [self._shifts.min(axis=0), self._shifts.max(axis=0)], [[-np.inf], [np.inf]])

    def atoms(self, row: int, most: int) -> dict[float, float] | None:
        atoms: dict[float, float] = defaultdict(float)
        for component in np.flatnonzero(self._scales[:, row] == 0):
            atoms[significant(self._shifts[component, row], 12)] += float(self._weights[component])
        return dict(atoms) if len(atoms) <= most else None

    @property
    def numerical(self) -> Mask:
        return np.zeros(self.size, dtype=bool)

    @property
    def has_atoms(self) -> Mask:
        return (self._scales == 0).any(axis=0)  # type: ignore[no-any-return]

    @property
    def discrete(self) -> Mask:
        return (self._scales == 0).all(axis=0)  # type: ignore[no-any-return]


class IntegratedMixtures(NormalMixtures):
    """The mean of several rules for one integral. `rules` has a row of weights for each, and they sum to 1 in all."""

    def __init__(self, rules: Array, shifts: Array, scales: Array) -> None:
        super().__init__(rules.sum(axis=0), shifts, scales)
        self._rules = [NormalMixtures(own[own > 0] / own.sum(), shifts[own > 0], scales[own > 0]) for own in rules]

    def tail_errors(self, x: Array) -> Array:
        """A bound on the error of each P(sum ≤ x): four standard errors of the rules' mean, and what all leave out."""
        below = np.array([rule.tails(x)[0] for rule in self._rules])
        return 4 * below.std(axis=0, ddof=1) / np.sqrt(len(below)) + 1e-8  # type: ignore[no-any-return]

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        quantiles = super().quantiles(target)[0]
        density = self.density(quantiles)
        return quantiles, np.where(density > 0, self.tail_errors(quantiles) / density, 0.0)

    @property
    def numerical(self) -> Mask:
        return ~self.discrete
