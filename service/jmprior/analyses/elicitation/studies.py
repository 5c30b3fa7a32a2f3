"""An earlier study's result, as beliefs."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.elicitation.beliefs import Belief, infeasible
from jmprior.core.arrays import Array
from jmprior.core.coefficients.priors import Prior
from jmprior.core.distributions.families import FAMILIES, MIXTURE
from jmprior.core.terms.domains import Interval

_DRAW_QUANTILES = (0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975)
_VAGUE_WIDENING = 10
# The estimate may lie this share of the interval's half-width from its middle.
_LOPSIDED = 0.25
# A stated standard error and that of the stated interval may differ by this factor, as a skewed posterior's do.
_DISAGREEMENT = 1.5


class Study(NamedTuple):
    """A normal estimate of the log hazard ratio of `contrast`, or draws with that mean and SD."""

    contrast: int
    path: str
    center: float
    se: float
    draws: Array | None
    coverage: float
    # The factor by which a discount widens it.
    widening: float
    robust_weight: float | None
    vague: Prior | None

    def beliefs(self, prior: Prior | None) -> list[Belief]:
        """A plain normal or joint `prior` takes the draws' mean and SD. Any other is fitted to their quantiles."""
        if self.draws is None or prior is None or is_plain_normal(prior):
            reach = _z(self.coverage) * self.se * self.widening
            return Belief.interval(self.contrast, self.center - reach, self.center + reach, self.coverage, self.path)
        quantiles = _widened(np.quantile(self.draws, _DRAW_QUANTILES), self.widening, prior.allowed)
        return [
            Belief.of(self.contrast, x, p, False, self.path)
            for x, p in zip(quantiles.tolist(), _DRAW_QUANTILES, strict=True)
        ]

    def made_robust(self, informative: Prior, allowed: Interval, difference: float) -> Prior:
        """`informative` mixed with a vague prior, which is held to the coefficients that the stated prior allowed."""
        assert self.robust_weight is not None
        sd = max(_VAGUE_WIDENING * self.se * self.widening, abs(self.center)) / abs(difference)
        vague = self.vague or Prior(FAMILIES["normal"], {"mean": 0.0, "sd": sd})
        if vague.allowed[0] < allowed[0] or vague.allowed[1] > allowed[1]:
            lower, upper = (
                np.sort(np.exp(np.multiply(allowed, vague.ratio_for.difference))) if vague.ratio_for else allowed
            )
            if "lower" in vague.values:  # A uniform's bounds are its parameters, so a mixture of one carries the cut.
                vague = Prior(
                    MIXTURE, {}, ratio_for=vague.ratio_for, components=(vague._replace(ratio_for=None, weight=1.0),)
                )
            vague = vague._replace(bounds=(max(vague.bounds[0], float(lower)), min(vague.bounds[1], float(upper))))
        components = informative._replace(weight=1 - self.robust_weight), vague._replace(weight=self.robust_weight)
        return Prior(MIXTURE, {}, components=components)


def is_plain_normal(prior: Prior) -> bool:
    return prior.family.name == "normal" and not prior.truncated and prior.ratio_for is None


def _z(coverage: float) -> float:
    return -float(special.ndtri((1 - coverage) / 2))


def _widened(quantiles: Array, factor: float, allowed: Interval) -> Array:
    """About the median, on the log of the distance from a bound (the logit, between two), so that none is crossed."""
    lower, upper = allowed
    middle = quantiles.size // 2
    if factor == 1 or not (lower < quantiles[0] and quantiles[-1] < upper):
        return quantiles
    if math.isinf(lower) and math.isinf(upper):
        return quantiles[middle] + factor * (quantiles - quantiles[middle])  # type: ignore[no-any-return]
    if math.isinf(upper - lower):
        bound = lower if math.isfinite(lower) else upper
        return bound + (quantiles[middle] - bound) * ((quantiles - bound) / (quantiles[middle] - bound)) ** factor  # type: ignore[no-any-return]
    logits = special.logit((quantiles - lower) / (upper - lower))
    return lower + (upper - lower) * special.expit(logits[middle] + factor * (logits - logits[middle]))  # type: ignore[no-any-return]


def published_se(estimate: float, ends: Interval, coverage: float | None, se: float | None, is_ratio: bool) -> float:
    """The standard error of a printed row, on the log scale for a ratio. A stated `se` is checked against the rest."""
    printed = np.array([ends[0], estimate, ends[1]])
    if not ends[0] <= estimate <= ends[1] or ends[0] == ends[1] or (is_ratio and ends[0] <= 0):
        raise infeasible(
            "The interval must surround the estimate, on the same scale.", "upper" if estimate > ends[1] else "lower"
        )
    # Each figure stands for any within half a unit of the last decimal that one of them shows.
    half = 10.0 ** min(int(Decimal(repr(value)).as_tuple().exponent) for value in printed.tolist()) / 2
    least, stated, most = (np.log(printed + shift) if is_ratio else printed + shift for shift in (-half, 0.0, half))
    width, narrowest, widest = stated[2] - stated[0], least[2] - most[0], most[2] - least[0]
    # The estimate's place in the interval is least with the ends rounded up and itself down, and most the other way.
    places = [(center[1] - end[0]) / (end[2] - end[0]) for center, end in ((least, most), (most, least))]
    if places[0] > (1 + _LOPSIDED) / 2 or places[1] < (1 - _LOPSIDED) / 2:
        scale = " on the log scale" * is_ratio
        raise infeasible(
            f"This interval is far from symmetric{scale}. State its ends and the median as beliefs.", "lower"
        )
    if se is not None:
        lowest_z, highest_z = (_z(coverage or usual) for usual in (0.8, 0.99))
        if not narrowest / highest_z / _DISAGREEMENT <= 2 * se <= widest / lowest_z * _DISAGREEMENT:
            scale = " For a hazard ratio, se is that of its log." * is_ratio
            raise infeasible(f"This se does not match the interval.{scale} Check that both are of one estimate.", "se")
        return se
    # An interval two units of its last decimal wide just passes: both ends would have to be rounded to the limit.
    if narrowest < 0.49 * width or widest > 2 * width:
        raise infeasible(
            "This interval has so few digits that rounding could halve or double its standard error. Give it with "
            "more digits, add the se, or use a result for a larger contrast. If the ends are exact, state them "
            "as a belief.",
            "lower",
        )
    assert coverage is not None
    return float(width) / (2 * _z(coverage))
