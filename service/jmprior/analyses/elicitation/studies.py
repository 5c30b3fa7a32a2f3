"""An earlier study's result, as beliefs."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.elicitation.beliefs import MISSED_BY, Belief, infeasible
from jmprior.analyses.elicitation.search import Constraints, ParameterSearch
from jmprior.analyses.elicitation.unknowns import UnknownPrior
from jmprior.core.arrays import Array, significant
from jmprior.core.coefficients.priors import UNBOUNDED, Prior, mixture_of
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal, within
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.terms.domains import Interval

_DRAW_QUANTILES = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
_VAGUE_WIDENING = 10
# The estimate may lie this share of the interval's half-width from its middle.
_LOPSIDED = 0.25
# A stated standard error and that of the stated interval may differ by this factor, as a skewed posterior's do.
_DISAGREEMENT = 1.15


class Study(NamedTuple):
    """A normal estimate of the log hazard ratio of `contrast`, or draws with that mean and SD."""

    contrast: int
    # The column that the contrast moves most, and its term.
    column: int
    term: int
    path: str
    center: float
    se: float
    draws: Array | None
    coverage: float
    # The factor by which a discount widens it.
    widening: float
    robust_weight: float | None
    vague: Prior | None

    def beliefs(self, prior: Prior | None, row: Array) -> list[Belief]:
        """`row` holds the contrast's differences, and `prior` is that of the term which it moves."""
        if prior is None or is_plain_normal(prior):
            return self._interval(UNBOUNDED)
        if self.draws is None:
            lower, upper = sorted(np.multiply(prior.allowed, row.sum()).tolist())
            # An estimate beyond a bound contradicts the prior, and a cut would hide that.
            cut = np.count_nonzero(row) == 1 and lower <= self.center <= upper
            return self._interval((lower, upper) if cut else UNBOUNDED)
        quantiles = _quantiles_of(self.draws)
        if prior.allowed == UNBOUNDED:
            quantiles += (self.widening - 1) * (quantiles - quantiles[quantiles.size // 2])
        elif self.widening > 1:
            quantiles = self._power_prior(prior, self.draws.size, quantiles)
        return self._beliefs_at(self.contrast, quantiles)

    def _beliefs_at(self, contrast: int, quantiles: Array) -> list[Belief]:
        each = zip(quantiles.tolist(), _DRAW_QUANTILES.tolist(), strict=True)
        return [Belief.of(contrast, x, p, False, self.path) for x, p in each]

    def _interval(self, allowed: Interval) -> list[Belief]:
        """That of the study's normal, once it is discounted and then cut to what the prior allows."""
        sd, tail = self.se * self.widening, (1 - self.coverage) / 2
        normal = Prior(FAMILIES["normal"], {"mean": self.center, "sd": sd}, allowed).distribution()
        lower, upper = normal.quantiles(Probabilities(np.full(2, tail), np.array([False, True]))).tolist()
        beliefs = Belief.interval(self.contrast, lower, upper, self.coverage, self.path)
        if allowed == UNBOUNDED:
            return beliefs
        # A bounded family is skewed, and could meet both ends with its bulk far from the estimate.
        return [*beliefs, Belief.of(self.contrast, normal.median, 0.5, False, self.path)]

    def _power_prior(self, prior: Prior, count: int, quantiles: Array) -> Array:
        """The quantiles of (the draws' density) ^ discount, for a density that is a normal's within the bounds.

        That power is the same normal with its SD widened, cut to the same bounds. Other shapes would need the density
        in tails where there are no draws.
        """
        refusal = infeasible(
            "Within bounds, only draws that follow a truncated normal can be discounted, under a normal or half_normal "
            "prior. Leave discount out, or give the study's estimate and se in place of its draws.",
            f"{self.path}.discount",
        )
        if prior.missing and (prior.ratio_for or prior.family.name not in ("normal", "half_normal")):
            raise refusal
        shape = Prior(FAMILIES["normal"], {}, prior.allowed)
        if prior.family.name == "half_normal" and not prior.ratio_for:
            shape = prior._replace(values={})
        constraints = Constraints(self._beliefs_at(0, quantiles), np.eye(1), [])
        (fitted,) = ParameterSearch([UnknownPrior(shape, [0], "these draws", self.path)], constraints).solve()
        # Beyond this, a miss is more than the draws' own noise.
        if np.abs(fitted.distribution().cdf(quantiles) - _DRAW_QUANTILES).max() > MISSED_BY / 2 + count**-0.5:
            raise refusal
        wider = {name: value * (1 if name == "mean" else self.widening) for name, value in fitted.values.items()}
        return fitted._replace(values=wider).distribution().quantiles(Probabilities.of(_DRAW_QUANTILES))

    def made_robust(self, found: Specification, stated: Prior | None, row: Array, digits: int | None) -> Specification:
        """With a vague component in the term's prior, which is held to the coefficients that `stated` allowed."""
        informative, path = found.priors[self.term], f"{self.path}.robust_weight"
        if informative is None or stated is None:
            message = (
                "A joint prior cannot be made robust, and this term is in one, as paired draws or contrasts that "
                "move several coefficients require. Leave out robust_weight and vague."
            )
            raise Refusal("invalid_request", message, path)
        if self.robust_weight is None or np.count_nonzero(row) > 1 or len(found.model.columns_of[self.term]) > 1:
            message = "A vague component needs a robust_weight, and a study that is about a term's one coefficient."
            raise Refusal("invalid_request", message, path)
        difference = row.item(self.column)
        vague = self.vague or default_vague(self.center / difference, self.se * self.widening / abs(difference), digits)
        vague = _held_to(stated.allowed, vague)
        with within(f"{self.path}.vague"):
            vague.distribution()  # Refuses a faulty one here, where its path is known.
        rest = float(1 - Decimal(repr(self.robust_weight)))  # In doubles, 1 − 0.9 is not 0.1.
        return found.with_priors({self.term: mixture_of([(rest, informative), (self.robust_weight, vague)])})


def _held_to(allowed: Interval, vague: Prior) -> Prior:
    if allowed[0] <= vague.allowed[0] and vague.allowed[1] <= allowed[1]:
        return vague
    lower, upper = np.sort(np.exp(np.multiply(allowed, vague.ratio_for.difference))) if vague.ratio_for else allowed
    if "lower" in vague.values:  # A uniform's bounds are its parameters, so a mixture of one carries the cut.
        vague = mixture_of([(1.0, vague._replace(ratio_for=None))])._replace(ratio_for=vague.ratio_for)
    return vague._replace(bounds=(max(vague.bounds[0], float(lower)), min(vague.bounds[1], float(upper))))


def default_vague(center: float, sd: float, digits: int | None) -> Prior:
    """The vague partner of a prior with this center and SD: a normal at zero that is much wider, and reaches it."""
    return Prior(FAMILIES["normal"], {"mean": 0.0, "sd": significant(max(_VAGUE_WIDENING * sd, abs(center)), digits)})


def is_plain_normal(prior: Prior) -> bool:
    return prior.family.name == "normal" and not prior.truncated and prior.ratio_for is None


def normal_quantile(coverage: float) -> float:
    """The half-width of a standard normal's central interval."""
    return -float(special.ndtri((1 - coverage) / 2))


def _quantiles_of(draws: Array) -> Array:
    """Each distinct value is spread halfway to its neighbors, so rounded draws give no ties and none at a bound."""
    values, counts = np.unique(draws, return_counts=True)
    edges = np.concatenate([values[:1], (values[1:] + values[:-1]) / 2, values[-1:]])
    return np.interp(_DRAW_QUANTILES, np.append(0, counts.cumsum()) / draws.size, edges)  # type: ignore[no-any-return]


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
        lowest_z, highest_z = (normal_quantile(coverage or usual) for usual in (0.8, 0.99))
        if not narrowest / highest_z / _DISAGREEMENT <= 2 * se <= widest / lowest_z * _DISAGREEMENT:
            scale = " For a hazard ratio, se is that of its log." * is_ratio
            advice = "Check that both are of one estimate, or give them with more digits."
            raise infeasible(f"This se does not match the interval.{scale} {advice}", "se")
        return se
    # 0.49 in place of a half accepts 1.01 to 1.03, whose width is halved only if both ends were rounded by the most.
    if narrowest < 0.49 * width or widest > 2 * width:
        raise infeasible(
            "This interval has so few digits that rounding could halve or double its standard error. Give it with "
            "more digits, add the se, or use a result for a larger contrast. If the ends are exact, state them "
            "as a belief.",
            "lower",
        )
    assert coverage is not None
    return float(width) / (2 * normal_quantile(coverage))
