"""POST /v1/curves."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from jmprior.analyses.curves import Curve, curve
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.axis import Axis
from jmprior.core.contrasts.curve_axes import Held, LevelAxis, TimeAxis
from jmprior.core.contrasts.quantities import StatedQuantity
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.answers import LOG_RATIO, Cause, Explained, Summary
from jmprior.schemas.base import (
    FeatureName,
    NonNegative,
    Number,
    Positive,
    Text,
    TimeUnit,
    about,
    at_or_count,
    require_rows_out,
)
from jmprior.schemas.contrasts import ContrastRow, ContrastTable, row_groups
from jmprior.schemas.densities import Points, points_over
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import Levels
from jmprior.schemas.terms import Range
from jmprior.schemas.wire import Wire

_LEVEL = "as for a contrast's from and to"
_LOCAL = f"{LOG_RATIO} per unit of at"


class NamesQuantity(Wire):
    """Names a quantity and its units, as a contrast row does."""

    marker: Annotated[Text | None, about("Which marker. May be left out where the terms leave one choice.")] = None
    feature: Annotated[FeatureName | None, about("Which feature of it, where the terms have several.")] = None
    lag: Annotated[NonNegative | None, about("Which lag, where the terms have several.", "time_unit")] = None
    window: Annotated[Positive | None, about("Which window, where the terms have several.", "time_unit")] = None
    unit: Annotated[Text | None, about('The unit of the levels, or "modeled". Defaults to the term\'s.')] = None
    time_unit: Annotated[TimeUnit | None, about("The time unit of the levels. Defaults to the term's.")] = None

    @property
    def quantity(self) -> StatedQuantity:
        return StatedQuantity(self.marker, self.feature, self.lag, self.window, self.unit, self.time_unit)


class Holding(NamesQuantity):
    """Another quantity, and the level at which both subjects have it."""

    at: Annotated[Number, about("The level.", _LEVEL)]


class CurveSettings(NamesQuantity):
    """Which quantity to sweep, and over which levels. Without at, 101 points cover the range."""

    reference: Annotated[Number | None, about("Subject A's level, where the hazard ratio is 1.", _LEVEL)] = None
    time: Annotated[
        NonNegative | None, about("When the subjects are compared, if a coefficient varies over time.", "time_unit")
    ] = None
    contrast: Annotated[
        Annotated[ContrastTable, Field(min_length=1, max_length=limits.TERMS)] | None,
        about("In place of reference: the rows of one contrast, whose hazard ratio is then given over time."),
    ] = None
    at: Annotated[
        list[Number] | None,
        about(
            "Subject B's levels, or with contrast the times.",
            _LEVEL,
            min_length=1,
            max_length=limits.POINTS,
            fail_fast=True,
        ),
    ] = None
    points: Points = None
    range: Annotated[
        Range | None,
        about("What points cover, and where turns are sought. Defaults to the term's range or knots."),
    ] = None
    holding: Annotated[
        list[Holding], about("The levels that interactions need.", max_length=limits.TERMS, default_factory=list)
    ]

    def analyze(self, specification: Specification, coverages: list[float]) -> Curve:
        at, model = at_or_count(self.at, self.points, 101), specification.model
        points, path = (at, "points") if isinstance(at, int) else (len(at), "at")
        rows = max(len(coverages) * len(model.hazards), 1 + len(self.holding), len(self.contrast or ()))
        require_rows_out(points * rows, path)
        with points_over("range", at):
            return curve(specification, self.axis(model), at, self.range.build() if self.range else None, coverages)

    def axis(self, model: Model) -> Axis:
        if self.contrast is None:
            if self.reference is None:
                raise Refusal("invalid_request", "Give reference, or for a curve over time a contrast.", "reference")
            return LevelAxis(
                model, self.quantity, self.reference, [Held(row.quantity, row.at) for row in self.holding], self.time
            )
        for path, message in self._faults_over_time(self.contrast):
            raise Refusal("invalid_request", message, path)
        return TimeAxis(model, row_groups(self.contrast, set().union(*self.contrast)), self.time_unit)

    def _faults_over_time(self, rows: Sequence[ContrastRow]) -> Iterator[tuple[str, str]]:
        for name in ("reference", "marker", "feature", "lag", "window", "unit", "time", "holding"):
            if getattr(self, name) not in (None, []):
                yield name, "A curve over time takes only its contrast and its times."
        for place, row in enumerate(rows):
            if "time" in row:
                yield f"contrast[{place}].time", "The curve runs over time. Give its times in at."
            if row.get("label") != rows[0].get("label"):
                yield f"contrast[{place}].label", "These rows make one contrast, so they share a label."
        for place, time in enumerate(self.at or ()):
            if time < 0:
                yield f"at[{place}]", "A time cannot be negative."
        if self.range and self.range.build()[0] < 0:
            yield "range.lower", "Give the first time, which cannot be negative."


class CurvesRequest(CurveSettings, FittedRequest):
    """Terms, and one quantity to sweep against a reference level. Without at, 101 points cover the range."""

    levels: Levels


class CurveRow(Summary):
    """One level of the quantity, at one interval level."""

    at: Annotated[float, about("Subject B's level.", _LEVEL)]
    local_lower: Annotated[float | None, about("The lower end for the log hazard's slope here.", _LOCAL)]
    local_median: Annotated[float | None, about("The median of the log hazard's slope here.", _LOCAL)]
    local_upper: Annotated[float | None, about("The upper end for the log hazard's slope here.", _LOCAL)]
    first_order_log_median: Annotated[
        float | None, about("The median that the slope at the reference, or the first time, would predict.", LOG_RATIO)
    ]
    first_order_error: Annotated[float | None, about("first_order_log_median minus log_median.", LOG_RATIO)]


class TurningPointRow(TypedDict):
    """Where the association changes direction, with the coefficients at their medians or estimates."""

    at: Annotated[float, about("The level.", _LEVEL)]
    cause: Cause


class GapRow(TypedDict):
    """A part of the range in which the link is undefined."""

    lower: Annotated[float, about("Where it starts.", _LEVEL)]
    upper: Annotated[float, about("Where it ends.", _LEVEL)]


class CurvesResponse(Explained):
    """The hazard ratio against the reference, across the quantity's levels."""

    curve: Annotated[Sequence[CurveRow], about("A row per point, cause and level, levels varying fastest.")]
    quantity: Annotated[str, about("The quantity that was swept.")]
    unit: Annotated[str, about("The unit of at and of the reference.")]
    turning_points: Annotated[list[TurningPointRow], about("Where the direction changes.")]
    undefined: Annotated[list[GapRow], about("The parts of the range that the curve leaves out.")]
