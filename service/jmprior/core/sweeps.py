"""One quantity swept across its range: the rows behind a curve, its local slope, and its turning points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.contrasts import Contrasts, PathOf, RowGroup, read_contrasts
from jmprior.core.priors import Priors
from jmprior.core.readings import MODELED, Address, Numbers, readers_of
from jmprior.core.terms import Model, Term

_GRID = 257
_ZOOMS, _ZOOM_GRID = 9, 65


class Held(NamedTuple):
    """Another quantity and the level at which it stays, which an interaction needs to know."""

    address: Address
    level: float


def address_of(term: Term) -> Address:
    """The term's quantity, in the units in which its `range` is stated."""
    unit = term.unit if term.feature.natural or not term.scale.onto else MODELED
    return Address(term.marker, term.feature.name, term.lag, term.window, unit, term.time_unit)


class Sweep:
    def __init__(self, model: Model, address: Address, held: Sequence[Held], path_of: PathOf) -> None:
        """`path_of` sees the swept points first, then a block of as many rows for each held quantity."""
        self.model, self.address, self.held, self.path_of = model, address, held, path_of
        self.readers = readers_of(model, address)

    def _read(self, numbers: Numbers, size: int) -> Contrasts:
        groups = [RowGroup(np.arange(size), self.address, numbers)]
        for block, (address, level) in enumerate(self.held, start=1):
            levels = np.full(size, level)
            groups.append(RowGroup(block * size + np.arange(size), address, Numbers(levels, levels)))
        labels = list(map(str, range(size))) * len(groups) if self.held else None
        return read_contrasts(self.model, groups, labels, self.path_of, internal=True)

    def against(self, reference: float, at: Array) -> Contrasts:
        return self._read(Numbers(np.full(at.size, reference), to=at), at.size)

    def slopes(self, at: Array) -> Array:
        """Each term's derivative at each level: from the right at a kink, and nan where it is infinite.

        A move carries its difference exactly, so a step far below rounding gives the derivative to full precision.
        A second, smaller step shows where the quotient is still falling to zero or growing without bound.
        """
        step = np.where(at == 0, 1.0, np.abs(at)) * 2.0**-80
        coarse, fine = (
            self._read(Numbers(at, by=by), at.size).differences / by[:, None] for by in (step, step * 2.0**-80)
        )
        steady = (np.abs(fine - coarse) <= 1e-9 * np.abs(coarse)) | ((fine == 0) & (at != 0)[:, None])
        return np.where(steady, coarse, np.where(np.abs(fine) < np.abs(coarse), 0.0, np.nan))

    def turning_points(self, priors: Priors, grid: Array) -> list[float]:
        """Where the log hazard changes direction, with coefficients at their prior medians.

        A lone term turns where its link does, whatever its coefficient.
        """
        slopes = self.slopes(grid)
        moving = np.flatnonzero(np.nan_to_num(slopes).any(axis=0))
        weights = (
            np.array([priors.marginal(term).median for term in moving.tolist()])
            if moving.size > 1
            else np.ones(moving.size)
        )

        def direction(slopes: Array) -> Array:
            return np.nan_to_num(np.sign(slopes[:, moving] @ weights))

        signs = direction(slopes)
        sloping = np.flatnonzero(signs)
        points = []
        for before, after in zip(
            sloping[:-1][changes := np.diff(signs[sloping]) != 0], sloping[1:][changes], strict=True
        ):
            lower, upper = grid[before], grid[after]
            scale = max(abs(lower), abs(upper))
            for _ in range(_ZOOMS):
                finer = np.linspace(lower, upper, _ZOOM_GRID)
                turned = max(int((direction(self.slopes(finer)) != signs[before]).argmax()), 1)
                lower, upper = finer[turned - 1], finer[turned]
            points.append(float(upper) if abs(upper) > 1e-13 * scale else 0.0)
        return points


def grid_over(lower: float, upper: float, points: int = _GRID) -> Array:
    """Even steps, or even ratios where the levels span orders of magnitude."""
    return np.geomspace(lower, upper, points) if 0 < 50 * lower < upper else np.linspace(lower, upper, points)
