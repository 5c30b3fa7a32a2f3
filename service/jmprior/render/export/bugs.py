"""What JAGS and NIMBLE share as dialects of BUGS."""

from collections.abc import Callable

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export.expressions import Dialect
from jmprior.render.export.graph import Derived, Graph, MixtureChoice, MixtureDensity, Node, Note, Random
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import Named
from jmprior.render.export.text import Names, comment, comments, indented, literal

# Writes a distribution in the dialect.
Speller = Callable[[Named], str]


def _all_normal(components: list[Named]) -> bool:
    return all(each.family == "normal" and each.plain for each in components)


def script(
    layout: Layout, specification: Specification, software: str, spell: Speller, start: list[str], end: str
) -> Script:
    """BUGS has no functions, so the association is a comment: only the user's model has its inputs and its loops."""
    graph = Graph(software, layout, specification, Dialect("bugs"), _all_normal)
    graph.warn_of_far_bounds()
    lines = [line for node in graph.nodes for line in _lines(graph.names, node, spell)]
    definitions, summands = graph.association("[i]")
    sums = [f"{name} <- " + " +\n  ".join(own) for name, own in [*definitions, ("association[i]", summands)]]
    cases = "subject, time and cause" if layout.causes else "subject and time"
    use = f"Add association[i] to the log hazard, for each {cases} i at which you evaluate it."
    lines += ["", *comments([use, *graph.input_notes()]), *(f"# {line}" for text in sums for line in text.splitlines())]
    return graph.script([*start, *indented(lines), end])


def _lines(names: Names, node: Node, spell: Speller) -> list[str]:
    lines: list[str] = []

    def vector(stem: str, suffix: str, items: list[str]) -> str:
        """Defines a vector, and gives its name."""
        name = names.new(stem, suffix)
        lines.append(f"{name}[1:{len(items)}] <- c({', '.join(items)})")
        return name

    def choice(stem: str, weights: list[float]) -> str:
        """Defines the number of a random component, and gives its name."""
        shares, pick = vector(stem, "_weights", list(map(literal, weights))), names.new(stem, "_component")
        lines.append(f"{pick} ~ dcat({shares}[1:{len(weights)}])")
        return pick

    match node:
        case Note(text):
            lines += comment(text)
        case Random(name, prior):
            lines.append(f"{name} ~ {spell(prior)}")
        case Derived(name, expression):
            lines.append(f"{name} <- {expression}")
        case MixtureDensity(name, components):
            pick = choice(name, [each.weight for each in components])
            means = vector(name, "_means", [literal(each.location) for each in components])
            precisions = vector(name, "_precisions", [literal(each.precision) for each in components])
            lines.append(f"{name} ~ dnorm({means}[{pick}], {precisions}[{pick}])")
        case MixtureChoice(name, options, weights):
            pick, values = choice(name, weights), vector(name, "_parts", options)
            lines.append(f"{name} <- {values}[{pick}]")
    return lines
