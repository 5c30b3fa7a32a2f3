"""The oracle's arithmetic."""

from typing import Any

import mpmath  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

# A context of our own, so that other users of mpmath in the process keep their precision.
mp = mpmath.mp.clone()
mp.dps = 60
# Twenty digits are set aside for cancellation in narrow truncations.
EXACT_ERROR = mp.mpf("1e-40")
EPS = float(np.finfo(float).eps)

Exact = Any  # An mpmath number; mpmath has no type annotations.
Array = NDArray[Any]
Json = dict[str, Any]


class CannotJudgeError(Exception):
    """The oracle has no trustworthy method for this distribution."""
