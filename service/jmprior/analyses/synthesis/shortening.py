"""A short mixture of normals whose distribution function is close to that of a long one.

Sizes are tried in rising order. Each starts from a Gauss rule of the long mixture's log SDs, and is fitted to the
distribution function by least squares. Where that nearly suffices, Lawson's reweighting turns it toward the least
largest gap. Long mixtures that are far from it skip some sizes. The search is local, so a size is ruled out
by the fits that were found, not by a proof.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import lapack

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal

TOLERANCE = 1e-4
# The grid's step, as a share of the SD of the normals that lie there, and the mass that it may leave unresolved.
_STEP, _UNRESOLVED = 0.09, 1e-6
_MOST_POINTS, _MOST_STEPS, _MOST_REWEIGHTINGS = 5000, 60, 40
_LONG, _FITTED_POINTS = 12, 1000
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


class Normals(NamedTuple):
    weights: Array
    means: Array
    sds: Array

    def cdf(self, x: Array) -> Array:
        work.spend(work.Cost.PLAIN_CDF * x.size * self.weights.size)
        return special.ndtr((x[..., None] - self.means) / self.sds) @ self.weights


class Shortening:
    """`exact` has its components in the order of their SDs."""

    def __init__(self, exact: Normals) -> None:
        self.exact = exact
        below = exact.weights.cumsum()
        core = (below > _UNRESOLVED) & (below - exact.weights < 1 - _UNRESOLVED)
        means, sds = exact.means[core], exact.sds[core]
        # The grid is x = center + spread × sinh(t), which is even across the narrowest normal and then logarithmic.
        self._center, self._spread = means[0], sds[0]
        self._step = _STEP / (np.hypot(self._spread, means - self._center) / sds).max()
        reach = sds * -special.ndtri(np.minimum(_UNRESOLVED / exact.weights[core] / 4, 0.1))
        first, last = np.arcsinh((np.array([(means - reach).min(), (means + reach).max()]) - means[0]) / sds[0])
        if not (last - first) / self._step < _MOST_POINTS:
            raise _no_short_mixture()
        self._t = self._step * np.arange(math.floor(first / self._step), math.ceil(last / self._step) + 1)
        self._cdf = exact.cdf(self._x(self._t))

    def _x(self, t: Array) -> Array:
        return self._center + self._spread * np.sinh(t)  # type: ignore[no-any-return]

    def error(self, short: Normals) -> float:
        """The largest gap between the two distribution functions: each peak on the grid is followed to its top."""
        gaps = np.abs(short.cdf(self._x(self._t)) - self._cdf)
        inner = gaps[1:-1]
        peaks = 1 + np.flatnonzero((inner >= gaps[:-2]) & (inner > gaps[2:]) & (inner > max(0.7 * gaps.max(), 1e-13)))
        sides = np.array([-1, 0, 1])
        t = self._t[peaks] + self._step * _vertex(gaps[peaks[:, None] + sides])[0]
        x = self._x(t[:, None] + self._step / 8 * sides)
        tops = _vertex(np.abs(short.cdf(x) - self.exact.cdf(x)))[1]
        return float(max(gaps.max(), tops.max(initial=0.0)))

    def shortest(self, most: int) -> tuple[Normals, float]:
        """The first mixture within the tolerance, in the order of its SDs, and its error."""
        if self.exact.weights.size == 1:
            return self.exact, 0.0
        previous: _Fit | None = None
        # Only very heavy tails need so long a grid. They are fitted on part of it, and judged on the whole.
        some = slice(None, None, min(1 + self._t.size // _FITTED_POINTS, 3))
        x, cdf, of_one, next_size = self._x(self._t[some]), self._cdf[some], 0.0, 1
        for size, start in enumerate(self._gauss_rules(most), 1):
            if size < next_size:
                continue
            fit = _Fit(start, x, cdf)
            found = self._within_tolerance(fit)
            # One more component usually cuts the misses severalfold. If it did not, this start may have been poor.
            if not found and previous and (size > _LONG or fit.least_squares > previous.least_squares / 4):
                other = _Fit(_spread_over(size, previous.normals), x, cdf)
                found = self._within_tolerance(other)
                fit = min(fit, other, key=lambda each: each.least_squares)
            if found:
                return found
            previous, of_one = fit, of_one or fit.least_squares
            next_size = min(size + 1 + _hopeless_sizes(size, of_one, fit.least_squares), most)
        raise _no_short_mixture()

    def _within_tolerance(self, fit: "_Fit") -> tuple[Normals, float] | None:
        fit.converge()
        for _ in range(_MOST_REWEIGHTINGS):
            if np.abs(fit.misses).max() <= TOLERANCE and (error := self.error(fit.normals)) <= TOLERANCE:
                order = np.argsort(fit.normals.sds)
                return Normals(*(column[order] for column in fit.normals)), error
            # However the points are weighted, the least weighted mean square is below the least largest square.
            if fit.mean_square > TOLERANCE**2:
                break
            fit.reweight()
        return None

    def _gauss_rules(self, most: int) -> Iterator[Normals]:
        """Mixtures of 1, 2, … normals that match ever more moments of the log SD (Golub and Welsch's method)."""
        weights, means, sds = self.exact
        log_sds, below = np.log(sds), weights.cumsum()
        # A heavy tail would draw the nodes to where there is too little mass to matter.
        ends = np.searchsorted(below, [TOLERANCE, 1 - TOLERANCE])
        clipped = np.clip(log_sds, *log_sds[ends])
        basis = np.sqrt(weights)[None]
        for _ in range(most):
            nodes, vectors = np.linalg.eigh(basis * clipped @ basis.T)
            yield Normals(np.maximum(vectors[0] ** 2, 1e-7), np.interp(nodes, log_sds, means), np.exp(nodes))
            following = clipped * basis[-1]
            for _ in range(2):  # Once leaves too much rounding.
                following = following - basis @ following @ basis
                following /= np.linalg.norm(following)
            if not np.isfinite(following).all():
                return
            basis = np.vstack([basis, following])


def _hopeless_sizes(size: int, of_one: float, of_size: float) -> int:
    """How many of the next sizes need no trial, from the mean square misses of one normal and of `size`.

    Each component gains less than the one before. So these, which are half as many as would reach the tolerance at the
    mean gain so far, cannot reach it. Short mixtures are quickly fitted, and are all tried.
    """
    if size < _LONG or not TOLERANCE**2 < of_size < of_one / 100:
        return 0
    return int(size / 2 * math.log(of_size / TOLERANCE**2) / math.log(of_one / of_size))


def _vertex(values: Array) -> tuple[Array, Array]:
    """The top of the parabola through each row's values at −1, 0 and 1: its place, within those, and its height."""
    slope, bend = (values[:, 2] - values[:, 0]) / 2, values[:, 0] + values[:, 2] - 2 * values[:, 1]
    place = np.where(bend < 0, np.clip(-slope / bend, -1, 1), np.sign(slope))
    return place, values[:, 1] + slope * place + bend / 2 * place**2


def _spread_over(count: int, normals: Normals) -> Normals:
    """About the same mixture, spread over more components: two, if it has one."""
    order = np.argsort(normals.sds)
    weights, means, sds = (column[order] for column in normals)
    if (size := order.size) == 1:
        return Normals(np.full(2, 0.5), np.repeat(means, 2), sds * np.array([0.7, 1.4]))
    places = np.linspace(0, size - 1, count)
    log_weights, means, log_sds = (
        np.interp(places, np.arange(size), each) for each in (np.log(weights), means, np.log(sds))
    )
    return Normals(np.exp(log_weights), means, np.exp(log_sds))


class _Fit:
    """Levenberg-Marquardt steps in the log weights, the means (each in its own SDs) and the log SDs.

    The derivatives are known and only a rough minimum is needed, so this takes a few dozen evaluations where the core's
    general search would take hundreds.
    """

    def __init__(self, start: Normals, x: Array, cdf: Array) -> None:
        self._x, self._cdf, self._damping = x, cdf, 0.5
        self._identity = np.eye(3 * start.weights.size)
        self._emphasis = np.full(x.size, 1 / x.size)
        self.normals = start._replace(weights=start.weights / start.weights.sum())
        self._z, self._each, self.misses = self._at(self.normals)
        self.least_squares = math.inf

    def _at(self, normals: Normals) -> tuple[Array, Array, Array]:
        size = normals.weights.size
        work.spend(work.Cost.MIXTURE_STEP + self._x.size * size * (work.Cost.PLAIN_CDF + size / 50))
        z = (self._x - normals.means[:, None]) / normals.sds[:, None]
        each = special.ndtr(z)
        return z, each, normals.weights @ each - self._cdf

    @property
    def mean_square(self) -> float:
        return float(self._emphasis @ self.misses**2)

    def converge(self) -> None:
        self._descend()
        self.least_squares = self.mean_square

    def reweight(self) -> None:
        emphasis = self._emphasis * np.abs(self.misses)
        # Every point keeps a little, or a gap could grow unchecked wherever an earlier fit happened to be exact.
        self._emphasis = 0.98 * emphasis / emphasis.sum() + 0.02 / emphasis.size
        self._descend()

    def _descend(self) -> None:
        root = np.sqrt(self._emphasis)
        for _ in range(_MOST_STEPS):
            weights, before = self.normals.weights, self.mean_square
            slope = np.exp(self._z**2 / -2) / -_ROOT_TWO_PI
            jacobian = np.array([self._each - (self._cdf + self.misses), slope, slope * self._z])
            jacobian *= weights[:, None] * root
            # Products of numbers that all but underflow take many times as long.
            jacobian[np.abs(jacobian) < 1e-30] = 0.0
            jacobian = jacobian.reshape(-1, self._x.size)
            curvature, gradient = jacobian @ jacobian.T, jacobian @ (root * self.misses)
            # Damping in proportion to the misses fades as the fit closes in, and holds a light component in its place.
            scale = before * self._identity
            promised = gradient @ lapack.dposv(curvature + 1e-3 * scale, gradient)[1]
            # Stop once the linear model promises little. It takes a close minimum only just above the tolerance, or for
            # a long mixture, where one more component gains little.
            excess = math.sqrt(before) / TOLERANCE
            close = 1 < excess < 1.3 or weights.size > 6
            if excess < 1e-3 or promised < before * (0.5 if excess > 3 else 0.003 if close else 0.05):
                return
            if not self._stepped(curvature, gradient, scale, before):
                return

    def _stepped(self, curvature: Array, gradient: Array, scale: Array, before: float) -> bool:
        """Takes one step that lowers the mean square, if more damping finds one."""
        weights, means, sds = self.normals
        for _ in range(8):
            move = lapack.dposv(curvature + self._damping * scale, -gradient)[1].clip(-2, 2).reshape(3, -1)
            moved = weights * np.exp(move[0])
            trial = Normals(moved / moved.sum(), means + sds * move[1], sds * np.exp(move[2]))
            z, each, misses = self._at(trial)
            if self._emphasis @ misses**2 < before:
                self.normals, self._z, self._each, self.misses = trial, z, each, misses
                self._damping /= 1.3
                return True
            self._damping = max(8 * self._damping, 0.1)
        return False


def _no_short_mixture() -> Refusal:
    return Refusal(
        "accuracy_not_reached",
        f"No mixture of normals within the limit on components is within {TOLERANCE:g} of the prior for a new study, "
        "as its tails are too heavy. Give the heterogeneity a prior with a lighter tail, or an upper bound.",
        "heterogeneity.prior",
    )
