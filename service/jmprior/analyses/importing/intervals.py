"""Indicators of intervals, such as I(age >= 65)TRUE, as the columns of a basis of steps."""

from collections.abc import Mapping

from jmprior.analyses.importing.facts import InCause, OfTime, Part, Product
from jmprior.analyses.importing.r_syntax import Call, Node
from jmprior.core.terms.bases import Basis


def interval(node: Node | None) -> tuple[Node, Basis] | None:
    """For x >= a, or x >= a & x < b: x, and the steps whose first column it is."""
    match node:
        case Call("I" | "as.numeric" | "as.integer", (inner,)):
            return interval(inner)
        case Call(">=", (x, float(lower))):
            return x, Basis("steps", (lower,))
        case Call("&", (Call(">=", (x, float(lower))), Call("<", (same, float(upper))))) if x == same and lower < upper:
            return x, Basis("steps", (lower, upper))
    return None


def joined(products: Mapping[str, Product]) -> dict[str, Product]:
    """Intervals that follow each other, in products that are otherwise alike, become the columns of one basis."""
    spans: dict[object, set[tuple[float, ...]]] = {}
    for product in products.values():
        for place, each in enumerate(product):
            if knots := _ends(each):
                spans.setdefault((place, *map(_without_basis, product)), set()).add(knots)
    return {
        column: [_among(each, spans.get((place, *map(_without_basis, product)))) for place, each in enumerate(product)]
        for column, product in products.items()
    }


def _ends(each: Part | OfTime | InCause) -> tuple[float, ...]:
    basis = each.term.basis if isinstance(each, Part) else each.basis if isinstance(each, OfTime) else None
    whole = isinstance(each, OfTime) and each.unfitted
    return basis.knots if basis and basis.stepped and not whole else ()


def _without_basis(each: Part | OfTime | InCause) -> object:
    if isinstance(each, InCause):
        return each
    return each.term._replace(basis=None) if isinstance(each, Part) else each.time_unit


def _among(each: Part | OfTime | InCause, spans: set[tuple[float, ...]] | None) -> Part | OfTime | InCause:
    if not spans or isinstance(each, InCause) or not (own := _ends(each)):
        return each
    knots = tuple(sorted({knot for span in spans for knot in span}))
    if spans != {knots[place : place + 2] for place in range(len(knots))}:
        return each
    basis, position = Basis("steps", knots), knots.index(own[0])
    if isinstance(each, OfTime):
        return each._replace(basis=basis, position=position)
    return each._replace(term=each.term._replace(basis=basis), position=position)
