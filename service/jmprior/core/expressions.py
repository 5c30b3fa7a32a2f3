"""Terms as algebra, so that two descriptions can be proved equivalent and not merely found close at some points.

An expression is a polynomial, with real exponents, in atoms. An atom is a marker, or a function of an expression
from which every factor that the function lets out has been taken: log(100 m) is log(100) + the atom log(m).
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

from jmprior.core import work
from jmprior.core.transforms import Abs, Exp, Expit, Hinge, Log, Logit, Power, Standardize, Step

# (atom, exponent) pairs in order of atom; () is the constant.
Monomial = tuple[tuple[int, float], ...]
Expression = dict[Monomial, float]

# Numbers that agree this closely are one number, rounded along two routes.
RTOL = 1e-11
_MAX_EXPANDED_DEGREE = 12


def combined(first: Expression, second: Expression, factor: float = 1.0) -> Expression:
    """first + factor × second, without the residue of terms that cancel."""
    total = dict(first)
    for monomial, coefficient in second.items():
        total[monomial] = total.get(monomial, 0.0) + factor * coefficient
        if abs(total[monomial]) <= RTOL * abs(factor * coefficient):
            del total[monomial]
    return total


def affine(expression: Expression, factor: float, offset: float = 0.0) -> Expression:
    return combined(combined({}, expression, factor), {(): offset})


def product(first: Expression, second: Expression) -> Expression:
    work.spend(50 * len(first) * len(second) ** 2)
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
    return max(expression, key=lambda monomial: (sum(abs(exponent) for _, exponent in monomial), monomial))


class Atom(NamedTuple):
    kind: Hashable
    argument: Expression


class Algebra:
    """The atoms met so far. Expressions can be compared only within one algebra."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []

    def atom(self, kind: Hashable, argument: Expression | None = None) -> Expression:
        argument = argument or {}
        for index, known in enumerate(self.atoms):
            if known.kind == kind and not combined(known.argument, argument, -1.0):
                return {((index, 1.0),): 1.0}
        self.atoms.append(Atom(kind, argument))
        return {((len(self.atoms) - 1, 1.0),): 1.0}

    def _lone(self, expression: Expression) -> tuple[Atom, int, float, float] | None:
        """The atom, its number, its exponent and its coefficient, if the expression is one power of one atom."""
        if len(expression) == 1 and len(monomial := next(iter(expression))) == 1:
            index, exponent = monomial[0]
            return self.atoms[index], index, exponent, expression[monomial]
        return None

    def _undoing(self, kind: str, expression: Expression) -> Expression | None:
        lone = self._lone(expression)
        return lone[0].argument if lone and lone[0].kind == kind and lone[2] == 1 and math.isclose(lone[3], 1) else None

    def apply(self, step: Step, x: Expression) -> Expression:
        match step:
            case Standardize(center=center, scale=scale):
                return affine(affine(x, 1.0, -center), 1 / scale)
            case Log(reference=reference, base=base):
                return affine(self._log(affine(x, 1 / reference)), 1 / math.log(base))
            case Power(exponent=exponent):
                return self._power(x, exponent)
            case Exp():
                return self._exp(x)
            case Abs():
                size, unit = _factored(x, signed=True)
                return affine(self.atom("abs", unit), abs(size))
            case Hinge(knot=knot):
                size, unit = _factored(affine(x, 1.0, -knot))
                return affine(self.atom("hinge", unit), size)
            case Expit() | Logit():
                return self._undoing("logit" if isinstance(step, Expit) else "expit", x) or self.atom(step.kind, x)
        raise NotImplementedError(step.kind)

    def _root(self, unit: Expression) -> tuple[Expression, float]:
        """`unit` as a power of something that is not negative wherever `unit` is not."""
        lone = self._lone(unit)
        if lone is None or lone[3] < 0:
            return self.atom("sum", unit), 1.0
        _, index, exponent, _ = lone
        bare: Expression = {((index, 1.0),): 1.0}
        return (self.atom("abs", bare) if exponent % 2 == 0 else bare), exponent

    def _log(self, x: Expression) -> Expression:
        size, unit = _factored(x)
        root, exponent = self._root(unit)
        inner = self._undoing("exp", root) or self.atom("log", self._undoing("sum", root) or root)
        return affine(inner, exponent, math.log(size))

    def _power(self, x: Expression, exponent: float) -> Expression:
        if exponent == round(exponent) and (len(x) == 1 or 0 < exponent <= _MAX_EXPANDED_DEGREE):
            if len(x) == 1:
                ((monomial, coefficient),) = x.items()
                return self._unwrapped(
                    {_multiplied((), tuple((atom, own * exponent) for atom, own in monomial)): coefficient**exponent}
                )
            result = x
            for _ in range(round(exponent) - 1):
                result = product(result, x)
            return result
        size, unit = _factored(x)
        root, own = self._root(unit)
        (((index, _),),) = root
        return self._unwrapped({_multiplied((), ((index, own * exponent),)): size**exponent})

    def _unwrapped(self, x: Expression) -> Expression:
        """A sum that was held whole under a root is a sum again once the root is undone."""
        lone = self._lone(x)
        return affine(lone[0].argument, lone[3]) if lone and lone[0].kind == "sum" and lone[2] == 1 else x

    def _exp(self, x: Expression) -> Expression:
        varying = {monomial: coefficient for monomial, coefficient in x.items() if monomial}
        lone = self._lone(varying)
        if lone and lone[0].kind == "log" and lone[2] == 1:
            result = self._power(lone[0].argument, round(lone[3], 12))
        else:
            result = self.atom("exp", varying)
        return affine(result, math.exp(x.get((), 0.0)))


def _factored(x: Expression, signed: bool = False) -> tuple[float, Expression]:
    """x as size × an expression whose leading coefficient is ±1, or with `signed` exactly 1."""
    size = x[leading(x)] if signed else abs(x[leading(x)])
    return size, {monomial: coefficient / size for monomial, coefficient in x.items()}
