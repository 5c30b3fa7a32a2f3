"""Which quantity a row names, and so which terms read it."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term, in_days
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import listed, suggestion

SD, MODELED = "sd", "modeled"


class StatedQuantity(NamedTuple):
    """The fields of a row that name a quantity and its units. Any of them may be left out."""

    marker: str | None = None
    feature: str | None = None
    lag: float | None = None
    window: float | None = None
    unit: str | None = None
    time_unit: str | None = None

    @property
    def scale_word(self) -> str | None:
        """`sd` or `modeled`, where the unit is one of those two."""
        return word if self.unit and (word := self.unit.lower()) in (SD, MODELED) else None


def quantity_of(term: Term) -> StatedQuantity:
    """The term's quantity, in the units in which its `range` is stated."""
    unit = term.row_unit or (MODELED if term.scale.onto else None)
    if term.covariate and term.scale.onto:
        unit = term.unit or ""  # Any stated unit, even an empty one, says that the numbers are natural levels.
    return StatedQuantity(term.marker, term.feature.name, term.lag, term.window, unit, term.time_unit)


def with_defaults_of(term: Term, model: Model, stated: StatedQuantity) -> StatedQuantity:
    """The quantity and its units spelled out, with what is left out taken from this term."""
    time_unit = stated.time_unit or term.time_unit
    per_unit = DAYS_PER[term.time_unit] / DAYS_PER[time_unit] if term.time_unit and time_unit else 1.0
    own = StatedQuantity(
        term.marker,
        term.feature.name,
        term.lag * per_unit if any(other.lag for other in model.terms) else None,
        term.window and term.window * per_unit,
        term.row_unit,
        time_unit,
    )
    return StatedQuantity._make(default if value is None else value for value, default in zip(stated, own, strict=True))


def marker_named(model: Model, marker: str) -> str:
    markers = {term.marker.casefold(): term.marker for term in model.terms}
    if marker.casefold() not in markers:
        message = f"No term reads a marker named {marker!r}. {suggestion(marker, markers.values())}"
        raise Refusal("invalid_request", message, "marker")
    return markers[marker.casefold()]


def terms_of_marker(model: Model, marker: str | None) -> list[int]:
    markers = list(dict.fromkeys(term.marker for term in model.terms))
    if marker is None and len(markers) > 1:
        raise Refusal("invalid_request", f"Give marker, since this could mean any of: {listed(markers)}.", "marker")
    name = markers[0] if marker is None else marker_named(model, marker)
    return [index for index, term in enumerate(model.terms) if term.marker == name]


def readers_of(model: Model, stated: StatedQuantity) -> list[int]:
    """The terms that read the one quantity that `stated` names."""
    choices = model.readers
    if stated.marker is not None:
        marker = marker_named(model, stated.marker).casefold()
        choices = {quantity: terms for quantity, terms in choices.items() if quantity.marker == marker}
    for field, wanted in (("feature", stated.feature), ("lag", stated.lag), ("window", stated.window)):
        if wanted is None:
            continue
        matching = {
            quantity: terms
            for quantity, terms in choices.items()
            if any(getattr(quantity, field) == _in_key_form(wanted, stated, model.terms[term]) for term in terms)
        }
        if not matching:
            message = f"No term has this {field}. The terms read: {_described(model, list(choices.values()))}."
            raise Refusal("invalid_request", message, field)
        choices = matching
    if len(choices) > 1:
        # Leaving the window out is the only way to name a quantity that has none.
        if len({quantity[:3] for quantity in choices}) == 1 and stated.window is None:
            choices = {quantity: terms for quantity, terms in choices.items() if quantity.window is None} or choices
        for place, field in enumerate(("marker", "feature", "lag", "window")):
            if len({quantity[place] for quantity in choices}) > 1:
                fix = "time_unit" if getattr(stated, field) is not None else field
                message = f"Give {fix}, since this could mean any of: {_described(model, list(choices.values()))}."
                raise Refusal("invalid_request", message, fix)
    return next(iter(choices.values()))


def _in_key_form(wanted: str | float, stated: StatedQuantity, term: Term) -> str | float:
    return wanted if isinstance(wanted, str) else in_days(wanted, stated.time_unit or term.time_unit or "day")


def _described(model: Model, readers: Sequence[Sequence[int]]) -> str:
    terms = [model.terms[indices[0]] for indices in readers]
    return listed(
        term.read(term.marker) if term.lag or term.feature.name != "value" else f"value({term.marker})"
        for term in terms
    )
