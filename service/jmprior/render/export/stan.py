"""Stan. It has no discrete parameters, so a mixture is one density on the coefficient."""

import math
from itertools import accumulate

from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.render.export.expressions import Dialect
from jmprior.render.export.graph import Derived, Graph, MixtureDensity, Note, Random
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import call, comment, comments, indented, literal, plus


def write(layout: Layout, specification: Specification) -> Script:
    graph = Graph("Stan", layout, specification, Dialect("stan"), lambda components: True)
    parameters: list[str] = []
    derived: list[str] = []
    model: list[str] = []
    for node in graph.nodes:
        match node:
            case Note(text):
                model += comment(text, "//")
            case Random(name, prior):
                parameters.append(f"real{_constraint(prior.lower, prior.upper, prior)} {name};")
                truncation = "  // The declared bounds truncate it." if prior.truncated else ""
                model.append(f"{name} ~ {prior.spelled(prior.spelling.stan)};{truncation}")
            case Derived(name, expression):
                derived.append(f"real {name} = {expression};")
            case MixtureDensity(name, components, path):
                support = _support(components, path)
                parameters.append(f"real{_constraint(*support, max(components, key=lambda each: each.weight))} {name};")
                densities = [_log_density(each, name, support) for each in components]
                model += call("target += log_sum_exp({", densities, "});")
    graph.warn_of_jumps()
    definitions, summands = graph.association()
    sums = [*((f"real {name} =", own) for name, own in definitions), ("return", summands)]
    function = [
        *comments(["Add this to the log hazard.", *graph.input_notes()], "//"),
        *call("real association(", (f"real {name}" for name in [*graph.coefficients, *graph.arguments]), ") {"),
        *indented(line for start, own in sums for line in (f"{start} " + "\n  + ".join(own) + ";").splitlines()),
        "}",
    ]
    blocks = {"functions": function, "parameters": parameters, "transformed parameters": derived, "model": model}
    body = [line for title, lines in blocks.items() if lines for line in (f"{title} {{", *indented(lines), "}")]
    return graph.script(body, "//")


def _constraint(lower: float, upper: float, typical: Named) -> str:
    """An unbounded coefficient is sampled on its prior's scale, so that one of 1e-9 starts and adapts like any."""
    items = [f"{side}={literal(end)}" for side, end in (("lower", lower), ("upper", upper)) if math.isfinite(end)]
    if not items and typical.direct and (typical.location, typical.scale) != (0, 1):
        items = [f"offset={literal(typical.location)}", f"multiplier={literal(typical.scale)}"]
    return f"<{', '.join(items)}>" if items else ""


def _support(components: list[Named], path: str) -> tuple[float, float]:
    lowers, uppers = zip(*sorted(each.support for each in components), strict=True)
    reaches = list(accumulate(uppers, max))
    gap = any(start > reach for start, reach in zip(lowers[1:], reaches, strict=False))
    if gap or any(each.family == "fixed" for each in components):
        raise Refusal(
            "not_expressible",
            "Stan cannot sample a mixture with a fixed component, or with a gap between its components. Use a narrow "
            "normal for a spike and let the components overlap, or use the target jags, nimble or pymc.",
            path,
        )
    return lowers[0], reaches[-1]


def _log_density(prior: Named, name: str, declared: tuple[float, float]) -> str:
    """A component's weighted density of the coefficient. That of a hazard ratio takes its Jacobian."""
    variable, jacobian = f"-{name}" if prior.negated else name, ""
    if prior.difference:
        log_ratio = f"{literal(prior.difference)} * {name}"
        variable, jacobian = f"exp({log_ratio})", f" + log({literal(abs(prior.difference))}) + {log_ratio}"
    text = f"log({literal(prior.weight)}) + " + prior.spelled(prior.spelling.stan).replace("(", f"_lpdf({variable} | ")
    text += (jacobian + plus(-prior.log_mass)).replace("+ -", "- ")
    sides = zip((">", "<"), prior.support, declared, strict=True)
    inside = " && ".join(f"{name} {sign} {literal(end)}" for sign, end, bound in sides if end != bound)
    return f"{inside} ? {text} : negative_infinity()" if inside else text
