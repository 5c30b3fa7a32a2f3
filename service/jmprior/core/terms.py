"""A term is one summand of the log hazard: coefficient × transform(feature(modeled_as(marker)))."""

import math
from collections.abc import Sequence
from copy import copy
from functools import reduce
from operator import truediv
from typing import NamedTuple

from jmprior.core.arrays import Array, without_residue
from jmprior.core.errors import Refusal, within
from jmprior.core.transforms import Exp, Expit, Log, Logit, Sqrt, Square, Standardize, Step
from jmprior.core.units import DAYS_PER, Conversion, Substance, convert
from jmprior.core.wording import listed, number, suggestion


class Feature(NamedTuple):
    name: str
    description: str
    # Its unit is the modeled marker's, times the time unit to this power.
    time_power: int = 0
    # Contrasts state it as a level of the marker, in the marker's natural unit.
    natural: bool = False
    # A constant added to the marker is added to it too.
    keeps_offset: bool = False
    lagged: bool = True
    windowed: bool = False


FEATURES = {
    feature.name: feature
    for feature in [
        Feature("value", "The current value.", natural=True, keeps_offset=True),
        Feature("slope", "The first derivative in time.", time_power=-1),
        Feature("acceleration", "The second derivative in time.", time_power=-2),
        Feature("area", "The integral over time, not divided by its length.", time_power=1, windowed=True),
        Feature("average", "The running mean.", natural=True, keeps_offset=True, windowed=True),
        Feature("change", "The value now minus the value earlier.", windowed=True),
        Feature("random_intercept", "The subject's deviation from the mean intercept.", lagged=False),
        Feature("random_slope", "The subject's deviation from the mean slope.", time_power=-1, lagged=False),
        Feature("covariate", "A covariate of the event model.", keeps_offset=True, lagged=False),
    ]
}


class Scale(NamedTuple):
    """A scale on which a longitudinal model is fitted: the steps onto it, and the steps back."""

    name: str
    onto: tuple[Step, ...]
    back: tuple[Step, ...]
    log_base: float | None = None


def _log_scale(name: str, base: float) -> Scale:
    to_natural_log = () if base == math.e else (Standardize(0.0, 1 / math.log(base)),)
    return Scale(name, (Log(base=base),), (*to_natural_log, Exp()), base)


SCALES = {
    scale.name: scale
    for scale in [
        Scale("identity", (), ()),
        _log_scale("log", math.e),
        _log_scale("log2", 2.0),
        _log_scale("log10", 10.0),
        Scale("sqrt", (Sqrt(),), (Square(),)),
        Scale("logit", (Logit(),), (Expit(),)),
    ]
}


class Quantity(NamedTuple):
    """What a contrast row moves. Lag and window are in days, so that terms in different time units can share one."""

    marker: str
    feature: str
    lag: float
    window: float | None


def in_days(duration: float, time_unit: str | None) -> float:
    # Rounded, so that twelve months and a year are one key.
    return float(f"{duration * DAYS_PER[time_unit]:.12g}") if duration and time_unit else 0.0


