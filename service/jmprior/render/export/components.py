"""A prior, taken apart into the named distributions that fitting software has."""

import math
from typing import NamedTuple

import numpy as np

from jmprior.core.distributions.base import Distribution, Mirrored
from jmprior.core.distributions.log import Log
from jmprior.core.distributions.mixture import Mixture, Piece
from jmprior.core.distributions.positive import EXPONENTIAL, Gamma, LogNormal
from jmprior.core.distributions.symmetric import CAUCHY, LAPLACE, LOGISTIC, NORMAL, POINT, UNIFORM, StudentT
from jmprior.core.distributions.truncated import Truncated
from jmprior.render.export.text import denoised

_NAMED = {
    NORMAL: "normal",
    CAUCHY: "cauchy",
    LAPLACE: "laplace",
    LOGISTIC: "logistic",
    UNIFORM: "uniform",
    POINT: "fixed",
    EXPONENTIAL: "exponential",
}
_SHAPED = {StudentT: ("student_t", "df"), Gamma: ("gamma", "shape"), LogNormal: ("lognormal", "sigma")}


class Component(NamedTuple):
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
    def family(self) -> str:
        return _NAMED.get(self.base) or _SHAPED[type(self.base)][0]

    @property
    def shape(self) -> float:
        """A t's degrees of freedom, a gamma's shape or a lognormal's sdlog."""
        return 1.0 if self.base in _NAMED else float(getattr(self.base, _SHAPED[type(self.base)][1]))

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
        """The coefficient's."""
        ends = np.array([self.lower, self.upper])
        ends = np.log(ends) / self.difference if self.difference else -ends if self.negated else ends
        return denoised(ends.min()), denoised(ends.max())

    def parameters(self) -> dict[str, float]:
        """The family's parameters, in the order and the form that Stan, PyMC and jmpost all take."""
        match self.family:
            case "student_t":
                return {"df": self.shape, "location": self.location, "scale": self.scale}
            case "uniform":
                return {"lower": self.lower, "upper": self.upper}
            case "exponential":
                return {"rate": 1 / self.scale}
            case "gamma":
                return {"shape": self.shape, "rate": 1 / self.scale}
            case "lognormal":
                return {"location": denoised(math.log(self.scale), 1.0), "scale": self.shape}
            case "fixed":
                return {"value": self.location}
        return {"location": self.location, "scale": self.scale}


def components(prior: Mixture) -> list[Component]:
    return [_component(base, shift, scale)._replace(weight=weight) for base, shift, scale, weight in prior.pieces]


def _component(base: Distribution, shift: float, scale: float) -> Component:
    """shift + scale × base, where the scale may be negative."""
    if isinstance(base, Mirrored):
        return _component(base.base, shift, -scale)
    if isinstance(base, Log):
        unit = float(np.exp(shift / scale))
        return _component(base.base, unit * base.offset, unit)._replace(difference=1 / scale)
    ends = sorted(denoised(end, abs(shift)) for end in Piece(base, shift, scale).support)
    if isinstance(base, Truncated):
        whole = _component(base.base, shift, scale)
        lower, upper = _ends_of_variable(whole, ends)
        return whole._replace(
            lower=max(lower, whole.lower), upper=min(upper, whole.upper), truncated=whole.base is not UNIFORM
        )
    if base.symmetric:
        return Component(base, shift, abs(scale), *ends)  # type: ignore[arg-type]
    return Component(base, 0.0, abs(scale), 0.0, math.inf, negated=scale < 0)


def _ends_of_variable(component: Component, coefficients: list[float]) -> list[float]:
    ends = np.array(coefficients)
    if component.difference:
        ends = np.exp(ends * component.difference)
    return sorted((-ends if component.negated else ends).tolist())
