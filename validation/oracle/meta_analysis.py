"""The normal random-effects model by brute force: scipy's densities, and a dense rule where a scan finds mass."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from validation.oracle.precision import Array, Json

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_PANELS, _SCAN = 160, 2000


def frozen(prior: Json) -> Any:
    """scipy's distribution for a family, before any bounds."""
    family, scale = prior["family"], prior.get("scale")
    makers = {
        "normal": lambda: stats.norm(prior["mean"], prior["sd"]),
        "laplace": lambda: stats.laplace(prior["location"], scale),
        "half_normal": lambda: stats.norm(0, scale),
        "half_cauchy": lambda: stats.cauchy(0, scale),
        "half_student_t": lambda: stats.t(prior["df"], 0, scale),
        "exponential": lambda: stats.expon(0, 1 / prior["rate"]),
        "gamma": lambda: stats.gamma(prior["shape"], 0, 1 / prior["rate"]),
        "lognormal": lambda: stats.lognorm(prior["sdlog"], 0, math.exp(prior["meanlog"])),
        "uniform": lambda: stats.uniform(prior["lower"], prior["upper"] - prior["lower"]),
    }
    return makers[family]()


class Normals(NamedTuple):
    weights: Array
    means: Array
    sds: Array

    def cdf(self, x: Array) -> Array:
        return stats.norm.cdf(x[:, None], self.means, self.sds) @ self.weights

    def polished(self, x: Array, p: Array) -> Array:
        """The quantiles, by Newton's method from near them."""
        for _ in range(2):
            x = x - (self.cdf(x) - p) / (stats.norm.pdf(x[:, None], self.means, self.sds) @ self.weights)
        return x


class MetaAnalysis:
    """Everything is on one scale, that of the heterogeneity's prior. `mean_prior` is a normal's mean and SD."""

    def __init__(self, y: Array, se: Array, prior: Json, mean_prior: tuple[float, float] | None = None) -> None:
        self.y, self.se, self.prior = np.asarray(y, float), np.asarray(se, float), prior
        self.mean, self.precision = (mean_prior[0], mean_prior[1] ** -2) if mean_prior else (0.0, 0.0)
        tau, logs = self._rule(math.inf)
        self._top = logs.max()
        weights = np.exp(logs - self._top)
        self._total = weights.sum()
        kept = weights > 1e-15 * self._total
        self.tau, self.weights = tau[kept], weights[kept] / self._total

    def _given(self, tau: Array) -> tuple[Array, Array, Array]:
        """μ's mean and variance, and the log likelihood, as p(y | μ) p(μ) / p(μ | y) at μ's mean."""
        variances = self.se**2 + tau[:, None] ** 2
        variance = 1 / ((1 / variances).sum(axis=1) + self.precision)
        mean = variance * ((self.y / variances).sum(axis=1) + self.precision * self.mean)
        data = (np.log(variances) + (self.y - mean[:, None]) ** 2 / variances).sum(axis=1)
        return mean, variance, (np.log(variance) - data - self.precision * (mean - self.mean) ** 2) / 2

    def _rule(self, below: float) -> tuple[Array, Array]:
        """Values of τ up to `below`, and the logs of their unnormalized weights."""
        pieces = [
            (tau, logs + math.log(part.get("weight", 1)) + self._given(tau)[2])
            for part in self.prior.get("components", [self.prior])
            for tau, logs in self._pieces(part, below)
        ]
        tau, logs = zip((np.empty(0), np.empty(0)), *pieces, strict=True)
        return np.concatenate(tau), np.concatenate(logs)

    def _pieces(self, part: Json, below: float) -> Iterator[tuple[Array, Array]]:
        if part["family"] == "fixed":
            if part["value"] <= below:
                yield np.array([float(part["value"])]), np.zeros(1)
            return
        own, lower, upper = frozen(part), part.get("lower", 0.0), part.get("upper", math.inf)
        log_kept = math.log(own.sf(lower) - own.sf(upper))
        flat = min(1e-9 * self.se.min(), below)
        if lower < flat and (mass := own.cdf(flat) - own.cdf(lower)) > 0:
            yield np.zeros(1), np.array([math.log(mass) - log_kept])
        if not (start := max(lower, flat)) < (end := min(upper, below, 1e100)):
            return
        start, end = math.log(start), math.log(end)
        for _ in range(3):
            scan = np.linspace(start, end, _SCAN + 1)
            u = (scan[1:] + scan[:-1]) / 2
            with np.errstate(all="ignore"):
                logs = own.logpdf(np.exp(u)) + u + self._given(np.exp(u))[2]
            held = np.flatnonzero(logs >= logs.max() - 35)
            start, end = scan[max(held[0] - 1, 0)], scan[min(held[-1] + 2, _SCAN)]
        edges = np.linspace(start, end, _PANELS + 1)
        if part["family"] == "laplace":
            edges = np.union1d(edges, np.clip(math.log(part["location"]), start, end))
        half = np.diff(edges)[:, None] / 2
        u = (edges[:-1, None] + half * (1 + _NODES)).ravel()
        yield np.exp(u), own.logpdf(np.exp(u)) + u + np.log(half * _WEIGHTS).ravel() - log_kept

    def tau_cdf(self, tau: float) -> float:
        return float(np.exp(self._rule(tau)[1] - self._top).sum() / self._total)

    def shares(self) -> Array:
        """Each study's share in the precision of μ, averaged over τ."""
        return self.weights @ (self._given(self.tau)[1][:, None] / (self.se**2 + self.tau[:, None] ** 2))

    def of_mean(self) -> Normals:
        mean, variance, _ = self._given(self.tau)
        return Normals(self.weights, mean, np.sqrt(variance))

    def of_new_study(self) -> Normals:
        return (mean := self.of_mean())._replace(sds=np.hypot(mean.sds, self.tau))

    def of_study(self, place: int) -> Normals:
        """Its own estimate, combined by precision with what the other studies predict for it."""
        variances = np.delete(self.se, place) ** 2 + self.tau[:, None] ** 2
        precision = (1 / variances).sum(axis=1) + self.precision
        weighted = (np.delete(self.y, place) / variances).sum(axis=1) + self.precision * self.mean
        damping = 1 + precision * self.tau**2
        total = precision / damping + self.se[place] ** -2
        return Normals(self.weights, (weighted / damping + self.y[place] / self.se[place] ** 2) / total, total**-0.5)


def largest_gap(exact: Normals, prior: Json, scale: float = 1.0) -> float:
    """Between the exact distribution function and that of `scale` × a prior of normals, whose weights are rescaled."""
    parts = prior.get("components") or [prior]
    weights, means, sds = np.array([(part["weight"] or 1, part["mean"], part["sd"]) for part in parts]).T
    short = Normals(weights / weights.sum(), scale * means, abs(scale) * sds)
    x = np.unique(short.means + short.sds * np.linspace(-6, 6, 61)[:, None])
    gaps = np.abs(exact.cdf(x) - short.cdf(x))
    peaks = np.flatnonzero((gaps[1:-1] >= gaps[:-2]) & (gaps[1:-1] >= gaps[2:]) & (gaps[1:-1] >= 0.9 * gaps.max()))[:20]
    closer = np.linspace(x[peaks], x[peaks + 2], 21).ravel()
    return float(np.abs(exact.cdf(closer) - short.cdf(closer)).max(initial=gaps.max()))
