"""From the product that each column is, to terms and the column of each of their coefficients."""

import itertools
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from jmprior.analyses.importing.facts import Facts, InCause, OfTime, Part, Product, ask
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.analyses.importing.splines import width
from jmprior.analyses.importing.variables import in_time
from jmprior.core.errors import Refusal
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.wording import listed


class ImportedTerm(NamedTuple):
    term: Term
    # The fit's column for each coefficient, or None where the fit holds that coefficient at 0.
    columns: list[str | None]
    # The first column that called for the term.
    origin: str


class _Group(NamedTuple):
    """What the columns of one term share."""

    factors: tuple[Term, ...]
    time: OfTime | None
    cause: str | None


class _Use(NamedTuple):
    """How the columns use one factor or term."""

    part: Part
    # The rest of each product that it is in. A main effect's is empty.
    multipliers: set[frozenset[Part | OfTime | InCause]]

    @property
    def movable(self) -> bool:
        """Whether it has a term of its own, perhaps over time or in one cause, which a contrast can move."""
        return any(not any(isinstance(each, Part) for each in rest) for rest in self.multipliers)


# A column's position in each factor's basis, and last in that of time.
_Positions = tuple[int, ...]


@contextmanager
def reading(column: str, columns: Sequence[str]) -> Iterator[None]:
    """A refusal names the column, and points at it unless another field would lift the refusal."""
    try:
        yield
    except Refusal as refusal:
        path = refusal.path or f"columns[{columns.index(column)}]"
        raise Refusal(refusal.code, f"{column!r} cannot be read. {refusal.message}", path, refusal.r_hint) from None


def assemble(
    products: Mapping[str, Product], columns: Sequence[str], facts: Facts
) -> tuple[list[ImportedTerm], list[str]]:
    """The terms and the causes. `columns` are all those of the request.

    An interaction names a plain term as its partner. Where the fit lacks that term, it is added without a column.
    """
    groups: dict[_Group, dict[_Positions, str]] = {}
    for column, product in products.items():
        with reading(column, columns):
            group, positions = _place(product)
            if (other := groups.setdefault(group, {}).setdefault(positions, column)) != column:
                unreadable(f"It means the same as {other!r}.")
    # The plain terms by their factor, which is what an interaction can name in `times`.
    plain = {each.factors[0]: each for each in reversed(groups) if len(each.factors) == 1 and each.time is None}
    uses = _uses(products.values())
    numeric = {use.part.term.marker for use in uses.values() if use.part.term.covariate and not use.part.hidden}
    names: dict[_Group, str] = {}
    added, imported = [], {}
    for group, cells in groups.items():
        with reading(origin := next(iter(cells.values())), columns):
            for part in products[origin]:
                if isinstance(part, Part):
                    _require_certain(part, group, groups, plain, numeric, facts)
                    _require_one_factor(part, uses)
            term, order = group.factors[0], [0]
            if len(group.factors) == 2:
                order = sorted((0, 1), key=lambda place: _merit_as_partner(group.factors[place], plain))
                term, partner = (group.factors[i] for i in order)
                # A covariate with no main effect may define strata. Its term gets no column, so nothing can move it.
                alone = term.covariate and all(each.marker != term.marker for each in plain)
                for needed in (partner, term) if alone else (partner,):
                    if needed not in plain:
                        plain[needed] = _Group((needed,), None, None)
                        added.append((plain[needed], ImportedTerm(needed, [None] * _width(needed), origin)))
                term = term._replace(times=_name(plain[partner], names))
            term = term._replace(cause=group.cause)
            if group.time:
                term = in_time(term._replace(over_time=group.time.basis), facts, group.time.time_unit)
            imported[group] = ImportedTerm(term, list(_in_order(group, order, cells)), origin)
    terms = [own._replace(term=own.term._replace(name=names.get(group))) for group, own in [*imported.items(), *added]]
    return terms, _causes(groups, facts)


def _place(product: Product) -> tuple[_Group, _Positions]:
    parts = [each for each in product if isinstance(each, Part)]
    times = [each for each in product if isinstance(each, OfTime)]
    causes = [each.cause for each in product if isinstance(each, InCause)]
    if len(parts) > 2 or len(times) > 1 or len(causes) > 1:
        unreadable("A term is at most a product of two quantities, one function of time and one cause.")
    time = times[0] if times else None
    group = _Group(
        tuple(part.term for part in parts), time._replace(position=0) if time else None, next(iter(causes), None)
    )
    return group, (*(part.position for part in parts), time.position if time else 0)


def _uses(products: Iterable[Product]) -> dict[str | Term, _Use]:
    """By the factor, or for what is no indicator by its term."""
    uses: dict[str | Term, _Use] = {}
    for product in products:
        for part in (each for each in product if isinstance(each, Part)):
            use = uses.setdefault(part.factor or part.term, _Use(part, set()))
            use.multipliers.add(frozenset(product) - {part})
    return uses


