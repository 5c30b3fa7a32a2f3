"""One coefficient's standard error with every other parameter free, refined until its own error is small."""

import math
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design.joint.hazards import Cells, Hazards
from jmprior.analyses.design.joint.measurements import Measurements
from jmprior.analyses.design.joint.sampling import SCRAMBLES, Cases, at_events, at_visits
from jmprior.analyses.design.joint.scores import Scores, Unresolved
from jmprior.core import work
from jmprior.core.arrays import Array, jackknife_error
from jmprior.core.errors import Refusal


class _Resolution(NamedTuple):
    # Events for each scramble, cells of time, and a factor for the nodes in each direction.
    events: int
    cells: int
    fineness: float


_RESOLUTIONS = (
    _Resolution(256, 10, 1.0),
    _Resolution(512, 16, 1.3),
    _Resolution(1024, 22, 1.6),
    _Resolution(2048, 30, 2.0),
    _Resolution(8192, 40, 2.6),
)
# The relative error of a standard error at which refining stops, and the most that the last resolution may leave.
_GOOD_ERROR, _MOST_ERROR = 0.04, 0.05
# Holding a column constant within each of n cells can leave a relative error of this over n², as closed forms show.
# Two resolutions may agree by chance, so their difference is never taken to be less.
_CELL_ERROR = 5.0
# The units of work that one of the later resolutions may take.
_REFINING = 100_000_000
# With more than this share of the events in one cell, the baseline is hardly free.
_FULLEST_CELL = 0.5
# A parameter is lost if the others explain all of its score's variance but this share.
_LOST = 1e-9


def precision(hazards: Hazards, measurements: Measurements, column: int) -> tuple[float, float]:
    """The standard error for one event, which with D events is divided by √D, and its own relative error.

    That error is three times the sampling error, plus the change from the resolution before.
    """
    work.spend(work.Cost.SOBOL)
    value, error = math.inf, math.inf
    # The first two resolutions are needed for any answer. Each later one has a budget, so that a hard case ends soon.
    for place, resolution in enumerate(_RESOLUTIONS):
        with nullcontext() if place < 2 else work.Budget(_REFINING):
            try:
                finer, sampling = _at_resolution(hazards, measurements, column, resolution)
            except Unresolved:
                error = math.inf
                break
            except work.OverBudget:
                if place < 2:
                    raise
                break
        value, error = finer, 3 * sampling + max(abs(value / finer - 1), _CELL_ERROR / resolution.cells**2)
        if error <= _GOOD_ERROR:
            break
    if not error <= _MOST_ERROR:
        message = (
            f"The standard error of {hazards.cohort.model.columns[column].name} cannot be found to 5%: it rests on "
            "very few of the subjects, or the visits say almost nothing about hazards that differ enormously. Check "
            "the sizes and units of the coefficients, the populations and the visits, or give pilot in place of trial."
        )
        raise Refusal("accuracy_not_reached", message, "trial")
    return value, error


def _at_resolution(
    hazards: Hazards, measurements: Measurements, column: int, resolution: _Resolution
) -> tuple[float, float]:
    """The standard error for one event, and its relative sampling error."""
    cells = Cells.of(hazards, resolution.cells, measurements.times)
    cases = Cases.of(hazards, cells, column)
    if not cases.spreads[column] > 0:
        raise _lost(hazards, column, "is the same for all subjects at any one time, so the baseline hazard absorbs it")
    if cases.shares.max() > _FULLEST_CELL:
        raise Unresolved
    events = at_events(hazards, cells, cases, measurements, resolution.events)
    scores = Scores(hazards, cells, measurements, cases.spreads, resolution.fineness)
    information = scores.squared_jumps(events)
    if measurements.times.size:
        information += scores.squared_jumps(at_visits(hazards, cells, measurements, resolution.events // 2))
    counts = np.bincount(events.scramble, events.weights * (events.causes @ hazards.has[:, column]), SCRAMBLES)
    # The jackknife over the scrambles gives the sampling error, and takes out the bias of inverting a sampled matrix.
    kept = np.vstack([np.ones(SCRAMBLES), 1 - np.eye(SCRAMBLES)])
    own = np.array([_efficient(np.tensordot(each, information, 1), column) / (each @ counts) for each in kept])
    if not own.all():
        raise _lost(hazards, column, "cannot be told from the other terms and the baseline hazard")
    logs = -np.log(own) / 2
    return math.exp(logs[0] + (SCRAMBLES - 1) * (logs[0] - logs[1:].mean())), float(jackknife_error(logs))


def _efficient(information: Array, column: int) -> float:
    """1 / (I⁻¹)ⱼⱼ, or 0 where that is lost. Other parameters may be lost without harm."""
    sizes = np.sqrt(information.diagonal())
    if not np.isfinite(sizes).all():
        return math.nan
    if not sizes[column]:
        return 0.0
    others = np.flatnonzero((sizes > 0) & (np.arange(sizes.size) != column))
    work.spend(work.Cost.SCORE_ROUND + work.Cost.DRAW_PRODUCT * 4 * others.size**3)
    values, axes = np.linalg.eigh(information[np.ix_(others, others)] / sizes[others] / sizes[others, None])
    shared = information[column, others] / sizes[others] / sizes[column] @ axes
    left = 1 - (shared**2 / values)[values > _LOST**1.3].sum()
    return float(left * sizes[column] ** 2) if left > _LOST else 0.0


def _lost(hazards: Hazards, column: int, reason: str) -> Refusal:
    model = hazards.cohort.model
    message = (
        f"No number of events can estimate {model.columns[column].name}: in this trial and these populations, "
        f"{model.formula(column)} {reason}."
    )
    return Refusal("invalid_request", message, f"terms[{model.columns[column].owner}]")
