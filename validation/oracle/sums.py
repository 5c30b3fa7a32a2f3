"""The distribution function of a log hazard ratio, by the most exact method that its summands allow."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from validation.oracle.families import Gamma, Normal, StudentT, Uniform
from validation.oracle.fourier import Fourier, has_characteristic
from validation.oracle.pieces import Law, Piece
from validation.oracle.precision import EPS, EXACT_ERROR, CannotJudgeError, Exact, mp
from validation.oracle.quadrature import Convolution, Doubles, Tails
from validation.oracle.tabulation import Tabulated

METHODS = (
    "mpmath",
    "normal mixture",
    "quadrature",
    "inversion",
    "inversion + quadrature",
    "nested quadrature",
    "tabulated quadrature",
)
# A mixture of more normals than this is too slow in mpmath.
MOST_EXACT_NORMALS = 100


@dataclass(frozen=True)
class Estimate:
    value: Exact
    error: Exact


class Distribution:
    """A sum of independent laws, expanded over every choice of their mixtures' components."""

    def __init__(self, laws: list[Law]) -> None:
        with np.errstate(all="ignore"):
            self.branches = _branches(laws)
            # How far rounding in the double-precision methods may have displaced the whole distribution.
            self.blur = max(sum(part.blur for part in branch.doubles) for _, branch in self.branches)
        self.method = max((branch.method for _, branch in self.branches), key=METHODS.index)

    def tail(self, points: list[Exact], upper: bool, less: Exact = 0) -> list[Estimate]:
        """P(> x) if `upper`, else P(≤ x), at each point, less a given probability.

        A branch that lies almost wholly in the tail counts as its weight less its other tail. Between a mixture's
        distant components the weights can cancel `less` exactly, and those slivers then decide a quantile.
        """
        wholes, slivers, errors = (np.full(len(points), mp.zero) for _ in range(3))
        with np.errstate(all="ignore"):
            for weight, branch in self.branches:
                for index, p in enumerate(branch.tail(points, upper)):
                    if is_whole := p.value > 1 - 1e-6:
                        (p,) = branch.tail([points[index]], not upper)
                        wholes[index] += weight
                    slivers[index] += weight * (-p.value if is_whole else p.value)
                    errors[index] += weight * p.error
        return [
            Estimate(whole - less + part, error) for whole, part, error in zip(wholes, slivers, errors, strict=True)
        ]

    def quantile(self, p: Exact) -> float:
        """A quantile, to about 14 digits. The search runs over asinh, so that it suits every scale."""

        def beyond(position: float) -> float:
            return float(self.tail([mp.mpf(1e-30 * math.sinh(position))], False, less=p)[0].value)

        return 1e-30 * math.sinh(optimize.brentq(beyond, -150, 150, xtol=1e-15, maxiter=300))

    def density(self, x: Exact, spread: float) -> Estimate:
        """The density apart from any atoms, from difference quotients. `spread` is the scale of the distribution."""
        value = error = mp.zero
        with np.errstate(all="ignore"):
            for weight, branch in self.branches:
                if not branch.pieces:
                    continue
                # An exact step also stays clear of a pole at zero.
                step = mp.mpf(min(1e-22 * spread, 1e-12 * abs(x) or 1) if branch.method == "mpmath" else 1e-6 * spread)
                upper = branch.tail([x], True)[0].value < 0.5
                before, here, after = branch.tail([x - step, x, x + step], upper)
                left, right = abs(here.value - before.value) / step, abs(after.value - here.value) / step
                value += weight * (left + right) / 2
                # The density lies between the quotients of the two sides, even where it jumps.
                error += weight * (abs(right - left) / 2 + max(before.error, after.error) / step)
        return Estimate(value, error)


def _branches(laws: list[Law]) -> list[tuple[Exact, "_Branch | _ManyNormals"]]:
    mixtures = [part for law in laws if law[1:] for _, part in law]
    others = [part for law in laws for _, part in law if isinstance(part, Piece)]
    all_normal = all(isinstance(p, Piece) and p.is_plain and p.family == Normal() for p in mixtures + others)
    if all_normal and math.prod(map(len, laws)) > MOST_EXACT_NORMALS:
        return [(mp.one, _ManyNormals(laws))]
    return [
        (mp.fprod(weight for weight, _ in choice), _Branch([part for _, part in choice]))
        for choice in itertools.product(*laws)
    ]


class _ManyNormals:
    """A sum of mixtures of normals, as one mixture in doubles."""

    method = "normal mixture"
    doubles: tuple[Doubles, ...] = ()

    def __init__(self, laws: list[Law]) -> None:
        self.pieces = [part for law in laws for _, part in law if isinstance(part, Piece)]
        self.weights, self.means, self.sizes, variances = np.ones(1), np.zeros(1), np.zeros(1), np.zeros(1)
        for law in laws:
            parts = [
                (w, p.factor * p.location, p.factor * p.scale) if isinstance(p, Piece) else (w, p, 0) for w, p in law
            ]
            weights, means, sds = np.array(parts, dtype=float).T
            self.weights = np.outer(self.weights, weights).ravel()
            self.means = np.add.outer(self.means, means).ravel()
            self.sizes = np.add.outer(self.sizes, np.abs(means)).ravel()
            variances = np.add.outer(variances, sds**2).ravel()
        self.sds = np.sqrt(variances)

    def tail(self, points: list[Exact], upper: bool) -> list[Estimate]:
        x = np.array(points, dtype=float)[:, None]
        z = (x - self.means) / self.sds
        shares = self.weights * special.ndtr(-z if upper else z)
        # Rounding displaces z, and so each share by that much times the density.
        displaced = self.weights * np.exp(-z * z / 2) * (np.abs(x) + self.sizes) / self.sds
        errors = EPS * (16 * shares + 2 * displaced).sum(axis=1) + 1e-320
        return [Estimate(mp.mpf(p), mp.mpf(error)) for p, error in zip(shares.sum(axis=1), errors, strict=True)]


