"""The share of subjects, under a linear mixed model, whose feature leaves a link's domain during follow-up."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.contrasts.trajectories import Polynomial, feature_over_time
from jmprior.core.terms.domains import Interval, domain, is_defined
from jmprior.core.terms.term import FEATURES, Term, in_days


class Population(NamedTuple):
    """Intercept and slope are `mean` + `root` @ (standard normals), on the modeled scale."""

    mean: Array
    root: Array
    follow_up: float
    time_unit: str


def share_outside(term: Term, population: Population) -> float | None:
    """Exact, or None for an area whose domain does not end at zero, or a Stein-Fojo parameter that may leave its own.

    A feature of a straight line is monotone in time. So it stays inside an interval if it starts and ends there, which
    is a rectangle under a bivariate normal.
    """
    intervals = domain(term.link)
    if intervals == [(-math.inf, math.inf)]:
        return 0.0
    if term.feature.kinetic:
        return 0.0 if term.level_steps and intervals == [(0.0, math.inf)] else None
    ends_at_zero = all(end == 0 or math.isinf(end) for interval in intervals for end in interval)
    if term.feature.name == "area":
        if term.lag and not is_defined(term.link, 0.0):
            return 1.0  # Until the lag has passed, everyone's area is zero.
        if term.lag and in_days(term.lag, term.time_unit) >= in_days(population.follow_up, population.time_unit):
            return 0.0
        if not ends_at_zero:
            return None
        term = term._replace(feature=FEATURES["average"])  # It has the area's sign after time 0.
    times = np.array([0.0, population.follow_up])
    if term.feature.name == "change" and ends_at_zero and not term.lag:
        times[0] = times[1]  # Zero for everyone at time 0 itself, and of one sign from then on.
    # Features are linear in the intercept and the slope, so each one's weight is its own line's feature.
    weights = np.array([feature_over_time(term, Polynomial(line), times, population.time_unit) for line in np.eye(2)]).T
    mean = np.zeros(2) if term.feature.name.startswith("random_") else weights @ population.mean
    root = weights @ population.root
    sd = np.hypot.reduce(root, axis=1)
    correlation = float(np.clip((root[0] / sd[0]) @ (root[1] / sd[1]), -1, 1)) if sd.all() else 0.0

    scores = [[_scores(term, interval, mean[end], sd[end]) for end in range(2)] for interval in intervals]
    outside = 1 - sum(_rectangle(first, last, correlation) for first, last in scores)
    if len(intervals) == 1:
        # The two ends' own tails bound the answer, and keep its size right when it is below rounding.
        each = [special.ndtr(lower) + special.ndtr(-upper) for lower, upper in scores[0]]
        outside = min(max(outside, *each), sum(each))
    return float(min(max(outside, 0.0), 1.0))


def _scores(term: Term, interval: Interval, mean: float, sd: float) -> Interval:
    if sd > 0:
        return (interval[0] - mean) / sd, (interval[1] - mean) / sd
    inside = interval[0] <= mean <= interval[1] and is_defined(term.link, mean)
    return (-math.inf, math.inf) if inside else (math.inf, math.inf)


def _rectangle(first: Interval, second: Interval, correlation: float) -> float:
    return sum(
        (-1) ** (i + j) * _bivariate_cdf(h, k, correlation) for i, h in enumerate(first) for j, k in enumerate(second)
    )


def _bivariate_cdf(h: float, k: float, correlation: float) -> float:
    """By Owen's T function (Owen, 1956)."""
    below_h, below_k = float(special.ndtr(h)), float(special.ndtr(k))
    if math.isinf(h) or math.isinf(k) or correlation > 1 - 1e-15:
        return min(below_h, below_k)
    if correlation < -1 + 1e-15:
        return max(below_h + below_k - 1, 0.0)
    h, k = h or 1e-150, k or 1e-150  # The formula divides by both, and is continuous in them.
    spread = math.sqrt((1 - correlation) * (1 + correlation))
    owens = special.owens_t(h, (k / h - correlation) / spread) + special.owens_t(k, (h / k - correlation) / spread)
    return (below_h + below_k) / 2 - float(owens) - (0.5 if (h < 0) != (k < 0) else 0.0)
