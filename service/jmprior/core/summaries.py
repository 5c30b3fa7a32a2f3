"""The figures that describe each contrast's hazard ratio."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask
from jmprior.core.coefficients.protocol import Source, Sums
from jmprior.core.numerics.roots import Probabilities

# The places of the figures in `Summaries.columns`.
LOWER, MEDIAN, UPPER, MEAN, LOG_LOWER, LOG_MEDIAN, LOG_UPPER, LOG_MEAN, LOG_SD, P_ABOVE_ONE, ERROR = range(11)
# The log of the least double that keeps all its digits.
_LEAST_LOG = -708.39


class Summaries(NamedTuple):
    """`columns[figure, contrast, coverage]`: nan where a figure does not exist, and inf where it is beyond a double."""

    coverages: list[float]
    columns: Array
    numerical: Mask
    source: Source


def central(coverages: Sequence[float]) -> Probabilities:
    """The lower ends, then the median, then the upper ends."""
    return _central(*coverages)[0]


@lru_cache(maxsize=16)
def _central(*coverages: float) -> tuple[Probabilities, Index]:
    """Also where each coverage's three quantiles are among them."""
    count, tails = len(coverages), [(1 - coverage) / 2 for coverage in coverages]
    target = Probabilities(np.array([*tails, 0.5, *tails]), np.arange(2 * count + 1) > count)
    target.tail.flags.writeable = target.upper.flags.writeable = False
    return target, np.array([np.arange(count), np.full(count, count), count + 1 + np.arange(count)])


def exponentiated(logs: Array) -> Array:
    """A hazard ratio too small for a double is as much beyond it as one too large, so both are inf, never 0."""
    return np.exp(logs if logs.item(logs.argmin()) >= _LEAST_LOG else np.where(logs < _LEAST_LOG, np.inf, logs))


def summarize(sums: Sums, coverages: list[float], source: Source) -> Summaries:
    work.spend(work.Cost.ROW * sums.size * len(coverages))
    (target, places), numerical = _central(*coverages), sums.numerical
    quantiles, errors = sums.with_errors(target)
    columns = np.zeros((ERROR + 1, sums.size, len(coverages)))
    by_coverage = columns.transpose(0, 2, 1)
    by_coverage[LOWER:MEAN] = by_coverage[LOG_LOWER:LOG_MEAN] = quantiles.T.take(places, axis=0)
    by_coverage[LOG_MEAN], by_coverage[LOG_SD], by_coverage[MEAN] = sums.moments()
    columns[:LOG_LOWER] = exponentiated(columns[:LOG_LOWER])
    columns[P_ABOVE_ONE] = sums.tails(np.zeros((sums.size, 1)))[1]
    if numerical.item(numerical.argmax()):  # As any(), in a fifth of the time.
        by_coverage[ERROR] = errors.T[places].max(axis=0)
    if source.name == "estimate":  # A confidence interval has no distribution behind it to take a mean of.
        columns[MEAN] = np.nan
    columns += 0.0  # No negative zeros.
    return Summaries(coverages, columns, numerical, source)


def threshold_probabilities(sums: Sums, thresholds: Sequence[float]) -> tuple[Array, Array]:
    """P(hazard ratio ≤ threshold) and P(hazard ratio > threshold), a row per contrast."""
    work.spend(work.Cost.ROW * sums.size * len(thresholds))
    return sums.tails(np.tile(np.log(thresholds), (sums.size, 1)))
