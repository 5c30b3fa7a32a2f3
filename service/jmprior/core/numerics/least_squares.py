"""Least squares, linear and not."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, extremes

_EVALUATIONS_PER_PARAMETER = 60


def fit_linear(design: Array, x: Array, given: Sequence[float | None]) -> list[float]:
    """Least squares for x ≈ design @ parameters, with the `given` ones held. nan where they are not determined."""
    free = [place for place, value in enumerate(given) if value is None]
    parameters = [value or 0.0 for value in given]
    if not free:
        return parameters
    rest, own = x - design @ parameters, design.take(free, axis=1)
    # Each column is brought to length 1, so that units do not decide the rank.
    lengths = np.hypot.reduce(own, axis=0, initial=0.0)
    own = own / lengths
    if not math.isfinite(np.vdot(own, own) + rest @ rest):
        own, rest = np.nan_to_num(own), np.nan_to_num(rest)
    solved, _, rank, _ = np.linalg.lstsq(own, rest, rcond=1e-11)
    noise = 1e-15 * extremes(np.abs(rest))[1]
    for place, value, ratio in zip(free, solved.tolist(), (solved / lengths).tolist(), strict=True):
        parameters[place] = math.nan if rank < len(free) else 0.0 if abs(value) < noise else ratio
    return parameters


def minimize_squares(misses: Callable[[Array], Array], first: Array) -> Array:
    """Levenberg-Marquardt steps from `first`, for parameters whose natural step is about 1."""
    work.spend(work.Cost.SEARCH)
    # Imported here because it takes a fifth of a second, and closed forms never need it.
    from scipy.optimize import least_squares

    # MINPACK sizes its steps by the values that it starts from, so it is started from ones, not zeros.
    def from_ones(at: np.ndarray) -> np.ndarray:
        return misses(first + at - 1)

    most = _EVALUATIONS_PER_PARAMETER * (first.size + 1)
    found = least_squares(
        from_ones, np.ones(first.size), method="lm", x_scale=1.0, ftol=1e-12, xtol=1e-12, max_nfev=most
    )
    return first + found.x - 1


def rank_of(matrix: Array) -> int:
    """The rank, whatever the units of the rows and of the columns."""
    matrix = matrix[matrix.any(axis=1)][:, matrix.any(axis=0)]
    if min(matrix.shape) <= 1:
        return int(min(matrix.shape))
    for axis in (0, 1) * 3:
        matrix = matrix / np.abs(matrix).max(axis=axis, keepdims=True)
    return int(np.linalg.matrix_rank(matrix, 1e-9))
