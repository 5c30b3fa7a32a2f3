"""Linear relations between terms, up to what the baseline hazard absorbs."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from jmprior.core.errors import Refusal, within
from jmprior.core.terms.algebra import Algebra, Expression, Monomial, affine, combined, leading
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import Term, in_days
from jmprior.core.units import DAYS_PER, Conversion, convert


def unit_change(old: Term, new: Term) -> Conversion:
    """From the old term's natural unit to the new one's."""
    if old.unit == new.unit:
        return Conversion(1.0)
    old.require_time_once(new.unit, new.time_unit)
    with within("unit"):
        if old.unit is None or new.unit is None:
            raise Refusal("incompatible_units", f"{old.marker} has a unit in one place and none in another.")
        return convert(old.unit, new.unit, new.substance)


_TIME, _CAUSE = object(), object()


class Symbols(Algebra):
    """Writes terms as expressions, with each marker in the first unit that it is met in, and with time in days."""

    def __init__(self, unsigned_logs: bool = False) -> None:
        super().__init__(unsigned_logs)
        self._first: dict[str, Term] = {}
        # The symbols that mark a cause's hazard.
        self._causes: set[int] = set()
        self._baseline: list[bool] = []

    def of_time(self, term: Term) -> Expression:
        """The function of time that multiplies a column."""
        x = affine(self.symbol(_TIME), 1 / DAYS_PER[term.time_unit or "day"])
        for step in term.time_steps or ():
            x = self.apply(step, x)
        return x

    def in_causes(self, causes: Iterable[str]) -> Expression:
        """1 in the hazards of these causes, and 0 in the others."""
        marks = [next(iter(self.symbol((_CAUSE, cause)))) for cause in causes]
        self._causes.update(mark[0][0] for mark in marks)
        return dict.fromkeys(marks, 1.0)

    def _in_baseline(self, symbol: int) -> bool:
        """Whether the symbol is the same for all subjects at one time: time, a cause, or a function of those."""
        kind, argument = self.known[symbol]
        if not argument:
            return kind == _TIME or symbol in self._causes
        return all(self._baseline[inner] for monomial in argument for inner, _ in monomial)

    def constant(self, x: Expression) -> float:
        """The value of what the baseline absorbs, or nan if that changes with time."""
        steady = all(symbol in self._causes for monomial in x for symbol, _ in monomial)
        return next(iter(x.values()), 0.0) if steady else math.nan

    def feature(self, term: Term) -> Expression:
        """The term before its transform."""
        _, name, lag, window = term.quantity
        earlier = None if window is None else in_days(lag + window, "day")
        if name in ("value", "covariate"):
            return self._modeled(term, (name, lag))
        if term.feature.kinetic:
            return affine(
                self.symbol((term.quantity.marker, name)), DAYS_PER[term.time_unit or "day"] ** -term.feature.time_power
            )
        if name == "change":
            return combined(self._modeled(term, ("value", lag)), self._modeled(term, ("value", earlier)), -1.0)
        if name == "area" and earlier is not None:
            result = combined(self._operated(term, lag, None), self._operated(term, earlier, None), -1.0)
        else:
            result = self._operated(term, lag, window)
        return affine(result, DAYS_PER[term.time_unit or "day"] ** -term.feature.time_power)

    def _modeled(self, term: Term, when: object) -> Expression:
        marker = term.marker.casefold()
        change = unit_change(self._first.setdefault(marker, term), term)
        return self.through(term.onto_scale, affine(self.symbol((marker, when)), change.factor, change.offset))

    def _operated(self, term: Term, lag: float, window: float | None) -> Expression:
        """A feature that is a linear operator on the whole trajectory, applied to each summand of the trajectory."""
        result: Expression = {}
        for monomial, coefficient in self._modeled(term, "trajectory").items():
            if monomial or term.feature.time_power > 0:
                symbol = self.symbol((term.feature.name, lag, window), {monomial: 1.0})
                result = combined(result, symbol, coefficient)
            elif term.feature.keeps_offset:
                result = affine(result, 1.0, coefficient)
        return result

    def through(self, steps: Iterable[Step], x: Expression) -> Expression:
        try:
            for step in steps:
                x = self.apply(step, x)
            if self.varying(x) and all(1e-150 < abs(value) < 1e150 for value in x.values()):
                return x
        except (OverflowError, ValueError, ZeroDivisionError):
            pass
        raise Refusal("limit_exceeded", "Written out, this term has numbers beyond 1e±150.", "transform")

    def varying(self, x: Expression) -> Expression:
        """Without what is the same for all subjects at one time, which the baseline hazard absorbs."""
        for number in range(len(self._baseline), len(self.known)):
            self._baseline.append(self._in_baseline(number))
        return {key: value for key, value in x.items() if not all(self._baseline[symbol] for symbol, _ in key)}


class Combination(NamedTuple):
    """Σ weights[k] × (expression k) + offset. The offset is nan where it is a function of time."""

    weights: dict[int, float]
    offset: float


class LinearSpan:
    """The linear combinations of some expressions, by Gaussian elimination on their leading monomials."""

    def __init__(self, symbols: Symbols, expressions: Iterable[Expression] = ()) -> None:
        self._symbols, self._size = symbols, 0
        # By leading monomial: what is left of an expression, and the combination of the expressions that gives it.
        self._pivots: dict[Monomial, tuple[Expression, Expression]] = {}
        for expression in expressions:
            self.add(expression)

    def _reduce(self, x: Expression, weights: Expression) -> tuple[Expression, Expression, Monomial | None]:
        while varying := self._symbols.varying(x):
            if (lead := leading(varying)) not in self._pivots:
                return x, weights, lead
            pivot, pivot_weights = self._pivots[lead]
            share = -x[lead] / pivot[lead]
            x, weights = combined(x, pivot, share), combined(weights, pivot_weights, share)
            x.pop(lead, None)
        return x, weights, None

    def add(self, x: Expression) -> list[int]:
        """Returns the earlier expressions of which this one is a combination, if it is one."""
        rest, weights, lead = self._reduce(x, {((self._size, 1.0),): 1.0})
        self._size += 1
        if lead is None:
            return sorted(monomial[0][0] for monomial in weights)[:-1]
        self._pivots[lead] = (rest, weights)
        return []

    def express(self, x: Expression) -> Combination | None:
        rest, weights, lead = self._reduce(x, {})
        if lead is not None:
            return None
        offset = self._symbols.constant(rest)
        return Combination({monomial[0][0]: -weight for monomial, weight in weights.items()}, offset)


def feature_change(old: Term, new: Term, transformed: bool = False) -> Conversion | None:
    """old feature = factor × new feature + offset, on the two modeled scales or after the transforms, if that is so."""
    symbols = Symbols()
    before, after = (symbols.through(term.transform * transformed, symbols.feature(term)) for term in (old, new))
    found = LinearSpan(symbols, [after]).express(before)
    return found and Conversion(found.weights[0], found.offset)
