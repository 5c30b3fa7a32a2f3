"""Bases: functions of one number that a term expands into, with the very columns that R gives."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, Mask, significant, without_residue
from jmprior.core.terms.steps import Move, Step, evaluate, inputs_giving
from jmprior.core.terms.transforms import Log
from jmprior.core.wording import number


class Kind(NamedTuple):
    """What other code may ask of a basis, in place of its name."""

    title: str
    # What R calls it. A kind without one has a single column, and is for functions of time.
    short_name: str = ""
    # It spans the cubic splines that are straight beyond their outer breaks.
    natural: bool = False
    # It is constant between its knots, and jumps at them.
    stepped: bool = False
    logarithmic: bool = False


KINDS = {
    "natural_spline": Kind("natural spline", "ns", natural=True),
    "b_spline": Kind("B-spline", "bs"),
    "restricted_cubic": Kind("restricted cubic spline", "rcs", natural=True),
    "steps": Kind("steps", "steps", stepped=True),
    "linear": Kind("linear"),
    "log": Kind("log", logarithmic=True),
}
SHORT_NAMES = {name: kind.short_name for name, kind in KINDS.items() if kind.short_name}
# A level this close to a knot, relative to its size, is at the knot: a conversion of units must not move it off.
# That includes the rounding of converted knots to 15 digits.
_AT_KNOT = 64 * EPS
# A move is short if it spans less than this share of a basis's width.
_SHORT = 1e-4


@dataclass(frozen=True)
class Basis(Step):
    """As a step it is the identity on the basis's domain, which is all that checks of a whole term need."""

    name: str
    knots: tuple[float, ...] = ()
    boundary: tuple[float, ...] = ()
    degree: int = 3
    # How far the rounding in earlier steps can move a level that is at each break. See `after`.
    drifts: tuple[float, ...] = field(default=(), compare=False, repr=False)

    kind = "basis"

    @property
    def breaks(self) -> tuple[float, ...]:
        """The knots, with any boundary around them."""
        return (*self.boundary[:1], *self.knots, *self.boundary[1:])

    @property
    def critical_inputs(self) -> tuple[float, ...]:  # type: ignore[override]
        return self.breaks

    @property
    def needs(self) -> str:  # type: ignore[override]
        return "between {} and {}".format(*map(number, self.boundary)) if self.name == "b_spline" else ""

    @property
    def natural(self) -> bool:
        return KINDS[self.name].natural

    @property
    def stepped(self) -> bool:
        return KINDS[self.name].stepped

    @property
    def logarithmic(self) -> bool:
        return KINDS[self.name].logarithmic

    def defined(self, x: Array) -> Mask:
        if not self.needs:
            return super().defined(x)
        slack = float(self.margins.max())
        return (x >= self.boundary[0] - slack) & (x <= self.boundary[1] + slack)

    def __call__(self, x: Array) -> Array:
        return x

    def preimage(self, y: float) -> list[float]:
        return [y]

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return delta

    def formula(self, argument: str) -> str:
        return f"{SHORT_NAMES[self.name]}({argument})"

    def describe(self) -> str:
        """Such as "natural spline with knots 4, 4.6 and boundary 3 to 6"."""
        degree = f" of degree {self.degree}" * (self.name == "b_spline")
        knots = f"knots {', '.join(map(number, self.knots))}" if self.knots else "no inner knots"
        boundary = " and boundary {} to {}".format(*map(number, self.boundary)) if self.boundary else ""
        kind = KINDS[self.name]
        return f"{kind.title}{degree} with {knots}{boundary}" if kind.short_name else kind.title

    @cached_property
    def columns(self) -> list[tuple[Step, ...]]:
        """The steps that give each column."""
        if self.name not in SHORT_NAMES:
            return [(Log(),) if self.logarithmic else ()]
        work.spend(work.Cost.BASIS * (1 + len(self.knots)))
        return [(BasisColumn(self, place + 1, own),) for place, own in enumerate(_polynomials(self))]

    @cached_property
    def margins(self) -> Array:
        """How far from each break a value still counts as being at it."""
        return np.maximum(_AT_KNOT * np.abs(self.breaks), self.drifts or 0.0)

    def interval(self, x: Array) -> Index:
        """How many breaks each value has reached. A break belongs to the interval above it."""
        return (self.breaks - self.margins).searchsorted(x, side="right")

    @property
    def abrupt(self) -> tuple[float, ...]:
        """The breaks at which it jumps or ends, where rounding decides more than the last digits."""
        return self.knots if self.stepped else self.boundary if self.needs else ()

    def after(self, steps: tuple[Step, ...]) -> "Basis":
        """The basis of what these steps give."""
        if not steps or not (abrupt := self.abrupt):
            return self
        return replace(self, drifts=tuple(_drift(steps, each) if each in abrupt else 0.0 for each in self.breaks))

    def matrix(self, x: Array) -> Array:
        """A row per value and a column per column of the basis."""
        return np.array([steps[0](x) if steps else x for steps in self.columns]).T

    def _places(self) -> Array:
        """Where the curve is pinned down. Steps stand at their knots, and the first level one gap before them."""
        breaks = np.array(self.breaks)
        return np.append(2 * breaks[0] - breaks[1], breaks) if self.stepped else breaks

    @property
    def ends(self) -> tuple[float, float]:
        """The two points through which the curve's straight-line trend runs."""
        return float(self._places()[0]), self.breaks[-1]

    def departures(self, per_interval: int = 64) -> tuple[Array, Array]:
        """Points from end to end, and at each the contrast of the curve with the straight line through its ends."""
        x = self._places()
        if not self.stepped:
            x = np.interp(np.linspace(0, x.size - 1, (x.size - 1) * per_interval + 1), np.arange(x.size), x)
        values, share = self.matrix(x), ((x - x[0]) / (x[-1] - x[0]))[:, None]
        return x, without_residue(
            values - (1 - share) * values[0] - share * values[-1], 100 * np.abs(values).max(axis=0)
        )

    def roughness(self) -> Array:
        """R such that |R α|² is ∫ f″² for the curve f with coefficients α, or for lines and steps its discrete form."""
        x = self._places()
        gaps = np.diff(x)[:, None]
        if self.stepped or self.degree == 1:
            return np.diff(np.diff(self.matrix(x), axis=0) / gaps, axis=0) / np.sqrt((gaps[1:] + gaps[:-1]) / 2)
        nodes, weights = np.polynomial.legendre.leggauss(self.degree)  # Exact for the square of f″.
        second = polynomial.polyder(_polynomials(self)[:, 1:-1].T, 2)[:, :, None, :]
        values = polynomial.polyval((gaps * (1 + nodes) / 2)[:, :, None], second, tensor=False)
        return (values * np.sqrt(gaps * weights / 2)[:, :, None]).reshape(-1, len(self.columns))  # type: ignore[return-value]

    def moved(self, factor: float, offset: float, name: str | None = None) -> "Basis":
        """The basis of factor × x + offset, with the same breaks, and perhaps as another kind."""
        # Centering can cancel most digits, and a level at a knot must stay above it whichever way they round.
        moved = factor * np.array(self.breaks) + (offset - 8 * EPS * abs(offset) * self.stepped)
        # Where it cancels them all, what is left may be an earlier conversion's rounding to 15 digits. A step
        # must move by less than its margin.
        moved[np.abs(moved) < (0.75 if self.stepped else 4) * _AT_KNOT * abs(offset)] = 0.0
        breaks, name = tuple(significant(each, 15) for each in moved.tolist()), name or self.name
        if name in ("natural_spline", "b_spline") and len(breaks) > 1:
            return Basis(name, breaks[1:-1], (breaks[0], breaks[-1]), self.degree)
        return Basis(name, breaks, (), self.degree)


