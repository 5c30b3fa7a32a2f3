"""Round numbers along a log axis, as many as their labels leave room for."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from matplotlib.ticker import MaxNLocator

from jmprior.render.figures.wording import power_of_ten, rounded

Ticks = list[tuple[float, str]]
_LN10 = math.log(10)
_LADDERS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
_MOST = 11


def log_ticks(lower: float, upper: float, length: float, extent_of: Callable[[str], float]) -> Ticks:
    """Positions, as natural logs, with their labels. `extent_of` gives the room that a label takes along the axis."""

    def fit(ticks: Ticks) -> bool:
        return all(
            (end - start) / (upper - lower) * length >= (extent_of(first) + extent_of(second)) / 2
            for (start, first), (end, second) in pairwise(ticks)
        )

    sparsest = [(0.0, "1")]
    for ticks in _candidates(lower, upper):
        ticks = [tick for tick in ticks if lower <= tick[0] <= upper]
        if not 2 <= len(ticks) <= _MOST:
            continue
        if fit(ticks):
            return ticks
        sparsest = ticks
    # On a very short axis the two ends give the scale, and the line marks 1.
    return ends if fit(ends := [sparsest[0], sparsest[-1]]) else [max(sparsest, key=lambda tick: abs(tick[0]))]


def _candidates(lower: float, upper: float) -> Iterator[Ticks]:
    """The densest first."""
    span = upper - lower
    if not 1e-7 < span < 1e6:
        for count in (6, 4, 2):
            yield [(log, f"exp({rounded(log)})" if log else "1") for log in _even(lower, upper, count)]
        return
    if span < 1.5:
        for count in (8, 6, 5, 4, 3, 2):
            ratios = [ratio for ratio in _even(math.exp(lower), math.exp(upper), count) if ratio > 0]
            yield [(math.log(ratio), f"{ratio:.10g}") for ratio in ratios]
        return
    first, last = math.floor(lower / _LN10), math.ceil(upper / _LN10)
    plain = first >= -5 and last <= 6
    for ladder in _LADDERS if last - first <= _MOST + 2 else ():
        yield [_tick(step, decade, plain) for decade in range(first, last + 1) for step in ladder]
    for stride in (step * 10**power for power in range(7) for step in (2, 3, 5, 10)):
        if (last - first) / stride <= _MOST + 2:
            yield [_tick(1, decade, plain) for decade in range(first - first % stride, last + 1, stride)]


def _even(lower: float, upper: float, count: int) -> list[float]:
    # The locator gives up on spans that are tiny in absolute terms.
    unit = 10.0 ** math.floor(math.log10(upper - lower))
    values = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(lower / unit, upper / unit)
    return [round(float(value), 3) * unit for value in values]


def _tick(step: float, decade: int, plain: bool) -> tuple[float, str]:
    position = math.log(step) + decade * _LN10
    if plain or decade == 0:
        return position, rounded(step * 10.0**decade) if decade > -5 else f"{step * 10.0**decade:.5f}"
    return position, power_of_ten(decade, f"{step:g}")


def linear_ticks(lower: float, upper: float, length: float, extent_of: Callable[[str], float]) -> Ticks:
    for count in (8, 6, 4, 2):
        ticks = [(value, rounded(value, 12)) for value in _even(lower, upper, count) if lower <= value <= upper]
        if len(ticks) * max((extent_of(label) for _, label in ticks), default=0) <= length:
            break
    return ticks
