"""A model's terms together: their names, the quantities that they share, and the columns that they expand into."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from functools import reduce
from itertools import permutations
from operator import truediv
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Mask
from jmprior.core.errors import Refusal, each_within, within
from jmprior.core.limits import CAUSES, COEFFICIENTS
from jmprior.core.terms.algebra import Expression, product
from jmprior.core.terms.relations import LinearSpan, Symbols
from jmprior.core.terms.term import Quantity, Term
from jmprior.core.terms.transforms import COMPLEMENT, Standardize
from jmprior.core.units import Conversion, Substance, convert, substance_of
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
    `causes` are the competing events, and are empty where there is one hazard.
    """

    def __init__(self, terms: Sequence[Term], path: str = "terms", causes: Sequence[str] = ()) -> None:
        work.spend(work.Cost.TERM * len(terms))
        self.terms, self.path = _spelled_alike(terms) if len(terms) > 1 else terms, path
        each_within(path + "[{}]", Term.check, terms)
        # The terms that read each quantity.
        self.readers: dict[Quantity, list[int]] = {}
        self.has_interactions = self.varies_over_time = has_causes = False
        spellings: dict[str, str] = {}
        for index, term in enumerate(terms):
            quantity = term.quantity
            if (first := spellings.setdefault(quantity.marker, term.marker)) != term.marker:
                message = f"{term.marker!r} and {first!r} differ only in case. Spell one marker one way."
                raise Refusal("invalid_request", message, f"{path}[{index}].marker")
            self.readers.setdefault(quantity, []).append(index)
            self.has_interactions |= term.times is not None
            self.varies_over_time |= term.over_time is not None
            has_causes |= term.cause is not None
        self.names = self._names()
        self.causes = self._causes(causes) if causes or has_causes else []
        self._expand()
        if len(spellings) < len(terms) or self.has_interactions:
            self._require_independent()

    def _causes(self, stated: Sequence[str]) -> list[str]:
        causes = list(stated)
        if causes and len(set(map(str.casefold, causes))) < len(causes):
            raise Refusal("invalid_request", "List each cause once.", "causes")
        for index, term in enumerate(self.terms):
            if term.cause is None or term.cause in causes:
                continue
            path = f"{self.path}[{index}].cause"
            if stated or term.cause.casefold() in map(str.casefold, causes):
                raise Refusal(
                    "invalid_request", f"Unknown cause {term.cause!r}. {suggestion(term.cause, causes)}", path
                )
            if len(causes) == CAUSES:
                raise Refusal("limit_exceeded", f"The limit is {CAUSES} causes.", path)
            causes.append(term.cause)
        return causes

    @property
    def hazards(self) -> Sequence[str | None]:
        """Each hazard's cause, which is None where there is only one."""
        return self.causes if self.causes else (None,)

    def _expand(self) -> None:
        """A term has a column for each of its own columns and, in an interaction, each of its partner's."""
        self.columns: list[Column] = []
        self.columns_of: list[range] = []
        interactions = []
        for index, term in enumerate(self.terms):
            name, own, first = self.names[index], term.expanded(), len(self.columns)
            if term.times:
                interactions.append((index, partner := self._partner(index)))
                own *= len(self.terms[partner].expanded())
            self.columns_of.append(range(first, count := first + len(own)))
            if count > COEFFICIENTS:
                message = f"The limit is {COEFFICIENTS} coefficients, and this term takes the model to {count}."
                raise Refusal("limit_exceeded", message, f"{self.path}[{index}]")
            if len(own) > 1 or term.basis or (term.over_time and term.over_time.breaks):
                self.columns += [Column(f"{name}[{place}]", each, index) for place, each in enumerate(own, 1)]
            else:
                self.columns.append(Column(name, own[0], index))
        # A partner may come after the term that names it, so its columns are known only now. They vary slowest.
        for index, partner in interactions:
            places, others = self.columns_of[index], self.columns_of[partner]
            for count, place in enumerate(places):
                other = others[count * len(others) // len(places)]
                self.columns[place] = self.columns[place]._replace(partner=other)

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

    def _partner(self, index: int) -> int:
        with within(f"{self.path}[{index}].times"):
            if (name := str(self.terms[index].times)) not in self.names:
                others = self.names[:index] + self.names[index + 1 :]
                advice = suggestion(name, others) if others else "Add the term that multiplies this one."
                raise Refusal("invalid_request", f"No term is named {name!r}. {advice}")
            partner = self.names.index(name)
            if self.terms[partner].times or self.terms[partner].over_time:
                message = f"{name!r} is itself an interaction. Name a term that has neither times nor over_time."
                raise Refusal("invalid_request", message)
        return partner

    def in_hazards(self) -> Mask:
        """Whether each cause's hazard (a row) has each column."""
        return np.array([[column.term.cause in (None, cause) for column in self.columns] for cause in self.causes])

    def _require_independent(self) -> None:
        """No data can tell the coefficients of linearly dependent columns apart, and a contrast would add them."""
        symbols, factors = Symbols(unsigned_logs=True), []
        for column in self.columns:
            term = column.term
            if not term.substance.molar_mass and not term.substance.assay:
                # A mass and an amount are proportional whatever the molar mass, so an arbitrary one serves.
                term = term._replace(substance=substance_of("", None, 100 * math.pi))
            try:
                factors.append(symbols.through(term.transform, symbols.feature(term)))
            except Refusal:  # What cannot be written out is still the same as its exact copy.
                factors.append(symbols.symbol((term.formula, term.unit, term.transform)))
        span = LinearSpan(symbols)
        for place, expression in enumerate(self.multiplied(symbols, factors)):
            if earlier := span.add(expression):
                names = listed(dict.fromkeys(f"{self.path}[{self.columns[each].owner}]" for each in earlier))
                advice = "For competing risks, give each term its cause, and list in causes any that no term names."
                if any(term.basis for term in self.terms):
                    advice = "A spline already holds the straight line."
                raise Refusal(
                    "duplicate_terms",
                    f"{self.formula(place)} is a linear function of {names}, so no fit could tell their coefficients "
                    "apart.",
                    f"{self.path}[{self.columns[place].owner}]",
                    advice=f"Leave one out. {advice}",
                )

    def multiplied(self, symbols: Symbols, factors: Sequence[Expression]) -> list[Expression]:
        """Each whole column, given the expression of each column's own transformed feature."""
        whole = []
        for (_, term, _, partner), x in zip(self.columns, factors, strict=True):
            if partner is not None:
                x = product(x, factors[partner])
            if term.time_steps is not None:
                x = product(x, symbols.of_time(term))
            whole.append(
                product(x, symbols.in_causes([term.cause] if term.cause else self.causes)) if self.causes else x
            )
        return whole

    def main_effects(self) -> "Model":
        """The model with no column multiplied by another or by time. See `counts`."""
        model = copy(self)
        model.columns = [column._replace(partner=None) for column in self.columns]
        model.has_interactions = model.varies_over_time = False
        return model

    def counts(self, column: int) -> bool:
        """False for a column that `main_effects` has stripped of a factor."""
        term = self.columns[column].term
        return (self.has_interactions or not term.times) and (self.varies_over_time or not term.over_time)

    def with_ranges_and_sds(self, terms: Sequence[Term]) -> "Model":
        """The model as an answer's `terms`. These differ from its own in no other way, so need no new checks."""
        model = copy(self)
        model.terms, model.path = terms, "terms"
        model._expand()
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

    def column_named(self, name: str | None) -> int:
        """The coefficient of this name, which may be left out where there is only one."""
        names = [column.name for column in self.columns]
        if name in names:
            return names.index(name)
        if len(own := self.columns_of[self.named(name)]) > 1:
            raise Refusal("invalid_request", f"Say which coefficient is meant: {listed(names[each] for each in own)}.")
        return own[0]

    def factors(self, column: int) -> list[Term]:
        own = self.columns[column]
        return [own.term] if own.partner is None else [own.term, self.columns[own.partner].term]

    def is_split(self, column: int, among: Iterable[int]) -> bool:
        """Whether two of those columns add up to this one: its products with an indicator, and with 1 minus that."""
        own, multipliers = self.columns[column].term, set()
        for factors in map(self.factors, among):
            for first, second in permutations(factors) if len(factors) == 2 and not factors[0].over_time else ():
                if (first.quantity, first.transform) == (own.quantity, own.transform) and second.range == (0, 1):
                    multipliers.add((factors[0].cause, second.quantity, second.transform))
        return any((cause, quantity, COMPLEMENT) in multipliers for cause, quantity, steps in multipliers if not steps)

    def is_latent(self, column: int) -> bool:
        return not all(factor.covariate for factor in self.factors(column))

    def is_part_of_association(self, column: int) -> bool:
        """Whether it shares one association with other coefficients: in a basis, over time, or across causes."""
        own, reads = self.columns[column], self._quantities(column)
        return len(self.columns_of[own.owner]) > 1 or any(
            (other.term.cause == own.term.cause and other.term.over_time)
            or (other.term.cause is None) != (own.term.cause is None)
            for place, other in enumerate(self.columns)
            if self._quantities(place) == reads
        )

    def _quantities(self, column: int) -> set[Quantity]:
        return {factor.quantity for factor in self.factors(column)}

    def formula(self, column: int) -> str:
        return product_formula(self.factors(column))

    def coefficient_unit(self, column: int) -> str:
        return product_unit(self.factors(column))

    def column_sd(self, column: int) -> float:
        """The SD of what the coefficient multiplies, where `reference_sd` determines it."""
        term, formula = self.columns[column].term, self.formula(column)
        if term.times or term.over_time or not term.linear:
            message = f"Give the SD of {formula} itself: it is not linear, so the marker's SD does not fix it."
            raise Refusal("invalid_request", message)
        if term.reference_sd is None:
            raise Refusal("invalid_request", f"Give the SD of {formula}, or give its term a reference_sd.")
        scales = [step.scale for step in term.transform if isinstance(step, Standardize)]
        if not -100 <= math.log10(term.reference_sd) - sum(map(math.log10, scales)) <= 100:
            raise Refusal("limit_exceeded", f"The SD of {formula} is beyond 1e±100.")
        return reduce(truediv, scales, term.reference_sd)


def product_formula(factors: Sequence[Term]) -> str:
    if (steps := factors[0].time_steps) is None and len(factors) == 1:
        return factors[0].formula
    texts = [factor.formula for factor in factors]
    if steps is not None:
        texts.append(steps[0].formula("t") if steps else "t")
    return " × ".join(f"({text})" if " " in text else text for text in texts)


def product_unit(factors: Sequence[Term]) -> str:
    """The unit of the product's coefficient."""
    unit, steps, time_unit = factors[0].term_unit, factors[0].time_steps, factors[0].time_unit
    for factor in factors[1:]:
        unit += f" × {factor.term_unit}"
    if steps is not None:
        unit += f" × {steps[0].unit(str(time_unit)) if steps else time_unit}"
    return f"per {unit}"
