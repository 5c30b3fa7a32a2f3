"""The statements that `elicit` takes. Each builds quantiles of a log hazard ratio."""

import math
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, ValidationError, model_validator

from jmprior.analyses.elicitation import smoothness, studies
from jmprior.analyses.elicitation.beliefs import Belief, infeasible
from jmprior.analyses.elicitation.chips import Bin
from jmprior.analyses.elicitation.experts import speaking_of
from jmprior.analyses.study_units import coefficient_factor
from jmprior.core.arrays import Array
from jmprior.core.contrasts.moves import Converted
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.schemas import limits, problems
from jmprior.schemas.answers import PROBABILITY, RATIO
from jmprior.schemas.base import (
    NOT_BOOLEAN,
    HazardRatio,
    Label,
    Level,
    NonNegative,
    Number,
    Positive,
    Probability,
    Text,
    TimeUnit,
    Unbounded,
    about,
)
from jmprior.schemas.contrasts import ContrastRow, build_row
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.wire import Wire, as_row, fixed_name, refuse, unboxed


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
Digits = Annotated[
    Annotated[int, Field(ge=1, le=12), NOT_BOOLEAN] | None,
    about("Rounds the numbers that were found to this many significant digits.", "none"),
]


def contrast_named(contrasts: Contrasts | None, label: str | None, cause: str | None) -> int:
    if contrasts is None:
        raise Refusal("invalid_request", "A hazard ratio means nothing without its contrast. Give contrasts.")
    contrast = contrasts.find(label, cause)
    if not contrasts.differences[contrast].any():
        message = f"{contrasts.title(contrast)!r} changes no term, so its hazard ratio is 1 under any prior."
        raise Refusal("zero_contrast", message)
    return contrast


class _Named(Wire):
    """A row whose faults are reported under its name, which finds it in a long table more easily than its number."""

    # What the name is of, and the field that holds it.
    _NAME: ClassVar[tuple[str, str]]

    def named(self) -> speaking_of:
        kind, field = self._NAME
        return speaking_of(kind, getattr(self, field))

    @model_validator(mode="wrap")
    @classmethod
    def _named_in_faults(cls, data: Any, check: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return check(data)
        except ValidationError as error:
            kind, field = cls._NAME
            name = unboxed(data.get(field)) if type(data) is dict else None
            if type(name) not in (str, int) or not 0 < len(str(name)) <= limits.TEXT:
                raise
            fault = problems.from_validation(error)["errors"][0]
            message, place = f"{kind} {str(name)!r}: {fault['message']}", error.errors()[0]["loc"]
            refuse(message, *place, code=fault["code"], r_hint=fault["r_hint"])  # type: ignore[arg-type]


def _given(statement: Wire, *fields: str) -> set[str]:
    return {field for field in fields if getattr(statement, field) is not None}


class Statement(_Named):
    """A row about one contrast, which may be one expert's."""

    _NAME = "Expert", "expert"

    expert: Annotated[Label | None, about("Who says so. Each expert gets a prior, and the result is their pool.")] = (
        None
    )
    label: About = None
    cause: WhichCause = None


class ExpertWeight(_Named):
    """One expert's weight in the pool."""

    _NAME = "Expert", "name"

    name: Annotated[Label, about("As in the rows' expert.")]
    weight: Annotated[NonNegative, about("Relative to the other experts'. At 0, the expert is only shown.", "none")]


class ChipRow(Statement):
    """One bin of a hazard ratio, with the chips that were placed in it."""

    lower: Annotated[NonNegative | None, about("The bin's lower end. Left out or 0, it is open.", RATIO)] = None
    upper: Annotated[Unbounded | None, about('Its upper end. Left out or "Inf", it is open.', RATIO)] = None
    count: Annotated[NonNegative, about("The number of chips, which may be 0.", "none")]

    def build(self, path: str) -> Bin:
        lower, upper = self.lower or 0.0, math.inf if self.upper is None else self.upper
        if not lower < upper:
            raise infeasible("lower must be less than upper, and both are hazard ratios.", "upper")
        return Bin(lower, upper, self.count, path)


class BeliefRow(Statement):
    """An interval (lower, upper and level), or a hazard ratio with the probability on one side of it."""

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


class Stance(Statement):
    """A skeptic centers on no effect and doubts the design effect; an enthusiast does the reverse."""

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


class Reading(NamedTuple):
    """A study's normal estimate of a contrast's log hazard ratio or, with no contrast, of the column's coefficient."""

    contrast: int | None
    column: int
    center: float
    se: float
    draws: Array | None
    conversions: list[Converted]


class StudyResult(_Named):
    """An earlier result: a contrast's hazard_ratio, or a coefficient's estimate or posterior draws."""

    _NAME = "Study", "name"

    name: Annotated[Label | None, about("What to call the study.")] = None
    label: Annotated[About, about("The contrast that hazard_ratio is for, where there are several.")] = None
    cause: WhichCause = None
    term: Annotated[
        Text | None, about("The term or coefficient that estimate or draws are for, where there are several.")
    ] = None
    unit: Annotated[
        Text | None, about("The marker's unit in the study, for estimate or draws; or \"sd\". Defaults to the term's.")
    ] = None
    time_unit: Annotated[TimeUnit | None, about("The study's time unit, for a slope's or an area's coefficient.")] = (
        None
    )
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

    def read(self, model: Model, contrasts: Contrasts | None) -> Reading:
        foreign = ("term", "unit", "time_unit") if self.hazard_ratio else ("cause", "label")
        if misplaced := [field for field in foreign if getattr(self, field) is not None]:
            message = (
                "A hazard_ratio goes with a label and a cause, and its contrast has the unit; an estimate or draws go "
                "with a term and a unit."
            )
            raise Refusal("invalid_request", message, misplaced[0])
        if self.hazard_ratio:
            contrast = contrast_named(contrasts, self.label, self.cause)
            column = int(np.abs(contrasts.differences[contrast]).argmax())  # type: ignore[union-attr]
            return Reading(contrast, column, *self._center_and_se(), None, [])
        with within("term"):
            column = model.column_named(self.term)
        center, se = self._center_and_se()
        factor, conversions = coefficient_factor(model, column, self.unit, self.time_unit)
        draws = factor * np.array(self.draws) if self.draws else None
        return Reading(None, column, factor * center, abs(factor) * se, draws, conversions)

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


class Study(StudyResult):
    """An earlier result: a contrast's hazard_ratio, or a coefficient's estimate or posterior draws."""

    robust_weight: Annotated[Probability | None, about("The weight of a vague component to mix in.", PROBABILITY)] = (
        None
    )
    vague: Annotated[
        PriorSchema | None,
        about("That component, within the prior's bounds. By default a normal at 0, ten times as wide."),
    ] = None

    def build(self, model: Model, contrasts: Contrasts | None, path: str) -> studies.Study:
        contrast, column, center, se, draws, _ = self.read(model, contrasts)
        if contrast is None:  # The coefficients are numbered after the contrasts.
            contrast = len(contrasts.labels if contrasts else ()) + column
        term = model.columns[column].owner
        with within("vague"):
            vague = self.vague.build(model, term) if self.vague else None
        coverage, widening = self.level or 0.95, 1 / math.sqrt(self.discount or 1.0)
        return studies.Study(
            contrast, column, term, path, center, se, draws, coverage, widening, self.robust_weight, vague
        )
