"""Each arm's survival and hazard in the whole population, at one set of coefficients."""

from typing import NamedTuple

import numpy as np

from jmprior.analyses.arms.treatment import Arms, LogRatios
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.numerics.nodes import ball_volume
from jmprior.core.trials.cohort import UNTREATED, Subjects
from jmprior.core.trials.logrank import LogRank
from jmprior.core.trials.survival import TimeGrid, log_baselines_from_totals, log_totals, require_reachable

# Two successive rules must agree this well in survival and in the log hazard ratio, and relatively in the drift.
_TOLERANCE, _DRIFT_TOLERANCE = 5e-6, 2e-3
# With a larger error than these, survival is refused and a hazard ratio is null.
_WORST_SURVIVAL, _WORST_LOG_RATIO = 2e-3, 1e-2
# Each rule's step between subjects in SDs, if they were evenly spaced, and its Gauss nodes in each cell of time.
_RULES = [(0.6, 2), (0.42, 3), (0.3, 4), (0.2, 3), (0.13, 4), (0.09, 3), (0.06, 4)]
_CELLS = 64
# No rule but the first two may cost more work than this, which is a second or two.
_MOST_WORK = 130_000_000
_CELLS_AT_ONCE = 200_000


class Marginal(NamedTuple):
    """`error` bounds that of the survivals and of the log hazard ratios. A ratio that was not found is nan."""

    survival_control: Array
    survival_treated: Array
    hazard_ratio: Array
    baseline: float
    log_rank: LogRank
    error: float = 0.0
    drift_error: float = 0.0


def marginal(arms: Arms, coefficients: Array, at: Array, undefined: float) -> Marginal:
    """By finer and finer rules, until two agree. `undefined` is the share of subjects outside a link's domain."""
    cohort, tolerance = arms.cohort, max(_TOLERANCE, undefined)
    root = arms.root_for(coefficients, np.append(TimeGrid.of(cohort, 24, 2, at).nodes, at))
    dimension, kinked = root.shape[1], arms.has_kinks
    results: list[Marginal] = []
    for level, (step, order) in enumerate(_RULES):
        radius = 6 + 0.75 * level
        size = min(ball_volume(dimension, radius) / step**dimension, 4096 * 3**level)
        size = max(size, 256 * 2**level) if kinked else size
        rule = _Rule(arms, order, at)
        subjects = cohort.subjects(size, radius, level, root, crowded=level > 2 and dimension <= 3)
        if level > 1 and rule.cost(len(subjects.weights)) > _MOST_WORK:
            break
        results.append(rule.apply(coefficients[None], subjects))
        if level == 0:
            continue
        # At a kink the error wanders, and two rules can agree by chance. So there three are compared.
        found, ratio_errors = _with_errors(results[-3:] if kinked else results[-2:])
        # A ratio that is still far off by now has no limit, as when the hazard at time 0 has no mean.
        open_ratios = ratio_errors[(ratio_errors <= _WORST_LOG_RATIO) | (level < 3) | kinked]
        drift_settled = found.drift_error <= _DRIFT_TOLERANCE * abs(found.log_rank.drift) + 1e-9
        if level > kinked and drift_settled and found.error <= tolerance and (open_ratios <= tolerance).all():
            break
    if not found.error <= _WORST_SURVIVAL:
        message = (
            f"Survival could not be found to within {_WORST_SURVIVAL:g}. Subjects' hazards differ too widely, or are "
            "infinite near time 0. Check the units of the priors, the times, and any coefficient of log time."
        )
        far = at.max() > 2 * max(arms.trial.duration, arms.trial.median_time)
        raise Refusal("accuracy_not_reached", message, f"at[{at.argmax()}]" if far else "terms")
    known = ratio_errors <= _WORST_LOG_RATIO
    error = max(found.error, ratio_errors[known].max(initial=0.0)) + undefined
    return found._replace(hazard_ratio=np.where(known, found.hazard_ratio, np.nan), error=float(error))


