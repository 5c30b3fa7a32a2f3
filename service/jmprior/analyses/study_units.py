"""A coefficient that a study reported in its own unit, as the term's."""

import math
import re
from itertools import dropwhile

import numpy as np

from jmprior.core.contrasts.moves import Converted, Numbers, StatedMove
from jmprior.core.contrasts.quantities import SD, StatedQuantity
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import feature_change, unit_change
from jmprior.core.terms.transforms import Standardize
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
    stretch = DAYS_PER[term.time_unit or "day"] / DAYS_PER[stated.time_unit or "day"]
    theirs = term._replace(
        unit=term.unit if quantity.scale_word else stated.unit or term.unit,
        time_unit=stated.time_unit,
        lag=term.lag * stretch,
        window=term.window and term.window * stretch,
        transform=link,
    )
    marker = unit_change(theirs, term)
    # An inner center or scale is a number in the term's unit, and the study's own is not known.
    unknown = any(isinstance(step, Standardize) for step in link) and (marker != Conversion(1.0) or stretch != 1)
    if unknown or (change := feature_change(theirs, term, transformed=True)) is None:
        message = f"In another unit, {term.formula} is another model, so no factor converts its coefficient. {_ADVICE}"
        raise Refusal("not_equivalent", message, field)
    converted = Converted(owner, str(theirs.unit), str(term.unit), marker.factor, marker.offset)
    return change.factor, [converted] if marker != Conversion(1.0) else []
