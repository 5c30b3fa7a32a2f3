"""The bias of the posterior median m: ∫ (m(y) − y) normal(y | α, se) dy, for each true coefficient α.

m does not depend on α, so all effects share one set of panels for each standard error. It rises with y, steeply where
a mixture changes component and by a jump where the prior has a gap. The panels' nodes include their ends, so no jump
can lie unseen, and a panel is split until its Chebyshev series has died away.
"""

import numpy as np
from numpy.polynomial import chebyshev

from jmprior.analyses.design.rule import of_posteriors
from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal

# Lengths are in standard errors: how far from a true effect estimates are followed, and the first panels' width.
_REACH, _WIDTH = 7.5, 4.0
_TOLERANCE = 2e-7
_FARTHEST_EFFECT = 1e8
_MOST_ROUNDS = 40
_EFFECTS_AT_ONCE, _ERRORS_AT_ONCE = 64, 64

# The Clenshaw-Curtis rule, and the rows that give the last coefficients of the series through its nodes.
_DEGREE = 20
_NODES = chebyshev.chebpts2(_DEGREE + 1)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE))
_WEIGHTS = 2 / (1 - np.arange(0, _DEGREE + 1, 2) ** 2) @ _TO_SERIES[::2]
_LAST_TERMS = _TO_SERIES[-3:].T


def median_bias(prior: Mixture, errors: Array, effects: Array) -> Array:
    """A row for each standard error, and a column for each true effect."""
    if not np.abs(effects).max() < _FARTHEST_EFFECT * errors.min():
        message = f"A true effect is over {_FARTHEST_EFFECT:g} standard errors from 0. Check its unit, and the events."
        raise Refusal("limit_exceeded", message, "events")
    order, bias = np.argsort(effects), np.empty((errors.size, effects.size))
    # Each panel is weighed for every effect beside it, so a long grid goes in stretches.
    for columns in work.each(np.array_split(order, -(-effects.size // _EFFECTS_AT_ONCE))):
        for rows in work.each(np.array_split(work.shuffled(errors.size), -(-errors.size // _ERRORS_AT_ONCE))):
            bias[np.ix_(rows, columns)] = _bias(prior, errors[rows], effects[columns])
    return bias


def _bias(prior: Mixture, errors: Array, effects: Array) -> Array:
    centers = effects / errors[:, None]
    row, middle = _first_panels(centers)
    half, total = _WIDTH / 2, np.zeros(centers.shape)
    for _ in range(_MOST_ROUNDS):
        z = middle[:, None] + half * _NODES
        medians = _medians(prior, z.ravel(), errors[row].repeat(_NODES.size)).reshape(z.shape)
        apart = middle[:, None] - centers[row]
        most_weight = 2 * half * NORMAL.pdf(np.maximum(np.abs(apart).min(axis=1) - half, 0.0))
        # The medians' own rounding is no reason to split.
        roughness = np.abs(medians @ _LAST_TERMS).max(axis=1) - 1e-10 * np.abs(medians).max(axis=1)
        done = roughness * most_weight <= _TOLERANCE
        work.spend(work.Cost.QUADRATURE_ROUND + apart[done].size * _NODES.size / 4)
        own = _against_normal(apart[done], half * _NODES, (medians - z)[done] * half * _WEIGHTS)
        total += (row[done] == np.arange(errors.size)[:, None]) @ own
        if done.all():
            return total * errors[:, None]
        row, middle, half = np.tile(row[~done], 3), middle[~done], half / 3
        middle = np.concatenate([middle - 2 * half, middle, middle + 2 * half])
    message = "The bias cannot be integrated to six digits. Set include_bias to false to leave it out."
    raise Refusal("accuracy_not_reached", message, "include_bias")


def _medians(prior: Mixture, z: Array, errors: Array) -> Array:
    """Both the estimates `z` and their posterior medians are counted in standard errors."""
    return of_posteriors(lambda each: each.median, prior, z * errors, errors, _out_of_reach) / errors


def _out_of_reach() -> Refusal:
    message = (
        "The bias cannot be found to six digits: a true effect is thousands of standard errors from where the prior "
        "has its mass. Check that the two are in the same unit, or set include_bias to false."
    )
    return Refusal("accuracy_not_reached", message, "include_bias")


def _against_normal(apart: Array, offsets: Array, values: Array) -> Array:
    """Σ values × φ(apart + offset) over each panel's nodes, for each effect. `apart` is by panel and effect."""
    # The exponent −(a + x)² / 2 is a product of two small matrices, which fills so large an array fastest.
    powers = np.array([np.ones(apart.size), apart.ravel(), apart.ravel() ** 2]).T
    density = powers @ np.array([NORMAL.logpdf(offsets), -offsets, np.full(offsets.size, -0.5)])
    np.exp(density, out=density)
    return (density.reshape(*apart.shape, offsets.size) @ values[:, :, None])[:, :, 0]  # type: ignore[no-any-return]


def _first_panels(centers: Array) -> tuple[Index, Array]:
    """The row and the middle of each cell of a lattice that lies within reach of one of that row's rising centers."""
    start = centers[:, :1] - _REACH
    first, last = (np.floor((centers + side - start) / _WIDTH + 1e-9) for side in (-_REACH, _REACH))
    cells = first[:, :, None] + np.arange(np.ceil(2 * _REACH / _WIDTH) + 1)
    covered = np.column_stack([np.full(len(last), -np.inf), last[:, :-1]])
    new = (cells > covered[:, :, None]) & (cells <= last[:, :, None])
    row = np.nonzero(new)[0]
    return row, start[row, 0] + (cells[new] + 0.5) * _WIDTH
