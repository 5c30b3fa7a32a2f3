"""A model's terms together: their names, the quantities that they share, and the columns that they expand into."""

import math
from collections.abc import Sequence
from copy import copy
from functools import reduce
from operator import truediv
from typing import NamedTuple

from jmprior.core import work
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.algebra import Expression, product
from jmprior.core.terms.relations import LinearSpan, Symbols
from jmprior.core.terms.term import Quantity, Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.units import Conversion, Substance, convert
from jmprior.core.wording import listed, suggestion


class Column(NamedTuple):
    """What one coefficient multiplies: `term`, times the `term` of the column `partner` if it is an interaction."""

    name: str
    term: Term
    # The position in `Model.terms` of the stated term that owns it.
    owner: int
    partner: int | None = None


def _spelled_alike(terms: Sequence[Term]) -> list[Term]:
    """The terms, with each marker's unit spelled as it first was, so that mg/dl and mg/dL are not two units."""
    spellings: dict[str, list[str]] = {}
    alike = []
    for term in terms:
        known = spellings.setdefault(term.marker, [])
        unit = term.unit and next((other for other in known if _is_same(other, term.unit, term.substance)), term.unit)
        if unit and unit not in known:
            known.append(unit)
        alike.append(term if unit == term.unit else term._replace(unit=unit))
    return alike


def _is_same(unit: str, other: str, substance: Substance) -> bool:
    try:
        return convert(unit, other, substance) == Conversion(1.0)
    except Refusal:
        return False


class Model:
    """Terms that have been checked against each other. `path` is where the request holds them.

    `terms` and `names` have an entry for each stated term, and `columns` has one for each coefficient.
    """

    def __init__(self, terms: Sequence[Term], path: str = "terms") -> None:
        work.spend(work.Cost.TERM * len(terms))
        self.terms, self.path = _spelled_alike(terms) if len(terms) > 1 else terms, path
        # The terms that read each quantity.
        self.readers: dict[Quantity, list[int]] = {}
        spellings: dict[str, str] = {}
        for index, term in enumerate(terms):
            with within(f"{path}[{index}]"):
                term.check()
                if (first := spellings.setdefault(term.marker.casefold(), term.marker)) != term.marker:
                    message = f"{term.marker!r} and {first!r} differ only in case. Spell one marker one way."
                    raise Refusal("invalid_request", message, "marker")
            self.readers.setdefault(term.quantity, []).append(index)
        self.names = self._names()
        self.columns: list[Column] = []
        self.columns_of: list[range] = []
        for index, term in enumerate(self.terms):
            start = len(self.columns)
            self.columns += [Column(self.names[index], own, index) for own in term.expanded()]
            self.columns_of.append(range(start, len(self.columns)))
        self.has_interactions = any(term.times for term in terms)
        if self.has_interactions:
            self.columns = [column._replace(partner=self._partner(column)) for column in self.columns]
        if len(spellings) < len(terms) or self.has_interactions:
            self._require_independent()

    def _names(self) -> list[str]:
        taken = [term.name for term in self.terms]
        for index, term in enumerate(self.terms):
            if term.name is None:
                name = stem = term.default_name
                repeat = 1
                while name in taken:
                    repeat += 1
                    name = f"{stem}_{repeat}"
                taken[index] = name
            elif taken.index(term.name) != index:
                message = f"Another term is named {term.name!r} too. Names must be unique."
                raise Refusal("invalid_request", message, f"{self.path}[{index}].name")
        return taken  # type: ignore[return-value]

    def _partner(self, column: Column) -> int | None:
        if (name := column.term.times) is None:
            return None
        with within(f"{self.path}[{column.owner}].times"):
            partner = self.named(name)
            if self.terms[partner].times:
                raise Refusal("invalid_request", f"{name!r} is itself an interaction. Name a term that has no times.")
        return self.columns_of[partner][0]

    def _require_independent(self) -> None:
        """No data can tell the coefficients of linearly dependent columns apart, and a contrast would add them."""
        symbols, factors = Symbols(), []
        for column in self.columns:
            try:
                factors.append(symbols.through(column.term.transform, symbols.feature(column.term)))
            except Refusal:  # What cannot be written out is still the same as its exact copy.
                factors.append(symbols.atom((column.term.formula, column.term.unit)))
        span = LinearSpan(symbols)
        for place, expression in enumerate(self.multiplied(factors)):
            if earlier := span.add(expression):
                names = listed(self.columns[other].name for other in earlier)
                raise Refusal(
                    "duplicate_terms",
                    f"{self.formula(place)} is a linear function of {names}, so no fit could tell their coefficients "
                    "apart. Leave one out. For competing risks, send each cause's terms in a request of its own.",
                    f"{self.path}[{self.columns[place].owner}]",
                )

    def multiplied(self, factors: Sequence[Expression]) -> list[Expression]:
        """Each whole column, given the expression of each column's own `term`."""
        pairs = zip(self.columns, factors, strict=True)
        return [own if column.partner is None else product(own, factors[column.partner]) for column, own in pairs]

    def main_effects(self) -> "Model":
        """The model with no column multiplied by another. Callers must leave out the terms that have `times`."""
        model = copy(self)
        model.columns, model.has_interactions = [column._replace(partner=None) for column in self.columns], False
        return model

    def with_ranges_and_sds(self, terms: Sequence[Term]) -> "Model":
        """The model as an answer's `terms`. These differ from its own in no other way, so need no new checks."""
        model = copy(self)
        model.terms, model.path = terms, "terms"
        expanded = [own for term in terms for own in term.expanded()]
        model.columns = [column._replace(term=own) for column, own in zip(self.columns, expanded, strict=True)]
        return model

    def named(self, name: str | None) -> int:
        """The term of this name, which may be left out where there is only one."""
        if name is None:
            if len(self.names) > 1:
                raise Refusal("invalid_request", f"Say which term is meant: {listed(self.names)}.")
            return 0
        if name not in self.names:
            raise Refusal("invalid_request", f"No term is named {name!r}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def factors(self, column: int) -> list[Term]:
        own = self.columns[column]
        return [own.term] if own.partner is None else [own.term, self.columns[own.partner].term]

    def is_latent(self, column: int) -> bool:
        return not all(factor.covariate for factor in self.factors(column))

    def formula(self, column: int) -> str:
        return product_formula(self.factors(column))

    def coefficient_unit(self, column: int) -> str:
        return product_unit(self.factors(column))

    def column_sd(self, column: int) -> float:
        """The SD of what the coefficient multiplies, where `reference_sd` determines it."""
        term, formula = self.columns[column].term, self.formula(column)
        if term.times or not term.linear:
            message = f"Give the SD of {formula} itself: it is not linear, so the marker's SD does not fix it."
            raise Refusal("invalid_request", message)
        if term.reference_sd is None:
            raise Refusal("invalid_request", f"Give the SD of {formula}, or give its term a reference_sd.")
        scales = [step.scale for step in term.transform if isinstance(step, Standardize)]
        if not -100 <= math.log10(term.reference_sd) - sum(map(math.log10, scales)) <= 100:
            raise Refusal("limit_exceeded", f"The SD of {formula} is beyond 1e±100.")
        return reduce(truediv, scales, term.reference_sd)


def product_formula(factors: Sequence[Term]) -> str:
    texts = [factor.formula for factor in factors]
    return " × ".join(f"({text})" if " " in text and len(texts) > 1 else text for text in texts)


def product_unit(factors: Sequence[Term]) -> str:
    """The unit of the product's coefficient."""
    return "per " + " × ".join(factor.term_unit for factor in factors)
