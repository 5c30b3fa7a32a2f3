"""The posterior of the coefficients, given their estimates with a normal error.

The likelihood, seen as a distribution of α, is normal(estimate, V): the posterior under flat priors. A normal prior
acts on that as one more observation, and a mixture of normals as a choice among such observations. A prior of any
other family is applied last, to its own coefficient, on which the others then depend through their regression.
Where several such priors are tied together, each is written as a mixture of normals; see `combinations`.
"""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask, slices, without_residue
from jmprior.core.coefficients.combinations import combined
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.fits import NormalFit
from jmprior.core.coefficients.normal_choices import (
    JointNormals,
    every_combination,
    is_normal,
    is_scale_mixture,
    observed,
    of_joint,
    of_single,
)
from jmprior.core.coefficients.protocol import POSTERIOR, Sums
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.normal_mixtures import IntegratedMixtures, NormalMixtures
from jmprior.core.distributions.posterior import Updated, posterior_of
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.wording import listed
from jmprior.core.work import Cost

_CELLS_AT_ONCE = 250_000
_STANDARD_NORMAL = Mixture.of(NORMAL)


class UpdatedEstimates:
    """Implements `Coefficients`. The priors of `columns` are applied, and any other coefficient's is flat."""

    source = POSTERIOR

    def __init__(self, specification: Specification, fit: NormalFit, columns: Sequence[int]) -> None:
        self._fit, self._columns, self._specification = fit, list(columns), specification
        self._require_likelihood()
        prior, joint = specification.prior, [each for each in specification.joint_columns if each in columns]
        joint = joint if joint[1:] else []  # One member of a joint prior is a prior on one coefficient.
        singles = {column: prior.marginal(column) for column in columns if column not in joint}
        shared = prior.elliptical(joint)
        assert shared is not None
        others = {column: own for column, own in singles.items() if own.components[1:] or not is_normal(own)}
        # For each coefficient with a mixture for its prior, the posterior weight of each component.
        self._component_weights: dict[int, Array] = {}
        # For each prior that is applied last: its coefficient's posterior, every coefficient's slope on it, its error.
        self._integrated: list[tuple[Mixture, Array, float]] = []
        if shared.df == math.inf:
            blocks = [of_joint(joint, shared)] if joint else []
            blocks += [of_single(column, own) for column, own in singles.items() if column not in others]
            self._normals = observed(fit.joint, blocks, every_combination(blocks))
            if _uncorrelated(self._normals.roots[0][list(others)]):
                self._apply_one_by_one(others)
                return
        for column, own in others.items():
            if not is_scale_mixture(own):
                raise self._not_expressible(column, [*others, *(joint if shared.df < math.inf else ())])
        self._normals, self._rules, self._component_weights = combined(fit.joint, joint, shared, singles)

    def _names(self, columns: Sequence[int]) -> str:
        return listed(self._specification.model.columns[column].name for column in columns)

    def _not_expressible(self, column: int, not_normal: Sequence[int]) -> Refusal:
        return Refusal(
            "not_expressible",
            f"The prior of {self._names([column])} is bounded or skewed, and its estimate is tied to that of "
            f"{self._names([each for each in not_normal if each != column])}, whose prior is not normal either. From "
            "correlated estimates, one coefficient may have any prior beside normal ones. Or several may have normal, "
            "t, Cauchy, Laplace, logistic or fixed priors without bounds, and mixtures of them. Use those, or give "
            "draws.",
            self._specification.prior_path(column),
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
            self._component_weights[column] = found.weights[:, 0]
            slopes = without_residue(root @ (root[column] / se), 4 * np.hypot.reduce(root, axis=1)) / se
            slopes[list(priors)], slopes[column] = 0.0, 1.0
            mean, root = mean - slopes * mean[column], root - slopes[:, None] * root[column]
            self._integrated.append((found.mixture(), slopes, found.error.item()))
        self._normals, self._rules = JointNormals(mean[None], root[None], np.zeros(1)), np.ones((1, 1))

    def component_weights(self, column: int) -> Array:
        return self._component_weights.get(column, np.ones(1))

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
        work.expect(2 * Cost.COMPONENT * len(means) * len(differences))  # The least that their quantiles will take.
        work.spend((Cost.DRAW_PRODUCT * roots.size + Cost.CELL * roots[:, 0].size / 4) * len(differences))
        shifts = without_residue(means @ differences.T, np.abs(means) @ np.abs(differences.T))
        step = max(_CELLS_AT_ONCE // (len(differences) * roots.shape[2]), 1)
        some = (roots[part] for part in slices(len(roots), step))
        scales = np.concatenate([np.hypot.reduce(differences @ each, axis=2, initial=0.0) for each in some])
        scales = without_residue(scales, 4 * np.hypot.reduce(roots, axis=2, initial=0.0) @ np.abs(differences.T))
        if len(self._rules) > 1:
            return IntegratedMixtures(self._rules, shifts, scales)
        if len(means) > 1:
            return NormalMixtures(self._rules[0], shifts, scales)
        summands = [Summand(own, differences @ slopes) for own, slopes, _ in self._integrated]
        errors = [error for *_, error in self._integrated]
        return _WithErrors(shifts[0], [*summands, Summand(_STANDARD_NORMAL, scales[0])], errors)

    def typical(self, column: int) -> float:
        return self._sums(np.eye(1, len(self._fit.names), column)).moments()[0].item()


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


def _uncorrelated(root: Array) -> bool:
    return len(root) < 2 or np.abs(Elliptical(math.inf, root[:, 0], root).correlation - np.eye(len(root))).max() < 1e-12
