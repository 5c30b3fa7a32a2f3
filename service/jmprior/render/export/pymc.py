"""PyMC."""

import math
import re
from collections.abc import Iterator

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export.expressions import Dialect
from jmprior.render.export.graph import Derived, Graph, MixtureChoice, MixtureDensity, Node, Note, Random
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import call, comment, comments, indented, literal

_HALVES = {"normal": "HalfNormal", "student_t": "HalfStudentT", "cauchy": "HalfCauchy"}


def _float(value: float) -> str:
    """PyTensor stores a small integer in eight bits, where sums overflow."""
    return repr(float(literal(value)))


def write(layout: Layout, specification: Specification) -> Script:
    graph = Graph("PyMC", layout, specification, Dialect("pymc", _float), _smooth)
    graph.warn_of_far_bounds()
    graph.warn_of_jumps()
    definitions, summands = graph.association()
    body = [
        "import pymc as pm",
        "import pytensor.tensor as pt",
        "",
        "with pm.Model() as model:",
        *indented((line for node in graph.nodes for line in _lines(graph, node)), 4),
        "",
        "",
        *comments(["Add this to the log hazard.", *graph.input_notes()]),
        *call("def association(", graph.arguments, "):", 4),
        *indented((line for name, own in definitions for line in _sum(f"{name} =", own)), 4),
        *indented(_sum("return", summands), 4),
    ]
    return graph.script(body)


def _sum(start: str, summands: list[str]) -> list[str]:
    first, *others = summands
    if not others:
        return [f"{start} {first}"]
    return [f"{start} (", *indented([first, *(f"+ {other}" for other in others)], 4), ")"]


def _smooth(components: list[Named]) -> bool:
    return all(each.plain and each.support == (-math.inf, math.inf) for each in components)


def _lines(graph: Graph, node: Node) -> Iterator[str]:
    def assign(name: str, function: str, *arguments: str) -> list[str]:
        return call(f"{name} = pm.{function}(", [f'"{name}"', *arguments], indent=4)

    match node:
        case Note(text):
            yield from comment(text)
        case Random(name, prior) if _one_sided_t(prior):
            yield from comment("pm.Truncated cannot draw from a t with one bound, so this inverts a tail probability.")
            tail = graph.names.new(name, "_tail")
            yield from assign(tail, "Uniform", "lower=0.0", f"upper={_float(math.exp(prior.log_mass))}")
            standard = _unnamed(prior._replace(location=0.0, scale=1.0))
            spread = f"{'-' if prior.upper == math.inf else '+'} {_float(prior.scale)} * pm.icdf({standard}, {tail})"
            yield from assign(name, "Deterministic", f"{_float(prior.location)} {spread}")
        case Random(name, prior):
            yield from assign(name, *_random(prior))
        case Derived(name, expression):
            yield from assign(name, "Deterministic", expression)
        case MixtureDensity(name, components):
            weights = ", ".join(_float(each.weight) for each in components)
            yield from assign(name, "Mixture", f"w=[{weights}]", f"comp_dists=[{', '.join(map(_unnamed, components))}]")
        case MixtureChoice(name, options, shares):
            pick = graph.names.new(name, "_component")
            yield from assign(pick, "Categorical", f"p=[{', '.join(map(_float, shares))}]")
            yield from assign(name, "Deterministic", f"pt.stack([{', '.join(options)}])[{pick}]")


def _half(prior: Named) -> bool:
    return prior.family in _HALVES and (prior.location, prior.lower, prior.upper) == (0, 0, math.inf)


def _one_sided_t(prior: Named) -> bool:
    one_sided = prior.truncated and math.isinf(prior.upper - prior.lower)
    return prior.family == "student_t" and one_sided and not _half(prior)


def _untruncated(prior: Named) -> list[str]:
    """The distribution's class, and then its arguments."""
    return re.split(r"\(|, ", prior.spelled(prior.spelling.pymc, _float).removesuffix(")"))


def _unnamed(prior: Named) -> str:
    function, *arguments = _untruncated(prior)
    return f"pm.{function}.dist({', '.join(arguments)})"


def _random(prior: Named) -> list[str]:
    whole = _untruncated(prior)
    if not prior.truncated:
        return whole
    if _half(prior):
        _, *shapes, _, scale = whole
        return [_HALVES[prior.family], *shapes, scale]
    ends = {"lower": prior.lower, "upper": prior.upper}
    bounds = [f"{side}={_float(end)}" for side, end in ends.items() if math.isfinite(end)]
    if prior.family == "normal":
        return ["TruncatedNormal", *whole[1:], *bounds]
    return ["Truncated", _unnamed(prior), *bounds]
