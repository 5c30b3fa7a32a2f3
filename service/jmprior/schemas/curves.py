"""POST /v1/curves."""

from typing import Annotated

from typing_extensions import TypedDict

from jmprior.analyses.curves import Curve, curve
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.axis import Axis, Held
from jmprior.core.contrasts.quantities import StatedQuantity
from jmprior.schemas import limits
from jmprior.schemas.answers import LOG_RATIO, Explained, Summary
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
from jmprior.schemas.densities import Points
from jmprior.schemas.hazard_ratios import Levels
from jmprior.schemas.terms import Range, TermsRequest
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

    reference: Annotated[Number, about("Subject A's level, where the hazard ratio is 1.", _LEVEL)]
    at: Annotated[
        list[Number] | None,
        about("Subject B's levels.", _LEVEL, min_length=1, max_length=limits.POINTS, fail_fast=True),
    ] = None
    points: Points = None
    range: Annotated[Range | None, about("The levels that points cover. Defaults to the term's range.")] = None
    holding: Annotated[
        list[Holding], about("The levels that interactions need.", max_length=limits.TERMS, default_factory=list)
    ]

    def analyze(self, specification: Specification, coverages: list[float]) -> Curve:
        at = at_or_count(self.at, self.points, 101)
        points, path = (at, "points") if isinstance(at, int) else (len(at), "at")
        require_rows_out(points * max(len(coverages), 1 + len(self.holding)), path)
        axis = Axis(specification.model, self.quantity, [Held(row.quantity, row.at) for row in self.holding])
        return curve(
            specification,
            axis,
            self.reference,
            at,
            self.range.build() if self.range and not self.at else None,
            coverages,
        )


class CurvesRequest(CurveSettings, TermsRequest):
    """Terms, and one quantity to sweep against a reference level. Without at, 101 points cover the range."""

    levels: Levels


class CurveRow(Summary):
    """One level of the quantity, at one interval level."""

    at: Annotated[float, about("Subject B's level.", _LEVEL)]
    local_lower: Annotated[float | None, about("The lower end for the log hazard's slope here.", _LOCAL)]
    local_median: Annotated[float | None, about("The median of the log hazard's slope here.", _LOCAL)]
    local_upper: Annotated[float | None, about("The upper end for the log hazard's slope here.", _LOCAL)]
    first_order_log_median: Annotated[
        float | None, about("The median that the slope at the reference would predict.", LOG_RATIO)
    ]
    first_order_error: Annotated[float | None, about("first_order_log_median minus log_median.", LOG_RATIO)]


class TurningPointRow(TypedDict):
    """Where the association changes direction, with the coefficients at their prior medians."""

    at: Annotated[float, about("The level.", _LEVEL)]


class GapRow(TypedDict):
    """A part of the range in which the link is undefined."""

    lower: Annotated[float, about("Where it starts.", _LEVEL)]
    upper: Annotated[float, about("Where it ends.", _LEVEL)]


class CurvesResponse(Explained):
    """The hazard ratio against the reference, across the quantity's levels."""

    curve: Annotated[list[CurveRow], about("A row per point and level, levels varying fastest.")]
    quantity: Annotated[str, about("The quantity that was swept.")]
    unit: Annotated[str, about("The unit of at and of the reference.")]
    turning_points: Annotated[list[TurningPointRow], about("Where the direction changes.")]
    undefined: Annotated[list[GapRow], about("The parts of the range that the curve leaves out.")]
