"""The exact posterior of the coefficients, given their estimates with a normal error.

The likelihood, seen as a distribution of α, is normal(estimate, V): the posterior under flat priors. A normal prior
acts on that as one more observation, and a mixture of normals as a choice among such observations. A prior of any
other family is applied last, to its own coefficient, on which the others then depend through their regression.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask, without_residue
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.fits import NormalFit
from jmprior.core.coefficients.protocol import POSTERIOR, Sums
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.normal_mixtures import NormalMixtures
from jmprior.core.distributions.posterior import Updated, posterior_of
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.wording import listed
from jmprior.core.work import Cost

MOST_COMBINATIONS = 4096
_STANDARD_NORMAL = Mixture.of(NORMAL)
_MEDIAN = Probabilities.of(np.array([0.5]))


class _Normals(NamedTuple):
    """Joint normals, each with a first index of its own, and the log density of the estimates under each."""

    means: Array
    roots: Array
    log_evidence: Array


class UpdatedEstimates:
    """Implements `Coefficients`. The priors of `columns` are applied, and any other coefficient's is flat."""

    source = POSTERIOR

    def __init__(self, specification: Specification, fit: NormalFit, columns: Sequence[int]) -> None:
        self._fit, self._columns, self._specification = fit, list(columns), specification
        self._require_likelihood()
        prior, joint = specification.prior, [each for each in specification.joint_columns if each in columns]
        singles = {column: prior.marginal(column) for column in columns if column not in joint or not joint[1:]}
        shared = prior.elliptical(joint if joint[1:] else [])
        assert shared is not None
        if shared.df < math.inf:
            raise self._not_exact(f"The prior of {self._names(joint)} is a joint t", "joint_prior")
        joint = joint if joint[1:] else []
        others = {column: own for column, own in singles.items() if own.components[1:] or not _is_normal(own)}
        normal = {column: own for column, own in singles.items() if column not in others}
        # For each coefficient with a mixture for its prior, the posterior weight of each component.
        self.component_weights: dict[int, Array] = {}
        self._weights, self._integrated = np.ones(1), list[tuple[Mixture, Array, float]]()
        self._normals, _ = _observed(fit.joint, joint, shared, normal)
        if _uncorrelated(self._normals.roots[0][list(others)]):
            self._apply_one_by_one(others)
        elif unusual := [column for column, own in others.items() if not _is_normal(own)]:
            with_ = self._names([column for column in others if column != unusual[0]])
            what = f"The prior of {self._names(unusual[:1])} is no mixture of normals, and its estimate is correlated"
            raise self._not_exact(f"{what} with {with_}, not normal either", specification.prior_path(unusual[0]))
        else:
            self._normals, choices = _observed(fit.joint, joint, shared, singles)
            shares = np.exp(self._normals.log_evidence - self._normals.log_evidence.max())
            self._weights = shares / shares.sum()
            for (column, own), chosen in zip(singles.items(), choices, strict=True):
                self.component_weights[column] = np.bincount(chosen, self._weights, len(own.components)).astype(float)

    def _names(self, columns: Sequence[int]) -> str:
        return listed(self._specification.model.columns[column].name for column in columns)

    def _not_exact(self, cause: str, path: str) -> Refusal:
        return Refusal(
            "not_expressible",
            f"{cause}. From estimates, the posterior is exact for any prior on one coefficient beside normal ones, "
            "and for mixtures of normals on several. Use those, or give draws.",
            path,
        )

    def _require_likelihood(self) -> None:
        if len(self._columns) > 1 and not self._fit.correlated:
            raise Refusal(
                "correlation_required",
                f"With priors on {self._names(self._columns)}, the posterior of each depends on the correlation of "
                "their estimates, which is often strong. Give covariance in place of se, or a prior for only one.",
                "fitted.se",
            )
        if self._columns[1:] and len(self._fit.joint.members(self._columns).whitening()[0]) < len(self._columns):
            message = "This covariance is singular, so it describes no likelihood. If it was rounded, send all digits."
            raise Refusal("invalid_request", message, "fitted.covariance")

    def _apply_one_by_one(self, priors: dict[int, Mixture]) -> None:
        mean, root = self._normals.means[0], self._normals.roots[0]
        for column, prior in priors.items():
            se = float(np.hypot.reduce(root[column]))
            found = posterior_of(prior, mean.item(column), se)
            self.component_weights[column] = found.weights[:, 0]
            slopes = without_residue(root @ (root[column] / se), 4 * np.hypot.reduce(root, axis=1)) / se
            slopes[list(priors)], slopes[column] = 0.0, 1.0
            mean, root = mean - slopes * mean[column], root - slopes[:, None] * root[column]
            self._integrated.append((found.mixture(), slopes, found.error.item()))
        self._normals = _Normals(mean[None], root[None], np.zeros(1))

    def project(self, differences: Array) -> Sums:
        self._fit.require_present(differences)
        if not self._fit.correlated:
            # Another coefficient's posterior would move with the updated one, by their unknown correlation.
            reach = np.zeros(differences.shape[1])
            reach[self._columns] = 1.0
            self._fit.require_single(np.abs(differences) + reach)
        return self._sums(differences)

    def _sums(self, differences: Array) -> Sums:
        means, roots, _ = self._normals
        work.spend((Cost.DRAW_PRODUCT * roots.size + Cost.CELL * roots[:, 0].size / 4) * len(differences))
        shifts = without_residue(means @ differences.T, np.abs(means) @ np.abs(differences.T))
        scales = np.array([np.hypot.reduce(differences @ root, axis=1, initial=0.0) for root in roots])
        scales = without_residue(scales, 4 * np.hypot.reduce(roots, axis=2, initial=0.0) @ np.abs(differences.T))
        if len(means) > 1:
            kept = self._weights > 0
            return NormalMixtures(self._weights[kept], shifts[kept], scales[kept])
        summands = [Summand(own, differences @ slopes) for own, slopes, _ in self._integrated]
        errors = [error for *_, error in self._integrated]
        return _WithErrors(shifts[0], [*summands, Summand(_STANDARD_NORMAL, scales[0])], errors)

    def median(self, column: int) -> float:
        return self._sums(np.eye(1, len(self._fit.names), column)).quantiles(_MEDIAN)[0].item()


