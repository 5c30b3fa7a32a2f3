"""A design across true effects: the chance of success, and the bias of the posterior median."""

import math
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design import frequentist
from jmprior.analyses.design.bias import median_bias
from jmprior.analyses.design.claim import Claim
from jmprior.core import work
from jmprior.core.arrays import Array, significant

_ROUND_STEPS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


class ByEffect(NamedTuple):
    """Effects and biases are those of the coefficient, whichever sign is claimed."""

    effects: Array
    # A row for each number of events, and a column for each effect. Without a Bayesian rule, its power is nan.
    power: Array
    bayes_power: Array
    bias: Array


def usual_effects(claim: Claim, errors: Array) -> list[float]:
    """21 rising effects at equal steps: 0, four against the claim, and 16 in its favor.

    They reach twice the stated effect, which is then one of them. Without one, they reach twice the design prior's
    median or four times the middle standard error, whichever is more, in round steps.
    """
    if not errors.size:
        return []
    step = claim.size / 8
    if claim.effect is None:
        least = max(2 * abs(claim.design_prior.median), 4 * float(np.median(errors))) / 16
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(each * decade for each in _ROUND_STEPS if each * decade >= least * (1 - 1e-9))
    return sorted(significant(claim.sign * count * step, 15) for count in range(-4, 17))


def by_effect(
    claim: Claim, errors: Array, effects: Array, significance: float, critical_estimates: Array, with_bias: bool
) -> ByEffect:
    if not (errors.size and effects.size):
        return ByEffect(effects, *[np.empty((errors.size, effects.size))] * 3)
    work.spend(work.Cost.ROW * errors.size * effects.size)
    toward = claim.sign * effects

    def success(critical: Array) -> Array:
        return frequentist.chance_of_success(toward, critical[:, None], errors[:, None])

    power = success(frequentist.critical_estimates(errors, significance))
    bias = claim.sign * median_bias(claim.prior, errors, toward) + 0.0 if with_bias else np.full(power.shape, np.nan)
    return ByEffect(effects, power, success(claim.sign * critical_estimates), bias)
