"""Each fitter's reader, and the path from a request's columns to terms."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from jmprior.analyses.importing import inlajoint, jm, jmbayes2, jmpost, labels, rstanarm
from jmprior.analyses.importing.assembly import ImportedTerm, assemble, reading
from jmprior.analyses.importing.facts import Facts, InCause, Part, PassedOver, Product, ask
from jmprior.analyses.importing.intervals import joined
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.core import work
from jmprior.core.errors import Refusal
from jmprior.core.limits import COEFFICIENTS
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.term import Quantity, Term


class Reader(NamedTuple):
    read: Callable[[str, Facts], Product | PassedOver]
    # The facts that it reads, of those that not every reader does.
    takes: Sequence[str] = ()
    # The columns that others make unreadable, each with the reason.
    conflicts: Callable[[Sequence[str], Facts], Iterable[tuple[str, str]]] = lambda columns, facts: ()
    one_marker: bool = False


SOURCES = {
    "jmbayes2": Reader(jmbayes2.read, ("responses",), jmbayes2.conflicts),
    "rstanarm": Reader(rstanarm.read, ("responses",)),
    "jm": Reader(jm.read, ("responses", "method", "deriv_form"), one_marker=True),
    "inlajoint": Reader(inlajoint.read, ("responses",)),
    "jmpost": Reader(jmpost.read, ("responses", "method", "covariates"), one_marker=True),
    "coxph": Reader(labels.fixed_product),
}
_BOOKKEEPING = (
    *("chain", ".chain", ".iteration", ".draw", "lp__", "log-posterior"),
    *("accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"),
)


# Terms that agree in this read the same numbers, so they have one SD and one range.
_Measure = tuple[Quantity, object, str]
_Spreads = dict[_Measure, tuple[float | None, Interval | None]]


class Imported(NamedTuple):
    terms: list[ImportedTerm]
    causes: list[str]
    passed_over: dict[str, str]
    caveats: list[str]


def import_columns(source: Reader, columns: Sequence[str], facts: Facts) -> Imported:
    _require_all_read(source, facts)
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
        if len(products) > COEFFICIENTS:
            raise Refusal("limit_exceeded", f"The limit is {COEFFICIENTS} coefficients.", "columns")
    if not products:
        raise Refusal("invalid_request", "No column is a coefficient of a marker or a covariate.", "columns")
    for column, reason in source.conflicts(list(products), facts):
        with reading(column, columns):
            unreadable(reason)
    terms, causes = assemble(joined(products), columns, facts)
    spreads = _spreads(source, facts)
    terms = [own._replace(term=_with_spread(own.term, spreads)) for own in terms]
    caveats = (part.caveat for product in products.values() for part in product if isinstance(part, Part))
    return Imported(terms, causes, passed_over, list(dict.fromkeys(filter(None, caveats))))


def _require_all_read(source: Reader, facts: Facts) -> None:
    """A fact that the reader would pass over suggests that the columns are another fitter's."""
    for field in (field for reader in SOURCES.values() for field in reader.takes):
        if getattr(facts, field) and field not in source.takes:
            takers = " or ".join(name for name, reader in SOURCES.items() if field in reader.takes)
            raise ask(field, f"This is read only where source is {takers}. Check source, or leave this out.")
    if source.one_marker and len(facts.responses) > 1:
        raise ask("responses[1]", "This fitter has one longitudinal submodel. Give that one alone.")


def _read(source: Reader, column: str, facts: Facts) -> Product | PassedOver:
    if column in _BOOKKEEPING:
        return PassedOver("the sampler's bookkeeping")
    found = source.read(column, facts)
    if isinstance(found, PassedOver):
        return found
    work.spend(work.Cost.TERM * (1 + len(column) / 20))
    if any(isinstance(each, Part) for each in found):
        return found
    if facts.causes is None and any(isinstance(each, InCause) for each in found):
        raise ask("causes", "It may be a cause, or a variable whose name starts like cause_variable. List the causes.")
    return PassedOver("a function of time or cause alone, which cancels in every hazard ratio")


def _measure(term: Term) -> _Measure:
    return term.quantity, term.modeled_scale, term.feature_unit


def _spreads(source: Reader, facts: Facts) -> _Spreads:
    """The SD and the range of each quantity for which a row of `spreads` gives them."""
    stated: _Spreads = {}
    for index, (column, sd, lower, upper) in enumerate(facts.spreads):
        try:
            found = source.read(column, facts)
        except Refusal as refusal:
            raise ask(f"spreads[{index}].column", f"{column!r} cannot be read. {refusal.message}") from None
        match found:
            case [Part(term)] | [Part(term), InCause()] if not term.link:
                span = None
                if lower is not None and upper is not None:
                    # A root's linear predictor can dip below 0, where squaring would fold it back.
                    least = max(lower, 0.0) if term.scale.name == "sqrt" and term.level_steps else lower
                    ends = term.as_levels([least, upper]) if term.feature.keeps_offset else (lower, upper)
                    span = float(ends[0]), float(ends[1])
                if stated.setdefault(_measure(term), (sd, span)) != (sd, span):
                    message = f"An earlier row gives {term.formula} another SD or range. Give both in one row."
                    raise ask(f"spreads[{index}]", message)
            case [*factors] if any(isinstance(each, Part) for each in factors):
                message = "Give the spread of the feature or variable itself, before any transform, spline or product."
                raise ask(f"spreads[{index}].column", message)
    return stated


def _with_spread(term: Term, spreads: _Spreads) -> Term:
    sd, span = spreads.get(_measure(term), (None, None))
    return term._replace(reference_sd=sd, range=span or term.range)
