"""Every prior on one coefficient is a mixture of shifted and scaled families, most often of just one."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, Mask
from jmprior.core.distributions.base import Distribution, standard_quantiles
from jmprior.core.distributions.closed_form import QUARTILES, ClosedForm, Stack, joined
from jmprior.core.distributions.log import Log
from jmprior.core.distributions.positive import LogNormal
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.distributions.truncated import Truncated, truncate
from jmprior.core.errors import Refusal
from jmprior.core.numerics.gaps import Supports
from jmprior.core.numerics.landmarks import Landmarks, distinct
from jmprior.core.numerics.roots import Probabilities

_MOMENTS_AT_ONCE, _DENSITIES_AT_ONCE = 20_000, 1_000_000


class Component(NamedTuple):
    """shift + scale × base, with a positive scale."""

    base: Distribution
    shift: float = 0.0
    scale: float = 1.0
    weight: float = 1.0

    def standard(self, x: Array) -> Array:
        return (x - self.shift) / self.scale if self.shift or self.scale != 1 else x

    def placed(self, standard: Array) -> Array:
        return self.shift + self.scale * standard if self.shift or self.scale != 1 else standard

    @property
    def moments(self) -> tuple[float, float]:
        mean, sd = self.base.moments
        return self.shift + self.scale * mean, self.scale * sd

    def log_mgf(self, t: Array) -> Array:
        unshifted = self.base.log_mgf(t if self.scale == 1 else self.scale * t)
        return unshifted + self.shift * t if self.shift else unshifted

    @property
    def support(self) -> tuple[float, float]:
        # A bound at zero must come back as zero, since the coefficient's sign rests on it.
        lower, upper = self.base.support
        lower, upper = self.shift + self.scale * lower, self.shift + self.scale * upper
        residue = 4 * EPS * abs(self.shift)
        return lower if abs(lower) > residue else 0.0, upper if abs(upper) > residue else 0.0

    def moved(self, shift: float, factor: float) -> "Component":
        base = self.base if factor > 0 else self.base.mirrored
        return Component(base, shift + factor * self.shift, abs(factor) * self.scale, self.weight)

    def logged(self) -> "Component":
        base, log_scale = self.base, math.log(self.scale)
        if base is POINT:
            return self._replace(shift=math.log(self.shift))
        whole = base.base if isinstance(base, Truncated) else base
        if isinstance(whole, LogNormal):
            lower, upper = np.log(base.support) / whole.sigma
            return Component(truncate(NORMAL, lower, upper)[0], log_scale, whole.sigma, self.weight)
        return Component(Log(base, self.shift / self.scale, self.support[0] == 0), log_scale, 1.0, self.weight)


class Mixture:
    def __init__(self, components: Iterable[Component]) -> None:
        self.components = tuple(components)

    @staticmethod
    def of(base: Distribution, shift: float = 0.0, scale: float = 1.0) -> "Mixture":
        return Mixture([Component(base, shift, scale)])

    @staticmethod
    def mixing(weighted: Iterable[tuple[float, "Mixture"]]) -> "Mixture":
        components = [
            each._replace(weight=weight * each.weight) for weight, prior in weighted for each in prior.components
        ]
        total = math.fsum(each.weight for each in components)
        return Mixture(each._replace(weight=each.weight / total) for each in components if each.weight > 0)

    def moved(self, shift: float, factor: float) -> "Mixture":
        """The distribution of shift + factor × X, for a factor that is not zero."""
        return Mixture(each.moved(shift, factor) for each in self.components)

    @cached_property
    def mirrored(self) -> "Mixture":
        return self.moved(0.0, -1.0)

    def truncated(self, lower: float, upper: float) -> "Mixture":
        results = [
            truncate(each.base, (lower - each.shift) / each.scale, (upper - each.shift) / each.scale)
            for each in self.components
        ]
        largest = max(log_mass for _, log_mass in results)
        if not largest > max(each.base.least_log_mass for each in self.components):
            raise Refusal(
                "invalid_request",
                f"The prior has no mass that can be computed between {lower:g} and {upper:g}. The bounds apply to the "
                "signed coefficient, or to the hazard ratio under hazard_ratio_for: check their sign and units.",
                "lower" if lower > -math.inf else "upper",
            )
        return Mixture.mixing(
            (math.exp(log_mass - largest), Mixture([each._replace(base=base)]))
            for each, (base, log_mass) in zip(self.components, results, strict=True)
        )

    def logged(self) -> "Mixture":
        if any(each.support[0] < 0 or each.support[1] <= 0 for each in self.components):
            raise Refusal(
                "invalid_request",
                "A prior on a hazard ratio must be positive throughout. Use a family such as lognormal or gamma, or "
                "set lower to 0 or more.",
                "hazard_ratio_for",
            )
        return Mixture(each.logged() for each in self.components)

    @property
    def support(self) -> tuple[float, float]:
        if len(self.components) == 1:
            return self.components[0].support
        lowers, uppers = zip(*(each.support for each in self.components), strict=True)
        return min(lowers), max(uppers)

    @property
    def supports(self) -> Supports:
        lower, upper = np.array([each.support for each in self.components]).T
        return Supports(lower[None], upper[None], np.array([each.weight for each in self.components])).merged()

    @property
    def symmetric(self) -> bool:
        """Unimodal, and symmetric about zero."""
        return all(each.base.symmetric and each.shift == 0 for each in self.components)

    @property
    def grain(self) -> float:
        """The absolute rounding error of the supports' ends, which remains where shift + scale × end is near 0."""
        ends = [abs(each.shift) + abs(end) for each in self.components for end in each.support if math.isfinite(end)]
        return EPS * max(ends, default=0.0)

    @cached_property
    def cost(self) -> float:
        """The units of work in one value of the cdf."""
        return sum(each.base.cost for each in self.components)

    @property
    def has_atoms(self) -> bool:
        return any(each.base is POINT for each in self.components)

    @cached_property
    def landmarks(self) -> Landmarks:
        marks = (mark.moved(each.shift, each.scale) for each in self.components for mark in each.base.landmarks)
        return distinct(marks, keep_orders=True)

    def cdf(self, x: Array) -> Array:
        return _total(each.weight * each.base.cdf(each.standard(x)) for each in self.components)

    def sf(self, x: Array) -> Array:
        return _total(each.weight * each.base.sf(each.standard(x)) for each in self.components)

    def pdf(self, x: Array) -> Array:
        """The density of the continuous part."""
        return _total(each.weight / each.scale * each.base.pdf(each.standard(x)) for each in self.components)

    def log_parts(self, x: Array) -> Array:
        """log(weight × density), a row per component. On a point mass, only point masses count, with their mass."""
        parts = np.array(
            [
                np.where(np.isclose(x, each.shift, rtol=1e-9, atol=0), math.log(each.weight), -np.inf)
                if each.base is POINT
                else math.log(each.weight) - math.log(each.scale) + each.base.logpdf(each.standard(x))
                for each in self.components
            ]
        )
        if self.has_atoms:
            continuous = np.array([each.base is not POINT for each in self.components])
            parts[continuous[:, None] & (parts[~continuous] > -np.inf).any(axis=0)] = -np.inf
        return parts

    def log_density(self, x: Array) -> Array:
        """On a point mass it is the log of the mass."""

        def compute(some: Index) -> Array:
            work.spend(2 * work.Cost.PLAIN_CDF * len(self.components) * some.size)
            return np.logaddexp.reduce(self.log_parts(x[some]), axis=0)  # type: ignore[no-any-return]

        return work.in_batches(compute, x.size, _DENSITIES_AT_ONCE / len(self.components))

    def on_atom(self, x: Array) -> Mask:
        atoms = [each.shift for each in self.components if each.base is POINT]
        return np.isclose(x[:, None], atoms, rtol=1e-9, atol=0).any(axis=1)  # type: ignore[return-value]

    def tail(self, x: Array, upper: Mask) -> Array:
        """P(X > x) in the rows of x where `upper` holds, and P(X ≤ x) in the others."""
        if not upper.any():
            return self.cdf(x)
        result = np.empty(x.shape)
        result[upper], result[~upper] = self.sf(x[upper]), self.cdf(x[~upper])
        return result

    def quantiles(self, target: Probabilities) -> Array:
        if len(self.components) == 1:
            each = self.components[0]
            quantiles = each.placed(standard_quantiles(each.base, target))
            return quantiles if each.base.symmetric else np.clip(quantiles, *self.support)
        stacks = [
            Stack(base, np.array([weight]), np.array([[shift]]), np.array([[scale]]))
            for base, shift, scale, weight in self.components
        ]
        return ClosedForm(joined(stacks)).quantiles(target)[0][0]  # type: ignore[no-any-return]

    @cached_property
    def quartiles(self) -> Array:
        return self.quantiles(QUARTILES)

    @property
    def median(self) -> float:
        return float(self.quartiles[1])

    def extent(self, tail: float) -> tuple[float, float]:
        """An interval, within the range of doubles, beyond each end of which lies no more than `tail`."""
        target = Probabilities(np.array([tail, tail]), np.array([False, True]))
        ends = np.array([each.placed(standard_quantiles(each.base, target)) for each in self.components])
        return max(float(ends.min()), -1e250), min(float(ends.max()), 1e250)

    @property
    def moments(self) -> tuple[float, float]:
        """The mean and SD: nan where one does not exist."""
        if len(self.components) == 1:
            return self.components[0].moments
        own = [(each.weight, *each.moments) for each in self.components]
        mean = sum(weight * own_mean for weight, own_mean, _ in own)
        if any(math.isnan(sd) for *_, sd in own):
            return mean, math.nan
        return mean, math.hypot(*(math.sqrt(weight) * math.hypot(sd, center - mean) for weight, center, sd in own))

    def log_mgf(self, t: Array) -> Array:
        """log E[exp(tX)] for t > 0: nan where it is infinite."""
        if len(self.components) == 1:
            return self.components[0].log_mgf(t)

        def compute(some: Index) -> Array:
            own = [math.log(each.weight) + each.log_mgf(t[some]) for each in self.components]
            return np.logaddexp.reduce(own, axis=0)  # type: ignore[no-any-return]

        return work.in_batches(compute, t.size, _MOMENTS_AT_ONCE / len(self.components))


def _total(parts: Iterable[Array]) -> Array:
    iterator = iter(parts)
    return sum(iterator, next(iterator))
