"""A basis's columns as plain arithmetic, for the modeling languages, which have no splines."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core import work
from jmprior.core.arrays import significant
from jmprior.core.terms.bases import SHORT_NAMES, Basis, BasisColumn
from jmprior.core.terms.steps import Step
from jmprior.render.export.expressions import Dialect, grouped
from jmprior.render.export.text import Names, plus


class Definition(NamedTuple):
    """A value that the association needs, as a sum."""

    name: str
    summands: list[str]


def split_basis(steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], BasisColumn | None]:
    """The steps before a basis, and its column. A basis is always a term's last step."""
    return (steps[:-1], steps[-1]) if steps and isinstance(steps[-1], BasisColumn) else (steps, None)


def thresholds(basis: Basis, computed: bool) -> list[float]:
    """Where the code starts each interval. `computed` says that the level comes from a transform or another unit.

    A level at a knot belongs to the interval above it. Steps jump there, so where rounding of the level, or of the
    knot, could put it just below, the interval starts a little early.
    """
    # A knot of many digits was itself computed, as by rescale, and so was rounded.
    if not basis.stepped or not (computed or any(significant(knot, 10) != knot for knot in basis.breaks)):
        return list(basis.breaks)
    margins = zip(basis.breaks, basis.margins.tolist(), strict=True)
    return [knot - max(1e-13 * abs(knot), margin) for knot, margin in margins]


class Expansion:
    """One basis of one input, after the steps `before`. A column is Σ (an interval's indicator) × (its polynomial)."""

    def __init__(
        self, read: str, before: tuple[Step, ...], basis: Basis, dialect: Dialect, names: Names, subscript: str
    ) -> None:
        self._dialect, self._names, self._subscript = dialect, names, subscript
        self._stem = names.new(read, f"_{SHORT_NAMES[basis.name]}")
        # By the suffix of its name, in the order in which the code must define them.
        self.definitions: dict[str, Definition] = {}
        self._level = read + subscript
        if before:
            self._level = self._define("_level", [dialect.expression(before, self._level)])
        self._starts = [dialect.number(start) for start in thresholds(basis, computed=bool(before))]

    def column(self, column: BasisColumn) -> str:
        """The name of the column's value."""
        if (suffix := f"_{column.position}") in self.definitions:
            return self.definitions[suffix].name
        work.spend(work.Cost.EXPORTED_TERM * len(column.polynomials) / 10)
        summands = []
        for place, (origin, polynomial) in enumerate(zip(column.origins, column.polynomials.tolist(), strict=True)):
            if any(polynomial):
                offset = grouped(self._level + plus(-origin, self._dialect.number))
                summands.append(f"{self._interval(place)} * {grouped(self._horner(polynomial, offset))}")
        return self._define(suffix, summands)

    def _interval(self, place: int) -> str:
        sides = [f"({self._level} >= {self._starts[place - 1]})"] if place else []
        if place < len(self._starts):
            sides.append(f"({self._level} < {self._starts[place]})")
        return self._define(f"_interval{place}", [" * ".join(sides)])

    def _define(self, suffix: str, summands: list[str]) -> str:
        if suffix not in self.definitions:
            self.definitions[suffix] = Definition(self._names.new(self._stem, suffix) + self._subscript, summands)
        return self.definitions[suffix].name

    def _horner(self, polynomial: Sequence[float], offset: str) -> str:
        """c₀ + offset × (c₁ + offset × (…)), without the summands that are 0."""
        constant, *higher = polynomial
        if not any(higher):
            return self._dialect.number(constant)
        rest = f"{offset} * {grouped(self._horner(higher, offset))}"
        return f"{self._dialect.number(constant)} + {rest}" if constant else rest
