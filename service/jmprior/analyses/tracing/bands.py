"""A curve or a pair of trajectories, with the points that its corners and jumps need."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.curves import Curve
from jmprior.analyses.tracing import FEWEST_JOINED
from jmprior.analyses.trajectories import OverTime
from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.coefficients.protocol import Coefficients, Source
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.axis import Axis
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.contrasts.trajectories import contrasts_over_time
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN, central
from jmprior.core.terms.bases import BasisColumn
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import critical_points
from jmprior.core.units import DAYS_PER

# A jump is placed to within a 4,096th of the distance between two points, which no figure can show.
_HALVINGS = 12

ContrastsAt = Callable[[Array], Contrasts]


class Traced(NamedTuple):
    """`logs[cause, end, coverage, point]` are the log hazard ratio's lower end, median and upper end at each `x`."""

    x: Array
    logs: Array
    causes: Sequence[str | None]
    coverages: list[float]
    source: Source
    # Whether `logs` has one more coverage after a fit's own: the prior's interval, at the first of them.
    with_prior: bool
    # For each cause.
    knots: Sequence[set[float]]


def traced_curve(specification: Specification, curve: Curve) -> Traced:
    model, axis = specification.model, curve.axis
    if axis.reference is None:
        knots = time_knots(model, curve.contrasts, axis.unit)
    else:
        knots = _level_knots(model, curve.contrasts, axis)
    return _traced(specification, curve, axis.contrasts, knots, curve.gaps, axis.reference)


def traced_over_time(specification: Specification, found: OverTime) -> Traced:
    model = specification.model

    def contrasts_at(at: Array) -> Contrasts:
        work.spend(work.Cost.ROW * at.size * len(model.columns))
        return contrasts_over_time(model, found.pairs, at, found.time_unit)

    return _traced(specification, found, contrasts_at, time_knots(model, found.contrasts, found.time_unit))


def _moved_columns(model: Model, contrasts: Contrasts) -> list[list[int]]:
    """For each cause, the columns in which the two subjects differ at some point."""
    moved = contrasts.differences.reshape(-1, len(model.hazards), len(model.columns)).any(axis=0)
    return [np.flatnonzero(row).tolist() for row in np.asarray(moved)]


def _basis_columns(model: Model, column: int) -> list[BasisColumn]:
    steps = (step for factor in model.factors(column) for step in (*factor.transform, *(factor.time_steps or ())))
    return [step for step in steps if isinstance(step, BasisColumn)]


def time_knots(model: Model, contrasts: Contrasts, unit: str) -> list[set[float]]:
    return [
        {
            knot * DAYS_PER[term.time_unit or unit] / DAYS_PER[unit]
            for term in (model.columns[column].term for column in columns)
            for knot in (term.over_time.breaks if term.over_time else ())
        }
        for columns in _moved_columns(model, contrasts)
    ]


def _level_knots(model: Model, contrasts: Contrasts, axis: Axis) -> list[set[float]]:
    points = [point for link in axis.links for point in critical_points(link)]
    # By identity, since two causes can have equal bases behind different transforms.
    steps = [
        {id(step) for column in columns for step in _basis_columns(model, column)}
        for columns in _moved_columns(model, contrasts)
    ]
    return [{x for step, x in points if id(step) in own} for own in steps]


def _traced(
    specification: Specification,
    found: Curve | OverTime,
    contrasts_at: ContrastsAt,
    knots: Sequence[set[float]],
    gaps: Sequence[Interval] = (),
    reference: float | None = None,
) -> Traced:
    model, x, coverages = specification.model, found.at, found.summaries.coverages
    logs, differences = found.summaries.columns[LOG_LOWER:LOG_MEAN], found.contrasts.differences
    # Every band closes to a point at the reference, which the grid would step over.
    closing = [reference] if reference is not None and x.min() < reference < x.max() else []
    if np.union1d(x, closing).size >= FEWEST_JOINED:
        corners = np.array([knot for knot in set().union(*knots) if x.min() < knot < x.max()])
        corners = corners[_clear_of(gaps, corners, corners)]
        if (more := np.append(corners, _beside_jumps(model, found, contrasts_at, gaps))).size:
            added = contrasts_at(more).differences
            x, differences = np.append(x, more), np.append(differences, added, axis=0)
            logs = np.append(logs, _intervals(specification.coefficients, added, coverages), axis=1)
    if behind := _has_prior_behind(specification, differences):
        logs = np.append(logs, _intervals(specification.prior, differences, coverages[:1]), axis=2)
    logs = logs.reshape(3, x.size, len(model.hazards), -1)
    logs = np.pad(logs, ((0, 0), (0, len(closing)), (0, 0), (0, 0)))
    x, order = np.unique(np.append(x, closing), return_index=True)
    by_cause = logs[:, order].transpose(2, 0, 3, 1)
    return Traced(x, by_cause, model.hazards, coverages, specification.source, behind, knots)


def _intervals(coefficients: Coefficients, differences: Array, coverages: list[float]) -> Array:
    """The lower ends, the medians and the upper ends, each by row and then by coverage."""
    quantiles, count = coefficients.project(differences).quantiles(central(coverages))[0] + 0.0, len(coverages)
    return np.array([quantiles[:, :count], quantiles[:, [count] * count], quantiles[:, count + 1 :]])


def _has_prior_behind(specification: Specification, differences: Array) -> bool:
    """Whether there is a fit, and a prior on anything that the figure moves."""
    texts, moved = specification.prior_texts() if specification.fit else [], np.flatnonzero(differences.any(axis=0))
    return any(text for column, text in enumerate(texts) if column in moved)


def _clear_of(gaps: Sequence[Interval], lower: Array, upper: Array) -> Mask:
    """Whether each span lies outside every gap."""
    starts, ends = np.reshape(gaps, (-1, 2)).T
    return np.asarray(((upper[:, None] < starts) | (lower[:, None] > ends)).all(axis=1))


def _beside_jumps(model: Model, found: Curve | OverTime, contrasts_at: ContrastsAt, gaps: Sequence[Interval]) -> Array:
    """A point on each side of every jump of a step function, so that the line between them is upright.

    A step's column turns on or off at a jump. Halving finds that wherever it is, even where a trajectory meets a knot.
    """
    stepped = [
        any(step.basis.stepped for step in _basis_columns(model, column)) for column in range(len(model.columns))
    ]

    def states(contrasts: Contrasts, points: int) -> Array:
        return np.sign(contrasts.differences[:, stepped]).reshape(points, -1)

    def jumps() -> Mask:
        return (state[1:] != state[:-1]).any(axis=1) & _clear_of(gaps, x[:-1], x[1:])  # type: ignore[no-any-return]

    x, order = np.unique(found.at, return_index=True)
    state = states(found.contrasts, found.at.size)[order]
    for _ in range(_HALVINGS if jumps().any() else 0):
        after = np.flatnonzero(jumps()) + 1
        middles = x[after - 1] / 2 + x[after] / 2
        x, state = np.insert(x, after, middles), np.insert(state, after, states(contrasts_at(middles), after.size), 0)
    return np.append(x[:-1][jumps()], x[1:][jumps()])
