"""The data, as estimates or as draws. Either gives the posterior under any prior, and each contrast's estimate."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, jackknife_error, without_residue
from jmprior.core.coefficients.fits import Draws, NormalFit
from jmprior.core.coefficients.protocol import Coefficients
from jmprior.core.coefficients.reweighting import Reweigher, Reweighting
from jmprior.core.coefficients.specification import Specification
from jmprior.core.coefficients.updated import UpdatedEstimates
from jmprior.core.coefficients.weighted import Unsampled, WeightedDraws
from jmprior.core.distributions.normal_mixtures import IntegratedMixtures
from jmprior.core.errors import Refusal

# A recovered standard error is used if its Monte Carlo error is within this share of it, and the estimate's twice that.
_SOUND = 0.15


class Posterior(NamedTuple):
    """`coefficients` is None where reweighting cannot be trusted. `columns` are those whose priors took part."""

    coefficients: Coefficients | None
    columns: Sequence[int]
    # For one column, the posterior weight of each component of its prior.
    component_weights: Callable[[int], Array]
    reweighting: Reweighting | None = None


class ContrastEstimates(NamedTuple):
    """Each log hazard ratio's estimate and standard error, or nan; and the Monte Carlo errors of both."""

    estimate: Array
    se: Array
    estimate_error: Array
    se_error: Array


class FromEstimates:
    def __init__(self, fit: NormalFit) -> None:
        self.fit = fit
        # The columns that the fit did not hold at one value.
        self.varying: list[int] = np.flatnonzero(fit.joint.scales).tolist()

    def posterior(self, specification: Specification, unknown: Collection[int]) -> Posterior:
        """The priors of the `unknown` columns are only stand-ins."""
        columns = [each for each in specification.stated_columns if each in self.varying and each not in unknown]
        updated = UpdatedEstimates(specification, self.fit, columns)
        return Posterior(updated, columns, updated.component_weights)

    def tails(self, posterior: Posterior, differences: Array, x: Array) -> tuple[Array, Array, Array]:
        """P(log hazard ratio ≤ x), P(log hazard ratio > x), and their error."""
        assert posterior.coefficients
        sums = posterior.coefficients.project(differences)
        return *sums.tails(x), sums.tail_errors(x) if isinstance(sums, IntegratedMixtures) else np.zeros(x.shape)

    def estimates(self, differences: Array) -> ContrastEstimates:
        joint = self.fit.joint
        se = np.hypot.reduce(differences @ joint.root, axis=1, initial=0.0)
        se = without_residue(se, 4 * np.abs(differences) @ joint.scales)
        return ContrastEstimates(differences @ joint.location, se, np.zeros(se.size), np.zeros(se.size))


class FromDraws:
    def __init__(self, fitted: Specification, draws: Draws) -> None:
        self.fit, self._fitted, self._reweigher = draws, fitted, Reweigher(fitted, draws)
        self.varying = self._reweigher.varying
        self._columns = [column for column in fitted.stated_columns if column in self.varying]

    def posterior(self, specification: Specification, unknown: Collection[int]) -> Posterior:
        """The `unknown` columns keep the priors that they were fitted under."""
        stated = {*specification.stated_columns, *unknown}
        for column in self.varying:
            if column not in unknown and (column in stated) != (column in self._columns):
                name = specification.model.columns[column].name
                message = (
                    f"This gives {name} a prior, but the request does not say which it was fitted under. State that "
                    f"on its term, or leave {name} as it was fitted: changes names only the terms that change."
                    if column in stated
                    else f"{name} was fitted under a stated prior, so give it one here too."
                )
                raise Refusal("invalid_request", message)
        found = self._reweigher.to(specification, unknown)
        columns = [column for column in self._columns if column not in unknown]
        coefficients = None if found.fault else found.weighted or self.fit
        return Posterior(coefficients, columns, partial(self._component_weights, specification, found), found)

    def _component_weights(self, specification: Specification, found: Reweighting, column: int) -> Array:
        """The mean over the draws of each component's share of the prior's density."""
        prior, values = specification.prior.marginal(column), self.fit.pooled[column]
        work.spend(4 * work.Cost.PLAIN_CDF * len(prior.components) * values.size)
        parts = prior.log_parts(values)
        shares = np.nan_to_num(np.exp(parts - np.logaddexp.reduce(parts, axis=0)))
        totals = shares @ found.weighted.weights if found.weighted else shares.sum(axis=1)
        return totals / totals.sum()  # type: ignore[no-any-return]

    def tails(self, posterior: Posterior, differences: Array, x: Array) -> tuple[Array, Array, Array]:
        found = posterior.reweighting
        assert found
        equal = np.full(self.fit.count, 1 / self.fit.count)
        weighted = found.weighted or WeightedDraws(self.fit, equal, found.effective_draws, Unsampled())
        sums = weighted.project(differences)
        return *sums.tails(x), sums.tail_errors(x)

    def estimates(self, differences: Array) -> ContrastEstimates:
        nothing = ContrastEstimates(*np.full((4, len(differences)), np.nan))
        joint = [column for column in self._fitted.joint_columns if column in self._columns]
        shared = self._fitted.prior.elliptical(joint)
        if not self._columns or (joint and shared and len(shared.whitening()[0]) < len(joint)):
            return nothing  # Draws from a singular prior say nothing of the likelihood beside its subspace.
        center, scale, slopes, precisions, misfit = self._reweigher.recovered(self._columns)
        if not (np.isfinite(precisions).all() and np.linalg.eigvalsh(precisions).min() > 0):
            return nothing
        own, covariances = differences[:, self._columns], np.linalg.inv(precisions)
        work.spend(work.Cost.CELL * len(covariances) * own.size / 4)
        standard = own * scale
        estimates = own @ center + (covariances @ slopes[:, :, None])[:, :, 0] @ standard.T
        ses = np.sqrt([((standard @ each) * standard).sum(axis=1) for each in covariances])
        errors = jackknife_error(estimates), jackknife_error(ses)
        sound = (np.maximum(errors[0] / 2, errors[1]) <= _SOUND * ses[0]) & ~own[:, misfit].any(axis=1)
        return ContrastEstimates(*np.where(sound, [estimates[0], ses[0], *errors], np.nan))


Evidence = FromEstimates | FromDraws


def evidence_of(specification: Specification) -> Evidence:
    fit = specification.fit
    if isinstance(fit, Draws):
        return FromDraws(specification, fit)
    if fit is None:
        raise Refusal("invalid_request", "Give fitted: an estimate with se or covariance, or draws.", "fitted")
    if fit.source.name != "estimate":
        raise Refusal(
            "invalid_request",
            "A posterior's mean and spread hold a prior already, and updating them would count it twice. Give the "
            "draws, or a maximum likelihood estimate with se or covariance.",
            "fitted.mean",
        )
    return FromEstimates(fit)
