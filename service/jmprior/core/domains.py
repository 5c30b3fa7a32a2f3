"""Where a term's link is defined, and where its feature lies. All on the modeled scale."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.addresses import address_of
from jmprior.core.arrays import Array
from jmprior.core.chains import Chain, critical_points, evaluate
from jmprior.core.errors import Refusal
from jmprior.core.model import Model
from jmprior.core.readings import Reading, unit_steps
from jmprior.core.terms import Term

Interval = tuple[float, float]
_WORK_PER_STEP = 150


def is_defined(steps: Chain, x: float) -> bool:
    return not np.isnan(evaluate(steps, np.array([x]))[0])


def _inside(lower: float, upper: float) -> float:
    if math.isinf(lower) or math.isinf(upper):
        return (
            lower + 1 + abs(lower) if math.isfinite(lower) else upper - 1 - abs(upper) if math.isfinite(upper) else 0.0
        )
    return (lower + upper) / 2


def possible_edges(steps: Chain) -> set[float]:
    """The inputs at which some step's domain may end."""
    return {x for step, x in critical_points(steps) if step.needs}


def domain(steps: Chain) -> list[Interval]:
    """The intervals on which every step is defined. Ask `is_defined` whether an end belongs to its interval."""
    cuts = sorted(possible_edges(steps))
    work.spend(_WORK_PER_STEP * len(steps) * len(cuts))
    intervals: list[Interval] = []
    for lower, upper in pairwise([-math.inf, *cuts, math.inf]):
        if not is_defined(steps, _inside(lower, upper)):
            continue
        if intervals and intervals[-1][1] == lower and is_defined(steps, lower):
            lower = intervals.pop()[0]
        intervals.append((lower, upper))
    return intervals


def contains(steps: Chain, span: Interval) -> bool:
    """Whether the steps are defined throughout the closed span."""
    within_one = any(lower <= span[0] and span[1] <= upper for lower, upper in domain(steps))
    return within_one and all(is_defined(steps, end) for end in span if math.isfinite(end))


def poles(steps: Chain) -> list[float]:
    """The ends of the domain toward which the link runs off to infinity, as a log does at zero."""
    return sorted(
        {end for interval in domain(steps) for end in interval if math.isfinite(end) and not is_defined(steps, end)}
    )


def as_levels(term: Term, modeled: Array) -> Array:
    """Values on the modeled scale, as users state them."""
    return evaluate(term.off_scale, modeled) if term.level_steps else modeled


class Span(NamedTuple):
    """Where a term's feature lies on the modeled scale, and what said so."""

    lower: float
    upper: float
    source: str
    path: str

    def text(self, term: Term) -> str:
        lower, upper = as_levels(term, np.array([self.lower, self.upper]))
        return f"{self.source} ({lower:.6g} to {upper:.6g} {term.level_unit}".rstrip() + ")"


def stated_spans(model: Model) -> dict[int, Span]:
    """Each term's `range`, or else that of another term which reads the same quantity."""
    spans = {}
    for readers in model.readers.values():
        for owner in readers:
            if (stated := model.terms[owner].range) is None:
                continue
            for index in readers:
                term = model.terms[index]
                levels = stated if index == owner else None if term.range else _range_for(model, owner, index)
                if levels:
                    spans[index] = Span(*on_modeled_scale(term, levels), "the range", f"{model.path}[{owner}].range")
    return spans


def _range_for(model: Model, owner: int, index: int) -> Interval | None:
    """One term's range in another's units, if they convert."""
    try:
        reading = Reading.of_levels(model, address_of(model.terms[owner]))
        _, steps = reading.paths()[reading.readers.index(index)]
    except Refusal:
        return None
    ends = np.array(model.terms[owner].range)
    for step in unit_steps(model.terms[index], steps):
        ends = np.where(np.isinf(ends), ends, step(ends))
    return float(ends[0]), float(ends[1])


def on_modeled_scale(term: Term, levels: Interval) -> Interval:
    """A marker modeled as a log is positive by construction, so a level beyond the scale leaves that side open."""
    ends = np.array(levels)
    for step in term.level_steps:
        if step.needs:
            ends = np.clip(ends, step.critical_inputs[0], step.critical_inputs[1] if step.critical_inputs[1:] else None)
        ends = np.where(np.isinf(ends), ends, step(ends))
    return float(ends[0]), float(ends[1])
