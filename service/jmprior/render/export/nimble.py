"""NIMBLE. Its positional arguments are those of JAGS, so every scale is named."""

import math

from jmprior.render.export import bugs
from jmprior.render.export.components import Component
from jmprior.render.export.study import Script, Study
from jmprior.render.export.text import literal

_DISTRIBUTIONS = {
    "normal": "dnorm({location}, sd = {scale})",
    "student_t": "dt(mu = {location}, sigma = {scale}, df = {df})",
    "cauchy": "dt(mu = {location}, sigma = {scale}, df = 1)",
    "laplace": "ddexp({location}, scale = {scale})",
    "logistic": "dlogis({location}, scale = {scale})",
    "uniform": "dunif({lower}, {upper})",
    "exponential": "dexp(rate = {rate})",
    "gamma": "dgamma(shape = {shape}, rate = {rate})",
    "lognormal": "dlnorm({location}, sdlog = {scale})",
}


def write(study: Study) -> Script:
    graph = bugs.graph_of(study)
    graph.warn_of_far_bounds("NIMBLE")
    body = ["library(nimble)", "", "code <- nimbleCode({", *bugs.statements(graph, _distribution), "})"]
    return graph.script("NIMBLE", body)


def _distribution(part: Component) -> str:
    text = _DISTRIBUTIONS[part.family].format_map({name: literal(value) for name, value in part.parameters().items()})
    lower = literal(part.lower) if math.isfinite(part.lower) else "-Inf"
    upper = literal(part.upper) if math.isfinite(part.upper) else "Inf"
    return f"T({text}, {lower}, {upper})" if part.truncated else text
