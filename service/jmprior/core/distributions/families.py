"""The families that a prior can name. Each declares its parameters, and all else follows from their roles."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.base import Distribution, standard_quantiles
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import EXPONENTIAL, Gamma, LogNormal
from jmprior.core.distributions.symmetric import CAUCHY, LAPLACE, LOGISTIC, NORMAL, POINT, UNIFORM, student_t
from jmprior.core.distributions.truncated import HALF_CAUCHY, HALF_NORMAL, positive_half
from jmprior.core.errors import Refusal
from jmprior.core.limits import LEAST_DF, MAGNITUDE
from jmprior.core.numerics.least_squares import fit_linear
from jmprior.core.numerics.roots import Probabilities

Values = Mapping[str, float]


class Role(Enum):
    """X = location + scale × base(shapes), where a rate is 1 / scale and a log scale is log(scale)."""

    LOCATION = auto()
    SCALE = auto()
    RATE = auto()
    LOG_SCALE = auto()
    SHAPE = auto()


class Parameter(NamedTuple):
    name: str
    role: Role
    # Outside these, doubles no longer carry the family's quantiles or its density to the promised accuracy.
    limits: tuple[float, float] = (1 / MAGNITUDE, MAGNITUDE)
    # For a shape: the values from which elicitation starts its first, second and third search.
    usual: tuple[float, float, float] = (1.0, 0.1, 10.0)


def _location(name: str) -> Parameter:
    return Parameter(name, Role.LOCATION, (-MAGNITUDE, MAGNITUDE))


LOCATION, SCALE, RATE = _location("location"), Parameter("scale", Role.SCALE), Parameter("rate", Role.RATE)
DF = Parameter("df", Role.SHAPE, (LEAST_DF, math.inf), (4.0, 0.8, 40.0))
SHAPE = Parameter("shape", Role.SHAPE, (1e-3, 1e6))
MEANLOG, SDLOG = Parameter("meanlog", Role.LOG_SCALE, (-230, 230)), Parameter("sdlog", Role.SHAPE, (1e-6, 50.0))


@dataclass(frozen=True)
class Family:
    """One parameter must be a scale, a rate or a log scale, so that a change of unit stays within the family."""

    name: str
    # As a sentence of the report names it.
    title: str
    parameters: tuple[Parameter, ...]
    # Gives the standard form, from the shapes in order.
    base: Callable[..., Distribution]
    # Its support is the positive half-line, and a prior may mirror it.
    one_sided: bool = False

    def distribution(self, values: Values) -> Mixture:
        location, scale = 0.0, 1.0
        for name, role, _, _ in self.parameters:
            value = values[name]
            if role is Role.LOCATION:
                location = value
            elif role is not Role.SHAPE:
                scale = value if role is Role.SCALE else 1 / value if role is Role.RATE else math.exp(value)
        return Mixture.of(self.standard_form(values), location, scale)

    def standard_form(self, values: Values) -> Distribution:
        return self.base(*(values[each.name] for each in self.parameters if each.role is Role.SHAPE))

    def scaled(self, values: Values, factor: float) -> Values:
        """The parameters of factor × X, or for a one-sided family of |factor| × X."""
        if factor < 0 and not self.one_sided and not self.standard_form(values).symmetric:
            message = (
                f"This change reverses the coefficient's sign, and the {self.title} family does not include its own "
                "mirror image. Choose a term that rises where the old one does."
            )
            raise Refusal("not_expressible", message)
        size = abs(factor)
        factors = {Role.LOCATION: factor, Role.SCALE: size, Role.RATE: 1 / size}
        return {
            name: values[name] * factors.get(role, 1.0) + (math.log(size) if role is Role.LOG_SCALE else 0.0)
            for name, role, _, _ in self.parameters
        }

    def widened(self, values: Values, factor: float, of_ratio: bool) -> tuple["Family", Values] | None:
        """`factor` times the spread, about the location or the end at zero. With `of_ratio`, X is a hazard ratio.

        None where a larger scale would move the prior and not just spread it: for a one-sided family that describes a
        ratio, or that peaks away from zero. Such a family overrides this to change its shape, as the gamma does.
        """
        if self.one_sided and (of_ratio or self.standard_form(values).edge_power > 1):
            return None
        centers = {name: values[name] for name, role, _, _ in self.parameters if role is Role.LOCATION}
        return self, {**self.scaled(values, factor), **centers}

    def guess(self, given: Values, x: Array, target: Probabilities, attempt: int) -> Values:
        """Parameters that put the quantiles near x: exactly in least squares, unless a shape has to be guessed.

        A parameter is nan if the quantiles do not determine it, and a scale is negative if they are in the wrong
        order. `attempt` picks among a shape's `usual` values. A family with a log scale overrides this.
        """
        shapes = {
            name: given.get(name) or usual[attempt] for name, role, _, usual in self.parameters if role is Role.SHAPE
        }
        z = standard_quantiles(self.standard_form(shapes), target)
        # With the shapes chosen, x = location + scale × z is linear in the rest.
        linear = [parameter for parameter in self.parameters if parameter.role is not Role.SHAPE]
        design = np.array([np.ones(x.size) if each.role is Role.LOCATION else z for each in linear]).T

        def inverted(parameter: Parameter, value: float) -> float:
            return 1 / (value or math.nan) if parameter.role is Role.RATE else value

        fitted = fit_linear(
            design, x, [inverted(each, given[each.name]) if each.name in given else None for each in linear]
        )
        return shapes | {each.name: inverted(each, value) for each, value in zip(linear, fitted, strict=True)}


def _lognormal_through(given: Values, x: Array, target: Probabilities) -> list[float]:
    logs = np.log(np.maximum(x, 1e-3 * np.abs(x).min() or 1 / MAGNITUDE))
    design = np.array([np.ones(x.size), standard_quantiles(NORMAL, target)]).T
    return fit_linear(design, logs, [given.get("meanlog"), given.get("sdlog")])


def _gamma_shape_through(x: Array, target: Probabilities) -> float:
    """The shape that gives the two outermost quantiles their ratio, or a rough one where none is found.

    The log of that ratio falls like 1 / shape and then like 1 / √shape. So its own log is nearly a straight line in the
    log of the shape, and secant steps close in at once.
    """
    points = sorted(zip(target.below.tolist(), x.tolist(), strict=True))
    (p_low, low), (p_high, high) = points[0], points[-1]
    if not (0 < p_low < p_high < 1 and 0 < low < high):
        return 2.0
    asked = math.log(high / low)
    sdlog = asked / (special.ndtri(p_high) - special.ndtri(p_low))  # A gamma is close to a lognormal of this spread.
    rough = float(sdlog**-2 + 0.3 / max(sdlog, 1))
    shape, slope, step, last_miss = rough, -0.6, 0.0, 0.0
    for _ in range(12):
        lower, upper = special.gammaincinv(shape, (p_low, p_high)).tolist()
        if not 1 / MAGNITUDE < lower < upper:
            break
        miss = math.log(math.log(upper / lower) / asked)
        if abs(miss) < 1e-13:
            return shape
        slope = min((miss - last_miss) / step, -0.1) if step else slope
        step, last_miss = min(max(-miss / slope, -3.0), 3.0), miss
        shape *= math.exp(step)
    return rough


class _Gamma(Family):
    def widened(self, values: Values, factor: float, of_ratio: bool) -> tuple[Family, Values]:
        """The mean, shape / rate, stays."""
        return self, {name: value / factor**2 for name, value in values.items()}

    def guess(self, given: Values, x: Array, target: Probabilities, attempt: int) -> Values:
        if "shape" not in given:
            if "rate" in given:
                near = float(np.nan_to_num(special.gdtrib(given["rate"], target.below[0], x[0]), nan=2.0))
            else:
                near = _gamma_shape_through(x, target)
            given = {**given, "shape": min(max(near * SHAPE.usual[attempt], SHAPE.limits[0]), SHAPE.limits[1])}
        return super().guess(given, x, target, attempt)


class _Exponential(Family):
    def widened(self, values: Values, factor: float, of_ratio: bool) -> tuple[Family, Values] | None:
        if of_ratio:
            return FAMILIES["gamma"].widened({"shape": 1.0, **values}, factor, of_ratio)
        return super().widened(values, factor, of_ratio)


class _LogNormal(Family):
    def widened(self, values: Values, factor: float, of_ratio: bool) -> tuple[Family, Values]:
        return self, {**values, "sdlog": factor * values["sdlog"]}

    def guess(self, given: Values, x: Array, target: Probabilities, attempt: int) -> Values:
        return dict(zip(("meanlog", "sdlog"), _lognormal_through(given, x, target), strict=True))


class _Uniform(Family):
    def distribution(self, values: Values) -> Mixture:
        lower, upper = values["lower"], values["upper"]
        if not upper - lower >= 1 / MAGNITUDE:
            raise Refusal("invalid_request", "lower must be less than upper.", "lower")
        return Mixture.of(UNIFORM, (lower + upper) / 2, (upper - lower) / 2)

    def scaled(self, values: Values, factor: float) -> Values:
        return dict(zip(("lower", "upper"), sorted(super().scaled(values, factor).values()), strict=True))

    def widened(self, values: Values, factor: float, of_ratio: bool) -> tuple[Family, Values] | None:
        lower, upper = values["lower"], values["upper"]
        if 0 in (lower, upper):
            return None if of_ratio else (self, self.scaled(values, factor))
        if of_ratio:
            beyond = math.sqrt(upper / lower) ** (factor - 1)
            return self, {"lower": lower / beyond, "upper": upper * beyond}
        beyond = (upper - lower) / 2 * (factor - 1)
        return self, {"lower": lower - beyond, "upper": upper + beyond}

    def guess(self, given: Values, x: Array, target: Probabilities, attempt: int) -> Values:
        ends = fit_linear(np.array([1 - target.below, target.below]).T, x, [given.get("lower"), given.get("upper")])
        return dict(zip(("lower", "upper"), ends, strict=True))


def _half_t(df: float) -> Distribution:
    return positive_half(student_t(df))


FAMILIES = {
    family.name: family
    for family in [
        Family("normal", "normal", (_location("mean"), Parameter("sd", Role.SCALE)), lambda: NORMAL),
        Family("student_t", "Student t", (DF, LOCATION, SCALE), student_t),
        Family("cauchy", "Cauchy", (LOCATION, SCALE), lambda: CAUCHY),
        Family("laplace", "Laplace", (LOCATION, SCALE), lambda: LAPLACE),
        Family("logistic", "logistic", (LOCATION, SCALE), lambda: LOGISTIC),
        Family("half_normal", "half-normal", (SCALE,), lambda: HALF_NORMAL, one_sided=True),
        Family("half_cauchy", "half-Cauchy", (SCALE,), lambda: HALF_CAUCHY, one_sided=True),
        Family("half_student_t", "half-Student t", (DF, SCALE), _half_t, one_sided=True),
        _Exponential("exponential", "exponential", (RATE,), lambda: EXPONENTIAL, one_sided=True),
        _Gamma("gamma", "gamma", (SHAPE, RATE), lambda a: EXPONENTIAL if a == 1 else Gamma(a), one_sided=True),
        _LogNormal("lognormal", "log-normal", (MEANLOG, SDLOG), LogNormal, one_sided=True),
        _Uniform("uniform", "uniform", (_location("lower"), _location("upper")), lambda: UNIFORM),
        Family("fixed", "fixed", (_location("value"),), lambda: POINT),
        # A prior of this family has components in place of parameters.
        Family("mixture", "mixture", (), lambda: POINT),
    ]
}
MIXTURE = FAMILIES["mixture"]
