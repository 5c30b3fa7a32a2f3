"""Where a term's transform is defined, on the modeled scale."""

import math
from collections.abc import Sequence
from itertools import pairwise, starmap

import numpy as np

from jmprior.core import work
from jmprior.core.terms.steps import Step, critical_points, evaluate

Interval = tuple[float, float]


def is_defined(steps: Sequence[Step], x: float) -> bool:
    return not np.isnan(evaluate(steps, np.array([x]))[0])


def _inside(lower: float, upper: float) -> float:
    if math.isinf(lower) or math.isinf(upper):
        return (
            lower + 1 + abs(lower) if math.isfinite(lower) else upper - 1 - abs(upper) if math.isfinite(upper) else 0.0
        )
    return (lower + upper) / 2


def possible_edges(steps: Sequence[Step]) -> set[float]:
    """The inputs at which some step's domain may end."""
    return {x for step, x in critical_points(steps) if step.needs}


def domain(steps: Sequence[Step]) -> list[Interval]:
    """The intervals on which every step is defined. Ask `is_defined` whether an end belongs to its interval."""
    cuts = sorted(possible_edges(steps))
    work.spend(work.Cost.DOMAIN_STEP * len(steps) * len(cuts))
    intervals: list[Interval] = []
    for lower, upper in pairwise([-math.inf, *cuts, math.inf]):
        if not is_defined(steps, _inside(lower, upper)):
            continue
        if intervals and intervals[-1][1] == lower and is_defined(steps, lower):
            lower = intervals.pop()[0]
        intervals.append((lower, upper))
    return intervals


def contains(steps: Sequence[Step], span: Interval) -> bool:
    """Whether the steps are defined throughout the closed span."""
    cuts = [span[0], *sorted(x for x in possible_edges(steps) if span[0] < x < span[1]), span[1]]
    work.spend(work.Cost.DOMAIN_STEP * len(steps) * len(cuts))
    points = [*filter(math.isfinite, cuts), *starmap(_inside, pairwise(cuts))]
    return not np.isnan(evaluate(steps, np.array(points))).any()


def poles(steps: Sequence[Step]) -> list[float]:
    """The ends of the domain toward which the link runs off to infinity, as a log does at zero."""
    return sorted(
        {end for interval in domain(steps) for end in interval if math.isfinite(end) and not is_defined(steps, end)}
    )


def image(steps: Sequence[Step], interval: Interval) -> Interval:
    """The least and the greatest value that the steps take on the interval, where they are defined."""
    # Between critical points the steps are monotone. Beside one where they are undefined, they may run off to infinity.
    turns = np.array([x for _, x in critical_points(steps) if interval[0] <= x <= interval[1]])
    beside = np.maximum(1e-14 * np.abs(turns), 1e-300)
    values = evaluate(steps, np.clip(np.concatenate([interval, turns, turns - beside, turns + beside]), *interval))
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