def _require_one_factor(part: Part, uses: Mapping[str | Term, _Use]) -> None:
    """Indicators from two factors of one variable become two covariates, and one could move without the other."""
    if not part.hidden:
        return
    own = uses[part.factor]
    for use in uses.values():
        other = use.part
        if _may_be_level(other, part.hidden) and (own.movable or use.movable):
            raise ask("factors", f"{_would_not_move(part, other)} If these are two variables, list the factors.")
        if use is not own and part.hidden & other.hidden and use.movable and not _move_apart(own, use):
            unreadable(_would_not_move(part, other))


def _would_not_move(part: Part, other: Part) -> str:
    return (
        f"{part.factor} reads the same variable as {other.term.marker}, and would not move with it. Refit with one "
        "factor for that variable."
    )


def _may_be_level(part: Part, variables: frozenset[str]) -> bool:
    """Without the list of factors, sexf may be a level of sex."""
    return part.unexplained and not part.hidden and part.term.marker.startswith(tuple(variables))


def _move_apart(one: _Use, other: _Use) -> bool:
    """Whether two indicators multiply the same thing, and either can move while the other stays."""
    if one.multipliers.isdisjoint(other.multipliers):
        return False
    a, b = one.part, other.part
    if a.hidden == b.hidden:  # Conditions such as I(stage == 3) and I(stage == 4) are levels written out by hand.
        return all(each.term.marker == f"{each.factor}TRUE" for each in (a, b))
    # Each reads a variable of its own, as in I(age > k) and I(bili > k).
    return bool(a.hidden - b.hidden and b.hidden - a.hidden)


def _require_certain(
    part: Part, group: _Group, groups: Container[_Group], plain: Container[Term], numeric: set[str], facts: Facts
) -> None:
    if shared := sorted(part.hidden & numeric):
        unreadable(f"Its indicator depends on {shared[0]}, which is a term too, and would not move with it.")
    others = tuple(factor for factor in group.factors if factor != part.term)
    if not others or part.term in plain:
        return
    # Where the rest of the product is no term, R gives every level a column, and those cannot move one at a time.
    if part.unexplained and group._replace(factors=others) not in groups:
        raise ask(
            "factors",
            f"The product has no main effect, so {part.term.marker} may be a cause, one of all a factor's levels, time "
            "or a number. Name its variable in cause_variable, factors, time_variable or units.",
        )
    if part.term.basis and facts.time_variable is None and not others[0].covariate:
        message = f"{part.term.marker} may be follow-up time. Say which variable is, in time_variable."
        raise ask("time_variable", message)


def _merit_as_partner(factor: Term, plain: Mapping[Term, _Group]) -> tuple[bool, ...]:
    """Higher for a term that exists, then for one that can be added without repeating another, then for a marker."""

    def shape(term: Term) -> object:
        return term.quantity, [step.kind for step in term.transform if not isinstance(step, Standardize)]

    return factor in plain, factor in plain or shape(factor) not in map(shape, plain), not factor.covariate


def _name(group: _Group, names: dict[_Group, str]) -> str:
    stem = group.factors[0]._replace(cause=group.cause).default_name
    candidates = itertools.chain([stem], (f"{stem}_{repeat}" for repeat in itertools.count(2)))
    return names.setdefault(group, next(name for name in candidates if name not in names.values()))


def _width(term: Term) -> int:
    return width(term.basis) if term.basis else 1


def _in_order(group: _Group, order: Sequence[int], cells: Mapping[_Positions, str]) -> Iterator[str | None]:
    """A term's own basis varies fastest, then time, then its partner's basis. `order` has its own factor first."""
    sizes = [*map(_width, group.factors), width(group.time.basis) if group.time else 1]
    fitted_times = sizes[-1] - (group.time.unfitted if group.time else 0)
    if len(cells) < (needed := math.prod(sizes[:-1]) * fitted_times):
        unreadable(f"Its basis has {needed} columns, and the request has only {len(cells)} of them.")
    slowest_first = [*order[1:], len(order), order[0]]
    for indices in itertools.product(*(range(sizes[axis]) for axis in slowest_first)):
        yield cells.get(tuple(index for _, index in sorted(zip(slowest_first, indices, strict=True))))


def _causes(groups: Mapping[_Group, object], facts: Facts) -> list[str]:
    named = list(dict.fromkeys(group.cause for group in groups if group.cause is not None))
    if facts.causes is not None:
        if unknown := [cause for cause in named if cause not in facts.causes]:
            raise ask("causes", f"The columns also name the cause {listed(unknown)}.")
        return list(facts.causes)
    if facts.cause_variable is None:
        return []
    # R gives every level a column only where the product has no main effect. Otherwise it leaves out the first.
    by_term: dict[_Group, list[str]] = {}
    for group in groups:
        if group.cause is not None and (shared := group._replace(cause=None)) not in groups:
            by_term.setdefault(shared, []).append(group.cause)
    if len(named) < 2 or not by_term or any(len(own) < len(named) for own in by_term.values()):
        raise ask(
            "causes", f"The names do not show every level of {facts.cause_variable} for certain. List them in causes."
        )
    return next(iter(by_term.values()))
