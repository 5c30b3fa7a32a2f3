"""Priors with few enough digits to print, so that a protocol and the exported code can hold the same numbers."""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.core.arrays import Array, significant
from jmprior.core.coefficients.priors import Prior


def each_significant(values: Array, digits: int | None) -> Array:
    return np.array([significant(value, digits) for value in values.ravel().tolist()]).reshape(values.shape)


def rounded_weights(weights: Sequence[float], digits: int | None) -> list[float]:
    """Positive weights that still sum to 1, by the largest remainders.

    All have the same decimals: enough to give the largest its digits, and to keep the smallest above zero.
    """
    if digits is None:
        return list(weights)
    decimals = max(digits - 1 - math.floor(math.log10(max(weights))), -math.floor(math.log10(min(weights)) + 1e-9))
    shares = np.array(weights) * 10**decimals
    counts = np.floor(shares)
    counts[np.argsort(counts - shares, kind="stable")[: round(10**decimals - counts.sum())]] += 1
    return (counts / 10**decimals).tolist()  # type: ignore[no-any-return]


def rounded_prior(found: Prior, stated: Prior, digits: int) -> Prior:
    """`found` with the parameters rounded that `stated` left out. What the user gave stays as it was."""
    values = {name: stated.values.get(name, significant(value, digits)) for name, value in found.values.items()}
    pairs = zip(found.components, stated.components, strict=True)
    return found._replace(values=values, components=tuple(rounded_prior(*pair, digits) for pair in pairs))
