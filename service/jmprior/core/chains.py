"""Transform steps applied one after another."""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.transforms import Exp, Expit, Log, Logit, Move, Sqrt, Square, Step

Chain = Sequence[Step]
_INVERSE_PAIRS = [(Log(), Exp()), (Logit(), Expit()), (Sqrt(), Square()), (Expit(), Logit())]


def carry(steps: Chain, move: Move) -> Move:
    if move.start is None and len(steps) > 1:
        # A step and its inverse need no start between them.
        shortened: list[Step] = []
        for step in steps:
            if shortened and (shortened[-1], step) in _INVERSE_PAIRS:
                shortened.pop()
            else:
                shortened.append(step)
        steps = shortened
    for step in steps:
        move = step.carry(move)
    return move


def evaluate(steps: Chain, x: Array) -> Array:
    """The chain's value at each x, or nan where some step is undefined."""
    for step in steps:
        x = np.where(step.defined(x), step(x), np.nan)
    return x


def inputs_giving(steps: Chain, y: float) -> list[float]:
    values = [y]
    for step in reversed(steps):
        values = sorted({x for value in values for x in step.preimage(value) if math.isfinite(x)})
    return values


def critical_points(steps: Chain) -> list[tuple[Step, float]]:
    """Each input of the chain at which a step reaches the edge of its domain or turns around, with that step."""
    return [
        (step, x)
        for place, step in enumerate(steps)
        for critical in step.critical_inputs
        for x in inputs_giving(steps[:place], critical)
    ]
