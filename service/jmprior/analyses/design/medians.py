"""Posterior medians at the thousands of estimates that a bias needs. Everything is counted in standard errors."""

import numpy as np
from scipy import special

from jmprior.analyses.design.rule import POSTERIORS_AT_ONCE, posteriors_at
from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal

_NEWTON_STEPS = 10


def posterior_medians(prior: Mixture, z: Array, errors: Array) -> Array:
    """At estimates of `z` standard errors, each with its own entry of `errors`."""
    normal = all(each.base is NORMAL for each in prior.components)

    def compute(some: Index) -> Array:
        medians = _of_normals(prior, z[some], errors[some]) if normal else np.full(some.size, np.nan)
        if (open_ := np.isnan(medians)).any():
            own = errors[some[open_]]
            medians[open_] = posteriors_at(prior, z[some[open_]] * own, own, _out_of_reach).median / own
        return medians

    return work.in_batches(compute, z.size, POSTERIORS_AT_ONCE / len(prior.components))


def _out_of_reach() -> Refusal:
    message = (
        "The bias cannot be found to six digits: a true effect is thousands of standard errors from where the prior "
        "has its mass. Check that the two are in the same unit, or set include_bias to false."
    )
    return Refusal("accuracy_not_reached", message, "include_bias")


def _of_normals(prior: Mixture, z: Array, errors: Array) -> Array:
    """Bare Newton steps, several times as fast as the general search. Where they do not settle, the result is nan."""
    _, shifts, scales, weights = zip(*prior.components, strict=True)
    center, variance = np.array(shifts)[:, None] / errors, np.square(np.array(scales)[:, None] / errors)
    kept = 1 / (1 + variance)
    logs = np.log(weights)[:, None] + (np.log(kept) - (z - center) ** 2 * kept) / 2
    shares = np.exp(logs - logs.max(axis=0))
    shares /= shares.sum(axis=0)
    means, sds = center * kept + z * variance * kept, np.sqrt(variance * kept)
    # The start is the root if each component's cdf is taken as its tangent at its mean.
    x = (shares / sds * means).sum(axis=0) / (shares / sds).sum(axis=0)
    lower, upper = means.min(axis=0), means.max(axis=0)
    medians, open_ = np.full(z.size, np.nan), np.arange(z.size)
    for _ in range(_NEWTON_STEPS):
        work.spend(work.Cost.PLAIN_CDF * means.size + work.Cost.CALL)
        standard = (x - means) / sds
        miss = (shares * special.ndtr(standard)).sum(axis=0) - 0.5
        step = miss / (shares / sds * NORMAL.pdf(standard)).sum(axis=0)
        lower, upper, x = np.where(miss < 0, x, lower), np.where(miss < 0, upper, x), x - step
        # The error that remains is about the square of the step.
        settled = np.abs(step) < 1e-5 * sds.min(axis=0)
        medians[open_[settled]] = x[settled]
        if not (going := np.flatnonzero(~settled)).size:
            break
        x = np.where((x > lower) & (x < upper), x, (lower + upper) / 2)
        open_, x, lower, upper = open_[going], x[going], lower[going], upper[going]
        shares, means, sds = (each.take(going, axis=1) for each in (shares, means, sds))
    return medians
