"""A weighted sum of fitted coefficients: its draws, or its normal distribution."""

import math
from collections.abc import Sequence

import numpy as np

from validation.oracle.precision import EPS, Array, Exact, Json, mp
from validation.oracle.sums import Estimate

CHAIN_COLUMNS = ("chain", ".chain", "chain__")


class Sample:
    """Draws of one quantity, with a row for each chain. It answers as a `Distribution` does."""

    def __init__(self, chains: Array) -> None:
        self.chains, self.ordered = chains, np.sort(chains, axis=None)
        self.blur = 4 * EPS * float(np.abs(chains).max())

    def quantile(self, p: Exact) -> float:
        """Hyndman and Fan's type 7: the line through the points ((k − 1) / (n − 1), the kth smallest draw)."""
        return float(np.interp(float(p), np.linspace(0, 1, self.ordered.size), self.ordered))

    def tail(self, points: list[Exact], upper: bool) -> list[Estimate]:
        above = [int((self.ordered > float(x)).sum()) for x in points]
        return [Estimate(mp.mpf(n if upper else self.ordered.size - n) / self.ordered.size, mp.zero) for n in above]

    @property
    def mean(self) -> float:
        return math.fsum(self.ordered) / self.ordered.size

    @property
    def sd(self) -> float:
        return math.sqrt(math.fsum((self.ordered - self.mean) ** 2) / (self.ordered.size - 1))

    @property
    def log_mean_ratio(self) -> float:
        return float(np.logaddexp.reduce(self.ordered)) - math.log(self.ordered.size)

    def density(self, x: Exact, _spread: float) -> Estimate:
        """A Gaussian kernel estimate with Silverman's bandwidth, 0.9 min(SD, IQR / 1.34) n^(−1/5)."""
        width = 0.9 * min(self.sd, (self.quantile(0.75) - self.quantile(0.25)) / 1.34) / self.ordered.size**0.2
        total = mp.exp(np.logaddexp.reduce(-(((float(x) - self.ordered) / width) ** 2) / 2))
        return Estimate(total / (self.ordered.size * width * mp.sqrt(2 * mp.pi)), mp.zero)


def source_of(fitted: Json) -> str:
    return "estimate" if "estimate" in fitted else "posterior"


def sum_of_draws(table: Json | list[Json], columns: Sequence[str | None], weights: list[Exact]) -> Sample:
    if isinstance(table, list):
        table = {name: [row[name] for row in table] for name in table[0]}
    # Long doubles keep the digits of a sum that cancels.
    total = sum(
        np.longdouble(str(mp.mpf(weight))) * np.array(table[name], dtype=np.longdouble)
        for name, weight in zip(columns, weights, strict=True)
        if name is not None
    )
    values = np.asarray(total, dtype=float)
    labels = np.array(next((table[name] for name in table if name.lower() in CHAIN_COLUMNS), [1] * values.size))
    return Sample(np.array([values[labels == label] for label in np.unique(labels)]))


def free(fitted: Json, weights: list[Exact]) -> list[Exact]:
    """The weights of the coefficients that the fit does not hold at 0."""
    names = fitted.get("columns", weights)
    return [weight for name, weight in zip(names, weights, strict=True) if name is not None]


def as_joint_prior(fitted: Json) -> Json:
    """A summary's normal distribution. Without a covariance it is right only for sums of one coefficient."""
    spreads = [mp.mpf(spread) ** 2 for spread in fitted.get("sd") or fitted.get("se", [])]
    covariance = fitted.get("covariance") or np.diag(spreads).tolist()
    return {"family": "multivariate_normal", "mean": fitted.get("mean") or fitted["estimate"], "covariance": covariance}