class Term(NamedTuple):
    marker: str
    unit: str | None
    substance: Substance
    feature: Feature = FEATURES["value"]
    scale: Scale = SCALES["identity"]
    shift: float = 0.0
    time_unit: str | None = None
    lag: float = 0.0
    window: float | None = None
    transform: tuple[Step, ...] = ()
    times: str | None = None
    reference_sd: float | None = None
    range: tuple[float, float] | None = None
    name: str | None = None

    def check(self) -> None:
        feature = self.feature
        if self.unit is None and feature.name != "covariate":
            raise Refusal("invalid_request", "A marker's coefficient needs the marker's unit, such as mg/dL.", "unit")
        if self.scale.name == "logit" and self.unit == "%":
            message = 'A logit takes a fraction: say "unit": "fraction". Contrast rows can still be in %.'
            raise Refusal("ambiguous_unit", message, "unit")
        if self.lag and not feature.lagged:
            raise Refusal("invalid_request", f"A {feature.name} does not vary in time, so it takes no lag.", "lag")
        if self.window is not None and not feature.windowed:
            raise Refusal("invalid_request", "Only area, average and change look back over a window.", "window")
        if self.time_unit is None and (feature.time_power or self.lag or self.window):
            what = feature.name if feature.time_power else "lag" if self.lag else "window"
            raise Refusal("invalid_request", f"This term's {what} needs a time_unit, such as year or day.", "time_unit")

    @property
    def quantity(self) -> Quantity:
        window = None if self.window is None else in_days(self.window, self.time_unit)
        return Quantity(self.marker, self.feature.name, in_days(self.lag, self.time_unit), window)

    @property
    def modeled_scale(self) -> tuple[str, float, str | None]:
        """Terms that agree in this can read the same numbers from a longitudinal fit."""
        return self.scale.name, self.shift, self.unit

    @property
    def onto_scale(self) -> tuple[Step, ...]:
        """From the marker's natural level to the modeled scale."""
        return (Standardize(-self.shift, 1.0), *self.scale.onto) if self.shift else self.scale.onto

    @property
    def off_scale(self) -> tuple[Step, ...]:
        return (*self.scale.back, Standardize(self.shift, 1.0)) if self.shift else self.scale.back

    @property
    def level_steps(self) -> tuple[Step, ...]:
        """From a level as users state it (`from`, `to`, `range`) to the feature on the modeled scale."""
        if self.feature.natural or (self.feature.keeps_offset and not self.scale.onto):
            return self.onto_scale
        return ()

    @property
    def steps(self) -> tuple[Step, ...]:
        """From a level as users state it to the number that the coefficient multiplies."""
        return self.level_steps + self.transform

    @property
    def modeled_unit(self) -> str:
        unit = self.unit or "unit"
        for step in self.scale.onto:
            unit = step.unit(unit).removeprefix("unit of ")
        return unit

    @property
    def feature_unit(self) -> str:
        """The unit of the feature on the modeled scale."""
        return self.with_time(self.modeled_unit, self.time_unit)

    @property
    def level_unit(self) -> str:
        return self.unit or "" if self.feature.natural or self.unit is None else self.feature_unit

    def with_time(self, unit: str, time_unit: str | None) -> str:
        power = self.feature.time_power
        if not power:
            return unit
        return f"{unit} × {time_unit}" if power > 0 else f"{unit} per {time_unit}{'^2' if power == -2 else ''}"

    def read(self, argument: str) -> str:
        """The feature of `argument` as a formula, such as `area(x, window 2 year)`."""
        if self.feature.name in ("value", "covariate") and not self.lag:
            return argument
        spans = [("lag", self.lag), ("window", self.window)]
        details = "".join(f", {word} {number(span)} {self.time_unit}" for word, span in spans if span)
        return f"{self.feature.name}({argument}{details})"

    @property
    def formula(self) -> str:
        text = self.marker
        for step in self.onto_scale:
            text = step.formula(text)
        text = self.read(text)
        for step in self.transform:
            text = step.formula(text)
        return text

    @property
    def term_unit(self) -> str:
        unit = self.feature_unit
        for step in self.transform:
            unit = step.unit(unit)
        return f"({unit})" if self.feature.time_power and unit[0] != "(" else unit

    @property
    def default_name(self) -> str:
        parts = [self.marker]
        if self.feature.name not in ("value", "covariate"):
            parts.append(self.feature.name)
        parts += [f"{word}{span:g}" for word, span in (("lag", self.lag), ("window", self.window)) if span]
        parts += [step.kind for step in self.transform if not isinstance(step, Standardize)]
        return "_".join([*parts, "x", self.times] if self.times else parts)


def _spelled_alike(terms: Sequence[Term]) -> list[Term]:
    """The terms, with each marker's unit spelled as it first was, so that mg/dl and mg/dL are not two units."""
    spellings: dict[str, list[str]] = {}
    alike = []
    for term in terms:
        known = spellings.setdefault(term.marker, [])
        unit = term.unit and next((other for other in known if _is_same(other, term.unit, term.substance)), term.unit)
        if unit and unit not in known:
            known.append(unit)
        alike.append(term if unit == term.unit else term._replace(unit=unit))
    return alike


def _is_same(unit: str, other: str, substance: Substance) -> bool:
    try:
        return convert(unit, other, substance) == Conversion(1.0)
    except Refusal:
        return False


