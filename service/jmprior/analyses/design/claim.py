"""What a trial is to show: the sign of one coefficient."""

import math
from typing import Literal, NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import IndependentBlocks, SingleBlock
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model

Direction = Literal["positive", "negative"]


class Claim(NamedTuple):
    """That one coefficient has a sign, to be shown by a one-sided test."""

    column: int
    direction: Direction
    # The prior of the coefficient, or for a negative claim of its negative.
    prior: Mixture
    # The coefficient that the power is for.
    effect: float | None

    @staticmethod
    def of(specification: Specification, column: int, direction: Direction | None, effect: float | None) -> "Claim":
        """The direction follows the effect, or else the prior's median. At a median of 0, it is the likelier side."""
        prior = specification.prior.marginal(column)
        leaning = effect or _p_positive(prior) - _p_positive(prior.mirrored) + 1e-12
        direction = direction or ("negative" if leaning < 0 else "positive")
        if effect and (effect > 0) != (direction == "positive"):
            message = f"The effect is a coefficient of {effect:.4g}, which is not {direction}."
            raise Refusal("invalid_request", message, "direction")
        return Claim(column, direction, prior if direction == "positive" else prior.mirrored, effect)

    @property
    def probability(self) -> float:
        return _p_positive(self.prior)

    @property
    def size(self) -> float:
        """The effect in the claimed direction, or nan without one."""
        return abs(self.effect or math.nan)


def _p_positive(prior: Mixture) -> float:
    return min(float(prior.sf(np.zeros(1))[0]), 1.0)


def effect_of_ratio(model: Model, column: int, contrasts: Contrasts, contrast: int, hazard_ratio: float) -> float:
    """With causes, the hazard ratio is that of the term's own, or for a shared term that of the first."""
    cause = model.columns[column].term.cause
    differences = contrasts.differences[contrasts.find(contrasts.labels[contrast], cause) if cause else contrast]
    if not differences.any():
        raise Refusal("zero_contrast", "This contrast does not change the term.")
    if np.flatnonzero(differences).tolist() != [column]:
        message = f"effect_hazard_ratio needs a contrast that moves {model.columns[column].name} and no other term."
        raise Refusal("invalid_request", message)
    return math.log(hazard_ratio) / float(differences[column])


def chance_above(prior: Mixture, errors: Array, bounds: Array) -> Array:
    """P(estimate > bound) for each standard error. Before the trial, the estimate is the coefficient plus its error."""
    if not errors.size:
        return errors
    with_error = IndependentBlocks([SingleBlock((0,), prior), SingleBlock((1,), Mixture.of(NORMAL))])
    estimates = with_error.project(np.column_stack([np.ones(errors.size), errors]))
    return estimates.tails(bounds[:, None])[1][:, 0]
