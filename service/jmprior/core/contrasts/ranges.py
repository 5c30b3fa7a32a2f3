"""Where each term's feature lies, on the modeled scale."""

from typing import NamedTuple

import numpy as np

from jmprior.core.contrasts.moves import StatedMove, unit_steps
from jmprior.core.contrasts.quantities import quantity_of
from jmprior.core.errors import Refusal
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term


class ModeledRange(NamedTuple):
    """`path` is the field that gives it: a term's `range`, or the fitted `values`."""

    lower: float
    upper: float
    path: str
    # Its ends are subjects' values that an answer must not show.
    private: bool = False

    @property
    def stated(self) -> bool:
        return self.path.endswith("range")

    def text(self, term: Term) -> str:
        source = "the range" if self.stated else "the span of the values"
        lower, upper = term.as_levels(self[:2])
        return source if self.private else f"{source} ({lower:.6g} to {upper:.6g} {term.level_unit}".rstrip() + ")"


def stated_ranges(model: Model) -> dict[int, ModeledRange]:
    """Each term's `range`, or else that of another term which reads the same quantity."""
    ranges = {}
    for readers in model.readers.values():
        for owner in readers:
            if (stated := model.terms[owner].range) is None:
                continue
            for index in readers:
                term = model.terms[index]
                levels = stated if index == owner else None if term.range else _range_for(model, owner, index)
                if levels:
                    ranges[index] = ModeledRange(*_on_modeled_scale(term, levels), f"{model.path}[{owner}].range")
    return ranges


def _range_for(model: Model, owner: int, index: int) -> Interval | None:
    """One term's range in another's units, if they convert."""
    try:
        stated = StatedMove.of(model, quantity_of(model.terms[owner]))
        _, steps = stated.onto_scales()[stated.readers.index(index)]
    except Refusal:
        return None
    ends = np.array(model.terms[owner].range)
    for step in unit_steps(model.terms[index], steps):
        ends = np.where(np.isinf(ends), ends, step(ends))
    return float(ends[0]), float(ends[1])


def _on_modeled_scale(term: Term, levels: Interval) -> Interval:
    """A marker modeled as a log is positive by construction, so a level beyond the scale leaves that side open."""
    ends = np.array(levels)
    for step in term.level_steps:
        if step.needs:
            ends = np.clip(ends, step.critical_inputs[0], step.critical_inputs[1] if step.critical_inputs[1:] else None)
        ends = np.where(np.isinf(ends), ends, step(ends))
    return float(ends[0]), float(ends[1])
