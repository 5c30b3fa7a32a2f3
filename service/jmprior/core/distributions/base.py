"""What every family provides."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.numerics.landmarks import Landmarks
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


class Distribution(ABC):
    """A vectorized distribution in standard form. Each tail is computed directly, never as 1 minus the other.

    A moment that does not exist is nan; one that exists but is beyond a double is inf.
    """

    support: tuple[float, float] = (-math.inf, math.inf)
    landmarks: Landmarks
    # Unimodal, and symmetric about zero.
    symmetric = False
    # The lower and upper tails fall like |x| ** -power, or like exp(-rate |x|). These decide which moments exist.
    tail_powers: tuple[float, float] = (math.inf, math.inf)
    tail_rates: tuple[float, float] = (math.inf, math.inf)
    # The cdf rises like distance ** edge_power from a finite lower end.
    edge_power = 1.0
    # The log of the least tail mass that can be conditioned on. Without log tails, what is left would underflow.
    least_log_mass = -500.0
    # The density's slope is continuous everywhere, and its Fisher information for location is finite.
    smooth = False
    # The units of work in one value of the cdf.
    cost: float = Cost.PLAIN_CDF

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def sf(self, x: Array) -> Array: ...

    @abstractmethod
    def ppf(self, p: Array) -> Array: ...

    @abstractmethod
    def isf(self, p: Array) -> Array: ...

    def pdf(self, x: Array) -> Array:
        return np.exp(self.logpdf(x))

    # A family overrides the four below where it can reach tails that underflow.

    def logcdf(self, x: Array) -> Array:
        return np.log(self.cdf(x))

    def logsf(self, x: Array) -> Array:
        return np.log(self.sf(x))

    def ppf_of_log(self, log_p: Array) -> Array:
        return self.ppf(np.exp(log_p))

    def isf_of_log(self, log_p: Array) -> Array:
        return self.isf(np.exp(log_p))

    def score(self, x: Array) -> Array:
        """The slope of the log density. Every smooth family has one."""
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
            density = self.pdf(x)
            return np.where(density > 0, density * self.score(x) ** 2, 0.0)

        return integral(weighted, self.landmarks, self.support)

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
            result[narrow] = np.logaddexp(self._log_short_integral(start, kink), self._log_short_integral(kink, end))
        return result

    def _log_short_integral(self, start: Array, end: Array) -> Array:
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
    """−X."""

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

    def logcdf(self, x: Array) -> Array:
        return self.base.logsf(-x)

    def logsf(self, x: Array) -> Array:
        return self.base.logcdf(-x)

    def ppf_of_log(self, log_p: Array) -> Array:
        return -self.base.isf_of_log(log_p)

    def isf_of_log(self, log_p: Array) -> Array:
        return -self.base.ppf_of_log(log_p)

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
    return np.where(target.upper, base.isf(target.tail), base.ppf(target.tail))
