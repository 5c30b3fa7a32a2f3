"""The location-scale families, centered on zero with unit scale."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import DEEP_LOG_MASS, Distribution, Symmetric
from jmprior.core.numerics.landmarks import Landmark, edge

_LOG_2 = math.log(2)
_UNIT_PEAK = Landmark(0.0, 1.0)


class Normal(Symmetric):
    least_log_mass = DEEP_LOG_MASS
    landmarks = (_UNIT_PEAK,)
    moments = (0.0, 1.0)
    smooth = True
    information = 1.0

    def logpdf(self, x: Array) -> Array:
        return -0.5 * (x * x + math.log(2 * math.pi))

    def cdf(self, x: Array) -> Array:
        return special.ndtr(x)

    def ppf(self, p: Array) -> Array:
        return special.ndtri(p)

    def logcdf(self, x: Array) -> Array:
        return special.log_ndtr(x)

    def ppf_of_log(self, log_p: Array) -> Array:
        return special.ndtri_exp(log_p)

    def score(self, x: Array) -> Array:
        return -x

    def log_mgf(self, t: Array) -> Array:
        return 0.5 * t * t

    finite_log_mgf = log_mgf


class StudentT(Symmetric):
    tail_rates = (0.0, 0.0)
    smooth = True

    def __init__(self, df: float) -> None:
        self.df = df
        self.landmarks = (Landmark(0.0, min(math.sqrt(df), 2.0)),)
        self.tail_powers = (df, df)
        self.information = (df + 1) / (df + 3)
        self.moments = (0.0 if df > 1 else math.nan, math.sqrt(df / (df - 2)) if df > 2 else math.nan)
        self._log_peak = math.log(special.poch(df / 2, 0.5) / math.sqrt(df * math.pi))
        # Beyond `_far` the tail is a power law to the last digit, and scipy's functions overflow on the way there.
        self._far = 1e9 * max(df, 1.0)
        self._log_tail_constant = self._log_peak + (df - 1) / 2 * math.log(df)

    def logpdf(self, x: Array) -> Array:
        log_kernel = np.log1p(x * x / self.df)
        if (overflowed := log_kernel == np.inf).any():
            log_kernel = np.where(overflowed, 2 * np.log(np.abs(x)) - math.log(self.df), log_kernel)
        return self._log_peak - (self.df + 1) / 2 * log_kernel

    def cdf(self, x: Array) -> Array:
        p = np.asarray(special.stdtr(self.df, x), dtype=float)
        if (far := x < -self._far).any():
            p[far] = np.exp(self._log_power_tail(x[far]))
        return p

    def logcdf(self, x: Array) -> Array:
        return np.where(x < -self._far, self._log_power_tail(x), self._log_of_tail(self.cdf(x), x))

    def _log_power_tail(self, x: Array) -> Array:
        return self._log_tail_constant - self.df * np.log(-x)

    def ppf(self, p: Array) -> Array:
        tail = np.minimum(p, 1 - p)
        far = -np.exp((self._log_tail_constant - np.log(tail)) / self.df)
        x = np.where(far < -self._far, far, special.stdtrit(self.df, tail))
        # Beside the median, stdtrit keeps as few as three digits for some df.
        if (central := tail > 0.45).any():
            share = special.betaincinv(0.5, self.df / 2, 1 - 2 * tail[central])
            x[central] = -np.sqrt(self.df * share / (1 - share))
        return np.where(p < 0.5, x, -x)

    def score(self, x: Array) -> Array:
        return -(self.df + 1) * x / (self.df + x * x)


class Cauchy(StudentT):
    def __init__(self) -> None:
        super().__init__(1.0)

    def cdf(self, x: Array) -> Array:
        return np.arctan2(1.0, -x) / np.pi

    def ppf(self, p: Array) -> Array:
        return np.where(
            np.abs(p - 0.5) < 0.25, np.tan(np.pi * (p - 0.5)), np.sign(p - 0.5) / np.tan(np.pi * np.minimum(p, 1 - p))
        )


class Laplace(Symmetric):
    least_log_mass = DEEP_LOG_MASS
    landmarks = (_UNIT_PEAK, Landmark(0.0, 0.0, order=2.0))
    moments = (0.0, math.sqrt(2))
    tail_rates = (1.0, 1.0)

    def logpdf(self, x: Array) -> Array:
        return -np.abs(x) - _LOG_2

    def cdf(self, x: Array) -> Array:
        tail = self.pdf(x)
        return np.where(x < 0, tail, 1 - tail)

    def ppf(self, p: Array) -> Array:
        return np.where(p <= 0.5, np.log(2 * p), -np.log(2 * (1 - p)))

    def logcdf(self, x: Array) -> Array:
        return np.where(x < 0, x - _LOG_2, np.log1p(-self.pdf(x)))

    def ppf_of_log(self, log_p: Array) -> Array:
        return np.where(log_p < -_LOG_2, log_p + _LOG_2, -np.log(-2 * np.expm1(log_p)))

    def score(self, x: Array) -> Array:
        return -np.sign(x)

    def finite_log_mgf(self, t: Array) -> Array:
        return -np.log1p(-t) - np.log1p(t)


class Logistic(Symmetric):
    least_log_mass = DEEP_LOG_MASS
    landmarks = (Landmark(0.0, 2.0),)
    moments = (0.0, math.pi / math.sqrt(3))
    tail_rates = (1.0, 1.0)
    smooth = True
    information = 1 / 3

    def logpdf(self, x: Array) -> Array:
        return -np.abs(x) - 2 * np.log1p(np.exp(-np.abs(x)))  # type: ignore[no-any-return]

    def cdf(self, x: Array) -> Array:
        return special.expit(x)

    def ppf(self, p: Array) -> Array:
        return special.logit(p)

    def logcdf(self, x: Array) -> Array:
        return special.log_expit(x)

    def ppf_of_log(self, log_p: Array) -> Array:
        return log_p - np.log(-np.expm1(log_p))

    def score(self, x: Array) -> Array:
        return -np.tanh(x / 2)

    def finite_log_mgf(self, t: Array) -> Array:
        return special.gammaln(1 + t) + special.gammaln(1 - t)


class Uniform(Symmetric):
    support = (-1.0, 1.0)
    landmarks = (_UNIT_PEAK, edge(-1.0), edge(1.0))
    moments = (0.0, 1 / math.sqrt(3))

    def logpdf(self, x: Array) -> Array:
        return np.where(np.abs(x) <= 1, -_LOG_2, -np.inf)

    def cdf(self, x: Array) -> Array:
        return np.clip((1 + x) / 2, 0.0, 1.0)

    def ppf(self, p: Array) -> Array:
        return 2 * p - 1

    def finite_log_mgf(self, t: Array) -> Array:
        size: Array = np.abs(t)
        return size + np.log(special.exprel(-2 * size))


class PointMass(Distribution):
    """All mass at zero."""

    least_log_mass = DEEP_LOG_MASS
    symmetric = True
    support = (0.0, 0.0)
    landmarks = (Landmark(0.0, 0.0),)
    moments = (0.0, 0.0)

    def logpdf(self, x: Array) -> Array:
        return np.full(x.shape, -np.inf)

    def cdf(self, x: Array) -> Array:
        return (x >= 0).astype(float)

    def sf(self, x: Array) -> Array:
        return (x < 0).astype(float)

    def ppf(self, p: Array) -> Array:
        return np.zeros(p.shape)

    def isf(self, p: Array) -> Array:
        return np.zeros(p.shape)

    def finite_log_mgf(self, t: Array) -> Array:
        return np.zeros(t.shape)


NORMAL, CAUCHY, LAPLACE, LOGISTIC, UNIFORM, POINT = Normal(), Cauchy(), Laplace(), Logistic(), Uniform(), PointMass()


# Components of one df then share a base, and are evaluated in one call.
@lru_cache(maxsize=256)
def student_t(df: float) -> Distribution:
    """The t family, with its two special cases named so that their closed-form sums are found."""
    # Past 1e15 degrees of freedom a t and a normal are the same doubles, though only the normal has a mean ratio.
    return CAUCHY if df == 1 else NORMAL if df == math.inf else StudentT(min(df, 1e15))