@dataclass(frozen=True)
class BasisColumn(Step):
    """A polynomial on each interval between breaks, and beyond each end.

    `polynomials[i, k]` multiplies (x − origins[i])^k, and an interval's origin is its lower break, or else the first.
    """

    basis: Basis
    # Counted from 1, as in its coefficient's name.
    position: int
    polynomials: Array = field(compare=False, repr=False)

    kind = "basis_column"

    @property
    def critical_inputs(self) -> tuple[float, ...]:  # type: ignore[override]
        return self.basis.breaks

    @property
    def needs(self) -> str:  # type: ignore[override]
        return self.basis.needs

    @property
    def origins(self) -> Array:
        return np.array([self.basis.breaks[0], *self.basis.breaks])

    def defined(self, x: Array) -> Mask:
        return self.basis.defined(x)

    def _locate(self, x: Array) -> tuple[Index, Array]:
        interval = self.basis.interval(x)
        return interval, x - self.origins[interval]

    def __call__(self, x: Array) -> Array:
        interval, offset = self._locate(x)
        return polynomial.polyval(offset, self.polynomials.T[:, interval], tensor=False)  # type: ignore[return-value]

    def carry(self, move: Move) -> Move:
        work.spend(0 if move.start is None else work.Cost.CELL * 4 * move.start.size)
        return super().carry(move)

    def preimage(self, y: float) -> list[float]:
        raise NotImplementedError("A basis is a term's last step, so nothing asks for its inputs.")

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        (interval, u), (other, v) = self._locate(start), self._locate(end)
        value, quotient = self._value_and_quotient(interval, u, v)
        result = np.where(interval == other, quotient * delta, without_residue(self(end) - value, np.abs(value)))
        # Subtracting would cost a short move across a break its digits, so it is taken in two parts.
        short = np.abs(delta) < _SHORT * (self.basis.breaks[-1] - self.basis.breaks[0])
        if not self.basis.stepped and (rows := np.flatnonzero(short & (np.abs(interval - other) == 1))).size:
            interval, other = interval[rows], other[rows]
            at = self.origins[np.maximum(interval, other)]
            before = self._value_and_quotient(interval, u[rows], at - self.origins[interval])[1]
            after = self._value_and_quotient(other, at - self.origins[other], v[rows])[1]
            first = at - start[rows]
            result[rows] = before * first + after * (delta[rows] - first)
        return result

    def _value_and_quotient(self, interval: Index, u: Array, v: Array) -> tuple[Array, Array]:
        """p(u), and (p(v) − p(u)) / (v − u), which Horner's rule gives without subtracting."""
        value, quotient = np.zeros((2, u.size))
        for coefficients in self.polynomials.T[::-1]:
            value, quotient = value * u + coefficients[interval], quotient * v + value
        return value, quotient

    def formula(self, argument: str) -> str:
        return f"{self.basis.formula(argument)}[{self.position}]"

    def unit(self, argument: str) -> str:
        return argument if self.basis.name == "restricted_cubic" else f"unit of {self.formula('·')}"


