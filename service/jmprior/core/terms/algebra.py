"""Algebra on terms, so that a relation between them is proved, and not merely found to hold at some points.

An expression is a polynomial, with real exponents, in atoms. An atom is a variable, or a step applied to an expression
once every constant that can be taken out has been: log(100 m) is log(100) + the atom log(m).
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.terms.bases import BasisColumn
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Abs, Exp, Hinge, Log, Power, Standardize

# (atom, exponent) pairs in order of atom; () is the constant.
Monomial = tuple[tuple[int, float], ...]
Expression = dict[Monomial, float]

# Numbers that agree this closely are one number, rounded along two routes.
RTOL = 1e-11
# A whole power of a sum is multiplied out up to this degree, and this number of summands times the degree.
_MAX_DEGREE, _MAX_SIZE = 12, 60
# The kind of an atom that stands for a sum which is not multiplied out, as under a root.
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
    for atom, exponent in right:
        exponents[atom] = round(exponents.get(atom, 0.0) + exponent, 12)
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def leading(expression: Expression) -> Monomial:
    """The monomial of the highest degree."""
    return max(expression, key=lambda monomial: (sum(abs(exponent) for _, exponent in monomial), monomial))


class Atom(NamedTuple):
    """`kind` is a step, `SUM`, or whatever names a variable or a linear operator."""

    kind: Hashable
    argument: Expression


class _Lone(NamedTuple):
    """coefficient × atom ^ exponent."""

    coefficient: float
    atom: Atom
    number: int
    exponent: float


class Algebra:
    """The atoms met so far. Expressions can be compared only within one algebra.

    With `unsigned_logs`, log |x| is log x, as it is wherever a model that has both is defined.
    """

    def __init__(self, unsigned_logs: bool = False) -> None:
        self._unsigned_logs = unsigned_logs
        self.atoms: list[Atom] = []
        self._alike: dict[Hashable, list[int]] = {}

    def atom(self, kind: Hashable, argument: Expression | None = None) -> Expression:
        argument = argument or {}
        alike = self._alike.setdefault((kind, frozenset(argument)), [])
        number = next((known for known in alike if not combined(self.atoms[known].argument, argument, -1.0)), None)
        if number is None:
            alike.append(number := len(self.atoms))
            self.atoms.append(Atom(kind, argument))
        return {((number, 1.0),): 1.0}

    def apply(self, step: Step, x: Expression) -> Expression:
        """A step with no rule here becomes an atom, which is sound: it then equals only itself."""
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
                return affine(self.atom(step, affine(x, 1 / size)), abs(size))
            case Hinge(knot):  # max(y, 0) = (y + |y|) / 2
                beyond = affine(x, 1.0, -knot)
                return affine(combined(beyond, self.apply(Abs(), beyond)), 0.5)
            case BasisColumn():
                return self._spline(step, x)
        lone = self._lone(x)
        undone = lone and isinstance(lone.atom.kind, Step) and step.undoes(lone.atom.kind)
        return (lone and undone and self._argument_of(lone.atom.kind, x)) or self.atom(step, x)

    def _lone(self, x: Expression) -> _Lone | None:
        if len(x) == 1 and len(monomial := next(iter(x))) == 1:
            return _Lone(x[monomial], self.atoms[monomial[0][0]], *monomial[0])
        return None

    def _argument_of(self, kind: Hashable, x: Expression) -> Expression | None:
        """The argument, if x is exactly one atom of this kind."""
        lone = self._lone(x)
        exact = lone and lone.atom.kind == kind and lone.exponent == 1 and math.isclose(lone.coefficient, 1)
        return lone.atom.argument if lone and exact else None

    def _as_power(self, x: Expression) -> tuple[float, Expression, float]:
        """x as size × root ^ exponent, where the root is one atom, and is positive wherever x is."""
        size = abs(x[leading(x)])
        lone = self._lone(x)
        if lone is None or lone.coefficient < 0:
            return size, self.atom(SUM, affine(x, 1 / size)), 1.0
        root: Expression = {((lone.number, 1.0),): 1.0}
        return size, self.atom(Abs(), root) if lone.exponent % 2 == 0 else root, lone.exponent

    def _log(self, x: Expression) -> Expression:
        size, root, exponent = self._as_power(x)
        root = (self._unsigned_logs and self._argument_of(Abs(), root)) or root
        inner = self._argument_of(Exp(), root) or self.atom(Log(), self._argument_of(SUM, root) or root)
        return affine(inner, exponent, math.log(size))

    def _power(self, x: Expression, exponent: float) -> Expression:
        whole = exponent == round(exponent)
        if whole and len(x) > 1 and 0 < exponent <= min(_MAX_DEGREE, _MAX_SIZE / len(x)):
            result = x
            for _ in range(round(exponent) - 1):
                result = product(result, x)
            return result
        size, root, own = (next(iter(x.values())), x, 1.0) if whole and len(x) == 1 else self._as_power(x)
        powers = tuple((atom, power * own * exponent) for atom, power in next(iter(root)))
        result = {_multiplied((), powers): size**exponent}
        # The square of sqrt(a + b) is a + b again, and an even power of |y| is that of y.
        lone = self._lone(result)
        if lone and lone.atom.kind == SUM and lone.exponent == 1:
            return affine(lone.atom.argument, lone.coefficient)
        if lone and lone.atom.kind == Abs() and lone.exponent % 2 == 0:
            return affine(self._power(lone.atom.argument, lone.exponent), lone.coefficient)
        return result

    def _exp(self, x: Expression) -> Expression:
        varying = {monomial: coefficient for monomial, coefficient in x.items() if monomial}
        lone = self._lone(varying)
        if lone and lone.atom.kind == Log() and lone.exponent == 1:
            result = self._power(lone.atom.argument, round(lone.coefficient, 12))
        else:
            result = self.atom(Exp(), varying)
        return affine(result, math.exp(x.get((), 0.0)))

    def _spline(self, column: BasisColumn, x: Expression) -> Expression:
        """A polynomial, plus a multiple of (x − break)₊ ^ degree at each break, where the top coefficient jumps.

        A natural spline's last two jumps follow from its others, so each other jump stands for itself and its share of
        those two. Two bases of one space then have the same atoms, and as many as they have columns.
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
                marks = [next(iter(self.atom("break", beyond[each]))) for each in (place, -2, -1)]
                atom = self.atom(("natural spline", *marks), beyond[place])
            else:
                atom = (
                    self.apply(Hinge(0.0), beyond[place]) if degree == 1 else self.atom(("jump", degree), beyond[place])
                )
            total = combined(total, atom, jumps.item(place) * size**degree)
        return total
