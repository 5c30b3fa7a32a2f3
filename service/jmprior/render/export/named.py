"""A prior, taken apart into the named distributions that fitting software has."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jmprior.core.distributions.base import Distribution, Mirrored
from jmprior.core.distributions.log import Log
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.distributions.positive import Exponential, Gamma, LogNormal
from jmprior.core.distributions.symmetric import (
    UNIFORM,
    Cauchy,
    Laplace,
    Logistic,
    Normal,
    PointMass,
    StudentT,
    Uniform,
)
from jmprior.core.distributions.truncated import Truncated
from jmprior.render.export.text import denoised, literal


class Spelling(NamedTuple):
    """A distribution in each language. Where one is empty, that target refuses the prior.

    `Named.spelled` fills in the braces, each with an attribute of `Named` or one of the values that it derives.
    """

    family: str
    stan: str
    jags: str
    nimble: str
    pymc: str
    jmpost: str = ""
    # The attribute of the distribution that is its `shape`.
    shape: str = ""


# JAGS takes a precision or a rate where others take a scale. So does NIMBLE, unless the scale is named.
SPELLINGS: dict[type[Distribution], Spelling] = {
    Normal: Spelling(
        "normal", "normal({location}, {scale})", "dnorm({location}, {precision})", "dnorm({location}, sd = {scale})",
        "Normal(mu={location}, sigma={scale})", "prior_normal({location}, {scale})",
    ),
    StudentT: Spelling(
        "student_t", "student_t({shape}, {location}, {scale})", "dt({location}, {precision}, {shape})",
        "dt(mu = {location}, sigma = {scale}, df = {shape})", "StudentT(nu={shape}, mu={location}, sigma={scale})",
        "prior_student_t({shape}, {location}, {scale})", shape="df",
    ),
    Cauchy: Spelling(
        "cauchy", "cauchy({location}, {scale})", "dt({location}, {precision}, 1)",
        "dt(mu = {location}, sigma = {scale}, df = 1)", "Cauchy(alpha={location}, beta={scale})",
        "prior_cauchy({location}, {scale})", shape="df",
    ),
    Laplace: Spelling(
        "laplace", "double_exponential({location}, {scale})", "ddexp({location}, {rate})",
        "ddexp({location}, scale = {scale})", "Laplace(mu={location}, b={scale})",
    ),
    Logistic: Spelling(
        "logistic", "logistic({location}, {scale})", "dlogis({location}, {rate})",
        "dlogis({location}, scale = {scale})", "Logistic(mu={location}, s={scale})",
        "prior_logistic({location}, {scale})",
    ),
    Uniform: Spelling(
        "uniform", "uniform({lower}, {upper})", "dunif({lower}, {upper})", "dunif({lower}, {upper})",
        "Uniform(lower={lower}, upper={upper})", "prior_uniform({lower}, {upper})",
    ),
    Exponential: Spelling(
        "exponential", "exponential({rate})", "dexp({rate})", "dexp(rate = {rate})", "Exponential(lam={rate})",
        "prior_gamma(1, {rate})",
    ),
    Gamma: Spelling(
        "gamma", "gamma({shape}, {rate})", "dgamma({shape}, {rate})", "dgamma(shape = {shape}, rate = {rate})",
        "Gamma(alpha={shape}, beta={rate})", "prior_gamma({shape}, {rate})", shape="shape",
    ),
    LogNormal: Spelling(
        "lognormal", "lognormal({log_scale}, {shape})", "dlnorm({log_scale}, {shape_precision})",
        "dlnorm({log_scale}, sdlog = {shape})", "LogNormal(mu={log_scale}, sigma={shape})",
        "prior_lognormal({log_scale}, {shape})", shape="sigma",
    ),
    # The languages state a constant by assignment.
    PointMass: Spelling("fixed", "", "", "", "", "prior_const({location})"),
}  # fmt: skip


class Named(NamedTuple):
    """X = location + scale × base, between its bounds. The coefficient is X, or −X, or log(X) / difference."""

    base: Distribution
    location: float
    scale: float
    lower: float
    upper: float
    truncated: bool = False
    negated: bool = False
    # Where X is a hazard ratio: the difference in the term that it is the ratio for.
    difference: float | None = None
    weight: float = 1.0

    @property
    def spelling(self) -> Spelling:
        return SPELLINGS[type(self.base)]

    @property
    def family(self) -> str:
        return self.spelling.family

    @property
    def shape(self) -> float:
        return float(getattr(self.base, self.spelling.shape))

    @property
    def precision(self) -> float:
        """nan where a double cannot hold it, which `literal` refuses."""
        return float(np.float64(self.scale) ** -2) or math.nan

    @property
    def direct(self) -> bool:
        """X is the coefficient itself."""
        return not self.negated and self.difference is None

    @property
    def plain(self) -> bool:
        return self.direct and not self.truncated

    @property
    def log_mass(self) -> float:
        """The log probability that the family, untruncated, gives to the bounds."""
        if not self.truncated:
            return 0.0
        return float(self.base.log_mass(*((end - self.location) / self.scale for end in (self.lower, self.upper)))[0])

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest coefficient. `lower` and `upper` are those of X."""
        ends = np.array([self.lower, self.upper])
        ends = np.log(ends) / self.difference if self.difference else -ends if self.negated else ends
        return denoised(ends.min()), denoised(ends.max())

    def same_as(self, other: "Named") -> bool:
        """The same distribution, but for rounding."""
        own, others = (
            [each.location, each.scale, each.lower, each.upper, each.shape if each.spelling.shape else 0.0]
            for each in (self, other)
        )
        return self.family == other.family and np.allclose(own, others, rtol=1e-12, atol=0)

    def spelled(self, template: str, number: Callable[[float], str] = literal) -> str:
        """A field in braces is one of `derived`, or else an attribute."""
        derived = {
            "rate": lambda: 1 / self.scale,
            "log_scale": lambda: denoised(math.log(self.scale), 1.0),
            "shape_precision": lambda: self.shape**-2,
        }
        return re.sub(
            r"{(\w+)}",
            lambda field: number(derived[field[1]]() if field[1] in derived else getattr(self, field[1])),
            template,
        )