@lru_cache(maxsize=4096)
def _drift(steps: tuple[Step, ...], knot: float) -> float:
    """How far the rounding in these steps can move a level that they take to the knot.

    A log or a centering can leave a knot far smaller than its rounding: 140 − 139.8 is 0.2 − 1e-14. So each step's
    input at the knot is moved by its own rounding, to see how far that moves the result.
    """
    beside = np.outer(inputs_giving(steps, knot), [1 - _AT_KNOT, 1 + _AT_KNOT])
    own = float(np.nan_to_num(np.abs(evaluate(steps, beside) - knot), posinf=0.0).max(initial=0.0))
    return max(own, _drift(steps[1:], knot)) if steps[1:] else own


@lru_cache(maxsize=256)
def _polynomials(basis: Basis) -> Array:
    """By column, then interval, then power. They are worked out for breaks from 0 to 1, where no unit matters."""
    breaks = np.array(basis.breaks)
    if basis.stepped:
        return np.eye(breaks.size + 1)[1:, :, None]
    width = breaks[-1] - breaks[0]
    unit = (breaks - breaks[0]) / width
    if basis.name == "restricted_cubic":
        polynomials = _restricted_cubic(unit) * width
        polynomials[0, :, 0] += breaks[0]
    else:
        polynomials = _b_splines(unit, basis.degree)
    if basis.name == "natural_spline":
        polynomials = np.tensordot(_without_end_curvature(polynomials), polynomials, 1)
    if basis.natural:
        polynomials[:, [0, -1], 2:] = 0.0
    return polynomials / width ** np.arange(basis.degree + 1)  # type: ignore[no-any-return]


def _b_splines(breaks: Array, degree: int) -> Array:
    """Those of R's splines::bs, which leaves out the first."""
    # Imported here because it takes a third of a second, and most requests never need it.
    from scipy.interpolate import BSpline

    knots = np.pad(breaks, degree, mode="edge")
    splines, origins = BSpline(knots, np.eye(knots.size - degree - 1)[:, 1:], degree), np.append(0.0, breaks)
    return np.array([splines(origins, power) / math.factorial(power) for power in range(degree + 1)]).T


def _without_end_curvature(b_splines: Array) -> Array:
    """The combinations that splines::ns takes: the rest of Q, in the QR of the second derivatives at the boundary."""
    return np.linalg.qr(b_splines[:, [0, -1], 2] + 0.0, mode="complete")[0][:, 2:].T


def _restricted_cubic(t: Array) -> Array:
    """Those of rms::rcs: x, and then one for each j.

    (x − tⱼ)₊³ − (x − tₖ₋₁)₊³ (tₖ − tⱼ) / (tₖ − tₖ₋₁) + (x − tₖ)₊³ (tₖ₋₁ − tⱼ) / (tₖ − tₖ₋₁)
    """
    origins = np.append(0.0, t)
    beyond, started = origins - t[:, None], np.arange(origins.size) > np.arange(t.size)[:, None]
    cubes = np.stack([beyond**3, 3 * beyond**2, 3 * beyond, np.ones(beyond.shape)], axis=2) * started[:, :, None]
    last, second_last = (((end - t[:-2]) / (t[-1] - t[-2]))[:, None, None] for end in (t[-1], t[-2]))
    line = np.column_stack([origins, np.ones(origins.size), np.zeros((origins.size, 2))])
    return np.concatenate([line[None], cubes[:-2] - last * cubes[-2] + second_last * cubes[-1]])
