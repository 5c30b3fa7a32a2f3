"""What a trial is to show: the sign of one coefficient."""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import IndependentBlocks, SingleBlock
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification, blocks_of
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal, within
from jmprior.core.summaries import exponentiated
from jmprior.core.terms.model import Model

Direction = Literal["positive", "negative"]


class Claim(NamedTuple):
    """That one coefficient has a sign. The other modules see every claim as a positive one, by way of `sign`."""

    column: int
    direction: Direction
    # The prior of the coefficient, or for a negative claim of its negative.
    prior: Mixture
    # The coefficient that the power is for.
    effect: float | None
    # What assurance averages over, mirrored as `prior` is.
    design_prior: Mixture
    # That prior as it was stated, unless it is the coefficient's own.
    stated_design_prior: Prior | None
    # The log hazard ratio of the request's contrast at a coefficient of 1, or nan without a contrast.
    difference: float

    @staticmethod
    def of(
        specification: Specification,
        column: int,
        direction: Direction | None,
        effect: float | None,
        design_prior: Prior | None,
        difference: float,
    ) -> "Claim":
        """The direction follows the effect, or else the prior's likelier side, or else the design prior's."""
        prior = truth = specification.prior.marginal(column)
        if design_prior:
            with within("design_prior"):
                truth = blocks_of([column], design_prior)[0].marginal(0)
        leaning = effect or _leaning(prior) or _leaning(truth)
        direction = direction or ("negative" if leaning < 0 else "positive")
        if effect and (effect > 0) != (direction == "positive"):
            message = f"The effect is a coefficient of {effect:.4g}, which is not {direction}."
            raise Refusal("invalid_request", message, "direction")
        if direction == "negative":
            prior, truth = prior.mirrored, truth.mirrored
        return Claim(column, direction, prior, effect, truth, design_prior, difference)

    @property
    def sign(self) -> int:
        return 1 if self.direction == "positive" else -1

    @property
    def probability(self) -> float:
        return _p_positive(self.prior)

    @property
    def size(self) -> float:
        """The effect in the claimed direction, or nan without one."""
        return abs(self.effect or math.nan)

    @property
    def certain(self) -> bool:
        """By the prior's bounds, not by rounding. A coefficient of exactly 0 does not bear out the claim."""
        return all(each.support[0] >= 0 and each.support[1] > 0 for each in self.prior.components)

    @property
    def impossible(self) -> bool:
        return self.prior.support[1] <= 0

    @property
    def decided(self) -> bool:
        """Whether the prior has settled the claim, so that a Bayesian rule succeeds always, or never."""
        return self.certain or self.impossible

    @property
    def has_ratios(self) -> bool:
        return not math.isnan(self.difference)

    def hazard_ratios(self, coefficients: Array) -> Array:
        return exponentiated(self.difference * coefficients) if coefficients.size else coefficients


def _p_positive(prior: Mixture) -> float:
    return min(float(prior.sf(np.zeros(1))[0]), 1.0)


def _leaning(prior: Mixture) -> float:
    """P(positive) − P(negative), without the rounding that would tip a symmetric prior."""
    return round(_p_positive(prior) - _p_positive(prior.mirrored), 12)


def difference_of(model: Model, column: int, contrasts: Contrasts, contrast: int) -> float:
    """With causes, the hazard ratio is that of the term's own, or for a shared term that of the first."""
    cause = model.columns[column].term.cause
    differences = contrasts.differences[contrasts.find(contrasts.labels[contrast], cause) if cause else contrast]
    if not differences.any():
        raise Refusal("zero_contrast", "This contrast does not change the term.")
    if np.flatnonzero(differences).tolist() != [column]:
        name = model.columns[column].name
        message = f"An effect given as a hazard ratio needs a contrast that moves {name} and no other term."
        raise Refusal("invalid_request", message)
    return float(differences[column])


def chance_above(prior: Mixture, errors: Array, bounds: Array) -> Array:
    """P(estimate > bound) for each standard error. Before the trial, the estimate is the coefficient plus its error."""
    if not errors.size:
        return errors
    bases, means, sds, weights = zip(*prior.components, strict=True)
    # The general sum below gives the same, but setting it up would be a tenth of the usual request's time.
    if all(base is NORMAL for base in bases):
        chances = special.ndtr((np.array(means) - bounds[:, None]) / np.hypot(sds, errors[:, None]))
        return np.minimum(chances @ weights, 1.0)  # type: ignore[no-any-return]
    estimates = IndependentBlocks([SingleBlock((0,), prior)]).predictive(np.ones((errors.size, 1)), errors)
    return estimates.tails(bounds[:, None])[1][:, 0]
