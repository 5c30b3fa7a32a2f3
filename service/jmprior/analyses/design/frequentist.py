"""The one-sided test that does not use the prior. It succeeds where the estimate exceeds z × its standard error."""

import numpy as np
from scipy import special

from jmprior.analyses.design.claim import Claim
from jmprior.core.arrays import Array


def critical_estimates(errors: Array, significance: float) -> Array:
    return -float(special.ndtri(significance)) * errors


def chance_of_success(effect: Array | float, critical: Array, errors: Array) -> Array:
    """Φ((effect − critical) / se), for this test or any other rule that succeeds beyond a critical estimate."""
    return special.ndtr((effect - critical) / errors)


def events_needed(claim: Claim, information_per_event: float, significance: float, power: float) -> float:
    """(z_level + z_power)² / (effect² × the information per event), rounded up."""
    z = special.ndtri(power) - special.ndtri(significance)
    return float(np.ceil(np.square(z / claim.size) / information_per_event * (1 - 1e-12)))
