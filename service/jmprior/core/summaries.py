"""The figures that describe each contrast's hazard ratio."""

from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.distributions.solver import Probabilities
from jmprior.core.distributions.sums import WeightedSums

# The places of the figures in `Summaries.columns`.
LOWER, MEDIAN, UPPER, MEAN, LOG_LOWER, LOG_MEDIAN, LOG_UPPER, LOG_MEAN, LOG_SD, P_ABOVE_ONE, ERROR = range(11)
# The log of the largest double, and of the least that keeps its digits.
_LOG_RANGE = (-708.39, 709.78)
_WORK_PER_ROW = 40


class Summaries(NamedTuple):
    """`columns[figure, contrast, level]`: nan where a figure does not exist, and inf where it is beyond a double."""

    levels: list[float]
    columns: Array
    numerical: Mask


def central(levels: list[float]) -> Probabilities:
    """The lower ends, then the median, then the upper ends."""
    tails = [(1 - level) / 2 for level in levels]
    return Probabilities(np.array([*tails, 0.5, *tails]), np.array([False] * (len(tails) + 1) + [True] * len(tails)))


def exponentiated(logs: Array) -> Array:
    """A hazard ratio too small for a double is as much beyond it as one too large, so both are inf, never 0."""
    return np.exp(np.where(logs < _LOG_RANGE[0], np.inf, logs))


def summarize(sums: WeightedSums, levels: list[float]) -> Summaries:
    count = len(levels)
    work.spend(_WORK_PER_ROW * sums.size * count)
    quantiles, errors = sums.quantiles(central(levels))
    mean, sd, log_mgf = sums.moments()
    columns = np.empty((ERROR + 1, sums.size, count))
    columns[LOWER], columns[MEDIAN], columns[UPPER] = (
        quantiles[:, :count],
        quantiles[:, count, None],
        quantiles[:, count + 1 :],
    )
    columns[MEAN], columns[LOG_MEAN], columns[LOG_SD] = log_mgf[:, None], mean[:, None], sd[:, None]
    columns[LOG_LOWER : LOG_UPPER + 1] = columns[:MEAN]
    columns[: MEAN + 1] = exponentiated(columns[: MEAN + 1])
    columns[P_ABOVE_ONE] = sums.tails(np.zeros((sums.size, 1)))[1]
    columns[ERROR] = np.maximum(np.maximum(errors[:, :count], errors[:, count + 1 :]), errors[:, count, None])
    columns += 0.0  # No negative zeros.
    return Summaries(levels, columns, sums.numerical)


def threshold_probabilities(sums: WeightedSums, thresholds: list[float]) -> tuple[Array, Array]:
    """P(hazard ratio ≤ threshold) and P(hazard ratio > threshold), a row per contrast."""
    work.spend(_WORK_PER_ROW * sums.size * len(thresholds))
    return sums.tails(np.tile(np.log(thresholds), (sums.size, 1)))
