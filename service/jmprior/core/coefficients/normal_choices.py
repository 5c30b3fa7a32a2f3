"""Priors as choices among normals, each of which a normal likelihood updates in closed form.

A mixture of normals is such a choice as it stands. A t, Laplace or logistic prior is a normal whose variance v is
itself random (Andrews and Mallows 1974). The trapezoid rule in log v makes that a finite choice, with an error that
falls exponentially as the step shrinks.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import LAPLACE, LOGISTIC, NORMAL, POINT, StudentT
from jmprior.core.errors import Refusal
from jmprior.core.work import Cost

MOST_COMBINATIONS = 4096
# The share of the posterior that a rule's range may leave out.
LEFT_OUT = 1e-9


class Choices(NamedTuple):
    """For one block of coefficients, normal(centers[i], scales[i]² root rootᵀ) has the weight exp(log_weights[i])."""

    columns: Sequence[int]
    root: Array
    centers: Array
    scales: Array
    log_weights: Array
    # The component of the stated prior that each choice comes from.
    origins: Index


class JointNormals(NamedTuple):
    """Joint normals, by first index. Each one's weight is its prior weight times the estimates' predictive density."""

    means: Array
    roots: Array
    log_weights: Array


def is_normal(prior: Mixture) -> bool:
    return all(each.base in (NORMAL, POINT) for each in prior.components)


def is_scale_mixture(prior: Mixture) -> bool:
    bases = (each.base for each in prior.components)
    return all(base in (NORMAL, POINT, LAPLACE, LOGISTIC) or isinstance(base, StudentT) for base in bases)


def of_single(column: int, prior: Mixture, estimate: float = 0.0, reach: float = 0.0, offset: float = 0.0) -> Choices:
    """The posterior must lie within `reach` of `estimate`. `offset` moves the rule by that share of its step."""
    parts = []
    for place, (base, shift, scale, weight) in enumerate(prior.components):
        sds, logs = _rule(base, (abs(estimate - shift) + reach) / scale, reach / scale, offset)
        parts.append(np.broadcast_arrays(shift, scale * sds, math.log(weight) + logs, place))
    centers, scales, log_weights, origins = map(np.concatenate, zip(*parts, strict=True))
    return Choices([column], np.ones((1, 1)), centers[:, None], scales, log_weights, origins)


def of_joint(columns: Sequence[int], prior: Elliptical, farthest: float = 0.0, offset: float = 0.0) -> Choices:
    """The posterior must lie within a Mahalanobis distance of `farthest` from the prior's center."""
    sds, logs = (np.ones(1), np.zeros(1)) if prior.df == math.inf else _t_rule(prior.df, len(columns), farthest, offset)
    return Choices(columns, prior.root, np.tile(prior.location, (sds.size, 1)), sds, logs, np.zeros(sds.size, np.intp))


def _rule(base: Distribution, farthest: float, reach: float, offset: float) -> tuple[Array, Array]:
    """The SDs and log weights of centered normals that add up to `base`, as far out as `farthest`."""
    if base in (NORMAL, POINT):
        return np.array([float(base is NORMAL)]), np.zeros(1)
    if isinstance(base, StudentT):
        return _t_rule(base.df, 1, farthest, offset)
    # In both families the density of v ends like exp(−v / 2). Given x, v is then near |x|, with an SD near √|x|.
    highest = farthest + 7 * math.sqrt(farthest) + 50
    if base is LAPLACE:
        variances, step = _grid(LEFT_OUT * min(reach / 100, 1.0), highest, farthest + 3.5, offset)
        return np.sqrt(variances), np.log(step * variances / 2) - variances / 2
    assert base is LOGISTIC  # Every family of `is_scale_mixture` needs a rule here.
    from scipy import stats  # Slow to import, and most requests never need it.

    # For a logistic, √v / 2 has Kolmogorov's distribution. Beyond 20, the first term of its series is exact.
    variances, step = _grid(0.1, highest, farthest + 8, offset)
    sds = np.sqrt(variances)
    log_density = np.where(variances > 20, -variances / 2, stats.kstwobign.logpdf(sds / 2) - np.log(4 * sds))
    return sds, np.log(step * variances) + log_density


