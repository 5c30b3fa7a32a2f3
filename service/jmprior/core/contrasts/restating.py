"""The same move, stated so that another description of the marker can read it."""

import numpy as np

from jmprior.core.contrasts.moves import Numbers, StatedMove, takes_growth_ratio
from jmprior.core.contrasts.quantities import MODELED, StatedQuantity
from jmprior.core.errors import Refusal
from jmprior.core.terms.relations import feature_change
from jmprior.core.terms.steps import Move, carry, evaluate
from jmprior.core.terms.term import Term
from jmprior.core.units import DAYS_PER


def restated(stated: StatedMove, reader: Term, from_any_start: bool = False) -> tuple[StatedQuantity, Numbers]:
    """The rows for `reader`, a term of another model that reads the same quantity.

    "sd" and "modeled" belong to the old terms, so they are replaced: by natural levels or a ratio where those exist,
    and else by the reader's own modeled scale. `from_any_start` says that the result is known not to depend on the
    starting level, so that one may be made up.
    """

    def naming(unit: str | None, time_unit: str | None) -> StatedQuantity:
        time_unit = time_unit or reader.time_unit
        lag, window = (days and days / DAYS_PER[time_unit or "day"] for days in reader.quantity[2:])
        return StatedQuantity(reader.marker, reader.feature.name, lag, window, unit, time_unit)

    def in_levels(unit: str | None, time_unit: str | None, numbers: Numbers) -> tuple[StatedQuantity, Numbers]:
        """A logged covariate without a unit can be given levels only on its modeled scale."""
        if reader.covariate and reader.scale.onto and unit is reader.unit is None and numbers.ratio is None:
            start, end, *_ = numbers.move()
            if start is not None and end is not None:
                start, end = (evaluate(reader.onto_scale, each) for each in (start, end))
                if np.isnan(end - start).any():
                    message = f"A level lies where {reader.response} is undefined."
                    raise Refusal("outside_domain", message)
                return naming(MODELED, time_unit), Numbers(start, end)
        return naming(unit, time_unit), numbers

    if not stated.quantity.scale_word:
        growth = stated.numbers.ratio is not None and not stated.natural
        return in_levels(stated.quantity.unit if growth else stated.unit, stated.time_unit, stated.numbers)
    place = next((place for place, term in enumerate(stated.terms) if term.reference_sd is not None), 0)
    (move, steps), term = stated.onto_scales()[place], stated.terms[place]
    modeled = carry(steps, move)
    assert modeled.delta is not None
    has_levels = term.feature.natural or term.covariate or term.feature.kinetic
    if has_levels or not term.scale.onto:
        back = term.off_scale if has_levels else ()
        natural = carry(back, modeled)
        if natural.delta is None and natural.log_ratio is None and from_any_start:
            start = np.maximum(-modeled.delta, 0.0)
            natural = carry(back, Move(start, start + modeled.delta, modeled.delta))
        if natural.delta is not None or natural.log_ratio is not None:
            return in_levels(None if term.feature.kinetic else term.unit, term.time_unit, Numbers.of(natural))
    change = feature_change(term, reader)
    if change is None or (modeled.start is not None and np.isnan(change.offset)):
        if takes_growth_ratio(term) and modeled.start is None:
            return naming(None, term.time_unit), Numbers.of(carry(term.off_scale, modeled))
        advice = "Use levels or a ratio." if has_levels else "Give both sets of terms one unit and one modeled_as."
        message = f"A move is in {term.modeled_unit}, which the other terms do not share. {advice}"
        raise Refusal("ambiguous_unit", message)
    start_there = None if modeled.start is None else (modeled.start - change.offset) / change.factor
    return naming(MODELED, reader.time_unit), Numbers(start_there, by=modeled.delta / change.factor)
