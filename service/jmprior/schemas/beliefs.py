"""The statements that `elicit` takes. Each builds quantiles of a log hazard ratio."""

import math
from decimal import Decimal
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator
from scipy import special

from jmprior.core.elicitation import Belief, infeasible
from jmprior.core.errors import Refusal
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO
from jmprior.schemas.base import HazardRatio, Label, Level, Number, Positive, Probability, Text, about
from jmprior.schemas.priors import Prior
from jmprior.schemas.wire import Wire, fixed_name

About = Annotated[Label | None, about("The contrast's label. May be left out where there is one contrast.")]
IntervalLevel = Annotated[
    Level | None, about("The probability between lower and upper, equal in each tail.", PROBABILITY)
]
_DRAW_QUANTILES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)


def _given(statement: Wire, *fields: str) -> set[str]:
    return {field for field in fields if getattr(statement, field) is not None}


def _require_ascending(lower: float, upper: float) -> None:
    if not lower < upper:
        raise infeasible("lower must be less than upper.", "lower")


class BeliefRow(Wire):
    """An interval (lower, upper and level), or a hazard ratio with the probability on one side of it."""

    label: About = None
    lower: Annotated[HazardRatio | None, about("The interval's lower end.", RATIO)] = None
    upper: Annotated[HazardRatio | None, about("The interval's upper end.", RATIO)] = None
    level: IntervalLevel = None
    hazard_ratio: Annotated[HazardRatio | None, about("A quantile; with p_below 0.5, the median.", RATIO)] = None
    p_below: Annotated[Probability | None, about("P(hazard ratio ≤ hazard_ratio).", PROBABILITY)] = None
    p_above: Annotated[Probability | None, about("In place of p_below.", PROBABILITY)] = None

    def build(self, contrast: int, path: str) -> list[Belief]:
        given = _given(self, "lower", "upper", "level", "hazard_ratio", "p_below", "p_above")
        if self.lower and self.upper and self.level and len(given) == 3:
            _require_ascending(self.lower, self.upper)
            tail = (1 - self.level) / 2
            return [
                Belief(contrast, math.log(end), tail, upper, path)
                for end, upper in ((self.lower, False), (self.upper, True))
            ]
        if self.hazard_ratio and (p := self.p_below or self.p_above) and len(given) == 2:
            if min(p, 1 - p) < (1 - limits.HIGHEST_LEVEL) / 2:
                raise Refusal("invalid_request", "A belief's smaller tail must be at least 5e-10.", "p_below")
            return [Belief.of(contrast, math.log(self.hazard_ratio), p, self.p_below is None, path)]
        if given == {"lower", "upper"}:
            raise Refusal(
                "invalid_request", "Add level, the probability between lower and upper, such as 0.95.", "level"
            )
        lacking = "p_below" if given == {"hazard_ratio"} else ""
        raise Refusal("invalid_request", "Give lower, upper and level, or hazard_ratio and p_below.", lacking)


class Stance(Wire):
    """A skeptic centers on no effect and doubts the design effect; an enthusiast does the reverse."""

    label: About = None
    stance: Annotated[Literal["skeptical", "enthusiastic"], BeforeValidator(fixed_name), about("Which of the two.")]
    hazard_ratio: Annotated[HazardRatio, about("The design effect.", RATIO)]
    tail: Annotated[
        Level,
        about("What a skeptic puts beyond the effect, or an enthusiast beyond 1; often 0.05.", PROBABILITY, lt=0.5),
    ]

    def build(self, contrast: int, path: str) -> list[Belief]:
        if not (effect := math.log(self.hazard_ratio)):
            raise infeasible("A design effect cannot be a hazard ratio of 1.", "hazard_ratio")
        center, doubted = (0.0, effect) if self.stance == "skeptical" else (effect, 0.0)
        return [
            Belief(contrast, center, 0.5, False, path),
            Belief(contrast, doubted, self.tail, doubted > center, path),
        ]


class Study(Wire):
    """An earlier result: a contrast's hazard_ratio, or a coefficient's estimate or posterior draws."""

    label: Annotated[About, about("The contrast that hazard_ratio is for, where there are several.")] = None
    term: Annotated[Text | None, about("The term that estimate or draws are for, where there are several.")] = None
    hazard_ratio: Annotated[HazardRatio | None, about("The study's hazard ratio. Needs an interval.", RATIO)] = None
    estimate: Annotated[
        Number | None, about("The study's coefficient. Needs se or an interval.", "the coefficient's")
    ] = None
    se: Annotated[Positive | None, about("The estimate's standard error.", "the coefficient's")] = None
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
        Prior | None, about("That component. By default a normal at 0, ten times as wide and covering the estimate.")
    ] = None

    def build(self, contrast: int, path: str, normal: bool) -> list[Belief]:
        """A `normal` prior takes the draws' mean and SD; another family is fitted to their quantiles."""
        widening = 1 / math.sqrt(self.discount or 1.0)
        center, se = self.center_and_se()
        if self.draws and not normal:
            quantiles = np.quantile(self.draws, _DRAW_QUANTILES)
            median = float(np.median(self.draws))
            pairs = zip((median + widening * (quantiles - median)).tolist(), _DRAW_QUANTILES, strict=True)
            return [Belief.of(contrast, x, p, False, path) for x, p in pairs]
        tail = (1 - (self.level or 0.95)) / 2
        reach = -float(special.ndtri(tail)) * se * widening
        return [Belief(contrast, center - reach, tail, False, path), Belief(contrast, center + reach, tail, True, path)]

    def center_and_se(self) -> tuple[float, float]:
        given = _given(self, "hazard_ratio", "estimate", "draws", "se", "lower", "upper", "level")
        if self.draws and given == {"draws"}:
            if not (sd := float(np.std(self.draws, ddof=1))) > 1e-14 * abs(self.draws[0]):
                raise infeasible("These draws are all the same. Use a fixed prior.", "draws")
            return float(np.mean(self.draws)), sd
        if self.estimate is not None and self.se and given == {"estimate", "se"}:
            return self.estimate, self.se
        center = self.estimate if self.hazard_ratio is None else self.hazard_ratio
        if center is None or self.lower is None or self.upper is None or self.level is None or len(given) != 4:
            message = "Give hazard_ratio or estimate with lower, upper and level; or estimate with se; or draws."
            raise Refusal("invalid_request", message)
        if (
            not self.lower <= center <= self.upper
            or self.lower == self.upper
            or (self.hazard_ratio and self.lower <= 0)
        ):
            raise infeasible("The interval must surround the estimate, on the same scale.", "lower")
        # Published figures are rounded, which alone can put an estimate well off its interval's center.
        decimals = max(-int(Decimal(repr(value)).as_tuple().exponent) for value in (self.lower, center, self.upper))
        rounding = 10.0**-decimals / (self.lower if self.hazard_ratio else 1.0)
        lower, center, upper = map(math.log if self.hazard_ratio else float, (self.lower, center, self.upper))
        if abs(center - (lower + upper) / 2) > 0.25 * (upper - lower) / 2 + rounding:
            message = "This interval is far from symmetric on the log scale. State its ends and the median as beliefs."
            raise infeasible(message, "lower")
        return center, (upper - lower) / (2 * float(special.ndtri((1 + self.level) / 2)))
