"""The logarithm of a positive variable, which is how a prior on a hazard ratio becomes one on a coefficient."""

import math

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.truncated import Truncated
from jmprior.core.numerics.landmarks import Landmark
from jmprior.core.work import Cost

_FAR = 300.0


class Log(Distribution):
    """log(offset + X). `starts_at_zero` says that offset + X reaches down to 0, which a rounded sum could miss."""

    def __init__(self, base: Distribution, offset: float, starts_at_zero: bool) -> None:
        self.base, self.offset, self.cost = base, offset, Cost.LOGGED_CDF * base.cost
        lower, upper = (offset + end for end in base.support)
        self.support = (-math.inf if starts_at_zero else math.log(lower), math.log(upper))
        self.tail_rates = (base.edge_power if starts_at_zero else math.inf, base.tail_powers[1])
        self._whole = base.base if isinstance(base, Truncated) else base
        self.smooth = starts_at_zero and upper == math.inf and (self._whole.smooth or not offset)
        # Below the floor, exp(x) would underflow or be lost beside the offset. There the cdf is a power of exp(x):
        # log F(x) = log F(floor) + edge_power (x − floor).
        self._floor = (min(self.support[1], 0.0) - (12.0 if offset else _FAR)) if starts_at_zero else -math.inf
        self._log_below_floor = float(base.logcdf(self._unlogged(np.array([self._floor])))[0])
        marks = []
        for mark in base.landmarks:
            at = max(offset + mark.at, mark.width)
            if at > 0 and math.log(at) > self._floor:
                marks.append(mark._replace(at=math.log(at), width=min(mark.width / at, 1.0)))
        self.landmarks = tuple(marks) or (Landmark(self.support[1], 1.0),)

    def _unlogged(self, x: Array) -> Array:
        return np.clip(np.exp(x) - self.offset, *self.base.support)

    def logpdf(self, x: Array) -> Array:
        lower_rate, upper_rate = self.tail_rates
        near = np.clip(x, -_FAR if lower_rate < math.inf else None, _FAR if upper_rate < math.inf else None)
        decay = np.where(x == near, 0.0, np.where(x < near, lower_rate, upper_rate) * np.abs(x - near))
        inside = self.base.logpdf(self._unlogged(near)) + near - decay
        return np.where((x >= self.support[0]) & (x <= self.support[1]) & (x < np.inf), inside, -np.inf)

    def _bend(self, x: Array) -> Array:
        """The correction to log F below the floor for a density f that slopes at zero: log f(eˣ/2) / f(e^floor/2)."""
        if not self.offset or self._floor == -math.inf:
            return np.zeros(x.shape)
        here, at_floor = (self.base.logpdf(self._unlogged(at - math.log(2))) for at in (x, np.array([self._floor])))
        return here - at_floor

    def logcdf(self, x: Array) -> Array:
        below_floor = self._log_below_floor + self.base.edge_power * (x - self._floor) + self._bend(x)
        return np.where(x < self._floor, below_floor, self.base.logcdf(self._unlogged(x)))

    def cdf(self, x: Array) -> Array:
        return np.exp(self.logcdf(x))

    def sf(self, x: Array) -> Array:
        above = self.base.sf(self._unlogged(x))
        if (low := x < self._floor).any():
            above[low] = -np.expm1(self.logcdf(x[low]))
        return above

    def logsf(self, x: Array) -> Array:
        return np.where(x < self._floor, np.log(self.sf(x)), self.base.logsf(self._unlogged(x)))

    def ppf(self, p: Array) -> Array:
        return self._logged(self.base.ppf(p), np.log(p))

    def isf(self, p: Array) -> Array:
        return self._logged(self.base.isf(p), np.log1p(-p))

    def _logged(self, quantile: Array, log_below: Array) -> Array:
        below_floor = self._floor + (log_below - self._log_below_floor) / self.base.edge_power
        below_floor -= self._bend(below_floor)
        x = np.where(log_below < self._log_below_floor, below_floor, np.log(np.maximum(quantile + self.offset, 0.0)))
        return np.clip(x, *self.support)

    def score(self, x: Array) -> Array:
        level = np.exp(np.clip(x, -_FAR, _FAR))
        return 1 + level * self._whole.score(level - self.offset)
