"""Array types, and the small pieces of arithmetic that the numerical code shares."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Index = NDArray[np.intp]

EPS = float(np.finfo(float).eps)


def without_residue(total: Array, magnitude: Array | float) -> Array:
    """Zero a sum that is only the rounding left by summands of this total magnitude, as in 3 × 0.1 − 0.3."""
    return np.where(np.abs(total) <= 4 * EPS * magnitude, 0.0, total)


def sums_between(values: Array, starts: Index, stops: Index) -> Array:
    """The sum of each values[start:stop]. Large values before a stretch cost it no digits."""
    running = np.append(0.0, np.cumsum(values))
    # Knuth's two-sum gives exactly what each addition rounded off.
    added = np.diff(running)
    lost = np.append(0.0, np.cumsum((running[:-1] - (running[1:] - added)) + (values - added)))
    return (running[stops] - running[starts]) + (lost[stops] - lost[starts])  # type: ignore[no-any-return]


def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest, or nan. On small arrays this takes a fifth of the time of min() and max()."""
    return values.item(values.argmin()), values.item(values.argmax())


def significant(value: float, digits: int | None) -> float:
    """Rounded to this many significant digits, or with None left as it is."""
    return value if digits is None else float(f"{value:.{digits}g}")


def log_sum(logs: Array) -> Array:
    """log Σ exp over the rows. The first form has less overhead, and the second is faster per element."""
    if logs.size < 500 or len(logs) == 1:
        return np.logaddexp.reduce(logs, axis=0)  # type: ignore[no-any-return]
    largest = np.clip(logs.max(axis=0), -1e308, 1e308)
    return largest + np.log(np.exp(logs - largest).sum(axis=0))  # type: ignore[no-any-return]


def jackknife_error(values: Array) -> Array:
    """The standard error of values[0], from the others, each of which left out one of the sample's equal parts."""
    others = values[1:]
    return np.sqrt((len(others) - 1) * others.var(axis=0))  # type: ignore[no-any-return]


def slices(count: int, most: int) -> list[slice]:
    """Slices of at most this length that cover `count` places. With no places there is one, which is empty."""
    return [slice(first, first + most) for first in range(0, max(count, 1), most)]
