"""Priors on one coefficient. Each schema has the parameters of its row in the core's `FAMILIES`."""

import math
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from jmprior.core.coefficients.priors import UNBOUNDED, Prior, RatioFor
from jmprior.core.coefficients.specification import blocks_of
from jmprior.core.distributions.families import FAMILIES, MEANLOG, SDLOG, SHAPE, Parameter
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.base import NonNegative, Number, Positive, Unbounded, about
from jmprior.schemas.contrasts import ContrastRow, build_row, row_fields
from jmprior.schemas.wire import Wire, as_row, fixed_name, refuse, tagged, unboxed

_UNIT = "the coefficient's, or none under hazard_ratio_for"
_INVERSE_UNIT = "the inverse of the coefficient's"
_ELICITED = " Required, unless elicit is to solve for it."

DegreesOfFreedom = Annotated[Unbounded, Field(ge=limits.LEAST_DF)]
Df = Annotated[DegreesOfFreedom | None, about('Degrees of freedom; "Inf" gives a normal.' + _ELICITED, "none")]
Location = Annotated[Number | None, about("The center." + _ELICITED, _UNIT)]
ScaleParameter = Annotated[Positive | None, about("The scale." + _ELICITED, _UNIT)]
Rate = Annotated[Positive | None, about("The rate, which is 1 over the scale." + _ELICITED, _INVERSE_UNIT)]


def _within_limits(parameter: Parameter) -> Any:
    return Field(ge=parameter.limits[0], le=parameter.limits[1])


Shape = Annotated[Number, _within_limits(SHAPE)]
MeanLog = Annotated[Number, _within_limits(MEANLOG)]
SdLog = Annotated[Number, _within_limits(SDLOG)]


class PriorBase(Wire):
    family: Annotated[str, about("The family.")]
    lower: Annotated[Unbounded | None, about("Truncates below: bounds the signed coefficient.", _UNIT)] = None
    upper: Annotated[Unbounded | None, about("Truncates above: bounds the signed coefficient.", _UNIT)] = None
    hazard_ratio_for: Annotated[
        Annotated[ContrastRow, as_row(ContrastRow)] | None,
        about("Says that the prior describes the hazard ratio of this contrast, not the coefficient."),
    ] = None
    weight: Annotated[NonNegative | None, about("Its weight, for a mixture component only.", "probability")] = None

    def build(self, model: Model, term: int) -> Prior:
        """The prior of the model's term at this position."""
        family, fields = FAMILIES[self.family], self.__dict__
        values = {name: fields[name] for name, _, _, _ in family.parameters if fields[name] is not None}
        bounds = -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper
        if not bounds[0] < bounds[1]:
            path = "upper" if self.lower is None else "lower"
            raise Refusal("invalid_request", "lower must be less than upper.", path)
        row = self.hazard_ratio_for
        ratio_for = None if row is None else RatioFor.read(model, term, build_row(row))
        components = []
        for index, component in enumerate(fields.get("components", ())):
            with within(f"components[{index}]"):
                components.append(component.build(model, term))
                if ratio_for and any(part.ratio_for for part in components[-1].parts()):
                    message = "Give hazard_ratio_for on the mixture or on its components, not on both."
                    raise Refusal("invalid_request", message, "hazard_ratio_for")
        if "lower" in values or "upper" in values:  # As in a uniform, they are parameters, and truncate nothing.
            bounds = UNBOUNDED
        negative = fields.get("direction") == "negative"
        return Prior(family, values, bounds, negative, ratio_for, tuple(components), self.weight)

    def build_whole(self, model: Model, term: int) -> Prior:
        """As `build`, and a prior that is faulty or incomplete is refused now, while its path is known."""
        blocks_of((), prior := self.build(model, term))
        return prior


def prior_fields(prior: Prior) -> dict[str, Any]:
    """The prior as a request would state it."""
    bounds = {side: end for side, end in zip(("lower", "upper"), prior.bounds, strict=True) if math.isfinite(end)}
    return {
        "family": prior.family.name,
        **prior.values,
        **bounds,
        "direction": "negative" if prior.negative else None,
        "hazard_ratio_for": prior.ratio_for and row_fields(prior.ratio_for.full_row),
        "components": list(map(prior_fields, prior.components)) or None,
        "weight": prior.weight,
    }


class NormalPrior(PriorBase):
    """A normal prior. Give one of sd, variance and precision; answers state the sd."""

    family: Annotated[Literal["normal"], about("The family.")] = "normal"
    mean: Location = None
    sd: Annotated[Positive | None, about("The standard deviation." + _ELICITED, _UNIT)] = None
    variance: Annotated[Positive | None, about("In place of sd.", "the coefficient's, squared", exclude=True)] = None
    precision: Annotated[
        Positive | None, about("In place of sd: 1 over the variance.", _INVERSE_UNIT + ", squared", exclude=True)
    ] = None

    @model_validator(mode="after")
    def _as_sd(self) -> Self:
        variance, precision = self.variance, self.precision
        if variance is None and precision is None:
            return self
        if [self.sd, variance, precision].count(None) != 2:
            refuse("Give only one of sd, variance and precision.", "precision" if precision else "variance")
        sd = math.sqrt(variance) if variance else 1 / math.sqrt(precision or 1.0)
        self.__dict__.update(sd=sd, variance=None, precision=None)
        return self


