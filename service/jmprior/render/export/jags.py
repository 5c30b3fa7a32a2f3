"""JAGS, whose distributions take a precision or a rate where others take a scale."""

import math

from jmprior.render.export import bugs
from jmprior.render.export.components import Component
from jmprior.render.export.study import Script, Study
from jmprior.render.export.text import literal


def write(study: Study) -> Script:
    graph = bugs.graph_of(study)
    graph.warn_of_far_bounds("JAGS")
    return graph.script("JAGS", ["model {", *bugs.statements(graph, _distribution), "}"])


def _distribution(part: Component) -> str:
    own = list(part.parameters().values())
    name, values = {
        "normal": ("dnorm", [part.location, part.precision]),
        "student_t": ("dt", [part.location, part.precision, part.shape]),
        "cauchy": ("dt", [part.location, part.precision, 1]),
        "laplace": ("ddexp", [part.location, 1 / part.scale]),
        "logistic": ("dlogis", [part.location, 1 / part.scale]),
        "lognormal": ("dlnorm", [own[0], part.shape**-2]),
        "uniform": ("dunif", own),
        "exponential": ("dexp", own),
        "gamma": ("dgamma", own),
    }[part.family]
    bounds = ",".join(literal(end) if math.isfinite(end) else "" for end in (part.lower, part.upper))
    return f"{name}({', '.join(map(literal, values))})" + (f" T({bounds})" if part.truncated else "")
