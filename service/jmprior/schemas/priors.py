"""Priors on one coefficient. Each family names its parameters, builds its distribution and knows how it scales."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import EXPONENTIAL, Gamma, LogNormal
from jmprior.core.distributions.symmetric import CAUCHY, LAPLACE, LOGISTIC, NORMAL, POINT, UNIFORM, student_t
from jmprior.core.distributions.truncated import HALF_CAUCHY, HALF_NORMAL, positive_half
from jmprior.core.errors import Refusal, within
from jmprior.core.wording import number
from jmprior.schemas import limits
from jmprior.schemas.base import NonNegative, Number, Positive, Unbounded, about
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.wire import Wire, as_row, fixed_name, refuse, tagged, unboxed

_UNIT = "the coefficient's, or none under hazard_ratio_for"
_INVERSE_UNIT = "the inverse of the coefficient's"
_ELICITED = " Required, unless elicit is to solve for it."


def _enough_df(df: float) -> float:
    if df < limits.LEAST_DF:
        refuse(f"The degrees of freedom must be at least {limits.LEAST_DF}.")
    return df


DegreesOfFreedom = Annotated[Unbounded, AfterValidator(_enough_df)]
Df = Annotated[DegreesOfFreedom | None, about('Degrees of freedom; "Inf" gives a normal.' + _ELICITED, "none")]
Location = Annotated[Number | None, about("The center." + _ELICITED, _UNIT)]
ScaleParameter = Annotated[Positive | None, about("The scale." + _ELICITED, _UNIT)]
Rate = Annotated[Positive | None, about("The rate, which is 1 over the scale." + _ELICITED, _INVERSE_UNIT)]

# Gives the term's difference for a `hazard_ratio_for` row, and that row's label.
DifferenceFor = Callable[[ContrastRow], tuple[float, str]]


class PriorBase(Wire):
    # Each parameter, with the power of the coefficient's scale that it carries.
    parameters: ClassVar[dict[str, int]] = {}

    family: Annotated[str, about("The family.")]
    lower: Annotated[Unbounded | None, about("Truncates below: bounds the signed coefficient.", _UNIT)] = None
    upper: Annotated[Unbounded | None, about("Truncates above: bounds the signed coefficient.", _UNIT)] = None
    hazard_ratio_for: Annotated[
        Annotated[ContrastRow, as_row(ContrastRow)] | None,
        about("Says that the prior describes the hazard ratio of this contrast, not the coefficient."),
    ] = None
    weight: Annotated[NonNegative | None, about("Its weight, for a mixture component only.", "probability")] = None

    @abstractmethod
    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        """The distribution that the parameters state, before any truncation."""

    @property
    def missing(self) -> list[str]:
        return [name for name in self.parameters if getattr(self, name) is None]

    @property
    def values(self) -> list[float]:
        """The parameters in order, all of which must be present."""
        values = [getattr(self, name) for name in self.parameters]
        if None in values:
            raise Refusal(
                "invalid_request", f"A {self.family} prior needs {' and '.join(self.missing)}.", self.missing[0]
            )
        return values

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper

    @property
    def truncated(self) -> bool:
        return (self.lower is not None or self.upper is not None) and self.bounds != (-math.inf, math.inf)

    def build(self, difference_for: DifferenceFor) -> Mixture:
        """The prior on the coefficient."""
        prior = self._stated(difference_for)
        if self.truncated:
            lower, upper = self.bounds
            if not lower < upper:
                raise Refusal("invalid_request", "lower must be less than upper.", "lower")
            prior = prior.truncated(lower, upper)
        if self.hazard_ratio_for is None:
            return prior
        with within("hazard_ratio_for"):
            difference, _ = difference_for(self.hazard_ratio_for)
        return prior.logged().moved(0.0, 1 / difference)

    def describe(self, difference_for: DifferenceFor) -> str:
        text = self._family_text(difference_for)
        if self.truncated:
            text += f" truncated to [{', '.join(map(number, self.bounds))}]"
        if self.hazard_ratio_for is not None:
            text += f" on the hazard ratio for {difference_for(self.hazard_ratio_for)[1]}"
        return text

    def _family_text(self, difference_for: DifferenceFor) -> str:
        return f"{self.family}({', '.join([f'{name} = {number(getattr(self, name))}' for name in self.parameters])})"

    def scaled(self, factor: float, restate: Callable[[ContrastRow], ContrastRow]) -> Self:
        """The prior on factor × the coefficient. One on a hazard ratio stays as it is, with its row restated."""
        if self.hazard_ratio_for is not None:
            return self.model_copy(update={"hazard_ratio_for": restate(self.hazard_ratio_for)})
        bounds = [None if bound is None or math.isinf(bound) else bound * factor for bound in (self.lower, self.upper)]
        lower, upper = bounds if factor > 0 else reversed(bounds)
        return self.model_copy(update={**self._scaled_parameters(factor, restate), "lower": lower, "upper": upper})

    def _scaled_parameters(self, factor: float, restate: Callable[[ContrastRow], ContrastRow]) -> dict[str, Any]:
        return {
            name: getattr(self, name) * (factor if name in _SIGNED else abs(factor)) ** power + 0.0
            for name, power in self.parameters.items()
        }


_SIGNED = {"mean", "location", "value", "lower", "upper"}


class NormalPrior(PriorBase):
    """A normal prior. Give one of sd, variance and precision; answers state the sd."""

    parameters: ClassVar = {"mean": 1, "sd": 1}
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

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        return Mixture.of(NORMAL, *self.values)


class StudentTPrior(PriorBase):
    """A Student t prior."""

    parameters: ClassVar = {"df": 0, "location": 1, "scale": 1}
    family: Annotated[Literal["student_t"], about("The family.")] = "student_t"
    df: Df = None
    location: Location = None
    scale: ScaleParameter = None

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        df, location, scale = self.values
        return Mixture.of(student_t(df), location, scale)


class LocationScalePrior(PriorBase):
    """A Cauchy, Laplace or logistic prior."""

    parameters: ClassVar = {"location": 1, "scale": 1}
    family: Annotated[Literal["cauchy", "laplace", "logistic"], about("The family.")]
    location: Location = None
    scale: ScaleParameter = None

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        return Mixture.of({"cauchy": CAUCHY, "laplace": LAPLACE, "logistic": LOGISTIC}[self.family], *self.values)


class OneSidedPrior(PriorBase):
    direction: Annotated[
        Literal["positive", "negative"],
        BeforeValidator(fixed_name),
        about("negative mirrors the family onto negative coefficients."),
    ] = "positive"

    @abstractmethod
    def _positive(self) -> Mixture: ...

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        return self._positive() if self.direction == "positive" else self._positive().mirrored

    def _family_text(self, difference_for: DifferenceFor) -> str:
        return ("" if self.direction == "positive" else "negative ") + super()._family_text(difference_for)

    def _scaled_parameters(self, factor: float, restate: Callable[[ContrastRow], ContrastRow]) -> dict[str, Any]:
        direction = "positive" if (self.direction == "positive") == (factor > 0) else "negative"
        return {**super()._scaled_parameters(factor, restate), "direction": direction}


class HalfPrior(OneSidedPrior):
    """The positive half of a normal or a Cauchy centered on zero."""

    parameters: ClassVar = {"scale": 1}
    family: Annotated[Literal["half_normal", "half_cauchy"], about("The family.")]
    scale: ScaleParameter = None

    def _positive(self) -> Mixture:
        return Mixture.of(HALF_NORMAL if self.family == "half_normal" else HALF_CAUCHY, 0.0, *self.values)


class HalfStudentTPrior(OneSidedPrior):
    """The positive half of a Student t centered on zero."""

    parameters: ClassVar = {"df": 0, "scale": 1}
    family: Annotated[Literal["half_student_t"], about("The family.")] = "half_student_t"
    df: Df = None
    scale: ScaleParameter = None

    def _positive(self) -> Mixture:
        df, scale = self.values
        return Mixture.of(positive_half(student_t(df)), 0.0, scale)


class ExponentialPrior(OneSidedPrior):
    """An exponential prior."""

    parameters: ClassVar = {"rate": -1}
    family: Annotated[Literal["exponential"], about("The family.")] = "exponential"
    rate: Rate = None

    def _positive(self) -> Mixture:
        return Mixture.of(EXPONENTIAL, 0.0, 1 / self.values[0])


class GammaPrior(OneSidedPrior):
    """A gamma prior."""

    parameters: ClassVar = {"shape": 0, "rate": -1}
    family: Annotated[Literal["gamma"], about("The family.")] = "gamma"
    shape: Annotated[
        Annotated[Number, Field(ge=limits.SHAPES[0], le=limits.SHAPES[1])] | None,
        about("The shape." + _ELICITED, "none"),
    ] = None
    rate: Rate = None

    def _positive(self) -> Mixture:
        shape, rate = self.values
        return Mixture.of(EXPONENTIAL if shape == 1 else Gamma(shape), 0.0, 1 / rate)


class LogNormalPrior(OneSidedPrior):
    """A lognormal prior."""

    parameters: ClassVar = {"meanlog": 0, "sdlog": 0}
    family: Annotated[Literal["lognormal"], about("The family.")] = "lognormal"
    meanlog: Annotated[
        Annotated[Number, Field(ge=-230, le=230)] | None, about("The mean of the log." + _ELICITED, "log of " + _UNIT)
    ] = None
    sdlog: Annotated[
        Annotated[Number, Field(ge=limits.SDLOGS[0], le=limits.SDLOGS[1])] | None,
        about("The standard deviation of the log." + _ELICITED, "none"),
    ] = None

    def _positive(self) -> Mixture:
        meanlog, sdlog = self.values
        return Mixture.of(LogNormal(sdlog), 0.0, math.exp(meanlog))

    def _scaled_parameters(self, factor: float, restate: Callable[[ContrastRow], ContrastRow]) -> dict[str, Any]:
        return {**super()._scaled_parameters(factor, restate), "meanlog": self.values[0] + math.log(abs(factor))}


class UniformPrior(PriorBase):
    """A uniform prior."""

    parameters: ClassVar = {"lower": 1, "upper": 1}
    family: Annotated[Literal["uniform"], about("The family.")] = "uniform"
    lower: Annotated[Number | None, about("The lower end." + _ELICITED, _UNIT)] = None
    upper: Annotated[Number | None, about("The upper end." + _ELICITED, _UNIT)] = None

    @property
    def truncated(self) -> bool:
        return False

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        lower, upper = self.values
        if not upper - lower >= 1 / limits.MAGNITUDE:
            raise Refusal("invalid_request", "lower must be less than upper.", "lower")
        return Mixture.of(UNIFORM, (lower + upper) / 2, (upper - lower) / 2)


class FixedPrior(PriorBase):
    """A coefficient that is known, such as a fitted estimate."""

    parameters: ClassVar = {"value": 1}
    family: Annotated[Literal["fixed"], about("The family.")] = "fixed"
    value: Annotated[Number | None, about("The value." + _ELICITED, _UNIT)] = None

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        return Mixture.of(POINT, *self.values)


class MixturePrior(PriorBase):
    """A weighted mixture of priors. Weights within 0.001 of summing to 1 are normalized."""

    family: Annotated[Literal["mixture"], about("The family.")] = "mixture"
    components: Annotated[list["Prior"], about("The priors, each with a weight.", max_length=limits.MIXTURE_COMPONENTS)]

    @model_validator(mode="before")
    @classmethod
    def _within_limits(cls, data: Any) -> Any:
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

    @property
    def weights(self) -> list[float]:
        for index, component in enumerate(self.components):
            if component.weight is None:
                raise Refusal("invalid_request", "Each component needs a weight.", f"components[{index}].weight")
        weights = [component.weight or 0.0 for component in self.components]
        if abs((total := math.fsum(weights)) - 1) > 0.001 + 1e-12:
            raise Refusal("invalid_request", f"The weights must sum to 1, not {number(total)}.", "components")
        return [weight / total for weight in weights]

    @property
    def missing(self) -> list[str]:
        return [name for component in self.components for name in component.missing]

    def _stated(self, difference_for: DifferenceFor) -> Mixture:
        weights, built = self.weights, []
        for index, component in enumerate(self.components):
            with within(f"components[{index}]"):
                built.append(component.build(difference_for if self.hazard_ratio_for is None else _already_a_ratio))
        return Mixture.mixing(zip(weights, built, strict=True))

    def _family_text(self, difference_for: DifferenceFor) -> str:
        pairs = zip(self.weights, self.components, strict=True)
        return f"mixture({' + '.join(f'{number(weight)} × {part.describe(difference_for)}' for weight, part in pairs)})"

    def _scaled_parameters(self, factor: float, restate: Callable[[ContrastRow], ContrastRow]) -> dict[str, Any]:
        return {"components": [component.scaled(factor, restate) for component in self.components]}


def _already_a_ratio(row: ContrastRow) -> tuple[float, str]:
    raise Refusal("invalid_request", "Give hazard_ratio_for on the mixture or on its components, not on both.")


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
FAMILIES: dict[str, type[PriorBase]] = {
    name: schema for schema in get_args(AnyPrior) for name in get_args(schema.model_fields["family"].annotation)
}
Prior = Annotated[AnyPrior, Field(discriminator="family"), tagged("family", FAMILIES)]
MixturePrior.model_rebuild()