class _WithErrors(WeightedSums):
    """Sums whose first summands may have been integrated, each with this error in its probabilities."""

    def __init__(self, shift: Array, summands: Sequence[Summand], errors: Sequence[float]) -> None:
        super().__init__(shift, summands)
        self._errors = np.zeros(shift.size)
        for (own, weight), error in zip(summands, errors, strict=False):
            if any(isinstance(each.base, Updated) for each in own.components):
                self._errors += 10 * max(error, 1e-10) * own.moments[1] * np.abs(weight)

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        quantiles, errors = super().quantiles(target)
        return quantiles, errors + self._errors[:, None]

    @property
    def numerical(self) -> Mask:
        return super().numerical | (self._errors > 0)


def _is_normal(prior: Mixture) -> bool:
    return all(each.base in (NORMAL, POINT) for each in prior.components)


def _uncorrelated(root: Array) -> bool:
    return len(root) < 2 or np.abs(Elliptical(math.inf, root[:, 0], root).correlation - np.eye(len(root))).max() < 1e-12


def _observed(
    likelihood: Elliptical, joint: Sequence[int], shared: Elliptical, singles: dict[int, Mixture]
) -> tuple[_Normals, Index]:
    """The posterior under each choice of one normal component from every single prior, and those choices.

    With the priors normal(m, R) on the columns S, and T = V_SS + R, the gain is G = V_·S T⁻¹. The mean is estimate +
    G (m − estimate_S), and the covariance (I − G H) V (I − G H)ᵀ + G R Gᵀ, where H selects S. The rows S of I − G H are
    computed as R T⁻¹, so that a tight prior keeps its digits and a point mass stays a point.
    """
    columns, counts = [*joint, *singles], [len(own.components) for own in singles.values()]
    estimate, root = likelihood.location, likelihood.root
    if not columns:
        return _Normals(estimate[None], root[None], np.zeros(1)), np.zeros((0, 1), dtype=np.intp)
    if (count := math.prod(counts)) > MOST_COMBINATIONS:
        message = f"These mixtures make {count:,} combinations of components; the limit is {MOST_COMBINATIONS:,}."
        raise Refusal("limit_exceeded", f"{message} Use fewer components, or give draws.", "terms")
    work.spend(count * (Cost.COMPONENT + Cost.CELL * 8 * root.size) + Cost.SUMMAND)
    choices = np.indices(counts).reshape(len(counts), count)
    centers = np.tile(np.append(shared.location, np.zeros(len(singles))), (count, 1))
    roots = np.tile(linalg.block_diag(shared.root, np.eye(len(singles))), (count, 1, 1))
    log_weights = np.zeros(count)
    for place, (own, chosen) in enumerate(zip(singles.values(), choices, strict=True), len(joint)):
        table = np.array([(each.shift, each.scale * (each.base is NORMAL), each.weight) for each in own.components])
        centers[:, place] = table[chosen, 0]
        roots[:, place] *= table[chosen, 1, None]
        log_weights += np.log(table[chosen, 2])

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
    log_evidence = log_weights - ((gap.mT @ inverse @ gap)[:, 0, 0] + log_determinant) / 2
    return _Normals(means, np.concatenate([own_roots, prior_roots], axis=2), log_evidence), choices
