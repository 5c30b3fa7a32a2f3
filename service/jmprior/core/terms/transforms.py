"""The kinds of step: those of a term's transform, and those onto a modeled scale."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from jmprior.core.arrays import Array, Mask, without_residue
from jmprior.core.terms.steps import Move, Step
from jmprior.core.wording import number


def _log_of_ratio(start: Array, end: Array, delta: Array) -> Array:
    """log(end / start), for ends of one sign."""
    return np.where(np.abs(delta / start) < 0.5, np.log1p(delta / start), np.log(np.abs(end)) - np.log(np.abs(start)))


def _grouped(text: str) -> str:
    return text if text.isidentifier() else f"({text})"


@dataclass(frozen=True)
class Standardize(Step):
    kind = "standardize"
    center: float
    scale: float

    def __call__(self, x: Array) -> Array:
        return without_residue(x - self.center, abs(self.center)) / self.scale

    def preimage(self, y: float) -> list[float]:
        return [self.center + self.scale * y]

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return delta / self.scale

    def _without_start(self, move: Move) -> Move:
        delta = None if move.delta is None else move.delta / self.scale
        return Move(delta=delta, log_ratio=None if self.center else move.log_ratio)

    def formula(self, argument: str) -> str:
        centered = (
            f"{argument} {'-' if self.center > 0 else '+'} {number(abs(self.center))}" if self.center else argument
        )
        return centered if self.scale == 1 else f"{_grouped(centered)} / {number(self.scale)}"

    def unit(self, argument: str) -> str:
        if self.scale == 1:
            return argument
        return f"{number(self.scale)} {'× ' if argument[0].isdigit() else ''}{argument}"


@dataclass(frozen=True)
class Log(Step):
    kind = "log"
    needs = "positive"
    critical_inputs = (0.0,)
    reference: float = 1.0
    base: float = math.e

    def __call__(self, x: Array) -> Array:
        return np.log(x / self.reference) / math.log(self.base)

    def defined(self, x: Array) -> Mask:
        return x > 0

    def preimage(self, y: float) -> list[float]:
        return [self.reference * float(np.power(self.base, y))]

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return _log_of_ratio(start, end, delta) / math.log(self.base)

    def _without_start(self, move: Move) -> Move:
        return Move(delta=None if move.log_ratio is None else move.log_ratio / math.log(self.base))

    @property
    def _name(self) -> str:
        return "log" if self.base == math.e else f"log{number(self.base)}"

    def formula(self, argument: str) -> str:
        inside = argument if self.reference == 1 else f"{_grouped(argument)} / {number(self.reference)}"
        return f"{self._name}({inside})"

    def unit(self, argument: str) -> str:
        return f"{self._name}({argument})"


@dataclass(frozen=True)
class Power(Step):
    kind = "power"
    critical_inputs = (0.0,)
    exponent: float

    @property
    def whole(self) -> bool:
        return self.exponent == round(self.exponent)

    @property
    def even(self) -> bool:
        return self.exponent % 2 == 0

    @property
    def needs(self) -> str:  # type: ignore[override]
        if self.whole:
            return "" if self.exponent > 0 else "non-zero"
        return "zero or more" if self.exponent > 0 else "positive"

    def __call__(self, x: Array) -> Array:
        return x**self.exponent

    def defined(self, x: Array) -> Mask:
        return np.logical_and((x >= 0) | self.whole, (x != 0) | (self.exponent > 0))  # type: ignore[no-any-return]

    def preimage(self, y: float) -> list[float]:
        root = float(np.power(abs(y), 1 / self.exponent))
        if y >= 0:
            return [-root, root] if self.even else [root]
        return [-root] if self.whole and not self.even else []

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        near = self(start) * np.expm1(self.exponent * np.log1p(delta / start))
        far = np.where(start == 0, self(delta), without_residue(self(end) - self(start), np.abs(self(end))))
        return np.where(np.abs(delta / start) < 1e-2, near, far)

    def _without_start(self, move: Move) -> Move:
        if self.exponent == 1:
            return move
        return Move(log_ratio=None if move.log_ratio is None else self.exponent * move.log_ratio)

    def formula(self, argument: str) -> str:
        return f"{_grouped(argument)}^{number(self.exponent)}"

    def unit(self, argument: str) -> str:
        return self.formula(argument)


@dataclass(frozen=True)
class Square(Power):
    kind = "square"
    exponent: float = 2.0

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return delta * without_residue(start + end, np.abs(start))

    def undoes(self, step: Step) -> bool:
        return step == Sqrt()


@dataclass(frozen=True)
class Sqrt(Power):
    kind = "sqrt"
    exponent: float = 0.5

    def formula(self, argument: str) -> str:
        return f"sqrt({argument})"


@dataclass(frozen=True)
class Exp(Step):
    kind = "exp"

    def __call__(self, x: Array) -> Array:
        return np.exp(x)

    def preimage(self, y: float) -> list[float]:
        return [math.log(y)] if y > 0 else []

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return -np.sign(delta) * np.exp(np.maximum(start, end)) * np.expm1(-np.abs(delta))  # type: ignore[no-any-return]

    def _without_start(self, move: Move) -> Move:
        return Move(log_ratio=move.delta)

    def undoes(self, step: Step) -> bool:
        return step == Log()


@dataclass(frozen=True)
class Expit(Step):
    kind = "expit"

    def __call__(self, x: Array) -> Array:
        return special.expit(x)

    def preimage(self, y: float) -> list[float]:
        return [float(special.logit(y))] if 0 < y < 1 else []

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        outer = self(np.maximum(start, end)) * self(-np.minimum(start, end))
        return -np.sign(delta) * outer * np.expm1(-np.abs(delta))

    def undoes(self, step: Step) -> bool:
        return step == Logit()


@dataclass(frozen=True)
class Logit(Step):
    kind = "logit"
    needs = "between 0 and 1"
    critical_inputs = (0.0, 1.0)

    def __call__(self, x: Array) -> Array:
        return special.logit(x)

    def defined(self, x: Array) -> Mask:
        return (x > 0) & (x < 1)

    def preimage(self, y: float) -> list[float]:
        return [float(special.expit(y))]

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return _log_of_ratio(start, end, delta) - _log_of_ratio(1 - start, 1 - end, -delta)

    def undoes(self, step: Step) -> bool:
        return step == Expit()


@dataclass(frozen=True)
class Abs(Step):
    kind = "abs"
    critical_inputs = (0.0,)

    def __call__(self, x: Array) -> Array:
        return np.abs(x)

    def preimage(self, y: float) -> list[float]:
        return [-y, y] if y >= 0 else []

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        across = without_residue(np.abs(end) - np.abs(start), np.abs(start))
        return np.where((start >= 0) & (end >= 0), delta, np.where((start <= 0) & (end <= 0), -delta, across))

    def _without_start(self, move: Move) -> Move:
        return Move(log_ratio=move.log_ratio)

    def unit(self, argument: str) -> str:
        return argument


@dataclass(frozen=True)
class Hinge(Step):
    kind = "hinge"
    knot: float

    @property
    def critical_inputs(self) -> tuple[float, ...]:  # type: ignore[override]
        return (self.knot,)

    def __call__(self, x: Array) -> Array:
        return np.maximum(Standardize(self.knot, 1.0)(x), 0.0)

    def preimage(self, y: float) -> list[float]:
        return [self.knot + y] if y >= 0 else []

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return np.where((start >= self.knot) & (end >= self.knot), delta, self(end) - self(start))

    def _without_start(self, move: Move) -> Move:
        return Move(log_ratio=None if self.knot else move.log_ratio)

    def formula(self, argument: str) -> str:
        return f"max({Standardize(self.knot, 1.0).formula(argument)}, 0)"

    def unit(self, argument: str) -> str:
        return argument


# 1 minus an indicator. A scale is positive, so a step cannot negate.
COMPLEMENT = (Standardize(1.0, 1.0), Abs())
