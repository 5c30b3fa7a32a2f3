"""Coefficients that fall into independent blocks: single coefficients of any distribution, and joint normals or ts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, without_residue
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.protocol import PRIOR
from jmprior.core.distributions.base import Distribution, standard_quantiles
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import CAUCHY, NORMAL, POINT, StudentT, student_t
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Probabilities

# The families that are closed under addition, in standard form.
_STABLE: dict[Distribution, Mixture] = {NORMAL: Mixture.of(NORMAL), CAUCHY: Mixture.of(CAUCHY)}


class SingleBlock(NamedTuple):
    columns: tuple[int]
    distribution: Mixture

    def project(self, differences: Array) -> tuple[Sequence[Array], Summand | None]:
        """The block's share of each row's sum: constants, and a random part."""
        (base, shift, scale, _), weight = self.distribution.components[0], differences[:, self.columns[0]]
        if len(self.distribution.components) > 1 or not (base is POINT or base in _STABLE):
            return (), Summand(self.distribution, weight)
        return (shift * weight,), None if base is POINT else Summand(_STABLE[base], np.abs(scale * weight))

    def marginal(self, position: int) -> Mixture:
        return self.distribution

    def elliptical(self) -> Elliptical | None:
        (base, shift, scale, _), *others = self.distribution.components
        if others or not (base in (NORMAL, POINT) or isinstance(base, StudentT)):
            return None
        df = base.df if isinstance(base, StudentT) else math.inf
        return Elliptical(df, np.array([shift]), np.array([[0.0 if base is POINT else scale]]))

    def log_density(self, values: Array, positions: Sequence[int]) -> Array:
        return self.distribution.log_density(values[0])

    def score(self, values: Array, positions: Sequence[int], steps: Array) -> Array:
        after, before = (self.distribution.log_density(values[0] + side * steps[0]) for side in (1, -1))
        return (after - before)[None] / (2 * steps[:, None])

    def from_uniforms(self, uniforms: Array) -> Array:
        """The first uniform gives the quantile, and the second picks the component."""
        components, (level, pick) = self.distribution.components, uniforms[0].T
        chosen = np.cumsum([component.weight for component in components[:-1]]).searchsorted(pick)
        values = np.empty(level.size)
        for place, component in enumerate(components):
            if (own := chosen == place).any():
                standard = standard_quantiles(component.base, Probabilities.of(level[own]))
                values[own] = np.clip(component.placed(standard), *component.support)
        return values[:, None]


class JointBlock(NamedTuple):
    columns: Sequence[int]
    joint: Elliptical

    def project(self, differences: Array) -> tuple[Sequence[Array], Summand]:
        weights, family = differences[:, self.columns], student_t(self.joint.df)
        spread = np.hypot.reduce(weights @ self.joint.root, axis=1, initial=0.0)
        spread = without_residue(spread, 4 * np.abs(weights) @ self.joint.scales)
        return [*(weights * self.joint.location).T], Summand(_STABLE.get(family) or Mixture.of(family), spread)

    def marginal(self, position: int) -> Mixture:
        return self.joint.marginal(position)

    def elliptical(self) -> Elliptical:
        return self.joint

    def log_density(self, values: Array, positions: Sequence[int]) -> Array:
        work.spend(work.Cost.DRAW_PRODUCT * values.size * len(values) + work.Cost.CELL * values.size)
        return self.joint.members(positions).log_density(values)

    def score(self, values: Array, positions: Sequence[int], steps: Array) -> Array:
        work.spend(2 * work.Cost.DRAW_PRODUCT * values.size * len(values) + work.Cost.CELL * values.size)
        return self.joint.members(positions).score(values)

    def from_uniforms(self, uniforms: Array) -> Array:
        df, location, root = self.joint
        spread = special.ndtri(uniforms[:, :, 0].T) @ root.T
        if df < math.inf:  # One chi-square scales all members, which is what ties a joint t together.
            spread /= np.sqrt(special.gammaincinv(df / 2, uniforms[0, :, 1:]) / (df / 2))
        return location + spread


Block = SingleBlock | JointBlock


class IndependentBlocks:
    """Implements `Priors`. In `project`, a column that is in no block has a coefficient of zero."""

    source = PRIOR

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._blocks = list(blocks)
        self._block_of = {column: block for block in self._blocks for column in block.columns}

    def project(self, differences: Array) -> WeightedSums:
        shifts: list[Array] = []
        summands: list[Summand] = []
        for block in self._blocks:
            constants, summand = block.project(differences)
            shifts += constants
            summands += [summand] if summand else ()
        if len(summands) > 1:
            summands = _with_stable_parts_added(summands)
        if len(shifts) > 1:
            shifts = [without_residue(np.sum(shifts, axis=0), np.abs(shifts).sum(axis=0))]
        return WeightedSums(shifts[0] if shifts else np.zeros(len(differences)), summands)

    def predictive(self, differences: Array, errors: Array) -> WeightedSums:
        error = SingleBlock((differences.shape[1],), _STABLE[NORMAL])
        return IndependentBlocks([*self._blocks, error]).project(np.column_stack([differences, errors]))

    def _members(self, columns: Sequence[int]) -> Iterator[tuple[Block, list[int], list[int]]]:
        """Each block that holds any of the columns, with those columns and their positions in it."""
        wanted = set(columns)
        for block in self._blocks:
            if own := [column for column in block.columns if column in wanted]:
                yield block, own, [block.columns.index(column) for column in own]

    def log_density(self, values: Array, columns: Sequence[int]) -> Array:
        parts = (block.log_density(values[own], positions) for block, own, positions in self._members(columns))
        return sum(parts, np.zeros(values.shape[1]))

    def score(self, values: Array, columns: Sequence[int], steps: Array) -> Array:
        result = np.zeros(values.shape)
        for block, own, positions in self._members(columns):
            result[own] = block.score(values[own], positions, steps[own])
        return result

    def marginal(self, column: int) -> Mixture:
        block = self._block_of[column]
        return block.marginal(block.columns.index(column))

    def typical(self, column: int) -> float:
        return self.marginal(column).median

    def elliptical(self, columns: Sequence[int]) -> Elliptical | None:
        location, roots, dfs = np.zeros(len(columns)), [np.zeros((len(columns), 0))], []
        for block in self._blocks:
            if not (places := [place for place, column in enumerate(columns) if column in block.columns]):
                continue
            if (joint := block.elliptical()) is None:
                return None
            own = [block.columns.index(columns[place]) for place in places]
            roots.append(np.zeros((len(columns), joint.root.shape[1])))
            location[places], roots[-1][places] = joint.location[own], joint.root[own]
            dfs += [joint.df] if joint.root.any() else []
        # Independent normals are a joint normal, but independent ts are no joint t.
        df = min(dfs, default=math.inf)
        return Elliptical(df, location, np.hstack(roots)) if df == math.inf or len(dfs) == 1 else None

    def sample(self, count: int, seed: int) -> Array:
        """Each coefficient has its own stream, so a larger count or another's prior leaves its draws as they were."""
        work.expect(work.Cost.DRAW * count * len(self._block_of))
        return self.from_uniforms(np.array([_uniforms(seed, column, count) for column in range(len(self._block_of))]))

    def from_uniforms(self, uniforms: Array) -> Array:
        work.spend(work.Cost.DRAW * uniforms[..., 0].size)
        values = np.empty((uniforms.shape[1], len(self._block_of)))
        for block in self._blocks:
            values[:, block.columns] = block.from_uniforms(uniforms[list(block.columns)])
        return values