def _with_errors(results: list[Marginal]) -> tuple[Marginal, Array]:
    """The last result with the errors of its survivals and its drift, and those of its log hazard ratios.

    An error is the change from the rule before, or a third of that from the one before that, whichever is larger.
    """

    def error(figures: list[Array]) -> Array:
        changes = [np.abs(figures[-1] - each) / 3**age for age, each in enumerate(reversed(figures[:-1]))]
        return np.asarray(np.max(changes, axis=0))

    survivals = error([np.append(each.survival_control, each.survival_treated) for each in results])
    drift = error([each.log_rank.drift for each in results])
    ratios = error([np.log(each.hazard_ratio) for each in results])
    return results[-1]._replace(error=float(survivals.max()), drift_error=float(drift)), ratios


class _Rule:
    """One grid of time. Subjects are taken some at a time, so that memory does not grow with their number."""

    def __init__(self, arms: Arms, order: int, at: Array) -> None:
        self.trial, self.at, grid = arms.trial, at, TimeGrid.of(arms.cohort, _CELLS, order, at)
        # The test takes its own times, so that a design does not depend on the times that were asked for.
        self.test_times = TimeGrid.of(arms.cohort, _CELLS, order).until(arms.trial.duration).edges
        self.early, self.grid = grid.until(arms.trial.median_time), grid.until(max(arms.trial.duration, at.max()))
        self.to_median = LogRatios(arms, self.early.nodes.ravel(), UNTREATED)
        self.in_arms = [LogRatios(arms, np.append(self.grid.nodes, at), shifts) for shifts in arms.both]

    def cost(self, subjects: int) -> float:
        return sum(each.cost(1, subjects) for each in (self.to_median, *self.in_arms))

    def apply(self, coefficients: Array, subjects: Subjects) -> Marginal:
        """S(t) = E exp(−H(t)), and the population's hazard is E[h(t) exp(−H(t))] / S(t): the mean among survivors."""
        (effects, weights), grid, trial = subjects, self.grid, self.trial
        most = max(_CELLS_AT_ONCE // max(self.in_arms[0].times.size, self.to_median.times.size), 1)
        parts = [slice(first, first + most) for first in range(0, len(weights), most)]
        totals = np.hstack([log_totals(self.to_median(coefficients, effects[part]), self.early) for part in parts])
        log_baseline = float(log_baselines_from_totals(totals, weights)[0])
        require_reachable(log_baseline, trial.median_time)

        places, shares = grid.edges.searchsorted(self.at), np.zeros((2, grid.edges.size))
        log_survivals, log_densities = np.full((2, 2, self.at.size), -np.inf)
        for arm, log_ratios in enumerate(self.in_arms):
            for part in parts:
                log_hazards = log_ratios(coefficients, effects[part])[0] + log_baseline
                cumulative = grid.cumulative(log_hazards)
                shares[arm] -= np.expm1(-cumulative) @ weights[part]
                alive = np.log(weights[part]) - cumulative[places]
                log_survivals[arm] = np.logaddexp(log_survivals[arm], _log_sums(alive))
                log_densities[arm] = np.logaddexp(log_densities[arm], _log_sums(alive + log_hazards[grid.nodes.size :]))
        control, treated = np.where(self.at > 0, np.exp(np.minimum(log_survivals, 0.0)), 1.0)
        hazards = log_densities - log_survivals
        # Where the survivors are too few for a double, their logs have lost the digits that hold the hazard.
        ratio = np.where(log_survivals.min(axis=0) > -1e8, np.exp(hazards[1] - hazards[0]), np.nan)
        log_rank = LogRank.of(trial, self.test_times, *shares[:, grid.edges.searchsorted(self.test_times)])
        return Marginal(control, treated, ratio, float(np.exp(log_baseline)), log_rank)


def _log_sums(logs: Array) -> Array:
    """log Σ exp of each row."""
    peaks = logs.max(axis=1)
    return peaks + np.log(np.exp(logs - peaks[:, None]).sum(axis=1))  # type: ignore[no-any-return]
