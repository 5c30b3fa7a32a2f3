"""Mixtures whose components have closed forms, with a shift and a scale that differ from row to row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.solver import Parts, Probabilities, Search, solve
from jmprior.core.distributions.symmetric import POINT

_CELLS_AT_ONCE = 200_000
_WORK_PER_CALL = 1500
QUARTILES = Probabilities(np.array([0.25, 0.5, 0.25]), np.array([False, False, True]))


def standard_quantiles(base: Distribution, target: Probabilities) -> Array:
    if base.symmetric:
        quantiles = base.ppf(target.tail)
        np.putmask(quantiles, target.upper, -quantiles)
        return quantiles
    return np.where(target.upper, base.isf(target.tail), base.ppf(target.tail))


def complementary(below: Array, above: Array) -> tuple[Array, Array]:
    """Two tails that were summed over components, with the larger made 1 minus the smaller, so that none exceeds 1."""
    return np.where(below > above, 1 - above, below), np.where(below > above, above, 1 - below)


class Block(NamedTuple):
    """The components of one family: `shift` and `scale` have a row per component and a column per mixture."""

    base: Distribution
    weights: Array
    shift: Array
    scale: Array


class Blend:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.weights = np.concatenate([block.weights for block in blocks])
        self.rows = blocks[0].shift.shape[1]

    @staticmethod
    def merging(blocks: Sequence[Block]) -> "Blend":
        """Join the blocks of each family, so that it is evaluated in one call."""
        families: dict[Distribution, list[Block]] = {}
        for block in blocks:
            families.setdefault(block.base, []).append(block)
        return Blend(
            [
                Block(base, *(np.concatenate(column) for column in zip(*(block[1:] for block in same), strict=True)))
                for base, same in families.items()
            ]
        )

    def _parts(self, row: Index, x: Array) -> Parts:
        work.spend(2 * self.weights.size * x.size + _WORK_PER_CALL * len(self.blocks))
        parts = []
        for base, _, shift, scale in self.blocks:
            standard = (x - shift[:, row]) / scale[:, row]
            parts.append((base.logcdf(standard), base.logsf(standard), base.logpdf(standard) - np.log(scale[:, row])))
        return Parts(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def _chunks(self, size: int) -> list[Index]:
        step = max(1, _CELLS_AT_ONCE // self.weights.size)
        return np.split(np.arange(size), range(step, size, step))

    def _mixed(self, x: Array) -> Array:
        """Both tails and the density at x, which has a row per mixture."""
        row, flat = np.repeat(np.arange(self.rows), x.shape[1]), x.ravel()
        work.expect(2 * self.weights.size * flat.size)
        chunks = [self.weights @ np.exp(self._parts(row[chunk], flat[chunk])[:3]) for chunk in self._chunks(flat.size)]
        return np.concatenate(chunks, axis=1).reshape(3, *x.shape)

    def tails(self, x: Array) -> tuple[Array, Array]:
        below, above, _ = self._mixed(x)
        return complementary(below, above)

    def density(self, x: Array) -> Array:
        return self._mixed(x)[2]  # type: ignore[no-any-return]

    def quantiles(self, target: Probabilities) -> Array:
        count = target.tail.size
        work.expect(8 * self.weights.size * self.rows * count)
        own = [standard_quantiles(block.base, target) for block in self.blocks]
        quartiles = [standard_quantiles(block.base, QUARTILES) for block in self.blocks]
        chunks = [
            self._solve(chunk // count, chunk % count, target, own, quartiles)
            for chunk in self._chunks(self.rows * count)
        ]
        return np.concatenate(chunks).reshape(self.rows, count)

    def _solve(
        self, row: Index, which: Index, target: Probabilities, own: list[Array], quartiles: list[Array]
    ) -> Array:
        def stacked(standard: Sequence[Array]) -> Array:
            pairs = zip(self.blocks, standard, strict=True)
            return np.concatenate([block.shift[:, row] + block.scale[:, row] * x for block, x in pairs])

        # A mixture's quantile lies among those of its components.
        candidates = np.clip(stacked([x[which] for x in own]), -1e305, 1e305)
        first, median, third = (stacked([x[place] for x in quartiles]) for place in range(3))
        narrowest = np.where(third > first, third - first, np.inf).min(axis=0)
        heaviest = self.weights.argmax()
        search = Search(
            row,
            Probabilities(target.tail[which], target.upper[which]),
            guess=candidates[heaviest],
            lower=candidates.min(axis=0),
            upper=candidates.max(axis=0),
            center=median[heaviest],
            spread=np.where(narrowest < np.inf, np.maximum(narrowest, 1e-290), 1e-290),
            origin=np.zeros(row.size),
        )
        root, error = solve(self._parts, self.weights, search, rtol=1e-13)
        for block in self.blocks:
            if block.base is POINT:
                atoms = block.shift[:, row]
                nearest = atoms[np.abs(atoms - root).argmin(axis=0), np.arange(row.size)]
                root = np.where(np.abs(nearest - root) <= error + 1e-14 * search.spread, nearest, root)
        return np.where(np.abs(root) < 1e305, root, root * np.inf)
