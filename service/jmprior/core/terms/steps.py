"""A step is a function of one number. Levels, and moves from subject A to subject B, pass through steps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Mask
from jmprior.core.wording import number


class Move(NamedTuple):
    """What is known of a move, row by row: its two ends and their difference, or a difference alone, or a ratio alone.

    The difference is carried beside the ends so that a small move from a large start keeps its digits.
    """

    start: Array | None = None
    end: Array | None = None
    delta: Array | None = None
    log_ratio: Array | None = None

    @staticmethod
    def between(start: Array, end: Array) -> "Move":
        return Move(start, end, end - start)


class OutsideDomain(Exception):
    """A step met a value that it is not defined for, at the `end` or the start of the move in `row`."""

    def __init__(self, step: "Step", row: int, end: bool, value: float) -> None:
        self.step, self.row, self.end, self.value = step, row, end, value

    def __str__(self) -> str:
        return f"gives {self.step.formula('x')} an x of {number(self.value)}, and x must be {self.step.needs}"


class Step(ABC):
    """A new one is a frozen dataclass whose fields are its parameters, since steps are compared and hashed by value.

    It supplies `kind` and the abstract methods. One that is not defined everywhere adds `needs` and `defined`, and one
    that is not smooth and monotone everywhere adds `critical_inputs`. The tests derive those from the function.
    """

    kind: ClassVar[str]
    # What the input must be, in words; empty where any number will do.
    needs: str = ""
    # Inputs at which the domain ends, the direction changes or the slope jumps.
    critical_inputs: tuple[float, ...] = ()

    @abstractmethod
    def __call__(self, x: Array) -> Array: ...

    @abstractmethod
    def preimage(self, y: float) -> list[float]:
        """Every input that gives y. Where a whole interval does, only its finite ends."""

    @abstractmethod
    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        """f(end) − f(start), to full relative precision even where `delta`, which is end − start, is below rounding."""

    def _without_start(self, move: Move) -> Move:
        """What is known after the step, of a move given only as a difference or a ratio. By default, nothing."""
        return Move()

    def undoes(self, step: "Step") -> bool:
        return False

    def defined(self, x: Array) -> Mask:
        return np.ones(x.shape, dtype=bool)

    def formula(self, argument: str) -> str:
        parameters = "".join(f", {name} = {number(value)}" for name, value in vars(self).items())
        return f"{self.kind}({argument}{parameters})"

    def unit(self, argument: str) -> str:
        return f"unit of {self.formula(argument)}"

    def carry(self, move: Move) -> Move:
        start, end, delta, _ = move
        if start is None or end is None or delta is None:
            return self._without_start(move)
        if self.needs:
            for is_end, values in enumerate((start, end)):
                if not (inside := self.defined(values)).all():
                    row = int(inside.argmin())
                    raise OutsideDomain(self, row, bool(is_end), float(values[row]))
        return Move(self(start), self(end), np.where(delta == 0, 0.0, self._difference(start, end, delta)))


def carry(steps: Sequence[Step], move: Move) -> Move:
    if move.start is None and len(steps) > 1:
        # A step and its inverse cancel, so the pair needs no start even if each alone would.
        shortened: list[Step] = []
        for step in steps:
            if shortened and step.undoes(shortened[-1]):
                shortened.pop()
            else:
                shortened.append(step)
        steps = shortened
    for step in steps:
        move = step.carry(move)
    return move


def evaluate(steps: Sequence[Step], x: Array) -> Array:
    """The steps' value at each x, or nan where some step is undefined."""
    for step in steps:
        x = np.where(step.defined(x), step(x), np.nan)
    return x


def inputs_giving(steps: Sequence[Step], y: float) -> list[float]:
    values = [y]
    for step in reversed(steps):
        values = sorted({x for value in values for x in step.preimage(value) if math.isfinite(x)})
    return values


def critical_points(steps: Sequence[Step]) -> list[tuple[Step, float]]:
    """Each input at which a step reaches the edge of its domain or turns around, with that step."""
    return [
        (step, x)
        for place, step in enumerate(steps)
        for critical in step.critical_inputs
        for x in inputs_giving(steps[:place], critical)
    ]


class Positive(Step):
    """The identity, for a quantity that cannot be zero or less."""

    kind = "positive"
    needs = "positive"
    critical_inputs = (0.0,)

    def __call__(self, x: Array) -> Array:
        return x

    def defined(self, x: Array) -> Mask:
        return x > 0

    def preimage(self, y: float) -> list[float]:
        return [y]

    def _difference(self, start: Array, end: Array, delta: Array) -> Array:
        return delta

    def _without_start(self, move: Move) -> Move:
        return move

    def formula(self, argument: str) -> str:
        return "a rate"
