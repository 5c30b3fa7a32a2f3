"""Weighted subjects at the instants when their scores jump: at an event, and at a visit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.design.joint.hazards import Cells, Hazards
from jmprior.analyses.design.joint.measurements import Measurements
from jmprior.core.arrays import Array, Index, Mask
from jmprior.core.numerics.nodes import sobol
from jmprior.core.trials.cohort import Cohort

SCRAMBLES = 8
_PILOT = 1024


class Instants(NamedTuple):
    """A row per sampled instant. Over one scramble, Σ weight × f estimates a subject's expected sum of f."""

    scramble: Index
    weights: Array
    # The standard normals behind the subject's effects, and those effects.
    normals: Array
    effects: Array
    times: Array
    cells: Index
    # How many measurements of each marker came before, and standard normals for their errors.
    visits: Index
    noise: Array
    # At an event, the chance that it is of each cause. At a visit, no columns.
    causes: Array

    def take(self, which: Index | Mask | slice) -> "Instants":
        return Instants._make(field[which] for field in self)


class Proposal(NamedTuple):
    """Where subjects are drawn from: normals of this center and root, and binary covariates with these shares."""

    center: Array
    root: Array
    shares: Array

    @staticmethod
    def wider_than(cohort: Cohort, scale: float) -> "Proposal":
        size = cohort.root.shape[1]
        return Proposal(np.zeros(size), scale * np.eye(size), (cohort.shares + 0.5) / 2)

    @property
    def dimension(self) -> int:
        return self.center.size + self.shares.size

    def draw(self, cohort: Cohort, uniforms: Array) -> tuple[Array, Array, Array]:
        """Each subject's normals and effects, and the population's density there over the proposal's."""
        standard = special.ndtri(uniforms[:, : self.center.size])
        normals = self.center + standard @ self.root.T
        weights = np.exp((standard**2 - normals**2).sum(axis=1) / 2) * self.root.diagonal().prod()
        ones, shares = uniforms[:, self.center.size : self.dimension] < self.shares, cohort.shares
        weights *= np.where(ones, shares / self.shares, (1 - shares) / (1 - self.shares)).prod(axis=1)
        return normals, cohort.effects(normals @ cohort.root.T, ones), weights


def _widening(cohort: Cohort, amount: float) -> float:
    """A squared score grows in the tails, so they are drawn more often: the less so, the more dimensions there are."""
    return float(np.sqrt(1 + amount / max(cohort.root.shape[1], 2)))


def _chances(hazards: Hazards, cells: Cells, total: Array) -> Array:
    """From the total hazard in each cell, the chance of an event there, were nobody censored within the cell."""
    spent = total * cells.widths
    before = np.pad(spent[:, :-1], ((0, 0), (1, 0))).cumsum(axis=1)
    return np.asarray(np.exp(-before) * -np.expm1(-spent) * hazards.cohort.trial.followed(cells.edges[:-1]))


class Cases(NamedTuple):
    """A first look at the subjects who have an event."""

    proposal: Proposal
    # Each cell's share of the events, and each column's root mean square among them.
    shares: Array
    spreads: Array

    @staticmethod
    def of(hazards: Hazards, cells: Cells, column: int) -> "Cases":
        """The proposal leans toward those who say most about `column`: the subjects in whom it is large."""
        cohort = hazards.cohort
        proposal = Proposal.wider_than(cohort, _widening(cohort, 4.0))
        # A strong association puts rare events far out in a tail. The second round starts from there.
        for seed in range(2):
            normals, effects, weights = proposal.draw(cohort, sobol(max(proposal.dimension, 1), _PILOT, seed))
            columns = cohort.columns(effects, cells.middles)
            chances = weights[:, None] * _chances(hazards, cells, hazards.at(columns).sum(axis=0))
            chances /= chances.sum()
            # BLAS would split so long a sum among its threads, and the last digits would depend on their number.
            spreads = np.sqrt(np.einsum("sc,scj->j", chances, columns**2))
            weights = (chances * (4 + (columns[:, :, column] / (spreads[column] or 1.0)) ** 2)).sum(axis=1)
            center = (weights := weights / weights.sum()) @ normals
            variances, axes = np.linalg.eigh(((normals - center).T * weights) @ (normals - center))
            # No narrower than the population in any direction, or the weights could have no variance.
            root = np.linalg.cholesky((axes * np.maximum(variances, 1.0)) @ axes.T)
            proposal = proposal._replace(center=center, root=_widening(cohort, 2.0) * root)
        return Cases(proposal, chances.sum(axis=0), spreads)


