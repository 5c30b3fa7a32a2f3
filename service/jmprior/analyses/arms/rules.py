"""Rules for averaging over a population and integrating over time. Each resolution is finer than the one before."""

from typing import NamedTuple

import numpy as np

from jmprior.analyses.arms.treatment import Arms, LogRatios
from jmprior.core.arrays import Array, log_sum, slices
from jmprior.core.numerics.nodes import ball_volume, split_normal_nodes
from jmprior.core.trials.cohort import UNTREATED, Subjects
from jmprior.core.trials.logrank import LogRank
from jmprior.core.trials.survival import TimeGrid, log_baselines_from_totals, log_totals, require_reachable

_CELLS = 64
_CELLS_AT_ONCE = 200_000


class Resolution(NamedTuple):
    number: int
    # The step between subjects in SDs, if they were evenly spaced, and the Gauss nodes in each cell of time.
    step: float
    order: int

    @property
    def radius(self) -> float:
        return 6 + 0.75 * self.number


RESOLUTIONS = [
    Resolution(number, *each)
    for number, each in enumerate([(0.6, 2), (0.42, 3), (0.3, 4), (0.2, 3), (0.13, 4), (0.09, 3), (0.06, 4)])
]


class Marginal(NamedTuple):
    """`error` bounds that of the survivals and of the log hazard ratios. A ratio that was not found is nan."""

    survival_control: Array
    survival_treated: Array
    hazard_ratio: Array
    baseline: float
    log_rank: LogRank
    error: float = 0.0
    drift_error: float = 0.0

    @staticmethod
    def of(at: Array, log_survivals: Array, log_densities: Array, log_baseline: float, log_rank: LogRank) -> "Marginal":
        """From the logs of S = E exp(−H) and of E[h exp(−H)], by arm and time. Their ratio is an arm's hazard."""
        control, treated = np.where(at > 0, np.exp(np.minimum(log_survivals, 0.0)), 1.0)
        hazards = log_densities - log_survivals
        # Where the survivors are too few for a double, their logs have lost the digits that hold the hazard.
        ratio = np.where(log_survivals.min(axis=0) > -1e8, np.exp(hazards[1] - hazards[0]), np.nan)
        return Marginal(control, treated, ratio, float(np.exp(log_baseline)), log_rank)


class _Sample:
    """Subjects on a grid of time. They are taken some at a time, so that memory does not grow with their number."""

    def __init__(self, arms: Arms, subjects: Subjects, grid: TimeGrid, at: Array) -> None:
        self.arms, self.subjects, self.grid, self.at = arms, subjects, grid, at
        self.in_arms = [LogRatios(arms, np.append(grid.nodes, at), shifts) for shifts in arms.both]
        self.cost = sum(each.cost(1, len(subjects.weights)) for each in self.in_arms)

    def follow(self, coefficients: Array, log_baseline: float) -> tuple[Array, Array, Array]:
        """By arm: the share with an event at each edge of the grid, and the log survival and log density at `at`."""
        (effects, weights), grid = self.subjects, self.grid
        places, shares = grid.edges.searchsorted(self.at), np.zeros((2, grid.edges.size))
        log_survivals, log_densities = np.full((2, 2, self.at.size), -np.inf)
        for arm, log_ratios in enumerate(self.in_arms):
            for part in _parts(log_ratios, weights):
                log_hazards = log_ratios(coefficients[None], effects[part])[0] + log_baseline
                cumulative = grid.cumulative(log_hazards)
                shares[arm] -= np.expm1(-cumulative) @ weights[part]
                alive = np.log(weights[part]) - cumulative[places]
                log_survivals[arm] = np.logaddexp(log_survivals[arm], log_sum(alive.T))
                failing = alive + log_hazards[grid.nodes.size :]
                log_densities[arm] = np.logaddexp(log_densities[arm], log_sum(failing.T))
        return shares, log_survivals, log_densities


