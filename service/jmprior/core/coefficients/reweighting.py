"""The posterior under another prior, from draws: Pareto-smoothed importance sampling (Vehtari and others 2024).

Each draw is weighted by the ratio of the two priors, in which the likelihood and all priors that they share cancel.
The weights show only where there are draws, so the other prior is also checked where there are none.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, jackknife_error
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.recovered import Recovered, recover
from jmprior.core.coefficients.sampled import variance_of_mean
from jmprior.core.coefficients.specification import Specification
from jmprior.core.coefficients.weighted import Unsampled, WeightedDraws
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.posterior import posterior_of
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.errors import Refusal
from jmprior.core.wording import listed, number

FEWEST_EFFECTIVE = 100
# A share of the posterior that may be missed, or may rest on the tail of the weights, without harm.
_SLIGHT = 0.01
# A peak of the posterior is sampled if this many draws lie within three SDs of its mean.
_DRAWS_IN_PEAK = 10
# This many outermost draws are too few to say how much of the posterior lies among and beyond them.
_LAST_FEW = 2


class Reweighting(NamedTuple):
    """`fault` says why the weights cannot be trusted, as a clause. A figure that could not be found is nan."""

    # None with a fault, and where no prior has changed.
    weighted: WeightedDraws | None
    pareto_k: float
    # How many independent, unweighted draws these are worth, and the share that autocorrelation leaves.
    effective_draws: float
    relative_efficiency: float
    fault: str = ""


def highest_k(draws: int) -> float:
    return min(0.7, 1 - 1 / math.log10(draws))


class Reweigher:
    """Draws that were fitted under a specification's priors. It keeps what several alternatives need alike."""

    def __init__(self, fitted: Specification, draws: Draws) -> None:
        self.fitted, self.draws = fitted, draws
        self._ranges = np.array([draws.pooled.min(axis=1), draws.pooled.max(axis=1)]).T
        self.varying = np.flatnonzero(self._ranges[:, 0] < self._ranges[:, 1]).tolist()
        self._recovered: dict[tuple[int, ...], Recovered] = {}
        self._reaches: dict[int, _Reach] = {}
        for column in fitted.stated_columns:
            self._require_within_prior(column)

    def _name(self, column: int) -> str:
        return self.fitted.model.columns[column].name

    def _require_within_prior(self, column: int) -> None:
        (lowest, highest), (lower, upper) = self._ranges[column], self.fitted.prior.marginal(column).support
        left_out = lowest == highest == 0  # A coefficient that the fit lacks has draws of 0.
        rounding = 1e-3 * (highest - lowest or abs(highest))
        if not left_out and (lowest < lower - rounding or highest > upper + rounding):
            raise Refusal(
                "invalid_request",
                f"The draws of {self._name(column)} run from {lowest:.6g} to {highest:.6g}, but this prior allows "
                f"only {lower:.6g} to {upper:.6g}. With draws, the terms' priors are those that the model was fitted "
                "under. Give any other prior as an alternative.",
                self.fitted.prior_path(column),
            )

    @cached_property
    def _as_fitted(self) -> float:
        return self._efficiency(self.varying, np.ones(self.draws.count))

    def _efficiency(self, columns: Sequence[int], weights: Array) -> float:
        """The least, over these coefficients, of the effective draws per draw in weight × (α − its weighted mean).

        Those are the terms of the weighted mean's error. A slow chain enters and leaves a narrow prior quickly, so
        they can be far less autocorrelated than α itself.
        """
        work.spend(work.Cost.CELL * 4 * len(columns) * self.draws.count)
        values = self.draws.pooled[list(columns)]
        terms = weights * (values - (values @ weights / weights.sum())[:, None])
        of_mean = variance_of_mean(terms.reshape(len(terms), *self.draws.values.shape[1:]))
        shares = np.nan_to_num(terms.var(axis=1) / of_mean / self.draws.count, nan=1.0)
        return max(float(shares.min(initial=1.0)), 1 / self.draws.count)

    def to(self, other: Specification, kept: Collection[int]) -> Reweighting:
        """The columns in `kept` keep the prior that they were fitted under, whatever `other` says."""
        # Draws of one value come from a point mass in the prior, or else from a coefficient that the fit left out.
        changed = [
            column
            for column in _changed(self.fitted, other)
            if column not in kept and (column in self.varying or self.fitted.prior.marginal(column).has_atoms)
        ]
        if not changed:
            return Reweighting(None, math.nan, self._as_fitted * self.draws.count, self._as_fitted)
        if fault := self._beyond_support(other, changed):
            return Reweighting(None, math.nan, math.nan, self._as_fitted, fault)
        logs = self._log_ratios(other, changed)
        if (counted := np.isfinite(logs)).sum() < FEWEST_EFFECTIVE:
            fault = f"only {counted.sum()} draws lie where this prior has mass"
            return Reweighting(None, math.nan, math.nan, self._as_fitted, fault)
        weights = np.where(counted, np.exp(logs - logs[counted].max()), 0.0)
        efficiency = self._efficiency([column for column in changed if column in self.varying], weights)
        weights[counted], k, excess = _smoothed(logs[counted], efficiency)
        effective, unsampled = efficiency / float(weights @ weights), Unsampled()
        if k > (highest := highest_k(self.draws.count)) and excess > _SLIGHT:
            fault = f"Pareto k is {k:.2f}, above {highest:.2g}, so a few draws carry the weight"
        elif not effective >= FEWEST_EFFECTIVE:
            fault = f"the weighted draws are worth {effective:.0f} independent ones, fewer than {FEWEST_EFFECTIVE}"
        else:
            fault, unsampled = self._beyond_draws(other, changed)
        weighted = None if fault else WeightedDraws(self.draws, weights, effective, unsampled)
        return Reweighting(weighted, k, effective, efficiency, fault)

    def _log_ratios(self, other: Specification, changed: Sequence[int]) -> Array:
        values = self.draws.pooled
        logs = other.prior.log_density(values, changed) - self.fitted.prior.log_density(values, changed)
        for column in changed:
            if (fitted := self.fitted.prior.marginal(column)).has_atoms:
                logs[fitted.on_atom(values[column]) & ~other.prior.marginal(column).on_atom(values[column])] = -np.inf
        # Rounding can put a draw onto a bound, where the ratio has no value. Such a draw is left out.
        if (undefined := ~(logs < np.inf)).mean() > _SLIGHT:
            raise Refusal(
                "invalid_request",
                f"{undefined.sum():,} draws of {listed(map(self._name, changed))} lie where the request's prior has "
                "no density. State the prior that the model was fitted under, and send the draws with all digits.",
                "fitted.draws",
            )
        return logs

    def _beyond_support(self, other: Specification, changed: Sequence[int]) -> str:
        for column in changed:
            fitted, wanted = self.fitted.prior.marginal(column), other.prior.marginal(column)
            atoms = np.array([each.shift for each in wanted.components if each.base is POINT])
            if (new := atoms[~fitted.on_atom(atoms)]).size:
                return f"this prior has a point mass at {self._name(column)} = {number(new[0])}, where no draw can fall"
            if _mass_outside(wanted, fitted) > 1e-12:
                return f"this prior allows values of {self._name(column)} that the fitted prior ruled out"
        joint = [column for column in changed if column in {*self.fitted.joint_columns, *other.joint_columns}]
        if joint[1:] and not _same_subspace(_span(self.fitted, joint), _span(other, joint)):
            return "a singular joint prior confines the coefficients to a subspace that the other prior does not share"
        return ""

    def _beyond_draws(self, other: Specification, changed: Sequence[int]) -> tuple[str, Unsampled]:
        """A second mode, or a narrow peak, can hold much of the posterior and leave no trace in the weights."""
        found = [Unsampled()]
        for column in changed:
            wanted = other.prior.marginal(column)
            if column in self.varying:
                reach = self._reach(column)
                missed, unsampled = reach.unsampled(wanted)
                found.append(unsampled)
                too_much = missed > _SLIGHT + 3 * reach.usual
            else:
                too_much = wanted.support[0] < wanted.support[1]
            if too_much:
                fault = f"under this prior, {self._name(column)} may well take values that the draws do not reach"
                return fault, Unsampled()
        return "", Unsampled(*map(np.concatenate, zip(*found, strict=True)))

    def recovered(self, columns: Sequence[int]) -> Recovered:
        if (key := tuple(columns)) not in self._recovered:
            self._recovered[key] = recover(self.draws, self.fitted.prior, columns)
        return self._recovered[key]

    def _reach(self, column: int) -> "_Reach":
        if column not in self._reaches:
            prior = self.fitted.prior.marginal(column)
            self._reaches[column] = _Reach(self.draws.pooled[column], prior, self.recovered([column]))
        return self._reaches[column]