def named_components(prior: Mixture) -> list[Named]:
    return [_named(base, shift, scale)._replace(weight=weight) for base, shift, scale, weight in prior.components]


def _named(base: Distribution, shift: float, scale: float) -> Named:
    """shift + scale × base, where the scale may be negative."""
    if isinstance(base, Mirrored):
        return _named(base.base, shift, -scale)
    if isinstance(base, Log):
        unit = float(np.exp(shift / scale))
        return _named(base.base, unit * base.offset, unit)._replace(difference=1 / scale)
    ends = sorted(denoised(end, abs(shift)) for end in Component(base, shift, scale).support)
    if isinstance(base, Truncated):
        whole = _named(base.base, shift, scale)
        lower, upper = _ends_of_variable(whole, ends)
        return whole._replace(
            lower=max(lower, whole.lower), upper=min(upper, whole.upper), truncated=whole.base is not UNIFORM
        )
    if base.symmetric:
        return Named(base, shift, abs(scale), *ends)  # type: ignore[arg-type]
    whole = Named(base, 0.0, abs(scale), 0.0, 0.0, negated=scale < 0)
    lower, upper = _ends_of_variable(whole, ends)
    return whole._replace(location=(-shift if whole.negated else shift) + 0.0, lower=lower + 0.0, upper=upper)


def _ends_of_variable(component: Named, coefficients: list[float]) -> list[float]:
    """The values of X that give these coefficients, in ascending order."""
    ends = np.array(coefficients)
    if component.difference:
        ends = np.exp(ends * component.difference)
    return sorted((-ends if component.negated else ends).tolist())
