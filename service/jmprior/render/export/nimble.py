"""NIMBLE."""

import math

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export import bugs
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import literal


def write(layout: Layout, specification: Specification) -> Script:
    graph = bugs.graph_of(layout, specification)
    graph.warn_of_far_bounds("NIMBLE")
    body = ["library(nimble)", "", "code <- nimbleCode({", *bugs.statements(graph, _distribution), "})"]
    return graph.script("NIMBLE", body)


def _distribution(part: Named) -> str:
    text = part.spelled(part.spelling.nimble)
    lower = literal(part.lower) if math.isfinite(part.lower) else "-Inf"
    upper = literal(part.upper) if math.isfinite(part.upper) else "Inf"
    return f"T({text}, {lower}, {upper})" if part.truncated else text
