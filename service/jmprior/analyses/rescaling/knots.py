"""A basis's knots, converted to a new term's unit and scale."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from jmprior.analyses.rescaling.check import converted_feature
from jmprior.core.arrays import significant
from jmprior.core.errors import Refusal
from jmprior.core.terms.algebra import RTOL
from jmprior.core.terms.bases import KINDS, Basis
from jmprior.core.terms.relations import feature_change
from jmprior.core.terms.steps import evaluate, inputs_giving
from jmprior.core.terms.term import Term
from jmprior.core.units import DAYS_PER


def with_bases_of(old: Term, new: Term, kinds: Mapping[str, str | None]) -> Term:
    """The new term with the old one's knots, converted, for each of `basis` and `over_time` in `kinds`.

    The kind stays as it was, unless `kinds` names another.
    """
    for field, kind in kinds.items():
        if kind and (own := getattr(old, field)) and own.stepped != KINDS[kind].stepped:
            raise Refusal("not_equivalent", "Steps and a curve without jumps are different models.", f"{field}.kind")
    if "basis" in kinds and old.basis:
        change = feature_change(old, new, transformed=True) if old.quantity == new.quantity else None
        if change is None or not change.factor > 0 or math.isnan(change.offset):
            raise _not_linear(old, new)
        new = new._replace(basis=old.basis.moved(1 / change.factor, -change.offset / change.factor, kinds["basis"]))
    if "over_time" in kinds and old.over_time:
        new = new._replace(time_unit=new.time_unit or old.time_unit)
        factor = DAYS_PER[old.time_unit or "day"] / DAYS_PER[new.time_unit or "day"]
        new = new._replace(over_time=old.over_time.moved(factor, 0.0, kinds["over_time"]))
    return new


def _not_linear(old: Term, new: Term) -> Refusal:
    message = "This is no rising linear function of what the old basis takes"
    if old.basis and old.basis.stepped and old.quantity == new.quantity:
        return Refusal(
            "not_expressible",
            f"{message}, and only then are steps converted. Steps that start at the same levels of the marker, in the "
            "same order, keep their priors as they are.",
        )
    return Refusal("not_equivalent", f"{message}, so its knots have no counterpart.")


def has_bases_of(old: Term, new: Term, same_kind: bool = False) -> bool:
    """Whether the new term's bases are the old one's, converted, or unless `same_kind` span the same curves."""
    try:
        converted = with_bases_of(old, new, {"basis": None, "over_time": None})
    except Refusal:
        return False
    pairs = ((old.basis and converted.basis, new.basis), (old.over_time and converted.over_time, new.over_time))
    return all(_span_alike(a, b, same_kind) if a and b else a == b for a, b in pairs)


def kinds_agree(a: Basis, b: Basis, same_kind: bool = False) -> bool:
    return (a.name, a.degree) == (b.name, b.degree) or (a.natural and b.natural and not same_kind)


def _span_alike(a: Basis, b: Basis, same_kind: bool) -> bool:
    if not kinds_agree(a, b, same_kind) or len(a.breaks) != len(b.breaks):
        return False
    return np.allclose(a.breaks, b.breaks, 0.0, RTOL * max(map(abs, a.breaks), default=0.0))


def with_steps_reached(old: Term, new: Term) -> Term:
    """To the algebra, numbers that agree in 11 digits are one. But a level at the old knot must reach the new one.

    So where a knot or a center was typed with too few digits, the knot gives way to the old one's own conversion.
    """
    if old.basis and (basis := new.basis_as_reached) and basis.stepped:
        new = new._replace(basis=_lowered(basis, [_converted_knot(old, new, knot) for knot in old.basis.knots]))
    if new.over_time and new.over_time.stepped and (exact := with_bases_of(old, new, {"over_time": None}).over_time):
        new = new._replace(over_time=_lowered(new.over_time, exact.knots))
    return new


def _converted_knot(old: Term, new: Term, knot: float) -> float:
    levels = np.array(inputs_giving(old.level_steps + old.transform, knot))
    # The knot was rounded, and the level that it stands for most likely has few digits.
    short = np.array([significant(level, 10) for level in levels.tolist()])
    levels = np.where(np.abs(short - levels) <= 1e-13 * np.abs(levels), short, levels)
    return float(evaluate(new.transform, converted_feature(old, new, levels)).min(initial=np.inf))


def _lowered(steps: Basis, exact: Sequence[float]) -> Basis:
    """Half of a knot's margin is left for the rounding of the level."""
    rows = zip(steps.knots, steps.margins.tolist(), exact, strict=True)
    return Basis(
        steps.name, tuple(significant(own, 15) if own < knot - margin / 2 else knot for knot, margin, own in rows)
    )