def at_events(hazards: Hazards, cells: Cells, cases: Cases, measurements: Measurements, count: int) -> Instants:
    """Every subject is given an event, and is weighted by the chance that the trial sees one."""
    cohort, proposal, rows = hazards.cohort, cases.proposal, np.arange(count)
    # Each cell's baseline is a parameter, so even a cell with few events needs enough of the sample.
    favor = np.clip(1 / (2 * cases.shares.size * cases.shares), 1.0, 1e12)

    def sample(scramble: int) -> Instants:
        uniforms = sobol(1 + proposal.dimension + 2 * measurements.markers, count, scramble)
        normals, effects, weights = proposal.draw(cohort, uniforms[:, 1:])
        each = hazards.over(effects, cells.middles)
        chances = _chances(hazards, cells, each.sum(axis=0)) * favor
        reached = chances.cumsum(axis=1)
        target = uniforms[:, 0] * reached[:, -1]
        cell = (reached < target[:, None]).sum(axis=1)
        within = np.clip(1 - (reached[rows, cell] - target) / chances[rows, cell], 0.0, 1.0)
        hazard, start, width = each[:, rows, cell].sum(axis=0), cells.edges[cell], cells.widths[cell]
        times = start + np.minimum(-np.log1p(within * np.expm1(-hazard * width)) / hazard, width)
        weights *= reached[:, -1] / favor[cell] * cohort.trial.followed(times) / cohort.trial.followed(start) / count
        visits = measurements.times.searchsorted(times, side="right")
        noise, causes = _noise(uniforms[:, 1 + proposal.dimension :], 2), (each[:, rows, cell] / hazard).T
        return Instants(np.full(count, scramble), weights, normals, effects, times, cell, visits, noise, causes)

    return _of_all_scrambles(sample)


def at_visits(hazards: Hazards, cells: Cells, measurements: Measurements, count: int) -> Instants:
    """Every subject is taken at one visit, and is weighted by the chance of attending it."""
    cohort = hazards.cohort
    proposal = Proposal.wider_than(cohort, _widening(cohort, 1.5))
    # The first visits say most about the random effects, and all say as much as any other about the residual SD.
    early, followed = 1 / np.arange(1.0, measurements.times.size + 1), cohort.trial.followed(measurements.times)
    chances = followed * (early / early.sum() + 1 / early.size)
    chances /= chances.sum()

    def sample(scramble: int) -> Instants:
        uniforms = sobol(1 + proposal.dimension + 3 * measurements.markers, count, SCRAMBLES + scramble)
        normals, effects, weights = proposal.draw(cohort, uniforms[:, 1:])
        visits = chances.cumsum()[:-1].searchsorted(uniforms[:, 0])
        times = measurements.times[visits]
        spent = hazards.over(effects, cells.middles).sum(axis=0) * cells.lived(times)
        weights *= np.exp(-spent.sum(axis=1)) * followed[visits] / chances[visits] / count
        cell, causes = cells.edges[1:-1].searchsorted(times * (1 - 1e-9)), np.zeros((count, 0))
        noise = _noise(uniforms[:, 1 + proposal.dimension :], 3)
        return Instants(np.full(count, scramble), weights, normals, effects, times, cell, visits, noise, causes)

    return _of_all_scrambles(sample)


def _noise(uniforms: Array, each: int) -> Array:
    """Three normals for each marker, as `Measurements` takes them. Without a new visit, the last is 0."""
    normals = special.ndtri(uniforms).reshape(len(uniforms), uniforms.shape[1] // each, each)
    return np.pad(normals, ((0, 0), (0, 0), (0, 3 - each)))


def _of_all_scrambles(sample: Callable[[int], Instants]) -> Instants:
    """In order of time, so that neighbors have lived through the same cells and visits."""
    instants = Instants._make(map(np.concatenate, zip(*map(sample, range(SCRAMBLES)), strict=True)))
    kept = np.flatnonzero(instants.weights > 1e-30 * np.nansum(instants.weights))
    return instants.take(kept[instants.times[kept].argsort(kind="stable")])
