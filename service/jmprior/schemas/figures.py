"""POST /v1/figures."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Annotated

from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.wording import counted
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY
from jmprior.schemas.base import NOT_BOOLEAN, Label, Level, Number, OneOf, Text, about, nested
from jmprior.schemas.compare import Alternatives, DataTimeUnit
from jmprior.schemas.curves import CurveSettings
from jmprior.schemas.files import IMAGE_TYPES
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import SomeContrasts
from jmprior.schemas.trajectories import TrajectorySettings
from jmprior.schemas.wire import AddsPart, Wire

FIGURES = ("density", "forest", "curve", "trajectory")

IntervalLevel = Annotated[Level, about("The level of the central intervals.", PROBABILITY)]
OwnName = Annotated[Label, about("The prior's name beside its alternatives or a fit.")]
OptionalCurve = Annotated[CurveSettings | None, AddsPart("reference, or for a curve over time contrast")]
OptionalTrajectory = Annotated[TrajectorySettings | None, AddsPart("trajectories")]


class Sheet(Wire):
    """The file that a figure is drawn in."""

    format: Annotated[str, OneOf(IMAGE_TYPES.values()), about("The file's format.")] = "svg"
    title: Annotated[Text | None, about("A title above the figure.")] = None
    width: Annotated[Number, about("The width.", "inches", ge=3, le=20)] = 6.5
    height: Annotated[Number | None, about("The height. Left out, it fits the content.", "inches", ge=2, le=40)] = None
    dpi: Annotated[
        int, about(f"A PNG's resolution, for up to {limits.PIXELS:,} pixels.", "per inch", ge=50, le=1200), NOT_BOOLEAN
    ] = 200


class FiguresRequest(Sheet, FittedRequest):
    """Terms, and which figure to draw of them. What only another figure needs is not used."""

    figure: Annotated[str, OneOf(FIGURES), about("Which figure.")]
    contrasts: Annotated[
        SomeContrasts | None,
        about(
            f"For density, a panel for each contrast and cause, up to {limits.DENSITY_PANELS}. For forest, a row for "
            "each under the fit and each prior."
        ),
    ] = None
    time_unit: DataTimeUnit = None
    alternatives: Annotated[
        Alternatives,
        about(
            f"Other priors: up to {limits.FOREST_ROWS} rows on a forest, {limits.DENSITY_PRIORS} priors on a density."
        ),
    ]
    name: OwnName = "stated"
    curve: Annotated[OptionalCurve, about(f"For curve, with up to {limits.DRAWN_POINTS:,} points.")] = None
    trajectory: Annotated[OptionalTrajectory, about(f"For trajectory, with up to {limits.DRAWN_POINTS:,} points.")] = (
        None
    )
    level: IntervalLevel = 0.95


def require_few_ratios(
    holder: str, most: int, contrasts: Contrasts, advice: str, cases: int = 1, case: str = "prior"
) -> None:
    """A document shows a hazard ratio for each contrast, cause and case, so it is their product that is limited."""
    if (count := len(contrasts.labels) * cases) > most:
        causes = len(contrasts.causes) or 1
        factors = {"contrast": len(contrasts.labels) // causes, "cause": causes, case: cases}
        parts = " × ".join(counted(size, noun) for noun, size in factors.items() if size > 1)
        message = f"{holder} holds up to {most} hazard ratios; this has {count:,}, from {parts}. {advice}"
        raise Refusal("limit_exceeded", message, "contrasts")


def refuse_beside_lone_fit(request: FittedRequest, fields: Sequence[str]) -> None:
    """These fields are about the request's prior. An empty list asks for nothing, and passes."""
    for field in fields:
        if (value := getattr(request, field)) and value != type(request).model_fields[field].default:
            message = (
                f"{field} is about a prior, and this request has only a fit. Leave it out, or give the terms priors."
            )
            raise Refusal("invalid_request", message, field)


def require_few_points(count: int, path: str) -> None:
    if count > limits.DRAWN_POINTS:
        message = f"A figure holds up to {limits.DRAWN_POINTS:,} points; this has {count:,}."
        raise Refusal("limit_exceeded", message, path)


def drawn(field: str, settings: CurveSettings | TrajectorySettings) -> AbstractContextManager[None]:
    """As `nested`, for settings that must also be few enough points to draw."""
    require_few_points(len(settings.at or ()), f"{field}.at")
    require_few_points(settings.points or 0, f"{field}.points")
    return nested(field, settings)
