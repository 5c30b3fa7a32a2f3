"""Each fitter's reader, and the path from a request's columns to terms."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from jmprior.analyses.importing import jmbayes2, labels
from jmprior.analyses.importing.assembly import ImportedTerm, assemble, reading
from jmprior.analyses.importing.facts import Facts, InCause, Part, PassedOver, Product, ask
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.core.errors import Refusal
from jmprior.core.terms.term import Quantity, Term


class Source(NamedTuple):
    read: Callable[[str, Facts], Product | PassedOver]
    # The columns that others make unreadable, each with the reason.
    conflicts: Callable[[Sequence[str], Facts], Iterable[tuple[str, str]]] = lambda columns, facts: ()


SOURCES = {
    "jmbayes2": Source(jmbayes2.read, jmbayes2.conflicts),
    "coxph": Source(labels.product),
}
_BOOKKEEPING = ("chain", ".chain", ".iteration", ".draw")


class Imported(NamedTuple):
    terms: list[ImportedTerm]
    causes: list[str]
    passed_over: dict[str, str]


def import_columns(source: Source, columns: Sequence[str], facts: Facts) -> Imported:
    products: dict[str, Product] = {}
    passed_over: dict[str, str] = {}
    for column in columns:
        with reading(column, columns):
            if column in products:
                unreadable("Two columns have this name, so nothing tells their coefficients apart.")
            found = _read(source, column, facts)
        if isinstance(found, PassedOver):
            passed_over[column] = found.reason
        else:
            products[column] = found
    if not products:
        raise Refusal("invalid_request", "No column is a coefficient of a marker or a covariate.", "columns")
    for column, reason in source.conflicts(list(products), facts):
        with reading(column, columns):
            unreadable(reason)
    terms, causes = assemble(products, columns, facts)
    spreads = _spreads(source, facts)
    return Imported([own._replace(term=_with_spread(own.term, spreads)) for own in terms], causes, passed_over)


def _read(source: Source, column: str, facts: Facts) -> Product | PassedOver:
    if column in _BOOKKEEPING:
        return PassedOver("the sampler's bookkeeping")
    found = source.read(column, facts)
    if isinstance(found, PassedOver) or any(isinstance(each, Part) for each in found):
        return found
    if facts.causes is None and any(isinstance(each, InCause) for each in found):
        raise ask("causes", "It may be a cause, or a variable whose name starts like cause_variable. List the causes.")
    return PassedOver("a function of time or cause alone, which cancels in every hazard ratio")


def _spreads(source: Source, facts: Facts) -> dict[tuple[Quantity, object], Term]:
    """Terms that hold the SD and the range of each quantity for which a row of `spreads` gives them."""
    terms = {}
    for index, (column, sd, lower, upper) in enumerate(facts.spreads):
        try:
            found = source.read(column, facts)
        except Refusal as refusal:
            raise ask(f"spreads[{index}].column", f"{column!r} cannot be read. {refusal.message}") from None
        match found:
            case [Part(term)] if not term.link:
                span = None
                if lower is not None and upper is not None:
                    # A root's linear predictor can dip below 0, where squaring would fold it back.
                    least = max(lower, 0.0) if term.scale.name == "sqrt" and term.level_steps else lower
                    ends = term.as_levels([least, upper]) if term.feature.keeps_offset else (lower, upper)
                    span = float(ends[0]), float(ends[1])
                terms[term.quantity, term.modeled_scale] = term._replace(reference_sd=sd, range=span)
    return terms


def _with_spread(term: Term, spreads: dict[tuple[Quantity, object], Term]) -> Term:
    own = spreads.get((term.quantity, term.modeled_scale), term)
    return term._replace(reference_sd=own.reference_sd, range=own.range or term.range)
