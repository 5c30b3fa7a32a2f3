"""POST /v1/densities."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from jmprior.core.errors import Refusal
from jmprior.schemas import limits
from jmprior.schemas.answers import (
    LOG_RATIO,
    PROBABILITY,
    RATIO,
    Cause,
    ContrastLabel,
    Explained,
)
from jmprior.schemas.base import NOT_BOOLEAN, HazardRatio, about
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import SomeContrasts

Points = Annotated[
    Annotated[int, Field(ge=2, le=limits.POINTS), NOT_BOOLEAN] | None,
    about("How many points to choose, in place of at.", "count"),
]


@contextmanager
def points_over(field: str, at: list[float] | int) -> Iterator[None]:
    """Where the service chose the points, a fault at one of them lies in the `field` that they cover."""
    try:
        yield
    except Refusal as refusal:
        if isinstance(at, int) and refusal.path.startswith("at["):
            refusal.path = field
        raise


class DensitiesRequest(FittedRequest):
    """Terms, contrasts, and where to evaluate. With neither at nor points, 200 points are chosen."""

    contrasts: SomeContrasts
    at: Annotated[
        list[HazardRatio] | None,
        about("The hazard ratios at which to evaluate.", RATIO, min_length=1, max_length=limits.POINTS, fail_fast=True),
    ] = None
    points: Points = None


class DensityRow(TypedDict):
    """One contrast at one point. The coefficient's columns and the Jacobian are null where several terms move."""

    label: ContrastLabel
    cause: Cause
    hazard_ratio: Annotated[float | None, about("The point, as a hazard ratio.", RATIO)]
    log_hazard_ratio: Annotated[float, about("The point, as a log hazard ratio.", LOG_RATIO)]
    coefficient: Annotated[float | None, about("The point, as a coefficient.", "the coefficient's")]
    density_hazard_ratio: Annotated[float | None, about("The hazard ratio's density.", f"per {RATIO}")]
    density_log_hazard_ratio: Annotated[float | None, about("The log hazard ratio's density.", f"per {LOG_RATIO}")]
    density_coefficient: Annotated[float | None, about("The coefficient's density.", "per the coefficient's")]
    jacobian: Annotated[
        float | None, about("density_hazard_ratio over density_coefficient.", f"the coefficient's per {RATIO}")
    ]
    cdf: Annotated[float, about("P(hazard ratio ≤ the point).", PROBABILITY)]


class DensitiesResponse(Explained):
    """The density on three scales."""

    densities: Annotated[Sequence[DensityRow], about("A row per contrast and point, points varying fastest.")]
