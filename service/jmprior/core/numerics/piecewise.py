"""A function held as polynomials on panels of the quadrature's stretched variable."""

from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import EPS, Array, Index
from jmprior.core.numerics.quadrature import ONE_WIDTH


class Patches(NamedTuple):
    """On each, x = origin + width sinh(middle + half s) for s in [−1, 1], and the function is Σ powers[k] s^k."""

    origin: Array
    width: Array
    middle: Array
    half: Array
    powers: Array

    def x_at(self, s: Array | float) -> Array:
        """Where each patch is at s, counted from left to right. An array of s needs a column of its own."""
        return self.origin + self.width * np.sinh(self.middle + np.sign(self.width) * self.half * s)

    def with_reflection(self) -> "Patches":
        """Extended to an odd function."""
        mirror = Patches(-self.origin, -self.width, self.middle, self.half, -self.powers)
        return Patches(*(np.concatenate(pair) for pair in zip(self, mirror, strict=True)))

    def in_order(self) -> "Patches":
        # Patches beside one landmark may be nearer together than x can show, but their offsets are not.
        order = np.lexsort((self.width * np.sinh(self.middle), self.x_at(0.0)))
        return Patches(*(column[order] for column in self))


class Piecewise:
    """A rising function, which may jump at `breaks`, and there takes the value on the right.

    Beyond each end of `extent` it is the given constant, or else goes on as a straight line.
    """

    def __init__(
        self, patches: Patches, breaks: Array, extent: tuple[float, float], beyond: tuple[float | None, float | None]
    ) -> None:
        patches = patches.in_order()
        origin, width, middle, half, powers = patches
        starts, ends = patches.x_at(-1.0), patches.x_at(1.0)
        # A patch that starts at a break must start exactly there, or the points beside it are read on the wrong side.
        rounding = 64 * EPS * (np.abs(origin) + np.abs(starts - origin) + np.abs(width))
        rounding, breaks = np.minimum(rounding, 1e-3 * (ends - starts)), np.sort(breaks)
        # Of several breaks within rounding it takes the last, since there are patches between the others.
        exact = breaks[breaks.searchsorted(starts + rounding, side="right") - 1]
        starts = np.where(np.abs(exact - starts) <= rounding, exact, starts)
        # Beside a singular landmark a sliver has no patch. It goes to the first patch on its side.
        first = (width > 0) & (middle - half < 1.01 * ONE_WIDTH) & (np.append(-np.inf, ends[:-1]) <= origin)
        starts = np.where(first, origin, starts)
        self._edges = np.maximum.accumulate(np.append(starts, max(ends[-1], extent[1])))
        self._edges[0] = min(self._edges[0], extent[0])

        # One more patch at each end, which borrows its neighbor's variable and is not held to [−1, 1].
        below, above = (_outer(powers[end], side, width[end], beyond[end]) for end, side in ((0, -1), (-1, 1)))
        padded = np.concatenate([[0], np.arange(origin.size), [origin.size - 1]])
        self._origin, self._per_width = origin[padded], 1 / width[padded]
        self._middle, self._per_half = middle[padded], 1 / half[padded]
        self._limit = np.concatenate([[1e15], np.ones(origin.size), [1e15]])
        self._powers = np.ascontiguousarray(np.vstack([below, powers, above]).T[::-1])

    def _locate(self, x: Array) -> tuple[Index, Array, Array]:
        """Each point's patch, its distance from the landmark in widths, and its s."""
        patch = self._edges.searchsorted(x, side="right")
        distance = (x - self._origin.take(patch)) * self._per_width.take(patch)
        s = (np.arcsinh(distance) - self._middle.take(patch)) * self._per_half.take(patch)
        limit = self._limit.take(patch)
        return patch, distance, np.minimum(np.maximum(s, -limit), limit)

    def __call__(self, x: Array) -> Array:
        patch, _, s = self._locate(x)
        return _horner(self._powers, patch, s)

    def with_slope(self, x: Array) -> tuple[Array, Array]:
        patch, distance, s = self._locate(x)
        slope = _horner(self._powers[:-1] * np.arange(len(self._powers) - 1.0, 0, -1)[:, None], patch, s)
        slope *= self._per_half.take(patch) * self._per_width.take(patch) / np.hypot(1.0, distance)
        return _horner(self._powers, patch, s), slope


def _outer(powers: Array, side: int, width: float, constant: float | None) -> Array:
    """The polynomial that carries on from an end patch, on the left (`side` −1) or on the right."""
    line = np.zeros(powers.size)
    if constant is not None:
        line[0] = constant
        return line
    rising = np.sign(width)
    s = side * rising
    degrees = np.arange(powers.size)
    terms = powers * s**degrees
    line[1] = rising * max(rising * s * (terms @ degrees), 0.0)
    line[0] = terms.sum() - line[1] * s
    return line


def _horner(powers: Array, patch: Index, s: Array) -> Array:
    total = powers[0].take(patch)
    scratch = np.empty(total.shape)
    for coefficients in powers[1:]:
        total *= s
        total += coefficients.take(patch, out=scratch, mode="wrap")
    return total  # type: ignore[no-any-return]
