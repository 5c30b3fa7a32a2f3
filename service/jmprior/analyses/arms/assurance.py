"""The log-rank test's power averaged over the priors, with the subjects and the control arm's median held."""

import math
from typing import NamedTuple

import numpy as np

from jmprior.analyses.arms.treatment import Arms, LogRatios
from jmprior.core import work
from jmprior.core.arrays import Array, slices
from jmprior.core.coefficients.protocol import Priors
from jmprior.core.numerics.nodes import ball_volume, sobol
from jmprior.core.trials.logrank import LogRank
from jmprior.core.trials.survival import TimeGrid, log_baselines

TOLERANCE = 0.003
# Independent scramblings of the draws and of the subjects. Their spread gives the standard error.
_REPLICATES = 8
_FIRST_DRAWS, _MOST_DRAWS = 32, 2048
# Once this much work is done, a few seconds' worth, the draws are not doubled again.
_ENOUGH_WORK = 60_000_000
# The more that a draw spreads the subjects' log hazards, the closer the subjects must stand. Each tier has the largest
# SD that it takes, the step between subjects in SDs, and the most subjects, which binds beyond two dimensions.
_TIERS = [(3.0, 0.72, 256), (6.0, 0.38, 1024), (math.inf, 0.2, 2048)]
_RADIUS = 5.0
# With steps, the arms differ only in the few subjects whom treatment keeps from a step, so many more are needed.
_SUBJECTS_FOR_STEPS = 2048
# A draw whose log hazard ratios go beyond this is scaled back, which keeps their digits and leaves its power as it is.
_LARGEST_LOG_RATIO = 1e8
_CELLS_AT_ONCE = 200_000


class PlannedTest(NamedTuple):
    """Trials of these numbers of subjects, which succeed if sign × the statistic passes a one-sided test."""

    subjects: Array
    sign: int
    significance: float


def assurance(arms: Arms, priors: Priors, medians: Array, test: PlannedTest, power: Array) -> tuple[Array, Array]:
    """The assurance at each size, and its error: three standard errors, and the bias that is seen at the medians.

    The average is over scrambled Sobol points with fixed seeds, which are doubled until the error is small.
    """
    uncertain = [column for column in range(medians.size) if np.ptp(priors.marginal(column).support) > 0]
    if not uncertain or not test.subjects.size:
        return power, np.zeros(power.size)
    trials = _Trials(arms, test)
    bias = np.abs(trials.powers(medians[None], 0, finest=True) - power)
    totals, done, size = np.zeros((_REPLICATES, power.size)), 0, _FIRST_DRAWS
    while True:
        draws = _draws(priors, medians.size, uncertain, done, size)
        for replicate in work.each(range(_REPLICATES)):
            totals[replicate] += trials.powers(draws[replicate], size + replicate)
        means = totals / size
        # The last term allows for a part of the prior so light that no point has fallen in it yet.
        noise = 3 * means.std(axis=0, ddof=1) / math.sqrt(_REPLICATES) + 0.25 / (size * _REPLICATES)
        if noise.max() <= TOLERANCE or size == _MOST_DRAWS or trials.work > _ENOUGH_WORK:
            return means.mean(axis=0), noise + bias
        done, size = size, 2 * size


def _draws(priors: Priors, columns: int, uncertain: list[int], first: int, end: int) -> Array:
    """By replicate, draw and column. Quantiles take the sequence's first dimensions, which are the most even."""
    points = np.vstack([sobol(2 * len(uncertain), end, seed)[first:] for seed in range(_REPLICATES)]).T
    uniforms = np.full((columns, points.shape[1], 2), 0.5)
    uniforms[uncertain] = np.stack(np.split(points, 2), axis=-1)
    # A joint t takes its scale from its first member, which may be a constant.
    uniforms[np.setdiff1d(np.arange(columns), uncertain), :, 1] = points[-1]
    return np.clip(priors.from_uniforms(uniforms), -1e100, 1e100).reshape(_REPLICATES, -1, columns)


class _Trials:
    """Power under many sets of coefficients at once, on a grid of time that is coarse but good to about 0.001."""

    def __init__(self, arms: Arms, test: PlannedTest) -> None:
        self.cohort, self.test, self.work = arms.cohort, test, 0.0
        trial, model = arms.trial, arms.model
        # One node in each cell will do, unless the cells must stretch to a far median or the hazard bends with time.
        grid = TimeGrid.of(
            arms.cohort, 20, 2 if model.varies_over_time or trial.median_time > 3 * trial.duration else 1
        )
        self.whole, self.grid = grid, grid.until(trial.duration)
        self.control, self.treated = (
            LogRatios(arms, own.nodes.ravel(), shifts) for own, shifts in zip((grid, self.grid), arms.both, strict=True)
        )
        # A few subjects at a few times show how widely a draw spreads the hazards.
        effects, self.scout_weights = arms.cohort.subjects(64, 3.5, 0)
        times = min(trial.duration, 2 * trial.median_time) * np.array([0.1, 0.5, 1.0])
        control = arms.cohort.columns(effects, np.append(times, trial.median_time / 2))
        self.scouts = np.hstack([control, arms.cohort.columns(effects, times, arms.shifts)])

    def powers(self, draws: Array, seed: int, finest: bool = False) -> Array:
        """The sum of the draws' powers. `finest` leaves only the error of the grid of time."""
        logs = self.scouts @ draws.T
        draws = draws / np.maximum(np.abs(logs).max(axis=(0, 1)) / _LARGEST_LOG_RATIO, 1.0)[:, None]
        deviations = logs - np.tensordot(self.scout_weights, logs, 1)
        spreads = np.sqrt(np.tensordot(self.scout_weights, deviations**2, 1).max(axis=0))
        tiers = np.searchsorted([tier[0] for tier in _TIERS[:-1]], np.full(1, np.inf) if finest else spreads)
        total, dimension = np.zeros(self.test.subjects.size), self.cohort.root.shape[1]
        for tier in np.unique(tiers):
            _, step, most = _TIERS[tier]
            count = min(ball_volume(dimension, _RADIUS) / step**dimension, most)
            if self.cohort.jumps:
                count = _SUBJECTS_FOR_STEPS * (8 if finest else 1)
            effects, weights = self.cohort.subjects(count, _RADIUS, seed)
            own = draws[tiers == tier]
            at_once = max(_CELLS_AT_ONCE // (self.control.times.size * weights.size), 16)
            for part in slices(len(own), at_once):
                total += self._log_ranks(own[part], effects, weights).power(*self.test).sum(axis=0)
        work.spend(cost := work.Cost.PLAIN_CDF * len(draws) * total.size)
        self.work += cost
        return total

    def _log_ranks(self, draws: Array, effects: Array, weights: Array) -> LogRank:
        both = [log_ratios(draws, effects) for log_ratios in (self.control, self.treated)]
        self.work += self.control.cost(len(draws), weights.size) + self.treated.cost(len(draws), weights.size)
        baselines = log_baselines(both[0], weights, self.whole, self.cohort.trial.median_time)[:, None, None]
        shares = [-np.expm1(-self.grid.cumulative(logs + baselines)) @ weights for logs in both]
        return LogRank.of(self.cohort.trial, self.grid.edges, *shares)
