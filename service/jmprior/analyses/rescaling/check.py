"""Checks on numbers that one description's splines are the sums of another's that the algebra found.

The algebra writes a spline as powers that start at its knots, and those cancel badly where knots crowd together.
"""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import feature_change, unit_change
from jmprior.core.terms.steps import evaluate, inputs_giving
from jmprior.core.terms.term import Quantity, Term
from jmprior.core.units import DAYS_PER

_PAIRS = 512
# The error that a column may have, as a share of its largest difference.
_ALLOWED = 1e-7
# What stands in for knots, where a term has fewer than two.
_ORDINARY = (0.5, 2.0)

# For each quantity, the term in whose units its levels are, and subject A's and subject B's levels.
Levels = dict[Quantity, tuple[Term, Array]]


def require_accurate(old: Model, new: Model, matrix: Array, inverse: Array) -> None:
    """Compares both descriptions' differences between pairs of subjects, who are spread over every knot interval."""
    if not (checked := [column for own in old.columns_of if len(own) > 1 for column in own]):
        return
    work.spend(work.Cost.CELL * 8 * _PAIRS * len(old.columns) * len(old.hazards))
    rng = np.random.default_rng(0)
    levels: Levels = {}
    for quantity, readers in old.readers.items():
        home = next((old.terms[each] for each in readers if old.terms[each].basis), old.terms[readers[0]])
        breaks = home.basis.breaks if home.basis else ()
        marks = breaks if len(breaks) > 1 else (*breaks, *_ORDINARY)
        points = (x for mark in marks for x in inputs_giving(home.level_steps + home.transform, mark))
        levels[quantity] = home, _between(rng, points, (2, _PAIRS))
    timed = [(term.over_time, DAYS_PER[term.time_unit or "day"]) for term in old.terms if term.over_time]
    days = _between(rng, (t * per_unit for basis, per_unit in timed for t in basis.breaks or _ORDINARY), (_PAIRS,))
    before, after = (_differences(model, levels, days) for model in (old, new))
    for own, other, weights in ((before, after, matrix), (after, before, inverse)):
        for column in checked:
            used = np.flatnonzero(weights[column])
            # A pair outside some link's domain gives nan, and is passed over.
            error = np.nan_to_num(np.abs(own[:, column] - other[:, used] @ weights[column, used])).max()
            if error > _ALLOWED * (np.nan_to_num(np.abs(own[:, column])).max() or np.inf):
                raise Refusal(
                    "accuracy_not_reached",
                    "Some knots are so close together, for the width of their basis, that its coefficients cannot be "
                    "converted accurately. Take the log of a skewed marker, or keep the old terms and state the "
                    "contrasts in the new unit.",
                    f"terms[{old.columns[column].owner}]",
                )


def _between(rng: np.random.Generator, points: Iterable[float], shape: tuple[int, ...]) -> Array:
    """Each interval between the points is as likely as any other, however short."""
    ordered = np.unique([*points] or _ORDINARY)
    return np.interp(rng.uniform(0, ordered.size - 1, shape), np.arange(ordered.size), ordered)


def _differences(model: Model, levels: Levels, days: Array) -> Array:
    """A row for each pair of subjects and cause. Unlike `difference_matrix`, it gives nan where that would refuse."""
    features = [_feature(term, levels) for term in model.terms]
    values = [evaluate(column.term.transform, features[column.owner]) for column in model.columns]
    differences = np.empty((_PAIRS, len(values)))
    for place, (_, term, _, partner) in enumerate(model.columns):
        a, b = values[place] if partner is None else values[place] * values[partner]
        factor = 1.0 if term.time_steps is None else evaluate(term.time_steps, days / DAYS_PER[term.time_unit or "day"])
        differences[:, place] = (b - a) * factor
    return (differences[:, None] * model.in_hazards()).reshape(-1, len(values)) if model.causes else differences


def _feature(term: Term, levels: Levels) -> Array:
    if term.quantity not in levels:
        return np.full((2, _PAIRS), np.nan)
    home, own = levels[term.quantity]
    return converted_feature(home, term, own)


def converted_feature(home: Term, term: Term, levels: Array) -> Array:
    """Levels in `home`'s units, on the term's modeled scale; or nan if they do not determine that."""
    with suppress(Refusal):
        if term.feature.keeps_offset:
            change = unit_change(home, term)
            return evaluate(term.level_steps, change.factor * levels + change.offset)
        if back := feature_change(home, term):
            # An offset that grows with time is nan. Only a linear term has one, and there it cancels.
            return (levels - float(np.nan_to_num(back.offset))) / back.factor
    return np.full(levels.shape, np.nan)
