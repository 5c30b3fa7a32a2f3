"""POST /v1/hazard-ratios."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from jmprior.core.checks.hazard_ratios import PlausibleWidths
from jmprior.schemas import limits
from jmprior.schemas.answers import (
    PROBABILITY,
    RATIO,
    Explained,
    HazardRatioRow,
    ProbabilityRow,
)
from jmprior.schemas.base import HazardRatio, Level, Number, about
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.wire import Wire

_USUAL = PlausibleWidths()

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

    widest: Annotated[Number, about("Too wide if it reaches above this, or below its inverse.", RATIO, gt=1)] = (
        _USUAL.widest
    )
    narrowest: Annotated[Number, about("Too narrow if it lies between this and its inverse.", RATIO, ge=1)] = (
        _USUAL.narrowest
    )
    swing: Annotated[Number, about("Too flexible if a basis can stray this many fold from its trend.", RATIO, gt=1)] = (
        _USUAL.swing
    )


class Judged(Wire):
    """A request whose priors are judged by their hazard ratios."""

    plausibility: Annotated[Plausibility | None, about("Changes when a prior is called too wide or too narrow.")] = None

    @property
    def plausible(self) -> PlausibleWidths:
        return PlausibleWidths(**self.plausibility.model_dump()) if self.plausibility else _USUAL


class HazardRatiosRequest(Judged, FittedRequest):
    """Terms, their priors or their fit, and the contrasts to be summarized."""

    contrasts: SomeContrasts
    levels: Levels
    thresholds: Thresholds


class HazardRatiosResponse(Explained):
    """What the priors, or the fit, say about each contrast's hazard ratio."""

    hazard_ratios: Annotated[
        Sequence[HazardRatioRow], about("A row per contrast, cause and level, levels varying fastest.")
    ]
    probabilities: Annotated[Sequence[ProbabilityRow], about("A row per contrast, cause and threshold.")]
