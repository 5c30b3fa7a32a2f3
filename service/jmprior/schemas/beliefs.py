"""The statements that `elicit` takes. Each builds quantiles of a log hazard ratio."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from jmprior.analyses.elicitation import smoothness, studies
from jmprior.analyses.elicitation.beliefs import Belief, infeasible
from jmprior.core.coefficients.priors import Prior
from jmprior.core.errors import Refusal
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO
from jmprior.schemas.base import HazardRatio, Label, Level, Number, Positive, Probability, Text, about
from jmprior.schemas.contrasts import ContrastRow, build_row
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.wire import Wire, as_row, fixed_name, refuse


def _not_certain(probability: Any) -> Any:
    if probability in (0, 1) and not isinstance(probability, bool):
        refuse(
            "A probability of 0 or 1 states a bound, not a quantile. Put the bound on the term's prior, as lower or "
            "upper: for a hazard ratio that cannot be below 1 as the marker rises, lower is 0."
        )
    return probability


_UNCERTAIN = BeforeValidator(_not_certain)
About = Annotated[Label | None, about("The contrast's label. May be left out where there is one contrast.")]
# Below this, the two ends' probabilities differ from 1/2 by too little for a double to hold their digits.
IntervalLevel = Annotated[
    Annotated[Level, Field(ge=1e-6), _UNCERTAIN] | None,
    about("The probability between lower and upper, equal in each tail.", PROBABILITY),
]
WhichCause = Annotated[
    Label | None, about("The competing event, where the contrast's hazard ratio differs between them.")
]
Tail = Annotated[Probability, _UNCERTAIN]


def _given(statement: Wire, *fields: str) -> set[str]:
    return {field for field in fields if getattr(statement, field) is not None}


class BeliefRow(Wire):
    """An interval (lower, upper and level), or a hazard ratio with the probability on one side of it."""

    label: About = None
    cause: WhichCause = None
    lower: Annotated[HazardRatio | None, about("The interval's lower end.", RATIO)] = None
    upper: Annotated[HazardRatio | None, about("The interval's upper end.", RATIO)] = None
    level: IntervalLevel = None
    hazard_ratio: Annotated[HazardRatio | None, about("A quantile; with p_below 0.5, the median.", RATIO)] = None
    p_below: Annotated[Tail | None, about("P(hazard ratio ≤ hazard_ratio).", PROBABILITY)] = None
    p_above: Annotated[Tail | None, about("In place of p_below.", PROBABILITY)] = None

    def build(self, contrast: int, path: str) -> list[Belief]:
        given = _given(self, "lower", "upper", "level", "hazard_ratio", "p_below", "p_above")
        if self.lower and self.upper and self.level and len(given) == 3:
            if not self.lower < self.upper:
                raise infeasible("lower must be less than upper.", "lower")
            return Belief.interval(contrast, math.log(self.lower), math.log(self.upper), self.level, path)
        if self.hazard_ratio and (p := self.p_below or self.p_above) and len(given) == 2:
            if min(p, 1 - p) < (1 - limits.HIGHEST_LEVEL) / 2:
                raise Refusal(
                    "invalid_request",
                    "A belief's smaller tail must be at least 5e-10.",
                    "p_below" if self.p_below else "p_above",
                )
            return [Belief.of(contrast, math.log(self.hazard_ratio), p, self.p_below is None, path)]
        lacking = {"hazard_ratio", "p_below" if "p_above" not in given else "p_above"}
        lacking = ({"lower", "upper", "level"} if given & {"lower", "upper", "level"} else lacking) - given
        if lacking == {"level"}:
            message = "Add level, the probability between lower and upper, such as 0.95."
            raise Refusal("invalid_request", message, "level")
        message = "Give lower, upper and level, or hazard_ratio and p_below."
        raise Refusal("invalid_request", message, lacking.pop() if len(lacking) == 1 else "")


class Stance(Wire):
    """A skeptic centers on no effect and doubts the design effect; an enthusiast does the reverse."""

    label: About = None
    cause: WhichCause = None
    stance: Annotated[Literal["skeptical", "enthusiastic"], BeforeValidator(fixed_name), about("Which of the two.")]
    hazard_ratio: Annotated[HazardRatio, about("The design effect.", RATIO)]
    tail: Annotated[
        Annotated[Level, Field(lt=0.5), _UNCERTAIN],
        about("What a skeptic puts beyond the effect, or an enthusiast beyond 1; often 0.05.", PROBABILITY),
    ]

    def build(self, contrast: int, path: str) -> list[Belief]:
        if not (effect := math.log(self.hazard_ratio)):
            raise infeasible("A design effect cannot be a hazard ratio of 1.", "hazard_ratio")
        center, doubted = (0.0, effect) if self.stance == "skeptical" else (effect, 0.0)
        return [
            Belief(contrast, center, 0.5, False, path),
            Belief(contrast, doubted, self.tail, doubted > center, path),
        ]


class Smoothness(Wire):
    """A prior for a term with a basis: a belief about its linear trend, and how far the curve may depart from it."""

    term: Annotated[Text | None, about("The term's name, where there are several.")] = None
    contrast: Annotated[ContrastRow, as_row(ContrastRow), about("The one row that the statements are about.")]
    lower: Annotated[
        HazardRatio,
        about(
            "The lower end for the row's hazard ratio along the line; over time, for its last value over its first.",
            RATIO,
        ),
    ]
    upper: Annotated[HazardRatio, about("The upper end.", RATIO)]
    departure: Annotated[
        Number, about("The curve lies within this many fold of the line, where it is least certain.", RATIO, gt=1)
    ]
    level: Annotated[Level, Field(ge=1e-6), _UNCERTAIN, about("The probability of each of the two.", PROBABILITY)]

    def build(self, term: int, path: str) -> smoothness.SmoothTerm:
        if not self.lower < self.upper:
            raise infeasible("lower must be less than upper.", "lower")
        trend = math.log(self.lower), math.log(self.upper)
        return smoothness.SmoothTerm(term, path, build_row(self.contrast), trend, math.log(self.departure), self.level)


class Study(Wire):
    """An earlier result: a contrast's hazard_ratio, or a coefficient's estimate or posterior draws."""

    label: Annotated[About, about("The contrast that hazard_ratio is for, where there are several.")] = None
    cause: WhichCause = None
    term: Annotated[
        Text | None, about("The term or coefficient that estimate or draws are for, where there are several.")
    ] = None
    hazard_ratio: Annotated[HazardRatio | None, about("The study's hazard ratio. Needs an interval.", RATIO)] = None
    estimate: Annotated[
        Number | None, about("The study's coefficient. Needs se, an interval or both.", "the coefficient's")
    ] = None
    se: Annotated[
        Positive | None, about("The estimate's standard error, or that of a hazard ratio's log.", "the estimate's")
    ] = None
    lower: Annotated[Number | None, about("The interval's lower end.", "that of hazard_ratio or estimate")] = None
    upper: Annotated[Number | None, about("The interval's upper end.", "that of hazard_ratio or estimate")] = None
    level: IntervalLevel = None
    draws: Annotated[
        list[Number] | None,
        about(
            "Posterior draws of the coefficient.",
            "the coefficient's",
            min_length=20,
            max_length=limits.ROWS_IN,
            fail_fast=True,
        ),
    ] = None
    discount: Annotated[
        Positive | None, about("The share of the study's information to keep: 0.25 doubles its spread.", "none", le=1)
    ] = None
    robust_weight: Annotated[Probability | None, about("The weight of a vague component to mix in.", PROBABILITY)] = (
        None
    )
    vague: Annotated[
        PriorSchema | None,
        about("That component, within the prior's bounds. By default a normal at 0, ten times as wide."),
    ] = None

    def build(self, contrast: int, path: str, vague: Prior | None) -> studies.Study:
        draws, widening = np.array(self.draws) if self.draws else None, 1 / math.sqrt(self.discount or 1.0)
        coverage = self.level or 0.95
        return studies.Study(
            contrast, path, *self._center_and_se(), draws, coverage, widening, self.robust_weight, vague
        )

    def _center_and_se(self) -> tuple[float, float]:
        given = _given(self, "hazard_ratio", "estimate", "draws", "se", "lower", "upper", "level")
        if self.draws and given == {"draws"}:
            if not (sd := float(np.std(self.draws, ddof=1))) > 1e-14 * abs(self.draws[0]):
                raise infeasible("These draws are all the same. Use a fixed prior.", "draws")
            return float(np.mean(self.draws)), sd
        if self.estimate is not None and self.se and given == {"estimate", "se"}:
            return self.estimate, self.se
        center = self.estimate if self.hazard_ratio is None else self.hazard_ratio
        alone = len(given & {"hazard_ratio", "estimate", "draws"}) == 1
        if not alone or center is None or self.lower is None or self.upper is None or not (self.level or self.se):
            lacking = [name for name in ("lower", "upper", "level") if name not in given]
            message = "Give hazard_ratio or estimate with lower, upper and level; or estimate with se; or draws."
            raise Refusal("invalid_request", message, lacking[0] if len(lacking) == 1 else "")
        se = studies.published_se(center, (self.lower, self.upper), self.level, self.se, bool(self.hazard_ratio))
        return math.log(center) if self.hazard_ratio else center, se
