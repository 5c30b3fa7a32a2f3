"""The ways in which a report varies the prior when the request names no alternatives."""

import math
from typing import Any, NamedTuple

import numpy as np

from jmprior.schemas.compare import Alternative
from jmprior.schemas.joint_priors import joint_schema
from jmprior.schemas.terms import Specification

# A prior as it is sent, which a variation changes and the schemas then check again.
Stated = dict[str, Any]

_HEAVY_DF = 3.0


class Variation(NamedTuple):
    name: str
    spread: float = 1.0
    heavy: bool = False
    centered: bool = False


VARIATIONS = (
    Variation("half the spread", spread=0.5),
    Variation("twice the spread", spread=2.0),
    Variation("heavier tails", heavy=True),
    Variation("centered on no association", centered=True),
)


def varied(request: Specification, variation: Variation) -> Alternative | None:
    """None where the variation changes nothing. A covariate's own prior is no part of the association, and stays."""
    stated = [term.model_dump(exclude_none=True) for term in request.terms]
    terms = [
        {**term, "prior": _prior(term["prior"], variation)}
        if "prior" in term and term["feature"] != "covariate"
        else term
        for term in stated
    ]
    if (joint := request.build().priors.joint) is None:
        priors = [term["prior"] for term in terms]
        return None if terms == stated else Alternative.model_validate({"name": variation.name, "priors": priors})
    before = joint_schema(joint.df, joint.location, joint.scale_matrix).model_dump()
    after = joint_schema(
        min(joint.df, _HEAVY_DF) if variation.heavy else joint.df,
        np.zeros_like(joint.location) if variation.centered else joint.location,
        joint.scale_matrix * variation.spread**2,
    ).model_dump()
    if (terms, after) == (stated, before):
        return None
    return Alternative.model_validate({"name": variation.name, "terms": terms, "joint_prior": after})


def _prior(prior: Stated, variation: Variation, of_ratio: bool = False) -> Stated:
    of_ratio = of_ratio or "hazard_ratio_for" in prior
    if prior["family"] == "mixture":
        return {**prior, "components": [_prior(each, variation, of_ratio) for each in prior["components"]]}
    if variation.heavy:
        return prior if of_ratio else _heavier(prior)
    if variation.centered:
        if "lower" in prior or "upper" in prior:
            return prior  # A truncated prior's parameter is not its center.
        center = {"meanlog": 0.0} if of_ratio else {"mean": 0.0, "location": 0.0}
        return {key: center.get(key, value) for key, value in prior.items()}
    return {**prior, **_spread(prior, variation.spread, of_ratio)} if variation.spread != 1 else prior


def _spread(prior: Stated, factor: float, of_ratio: bool) -> Stated:
    """The parameters that change. The center stays, or for a prior that starts at zero, that bound."""
    match prior["family"]:
        case "gamma":
            return {"shape": prior["shape"] / factor**2, "rate": prior["rate"] / factor**2}
        case "exponential" if of_ratio:
            return _spread({**prior, "family": "gamma", "shape": 1.0}, factor, of_ratio) | {"family": "gamma"}
        case "exponential":
            return {"rate": prior["rate"] / factor}
        case "uniform" if of_ratio and prior["lower"] > 0:
            beyond = math.sqrt(prior["upper"] / prior["lower"]) ** (factor - 1)
            return {"lower": prior["lower"] / beyond, "upper": prior["upper"] * beyond}
        case "uniform" | "half_normal" | "half_cauchy" | "half_student_t" if of_ratio:
            return {}  # Scaling such a ratio would move its log, not spread it.
        case "uniform" if 0 in (prior["lower"], prior["upper"]):
            return {"lower": prior["lower"] * factor, "upper": prior["upper"] * factor}
        case "uniform":
            beyond = (prior["upper"] - prior["lower"]) / 2 * (factor - 1)
            return {"lower": prior["lower"] - beyond, "upper": prior["upper"] + beyond}
    return {key: prior[key] * factor for key in ("sd", "scale", "sdlog") if key in prior}


def _heavier(prior: Stated) -> Stated:
    """A t of the same center and scale, in place of a family with lighter tails."""
    renamed = {{"mean": "location", "sd": "scale"}.get(key, key): value for key, value in prior.items()}
    match prior["family"]:
        case "normal" | "laplace" | "logistic":
            return {**renamed, "family": "student_t", "df": _HEAVY_DF}
        case "half_normal":
            return {**renamed, "family": "half_student_t", "df": _HEAVY_DF}
        case "student_t" | "half_student_t":
            return {**prior, "df": min(float(prior["df"]), _HEAVY_DF)}
    return prior
