"""A cohort's cause-specific hazards, and the same taken as constant within short cells of time."""

import math
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array, Mask
from jmprior.core.checks.populations import Population
from jmprior.core.terms.model import Model
from jmprior.core.trials.cohort import Cohort
from jmprior.core.trials.survival import TimeGrid, baseline, log_baselines, require_reachable
from jmprior.core.trials.trial import Trial

# The share of subjects who may lie outside a link's domain at any one time.
_MOST_OUTSIDE = 1e-4
# No subject survives this log hazard, and the square of a score that holds it is still a double.
_HIGHEST_LOG_HAZARD = 150.0
_MOST_ROUNDS, _SHARE_TOLERANCE = 200, 1e-6


class Hazards(NamedTuple):
    """Cause c has the hazard rates[c] × exp(coefficients[c] · the cohort's columns)."""

    cohort: Cohort
    # Whether each cause (a row) has each column, and the column's coefficient there.
    has: Mask
    coefficients: Array
    rates: Array
    # For each cause, the chance that the trial sees a subject have it.
    events_per_subject: Array

    @staticmethod
    def of(
        model: Model,
        trial: Trial,
        populations: Sequence[tuple[str | None, Population]],
        coefficients: Array,
        shares: Array,
    ) -> "Hazards":
        """`shares` say how the events that the trial sees divide among the causes."""
        has = model.in_hazards() if model.causes else np.ones((1, len(model.columns)), dtype=bool)
        # A column is the same in every hazard that has it, so the cohort need not know of causes.
        pooled = copy(model)
        pooled.causes = []
        cohort = Cohort(pooled, trial, populations)
        cohort.require_defined(max(trial.duration, trial.median_time), _MOST_OUTSIDE)
        if len(has) > 1:
            return Hazards(cohort, has, has * coefficients, *_competing(cohort, has * coefficients, shares))
        rate, events = baseline(cohort, coefficients)
        return Hazards(cohort, has, coefficients[None], np.array([rate]), np.array([events]))

    def at(self, columns: Array) -> Array:
        """Each cause's hazard, on a new first axis. The last axis of `columns` runs over the model's."""
        hazards: Array = np.tensordot(self.coefficients, columns, (1, -1))
        hazards += np.log(self.rates).reshape(-1, *[1] * (hazards.ndim - 1))
        np.exp(np.minimum(hazards, _HIGHEST_LOG_HAZARD, out=hazards), out=hazards)
        return hazards

    def at_risk(self, times: Array) -> Array:
        """The share of subjects who are still followed at each time, and have had no event."""
        cells, (effects, weights) = Cells.of(self.cohort, 32), self.cohort.subjects(1024, 5.5, 0)
        spent = self.at(self.cohort.columns(effects, cells.middles)).sum(axis=0) * cells.widths
        survival = np.append(1.0, weights @ np.exp(-spent.cumsum(axis=1)))
        return np.interp(times, cells.edges, survival) * self.cohort.trial.followed(times)


def _competing(cohort: Cohort, coefficients: Array, shares: Array) -> tuple[Array, Array]:
    """Each cause's rate and events per subject. In turn, the rates are set to give the median and the shares."""
    trial, grid = cohort.trial, TimeGrid.of(cohort, 48, 1)
    effects, weights = cohort.subjects(1024, 5.5, 0)
    log_ratios = (cohort.columns(effects, grid.nodes.ravel()) @ coefficients.T).T
    seen = grid.until(trial.duration)
    followed, log_rates = trial.followed(seen.nodes.ravel()), np.log(shares)
    for _ in range(_MOST_ROUNDS):
        each = log_ratios + log_rates[:, None, None]
        total = special.logsumexp(each, axis=0)
        level = float(log_baselines(total[None], weights, grid, trial.median_time)[0])
        require_reachable(level + special.logsumexp(log_rates), trial.median_time)
        ended = -np.diff(np.exp(-seen.cumulative(total + level)), axis=0)
        events = (np.exp(each - total)[:, : followed.size] * ended) @ weights @ followed
        misses = np.log(shares * events.sum() / events)
        if not np.abs(misses).max() > _SHARE_TOLERANCE:
            break
        log_rates = log_rates + level + misses
    return np.exp(log_rates + level), events


class Cells(NamedTuple):
    """Cells of follow-up time. Within one, every column stays as it is in the middle, and each baseline is free."""

    edges: Array

    @staticmethod
    def of(cohort: Cohort, count: int) -> "Cells":
        """About `count` cells, and more where the columns bend or jump in time."""
        edges = TimeGrid.of(cohort, count + math.ceil(cohort.breaks().size * count / 8), 1).edges
        edges = edges[edges <= cohort.trial.duration]
        # Two edges that differ only by the rounding of a unit of time are one.
        return Cells(edges[np.append(np.diff(edges) > 1e-9 * edges[1:], True)])

    @property
    def middles(self) -> Array:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def widths(self) -> Array:
        return np.diff(self.edges)

    def lived(self, times: Array) -> Array:
        """How long a subject who reaches each time (a row) has spent in each cell."""
        return np.clip(times[:, None] - self.edges[:-1], 0.0, self.widths)
