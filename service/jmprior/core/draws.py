"""Seeded draws of the coefficients.

Each is the quantile of a uniform from PCG64, whose stream numpy guarantees, so a seed gives the same draws in every
version. Each term has a stream of its own: asking for more draws, or changing another prior, leaves its draws as
they were.
"""

import math

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.distributions.blend import standard_quantiles
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.solver import Probabilities
from jmprior.core.priors import Priors

_WORK_PER_DRAW = 20


def _uniforms(seed: int, stream: int, count: int) -> Array:
    """Two columns, strictly between 0 and 1."""
    bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(stream,))).random_raw((count, 2))
    return ((bits >> np.uint64(12)) + 0.5) * 2.0**-52


def _from_mixture(prior: Mixture, uniforms: Array) -> Array:
    chosen = np.cumsum([piece.weight for piece in prior.pieces[:-1]]).searchsorted(uniforms[:, 1])
    values = np.empty(len(uniforms))
    for place, piece in enumerate(prior.pieces):
        if (own := chosen == place).any():
            standard = standard_quantiles(piece.base, Probabilities.of(uniforms[own, 0]))
            values[own] = np.clip(piece.placed(standard), *piece.support)
    return values


def draw_coefficients(priors: Priors, count: int, seed: int) -> Array:
    """A row per draw and a column per term."""
    work.spend(_WORK_PER_DRAW * count * len(priors.independent))
    uniforms = [_uniforms(seed, term, count) for term in range(len(priors.independent))]
    values = np.empty((count, len(uniforms)))
    for term, prior in enumerate(priors.independent):
        if prior is not None:
            values[:, term] = _from_mixture(prior, uniforms[term])
    if (joint := priors.joint) is not None:
        members = priors.joint_terms
        spread = special.ndtri(np.array([uniforms[term][:, 0] for term in members]).T) @ joint.root.T
        if joint.df < math.inf:
            # One chi-square scales all members, which is what ties a joint t together.
            spread /= np.sqrt(special.gammaincinv(joint.df / 2, uniforms[members[0]][:, 1:]) / (joint.df / 2))
        values[:, members] = joint.location + spread
    return values