class _Branch:
    """A constant plus independent pieces."""

    def __init__(self, parts: list[Piece | Exact]) -> None:
        self.shift = mp.fsum(part for part in parts if not isinstance(part, Piece))
        self.pieces = _merged([part for part in parts if isinstance(part, Piece)])
        self.doubles: list[Doubles] = []
        self.method = "mpmath"
        if len(self.pieces) > 1 and not all(p.is_plain and p.family == Uniform() for p in self.pieces):
            self.doubles = sorted(map(Doubles, self.pieces), key=lambda part: part.spread)
            self.shift += mp.fsum(part.offset for part in self.doubles)
            self.method, self.numerical = _numerical(self.doubles)

    def tail(self, points: list[Exact], upper: bool) -> list[Estimate]:
        shifted = [x - self.shift for x in points]
        if not self.doubles:
            return [self._exact_tail(x, upper) for x in shifted]
        values, errors = self.numerical.tail(np.array(shifted, dtype=float), upper)
        if not np.isfinite(values + errors).all():
            raise CannotJudgeError("the quadrature left the range of a double")
        return [Estimate(mp.mpf(value), mp.mpf(error)) for value, error in zip(values, errors, strict=True)]

    def _exact_tail(self, x: Exact, upper: bool) -> Estimate:
        if not self.pieces:
            return Estimate(mp.mpf((x < 0) == upper), mp.zero)
        value = _uniform_sum_tail(self.pieces, x, upper) if self.pieces[1:] else self.pieces[0].exact_tail(x, upper)
        return Estimate(value, value * EXACT_ERROR)


def _numerical(parts: list[Doubles]) -> tuple[str, Tails]:
    """`parts` come narrowest first: integrating over the narrow ones keeps the integrand smooth."""
    if len(parts) == 2:
        return "quadrature", Convolution(parts[0], parts[1], 1e-12)
    others = [part for part in parts if not has_characteristic(part.piece)]
    if not others:
        return "inversion", Fourier(parts)
    if len(others) == 1:
        rest = Fourier([part for part in parts if part is not others[0]])
        return "inversion + quadrature", Convolution(others[0], rest, 1e-10)
    if len(parts) == 3:
        return "nested quadrature", Convolution(parts[0], Convolution(parts[1], parts[2], 1e-10), 1e-10)
    return "tabulated quadrature", chained(parts)


def chained(parts: list[Doubles]) -> Tails:
    """Add the parts one at a time from the widest down, tabulating each partial sum."""
    total = Convolution(parts[-2], parts[-1], 1e-11)
    for part in reversed(parts[:-2]):
        total = Convolution(part, Tabulated(total, parts[-1].spread), 1e-11)
    return total


def _merged(pieces: list[Piece]) -> list[Piece]:
    """Add up the normals, the Cauchys, and the gammas that share a rate."""
    groups: dict[object, list[Piece]] = {}
    for index, piece in enumerate(pieces):
        key: object = index
        if piece.is_plain and piece.family in (Normal(), StudentT(1)):
            key = piece.family
        elif piece.is_plain and isinstance(piece.family, Gamma):
            key = mp.nstr(piece.factor * piece.scale, 45)
        groups.setdefault(key, []).append(piece)
    return [group[0] if len(group) == 1 else _stable_sum(group) for group in groups.values()]


def _stable_sum(group: list[Piece]) -> Piece:
    first = group[0]
    if shapes := [piece.family.shape for piece in group if isinstance(piece.family, Gamma)]:
        return Piece.whole(Gamma(math.fsum(shapes)), 0, first.scale, first.factor)
    scale = mp.norm([piece.factor * piece.scale for piece in group], 2 if first.family == Normal() else 1)
    return Piece.whole(first.family, mp.fsum(piece.factor * piece.location for piece in group), scale)


def _uniform_sum_tail(pieces: list[Piece], x: Exact, upper: bool) -> Exact:
    """Inclusion-exclusion over the corners of the box, with digits to spare for its cancellation."""
    with mp.workdps(200):
        widths = [abs(piece.factor * piece.scale) for piece in pieces]
        reach = x - mp.fsum(min(piece.factor * piece.low, piece.factor * piece.high) for piece in pieces)
        corners = [(1, mp.fsum(widths) - reach if upper else reach)]
        for width in widths:
            corners += [(-sign, left - width) for sign, left in corners if left > width]
        volume = mp.fsum(sign * left ** len(widths) for sign, left in corners if left > 0)
        return volume / mp.factorial(len(widths)) / mp.fprod(widths)
