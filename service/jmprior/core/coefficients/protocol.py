"""All that the rest of the service may ask about the coefficients. Priors answer it, and so do fits."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from jmprior.core.arrays import Array, Mask
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.numerics.roots import Probabilities


class Source(NamedTuple):
    """Where the coefficients' distribution comes from, with the words that go with that."""

    name: Literal["prior", "posterior", "estimate"]
    # As in "a 95% credible interval" and "the points are posterior medians".
    interval: str
    centers: str
    sampled: bool = False

    @property
    def typical(self) -> str:
        """What `Coefficients.typical` gives."""
        return "posterior means" if self.name == "posterior" else self.centers


PRIOR = Source("prior", "prior", "prior medians")
POSTERIOR = Source("posterior", "credible", "posterior medians")
POSTERIOR_DRAWS = POSTERIOR._replace(sampled=True)
ESTIMATE = Source("estimate", "confidence", "estimates")


class Sums(Protocol):
    """The distributions of some log hazard ratios. Arguments and results have a row for each."""

    size: int

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        """A column per probability, and the quantiles' absolute errors, which are nan where they would cost more."""

    def with_errors(self, target: Probabilities) -> tuple[Array, Array]:
        """As `quantiles`, with the errors at any cost."""

    def tails(self, x: Array) -> tuple[Array, Array]:
        """P(sum ≤ x) and P(sum > x)."""

    def density(self, x: Array) -> Array:
        """That of the continuous part."""

    def moments(self) -> tuple[Array, Array, Array]:
        """The mean, the SD and log E[exp(sum)]: nan where one does not exist."""

    def supports(self) -> Array:
        """The lowest and the highest values, as two rows."""

    def atoms(self, row: int, most: int) -> dict[float, float] | None:
        """One sum's point masses by place, or None if there are more than `most`."""

    @property
    def numerical(self) -> Mask:
        """Whether the quantiles have an error."""

    @property
    def has_atoms(self) -> Mask: ...

    @property
    def discrete(self) -> Mask:
        """Whether all the mass is on single points."""


class Coefficients(Protocol):
    """The distribution of α, which has an entry for each column of the model."""

    source: Source

    def project(self, differences: Array) -> Sums:
        """The distribution of the log hazard ratio Σ dₖ αₖ, for each row d of `differences`."""

    def typical(self, column: int) -> float:
        """A value that makes a typical curve together with the other columns': a prior's median, a posterior's mean.

        A prior may have no mean. But the separate medians of strongly correlated coefficients can lie far from all
        their draws, as those of an uncentered polynomial do.
        """


class Priors(Coefficients, Protocol):
    """Coefficients whose distribution has a formula, which can be written out for a fitter."""

    def marginal(self, column: int) -> Mixture: ...

    def log_density(self, values: Array, columns: Sequence[int]) -> Array:
        """That of these coefficients alone, at each column of `values`, which has a row for every coefficient.

        On a point mass it is the log of the mass. A singular joint prior has its density within its own subspace.
        """

    def score(self, values: Array, columns: Sequence[int], steps: Array) -> Array:
        """The gradient of `log_density`, with the shape of `values`. `steps` are short distances, one per row."""

    def predictive(self, differences: Array, errors: Array) -> Sums:
        """The distribution of each row's estimate: its log hazard ratio, plus a normal error of this SD."""

    def elliptical(self, columns: Sequence[int]) -> Elliptical | None:
        """These coefficients as one joint normal or t, if they are one. It can then be mapped linearly."""

    def sample(self, count: int, seed: int) -> Array:
        """A row per draw and a column per coefficient."""

    def from_uniforms(self, uniforms: Array) -> Array:
        """The draws, as `sample` gives them, that these uniforms stand for: by coefficient, draw, and two for each."""
