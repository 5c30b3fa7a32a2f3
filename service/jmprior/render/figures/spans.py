"""The part of an axis that is shown."""

import math
from collections.abc import Sequence

from jmprior.core.arrays import Array


def padded(lower: float, upper: float, share: float = 0.05) -> tuple[float, float]:
    """A view of log ratios that holds these two and the line at 1."""
    lower, upper = max(min(lower, 0.0), -1e300), min(max(upper, 0.0), 1e300)
    margin = share * (upper - lower) if upper - lower > 1e-280 else math.log(2.2)
    return lower - margin, upper + margin


def spanning(values: Sequence[float] | Array, share: float = 0.05, least: float = 0.0) -> tuple[float, float]:
    """A view that holds these values, with a margin. It is at least `least` wide, and never too narrow for ticks."""
    lower, upper = float(min(values)), float(max(values))
    least = max(least, 1e-6 * abs(upper), 1e-200) if upper > lower or least else abs(upper) / 5 or 1.0
    margin = max(share * (upper - lower), (least - (upper - lower)) / 2)
    return lower - margin, upper + margin
