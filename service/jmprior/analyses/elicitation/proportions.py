"""Contrasts that determine a prior in exact arithmetic only, because they are nearly proportional.

One end of a move is shifted by a twentieth of the move, or its time by a twentieth of itself. That changes row j of the
stated contrasts D by Δ, and det D by the share Δ · (column j of D⁻¹). A share above 1 means that so small a shift can
make the contrasts dependent. It is the same in any units, order or basis, and for contrasts of any size. With more
contrasts than coefficients, D⁻¹ is the pseudo-inverse, with each contrast in units of its own spread.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from jmprior.analyses.elicitation.beliefs import Belief, by_contrast, infeasible, spread_of
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import JointBlock
from jmprior.core.contrasts.differences import TermMove, Times, difference_matrix
from jmprior.core.contrasts.table import Contrasts, read_rows
from jmprior.core.errors import Refusal
from jmprior.core.numerics.least_squares import rank_of
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Move
from jmprior.core.wording import number

_SHIFT = 0.05
# A level that is shifted across the knot of a step gives a share of exactly 1, and is no fault.
_LARGEST_SHARE = 1.001
# Two contrasts are one in all but rounding if the angle between them is this share of what a shift turns one by.
# A shift across the knot of a step turns a contrast a long way, so the angle has a limit too, in radians.
_SAME, _WIDEST_ANGLE = 0.2, 0.05
# Half of a stated move, or the move at 3/4 of its time, may be this many times as uncertain as the widest belief.
_MAGNIFIED, _EARLIER = 3, 0.75
# A spline's prior may be this many times as wide as any of its beliefs, each taken for a contrast of the same size.
_WIDEST = 20


class Shifts:
    """How each row of `differences` changes when the starts, the ends or the times of its moves are shifted."""

    def __init__(self, model: Model, contrasts: Contrasts | None, differences: Array) -> None:
        self._model, self._contrasts, self.differences = model, contrasts, differences

    def _for_each(self, *variations: Callable[[Model, Contrasts], Array]) -> Array:
        """A matrix like `differences` for each. Rows that no contrast states are zero."""
        matrices = np.zeros((len(variations), *self.differences.shape))
        if contrasts := self._contrasts:
            for rows, variation in zip(matrices, variations, strict=True):
                with suppress(Refusal):  # A shift may leave a link's domain.
                    rows[: len(contrasts.labels)] = variation(self._model, contrasts)
        return matrices

    @cached_property
    def _changes(self) -> Array:
        return self._for_each(_of_starts, _of_ends, _of_times)

    @cached_property
    def _within(self) -> Array:
        """Contrasts that lie within the stated ones."""
        return self._for_each(_halved, _earlier)

    def require_apart(self, beliefs: Sequence[Belief], columns: Sequence[int]) -> None:
        """Contrasts that are exactly dependent are left to the caller, which can say how many are lacking."""
        groups = [[beliefs[place] for place in places] for places in by_contrast(beliefs).values()]
        stated = [own[0].contrast for own in groups]
        if len(columns) < 2 or rank_of(rows := self.differences[stated][:, columns]) < len(columns):
            return
        spreads = np.array([spread_of(own) for own in groups])[:, None]
        # In these coordinates, D⁻¹ is the transpose of D.
        rows, root = np.linalg.qr(rows / spreads)
        # Each quantity is shifted alone, since shifting all would only make the contrast smaller.
        owners = [self._model.columns[column].owner for column in columns]
        reads = np.array([[owner in terms for owner in owners] for terms in self._model.readers.values()])
        changes = self._changes[:, None, stated][..., columns] * reads[:, None] / spreads
        changes = changes.reshape(-1, *rows.shape) @ np.linalg.inv(root)
        shares = np.abs((changes * rows).sum(axis=2)).max(axis=0)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        rows, changes = rows / lengths, changes / lengths
        turns = np.linalg.norm(changes - (changes * rows).sum(axis=2, keepdims=True) * rows, axis=2).max(axis=0)
        sines = np.sqrt(1 - np.square(rows @ rows.T))
        # Further contrasts keep the shares small, but two such would still set a correlation by their rounding.
        pairs = np.argwhere((sines > 1e-6) & (sines < np.minimum(_SAME * turns, _WIDEST_ANGLE)))
        inner = np.linalg.norm(self._within[:, stated][..., columns] @ np.linalg.inv(root), axis=2).max()
        # A basis is judged by `require_splines_covered` instead.
        plain = all(len(self._model.columns_of[owner]) == 1 for owner in owners)
        magnified = plain and inner > _MAGNIFIED * spreads.max()
        if pairs.size or shares.max() > _LARGEST_SHARE or magnified:
            first, second = sorted(pairs[0] if pairs.size else shares.argsort()[-2:])
            raise infeasible(
                f"The contrasts of {groups[first][0].path} and of this one are too nearly proportional, alone or with "
                "the others, to tell the coefficients apart: their rounding would decide the prior. State each "
                "contrast once, and use levels or times that lie further apart.",
                groups[second][0].path,
            )


def require_splines_covered(model: Model, block: JointBlock, rows: Array) -> None:
    """Beliefs at one end of a spline fix the other end too, but only by magnifying their uncertainty.

    Coefficients are measured by the SD of their curve between the outer knots, and a contrast by the most that a curve
    of SD 1 can give it. Neither depends on how the basis is written.
    """
    spreads = np.linalg.norm(rows[:, block.columns] @ block.joint.root, axis=1)
    for term, name, own in zip(model.terms, model.names, model.columns_of, strict=True):
        basis = term.basis or term.over_time
        if basis and not basis.stepped and 1 < len(own) == len(basis.columns) and own[0] in block.columns:
            curves = basis.matrix(basis.departures()[0])
            measure = np.linalg.qr(curves - curves.mean(axis=0), mode="r")
            widest = np.linalg.norm(measure @ block.joint.root[[block.columns.index(each) for each in own]], 2)
            sizes = np.linalg.norm(rows[:, own] @ np.linalg.inv(measure), axis=1)
            if widest > _WIDEST * (spreads / sizes)[sizes > 0].max():
                raise infeasible(
                    f"These beliefs leave part of the curve of {name} all but open. Spread their levels or times over "
                    f"the knots, from {number(basis.ends[0])} to {number(basis.ends[1])}, or give smoothness."
                )


def _of_starts(model: Model, contrasts: Contrasts) -> Array:
    return _shortened(model, contrasts, _SHIFT, 0.0) - _shortened(model, contrasts, 0.0, 0.0)


def _of_ends(model: Model, contrasts: Contrasts) -> Array:
    """A move with no start has a difference in proportion to its size."""
    started = _shortened(model, contrasts, 0.0, 0.0)
    return _shortened(model, contrasts, 0.0, _SHIFT) - started - _SHIFT * (contrasts.differences - started)


def _halved(model: Model, contrasts: Contrasts) -> Array:
    return _shortened(model, contrasts, 0.0, 0.5)


def _earlier(model: Model, contrasts: Contrasts) -> Array:
    if contrasts.days is None:
        return np.zeros(contrasts.differences.shape)
    return _at_days(model, contrasts, _EARLIER * contrasts.days)


def _of_times(model: Model, contrasts: Contrasts) -> Array:
    if (days := contrasts.days) is None:
        return np.zeros(contrasts.differences.shape)
    # The last times are brought forward and the others put back, so that they stay within a basis's boundary.
    days = days * np.where(days * (1 + _SHIFT) < np.fmax.reduce(days), 1 + _SHIFT, 1 - _SHIFT)
    return _at_days(model, contrasts, days) - contrasts.differences


def _at_days(model: Model, contrasts: Contrasts, days: Array) -> Array:
    groups, first_rows = [group for group, _ in contrasts.stated], contrasts.first_rows[:: len(model.hazards)]
    return read_rows(model, groups, contrasts.contrast_of, first_rows, days, _no_path, drop_tiny=True).differences


def _shortened(model: Model, contrasts: Contrasts, at_start: float, at_end: float) -> Array:
    """The differences that the moves with a known start give, when these shares of each are cut off."""
    per_contrast = len(model.hazards)
    moves = [
        TermMove(term, rows // per_contrast, Move.between(a + at_start * (b - a), b - at_end * (b - a)), (), _no_path)
        for term, rows, (a, b, _, _) in contrasts.moves
        if a is not None and b is not None
    ]
    times = None if contrasts.days is None else Times(contrasts.days, _no_path)
    return difference_matrix(model, moves, len(contrasts.labels) // per_contrast, _no_path, times, drop_tiny=True)[0]


def _no_path(*_: object) -> str:
    return ""