class _Baseline:
    def __init__(self, arms: Arms, subjects: Subjects, grid: TimeGrid) -> None:
        self.subjects, self.grid = subjects, grid.until(arms.trial.median_time)
        self.log_ratios = LogRatios(arms, self.grid.nodes.ravel(), UNTREATED)
        self.cost = self.log_ratios.cost(1, len(subjects.weights))

    def log_rate(self, coefficients: Array) -> float:
        effects, weights = self.subjects
        parts = (self.log_ratios(coefficients[None], effects[part]) for part in _parts(self.log_ratios, weights))
        totals = np.hstack([log_totals(part, self.grid) for part in parts])
        log_rate = float(log_baselines_from_totals(totals, weights)[0])
        require_reachable(log_rate, float(self.grid.edges[-1]))
        return log_rate


class SharedRule:
    """One set of subjects serves all times."""

    def __init__(self, arms: Arms, root: Array, at: Array, resolution: Resolution) -> None:
        cohort, trial, dimension = arms.cohort, arms.trial, root.shape[1]
        (number, step, order), radius = resolution, resolution.radius
        count = min(ball_volume(dimension, radius) / step**dimension, 4096 * 3**number)
        count = max(count, 256 * 2**number) if arms.kinks else count
        count = 1024 * 2**number if cohort.jumps else count
        subjects = cohort.subjects(count, radius, number, root, crowded=number > 2 and dimension <= 3)
        grid = TimeGrid.of(cohort, _CELLS, order, at)
        # The test takes its own times, so that a design does not depend on the times that were asked for.
        self._test_times = TimeGrid.of(cohort, _CELLS, order).until(trial.duration).edges
        self._baseline = _Baseline(arms, subjects, grid)
        self._sample = _Sample(arms, subjects, grid.until(at.max(initial=trial.duration)), at)
        self.cost = self._baseline.cost + self._sample.cost

    def apply(self, coefficients: Array) -> Marginal:
        sample, log_baseline = self._sample, self._baseline.log_rate(coefficients)
        shares, *logs = sample.follow(coefficients, log_baseline)
        control, treated = shares[:, sample.grid.edges.searchsorted(self._test_times)]
        log_rank = LogRank.of(sample.arms.trial, self._test_times, control, treated)
        return Marginal.of(sample.at, logs[0], logs[1], log_baseline, log_rank)


class SplitRule:
    """Each time has subjects of its own, who are placed around the kinks that a link has at that time.

    A shared rule would need far more subjects for the same digits. The log-rank test is only passed on.
    """

    def __init__(self, arms: Arms, root: Array, at: Array, log_rank: LogRank, resolution: Resolution) -> None:
        def until(time: float) -> tuple[Subjects, TimeGrid]:
            nodes = split_normal_nodes(*_cuts(arms, root, time), resolution.step, resolution.radius, resolution.number)
            grid = TimeGrid.of(arms.cohort, 10 + 3 * resolution.number, 3, np.array([time]))
            return arms.cohort.subjects_at(*nodes, root), grid.until(time)

        self._at, self._log_rank = at, log_rank
        self._baseline = _Baseline(arms, *until(arms.trial.median_time))
        self._samples = [_Sample(arms, *until(time), np.array([time])) for time in at]
        self.cost = self._baseline.cost + sum(sample.cost for sample in self._samples)

    def apply(self, coefficients: Array) -> Marginal:
        log_baseline = self._baseline.log_rate(coefficients)
        logs = np.concatenate([sample.follow(coefficients, log_baseline)[1:] for sample in self._samples], axis=-1)
        return Marginal.of(self._at, logs[0], logs[1], log_baseline, self._log_rank)


def _cuts(arms: Arms, root: Array, time: float) -> tuple[Array, Array]:
    """The direction in which the first feature with kinks grows, and where along it either arm meets a kink."""
    first = arms.model.terms[next(iter(arms.kinks))]
    place, direction, cuts = arms.cohort.markers.index(first.marker), np.eye(root.shape[1])[0], []
    for index, levels in arms.kinks.items():
        mean, added, loadings = arms.cohort.feature(index, np.array([time]), arms.shifts)
        spread = loadings[:, 0] @ root[2 * place : 2 * place + 2]
        if arms.model.terms[index].quantity == first.quantity and (sd := np.linalg.norm(spread)):
            direction = spread / sd
            cuts += [(level - center) / sd for level in levels for center in (mean[0], mean[0] + added[0])]
    return direction, np.array(cuts)


def _parts(log_ratios: LogRatios, weights: Array) -> list[slice]:
    return slices(weights.size, max(_CELLS_AT_ONCE // log_ratios.times.size, 1))
