"""The families on the positive half-line, with unit scale."""

import math

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import DEEP_LOG_MASS, Distribution
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.numerics.landmarks import Landmark
from jmprior.core.work import Cost


class Gamma(Distribution):
    support = (0.0, math.inf)
    tail_rates = (math.inf, 1.0)
    cost: float = Cost.GAMMA_CDF

    def __init__(self, shape: float) -> None:
        self.shape = self.edge_power = shape
        self.landmarks = (
            Landmark(max(shape - 1, 0.0), math.sqrt(max(shape, 1.0))),
            Landmark(0.0, 0.0, order=shape, rough=shape < 8 and shape != round(shape)),
        )
        self.moments = (shape, math.sqrt(shape))
        self.smooth = shape > 2
        self.information = 1 / (shape - 2) if self.smooth else math.inf
        # For a large shape, scipy stops its series for the lower tail too soon, from 4.5 SDs below the mean.
        self._far_below = shape - 4.4 * math.sqrt(shape) if shape > 5e4 else 0.0

    def logpdf(self, x: Array) -> Array:
        mode = self.shape - 1
        if mode < 1000:
            inside = special.xlogy(mode, x) - x - special.gammaln(self.shape)
        else:
            # Those three terms would cancel. With r = x / mode, log f(x) = log f(mode) + mode (log r − (r − 1)),
            # and Stirling's series gives log f(mode).
            excess = (x - mode) / mode
            peak = -math.log(2 * math.pi * mode) / 2 - 1 / (12 * mode) + 1 / (360 * mode**3)
            inside = peak + mode * (np.where(excess > -0.5, np.log1p(excess), np.log(x / mode)) - excess)
        return np.where((x >= 0) & (x < np.inf), inside, -np.inf)

    def cdf(self, x: Array) -> Array:
        p = np.asarray(special.gammainc(self.shape, np.maximum(x, 0.0)), dtype=float)
        if self._far_below and (far := (x > 0) & (x < self._far_below)).any():
            p[far] = np.exp(self.log_far_tail(x[far]))
        return p

    def sf(self, x: Array) -> Array:
        p = np.asarray(special.gammaincc(self.shape, np.maximum(x, 0.0)), dtype=float)
        if self._far_below and (far := x < self._far_below).any():
            p[far] = 1 - self.cdf(x[far])
        return p

    def logcdf(self, x: Array) -> Array:
        return self._log_of_tail(self.cdf(x), x)

    def logsf(self, x: Array) -> Array:
        return self._log_of_tail(self.sf(x), x)

    def ppf(self, p: Array) -> Array:
        return self._polished(np.asarray(special.gammaincinv(self.shape, p), dtype=float), p)

    def isf(self, p: Array) -> Array:
        return self._polished(np.asarray(special.gammainccinv(self.shape, p), dtype=float), 1 - p)

    def _polished(self, x: Array, below: Array) -> Array:
        """scipy's quantiles share the error of its cdf, which Newton's method on log F removes."""
        if self._far_below and (far := (x > 0) & (x < self._far_below)).any():
            for _ in range(2):
                log_below = self.log_far_tail(x[far])
                x[far] -= (log_below - np.log(below[far])) * np.exp(log_below - self.logpdf(x[far]))
        return x

    def score(self, x: Array) -> Array:
        return (self.shape - 1) / x - 1

    def finite_log_mgf(self, t: Array) -> Array:
        return -self.shape * np.log1p(-t)


class Exponential(Gamma):
    cost = Cost.PLAIN_CDF
    least_log_mass = DEEP_LOG_MASS

    def __init__(self) -> None:
        super().__init__(1.0)

    def cdf(self, x: Array) -> Array:
        return -np.expm1(self.logsf(x))

    def sf(self, x: Array) -> Array:
        return np.exp(self.logsf(x))

    def logsf(self, x: Array) -> Array:
        return -np.maximum(x, 0.0)

    def isf_of_log(self, log_p: Array) -> Array:
        return -log_p


class LogNormal(Distribution):
    least_log_mass = DEEP_LOG_MASS
    support = (0.0, math.inf)
    # E[Xᵏ] is finite for every k, but E[exp(tX)] for no t > 0.
    tail_rates = (math.inf, 0.0)
    edge_power = math.inf
    smooth = True

    def __init__(self, sigma: float) -> None:
        self.sigma = sigma
        # A wide lognormal piles up beside zero as a pole does.
        self.landmarks = (Landmark(1.0, min(sigma, 1.0)), Landmark(0.0, 0.0, order=1.0, rough=True))
        self.information = float((1 + sigma**-2) * np.exp(2 * sigma * sigma))
        mean = np.exp(sigma * sigma / 2)
        self.moments = (float(mean), float(mean * np.sqrt(np.expm1(sigma * sigma))))

    def _normal(self, x: Array) -> Array:
        return np.log(np.maximum(x, 0.0)) / self.sigma

    def logpdf(self, x: Array) -> Array:
        return np.where(x > 0, NORMAL.logpdf(self._normal(x)) - np.log(x) - math.log(self.sigma), -np.inf)

    def cdf(self, x: Array) -> Array:
        return NORMAL.cdf(self._normal(x))

    def sf(self, x: Array) -> Array:
        return NORMAL.sf(self._normal(x))

    def ppf(self, p: Array) -> Array:
        return np.exp(self.sigma * NORMAL.ppf(p))

    def isf(self, p: Array) -> Array:
        return np.exp(self.sigma * NORMAL.isf(p))

    def logcdf(self, x: Array) -> Array:
        return NORMAL.logcdf(self._normal(x))

    def logsf(self, x: Array) -> Array:
        return NORMAL.logsf(self._normal(x))

    def ppf_of_log(self, log_p: Array) -> Array:
        return np.exp(self.sigma * NORMAL.ppf_of_log(log_p))

    def isf_of_log(self, log_p: Array) -> Array:
        return np.exp(self.sigma * NORMAL.isf_of_log(log_p))

    def score(self, x: Array) -> Array:
        return -(1 + self._normal(x) / self.sigma) / x

    def moments_above(self, lower: float) -> tuple[float, float]:
        """The mean and SD given X > lower. Those of a wide lognormal lie too far out for quadrature."""
        powers = np.arange(3.0) * self.sigma
        log_partial = powers**2 / 2 + NORMAL.logsf(math.log(lower) / self.sigma - powers)
        log_first, log_second = log_partial[1:] - log_partial[0]
        return float(np.exp(log_first)), float(np.exp(log_second / 2) * np.sqrt(-np.expm1(2 * log_first - log_second)))


EXPONENTIAL = Exponential()
