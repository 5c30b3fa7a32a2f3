"""One quantity swept across its range: the rows behind a curve, its local slope, and its turning points."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jmprior.core.addresses import SD, Address
from jmprior.core.arrays import Array, Mask, without_residue
from jmprior.core.chains import evaluate, inputs_giving
from jmprior.core.contrasts import Contrasts, RowGroup, read_contrasts
from jmprior.core.domains import Interval, possible_edges
from jmprior.core.errors import Refusal
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.readings import Numbers, Reading, unit_steps

_SCAN_POINTS = 129
_ZOOMS, _ZOOM_POINTS = 9, 65
_MOST_TURNS = 20


class Held(NamedTuple):
    """Another quantity and the level at which it stays, which an interaction needs to know."""

    address: Address
    level: float


class Sweep:
    """Levels are in the units of `address`. In `path_of(block, point, field)` they are block 0, and `held` follow."""

    def __init__(
        self, model: Model, address: Address, held: Sequence[Held], path_of: Callable[[int, int, str], str]
    ) -> None:
        if address.scale_word == SD:
            raise Refusal("invalid_request", 'A curve runs over levels, and "sd" measures only differences.', "unit")
        self.model, self.address, self.held, self.path_of = model, address, held, path_of
        reading = Reading.of_levels(model, address)
        self.term, self.unit = reading.home, reading.unit_text
        self._paths = [(term, steps) for term, (_, steps) in zip(reading.terms, reading.paths(), strict=True)]
        self._chains = [steps + term.transform for term, steps in self._paths]

    @property
    def stated_range(self) -> Interval | None:
        for term, steps in self._paths:
            if term.range is not None:
                if self.address.scale_word and term.level_steps:
                    lower, upper = evaluate(term.level_steps, np.array(term.range)).tolist()
                    return lower, upper
                ends = [inputs_giving(unit_steps(term, steps), end) for end in term.range]
                return (ends[0][0], ends[1][0]) if all(ends) else None
        return None

    def _defined(self, at: Array) -> Mask:
        return np.logical_and.reduce([~np.isnan(evaluate(chain, at)) for chain in self._chains])  # type: ignore[no-any-return]

    def _stretches(self, span: Interval) -> list[tuple[float, float, bool]]:
        """The span, cut wherever a link's domain may end, with whether each part lies inside it."""
        cuts = {x for chain in self._chains for x in possible_edges(chain) if span[0] < x < span[1]}
        edges = np.array([span[0], *sorted(cuts), span[1]])
        inside = self._defined(edges[:-1] / 2 + edges[1:] / 2).tolist()
        return [(lower, upper, valid) for (lower, upper), valid in zip(pairwise(edges.tolist()), inside, strict=True)]

    def gaps(self, span: Interval) -> list[Interval]:
        """The parts of the span, single points included, where a link is undefined."""
        stretches = self._stretches(span)
        gaps = [(lower, upper) for lower, upper, valid in stretches if not valid]
        ends = {end for stretch in stretches for end in stretch[:2]} - {end for gap in gaps for end in gap}
        return sorted(gaps + [(end, end) for end in ends if not self._defined(np.array([end]))[0]])

    def is_link_gap(self, gap: Interval) -> bool:
        """Whether a link leaves this out. What a modeled scale leaves out, the marker never reaches."""
        inside = np.array([gap[0] / 2 + gap[1] / 2])
        return not any(np.isnan(evaluate(steps, inside)[0]) for _, steps in self._paths)

    def grid(self, span: Interval, points: int, reference: float) -> Array:
        """Even steps, or even ratios where levels span orders of magnitude, over the defined part of the span."""
        valid = [stretch for stretch in self._stretches(span) if stretch[2]]
        if not valid:
            raise Refusal("outside_domain", "The link is undefined throughout this range.", "range")
        ends = np.array([valid[0][0], valid[-1][1]])
        # The grid stops short of an end that is itself undefined, though not short of the reference.
        inset = np.minimum(np.ptp(ends) / 500, np.abs(ends - reference) / 2)
        lower, upper = ends + np.array([1, -1]) * inset * ~self._defined(ends)
        grid = np.geomspace(lower, upper, points) if 0 < 50 * lower < upper else np.linspace(lower, upper, points)
        if not (defined := self._defined(grid)).any():
            return np.array([valid[0][0] / 2 + valid[0][1] / 2])
        return grid[defined]

    def _read(self, numbers: Numbers, size: int) -> Contrasts:
        groups = [RowGroup(np.arange(size), self.address, numbers)]
        for block, (address, level) in enumerate(self.held, start=1):
            levels = np.full(size, level)
            groups.append(RowGroup(block * size + np.arange(size), address, Numbers(levels, levels)))
        labels = list(map(str, range(size))) * len(groups) if self.held else None
        try:
            return read_contrasts(
                self.model, groups, labels, lambda row, field: self.path_of(*divmod(row, size), field), internal=True
            )
        except Refusal as refusal:
            if refusal.code == "start_required":
                refusal.message = (
                    "An interaction makes this curve depend on another quantity. Give its level in holding."
                )
            raise

    def against(self, reference: float, at: Array) -> Contrasts:
        return self._read(Numbers(np.full(at.size, reference), to=at), at.size)

    def slopes(self, at: Array) -> Array:
        """Each term's derivative at each level: from the right at a kink, and nan where it is infinite.

        A move carries its difference exactly, so a step far below rounding gives the derivative to full precision.
        A second, smaller step shows where the quotient is still falling to zero or growing without bound.
        """
        step = np.where(at == 0, 1.0, np.abs(at)) * 2.0**-70
        coarse, fine = (self._read(Numbers(at, by=by), at.size).differences / by[:, None] for by in (step, step / 1024))
        steady = np.abs(fine - coarse) <= 1e-9 * np.abs(coarse)
        return np.where(steady, coarse, np.where(np.abs(fine) < np.abs(coarse), 0.0, np.nan))

    def turning_points(self, priors: Priors, span: Interval) -> list[float]:
        """Where the log hazard changes direction, with the coefficients at their prior medians."""
        stretches = [stretch[:2] for stretch in self._stretches(span) if stretch[2] and stretch[0] < stretch[1]]
        return [point for stretch in stretches for point in self._turns(priors, self._scan(*stretch))]

    def _scan(self, lower: float, upper: float) -> Array:
        """Even steps, and even ratios from each end, since a link may change on either kind of scale."""
        shares = np.geomspace(1e-12, 0.5, _SCAN_POINTS) * (upper - lower)
        scan = np.unique([np.linspace(lower, upper, _SCAN_POINTS), lower + shares, upper - shares])
        return scan[self._defined(scan)]

    def _turns(self, priors: Priors, grid: Array) -> list[float]:
        slopes = self.slopes(grid)
        moving = np.flatnonzero(np.nan_to_num(slopes).any(axis=0)).tolist()
        moving = [term for term in moving if self.model.partners or not self.model.terms[term].times]
        # A lone term turns where its link does, whatever its coefficient.
        weights = np.array([priors.marginal(term).median if len(moving) > 1 else 1.0 for term in moving])

        def direction(slopes: Array) -> Array:
            return np.nan_to_num(
                np.sign(without_residue(slopes[:, moving] @ weights, np.abs(slopes[:, moving]) @ np.abs(weights)))
            )

        signs = direction(slopes)
        sloping = np.flatnonzero(signs)
        points = []
        for change in np.flatnonzero(np.diff(signs[sloping]))[:_MOST_TURNS]:
            lower, upper = grid[sloping[change : change + 2]]
            scale = max(abs(lower), abs(upper))
            for _ in range(_ZOOMS):
                finer = np.linspace(lower, upper, _ZOOM_POINTS)
                turned = max(int((direction(self.slopes(finer)) != signs[sloping[change]]).argmax()), 1)
                lower, upper = finer[turned - 1 : turned + 1]
            points.append(float(f"{upper:.13g}") if abs(upper) > 1e-13 * scale else 0.0)
        return points
