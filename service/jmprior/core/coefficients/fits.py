"""Coefficients as a fitted model gives them: draws, or a normal summary."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import IndependentBlocks, JointBlock
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.protocol import POSTERIOR_DRAWS, Source, Sums
from jmprior.core.coefficients.sampled import SampledSums
from jmprior.core.errors import Refusal
from jmprior.core.wording import counted, listed, number


class Mixing(NamedTuple):
    """Rank-normalized split R-hat, and the effective numbers of draws in the bulk and the tails; nan for a constant."""

    r_hat: float
    ess_bulk: float
    ess_tail: float


class _Fit:
    # The columns of covariates for which the fit has no coefficient, as it has none for a variable that defines strata.
    absent: Sequence[int] = ()
    names: Sequence[str]

    def require_present(self, differences: Array) -> None:
        for column in self.absent:
            if differences[:, column].any():
                raise Refusal(
                    "not_expressible",
                    f"The fit has no coefficient for {self.names[column]}. If that defines strata, each has its own "
                    "baseline hazard, and the fit gives no hazard ratio between them. Hold it at one level. Only if "
                    "the model truly has no such effect, give it a column with a coefficient of 0.",
                    f"fitted.columns[{column}]",
                )

    def _with_absent(self, old: "_Fit", matrix: Array) -> Self:
        self.absent = np.flatnonzero(matrix[:, list(old.absent)].any(axis=1)).tolist()
        return self


class Draws(_Fit):
    """Implements `Coefficients`. `values` is indexed by coefficient, chain and draw; `names` are the fitter's."""

    source = POSTERIOR_DRAWS

    def __init__(self, values: Array, names: Sequence[str]) -> None:
        self.values, self.names = values, names
        self.pooled = values.reshape(len(values), -1)
        self.chains, self.count = values.shape[1], self.pooled.shape[1]

    def project(self, differences: Array) -> Sums:
        self.require_present(differences)
        return SampledSums(differences, self.pooled, self.chains)

    def typical(self, column: int) -> float:
        work.spend(work.Cost.DRAW_PRODUCT * self.count)
        return float(self.pooled[column].mean())

    def mapped(self, matrix: Array, names: Sequence[str]) -> "Draws":
        """The draws of matrix @ α."""
        return Draws((matrix @ self.pooled).reshape(len(matrix), self.chains, -1), names)._with_absent(self, matrix)

    def describe(self, column: int) -> str:
        own, chains = self.pooled[column], f" in {self.chains} chains" * (self.chains > 1)
        draws = counted(self.count, "draw")
        return f"{draws} of {self.names[column]}{chains}, with mean {own.mean():.4g} and SD {own.std(ddof=1):.4g}"

    @cached_property
    def mixing(self) -> list[Mixing]:
        work.spend(work.Cost.SEARCH + work.Cost.RANKED_DRAW * self.values.size)
        # Imported here because it takes most of a second, and most requests never need it.
        from arviz_stats.base import array_stats

        def of(own: Array) -> Mixing:
            if not np.ptp(own):
                return Mixing(math.nan, math.nan, math.nan)
            own = own / np.ptp(own)  # The library takes a spread below 1e-15 for none.
            r_hat = array_stats.rhat(own) if self.chains > 1 else math.nan
            return Mixing(*map(float, (r_hat, array_stats.ess(own), array_stats.ess(own, method="tail", prob=0.05))))

        return list(map(of, self.values))


class NormalFit(_Fit):
    """Implements `Coefficients`. Unless `correlated`, the fit gave only each coefficient's own SD."""

    def __init__(self, source: Source, joint: Elliptical, correlated: bool, names: Sequence[str]) -> None:
        self.source, self.joint, self.correlated, self.names = source, joint, correlated, names
        # The request's names for the center and the spread.
        self.fields = ("mean", "sd") if source.name == "posterior" else ("estimate", "se")

    def require_single(self, rows: Array) -> None:
        moved = (rows != 0) & (self.joint.scales > 0)
        if not self.correlated and (several := moved.sum(axis=1) > 1).any():
            names = listed(self.names[column] for column in np.flatnonzero(moved[several.argmax()]).tolist())
            raise Refusal(
                "correlation_required",
                f"This combines {names}, so its uncertainty depends on their correlation, which is often strong. "
                f"Give covariance in place of {self.fields[1]}, or give draws.",
                f"fitted.{self.fields[1]}",
            )

    def project(self, differences: Array) -> Sums:
        self.require_present(differences)
        self.require_single(differences)
        return IndependentBlocks([JointBlock(range(len(self.names)), self.joint)]).project(differences)

    def typical(self, column: int) -> float:
        return self.joint.location.item(column)

    def mapped(self, matrix: Array, names: Sequence[str]) -> "NormalFit":
        """The fit of matrix @ α."""
        self.require_single(matrix)
        return NormalFit(self.source, self.joint.mapped(matrix), self.correlated, names)._with_absent(self, matrix)

    def describe(self, column: int) -> str:
        spread = self.joint.scales.item(column)
        return f"{self.fields[0]} {number(self.typical(column))}, {self.fields[1].upper()} {spread:.10g}"


Fit = Draws | NormalFit