def _t_rule(df: float, size: int, farthest: float, offset: float) -> tuple[Array, Array]:
    """1 / v is gamma(df / 2, df / 2). Given a point at distance z, it is gamma((df + size) / 2, (df + z²) / 2)."""
    half, shape = df / 2, (df + size) / 2
    lowest = half / special.gammainccinv(shape, LEFT_OUT)
    highest = (half + farthest * farthest / 2) / special.gammaincinv(half + 0.5, LEFT_OUT)
    variances, step = _grid(float(lowest), float(highest), shape + 1.5, offset)
    # The direct form loses its digits as df grows, and Stirling's series takes over.
    direct, series = half * math.log(half) - half - math.lgamma(half), math.log(half / math.tau) / 2 - 1 / (12 * half)
    constant = math.log(step) + (direct if half < 1000 else series)
    logs = np.log(variances)
    return np.sqrt(variances), constant - half * (logs + np.expm1(-logs))


def _grid(lowest: float, highest: float, curvature: float, offset: float) -> tuple[Array, float]:
    """Variances, and the step between their logs: just under the width of a peak whose log has this curvature."""
    step = 0.95 / math.sqrt(curvature)
    if not (count := np.log(np.divide(highest, lowest)) / step) < MOST_COMBINATIONS:
        raise Refusal(
            "accuracy_not_reached",
            "The posterior cannot be computed: a prior is far narrower than the likelihood, or far from the "
            "estimate. Check that the two are in the same unit.",
        )
    return lowest * np.exp(step * (np.arange(-1, count + 1) + offset)), step


def every_combination(blocks: Sequence[Choices]) -> Index:
    """A row per block, and a column for each way to choose one normal from every block."""
    counts = [block.scales.size for block in blocks]
    if (count := math.prod(counts)) > MOST_COMBINATIONS:
        message = f"These mixtures make {count:,} combinations of components; the limit is {MOST_COMBINATIONS:,}."
        raise Refusal("limit_exceeded", f"{message} Use fewer components, or give draws.", "terms")
    return np.indices(counts).reshape(len(counts), count)


def observed(likelihood: Elliptical, blocks: Sequence[Choices], chosen: Index) -> JointNormals:
    """The posterior under each column of `chosen`, which picks one normal from every block.

    With the priors normal(m, R) on the columns S, and T = V_SS + R, the gain is G = V_·S T⁻¹. The mean is estimate +
    G (m − estimate_S), and the covariance (I − G H) V (I − G H)ᵀ + G R Gᵀ, where H selects S. The rows S of I − G H are
    computed as R T⁻¹, so that a tight prior keeps its digits and a point mass stays a point.
    """
    columns = [column for block in blocks for column in block.columns]
    estimate, root = likelihood.location, likelihood.root
    if not columns:
        return JointNormals(estimate[None], root[None], np.zeros(1))
    work.spend(chosen.shape[1] * (Cost.COMPONENT + Cost.CELL * 8 * root.size) + Cost.SUMMAND)
    pairs = list(zip(blocks, chosen, strict=True))
    centers = np.hstack([block.centers[own] for block, own in pairs])
    scales = np.column_stack([block.scales[own] for block, own in pairs for _ in block.columns])
    roots = scales[:, :, None] * linalg.block_diag(*(block.root for block in blocks))
    log_weights = np.sum([block.log_weights[own] for block, own in pairs], axis=0)

    spread, cross = roots @ roots.mT, root @ root[columns].T
    total = cross[columns] + spread
    sizes = np.sqrt(np.einsum("kii->ki", total))  # Dividing by these makes the inverse indifferent to units.
    outer = sizes[:, :, None] * sizes[:, None, :]
    inverse = np.linalg.inv(total / outer) / outer
    gain, kept, gap = cross @ inverse, spread @ inverse, (centers - estimate[columns])[:, :, None]
    means, own_roots = estimate + (gain @ gap)[:, :, 0], root - gain @ root[columns]
    means[:, columns] = (kept @ estimate[columns]) + (gain[:, columns] @ centers[:, :, None])[:, :, 0]
    own_roots[:, columns] = kept @ root[columns]
    prior_roots = gain @ roots
    certain = ~np.asarray(roots.any(axis=2))
    means[:, columns] = np.where(certain, centers, means[:, columns])
    prior_roots[:, columns] *= ~certain[:, :, None]
    log_determinant = np.linalg.slogdet(total / outer)[1] + 2 * np.log(sizes).sum(axis=1)
    log_weights = log_weights - ((gap.mT @ inverse @ gap)[:, 0, 0] + log_determinant) / 2
    return JointNormals(means, np.concatenate([own_roots, prior_roots], axis=2), log_weights)
