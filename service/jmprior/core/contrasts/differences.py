"""The matrix of differences: for each contrast (a row) and column of the model, subject B's value minus subject A's.

Tables of contrasts, curves and trajectories all state moves, and this turns moves into that matrix.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, extremes, without_residue
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Move, OutsideDomain, Step, carry, evaluate
from jmprior.core.terms.term import Term
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import number

# Products of two such numbers stay within a double.
_LARGEST, _SMALLEST = 1e150, 1e-200
# Several copies of the matrix are held at once.
MAX_CELLS = 6_400_000


class TermMove(NamedTuple):
    """How some contrasts move one term's feature: as `move`, which the steps `onto_scale` take to the modeled scale."""

    term: int
    contrasts: Index
    move: Move
    onto_scale: tuple[Step, ...]
    # The request's field that holds one row's start, or with True its end.
    path_of: Callable[[int, bool], str]


class ModeledMove(NamedTuple):
    """`contrasts` are rows of the matrix: with causes, those of the first cause."""

    term: int
    contrasts: Index
    move: Move


class Times(NamedTuple):
    """Each contrast's follow-up time in days, or nan where it has none, and the request's field that holds it."""

    days: Array
    path_of: Callable[[int], str]


def difference_matrix(
    model: Model,
    moves: Sequence[TermMove],
    size: int,
    path_of: Callable[[int], str],
    times: Times | None,
    drop_tiny: bool = False,
) -> tuple[Array, list[ModeledMove]]:
    """Also returns the moves on the modeled scale. What no move names is held fixed, at a level that is not known.

    With causes, each contrast has a row for each. Without `times`, columns are not multiplied by their functions of
    time. A difference too small to compute with is refused, or with `drop_tiny`, for the service's own moves, is 0.
    """
    per_contrast, width = len(model.hazards), len(model.columns)
    if size * per_contrast * width > MAX_CELLS:
        message = (
            f"The limit is {MAX_CELLS:,} for contrasts times causes times coefficients; this has {size:,} contrasts."
        )
        raise Refusal("limit_exceeded", message, path_of(0))
    work.spend(work.Cost.ROW_GROUP * len(moves) + work.Cost.CELL * size * (4 + width))
    delta = np.zeros((size, width))
    start = np.full(delta.shape, np.nan) if model.has_interactions else None
    on_scale = []
    for index, contrasts, move, onto_scale, path_of_row in moves:
        try:
            modeled = carry(onto_scale, move)
            for column in model.columns_of[index]:
                term, result = model.columns[column].term, modeled
                if steps := term.transform:
                    # Without a start, the steps go together, so that one which undoes another can cancel it.
                    result = carry(onto_scale + steps, move) if move.start is None else carry(steps, modeled)
                if result.delta is None:
                    _require_no_move(term, move, path_of_row)
                    continue
                delta[:, column][contrasts] = result.delta
                if start is not None and result.start is not None:
                    start[contrasts, column] = result.start
        except OutsideDomain as outside:
            message = f"This level {outside}. Send a level inside the link's domain, or choose another link."
            raise Refusal("outside_domain", message, path_of_row(outside.row, outside.end)) from outside
        on_scale.append(ModeledMove(index, contrasts * per_contrast if model.causes else contrasts, modeled))
    differences = delta if start is None else _with_interactions(model, start, delta)
    if times and model.varies_over_time:
        _multiply_by_time(model, differences, times)
    if drop_tiny:
        differences[np.abs(differences) < _SMALLEST] = 0.0
    _require_usable(model, differences, path_of)
    if model.causes:
        differences = (differences[:, None, :] * model.in_hazards() + 0.0).reshape(-1, width)
    return differences, on_scale


def _multiply_by_time(model: Model, differences: Array, times: Times) -> None:
    """A contrast needs a time only if it moves a column that varies with time."""
    for place, (_, term, owner, _) in enumerate(model.columns):
        if term.time_steps is None or not (moving := np.flatnonzero(np.nan_to_num(differences[:, place]))).size:
            continue
        t = times.days[moving] / DAYS_PER[term.time_unit or "day"]
        if np.isnan(factor := evaluate(term.time_steps, t)).any() or np.isnan(t).any():
            first = int((np.isnan(factor) | np.isnan(t)).argmax())
            path, name = times.path_of(int(moving[first])), model.names[owner]
            if np.isnan(t[first]):
                message = f"The coefficient of {name} varies over time. Give the time at which to compare the subjects."
                raise Refusal("start_required", message, path)
            step = term.time_steps[0]
            message = f"{name} has {step.formula('t')} at a time of {number(t[first])}, and t must be {step.needs}."
            raise Refusal("outside_domain", message, path)
        differences[moving, place] *= factor


def _require_no_move(term: Term, move: Move, path_of: Callable[[int, bool], str]) -> None:
    """For a term whose change depends on a start that is not known. A move of zero changes nothing from any start."""
    size = move.delta if move.delta is not None else move.log_ratio
    if size is None or size.any():
        in_ratios = carry(term.onto_scale + term.transform, Move(log_ratio=np.ones(1))).delta is not None
        in_ratios &= move.log_ratio is None
        hint = ", or state the move as a ratio" * (
            in_ratios and (term.feature.natural or term.covariate or term.feature.kinetic)
        )
        message = f"The change in {term.formula} depends on where the move starts. Give from as well{hint}."
        raise Refusal("start_required", message, path_of(0 if size is None else int((size != 0).argmax()), False))


def _with_interactions(model: Model, start: Array, delta: Array) -> Array:
    """(f + df)(g + dg) − f g = df (g + dg) + f dg. A start that multiplies no difference need not be known."""
    differences = delta.copy()
    for own, column in enumerate(model.columns):
        if (other := column.partner) is not None:
            f, df, g, dg = start[:, own], delta[:, own], start[:, other], delta[:, other]
            first, second = df * (g + dg), f * dg
            first[df == 0], second[dg == 0] = 0.0, 0.0
            differences[:, own] = without_residue(first + second, abs(first))
    return differences


def _require_usable(model: Model, differences: Array, path_of: Callable[[int], str]) -> None:
    size = np.abs(differences)
    least, greatest = extremes(size)
    if greatest <= _LARGEST and (least >= _SMALLEST or size[size > 0].min(initial=1.0) >= _SMALLEST):
        return
    contrast, column = map(int, np.argwhere(~(size <= _LARGEST) | ((size > 0) & (size < _SMALLEST)))[0])
    if model.columns[column].partner is not None and np.isnan(size[contrast, column]):
        raise Refusal(
            "start_required",
            f"The change in {model.formula(column)} depends on the levels of both quantities. Give from for the one "
            "that moves, and under the same label a row with from equal to to for one that is held fixed.",
            path_of(contrast),
        )
    raise Refusal(
        "limit_exceeded",
        f"This changes {model.formula(column)} by too {'little' if size[contrast, column] < 1 else 'much'}: the size "
        f"of a change must lie between {_SMALLEST:g} and {_LARGEST:g}. Check the units and the transform.",
        path_of(contrast),
    )
