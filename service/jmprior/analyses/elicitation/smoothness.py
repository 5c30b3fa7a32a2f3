"""A prior on a basis's coefficients from two clinical statements: a linear trend, and how far the curve may stray.

The curve is f(x) = β x + g(x). The line is the one through the curve's two outer knots, so g is zero at both. β is
normal, and is set by the belief about the trend. g is independent of it, with a density proportional to
exp(−λ ∫ g″² / 2), which is the prior of a smoothing spline, and λ gives g the stated spread where that is greatest.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from jmprior.analyses.elicitation.beliefs import Belief
from jmprior.analyses.elicitation.studies import normal_quantile
from jmprior.core.arrays import Array, significant
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.contrasts.moves import Row
from jmprior.core.contrasts.quantities import with_defaults_of
from jmprior.core.contrasts.table import RowGroup, read_contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.model import Model
from jmprior.core.wording import number


class SmoothTerm(NamedTuple):
    term: int
    path: str
    # The row that the statements are about, the interval of its trend's log hazard ratio, and the log of the departure.
    row: Row
    trend: Interval
    departure: float
    coverage: float


class SmoothPrior(NamedTuple):
    joint: Elliptical
    # The two statements as contrasts of the term's own columns, each with a label and an interval.
    contrasts: list[tuple[str, Array, Interval]]

    def beliefs(self, first: int, stated: SmoothTerm) -> list[Belief]:
        each = enumerate(self.contrasts, start=first)
        return [one for row, (_, _, ends) in each for one in Belief.interval(row, *ends, stated.coverage, stated.path)]


def smooth_prior(model: Model, stated: SmoothTerm) -> SmoothPrior:
    term, name = model.terms[stated.term], model.names[stated.term]
    basis = term.basis or term.over_time
    if basis is None or not basis.breaks or term.times or (term.basis and term.over_time):
        message = "This needs a term with one basis, in basis or in over_time, that is no interaction."
        raise Refusal("invalid_request", message, "term")
    if len(basis.columns) < 2:
        raise Refusal(
            "invalid_request", "This basis has one column, so it cannot depart from a line. State a belief.", "term"
        )
    with within("contrast"):
        difference = _straight_difference(model, stated)
    ends = basis.ends
    at_ends = basis.matrix(np.array(ends))
    chord = (at_ends[1] - at_ends[0]) / (ends[1] - ends[0])
    x, departures = basis.departures()
    # Over time, the trend is the change in the row's log hazard ratio from the first knot to the last.
    trend = chord * difference * (1.0 if term.basis else ends[1] - ends[0])
    departures = departures * (1.0 if term.basis else difference)

    # `line` has the coefficients that give the line. `bends` spans those of the curves g, among which only g = 0 has
    # no roughness, so that the roughness can be inverted.
    rises = basis.matrix(x) - at_ends[0]
    size = np.abs(rises).max(axis=0)
    line = np.linalg.lstsq(rises / size, x - ends[0])[0] / size
    bends = linalg.null_space((chord / size)[None]) / size[:, None]
    root = bends @ np.linalg.inv(np.linalg.qr(basis.roughness() @ bends, mode="r"))
    spreads = np.hypot.reduce(departures @ root, axis=1)
    # Of several equally wide, as by symmetry, the first is shown.
    widest = int((spreads >= spreads.max() * (1 - 1e-9)).argmax())
    at = number(significant(x.item(widest), 4))

    z, (lower, upper) = normal_quantile(stated.coverage), stated.trend
    line = line / (trend @ line)
    root = np.column_stack([line * (upper - lower) / 2, root * stated.departure / spreads[widest]]) / z
    contrasts = [
        (f"{name}: straight-line trend", trend, stated.trend),
        (f"{name}: departure at {at}", departures[widest], (-stated.departure, stated.departure)),
    ]
    return SmoothPrior(Elliptical(math.inf, line * (lower + upper) / 2, root), contrasts)


def _straight_difference(model: Model, stated: SmoothTerm) -> float:
    """The row's change in the term's transformed feature, before any basis."""
    term = model.terms[stated.term]._replace(basis=None, over_time=None, cause=None)
    plain = Model([term])
    group = RowGroup(np.arange(1), with_defaults_of(term, plain, stated.row.quantity), stated.row.numbers)
    if stated.row.time is not None:
        raise Refusal("invalid_request", "The statements hold over all times, so this takes none.", "time")
    if not (difference := read_contrasts(plain, [group], None, lambda _, field: field).differences.item()):
        raise Refusal("zero_contrast", "This row does not change the term.")
    return difference
