"""POST /v1/hazard-ratios."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import (
    PROBABILITY,
    RATIO,
    Coefficients,
    Conversions,
    Findings,
    HazardRatioRow,
    Interpretation,
    ProbabilityRow,
)
from jmprior.schemas.base import HazardRatio, Level, Number, about
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.terms import Specification
from jmprior.schemas.wire import Wire

SomeContrasts = Annotated[ContrastTable, Field(min_length=1)]
Levels = Annotated[
    list[Level],
    about(
        "The levels of the central intervals.",
        PROBABILITY,
        min_length=1,
        max_length=limits.LEVELS,
        default_factory=lambda: [0.95],
        examples=[[0.95]],
    ),
]
Thresholds = Annotated[
    list[HazardRatio],
    about(
        "Hazard ratios whose tail probabilities are wanted.",
        RATIO,
        max_length=limits.THRESHOLDS,
        default_factory=list,
        fail_fast=True,
    ),
]


class Plausibility(Wire):
    """When a contrast's central 95% prior interval is called implausible."""

    widest: Annotated[Number, about("Too wide if it reaches above this, or below its inverse.", RATIO, gt=1)] = 30.0
    narrowest: Annotated[Number, about("Too narrow if it lies between this and its inverse.", RATIO, ge=1)] = 1.01


USUAL_PLAUSIBILITY = Plausibility.model_construct()
PlausibilityField = Annotated[Plausibility | None, about("Changes when a prior is called too wide or too narrow.")]


class HazardRatiosRequest(Specification):
    """Terms, their priors, and the contrasts to be summarized."""

    contrasts: SomeContrasts
    levels: Levels
    thresholds: Thresholds
    plausibility: PlausibilityField = None


class HazardRatiosResponse(TypedDict):
    """What the priors say about each contrast's hazard ratio."""

    hazard_ratios: Annotated[Sequence[HazardRatioRow], about("A row per contrast and level, levels varying fastest.")]
    probabilities: Annotated[list[ProbabilityRow], about("A row per contrast and threshold.")]
    coefficients: Coefficients
    conversions: Conversions
    findings: Findings
    interpretation: Interpretation
