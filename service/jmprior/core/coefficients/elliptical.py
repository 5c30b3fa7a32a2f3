"""The joint normal and the joint t."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import EPS, Array, without_residue
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import POINT, student_t
from jmprior.core.errors import Refusal


class Elliptical(NamedTuple):
    """location + root @ (standard normals) / sqrt(χ²(df) / df): a multivariate t, or with infinite `df` a normal."""

    df: float
    location: Array
    root: Array

    @property
    def scale_matrix(self) -> Array:
        return self.root @ self.root.T

    @property
    def scales(self) -> Array:
        return np.hypot.reduce(self.root, axis=1, initial=0.0)  # type: ignore[no-any-return]

    @property
    def correlation(self) -> Array:
        """A member that is a constant counts as uncorrelated."""
        directions = np.nan_to_num(self.root / self.scales[:, None])
        correlation = without_residue(directions @ directions.T, 100.0)
        np.fill_diagonal(correlation, 1.0)
        return correlation

    def marginal(self, position: int) -> Mixture:
        location, scale = float(self.location[position]), float(self.scales[position])
        return Mixture.of(student_t(self.df), location, scale) if scale else Mixture.of(POINT, location)

    def members(self, positions: Sequence[int]) -> "Elliptical":
        return Elliptical(self.df, self.location[list(positions)], self.root[list(positions)])

    def whitening(self) -> tuple[Array, float]:
        """W, with a row per dimension, for which W (X − location) has a unit scale matrix; and log |det W|."""
        scales = np.where(self.scales > 0, self.scales, 1.0)
        vectors, values, _ = np.linalg.svd(self.root / scales[:, None], full_matrices=False)
        kept = values > 1e-7
        return (vectors[:, kept] / values[kept]).T / scales, -float(np.log(values[kept]).sum() + np.log(scales).sum())

    def log_density(self, values: Array) -> Array:
        """At each column of `values`."""
        matrix, log_determinant = self.whitening()
        size, squares = len(matrix), ((matrix @ (values - self.location[:, None])) ** 2).sum(axis=0)
        if self.df == math.inf:
            return log_determinant - (squares + size * math.log(2 * math.pi)) / 2  # type: ignore[no-any-return]
        ratio = special.gammaln(size / 2) - special.betaln(self.df / 2, size / 2) if size else 0.0
        peak = log_determinant + ratio - size / 2 * math.log(self.df * math.pi)
        return peak - (self.df + size) / 2 * np.log1p(squares / self.df)  # type: ignore[no-any-return]

    def score(self, values: Array) -> Array:
        """The gradient of the log density."""
        matrix = self.whitening()[0]
        standard = matrix @ (values - self.location[:, None])
        damping = (1 + len(matrix) / self.df) / (1 + (standard**2).sum(axis=0) / self.df)
        return -damping * (matrix.T @ standard)  # type: ignore[no-any-return]

    def mapped(self, matrix: Array) -> "Elliptical":
        """The distribution of matrix @ X."""
        location, root = (without_residue(matrix @ each, abs(matrix) @ abs(each)) for each in self[1:])
        return Elliptical(self.df, location, root)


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
            f"of its correlations is {values[0]:.3g}). If it was rounded, send all its digits.",
            r_hint="toJSON() rounds to four decimals unless it is given digits = NA.",
        )
    # The symmetric root is unique, whatever signs a machine gives its eigenvectors, so draws are reproducible.
    return sd[:, None] * (vectors * np.sqrt(np.where(values > 8 * EPS * len(sd), values, 0.0)) @ vectors.T)  # type: ignore[no-any-return]
