"""A term is one summand of the log hazard: coefficient × transform(feature(modeled_as(marker)))."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, significant
from jmprior.core.errors import Refusal
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.domains import possible_edges
from jmprior.core.terms.steps import Positive, Step, evaluate, inputs_giving
from jmprior.core.terms.transforms import Exp, Expit, Log, Logit, Sqrt, Square, Standardize
from jmprior.core.units import DAYS_PER, Substance, split_time
from jmprior.core.wording import number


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
    # It is a parameter of a Stein-Fojo curve, whose unit is the time unit alone, to `time_power`.
    kinetic: bool = False
    # It is a subject's deviation from the mean trajectory, so its mean is 0 and no fixed effect moves it.
    random: bool = False


FEATURES = {
    feature.name: feature
    for feature in [
        Feature("value", "The current value.", natural=True, keeps_offset=True),
        Feature("slope", "The first derivative in time.", time_power=-1),
        Feature("acceleration", "The second derivative in time.", time_power=-2),
        Feature("area", "The integral over time, not divided by its length.", time_power=1, windowed=True),
        Feature("average", "The running mean.", natural=True, keeps_offset=True, windowed=True),
        Feature("change", "The value now minus the value earlier.", windowed=True),
        Feature("rate", "The change, over the time that it spans.", time_power=-1, windowed=True),
        Feature("random_intercept", "The subject's deviation from the mean intercept.", lagged=False, random=True),
        Feature("random_slope", "The subject's deviation from the mean slope.", -1, lagged=False, random=True),
        Feature("growth_rate", "g in b (exp(−s t) + exp(g t) − 1).", time_power=-1, lagged=False, kinetic=True),
        Feature("shrinkage_rate", "s in b (exp(−s t) + exp(g t) − 1).", time_power=-1, lagged=False, kinetic=True),
        Feature("time_to_growth", "The time of the nadir, log(s / g) / (s + g).", 1, lagged=False, kinetic=True),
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
    """What a contrast row moves. The marker is in lower case and times are in days, so that any spelling matches."""

    marker: str
    feature: str
    lag: float
    window: float | None


def in_days(duration: float, time_unit: str | None) -> float:
    # Rounded, so that twelve months and a year are one key.
    return significant(duration * DAYS_PER[time_unit], 12) if duration and time_unit else 0.0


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
    basis: Basis | None = None
    over_time: Basis | None = None
    cause: str | None = None
    # In a column of a term that has `over_time`: the steps from follow-up time to the factor that multiplies it.
    time_steps: tuple[Step, ...] | None = None

    def check(self) -> None:
        feature = self.feature
        if self.unit is None and feature.name != "covariate":
            raise Refusal("invalid_request", "A marker's coefficient needs the marker's unit, such as mg/dL.", "unit")
        if self.unit == "%" and self.scale.name == "logit":
            message = 'A logit takes a fraction: say "unit": "fraction". Contrast rows can still be in %.'
            raise Refusal("ambiguous_unit", message, "unit")
        if feature.kinetic and self.onto_scale:
            message = f"A {feature.name} belongs to the curve on the marker's own scale. For its log, use transform."
            raise Refusal("invalid_request", message, "modeled_as" if self.scale.onto else "modeled_shift")
        if self.lag and not feature.lagged:
            raise Refusal("invalid_request", f"A {feature.name} does not vary in time, so it takes no lag.", "lag")
        if self.window is not None and not feature.windowed:
            raise Refusal("invalid_request", "Only area, average, change and rate look back over a window.", "window")
        if self.time_unit is None and self.timed:
            given = [name for name in ("lag", "window", "over_time") if getattr(self, name)]
            what = feature.name if feature.time_power else given[0]
            raise Refusal("invalid_request", f"This term's {what} needs a time_unit, such as year or day.", "time_unit")

    def with_time_out_of_unit(self) -> "Term":
        """A slope's unit may be written whole, as mg/dL/year. A marker can be a rate, so only clear cases count."""
        if (
            self.feature.kinetic
            or not self.feature.time_power
            or not (parts := split_time(self.unit or "", self.feature.time_power))
        ):
            return self
        unit, time_unit = parts
        # A concentration or a flow per month or year is no marker's own unit. mL/min, g/day and relapses/year are.
        if time_unit not in ("month", "year") or (self.time_unit and "/" not in unit):
            return self
        if self.time_unit not in (None, time_unit):
            message = f"unit counts time in {time_unit}s, and time_unit in {self.time_unit}s. Make them agree."
            raise Refusal("ambiguous_unit", message, "time_unit")
        return self._replace(unit=unit, time_unit=time_unit)

    def require_time_once(self, unit: str | None, time_unit: str | None) -> None:
        """From a slope in mL/year, by the year, to mL/month, by the month, is 12 if the marker is in mL, else 144."""
        own, other = (split_time(each or "", self.feature.time_power) for each in (self.unit, unit))
        if own and other and own[1] == self.time_unit != time_unit == other[1]:
            message = (
                f"It is unclear whether {self.unit} is the unit of {self.marker}, or already that of its "
                f"{self.feature.name}. If the marker is in {own[0]}, make that the term's unit. If it is in "
                f"{self.unit}, change only one of unit and time_unit."
            )
            raise Refusal("ambiguous_unit", message, "unit")

    def in_time_unit(self, time_unit: str | None) -> "Term":
        """With the same value, where the data count time in another unit. A term without a time unit stays as it is.

        A column's `time_steps` are restated. The knots of `over_time` are not.
        """
        if time_unit is None or self.time_unit is None or self.time_unit == time_unit:
            return self
        ratio = DAYS_PER[self.time_unit] / DAYS_PER[time_unit]
        back = (Standardize(0.0, ratio**self.feature.time_power),) if self.feature.time_power else ()
        return self._replace(
            time_unit=time_unit,
            lag=self.lag * ratio,
            window=self.window and self.window * ratio,
            transform=back + self.transform,
            time_steps=None if self.time_steps is None else (Standardize(0.0, ratio), *self.time_steps),
        )

    def expanded(self) -> list["Term"]:
        """One term of a single coefficient for each coefficient that this term owns."""
        if self.basis is None and self.over_time is None:
            return [self]
        columns: list[tuple[Step, ...]] = [()]
        if basis := self.basis_as_reached:
            work.spend(work.Cost.BASIS * len(self.level_steps + self.transform) if basis.drifts else 0)
            columns = basis.columns
        # As in R, the first factor of a product varies fastest.
        return [
            self._replace(transform=self.transform + own, basis=None, time_steps=time_steps)
            for time_steps in (self.over_time.columns if self.over_time else [None])
            for own in columns
        ]

    @property
    def timed(self) -> bool:
        """Whether it means anything only in a unit of time."""
        return bool(self.feature.time_power or self.lag or self.window or self.over_time)

    @property
    def in_log_time(self) -> bool:
        """Whether the log of follow-up time multiplies it, which is undefined at time 0."""
        return self.over_time is not None and self.over_time.logarithmic

    @property
    def basis_as_reached(self) -> Basis | None:
        """The basis, with the rounding that a level meets on its way there."""
        return self.basis and self.basis.after(self.level_steps + self.transform)

    def onto_breaks(self, sums: Array, magnitude: Array, before: tuple[Step, ...] = ()) -> Array:
        """Levels that are sums of numbers as large as `magnitude`, each put on any jump or end that it all but meets.

        32.3 − 32.1 falls short of a knot at 0.2 by far more than the knot's own rounding. `before` are the steps from
        these levels to the modeled scale.
        """
        steps, breaks = before + self.transform, self.basis.abrupt if self.basis else ()
        for level in {*possible_edges(steps), *(x for each in breaks for x in inputs_giving(steps, each))}:
            work.spend(work.Cost.CALL + work.Cost.PLAIN_CDF * sums.size / 8)
            sums = np.where(np.abs(sums - level) <= 16 * EPS * magnitude, level, sums)
        return sums

    @property
    def link(self) -> tuple[Step, ...]:
        """The transform, and then the basis as a whole."""
        return (*self.transform, basis) if self.basis and (basis := self.basis_as_reached) else self.transform

    @property
    def row_unit(self) -> str | None:
        """The unit that a row's numbers have unless it says otherwise, if that is the marker's."""
        return self.unit if (self.feature.natural or not self.scale.onto) and not self.feature.kinetic else None

    @property
    def covariate(self) -> bool:
        return self.feature.name == "covariate"

    @property
    def linear(self) -> bool:
        return not self.basis and all(isinstance(step, Standardize) for step in self.transform)

    @property
    def quantity(self) -> Quantity:
        window = None if self.window is None else in_days(self.window, self.time_unit)
        return Quantity(
            self.marker.casefold(), self.feature.name, self.lag and in_days(self.lag, self.time_unit), window
        )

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
        if self.feature.keeps_offset:
            return self.onto_scale
        return (Positive(),) if self.feature.kinetic and self.feature.time_power < 0 else ()

    def as_levels(self, modeled: ArrayLike) -> Array:
        """Values on the modeled scale, as users state them."""
        return evaluate(self.off_scale if self.level_steps else (), np.asarray(modeled, dtype=float))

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
        return self.unit or "" if self.feature.keeps_offset or self.unit is None else self.feature_unit

    def with_time(self, unit: str, time_unit: str | None) -> str:
        power = self.feature.time_power
        if self.feature.kinetic:
            return f"{time_unit}" if power > 0 else f"1/{time_unit}"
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
    def response(self) -> str:
        """The marker on its modeled scale, as a formula."""
        text = self.marker
        for step in self.onto_scale:
            text = step.formula(text)
        return text

    @property
    def formula(self) -> str:
        text = self.read(self.response)
        for step in self.link:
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
        name = self.marker if self.feature.name in ("value", "covariate") else f"{self.marker}_{self.feature.name}"
        if self.lag:
            name += f"_lag{self.lag:g}"
        if self.window:
            name += f"_window{self.window:g}"
        for step in self.transform:
            name += "" if isinstance(step, Standardize) else f"_{step.kind}"
        if self.times:
            name += f"_x_{self.times}"
        if self.over_time:
            name += "_log_time" if self.in_log_time else "_time"
        return f"{name}_{self.cause}" if self.cause else name
