"""What every family provides."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.numerics.landmarks import TINY, Landmarks
from jmprior.core.numerics.moments import log_mgf, mean_and_sd
from jmprior.core.numerics.quadrature import integral
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.work import Cost

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_TAIL_NODES, _TAIL_WEIGHTS = np.polynomial.laguerre.laggauss(20)
# An interval that holds less than this share of its nearer tail is integrated: subtraction would lose its digits.
NARROW_SHARE = 1e-3
# Past this, the logs of tail masses no longer hold nine decimals. For a normal it is about 2,000 SD.
DEEP_LOG_MASS = -2.1e6


_CUTOFF_MASSES = 10.0 ** -np.array([300, 150, 80, 50, 38, 33, 30, 27, 24, 21, 18, 16, 14, 13, 12, 11, 10])


class Cutoffs(NamedTuple):
    """Where an integral over a density may stop: a row for each tail, and a column for each of `_CUTOFF_MASSES`."""

    ends: Array
    # The mass beyond each end.
    beyond: Array

    def within(self, masses: Array) -> tuple[Array, Array]:
        """For each of `masses`, the nearest ends that leave out no more, and what they do leave out."""
        place = _CUTOFF_MASSES[1:].searchsorted(masses, side="right")
        return self.ends[:, place], self.beyond[:, place]


class Distribution(ABC):
    """A family's standard form, before it is shifted and scaled.

    A new one supplies the abstract methods (for a `Symmetric`: logpdf, cdf and ppf), `landmarks`, `score`, `logcdf` and
    `logsf` for a tail that has no end, and every attribute below whose default is untrue of it. A wrong attribute
    raises nothing and gives wrong numbers, so the tests derive them from the density. `moments`, `information` and
    `finite_log_mgf` are integrated unless a closed form overrides them.

    Methods take and give arrays. Each tail is computed directly, never as 1 minus the other. A moment that does not
    exist is nan; one that exists but is beyond a double is inf.
    """

    support: tuple[float, float] = (-math.inf, math.inf)
    # Where quadrature must put its nodes. Give `Landmark(mode, width)` for a peak, with a width near the SD, and
    # `edge(x)` where the density jumps at an end of the support. A kink (see `Laplace`) and an end at which the density
    # is a power of x (see `Gamma`) each need one too, and the standard form must have them at zero.
    landmarks: Landmarks
    # Unimodal, and symmetric about zero.
    symmetric = False
    # For the lower and the upper tail: the mass beyond x falls like |x| ** -power. It is inf for a tail that falls
    # faster than any power, or that ends. The mean exists if both are above 1, and the SD if both are above 2.
    tail_powers: tuple[float, float] = (math.inf, math.inf)
    # For the same tails: the mass beyond x falls like exp(-rate |x|). It is 0 for a slower tail (a t's, a lognormal's)
    # and inf for a faster one (a normal's), or one that ends. E[exp(tX)], the mean hazard ratio, exists for t < rate.
    tail_rates: tuple[float, float] = (math.inf, math.inf)
    # At a small distance d above a finite lower end, the cdf is proportional to d ** edge_power: 1 where the density
    # jumps from 0, the shape for a gamma, inf if it is below any power. It becomes the lower tail rate of log X.
    edge_power = 1.0
    # The density has no jump or kink, not even at an end of the support, and `information` is finite. Only then does
    # `design` say how many events the prior is worth by its curvature.
    smooth = False
    # A truncation is refused if the log of the mass that it keeps is below this, since the quantiles of what is kept
    # would underflow. A family that overrides logcdf, logsf, ppf_of_log and isf_of_log can set DEEP_LOG_MASS.
    least_log_mass = -500.0
    # The units of work in one value of the cdf.
    cost: float = Cost.PLAIN_CDF

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def sf(self, x: Array) -> Array:
        """P(X > x)."""

    @abstractmethod
    def ppf(self, p: Array) -> Array:
        """The x with cdf(x) = p."""

    @abstractmethod
    def isf(self, p: Array) -> Array:
        """The x with sf(x) = p."""

    def pdf(self, x: Array) -> Array:
        return np.exp(self.logpdf(x))

    def quantiles(self, target: Probabilities) -> Array:
        """A distribution whose quantiles take a search overrides this, to search once for both tails."""
        return np.where(target.upper, self.isf(target.tail), self.ppf(target.tail))

    # These four lose a tail whose mass is below the least double. Without a formula in logs, `_log_of_tail` gives the
    # first two (see `Gamma`). The last two matter only for `least_log_mass`.

    def logcdf(self, x: Array) -> Array:
        return np.log(self.cdf(x))

    def logsf(self, x: Array) -> Array:
        return np.log(self.sf(x))

    def ppf_of_log(self, log_p: Array) -> Array:
        return self.ppf(np.exp(log_p))

    def isf_of_log(self, log_p: Array) -> Array:
        return self.isf(np.exp(log_p))

    def score(self, x: Array) -> Array:
        """The derivative of logpdf. Needed if the family is smooth, or if its support has no upper end."""
        raise NotImplementedError

    def log_far_tail(self, x: Array) -> Array:
        """The log of the mass beyond x, for an x other than 0 that lies at least four SDs into either tail.

        With k = 1 + x score(x) and u = x exp(−v / k), that mass is ∫₀^∞ f(u) |u / k| dv. The integrand is nearly a
        multiple of exp(−v), which suits the Gauss-Laguerre rule.
        """
        k, at_x = 1 + x * self.score(x), self.logpdf(x)
        step = -_TAIL_NODES / k[:, None]
        relative = self.logpdf(x[:, None] * np.exp(step)) - at_x[:, None] + step + _TAIL_NODES
        # Where the log is huge, `relative` is rounding noise and the integral's own factor no longer shows.
        factor: Array = np.where(at_x > -1e12, np.exp(relative) @ _TAIL_WEIGHTS, 1.0)
        return at_x + np.log(np.abs(x / k) * factor)

    def _log_of_tail(self, tail: Array, x: Array) -> Array:
        """The log of a tail mass at x, continued to where the mass underflows."""
        result = np.log(tail)
        if (far := (tail < 1e-290) & (x > self.support[0]) & (x < self.support[1])).any():
            result[far] = self.log_far_tail(x[far])
        return result

    @cached_property
    def information(self) -> float:
        """The mean of the squared score, for a smooth family."""

        def weighted(x: Array) -> Array:
            # In logs, since beside an end at zero the squared score overflows. Below the cut, the score itself may.
            log_density = self.logpdf(x)
            return np.where(log_density > -2000, np.exp(log_density + 2 * np.log(np.abs(self.score(x)))), 0.0)

        # Quadrature stops TINY from an end at zero. Before that, the integrand is a multiple of x ** (edge_power − 3).
        beside_zero = weighted(np.array([TINY]))[0] * TINY / (self.edge_power - 2) if self.support[0] == 0 else 0.0
        return integral(weighted, self.landmarks, self.support) + float(beside_zero)

    @cached_property
    def mass_on_pole(self) -> tuple[float, float]:
        """The mass too close to a pole at zero for quadrature to see: just below zero, and just above."""
        if not any(mark.rough and mark.at == 0 for mark in self.landmarks):
            return 0.0, 0.0
        if self.support[0] == 0:
            return 0.0, float(self.cdf(np.array([TINY]))[0])
        return float(self.sf(np.array([-TINY]))[0]), 0.0

    @cached_property
    def cutoffs(self) -> Cutoffs:
        ends, beyond = np.empty((2, 2, _CUTOFF_MASSES.size))
        for side, (quantile, tail) in enumerate([(self.ppf, self.cdf), (self.isf, self.sf)]):
            # Stopping short of a finite end saves nothing.
            masses = _CUTOFF_MASSES[:1] if math.isfinite(self.support[side]) else _CUTOFF_MASSES
            ends[side], beyond[side] = np.clip(quantile(masses), -1e250, 1e250), masses
            if (far := np.abs(ends[side]) == 1e250).any():
                beyond[side, far] = tail(ends[side, far])
        # A pole's innermost mass is counted on its own, so quadrature must not enter it.
        return Cutoffs(np.where(np.abs(ends) > TINY, ends, 0.0), beyond)

    @cached_property
    def median(self) -> float:
        return float(self.ppf(np.array([0.5]))[0])

    @cached_property
    def mirrored(self) -> "Distribution":
        """The distribution of −X."""
        return self if self.symmetric else Mirrored(self)

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        return mean_and_sd(self)

    def log_mgf(self, t: Array) -> Array:
        """log E[exp(tX)], for t > 0."""
        # The margin keeps rounding from turning a mean on the border of existence, which is infinite, into 1e16.
        exists = t < self.tail_rates[1] * (1 - 1e-14)
        if exists.all():
            return self.finite_log_mgf(t)
        result = np.full(t.shape, np.nan)
        if exists.any():
            result[exists] = self.finite_log_mgf(t[exists])
        return result

    def finite_log_mgf(self, t: Array) -> Array:
        """log E[exp(tX)], for t of either sign at which it is known to exist."""
        return log_mgf(self, t)

    def log_mass(self, lower: Array | float, upper: Array | float) -> Array:
        """log P(lower < X ≤ upper), to full relative precision however far out or narrow the interval is."""
        start, end = np.atleast_1d(lower), np.atleast_1d(upper)
        below_end, above_start = self.logcdf(end), self.logsf(start)
        from_below = below_end < above_start
        tail = np.where(from_below, below_end, above_start)
        share = -np.expm1(np.where(from_below, self.logcdf(start), self.logsf(end)) - tail)
        result: Array = np.where(tail > -np.inf, tail + np.log(share), -np.inf)
        if (narrow := share < NARROW_SHARE).any():
            start, end = np.broadcast_to(start, narrow.shape)[narrow], np.broadcast_to(end, narrow.shape)[narrow]
            kink = np.clip(0.0, start, end)  # In standard form, zero is the only place for one.
            result[narrow] = np.logaddexp(self.log_short_integral(start, kink), self.log_short_integral(kink, end))
        return result

    def log_short_integral(self, start: Array, end: Array) -> Array:
        half = (end - start) / 2
        at_middle = self.logpdf(start + half)
        relative = np.exp(self.logpdf(start[:, None] + half[:, None] * (1 + _NODES)) - at_middle[:, None])
        return np.where((half > 0) & (at_middle > -np.inf), at_middle + np.log(half * (relative @ _WEIGHTS)), -np.inf)


class Symmetric(Distribution):
    symmetric = True

    def sf(self, x: Array) -> Array:
        return self.cdf(-x)

    def isf(self, p: Array) -> Array:
        return -self.ppf(p)

    def logsf(self, x: Array) -> Array:
        return self.logcdf(-x)

    def isf_of_log(self, log_p: Array) -> Array:
        return -self.ppf_of_log(log_p)


class Mirrored(Distribution):
    """−X. To truncate it, `truncate` cuts X and mirrors the result."""

    def __init__(self, base: Distribution) -> None:
        self.base = self.mirrored = base
        self.support = (-base.support[1], -base.support[0])
        self.landmarks = tuple(mark.moved(0.0, -1.0) for mark in base.landmarks)
        self.tail_powers = base.tail_powers[::-1]
        self.tail_rates = base.tail_rates[::-1]
        self.smooth, self.least_log_mass, self.cost = base.smooth, base.least_log_mass, base.cost

    def logpdf(self, x: Array) -> Array:
        return self.base.logpdf(-x)

    def cdf(self, x: Array) -> Array:
        return self.base.sf(-x)

    def sf(self, x: Array) -> Array:
        return self.base.cdf(-x)

    def ppf(self, p: Array) -> Array:
        return -self.base.isf(p)

    def isf(self, p: Array) -> Array:
        return -self.base.ppf(p)

    def quantiles(self, target: Probabilities) -> Array:
        return -self.base.quantiles(Probabilities(target.tail, ~target.upper))

    def logcdf(self, x: Array) -> Array:
        return self.base.logsf(-x)

    def logsf(self, x: Array) -> Array:
        return self.base.logcdf(-x)

    def score(self, x: Array) -> Array:
        return -self.base.score(-x)

    @cached_property
    def moments(self) -> tuple[float, float]:
        mean, sd = self.base.moments
        return -mean, sd

    @cached_property
    def information(self) -> float:
        return self.base.information

    def finite_log_mgf(self, t: Array) -> Array:
        return self.base.finite_log_mgf(-t)


def standard_quantiles(base: Distribution, target: Probabilities) -> Array:
    if base.symmetric:
        quantiles = base.ppf(target.tail)
        np.putmask(quantiles, target.upper, -quantiles)
        return quantiles
    return base.quantiles(target)
