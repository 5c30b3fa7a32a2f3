"""JAGS."""

import math

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export import bugs
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import literal


def write(layout: Layout, specification: Specification) -> Script:
    graph = bugs.graph_of(layout, specification)
    graph.warn_of_far_bounds("JAGS")
    return graph.script("JAGS", ["model {", *bugs.statements(graph, _distribution), "}"])


def _distribution(part: Named) -> str:
    bounds = ",".join(literal(end) if math.isfinite(end) else "" for end in (part.lower, part.upper))
    return part.spelled(part.spelling.jags) + (f" T({bounds})" if part.truncated else "")
