"""The families on the positive half-line, with unit scale."""

import math

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import DEEP_LOG_MASS, Distribution
from jmprior.core.distributions.landmarks import Landmark
from jmprior.core.distributions.symmetric import NORMAL


class Gamma(Distribution):
    support = (0.0, math.inf)
    tail_rates = (math.inf, 1.0)

    def __init__(self, shape: float) -> None:
        self.shape = self.edge_power = shape
        self.landmarks = (
            Landmark(max(shape - 1, 0.0), math.sqrt(max(shape, 1.0))),
            Landmark(0.0, 0.0, order=shape, rough=shape < 8 and shape != round(shape)),
        )
        self.moments = (shape, math.sqrt(shape))
        self.smooth = shape > 2
        self.information = 1 / (shape - 2) if self.smooth else math.inf

    def logpdf(self, x: Array) -> Array:
        inside = special.xlogy(self.shape - 1, x) - x - special.gammaln(self.shape)
        return np.where((x >= 0) & (x < np.inf), inside, -np.inf)

    def cdf(self, x: Array) -> Array:
        return np.asarray(special.gammainc(self.shape, np.maximum(x, 0.0)), dtype=float)

    def sf(self, x: Array) -> Array:
        return np.asarray(special.gammaincc(self.shape, np.maximum(x, 0.0)), dtype=float)

    def ppf(self, p: Array) -> Array:
        return np.asarray(special.gammaincinv(self.shape, p), dtype=float)

    def isf(self, p: Array) -> Array:
        return np.asarray(special.gammainccinv(self.shape, p), dtype=float)

    def score(self, x: Array) -> Array:
        return (self.shape - 1) / x - 1

    def finite_log_mgf(self, t: Array) -> Array:
        return -self.shape * np.log1p(-t)


class Exponential(Gamma):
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
    # Every power has a mean, yet no exponential has.
    tail_rates = (math.inf, 0.0)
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
