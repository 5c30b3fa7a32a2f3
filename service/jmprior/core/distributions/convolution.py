"""The convolution integral: the distribution of (everything so far) + (one more component), at given points.

P(G + X ≤ z) = ∫ G(z − x) f(x) dx needs only the cdf of what came before and the density of the new component.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask
from jmprior.core.distributions.closed_form import complementary
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.numerics.landmarks import TINY, Landmark, distinct
from jmprior.core.numerics.quadrature import Panels, first_panels, integrate
from jmprior.core.numerics.table import Table
from jmprior.core.work import Cost

_LANDMARK_PAIRS_AT_ONCE = 50_000
# The share of an integral's tolerance that goes to the ends that are left out.
_LEFT_OUT = 0.03

# The sum so far: one prior, or a table of several.
Head = Mixture | Table


class Convolver:
    """head + ratio × component, where `ratio` is positive and is given point by point.

    Integrals are held to `rtol` or `atol`, whichever is looser.
    """

    def __init__(self, head: Head, component: Component, rtol: float, atol: float) -> None:
        self.head, self.component, self.rtol, self.atol = head, component, rtol, atol
        self._median = component.shift + component.scale * component.base.median
        # A far tail may lie wholly beside an end of the head's support, so each end must bound a panel.
        ends = [Landmark(end, 0.0, np.inf) for end in head.support if np.isfinite(end)]
        own, others = distinct(component.base.landmarks), distinct([*head.landmarks, *ends])
        self._own_at = np.array([mark.at for mark in own])
        self._own_reach = np.array([np.inf, np.inf, *(mark.reach for mark in own)])
        self._head_at = np.array([mark.at for mark in others])
        self._head_reach = np.array([mark.reach for mark in others])
        self._rough = np.array([False, False, *(mark.rough for mark in own + others)])
        # Roughly the units of work at one point.
        nodes = 1 if component.base is POINT else Cost.NODES_PER_LANDMARK * self._rough.size
        self.cost = head.cost * nodes

    def tails(self, z: Array, ratio: Array, with_density: bool = False) -> tuple[Array, Array, Array, Array]:
        """P(sum ≤ z), P(sum > z), the absolute error of the smaller, and if asked a density good for Newton steps."""
        # Only the tail on z's side of the medians is integrated. It is at most 3/4, so its complement is safe.
        upper = z >= self.head.median + ratio * self._median
        y, scale = z - ratio * self.component.shift, ratio * self.component.scale
        if self.component.base is POINT:
            tail, error, density = self.head.tail(y, upper), np.zeros(z.shape), self.head.pdf(y)
        else:
            ends, left_out, share = self._range(y, scale, upper)
            totals, error = self._integrate(y, scale, ends, upper, with_density)
            tail = totals[0]
            density = totals[1] + self._lumped_density(y, scale) if with_density else tail
            for side, mass in zip((-1, 1), self.component.base.mass_on_pole, strict=True):
                if mass:
                    tail = tail + mass * self.head.tail(y - side * TINY * scale, upper)
            error += left_out + share * tail
        (head_lower, head_upper), (own_lower, own_upper) = self.head.support, self.component.support
        outside = np.where(upper, z >= head_upper + ratio * own_upper, z < head_lower + ratio * own_lower)
        tail, error = np.where(outside, 0.0, np.minimum(tail, 1.0)), np.where(outside, 0.0, error + self.rtol * tail)
        return np.where(upper, 1 - tail, tail), np.where(upper, tail, 1 - tail), error, density

    def density(self, z: Array, ratio: Array) -> tuple[Array, Array]:
        """The density of the sum, and its absolute error."""
        y, scale = z - ratio * self.component.shift, ratio * self.component.scale
        if self.component.base is POINT:
            return self.head.pdf(y), np.zeros(z.shape)
        ends = np.tile(self.component.base.cutoffs.within(np.array([self.atol**2]))[0][:, 0], (z.size, 1))
        totals, error = self._integrate(y, scale, ends, None, True)
        return totals[0] + self._lumped_density(y, scale), error

    def _range(self, y: Array, scale: Array, upper: Mask) -> tuple[Array, Array, float]:
        """The ends of each integral. What they leave out is at most the second result plus the third times the tail.

        Take the upper tail, P(H + X > y). It is at least P(X > y − H's median) / 2, so above the range a small share
        of that may be left out. Below the range P(H > y − x) is at most twice the tail, so the mass left out there
        need only be small beside 1.
        """
        base, share = self.component.base, _LEFT_OUT * self.rtol
        least = Mixture.of(base).tail((y - self.head.median) / scale, upper) / 2
        ends, beyond = base.cutoffs.within(np.append(np.maximum(share * least, _LEFT_OUT * self.atol), share))
        own_side = np.array([~upper, upper])
        left_out = np.where(upper, beyond[1, :-1], beyond[0, :-1])
        return np.where(own_side, ends[:, :-1], ends[:, -1:]).T, left_out, 2 * beyond[:, -1].max()

    @cached_property
    def _head_lumps(self) -> list[tuple[float, float]]:
        """The head's atoms and the innermost mass of its poles, neither of which is in its density."""
        marks = {mark.at: mark for mark in self.head.landmarks if mark.rough or mark.is_atom}
        lumps = []
        for at, mark in marks.items():
            upper = np.full(2, at > self.head.median)
            before, after = self.head.tail(np.array([at - mark.resolution, at + mark.resolution]), upper)
            lumps.append((at, abs(after - before)))
        return lumps

    def _lumped_density(self, y: Array, scale: Array) -> Array:
        density = np.zeros(y.shape)
        for at, mass in self._head_lumps:
            if mass > 1e-100:
                density += mass * self.component.base.pdf((y - at) / scale) / scale
        if (mass := sum(self.component.base.mass_on_pole)) > 1e-100:
            density += mass * self.head.pdf(y)
        return density

    def _integrate(
        self, y: Array, scale: Array, ends: Array, upper: Mask | None, with_density: bool
    ) -> tuple[Array, Array]:
        def compute(some: Index) -> Array:
            sides = None if upper is None else upper[some]
            return np.vstack(self._integrate_some(y[some], scale[some], ends[some], sides, with_density))

        results = work.in_batches(compute, y.size, _LANDMARK_PAIRS_AT_ONCE / self._rough.size**2)
        return results[:-1], results[-1]

    def _integrate_some(
        self, y: Array, scale: Array, ends: Array, upper: Mask | None, with_density: bool
    ) -> tuple[Array, Array]:
        """Integrate over the component's standard variable x, with the head read at y − scale × x."""
        own = self._own_reach.size
        work.spend(Cost.LANDMARK_PAIR * y.size * self._rough.size**2)
        # Every landmark is placed on both axes, exactly on its own, so that neither pole is lost to rounding.
        on_x, on_y, reach = np.empty((3, y.size, self._rough.size))
        on_x[:, :2], on_x[:, 2:own], on_x[:, own:] = ends, self._own_at, (y[:, None] - self._head_at) / scale[:, None]
        on_y[:, :own], on_y[:, own:] = y[:, None] - scale[:, None] * on_x[:, :own], self._head_at
        reach[:, :own], reach[:, own:] = self._own_reach, self._head_reach / scale[:, None]
        apart = on_x[:, :, None] - on_x[:, None, :]
        apart[:, own:, own:] = (self._head_at - self._head_at[:, None]) / scale[:, None, None]

        def integrand(panels: Panels, step: Array) -> list[Array]:
            # Quadrature itself charges for one call and one plain value at each node.
            work.spend((self.head.cost - Cost.PLAIN_CDF) * (step.size + Cost.CALL))
            problem, anchor = panels.problem, panels.anchor
            weight = self.component.base.pdf(on_x[problem, anchor, None] + step)
            at = on_y[problem, anchor, None] - scale[problem, None] * step
            functions = [] if upper is None else [weight * self.head.tail(at, upper[problem])]
            return [*functions, weight * self.head.pdf(at)] if with_density else functions

        return integrate(integrand, first_panels(apart, reach, self._rough), y.size, self.rtol, self.atol)


def mixed_tails(convolvers: Sequence[Convolver], z: Array, ratio: Array | float = 1.0) -> tuple[Array, Array, Array]:
    """P(sum ≤ z), P(sum > z) and the error of the smaller, given a convolver for each component of the last term."""
    ratios = np.broadcast_to(ratio, z.shape)
    each = [convolver.tails(z, ratios)[:3] for convolver in work.each(convolvers, [c.cost for c in convolvers])]
    below, above, error = np.tensordot([convolver.component.weight for convolver in convolvers], each, 1)
    return *complementary(below, above), error
