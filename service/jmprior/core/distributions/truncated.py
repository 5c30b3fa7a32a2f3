"""A distribution restricted to an interval."""

import math
from functools import cached_property, lru_cache

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import NARROW_SHARE, Distribution, Mirrored
from jmprior.core.distributions.positive import LogNormal
from jmprior.core.distributions.symmetric import CAUCHY, NORMAL
from jmprior.core.numerics.landmarks import Landmark, Landmarks, edge
from jmprior.core.numerics.moments import mean_and_sd
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.work import Cost


class Truncated(Distribution):
    """Masses are held as logs and taken from the nearer tail, so bounds may lie far out or close together."""

    def __init__(self, base: Distribution, lower: float, upper: float) -> None:
        self.base = base
        self.support = (lower, upper)
        self.cost = Cost.TRUNCATED_CDF * base.cost
        self.log_total = float(base.log_mass(lower, upper)[0])
        self._log_below = float(base.logcdf(np.array([lower]))[0])
        self._log_above = float(base.logsf(np.array([upper]))[0])
        self._narrow = self.log_total < min(self._log_below, self._log_above) + math.log(NARROW_SHARE)
        self.tail_powers = self._where_unbounded(base.tail_powers)
        self.tail_rates = self._where_unbounded(base.tail_rates)
        self.least_log_mass = base.least_log_mass - self.log_total
        self.edge_power = base.edge_power if lower == base.support[0] else 1.0

    def _where_unbounded(self, tails: tuple[float, float]) -> tuple[float, float]:
        lower, upper = self.support
        return tails[0] if math.isinf(lower) else math.inf, tails[1] if math.isinf(upper) else math.inf

    @cached_property
    def landmarks(self) -> Landmarks:  # type: ignore[override]
        lower, upper = self.support
        marks = [edge(end) for end in self.support if math.isfinite(end) and end not in self.base.support]
        first, third = self.ppf(np.array([0.25, 0.75]))
        for mark in self.base.landmarks:
            at = min(max(mark.at, lower), upper)
            if at == mark.at:
                marks.append(mark._replace(width=min(mark.width, upper - lower)))
            elif mark.width or mark.rough:
                # A peak or a pole outside the bounds still makes the density steep at the nearer bound.
                marks.append(Landmark(at, min(abs(at - mark.at) + mark.width, float(third - first))))
        return tuple(marks)

    def logpdf(self, x: Array) -> Array:
        lower, upper = self.support
        return np.where((x >= lower) & (x <= upper), self.base.logpdf(x) - self.log_total, -np.inf)

    def logcdf(self, x: Array) -> Array:
        return self._log_share(self.base.log_mass(self.support[0], np.clip(x, *self.support)))

    def logsf(self, x: Array) -> Array:
        return self._log_share(self.base.log_mass(np.clip(x, *self.support), self.support[1]))

    def _log_share(self, log_mass: Array) -> Array:
        return np.minimum(log_mass - self.log_total, 0.0)

    def cdf(self, x: Array) -> Array:
        return np.exp(self.logcdf(x))

    def sf(self, x: Array) -> Array:
        return np.exp(self.logsf(x))

    def ppf(self, p: Array) -> Array:
        return self._inverse(np.log(p), np.log1p(-p))

    def isf(self, p: Array) -> Array:
        return self._inverse(np.log1p(-p), np.log(p))

    def _inverse(self, log_below: Array, log_above: Array) -> Array:
        below = np.logaddexp(self._log_below, log_below + self.log_total)
        above = np.logaddexp(self._log_above, log_above + self.log_total)
        x = np.where(below < above, self.base.ppf_of_log(below), self.base.isf_of_log(above))
        x = np.clip(x, *self.support)
        # The base's inverse is coarse within a narrow interval, and very far out. Newton's method polishes it.
        for _ in range(3 if self._narrow else int(self.log_total < -1000)):
            miss = np.where(log_below < log_above, self.cdf(x) - np.exp(log_below), np.exp(log_above) - self.sf(x))
            x = np.clip(x - np.nan_to_num(miss / self.pdf(x), posinf=0.0, neginf=0.0), *self.support)
        return x

    @cached_property
    def moments(self) -> tuple[float, float]:
        lower, upper = self.support
        if isinstance(self.base, LogNormal) and self.base.sigma > 1 and upper == math.inf:
            return self.base.moments_above(lower)
        return mean_and_sd(self)

    def finite_log_mgf(self, t: Array) -> Array:
        # Tilting a normal only shifts it. Far out, or between close bounds, that form cancels too many digits.
        if self.base is NORMAL and not self._narrow and np.abs(t).max() < 300:
            return t * t / 2 + NORMAL.log_mass(self.support[0] - t, self.support[1] - t) - self.log_total
        return super().finite_log_mgf(t)


class _PositiveHalf(Truncated):
    """|X| for a symmetric X. Its upper tail is twice that of X."""

    def __init__(self, base: Distribution) -> None:
        super().__init__(base, 0.0, math.inf)

    def sf(self, x: Array) -> Array:
        return 2 * self.base.sf(np.maximum(x, 0.0))

    def logsf(self, x: Array) -> Array:
        return self._log_share(self.base.logsf(np.maximum(x, 0.0)))

    def logcdf(self, x: Array) -> Array:
        above = self.sf(x)
        result = np.log1p(-above)
        if np.count_nonzero(narrow := (above > 1 - NARROW_SHARE) & (x > 0)):
            result[narrow] = self.base.log_short_integral(np.zeros(1), x[narrow]) - self.log_total
        return result

    def isf(self, p: Array) -> Array:
        return np.abs(self.base.ppf(p / 2))

    def ppf(self, p: Array) -> Array:
        return self.isf(1 - p)

    def quantiles(self, target: Probabilities) -> Array:
        return self.isf(np.where(target.upper, target.tail, 1 - target.tail))


def truncate(base: Distribution, lower: float, upper: float) -> tuple[Distribution, float]:
    """The distribution given lower ≤ X ≤ upper, and the log probability of that condition."""
    if lower <= base.support[0] and base.support[1] <= upper:
        return base, 0.0
    lower, upper = max(lower, base.support[0]), min(upper, base.support[1])
    if lower >= upper:
        return base, -math.inf
    if isinstance(base, Mirrored):
        result, log_mass = truncate(base.base, -upper, -lower)
        return result.mirrored, log_mass
    if isinstance(base, Truncated):
        result, log_mass = truncate(base.base, lower, upper)
        return result, log_mass - base.log_total
    truncated = Truncated(base, lower, upper)
    return truncated, truncated.log_total


@lru_cache(maxsize=256)
def positive_half(base: Distribution) -> Distribution:
    return _PositiveHalf(base)


with np.errstate(all="ignore"):
    HALF_NORMAL, HALF_CAUCHY = positive_half(NORMAL), positive_half(CAUCHY)
