"""Where a density has its features: peaks, kinks, poles and ends of support.

Quadrature and interpolation both crowd their nodes toward landmarks. That is what makes them indifferent to units
and to scales that lie many orders of magnitude apart.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from jmprior.core import work
from jmprior.core.arrays import EPS
from jmprior.core.errors import Refusal
from jmprior.core.work import Cost

# Closer than this to a pole at zero, mass is counted as lying on it.
TINY = 1e-280
# Each convolution smooths a kink. Past this order, adaptive refinement finds it at less cost than a landmark does.
_SMOOTH_ORDER = 4
MAX_LANDMARKS = 300


class Landmark(NamedTuple):
    at: float
    # The distance over which the density changes here; zero where it is not analytic.
    width: float
    # Beyond `width`, the cdf changes like |x − at| ** order: 0 at a peak or an atom, 1 at a jump, 2 at a kink.
    order: float = 0.0
    # A derivative of the density is unbounded beside it, as for a fractional power. At a kink they only jump.
    rough: bool = False

    @property
    def resolution(self) -> float:
        """The least distance from the landmark that doubles can represent reliably."""
        return max(TINY, 8 * EPS * abs(self.at))

    @property
    def reach(self) -> float:
        """The node spacing needed beside this landmark. It is infinite at a kink, which need only end a panel."""
        return self.resolution if self.rough else self.width or math.inf

    @property
    def is_atom(self) -> bool:
        return not (self.width or self.order)

    def moved(self, shift: float, scale: float) -> "Landmark":
        return Landmark(shift + scale * self.at, abs(scale) * self.width, self.order, self.rough)


Landmarks = tuple[Landmark, ...]


def edge(at: float) -> Landmark:
    return Landmark(at, 0.0, order=1.0)


def of_sum(first: Landmarks, second: Landmarks) -> Landmarks:
    """The landmarks of the sum of two independent variables."""
    work.spend(Cost.LANDMARK * len(first) * len(second))
    pairs = (
        Landmark(a.at + b.at, width, a.order + b.order, (a.rough or b.rough) and not width)
        for a in first
        for b in second
        if a.order + b.order <= _SMOOTH_ORDER
        for width in [math.hypot(a.width, b.width)]
    )
    return distinct(pairs, keep_orders=True)


def distinct(landmarks: Iterable[Landmark], *, keep_orders: bool = False) -> Landmarks:
    """Drop each landmark that a sharper one nearby already covers.

    Further sums need `keep_orders`: there a landmark of high order will fade, so it cannot stand in for a lower one.
    """
    kept: list[Landmark] = []
    for mark in sorted(set(landmarks), key=lambda mark: (mark.width, not mark.rough, mark.order, mark.at)):
        if not any(_covers(sharper, mark) and (sharper.order <= mark.order or not keep_orders) for sharper in kept):
            kept.append(mark)
        if len(kept) > MAX_LANDMARKS:
            raise Refusal(
                "limit_exceeded",
                f"The sum of these priors has more than the limit of {MAX_LANDMARKS} separate peaks, kinks and atoms. "
                "Move fewer terms in one contrast, or use fewer narrow mixture components.",
            )
    return tuple(kept)


def _covers(sharper: Landmark, mark: Landmark) -> bool:
    if mark.width:
        return sharper.width > 0 and abs(sharper.at - mark.at) <= 2 * mark.width
    return abs(sharper.at - mark.at) <= 4 * EPS * abs(mark.at) and sharper.order <= mark.order
