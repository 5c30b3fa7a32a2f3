"""A model's terms together: their names, the quantities that they share, and their interactions."""

import math
from collections.abc import Sequence
from copy import copy
from functools import reduce
from operator import truediv

from jmprior.core.arrays import Array, without_residue
from jmprior.core.errors import Refusal, within
from jmprior.core.terms import Quantity, Term
from jmprior.core.transforms import Standardize
from jmprior.core.units import Conversion, Substance, convert
from jmprior.core.wording import listed, suggestion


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
    """Terms that have been checked against each other, and named. `path` is where the request holds them."""

    def __init__(self, terms: Sequence[Term], path: str = "terms") -> None:
        self.terms, self.path = _spelled_alike(terms) if len(terms) > 1 else terms, path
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
        # For each interaction, the term whose transformed feature multiplies it.
        self.partners = {index: self._partner(index, term.times) for index, term in enumerate(terms) if term.times}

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

    def main_effects(self) -> "Model":
        """The model with no term multiplied by another. Callers must leave out the terms that have `times`."""
        model = copy(self)
        model.partners = {}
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

    def _partner(self, index: int, name: str) -> int:
        with within(f"{self.path}[{index}].times"):
            partner = self.named(name)
            if self.terms[partner].times:
                raise Refusal("invalid_request", f"{name!r} is itself an interaction. Name a term that has no times.")
        return partner

    def formula(self, index: int) -> str:
        own = self.terms[index].formula
        if index not in self.partners:
            return own
        return " × ".join(
            f"({text})" if " " in text else text for text in (own, self.terms[self.partners[index]].formula)
        )

    def coefficient_unit(self, index: int) -> str:
        own = self.terms[index].term_unit
        return f"per {own} × {self.terms[self.partners[index]].term_unit}" if index in self.partners else f"per {own}"

    def term_sd(self, index: int) -> float:
        """The SD of what the coefficient multiplies, where `reference_sd` determines it."""
        term = self.terms[index]
        scales = [step.scale for step in term.transform if isinstance(step, Standardize)]
        if term.times or len(scales) < len(term.transform):
            message = (
                f"Give the SD of {self.formula(index)} itself: it is not linear, so the marker's SD does not fix it."
            )
            raise Refusal("invalid_request", message)
        if term.reference_sd is None:
            raise Refusal("invalid_request", f"Give the SD of {self.formula(index)}, or give its term a reference_sd.")
        if not -100 <= math.log10(term.reference_sd) - sum(map(math.log10, scales)) <= 100:
            raise Refusal("limit_exceeded", f"The SD of {self.formula(index)} is beyond 1e±100.")
        return reduce(truediv, scales, term.reference_sd)

    def with_interactions(self, start: Array, delta: Array) -> Array:
        """Each term's difference, from the start and the difference of each transformed feature (nan if unknown)."""
        differences = delta.copy()
        for own, other in self.partners.items():
            f, df, g, dg = start[:, own], delta[:, own], start[:, other], delta[:, other]
            # (f + df)(g + dg) − f g, where a level that multiplies no difference need not be known.
            first, second = df * (g + dg), f * dg
            first[df == 0], second[dg == 0] = 0.0, 0.0
            differences[:, own] = without_residue(first + second, abs(first))
        return differences
