"""A cohort's cause-specific hazards, and the same taken as constant within short cells of time."""

import math
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.checks.populations import Population
from jmprior.core.terms.model import Model
from jmprior.core.trials.cohort import Cohort, Subjects
from jmprior.core.trials.survival import TimeGrid, baseline, log_baselines, require_reachable
from jmprior.core.trials.trial import Trial

# No subject survives this log hazard, and the square of a score that holds it is still a double.
_HIGHEST_LOG_HAZARD = 150.0
_MOST_ROUNDS, _SHARE_TOLERANCE = 200, 1e-6
_FIRST_VISITS = 4
_AT_ONCE = 1_000_000


class Hazards(NamedTuple):
    """Cause c has the hazard rates[c] × exp(coefficients[c] · the cohort's columns)."""

    cohort: Cohort
    # Whether each cause (a row) has each column, and the column's coefficient there.
    has: Mask
    coefficients: Array
    rates: Array
    # For each cause, the chance that the trial sees a subject have it.
    events_per_subject: Array
    subjects: Subjects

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
        cohort.require_defined(max(trial.duration, trial.median_time))
        # Each binary covariate doubles the subjects.
        count = (1024 if cohort.root.shape[1] <= 2 else 4096) >> sum(each.binary for each in cohort.populations)
        subjects, by_cause = cohort.subjects(max(count, 128), 5.5, 0), has * coefficients
        if len(has) > 1:
            return Hazards(cohort, has, by_cause, *_competing(cohort, subjects, by_cause, shares), subjects)
        rate, events = baseline(cohort, coefficients, subjects)
        return Hazards(cohort, has, by_cause, np.array([rate]), np.array([events]), subjects)

    def at(self, columns: Array) -> Array:
        """Each cause's hazard, on a new first axis. The last axis of `columns` runs over the model's."""
        hazards: Array = np.tensordot(self.coefficients, columns, (1, -1))
        hazards += np.log(self.rates).reshape(-1, *[1] * (hazards.ndim - 1))
        np.exp(np.minimum(hazards, _HIGHEST_LOG_HAZARD, out=hazards), out=hazards)
        return hazards

    def over(self, effects: Array, times: Array) -> Array:
        """By cause, subject and time. The columns of all subjects are never held at once."""
        parts = np.array_split(effects, -(-len(effects) * times.size * self.has.shape[1] // _AT_ONCE))
        return np.concatenate([self.at(self.cohort.columns(part, times)) for part in parts], axis=1)

    def ended(self, cells: "Cells") -> Array:
        """The share of subjects who would have had an event by each edge, if all were followed."""
        spent = self.over(self.subjects.effects, cells.middles).sum(axis=0) * cells.widths
        return np.append(0.0, self.subjects.weights @ -np.expm1(-spent.cumsum(axis=1)))

    def at_risk(self, times: Array) -> Array:
        """The share of subjects who are still followed at each time, and have had no event."""
        cells = Cells.of(self, 32, times)
        return (1 - np.interp(times, cells.edges, self.ended(cells))) * self.cohort.trial.followed(times)


def _competing(cohort: Cohort, subjects: Subjects, coefficients: Array, shares: Array) -> tuple[Array, Array]:
    """Each cause's rate and events per subject. In turn, the rates are set to give the median and the shares."""
    trial, grid = cohort.trial, TimeGrid.of(cohort, 48, 1)
    effects, weights = subjects
    log_ratios = (cohort.columns(effects, grid.nodes.ravel()) @ coefficients.T).T
    seen = grid.until(trial.duration)
    followed, log_rates = trial.followed(seen.nodes.ravel()), np.log(shares)
    for _ in range(_MOST_ROUNDS):
        work.spend(work.Cost.CELL * log_ratios.size)
        each = log_ratios + log_rates[:, None, None]
        total = special.logsumexp(each, axis=0)
        log_factor = float(log_baselines(total[None], weights, grid, trial.median_time)[0])
        require_reachable(log_factor + special.logsumexp(log_rates), trial.median_time)
        ended = -np.diff(np.exp(-seen.cumulative(total + log_factor)), axis=0)
        events = (np.exp(each - total)[:, : followed.size] * ended) @ weights @ followed
        misses = np.log(shares * events.sum() / events)
        if not np.abs(misses).max() > _SHARE_TOLERANCE:
            break
        log_rates = log_rates + log_factor + misses
    return np.exp(log_rates + log_factor), events


class Cells(NamedTuple):
    """Cells of follow-up time. Within one, every column stays as it is in the middle, and each baseline is free."""

    edges: Array

    @staticmethod
    def of(hazards: Hazards, count: int, visits: Array) -> "Cells":
        """About `count` cells, and more where the columns bend or jump in time, or events crowd at the start."""
        cohort = hazards.cohort
        # What an event says jumps at each visit, and most at the first few.
        marks = np.unique(visits)[:_FIRST_VISITS]
        breaks = cohort.breaks(cohort.trial.duration)
        edges = TimeGrid.of(cohort, count + math.ceil(breaks.size * count / 8), 1, marks).edges
        edges = edges[edges <= cohort.trial.duration]
        # Under a strong association the frailest have their events over many decades of time, in order of risk. One
        # baseline for all of them would credit the coefficient with what a free baseline absorbs.
        early = np.append(0.0, edges[3] * (1 + 12 / count) ** np.arange(-3.0 * count, 1))
        shares = hazards.ended(Cells(early)) / hazards.events_per_subject.sum()
        if np.interp(edges[1], early, shares) > 1 / (2 * count):
            edges = np.union1d(edges, early[np.roll(shares, -1) > 1 / count**2])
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