class _Reach:
    """Where one coefficient has draws, set against the flattest normal likelihood that they allow."""

    def __init__(self, values: Array, fitted: Mixture, recovered: Recovered) -> None:
        center, scale, slopes, precisions, _ = recovered
        precision = max(float(precisions[0, 0, 0] - 2 * jackknife_error(precisions)[0, 0]), 1e-4)
        self._estimate, self._se = (center + scale * slopes[0] / precision).item(), scale.item() / math.sqrt(precision)
        self._order = values.argsort()
        self._ordered = values[self._order]
        # What the draws miss even under the prior that they were fitted under.
        self.usual = min(self.unsampled(fitted)[0], _SLIGHT + 2 / values.size)

    def unsampled(self, prior: Mixture) -> tuple[float, Unsampled]:
        """The share of the posterior that is beyond the draws or in a peak that they skip, and the shares in doubt.

        Those in doubt are the skipped peaks, and the two tails from the last few draws outward.
        """
        try:
            posterior = posterior_of(prior, self._estimate, self._se).mixture()
        except Refusal:
            return 1.0, Unsampled()
        ordered, last = self._ordered, self._ordered.size - 1
        ranks, skipped, tails = [0, last], [], np.zeros((2, 2))
        for each in posterior.components:
            mean, sd = each.moments
            reach = 3 * sd + 1e-9 * abs(mean)
            if ordered.searchsorted(mean + reach, "right") - ordered.searchsorted(mean - reach) < _DRAWS_IN_PEAK:
                ranks.append(min(int(ordered.searchsorted(mean)), last))
                skipped.append(each.weight)
            elif each.base is not POINT:
                ends = each.standard(ordered[[0, _LAST_FEW - 1, -1, -_LAST_FEW]])
                tails += each.weight * np.array([each.base.cdf(ends[:2]), each.base.sf(ends[2:])])
        return float(tails[:, 0].sum()) + sum(skipped), Unsampled(self._order[ranks], np.append(tails[:, 1], skipped))


