"""A cover for one coefficient's prior: the member of a family that makes the largest ratio of densities least."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, significant
from jmprior.core.coefficients.priors import Prior
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.families import FAMILIES, Role
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.numerics.roots import Probabilities

# A cover with lighter tails than the prior's cannot bound the ratio everywhere. It then does so over this share of
# each component, and out to this many half interquartile ranges from its median, since the data may conflict with it.
HELD_MASS, _HELD_SPREADS = 0.99, 30
# The least ratio can need a tail that only just matches the prior's. This keeps rounding from making it lighter.
_MARGIN = 1.05
# A bound that holds everywhere is worth twice the ratio, and a less usual family is chosen only if it halves it.
_WORTHWHILE = math.log(2)
_DEGREES_OF_FREEDOM = 3.0
_PROBABILITIES = special.expit(np.linspace(-12, 12, 241))
# Rounding can put a bound itself just outside the support, so points just inside it are taken too.
_EVEN = np.array([1e-9, *np.linspace(0, 1, 121), 1 - 1e-9])
# The work for each point of an outline: two searches, of about 30 centers × 7 scales × 7 rounds, at a quarter cell.
_SEARCHED_PER_POINT = 700 * work.Cost.CELL
_BEYOND = np.concatenate([np.geomspace(1e-3, 1e3, 160), np.geomspace(1e3, 1e30, 80)])


class Bound(NamedTuple):
    """log(stated density / cover's) is at most `log_ratio` from `lower` to `upper`, and perhaps `everywhere`."""

    log_ratio: float
    everywhere: bool
    lower: float
    upper: float
    # Where the stated density is infinite. The bound does not hold next to these.
    poles: tuple[float, ...] = ()

    def then(self, other: "Bound") -> "Bound":
        """The bound under a cover of this one's cover."""
        limited = [each for each in (self, other) if not each.everywhere] or [self]
        lower, upper = max(each.lower for each in limited), min(each.upper for each in limited)
        everywhere = self.everywhere and other.everywhere
        return Bound(self.log_ratio + other.log_ratio, everywhere, lower, upper, self.poles + other.poles)


def improves_on(new: Sequence[Bound], old: Sequence[Bound]) -> bool:
    """Bounds that hold everywhere come first, and then a ratio that is clearly smaller."""
    if gain := sum(each.everywhere for each in new) - sum(each.everywhere for each in old):
        return gain > 0
    return sum(each.log_ratio for each in new) < sum(each.log_ratio for each in old) - _WORTHWHILE


class _Points(NamedTuple):
    x: Array
    log_density: Array

    def largest(self, base: Distribution, centers: Array, scales: Array) -> Array:
        """The largest log ratio to center + scale × base, for each pair."""
        work.spend(work.Cost.CALL + work.Cost.CELL * self.x.size * scales.size / 4)
        cover = base.logpdf((self.x - centers[..., None]) / scales[..., None])
        return np.max(self.log_density - cover, axis=-1, initial=-np.inf) + np.log(scales)  # type: ignore[no-any-return]


class Outline:
    """A continuous prior's density, wherever its ratio to a cover could be largest.

    `near` has the points from `lower` to `upper`, and `whole` adds points far into the tails.
    """

    def __init__(self, prior: Mixture) -> None:
        work.spend(10 * work.Cost.TRIAL * len(prior.components))
        self.prior = prior
        own = [_points_of(each) for each in prior.components]
        self.lower, self.upper = float(min(x.min() for x in own)), float(max(x.max() for x in own))
        x = np.concatenate([*own, np.linspace(self.lower, self.upper, 241)])
        self.poles: tuple[float, ...] = ()
        for each, points in zip(prior.components, own, strict=True):
            for end in np.array(each.support)[each.base.logpdf(np.array(each.base.support)) == np.inf].tolist():
                self.poles += (end,)
                x = x[np.abs(x - end) > 1e-4 * np.ptp(points)]
        steps, ends = (self.upper - self.lower) * _BEYOND, np.array([each.support for each in prior.components]).ravel()
        far = np.concatenate([self.lower - steps, self.upper + steps, ends[(ends < self.lower) | (ends > self.upper)]])
        self.near, self.whole = self._at(x), self._at(np.concatenate([x, far[np.isfinite(far)]]))

    def _at(self, x: Array) -> _Points:
        x = np.unique(x)
        logs = self.prior.log_density(x)
        return _Points(x[np.isfinite(logs)], logs[np.isfinite(logs)])

    @cached_property
    def centers(self) -> Array:
        """Where a cover might best be centered: on a component, at a bound, or between those."""
        medians = [Mixture([each._replace(weight=1.0)]).median for each in self.prior.components]
        marks = np.array([*medians, *self.prior.quartiles, *np.clip(self.prior.extent(0.1), self.lower, self.upper)])
        ends = [end for end in self.prior.support if self.lower <= end <= self.upper]
        return np.array([*medians[:: len(medians) // 8 + 1], *ends, *np.linspace(marks.min(), marks.max(), 17)])

    def bound(self, cover: Mixture) -> Bound:
        near, whole = (
            float(np.max(logs - cover.log_density(x), initial=-np.inf)) for x, logs in (self.near, self.whole)
        )
        everywhere = whole <= near + _WORTHWHILE and not self.poles
        # The ratio can peak between two points, by much less than this.
        return Bound(max(whole if everywhere else near, 0.0) + 0.005, everywhere, self.lower, self.upper, self.poles)


def _points_of(component: Component) -> Array:
    alone, tail = Mixture([component._replace(weight=1.0)]), (1 - HELD_MASS) / 2
    first, median, third = alone.quartiles
    (lowest, highest), (start, end), reach = alone.extent(tail), component.support, _HELD_SPREADS * (third - first) / 2
    lower, upper = max(min(lowest, median - reach), start), min(max(highest, median + reach), end)
    quantiles = alone.quantiles(Probabilities.of(_PROBABILITIES))
    points: Array = np.clip(np.concatenate([quantiles, lower + _EVEN * (upper - lower), [upper]]), lower, upper)
    return points


def work_to_cover(prior: Mixture) -> float:
    """About the units that a prior's outlines, its search and its bound take, known before any of them is begun."""
    count = len(prior.components)
    return (_PROBABILITIES.size + _EVEN.size) * count * (_SEARCHED_PER_POINT + 12 * count * work.Cost.PLAIN_CDF)


def rounded_up(value: float) -> float:
    """To three significant digits."""
    return significant(value + 0.4999 * 10.0 ** (math.floor(math.log10(value)) - 2), 3)


def largest_ratio(log_ratio: float) -> float:
    """Rounded up, so that it is still a bound."""
    return rounded_up(math.exp(log_ratio)) if log_ratio < 700 else math.inf


def cover_of(outlines: Sequence[Outline], family: str) -> Prior:
    """One prior of this symmetric family for them all, in round numbers. It makes the product of their ratios least."""
    own = FAMILIES[family]
    base = own.base(*(_DEGREES_OF_FREEDOM for each in own.parameters if each.role is Role.SHAPE))
    near = _search(outlines, [each.near for each in outlines], base)
    whole = _search(outlines, [each.whole for each in outlines], base)
    _, center, scale = whole if whole[0] <= near[0] + _WORTHWHILE else near
    scale = rounded_up(_MARGIN * scale)
    center = round(center, 2 - math.floor(math.log10(scale))) + 0.0
    values = {Role.LOCATION: center, Role.SCALE: scale, Role.SHAPE: _DEGREES_OF_FREEDOM}
    return Prior(own, {each.name: values[each.role] for each in own.parameters})


def _search(outlines: Sequence[Outline], points: Sequence[_Points], base: Distribution) -> tuple[float, float, float]:
    """The least log ratio, with its center and scale.

    At any center, the largest ratio falls and then rises with the scale, so a grid that closes in finds its least.
    """
    centers = np.unique(np.concatenate([each.centers for each in outlines]))
    centers = centers[:: centers.size // 40 + 1, None]
    # No cover whose peak is far above the prior's own can be the best, nor one much wider than the range.
    narrowest = -max(each.near.log_density.max(initial=-np.inf) for each in outlines) - 4
    widest = np.log(max(each.upper for each in outlines) - min(each.lower for each in outlines)) + 1
    best, half = np.full(centers.shape, (narrowest + widest) / 2), (widest - narrowest) / 2
    while True:
        logs = best + half * np.linspace(-1, 1, 7)
        ratios = np.sum([each.largest(base, centers, np.exp(logs)) for each in points], axis=0)
        # Among scales that are all too small to give a finite ratio, the largest is the best.
        places = 6 - ratios[:, ::-1].argmin(axis=1)
        best, half = np.take_along_axis(logs, places[:, None], axis=1), half / 3
        if not half > 0.005:
            winner = ratios.min(axis=1).argmin()
            return float(ratios.min()), centers.item(winner), float(np.exp(best.item(winner)))
