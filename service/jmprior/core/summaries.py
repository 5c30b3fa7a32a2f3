"""The figures that describe each contrast's hazard ratio."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask, extremes
from jmprior.core.coefficients.protocol import Source, Sums
from jmprior.core.coefficients.sampled import SampledSums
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


def central(coverages: list[float]) -> Probabilities:
    """The lower ends, then the median, then the upper ends."""
    tails = [(1 - coverage) / 2 for coverage in coverages]
    return Probabilities(np.array([*tails, 0.5, *tails]), _places(len(coverages))[0])


@cache
def _places(count: int) -> tuple[Mask, Index]:
    """Which of `central`'s probabilities are upper tails, and where each coverage's three quantiles are among them."""
    coverages = np.arange(count)
    return np.arange(2 * count + 1) > count, np.array([coverages, np.full(count, count), count + 1 + coverages])


def exponentiated(logs: Array) -> Array:
    """A hazard ratio too small for a double is as much beyond it as one too large, so both are inf, never 0."""
    return np.exp(logs if extremes(logs)[0] >= _LEAST_LOG else np.where(logs < _LEAST_LOG, np.inf, logs))


def summarize(sums: Sums, coverages: list[float], source: Source) -> Summaries:
    work.spend(work.Cost.ROW * sums.size * len(coverages))
    quantiles, errors = (sums.with_errors if isinstance(sums, SampledSums) else sums.quantiles)(central(coverages))
    places, numerical = _places(len(coverages))[1], sums.numerical
    columns = np.zeros((ERROR + 1, sums.size, len(coverages)))
    by_coverage = columns.transpose(0, 2, 1)
    by_coverage[LOWER:MEAN] = by_coverage[LOG_LOWER:LOG_MEAN] = quantiles.T.take(places, axis=0)
    by_coverage[LOG_MEAN], by_coverage[LOG_SD], by_coverage[MEAN] = sums.moments()
    columns[:LOG_LOWER] = exponentiated(columns[:LOG_LOWER])
    columns[P_ABOVE_ONE] = sums.tails(np.zeros((sums.size, 1)))[1]
    if np.count_nonzero(numerical):
        by_coverage[ERROR] = errors.T[places].max(axis=0)
    if source.name == "estimate":  # A confidence interval has no distribution behind it to take a mean of.
        columns[MEAN] = np.nan
    columns += 0.0  # No negative zeros.
    return Summaries(coverages, columns, numerical, source)


def threshold_probabilities(sums: Sums, thresholds: Sequence[float]) -> tuple[Array, Array]:
    """P(hazard ratio ≤ threshold) and P(hazard ratio > threshold), a row per contrast."""
    work.spend(work.Cost.ROW * sums.size * len(thresholds))
    return sums.tails(np.tile(np.log(thresholds), (sums.size, 1)))
