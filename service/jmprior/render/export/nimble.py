"""NIMBLE."""

import math

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export import bugs
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import literal


def write(layout: Layout, specification: Specification) -> Script:
    start = ["library(nimble)", "", "code <- nimbleCode({"]
    return bugs.script(layout, specification, "NIMBLE", _distribution, start, "})")


def _distribution(prior: Named) -> str:
    text = prior.spelled(prior.spelling.nimble)
    lower = literal(prior.lower) if math.isfinite(prior.lower) else "-Inf"
    upper = literal(prior.upper) if math.isfinite(prior.upper) else "Inf"
    return f"T({text}, {lower}, {upper})" if prior.truncated else text
