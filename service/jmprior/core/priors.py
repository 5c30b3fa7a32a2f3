"""The prior on all of a model's coefficients, and what it implies for log hazard ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jmprior.core.arrays import EPS, Array, without_residue
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import CAUCHY, NORMAL, POINT, student_t
from jmprior.core.errors import Refusal

_STANDARD_NORMAL, _STANDARD_CAUCHY = Mixture.of(NORMAL), Mixture.of(CAUCHY)


@dataclass(frozen=True)
class JointPrior:
    """A multivariate t, or with infinite `df` a normal, whose scale matrix is `root @ root.T`."""

    df: float
    location: Array
    root: Array

    @property
    def scale_matrix(self) -> Array:
        return self.root @ self.root.T

    def marginal(self, position: int) -> Mixture:
        scale = float(np.hypot.reduce(self.root[position], initial=0.0))
        location = float(self.location[position])
        return Mixture.of(student_t(self.df), location, scale) if scale else Mixture.of(POINT, location)


def matrix_root(matrix: Array) -> Array:
    """R with R @ R.T = matrix, which may be singular. Working on correlations keeps this independent of units."""
    variances = np.diag(matrix)
    if (variances < 0).any():
        raise Refusal("invalid_request", "The diagonal holds variances, which cannot be negative.")
    sd = np.sqrt(variances)
    correlation = np.where(matrix == 0, 0.0, matrix / sd[:, None] / sd)
    if not np.abs(correlation).max() <= 1 + 1e-9:
        raise Refusal(
            "invalid_request",
            f"This matrix is impossible: it implies a correlation of {np.abs(correlation).max():.6g} in size. No "
            "covariance can exceed the product of its two standard deviations.",
        )
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-9):
        raise Refusal("invalid_request", "This matrix must be symmetric.")
    values, vectors = np.linalg.eigh((correlation + correlation.T) / 2)
    if values[0] < -1e-9:
        raise Refusal(
            "invalid_request",
            f"This matrix is impossible: it gives one combination of coefficients a negative variance (an eigenvalue "
            f"of its correlations is {values[0]:.3g}). If it came from R, send all its digits: toJSON(digits = NA).",
        )
    # The symmetric root is unique, whatever signs a machine gives its eigenvectors, so draws are reproducible.
    return sd[:, None] * (vectors * np.sqrt(np.where(values > 8 * EPS * len(sd), values, 0.0)) @ vectors.T)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Priors:
    """One entry per term. Those that are None share `joint`, in order; all else is independent."""

    independent: Sequence[Mixture | None]
    joint: JointPrior | None = None

    @property
    def joint_terms(self) -> list[int]:
        return [term for term, prior in enumerate(self.independent) if prior is None]

    def marginal(self, term: int) -> Mixture:
        if (prior := self.independent[term]) is not None:
            return prior
        assert self.joint is not None
        return self.joint.marginal(self.joint_terms.index(term))

    def log_hazard_ratios(self, differences: Array) -> WeightedSums:
        """The distribution of Σ dₖ αₖ for each row d of `differences`.

        Normal terms add up to one normal, Cauchy terms to one Cauchy and a joint t to one t, before any other work.
        """
        shifts: list[Array] = []
        normals: list[Array] = []
        cauchys: list[Array] = []
        others: list[Summand] = []
        for term, prior in enumerate(self.independent):
            if prior is None:
                continue
            (base, shift, scale, _), weight = prior.pieces[0], differences[:, term]
            if len(prior.pieces) > 1 or base not in (NORMAL, CAUCHY, POINT):
                others.append(Summand(prior, weight))
                continue
            shifts.append(shift * weight)
            if base is not POINT:
                (normals if base is NORMAL else cauchys).append(np.abs(scale * weight))

        if self.joint is not None:
            weights = differences[:, self.joint_terms]
            shifts.extend((weights * self.joint.location).T)
            magnitude = np.abs(weights) @ np.hypot.reduce(self.joint.root, axis=1, initial=0.0)
            spread = without_residue(np.hypot.reduce(weights @ self.joint.root, axis=1, initial=0.0), 4 * magnitude)
            family = student_t(self.joint.df)
            if family in (NORMAL, CAUCHY):
                (normals if family is NORMAL else cauchys).append(spread)
            else:
                others.append(Summand(Mixture.of(family), spread))

        summands = []
        if normals:
            summands.append(Summand(_STANDARD_NORMAL, normals[0] if len(normals) == 1 else np.hypot.reduce(normals)))
        if cauchys:
            summands.append(Summand(_STANDARD_CAUCHY, np.sum(cauchys, axis=0)))
        return WeightedSums(_total(shifts, len(differences)), summands + others)


def _total(shifts: list[Array], size: int) -> Array:
    if len(shifts) <= 1:
        return shifts[0] if shifts else np.zeros(size)
    return without_residue(np.sum(shifts, axis=0), np.abs(shifts).sum(axis=0))
