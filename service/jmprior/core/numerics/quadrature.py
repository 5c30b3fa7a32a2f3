"""Adaptive Gauss-Kronrod quadrature of many integrals at once.

The range of each integral is cut at its landmarks. Around each landmark the variable is x = origin + width sinh(t),
which is linear across the feature and logarithmic beyond it, so a peak a trillion times narrower than its neighbor,
a pole and a polynomial tail all become smooth functions of t.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask, slices
from jmprior.core.errors import Refusal
from jmprior.core.numerics.landmarks import Landmarks
from jmprior.core.work import Cost

# The 21-point Kronrod rule and the 10-point Gauss rule inside it (Piessens and others, QUADPACK, 1983).
_HALF_NODES = [
    0.995657163025808080735527280689003, 0.973906528517171720077964012084452, 0.930157491355708226001207180059508,
    0.865063366688984510732096688423493, 0.780817726586416897063717578345042, 0.679409568299024406234327365114874,
    0.562757134668604683339000099272694, 0.433395394129247190799265943165784, 0.294392862701460198131126603103866,
    0.148874338981631210884826001129720,
]  # fmt: skip
NODES = np.array([-x for x in _HALF_NODES] + [0.0] + _HALF_NODES[::-1])
KRONROD = np.linalg.solve(np.polynomial.legendre.legvander(NODES, 20).T, 2.0 * np.eye(21)[0])
_GAUSS = np.zeros(21)
_GAUSS[1::2] = np.polynomial.legendre.leggauss(10)[1]
RULES = np.stack([KRONROD, KRONROD - _GAUSS], axis=1)

# First cuts in t, counted from the end where the integrand has its detail.
_CUTS = np.array([0.0, 2.5, 6.0, 13.0, 28.0, 60.0, 130.0, 300.0, np.inf])
# The t at which x is one width from its landmark.
ONE_WIDTH = float(np.arcsinh(1.0))
_MAX_ROUNDS = 24
# Rounding noise never converges; this many open panels in one integral is taken as the sign of it.
_MAX_OPEN_PANELS = 200
_PANELS_IN_CACHE = 1024
# Halving so few panels at the start costs less than the second round that it usually saves.
_FEW_PANELS = 24
# An integral over an unbounded range stops here.
FAR = 1e80
RTOL = 1e-12


class Panels(NamedTuple):
    """Intervals of t, in which x = (the position of landmark `anchor`) + width sinh(t)."""

    problem: Index
    anchor: Index
    width: Array
    middle: Array
    half: Array

    def take(self, which: Index | Mask | slice) -> "Panels":
        return Panels(self.problem[which], self.anchor[which], self.width[which], self.middle[which], self.half[which])

    def bisected(self) -> "Panels":
        places = np.arange(2 * self.half.size)
        problem, anchor, width, middle, half = self.take(places // 2)
        return Panels(problem, anchor, width, middle + half * (places % 2 - 0.5), half / 2)

    def at(self, nodes: Array) -> Array:
        """t at each of `nodes` in [−1, 1], one row per panel."""
        return self.middle[:, None] + self.half[:, None] * nodes


def first_panels(apart: Array, reach: Array, rough: Mask, cuts: Array = _CUTS) -> Panels:
    """Cover each problem's range, from its landmark 0 to its landmark 1.

    `apart[problem, i, j]` is landmark i's position minus landmark j's; `reach[problem, j]` and `rough[j]` are as in
    `Landmark`. Distances are passed, not positions, because a caller may know them to more digits.
    """
    spacing = np.abs(apart) + reach[:, None, :]
    width = spacing.min(axis=2)
    order = np.argsort((apart > 0).sum(axis=2), axis=1, kind="stable")
    problem = np.repeat(np.arange(len(apart)), order.shape[1] - 1)
    left, right = order[:, :-1].ravel(), order[:, 1:].ravel()
    gap = apart[problem, right, left]
    inside = (gap > 0) & (apart[problem, left, 0] >= 0) & (apart[problem, right, 1] <= 0)
    problem, left, right, gap = problem[inside], left[inside], right[inside], gap[inside]

    # Two neighbors share the gap between them, unless the wider one is about as wide as the gap.
    # The integrand is then smooth near that one, and the narrower one takes the whole gap.
    left_width, right_width = width[problem, left], width[problem, right]
    shared = np.maximum(left_width, right_width) < 0.99 * gap
    left_share = np.where(shared, 0.5, left_width <= right_width)
    length = np.concatenate([gap * left_share, gap * (1 - left_share)])
    problem, anchor = np.concatenate([problem, problem]), np.concatenate([left, right])
    signed_width = np.concatenate([left_width, -right_width])
    start, from_outside = np.zeros(length.shape), np.zeros(length.shape, dtype=bool)
    if rough.any():
        from_outside = rough[spacing.argmin(axis=2)[problem, anchor]]
        # The sliver within one width of a singular point is left out: callers account for its mass.
        start[((apart == 0) & rough).any(axis=2)[problem, anchor]] = ONE_WIDTH
        # Fine steps toward a singular point are needed only within one width of the smooth features. The rest of
        # its share becomes a second stretch, with that width.
        smooth = spacing[:, :, ~rough].min(axis=2)[problem, anchor]
        more = np.flatnonzero(from_outside & (length > 2 * smooth))
        problem, anchor, length = (np.append(values, values[more]) for values in (problem, anchor, length))
        signed_width = np.append(signed_width, np.sign(signed_width[more]) * smooth[more])
        start, from_outside = np.append(start, np.full(more.size, ONE_WIDTH)), np.pad(from_outside, (0, more.size))
        length[more] = smooth[more]
    end = np.arcsinh(length / np.abs(signed_width))

    extent = (end - start)[:, None]
    # A cut that would leave a short last panel is skipped.
    edges = np.where(cuts * 1.2 < extent, cuts, extent)
    edges[:, 0] = 0.0
    stretch, step = np.nonzero(edges[:, 1:] > edges[:, :-1])
    half = (edges[stretch, step + 1] - edges[stretch, step]) / 2
    middle = edges[stretch, step] + half
    middle = np.where(from_outside[stretch], end[stretch] - middle, start[stretch] + middle)
    return Panels(problem[stretch], anchor[stretch], signed_width[stretch], middle, half)


# Takes panels and each node's distance from its panel's landmark; gives one or more functions' values there.
Integrand = Callable[[Panels, Array], list[Array]]


def integrate(integrand: Integrand, panels: Panels, problems: int, rtol: float, atol: float) -> tuple[Array, Array]:
    """Each function's integral in each problem, and an error estimate for the first, which drives the refinement."""
    totals, error = np.zeros((1, problems)), np.zeros(problems)
    if panels.half.size < _FEW_PANELS:
        panels = panels.bisected()
    for rounds_left in range(_MAX_ROUNDS, -1, -1):
        values, errors = _apply_rule(integrand, panels)
        estimate = totals[0] + np.bincount(panels.problem, values[0], problems)
        unsettled = errors > np.maximum(rtol * np.abs(estimate), atol)[panels.problem] / 4
        unsettled &= (np.bincount(panels.problem, unsettled, problems) <= _MAX_OPEN_PANELS)[panels.problem]
        settled = ~unsettled if rounds_left else np.ones_like(unsettled)
        problem = panels.problem[settled]
        totals = totals + np.array([np.bincount(problem, row[settled], problems) for row in values])
        error += np.bincount(problem, errors[settled], problems)
        if settled.all():
            break
        panels = panels.take(unsettled).bisected()
    return totals, error


