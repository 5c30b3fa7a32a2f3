"""All that the rest of the service may ask about the coefficients. Priors answer it, and a fit could."""

from collections.abc import Sequence
from typing import Protocol

from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.sums import WeightedSums


class Coefficients(Protocol):
    """The distribution of α, which has an entry for each column of the model."""

    def project(self, differences: Array) -> WeightedSums:
        """The distribution of the log hazard ratio Σ dₖ αₖ, for each row d of `differences`."""

    def marginal(self, column: int) -> Mixture: ...

    def median(self, column: int) -> float: ...

    def elliptical(self, columns: Sequence[int]) -> Elliptical | None:
        """These coefficients as one joint normal or t, if they are one. It can then be mapped linearly."""

    def sample(self, count: int, seed: int) -> Array:
        """A row per draw and a column per coefficient."""
