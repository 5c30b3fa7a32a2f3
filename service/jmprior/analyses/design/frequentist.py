"""The one-sided test that does not use the prior. It succeeds where the estimate exceeds z × its standard error."""

from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.design.claim import Claim, chance_above
from jmprior.core.arrays import Array


class Test(NamedTuple):
    # One entry for each standard error. The power is nan without an effect.
    assurance: Array
    power: Array


def critical_estimates(errors: Array, significance: float) -> Array:
    return -float(special.ndtri(significance)) * errors


def test(claim: Claim, errors: Array, significance: float) -> Test:
    critical = critical_estimates(errors, significance)
    return Test(chance_above(claim.design_prior, errors, critical), special.ndtr((claim.size - critical) / errors))


def events_needed(claim: Claim, information_per_event: float, significance: float, power: float) -> float:
    """(z_level + z_power)² / (effect² × the information per event), rounded up."""
    z = special.ndtri(power) - special.ndtri(significance)
    return float(np.ceil(np.square(z / claim.size) / information_per_event * (1 - 1e-12)))
