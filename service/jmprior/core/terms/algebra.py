"""Algebra on terms, so that a relation between them is proved, and not merely found to hold at some points.

An expression is a polynomial, with real exponents, in symbols. A symbol is a variable, or a step applied to an
expression once every constant that can be taken out has been: log(100 m) is log(100) + the symbol log(m).
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.terms.bases import BasisColumn
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Abs, Exp, Hinge, Log, Power, Standardize

# (symbol, exponent) pairs in order of symbol; () is the constant.
Monomial = tuple[tuple[int, float], ...]
Expression = dict[Monomial, float]

# Numbers that agree this closely are one number, rounded along two routes.
RTOL = 1e-11
# A whole power of a sum is multiplied out up to this degree, and this number of summands times the degree.
_MAX_DEGREE, _MAX_SIZE = 12, 60
# The kind of a symbol that stands for a sum which is not multiplied out, as under a root.
SUM = "sum"


def combined(first: Expression, second: Expression, factor: float = 1.0) -> Expression:
    """first + factor × second, without the residue of summands that cancel."""
    work.spend(work.Cost.MONOMIAL * len(second))
    total = dict(first)
    for monomial, coefficient in second.items():
        total[monomial] = total.get(monomial, 0.0) + factor * coefficient
        if abs(total[monomial]) <= RTOL * abs(factor * coefficient):
            del total[monomial]
    return total


def affine(expression: Expression, factor: float, offset: float = 0.0) -> Expression:
    """factor × expression + offset."""
    if factor != 1:
        expression = {monomial: factor * coefficient for monomial, coefficient in expression.items()}
    return combined(expression, {(): offset}) if offset else expression


def product(first: Expression, second: Expression) -> Expression:
    total: Expression = {}
    for left, coefficient in first.items():
        total = combined(total, {_multiplied(left, right): value for right, value in second.items()}, coefficient)
    return total


def _multiplied(left: Monomial, right: Monomial) -> Monomial:
    exponents = dict(left)
    for symbol, exponent in right:
        exponents[symbol] = round(exponents.get(symbol, 0.0) + exponent, 12)
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def leading(expression: Expression) -> Monomial:
    """The monomial of the highest degree."""
    return max(expression, key=lambda monomial: (sum(abs(exponent) for _, exponent in monomial), monomial))


class Symbol(NamedTuple):
    """`kind` is a step, `SUM`, or whatever names a variable or a linear operator."""

    kind: Hashable
    argument: Expression


class _Lone(NamedTuple):
    """coefficient × symbol ^ exponent."""

    coefficient: float
    symbol: Symbol
    number: int
    exponent: float


class Algebra:
    """The symbols met so far. Expressions can be compared only within one algebra.

    With `unsigned_logs`, log |x| is log x, as it is wherever a model that has both is defined.
    """

    def __init__(self, unsigned_logs: bool = False) -> None:
        self._unsigned_logs = unsigned_logs
        self.known: list[Symbol] = []
        self._alike: dict[Hashable, list[int]] = {}

    def symbol(self, kind: Hashable, argument: Expression | None = None) -> Expression:
        argument = argument or {}
        alike = self._alike.setdefault((kind, frozenset(argument)), [])
        number = next((each for each in alike if not combined(self.known[each].argument, argument, -1.0)), None)
        if number is None:
            alike.append(number := len(self.known))
            self.known.append(Symbol(kind, argument))
        return {((number, 1.0),): 1.0}

    def apply(self, step: Step, x: Expression) -> Expression:
        """A step with no rule here becomes a symbol, which is sound: it then equals only itself."""
        match step:
            case Standardize(center, scale):
                return affine(affine(x, 1.0, -center), 1 / scale)
            case Log(reference, base):
                return affine(self._log(affine(x, 1 / reference)), 1 / math.log(base))
            case Power(exponent):
                return self._power(x, exponent)
            case Exp():
                return self._exp(x)
            case Abs():
                size = x[leading(x)]
                return affine(self.symbol(step, affine(x, 1 / size)), abs(size))
            case Hinge(knot):  # max(y, 0) = (y + |y|) / 2
                beyond = affine(x, 1.0, -knot)
                return affine(combined(beyond, self.apply(Abs(), beyond)), 0.5)
            case BasisColumn():
                return self._spline(step, x)
        lone = self._lone(x)
        undone = lone and isinstance(lone.symbol.kind, Step) and step.undoes(lone.symbol.kind)
        return (lone and undone and self._argument_of(lone.symbol.kind, x)) or self.symbol(step, x)

    def _lone(self, x: Expression) -> _Lone | None:
        if len(x) == 1 and len(monomial := next(iter(x))) == 1:
            return _Lone(x[monomial], self.known[monomial[0][0]], *monomial[0])
        return None

    def _argument_of(self, kind: Hashable, x: Expression) -> Expression | None:
        """The argument, if x is exactly one symbol of this kind."""
        lone = self._lone(x)
        exact = lone and lone.symbol.kind == kind and lone.exponent == 1 and math.isclose(lone.coefficient, 1)
        return lone.symbol.argument if lone and exact else None

    def _as_power(self, x: Expression) -> tuple[float, Expression, float]:
        """x as size × root ^ exponent, where the root is one symbol, and is positive wherever x is."""
        size = abs(x[leading(x)])
        lone = self._lone(x)
        if lone is None or lone.coefficient < 0:
            return size, self.symbol(SUM, affine(x, 1 / size)), 1.0
        root: Expression = {((lone.number, 1.0),): 1.0}
        return size, self.symbol(Abs(), root) if lone.exponent % 2 == 0 else root, lone.exponent

    def _log(self, x: Expression) -> Expression:
        size, root, exponent = self._as_power(x)
        root = (self._unsigned_logs and self._argument_of(Abs(), root)) or root
        inner = self._argument_of(Exp(), root) or self.symbol(Log(), self._argument_of(SUM, root) or root)
        return affine(inner, exponent, math.log(size))

    def _power(self, x: Expression, exponent: float) -> Expression:
        whole = exponent == round(exponent)
        if whole and len(x) > 1 and 0 < exponent <= min(_MAX_DEGREE, _MAX_SIZE / len(x)):
            result = x
            for _ in range(round(exponent) - 1):
                result = product(result, x)
            return result
        size, root, own = (next(iter(x.values())), x, 1.0) if whole and len(x) == 1 else self._as_power(x)
        powers = tuple((symbol, power * own * exponent) for symbol, power in next(iter(root)))
        result = {_multiplied((), powers): size**exponent}
        # The square of sqrt(a + b) is a + b again, and an even power of |y| is that of y.
        lone = self._lone(result)
        if lone and lone.symbol.kind == SUM and lone.exponent == 1:
            return affine(lone.symbol.argument, lone.coefficient)
        if lone and lone.symbol.kind == Abs() and lone.exponent % 2 == 0:
            return affine(self._power(lone.symbol.argument, lone.exponent), lone.coefficient)
        return result

    def _exp(self, x: Expression) -> Expression:
        varying = {monomial: coefficient for monomial, coefficient in x.items() if monomial}
        lone = self._lone(varying)
        if lone and lone.symbol.kind == Log() and lone.exponent == 1:
            result = self._power(lone.symbol.argument, round(lone.coefficient, 12))
        else:
            result = self.symbol(Exp(), varying)
        return affine(result, math.exp(x.get((), 0.0)))

    def _spline(self, column: BasisColumn, x: Expression) -> Expression:
        """A polynomial, plus a multiple of (x − break)₊ ^ degree at each break, where the top coefficient jumps.

        A natural spline's last two jumps follow from its others, so each other jump stands for itself and its share of
        those two. Two bases of one space then have the same symbols, and as many as they have columns.
        """
        basis, polynomials = column.basis, column.polynomials
        size, degree = abs(x[leading(x)]), polynomials.shape[1] - 1
        jumps = np.diff(polynomials[:, -1])
        jumps[np.abs(jumps) <= RTOL * np.abs(jumps).max()] = 0.0
        beyond = [affine(affine(x, 1.0, -at), 1 / size) for at in basis.breaks]
        total: Expression = {}
        for coefficient in polynomials[0, ::-1].tolist():
            total = affine(product(total, affine(x, 1.0, -basis.breaks[0])), 1.0, coefficient)
        # A B-spline's jumps at its boundary are outside its domain.
        for place in range(bool(basis.needs), len(beyond) - (2 if basis.natural else bool(basis.needs))):
            if not jumps[place]:
                continue
            if basis.natural:
                marks = [next(iter(self.symbol("break", beyond[each]))) for each in (place, -2, -1)]
                symbol = self.symbol(("natural spline", *marks), beyond[place])
            else:
                symbol = (
                    self.apply(Hinge(0.0), beyond[place])
                    if degree == 1
                    else self.symbol(("jump", degree), beyond[place])
                )
            total = combined(total, symbol, jumps.item(place) * size**degree)
        return total