class PartialBlocks(IndependentBlocks):
    """Priors for only some columns. `missing` has the refusal for a question that needs any other."""

    def __init__(self, blocks: Iterable[Block], missing: Mapping[int, Refusal]) -> None:
        super().__init__(blocks)
        self._missing = missing

    def _require(self, columns: Iterable[int]) -> None:
        for column in sorted(self._missing.keys() & columns):
            raise self._missing[column]

    def project(self, differences: Array) -> WeightedSums:
        self._require(np.flatnonzero(differences.any(axis=0)).tolist())
        return super().project(differences)

    def predictive(self, differences: Array, errors: Array) -> WeightedSums:
        self._require(np.flatnonzero(differences.any(axis=0)).tolist())
        return super().predictive(differences, errors)

    def _members(self, columns: Sequence[int]) -> Iterator[tuple[Block, list[int], list[int]]]:
        self._require(columns)
        return super()._members(columns)

    def marginal(self, column: int) -> Mixture:
        self._require([column])
        return super().marginal(column)

    def elliptical(self, columns: Sequence[int]) -> Elliptical | None:
        self._require(columns)
        return super().elliptical(columns)


def _with_stable_parts_added(summands: Sequence[Summand]) -> list[Summand]:
    """Normal parts add up to one normal, and Cauchy parts to one Cauchy, before any other work."""
    added = []
    for standard, add in ((_STABLE[NORMAL], np.hypot), (_STABLE[CAUCHY], np.add)):
        if scales := [weight for prior, weight in summands if prior is standard]:
            added.append(Summand(standard, add.reduce(scales)))
    return added + [summand for summand in summands if summand.prior not in _STABLE.values()]


def _uniforms(seed: int, stream: int, count: int) -> Array:
    """Two columns, strictly between 0 and 1. PCG64's raw stream is the same in every version of numpy."""
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(stream,))).random_raw((count, 2))
    return ((bits >> np.uint64(12)) + 0.5) * 2.0**-52
