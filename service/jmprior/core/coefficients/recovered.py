"""The likelihood behind a posterior's draws, as a normal one, found from the draws and the prior that gave them.

If the posterior is prior(α) × exp(bᵀα − αᵀΛα / 2), its score is s(α) + b − Λα, where s is the prior's. Integration by
parts gives E[g φ (sⱼ + bⱼ − Λⱼα)] = −E[∂ⱼ(g φ)] for φ = 1, α₁, α₂, …, which is linear in b and Λ: score matching
(Hyvärinen 2005, 2007). The factor g(αⱼ) is 1, but falls to 0 at the prior's bounds and point masses. Under a normal
prior, this subtracts the prior's precision from the posterior's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.protocol import Priors

# Errors come from leaving out each of this many runs of successive draws in turn.
_RUNS = 20
# The step for a prior's derivative, in posterior SDs.
_STEP = 1e-6
# Limits on how far the equation fails for φ = αⱼ² and αⱼ³: about the likelihood's skewness and excess kurtosis.
_WORST_MISFIT = np.array([0.6, 1.0])


class Recovered(NamedTuple):
    """The log likelihood is slopeᵀz − zᵀ precision z / 2, in z = (α − center) / scale.

    `slopes` and `precisions` hold the values from all the draws, and then those from leaving out each run.
    """

    center: Array
    scale: Array
    slopes: Array
    precisions: Array
    # For each coefficient, whether the draws show that the likelihood is not normal.
    misfit: Mask


def recover(draws: Draws, prior: Priors, columns: Sequence[int]) -> Recovered:
    """For coefficients whose draws vary. Any others are integrated out, under whatever priors they had."""
    values, size = draws.pooled[list(columns)], len(columns)
    center, scale = values.mean(axis=1), values.std(axis=1)
    steps = np.ones(len(draws.pooled))
    steps[list(columns)] = _STEP * scale
    scores = prior.score(draws.pooled, columns, steps)[list(columns)] * scale[:, None]
    basis = _by_run(np.vstack([np.ones(draws.count), (values - center[:, None]) / scale[:, None]]))
    solutions, plain = np.empty((_RUNS + 1, size, size + 1)), None
    misfit = np.zeros(size, dtype=bool)
    for place, column in enumerate(columns):
        taper, rise = _taper(values[place], scale[place], prior, column)
        pull = np.where((taper > 2 * _STEP) & np.isfinite(scores[place]), taper * scores[place], 0.0) + rise
        right = -(basis @ _by_run(pull[None]).mT)
        right[:, place + 1, 0] -= _by_run(taper[None]).sum(axis=(1, 2))
        work.spend(work.Cost.CELL * 4 * draws.count + work.Cost.DRAW_PRODUCT * basis.size)
        if rise.any() or taper.min() < 1 or plain is None:
            work.spend(work.Cost.DRAW_PRODUCT * basis.size * size + work.Cost.CELL * (basis.size + _RUNS * size**2))
            inverse = np.linalg.pinv(_totals((basis * _by_run(taper[None])) @ basis.mT), hermitian=True)
            plain = inverse if taper.min() == 1 else plain
        else:
            inverse = plain
        solutions[:, place] = (inverse @ _totals(right))[:, :, 0]
        z, (weight, offset) = basis[:, place + 1], _by_run(np.array([taper, pull])).swapaxes(0, 1)
        whole = weight * (solutions[0, place] @ basis) + offset
        residuals = np.mean([z * (z * whole + 2 * weight), z * z * (z * whole + 3 * weight)], axis=2)
        noise = residuals.std(axis=1, ddof=1) / np.sqrt(_RUNS)
        misfit[place] = (np.abs(residuals.mean(axis=1)) > _WORST_MISFIT + 2 * noise).any()
    precisions = -(solutions[:, :, 1:] + solutions[:, :, 1:].mT) / 2
    return Recovered(center, scale, solutions[:, :, 0], precisions, misfit)


def _by_run(rows: Array) -> Array:
    length = rows.shape[1] // _RUNS
    return rows[:, : length * _RUNS].reshape(len(rows), _RUNS, length).swapaxes(0, 1)


def _totals(by_run: Array) -> Array:
    total = by_run.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - by_run])


def _taper(values: Array, scale: float, prior: Priors, column: int) -> tuple[Array, Array]:
    """g and its derivative: the distance in SDs to the nearest end of a component's support, up to 1."""
    edges = np.unique([-np.inf, np.inf, *(end for each in prior.marginal(column).components for end in each.support)])
    place = edges.searchsorted(values)
    after, before = (values - edges[place - 1]) / scale, (edges[place] - values) / scale
    taper = np.minimum(np.minimum(after, before), 1.0)
    return taper, np.where((taper > 1e-9) & (taper < 1), np.sign(before - after), 0.0)
