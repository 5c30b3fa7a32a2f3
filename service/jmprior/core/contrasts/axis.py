"""The axis of a curve: its grid, its gaps and its turning points. `curve_axes` has the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask, significant, without_residue
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.terms.bases import BasisColumn
from jmprior.core.terms.domains import Interval, possible_edges
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Step, critical_points, evaluate, inputs_giving

# The search for turning points starts from so many even steps, and from these shares of each smooth part's length.
_SCAN_POINTS = 129
_NEAR_ENDS = np.geomspace(1e-12, 0.5, 65)
# It then narrows an interval to 1/32 of its width, this many times.
_ZOOMS, _ZOOM = 11, np.linspace(0, 1, 33)
# Points that differ by this share of their size may be one point, computed in two ways.
_ROUNDING = 1e-13


class Axis(ABC):
    """`links` has, for each column that changes along the axis, the steps from a point to what changes."""

    model: Model
    links: Sequence[tuple[Step, ...]]
    # What the axis measures, and in which unit.
    title: str
    unit: str
    stated_range: Interval | None
    # Subject A's level, or None for an axis of time.
    reference: float | None = None

    @abstractmethod
    def contrasts(self, at: Array) -> Contrasts:
        """The contrast at each point."""

    @abstractmethod
    def rises(self, at: Array, by: Array) -> Array:
        """How the matrix of differences changes from each point to `by` beyond it, exactly."""

    def is_link_gap(self, gap: Interval) -> bool:
        """Whether a curve should warn of the gap."""
        return True

    def _defined(self, at: Array) -> Mask:
        return np.logical_and.reduce([~np.isnan(evaluate(link, at)) for link in self.links])  # type: ignore[no-any-return]

    def _stretches(self, extent: Interval) -> list[tuple[float, float, bool]]:
        """The extent, cut wherever a link's domain may end, with whether each part lies inside it."""
        cuts = {x for link in self.links for x in possible_edges(link) if extent[0] < x < extent[1]}
        edges = np.array([extent[0], *sorted(cuts), extent[1]])
        inside = self._defined(edges[:-1] / 2 + edges[1:] / 2).tolist()
        return [(lower, upper, valid) for (lower, upper), valid in zip(pairwise(edges.tolist()), inside, strict=True)]

    def gaps(self, extent: Interval) -> list[Interval]:
        """The parts of the extent, single points included, where a link is undefined."""
        stretches = self._stretches(extent)
        gaps = [(lower, upper) for lower, upper, valid in stretches if not valid]
        ends = {end for stretch in stretches for end in stretch[:2]} - {end for gap in gaps for end in gap}
        return sorted(gaps + [(end, end) for end in ends if not self._defined(np.array([end]))[0]])

    def grid(self, extent: Interval, points: int) -> Array:
        """Even steps, or even ratios where levels span orders of magnitude, over the defined part of the extent."""
        valid = [stretch for stretch in self._stretches(extent) if stretch[2]]
        if not valid:
            raise Refusal("outside_domain", "The link is undefined throughout this range.", "range")
        ends = np.array([valid[0][0], valid[-1][1]])
        # The grid stops short of an end that is itself undefined, though not short of the reference.
        inset = np.minimum(np.ptp(ends) / 500, np.inf if self.reference is None else np.abs(ends - self.reference) / 2)
        lower, upper = ends + np.array([1, -1]) * inset * ~self._defined(ends)
        grid = np.geomspace(lower, upper, points) if 0 < 50 * lower < upper else np.linspace(lower, upper, points)
        if not (defined := self._defined(grid)).any():
            return np.array([valid[0][0] / 2 + valid[0][1] / 2])
        return grid[defined]

    def slopes(self, at: Array) -> Array:
        """Each column's derivative, a row per point and cause: from the right at a kink, and nan where it is infinite.

        A move carries its difference exactly, so a step far below rounding gives the derivative to full precision.
        A second, smaller step shows where the quotient is still falling to zero or growing without bound.
        """
        step = np.where(at == 0, 1.0, np.abs(at)) * 2.0**-70
        step[~self._defined(at + step * 2.0**30)] *= -1  # Where the domain ends on the right, from the left.
        per_point = len(self.model.hazards)
        coarse, fine = (self.rises(at, by) / by.repeat(per_point)[:, None] for by in (step, step / 1024))
        steady = np.abs(fine - coarse) <= 1e-9 * np.abs(coarse)
        return np.where(steady, coarse, np.where(np.abs(fine) < np.abs(coarse), 0.0, np.nan))

    def _directions(self, at: Array, cause: int, extent: Interval) -> Array:
        """One cause's slopes, but at a step's knot the jump there. What lies beyond the extent does not count."""
        own = slice(cause, None, len(self.model.hazards))
        slopes = self.slopes(at)[own]
        # At a kink on an end, or within rounding of it, the slope may be that of the far side.
        for end in extent:
            slopes[np.abs(at - end) <= _ROUNDING * (abs(end) or min(extent[1] - extent[0], 1.0))] = 0.0
        inside = ((min(max(x, extent[0]), extent[1]), x, reach) for x, reach in self._jumps.items())
        reaches = {place: reach for place, x, reach in inside if abs(place - x) <= reach}
        if (jumps := np.isin(at, list(reaches))).any():
            x = at[jumps]
            reach = np.array([reaches[each] for each in x.tolist()])
            # Both sides are taken, since after a falling transform the jump lies just above the point.
            sides = np.clip([x - reach, x + reach], *extent)
            lower, upper = (np.where(self._defined(side), side, x) for side in sides)
            slopes[jumps] = self.rises(lower, upper - lower)[own]
        return slopes

    @cached_property
    def _jumps(self) -> dict[float, float]:
        """Each point at which steps jump, with a distance from it at which a level no longer counts as at the knot."""
        reaches: dict[float, float] = {}
        for *steps, column in filter(None, self.links):
            if isinstance(column, BasisColumn) and column.basis.stepped and column.position == 1:
                for knot, margin in zip(column.basis.knots, column.basis.margins.tolist(), strict=True):
                    below = inputs_giving(steps, knot - 4 * margin)
                    for x in inputs_giving(steps, knot):
                        reach = min((abs(x - other) for other in below), default=0.0)
                        reaches[x] = max(reach, _ROUNDING * abs(x), 1e-300, reaches.get(x, 0.0))
        return reaches

    def turning_points(self, value_of: Callable[[int], float], extent: Interval, cause: int = 0) -> list[float]:
        """Where the log hazard changes direction, with each column's coefficient at `value_of(column)`."""
        stretches: list[Interval] = []
        for lower, upper, valid in self._stretches(extent):
            if valid and lower < upper:
                # A link that only touches the edge of its domain, as sqrt(|x|) does, turns there.
                joined = stretches and stretches[-1][1] == lower and self._defined(np.array([lower]))[0]
                stretches.append((stretches.pop()[0] if joined else lower, upper))
        scans = [self._scan(*stretch) for stretch in stretches if self._may_turn(*stretch)]
        return [point for scan in scans for point in self._turns(value_of, scan, cause)]

    def _may_turn(self, lower: float, upper: float) -> bool:
        """A lone transform turns only at a critical point. A sum of links, or a spline's column, can turn anywhere."""
        link, *others = self.links
        return bool(others) or self._has_basis or any(lower < x < upper for _, x in critical_points(link))

    @property
    def _has_basis(self) -> bool:
        return any(isinstance(step, BasisColumn) for link in self.links for step in link)

    def _scan(self, lower: float, upper: float) -> Array:
        """Even steps, and points that crowd toward each end, knot and center, beside which turns may lie close."""
        cuts = {x for link in self.links for _, x in critical_points(link) if lower < x < upper}
        edges = np.array([lower, *sorted(cuts), upper])[:, None]
        offsets = np.diff(edges, axis=0) * _NEAR_ENDS
        parts = [np.linspace(lower, upper, _SCAN_POINTS), edges, edges[:-1] + offsets, edges[1:] - offsets]
        scan = np.unique(np.concatenate(parts, axis=None))
        return scan[self._defined(scan)]

    def _turns(self, value_of: Callable[[int], float], grid: Array, cause: int) -> list[float]:
        directions = partial(self._directions, cause=cause, extent=(grid.item(0), grid.item(-1)))
        slopes = directions(grid)
        moving = np.flatnonzero(np.nan_to_num(slopes).any(axis=0)).tolist()
        moving = [column for column in moving if self.model.counts(column)]
        # A lone column turns where its link does, whatever its coefficient.
        weights = np.array([value_of(column) if len(moving) > 1 else 1.0 for column in moving])
        # A spline's slopes carry some rounding of their own, which must not turn a level stretch.
        rounding = 100 if self._has_basis else 1

        def total(slopes: Array) -> Array:
            work.spend(work.Cost.GRID_ROUND)
            own = slopes[:, moving]
            return np.nan_to_num(without_residue(own @ weights, rounding * np.abs(own) @ np.abs(weights)))

        grid, slope = _with_dips_refined(grid, total(slopes), lambda at: total(directions(at)))
        grid, signs = grid[slope != 0], np.sign(slope[slope != 0])
        if not (changes := np.flatnonzero(np.diff(signs))).size:
            return []
        lower, upper, each = grid[changes], grid[changes + 1], np.arange(changes.size)
        scale = np.maximum(np.abs(lower), np.abs(upper))
        for _ in range(_ZOOMS):
            finer = np.minimum(lower[:, None] + (upper - lower)[:, None] * _ZOOM, upper[:, None])
            turned = np.sign(total(directions(finer.ravel()))).reshape(finer.shape) != signs[changes, None]
            turned[:, 0], turned[:, -1] = False, True
            lower, upper = (finer[each, turned.argmax(axis=1) - back] for back in (1, 0))
        return [significant(x, 13) for x in np.where(np.abs(upper) > 1e-13 * scale, upper, 0.0).tolist()]


def _with_dips_refined(x: Array, slope: Array, slope_at: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Two turns between neighboring points show only as a dip in the slope's size, so add points around each dip."""
    for _ in range(_ZOOMS // 2):
        before, here, after = (np.sign(slope[1:-1]) * side for side in (slope[:-2], slope[1:-1], slope[2:]))
        dips = np.flatnonzero(
            (here > 0) & (here <= np.minimum(before, after)) & (here < 0.9 * np.maximum(before, after))
        )
        if not dips.size:
            break
        added = (x[dips, None] + (x[dips + 2] - x[dips])[:, None] * _ZOOM[1:-1]).ravel()
        x, first = np.unique(np.append(x, added), return_index=True)
        slope = np.append(slope, slope_at(added))[first]
    return x, slope
