"""A coefficient that a study reported in its own unit, as the term's."""

import math
import re
from contextlib import suppress
from itertools import dropwhile

import numpy as np

from jmprior.analyses.rescaling.change import expressions
from jmprior.analyses.rescaling.knots import with_bases_of
from jmprior.core.contrasts.moves import Converted, Numbers, StatedMove
from jmprior.core.contrasts.quantities import SD, StatedQuantity
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import LinearSpan, Symbols, feature_change, unit_change
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Hinge, Log, Standardize
from jmprior.core.units import DAYS_PER, Conversion

_ADVICE = "Give the study's hazard_ratio for a contrast instead."


def coefficient_factor(
    model: Model, column: int, unit: str | None, time_unit: str | None
) -> tuple[float, list[Converted]]:
    """The term's coefficient over that of the same link on a marker in these units, and the conversion of the marker.

    A study that names a unit reports per that unit, so it does not share a `standardize` that ends the term's link.
    The unit may be the marker's or the coefficient's: umol/L, per umol/L, or for a logged marker per log(umol/L).
    """
    if time_unit is None and unit in (None, model.coefficient_unit(column)):
        return 1.0, []
    try:
        return _factor(model, column, unit, time_unit)
    except Refusal as refusal:
        # This reading comes second, since "per uL" can be a marker's own unit.
        marker_unit = re.sub(r"(?i)^per\s+", "", unit or "")
        if model.columns[column].term.scale.log_base == math.e:
            marker_unit = re.sub(r"(?i)^(?:log|ln) ?\(([^()]+)\)$", r"\1", marker_unit)
        if refusal.code != "incompatible_units" or marker_unit == (unit or ""):
            raise
    return _factor(model, column, marker_unit, time_unit)


def _factor(model: Model, column: int, unit: str | None, time_unit: str | None) -> tuple[float, list[Converted]]:
    field, owner = "unit" if unit else "time_unit", model.columns[column].owner
    term = model.terms[owner]
    if term.basis or term.over_time or term.times:
        message = f"The coefficient of a basis, a product or a function of time has no one unit to convert. {_ADVICE}"
        raise Refusal("not_equivalent", message, field)
    if time_unit and not term.feature.time_power:
        raise Refusal("invalid_request", f"The unit of a {term.feature.name} has no time in it.", "time_unit")
    quantity = StatedQuantity(None, None, None, None, unit, time_unit)
    stated = StatedMove({owner: term}, quantity, Numbers(by=np.ones(1)))
    if stated.unit == SD:
        if stated.time_unit != term.time_unit:
            raise Refusal("invalid_request", "A coefficient per SD has no time unit. Leave it out.", "time_unit")
        with within("unit"):
            return 1 / model.column_sd(column), []
    link = tuple(dropwhile(lambda step: isinstance(step, Standardize), reversed(term.transform)))[::-1]
    their_unit = term.unit if quantity.scale_word else stated.unit or term.unit
    theirs = _in_units(term, their_unit, stated.time_unit)._replace(transform=link)
    marker = unit_change(theirs, term)
    other_units = marker != Conversion(1.0) or theirs.time_unit != term.time_unit
    # An inner center or scale is a number in the term's unit, and the study's own is not known.
    unknown = any(isinstance(step, Standardize) for step in link) and other_units
    if unknown or (change := feature_change(theirs, term, transformed=True)) is None:
        message = f"In another unit, {term.formula} is another model, so no factor converts its coefficient. {_ADVICE}"
        raise Refusal("not_equivalent", message, field)
    if len(model.terms) > 1 and other_units:
        _require_unmixed(model, column, theirs, field)
    converted = Converted(owner, str(theirs.unit), str(term.unit), marker.factor, marker.offset)
    return change.factor, [converted] if marker != Conversion(1.0) else []


def _in_units(term: Term, unit: str | None, time_unit: str | None) -> Term:
    stretch = DAYS_PER[term.time_unit or "day"] / DAYS_PER[time_unit or "day"]
    window = term.window and term.window * stretch
    return term._replace(unit=unit, time_unit=time_unit, lag=term.lag * stretch, window=window)


def _require_unmixed(model: Model, column: int, theirs: Term, field: str) -> None:
    """Another unit can move part of another column into this one: (log m + c)² holds 2c log m."""
    studied, symbols = model.columns[column].term, Symbols()
    ours = LinearSpan(symbols, expressions(symbols, model))
    their_model = Model([_as_in_study(term, studied, theirs) for term in model.terms], model.path, model.causes)
    for place, expression in enumerate(expressions(symbols, their_model)):
        if place == column or all(factor.quantity != studied.quantity for factor in model.factors(place)):
            continue
        if (found := ours.express(expression)) is None:
            reason = f"{model.formula(place)} is another model, and so this coefficient has another meaning"
        elif column in found.weights:
            reason = f"part of the coefficient of {model.formula(place)} moves into this one"
        else:
            continue
        advice = "Write the terms in the study's units, or give the study's hazard_ratio for a contrast."
        raise Refusal("not_equivalent", f"In the study's units, {reason}. {advice}", field)


def _as_in_study(term: Term, studied: Term, theirs: Term) -> Term:
    """The term in the study's units. Its knots, and a level at which its link starts, stay at the same levels."""
    unit = theirs.unit if term.marker == studied.marker and theirs.unit != studied.unit else term.unit
    time_unit = theirs.time_unit if term.time_unit and theirs.time_unit != studied.time_unit else term.time_unit
    own = _in_units(term, unit, time_unit)
    if _starts_at_level(term) and (back := feature_change(term, own)) and math.isfinite(back.offset):
        own = own._replace(transform=(Standardize(-back.offset / back.factor, 1 / back.factor), *term.transform))
    with suppress(Refusal):  # The knots have no counterpart, so the study's model is another in any case.
        own = with_bases_of(term, own, {"basis": None, "over_time": None})
    return own


def _starts_at_level(term: Term) -> bool:
    """Whether the link names a level of the marker, by a center, a knot or a reference, after at most a log."""
    for step in term.transform:
        match step:
            case Standardize(center=0) | Log(reference=1):
                continue
        return isinstance(step, Standardize | Hinge | Log)
    return False
