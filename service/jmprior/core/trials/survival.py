"""A cohort's survival. Subject i has the hazard λ exp(α · xᵢ(t)), where x is `Cohort.columns`.

So the untreated mean subject's hazard is the constant λ, the baseline, which is set to give the trial's median_time.
"""

import math
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.errors import Refusal
from jmprior.core.numerics.nodes import gauss_nodes
from jmprior.core.numerics.roots import Evaluation, Probabilities, Search, solve
from jmprior.core.trials.cohort import Cohort, Subjects
from jmprior.core.wording import number

# No cumulative hazard this large leaves a survivor, and sums of such hazards do not overflow.
_HIGHEST_LOG_HAZARD = 600.0
# The most, as a factor, by which the mean subject's time scale may differ from the population's median.
_FARTHEST_BASELINE = 1e12


class TimeGrid(NamedTuple):
    """Cells of follow-up time between `edges`. Each has a row of Gauss's `nodes`, with their `weights`."""

    edges: Array
    nodes: Array
    weights: Array

    @staticmethod
    def of(cohort: Cohort, cells: int, order: int, also: Array | None = None) -> "TimeGrid":
        """About `cells` cover the trial. The grid goes on to the median and the times in `also`, which are edges."""
        trial = cohort.trial
        marks = np.append([0.0, trial.follow_up, trial.duration, trial.median_time], [] if also is None else also)
        # Cells are short at first, when the frailest have their events, and long once few subjects are left.
        scale = 1 / (1 / min(trial.median_time, trial.duration) + trial.dropout_rate)
        within, whole = np.arcsinh(np.sqrt(np.array([trial.duration, marks.max()]) / scale))
        beyond = min(math.ceil(cells * (whole / within - 1)), 2 * cells)
        places = np.append(np.linspace(0.0, within, cells + 1)[1:-1], np.linspace(within, whole, beyond + 1)[1:-1])
        edges, breaks = scale * np.sinh(places) ** 2, cohort.breaks(marks.max())
        if any(term.in_log_time for term in cohort.model.terms):
            # The hazard is then a power of time, which may be infinite at 0.
            edges = np.append(edges, edges[0] * 3.0 ** -np.arange(1.0, 4 * order + cells // 2))
        edges = np.unique(np.concatenate([marks, edges, breaks]))
        return TimeGrid(edges, *gauss_nodes(edges, order))

    def until(self, time: float) -> "TimeGrid":
        """The cells up to one of the edges."""
        cells = int(self.edges.searchsorted(time))
        return TimeGrid(self.edges[: cells + 1], self.nodes[:cells], self.weights[:cells])

    def cumulative(self, log_hazards: Array) -> Array:
        """The cumulative hazards at the edges. The last two axes are time, from the first node on, and subject."""
        hazards = np.minimum(log_hazards[..., : self.nodes.size, :], _HIGHEST_LOG_HAZARD)
        np.exp(hazards, out=hazards)
        hazards *= self.weights.reshape(-1, 1)
        *others, _, subjects = hazards.shape
        if (order := self.nodes.shape[1]) > 1:
            hazards = hazards.reshape(*others, len(self.nodes), order, subjects).sum(axis=-2)
        totals = np.zeros((*others, self.edges.size, subjects))
        for cell in range(len(self.nodes)):  # Faster than cumsum along an axis that is not the last.
            np.add(totals[..., cell, :], hazards[..., cell, :], out=totals[..., cell + 1, :])
        return totals


def log_totals(log_ratios: Array, grid: TimeGrid) -> Array:
    """log ∫ exp(α · x) over the grid. The last two axes are time, from the first node on, and subject."""
    log_ratios = log_ratios[..., : grid.nodes.size, :]
    peaks = log_ratios.max(axis=-2)
    return peaks + np.log(grid.weights.ravel() @ np.exp(log_ratios - peaks[..., None, :]))  # type: ignore[no-any-return]


def log_baselines(log_ratios: Array, weights: Array, grid: TimeGrid, median_time: float) -> Array:
    """For each set of coefficients, the log λ at which half the subjects survive to `median_time`.

    `log_ratios` has α · x by set, node of the grid and subject.
    """
    return log_baselines_from_totals(log_totals(log_ratios, grid.until(median_time)), weights)


def log_baselines_from_totals(totals: Array, weights: Array) -> Array:
    """The same, from the `log_totals` Lᵢ up to the median time, by set and subject.

    The share with an event by then is Σ wᵢ (1 − exp(−exp(log λ + Lᵢ))). As a function of log λ that is a mixture's
    cdf, and this is its median.
    """
    totals = totals.T
    own_median = math.log(math.log(2))

    def evaluate(rows: Index, x: Array) -> Evaluation:
        work.spend(work.Cost.SEARCH_STEP + work.Cost.GAMMA_CDF * len(totals) * rows.size)
        logs = np.clip(x + totals[:, rows], -_HIGHEST_LOG_HAZARD, _HIGHEST_LOG_HAZARD)
        cumulative, passed = np.exp(logs), logs > own_median
        return Evaluation(passed, np.where(passed, -cumulative, np.log(-np.expm1(-cumulative))), logs - cumulative)

    guess, ones = own_median - weights @ totals, np.ones(totals.shape[1])
    ends = own_median - totals.max(axis=0), own_median - totals.min(axis=0)
    search = Search(np.arange(ones.size), Probabilities.of(ones / 2), guess, *ends, guess, ones, guess)
    return solve(evaluate, weights, search, 1e-6)[0]


def require_reachable(log_baseline: float, median_time: float) -> None:
    if not abs(log_baseline + math.log(median_time)) < math.log(_FARTHEST_BASELINE):
        message = (
            f"No baseline hazard can reach a median time of {number(median_time)}: with these coefficients, subjects' "
            "hazards differ so widely that some have the event at once and the rest never. Check median_time, and the "
            "units of the priors and the populations."
        )
        raise Refusal("invalid_request", message, "trial.median_time")


def require_events(events_per_subject: float, fewest: float) -> None:
    if not events_per_subject > fewest:
        message = "Almost no subject has an event within this trial. Check median_time and dropout_rate."
        raise Refusal("invalid_request", message, "trial")


def baseline(cohort: Cohort, coefficients: Array, subjects: Subjects) -> tuple[float, float]:
    """λ, and the chance that an untreated subject's event is seen. With up to two markers, to four digits."""
    trial, grid = cohort.trial, TimeGrid.of(cohort, 48, 2)
    effects, weights = subjects
    log_ratios = (cohort.columns(effects, grid.nodes.ravel()) @ coefficients).T
    log_rate = float(log_baselines(log_ratios[None], weights, grid, trial.median_time)[0])
    require_reachable(log_rate, trial.median_time)
    grid = grid.until(trial.duration)
    survival = np.exp(-grid.cumulative(log_ratios + log_rate)) @ weights
    return math.exp(log_rate), float(-np.diff(survival) @ trial.followed(grid.nodes.mean(axis=1)))
