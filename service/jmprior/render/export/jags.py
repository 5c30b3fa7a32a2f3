"""JAGS."""

import math

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export import bugs
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import literal


def write(layout: Layout, specification: Specification) -> Script:
    return bugs.script(layout, specification, "JAGS", _distribution, ["model {"], "}")


def _distribution(prior: Named) -> str:
    bounds = ",".join(literal(end) if math.isfinite(end) else "" for end in (prior.lower, prior.upper))
    return prior.spelled(prior.spelling.jags) + (f" T({bounds})" if prior.truncated else "")