class StudentTPrior(PriorBase):
    """A Student t prior."""

    family: Annotated[Literal["student_t"], about("The family.")] = "student_t"
    df: Df = None
    location: Location = None
    scale: ScaleParameter = None


class LocationScalePrior(PriorBase):
    """A Cauchy, Laplace or logistic prior."""

    family: Annotated[Literal["cauchy", "laplace", "logistic"], about("The family.")]
    location: Location = None
    scale: ScaleParameter = None


class OneSidedPrior(PriorBase):
    direction: Annotated[
        Literal["positive", "negative"],
        BeforeValidator(fixed_name),
        about("negative mirrors the family onto negative coefficients."),
    ] = "positive"


class HalfPrior(OneSidedPrior):
    """The positive half of a normal or a Cauchy centered on zero."""

    family: Annotated[Literal["half_normal", "half_cauchy"], about("The family.")]
    scale: ScaleParameter = None


class HalfStudentTPrior(OneSidedPrior):
    """The positive half of a Student t centered on zero."""

    family: Annotated[Literal["half_student_t"], about("The family.")] = "half_student_t"
    df: Df = None
    scale: ScaleParameter = None


class ExponentialPrior(OneSidedPrior):
    """An exponential prior."""

    family: Annotated[Literal["exponential"], about("The family.")] = "exponential"
    rate: Rate = None


class GammaPrior(OneSidedPrior):
    """A gamma prior."""

    family: Annotated[Literal["gamma"], about("The family.")] = "gamma"
    shape: Annotated[Shape | None, about("The shape." + _ELICITED, "none")] = None
    rate: Rate = None


class LogNormalPrior(OneSidedPrior):
    """A lognormal prior."""

    family: Annotated[Literal["lognormal"], about("The family.")] = "lognormal"
    meanlog: Annotated[MeanLog | None, about("The mean of the log." + _ELICITED, "log of " + _UNIT)] = None
    sdlog: Annotated[SdLog | None, about("The standard deviation of the log." + _ELICITED, "none")] = None


class UniformPrior(PriorBase):
    """A uniform prior."""

    family: Annotated[Literal["uniform"], about("The family.")] = "uniform"
    lower: Annotated[Number | None, about("The lower end." + _ELICITED, _UNIT)] = None
    upper: Annotated[Number | None, about("The upper end." + _ELICITED, _UNIT)] = None


class FixedPrior(PriorBase):
    """A coefficient that is known, such as a fitted estimate."""

    family: Annotated[Literal["fixed"], about("The family.")] = "fixed"
    value: Annotated[Number | None, about("The value." + _ELICITED, _UNIT)] = None


class MixturePrior(PriorBase):
    """A weighted mixture of priors. Weights within 0.001 of summing to 1 are normalized."""

    family: Annotated[Literal["mixture"], about("The family.")] = "mixture"
    components: Annotated[
        list["PriorSchema"], about("The priors, each with a weight.", max_length=limits.MIXTURE_COMPONENTS)
    ]

    @model_validator(mode="before")
    @classmethod
    def _count_components(cls, data: Any) -> Any:
        """Counted before any component is read, since nesting multiplies the work."""
        level, count = [data], 0
        for _ in range(limits.MIXTURE_DEPTH + 1):
            nested = [unboxed(item).get("components") for item in level if type(unboxed(item)) is dict]
            level = [item for items in nested if items for item in (items if type(items) is list else [items])]
            count += len(level)
        if level or count > limits.MIXTURE_COMPONENTS:
            message = f"The limits are {limits.MIXTURE_COMPONENTS} components, nested {limits.MIXTURE_DEPTH} deep."
            refuse(message, "components", code="limit_exceeded")
        return data


AnyPrior = (
    NormalPrior
    | StudentTPrior
    | LocationScalePrior
    | HalfPrior
    | HalfStudentTPrior
    | ExponentialPrior
    | GammaPrior
    | LogNormalPrior
    | UniformPrior
    | FixedPrior
    | MixturePrior
)
PRIOR_SCHEMAS: dict[str, type[PriorBase]] = {
    name: schema for schema in get_args(AnyPrior) for name in get_args(schema.model_fields["family"].annotation)
}
PriorSchema = Annotated[AnyPrior, Field(discriminator="family"), tagged("family", PRIOR_SCHEMAS)]
MixturePrior.model_rebuild()