def _smoothed(logs: Array, efficiency: float) -> tuple[Array, float, float]:
    """The weights, Pareto k, and the share of all weight by which the tail's draws exceed the next largest."""
    work.spend(work.Cost.CELL * 8 * logs.size + 4 * work.Cost.TRIAL)
    # Imported here because it takes most of a second, and most requests never need it.
    from arviz_stats.base import array_stats

    length = math.ceil(min(logs.size / 5, 3 * math.sqrt(logs.size / efficiency)))
    weights, k = np.exp(logs - logs.max()), math.nan
    tail = np.sort(np.partition(weights, -length - 1)[-length - 1 :])
    excess = float((tail - tail[0]).sum() / weights.sum())
    # No Pareto distribution fits a tail of which a quarter is level, as under a prior that is only cut off.
    if tail[length // 4] > tail[0] * (1 + 1e-10):
        # The library negates its argument, and rounds the tail's length down where the paper rounds it up.
        smooth, shape = array_stats.psislw(-logs, r_eff=9 * logs.size / (length + 0.5) ** 2)
        if np.isfinite(smooth).all():
            weights, k = np.exp(smooth), float(shape)
    return weights / weights.sum(), k, excess


def _changed(first: Specification, second: Specification) -> list[int]:
    """The columns that have a prior in both, and not the same."""
    same_joint = first.joint_columns == second.joint_columns and all(
        np.array_equal(np.asarray(a), np.asarray(b)) for a, b in zip(first.joint or (), second.joint or (), strict=True)
    )
    same = [
        _identity(a) == _identity(b) if a and b else a is b and same_joint
        for a, b in zip(first.priors, second.priors, strict=True)
    ]
    stated = set(first.stated_columns)
    return [
        column for column in second.stated_columns if column in stated and not same[first.model.columns[column].owner]
    ]


def _identity(prior: Prior) -> object:
    return prior.describe(), [part.ratio_for and part.ratio_for.difference for part in prior.parts()]


def _mass_outside(wanted: Mixture, fitted: Mixture) -> float:
    """The mass of one's continuous part where the other has no density."""
    covered = sorted(each.support for each in fitted.components if each.base is not POINT)
    gaps, reached = [], -math.inf
    for lower, upper in [*covered, (math.inf, math.inf)]:
        if lower > reached:
            gaps.append((reached, lower))
        reached = max(reached, upper)
    starts, ends = np.array(gaps).reshape(-1, 2).T
    own = [each for each in wanted.components if each.base is not POINT and gaps]
    masses = (each.weight * np.exp(each.base.log_mass(each.standard(starts), each.standard(ends))) for each in own)
    return float(sum(np.nansum(mass) for mass in masses))


def _span(specification: Specification, columns: Sequence[int]) -> Elliptical:
    """A normal that lies in the same subspace as these coefficients' prior."""
    places = [place for place, column in enumerate(columns) if column in specification.joint_columns]
    marginals = [specification.prior.marginal(column).support for column in columns]
    location = np.array([lower if lower == upper else 0.0 for lower, upper in marginals])
    root = np.diag([float(lower < upper) for lower, upper in marginals])
    if places and (joint := specification.prior.elliptical([columns[place] for place in places])):
        root[places] = 0.0
        root = np.hstack([root, np.zeros((len(columns), joint.root.shape[1]))])
        location[places], root[places, len(columns) :] = joint.location, joint.root
    return Elliptical(math.inf, location, root)


def _same_subspace(first: Elliptical, second: Elliptical) -> bool:
    both = first._replace(root=np.column_stack([first.root, second.root, first.location - second.location]))
    ranks = [len(each.whitening()[0]) for each in (first, second, both)]
    return ranks[0] == ranks[1] and ranks[0] in (ranks[2], len(first.location))