def _apply_rule(integrand: Integrand, panels: Panels) -> tuple[Array, Array]:
    work.spend(Cost.PLAIN_CDF * panels.half.size * NODES.size + Cost.QUADRATURE_ROUND)
    chunks = []
    for chunk in map(panels.take, slices(panels.half.size, _PANELS_IN_CACHE)):
        t = chunk.at(NODES)
        stretching = np.cosh(t) * np.abs(chunk.width)[:, None]
        functions = integrand(chunk, chunk.width[:, None] * np.sinh(t))
        chunks.append(np.array([(values * stretching) @ RULES for values in functions]))
    sums = np.concatenate(chunks, axis=1) * panels.half[:, None]
    value, difference = np.abs(sums[0, :, 0]), np.abs(sums[0, :, 1])
    # The difference is the Gauss rule's error. Once that is small, the Kronrod rule's is near its 1.5th power.
    return sums[:, :, 0], difference * np.fmin(1.0, 100 * np.sqrt(difference / value))


def cover(landmarks: Landmarks, lower: float, upper: float, end_reach: Array) -> tuple[Array, Panels]:
    """Landmark positions, and panels over [lower, upper] for one problem per value of `end_reach`."""
    at = np.array([lower, upper, *(mark.at for mark in landmarks)])
    reach = np.tile([0.0, 0.0, *(mark.reach for mark in landmarks)], (end_reach.size, 1))
    reach[:, :2] = end_reach[:, None]
    apart = np.broadcast_to(at[:, None] - at, (end_reach.size, at.size, at.size))
    return at, first_panels(apart, reach, np.array([False, False, *(mark.rough for mark in landmarks)]))


def integral(
    function: Callable[[Array], Array], landmarks: Landmarks, support: tuple[float, float], negligible: float = 0.0
) -> float:
    """The integral of a function that keeps one sign and has its features at these landmarks."""
    at, panels = cover(landmarks, max(support[0], -FAR), min(support[1], FAR), np.array([np.inf]))
    totals, error = integrate(
        lambda panels, step: [function(at[panels.anchor, None] + step)], panels, 1, RTOL, negligible
    )
    require_accuracy(totals[0], error - 100 * negligible)
    return float(totals[0, 0])


def require_accuracy(value: Array, error: Array) -> None:
    if not (error <= 1e-7 * np.abs(value)).all():
        raise Refusal(
            "accuracy_not_reached",
            "A moment of this prior cannot be integrated to seven digits: the prior is too narrow for its distance "
            "from zero. Use a fixed value, or wider bounds.",
        )
