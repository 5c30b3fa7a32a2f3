"""What JAGS and NIMBLE share as dialects of BUGS."""

from collections.abc import Callable, Iterable, Iterator

from jmprior.core.coefficients.specification import Specification
from jmprior.render.export.expressions import Dialect
from jmprior.render.export.graph import Chosen, Constant, Derived, Graph, Mixed, Node, Note, Random
from jmprior.render.export.layout import Layout
from jmprior.render.export.named import Named
from jmprior.render.export.text import comment, comments, indented, literal

Distribution = Callable[[Named], str]


def graph_of(layout: Layout, specification: Specification) -> Graph:
    return Graph(layout, specification, Dialect("bugs"), _all_normal)


def _all_normal(parts: list[Named]) -> bool:
    return all(part.family == "normal" and part.plain for part in parts)


def statements(graph: Graph, distribution: Distribution) -> list[str]:
    """BUGS has no functions, so the association is a comment: only the user's model has its inputs and its loops."""
    lines = [line for node in graph.nodes for line in _lines(graph, node, distribution)]
    definitions, summands = graph.association("[i]")
    sums = [f"{name} <- " + " +\n  ".join(own) for name, own in [*definitions, ("association[i]", summands)]]
    cases = "subject, time and cause" if graph.layout.causes else "subject and time"
    notes = [f"Add association[i] to the log hazard, for each {cases} i at which you evaluate it."]
    return indented(
        [
            *lines,
            "",
            *comments([*notes, *graph.input_notes()]),
            *(f"# {line}" for text in sums for line in text.splitlines()),
        ]
    )


def _lines(graph: Graph, node: Node, distribution: Distribution) -> Iterator[str]:
    def vector(suffix: str, items: Iterable[str]) -> tuple[str, str]:
        texts, name = list(items), graph.names.new(node[0], suffix)
        return name, f"{name}[1:{len(texts)}] <- c({', '.join(texts)})"

    def choice(weights: list[float]) -> tuple[str, list[str]]:
        (name, line), pick = vector("_weights", map(literal, weights)), graph.names.new(node[0], "_component")
        return pick, [line, f"{pick} ~ dcat({name}[1:{len(weights)}])"]

    match node:
        case Note(text):
            yield from comment(text)
        case Random(name, part):
            yield f"{name} ~ {distribution(part)}"
        case Constant(name, value):
            yield f"{name} <- {literal(value)}"
        case Derived(name, expression):
            yield f"{name} <- {expression}"
        case Mixed(name, parts):
            pick, lines = choice([part.weight for part in parts])
            means, means_line = vector("_means", (literal(part.location) for part in parts))
            precisions, precisions_line = vector("_precisions", (literal(part.precision) for part in parts))
            yield from [*lines, means_line, precisions_line, f"{name} ~ dnorm({means}[{pick}], {precisions}[{pick}])"]
        case Chosen(name, options, weights):
            pick, lines = choice(weights)
            values, values_line = vector("_parts", options)
            yield from [*lines, values_line, f"{name} <- {values}[{pick}]"]