class Model:
    """Terms that have been checked against each other, and named. `path` is where the request holds them."""

    def __init__(self, terms: Sequence[Term], path: str = "terms") -> None:
        self.terms, self.path = _spelled_alike(terms) if len(terms) > 1 else terms, path
        self.readers: dict[Quantity, list[int]] = {}
        spellings: dict[str, str] = {}
        for index, term in enumerate(terms):
            with within(f"{path}[{index}]"):
                term.check()
                if (first := spellings.setdefault(term.marker.casefold(), term.marker)) != term.marker:
                    message = f"{term.marker!r} and {first!r} differ only in case. Spell one marker one way."
                    raise Refusal("invalid_request", message, "marker")
            self.readers.setdefault(term.quantity, []).append(index)
        self.names = self._names()
        # For each interaction, the term whose transformed feature multiplies it.
        self.partners = {index: self._partner(index, term.times) for index, term in enumerate(terms) if term.times}

    def _names(self) -> list[str]:
        taken = [term.name for term in self.terms]
        for index, term in enumerate(self.terms):
            if term.name is None:
                name = stem = term.default_name
                repeat = 1
                while name in taken:
                    repeat += 1
                    name = f"{stem}_{repeat}"
                taken[index] = name
            elif taken.index(term.name) != index:
                message = f"Another term is named {term.name!r} too. Names must be unique."
                raise Refusal("invalid_request", message, f"{self.path}[{index}].name")
        return taken  # type: ignore[return-value]

    def main_effects(self) -> "Model":
        """The model with no term multiplied by another. Callers must leave out the terms that have `times`."""
        model = copy(self)
        model.partners = {}
        return model

    def named(self, name: str | None) -> int:
        """The term of this name, which may be left out where there is only one."""
        if name is None:
            if len(self.names) > 1:
                raise Refusal("invalid_request", f"Say which term is meant: {listed(self.names)}.")
            return 0
        if name not in self.names:
            raise Refusal("invalid_request", f"No term is named {name!r}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def _partner(self, index: int, name: str) -> int:
        with within(f"{self.path}[{index}].times"):
            partner = self.named(name)
            if self.terms[partner].times:
                raise Refusal("invalid_request", f"{name!r} is itself an interaction. Name a term that has no times.")
        return partner

    def formula(self, index: int) -> str:
        own = self.terms[index].formula
        if index not in self.partners:
            return own
        return " × ".join(
            f"({text})" if " " in text else text for text in (own, self.terms[self.partners[index]].formula)
        )

    def coefficient_unit(self, index: int) -> str:
        own = self.terms[index].term_unit
        return f"per {own} × {self.terms[self.partners[index]].term_unit}" if index in self.partners else f"per {own}"

    def term_sd(self, index: int) -> float:
        """The SD of what the coefficient multiplies, where `reference_sd` determines it."""
        term = self.terms[index]
        scales = [step.scale for step in term.transform if isinstance(step, Standardize)]
        if term.times or len(scales) < len(term.transform):
            message = (
                f"Give the SD of {self.formula(index)} itself: it is not linear, so the marker's SD does not fix it."
            )
            raise Refusal("invalid_request", message)
        if term.reference_sd is None:
            raise Refusal("invalid_request", f"Give the SD of {self.formula(index)}, or give its term a reference_sd.")
        if not -100 <= math.log10(term.reference_sd) - sum(map(math.log10, scales)) <= 100:
            raise Refusal("limit_exceeded", f"The SD of {self.formula(index)} is beyond 1e±100.")
        return reduce(truediv, scales, term.reference_sd)

    def with_interactions(self, start: Array, delta: Array) -> Array:
        """Each term's difference, from the start and the difference of each transformed feature (nan if unknown)."""
        differences = delta.copy()
        for own, other in self.partners.items():
            f, df, g, dg = start[:, own], delta[:, own], start[:, other], delta[:, other]
            # (f + df)(g + dg) − f g, where a level that multiplies no difference need not be known.
            first, second = df * (g + dg), f * dg
            first[df == 0], second[dg == 0] = 0.0, 0.0
            differences[:, own] = without_residue(first + second, abs(first))
        return differences
