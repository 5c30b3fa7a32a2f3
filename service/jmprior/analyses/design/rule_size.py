"""The events that a Bayesian rule needs.

At a standard error s, the estimate exceeds effect − z_power × s with probability `power`. So the rule has that power
exactly where it succeeds at that estimate, and no critical estimate has to be found.

Power need not rise with the events. A hopeful prior can carry a small trial by itself, and lose that hold as the data
gain weight. So all sizes are searched, and the answer is the one from which on the power holds.
"""

import math

import numpy as np
from scipy import special

from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.rule import log_odds
from jmprior.core.arrays import Array, Mask
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding

# The search ends where the effect is this many standard errors: at over 100,000 times the events that a test needs.
_LAST_EFFECT_IN_ERRORS = 1000.0
_FIRST_SIZES = 160
_PARTS = np.linspace(0, 1, 17)[1:-1]


def events_needed(
    claim: Claim, information_per_event: float, threshold: float, power: float
) -> tuple[float, list[Finding]]:
    if claim.impossible:
        message = (
            f"No number of events gives this power: the prior rules out a {claim.direction} coefficient, so the "
            "Bayesian rule never succeeds. Change the prior, or the direction of the effect."
        )
        raise Refusal("invalid_request", message, "power")
    if claim.certain:
        return 1.0, []
    sizes, enough = _search(claim, information_per_event, threshold, power)
    if not enough.any():
        message = (
            f"No number of events up to {sizes[-1]:.3g} gives the Bayesian rule a power of {power:g}: the prior has "
            "too little weight near the effect for the data to overcome. Widen it, or mix in a vague part."
        )
        raise Refusal("invalid_request", message, "power")
    first = float(sizes[enough][0])
    if enough.all():
        return first, []
    if not enough[-1]:
        message = (
            f"The Bayesian rule first has the power at {first:.0f} events, but not beyond {sizes[enough][-1]:.0f}: "
            "the prior has too little weight near the effect, so a large trial settles on a coefficient that fails."
        )
        return first, [Finding("power_not_monotone", "warning", "power", message)]
    lasting = float(sizes[np.flatnonzero(~enough)[-1] + 1])
    if lasting == first:
        return lasting, []
    lost = sizes[~enough & (sizes > first)][0]
    message = (
        f"The Bayesian rule also has the power from {first:.0f} to {lost - 1:.0f} events, where the prior carries it, "
        f"and then loses it. bayes_events_needed is {lasting:.0f}, from which on it holds."
    )
    return lasting, [Finding("power_not_monotone", "warning", "power", message)]


def _search(claim: Claim, information_per_event: float, threshold: float, power: float) -> tuple[Array, Mask]:
    """Rising whole sizes, and whether each has the power. Where that changes, the two sizes are neighbors."""

    def margin(sizes: Array) -> Array:
        errors = 1 / np.sqrt(sizes) / math.sqrt(information_per_event)
        odds = log_odds(claim.prior, claim.size - special.ndtri(power) * errors, errors)
        return odds - float(special.logit(threshold))

    last = np.square(_LAST_EFFECT_IN_ERRORS / claim.size) / information_per_event
    if not last < 1e300:
        raise Refusal("limit_exceeded", "The events for so small an effect are beyond the range of a double.", "power")
    sizes = np.unique(np.geomspace(1, max(last, 2), _FIRST_SIZES).round())
    margins = margin(sizes)
    while (gaps := np.flatnonzero(_may_cross(margins) & (np.diff(sizes) > np.maximum(1, 1e-12 * sizes[1:])))).size:
        more = np.unique((sizes[gaps, None] + np.diff(sizes)[gaps, None] * _PARTS).round())
        sizes, kept = np.unique(np.append(sizes, more), return_index=True)
        margins = np.append(margins, margin(more))[kept]
    return sizes, margins >= 0


def _may_cross(margins: Array) -> Mask:
    """For each gap: its ends differ in sign, or one is a turning point that is near enough to hide two crossings."""
    steps, distance = np.abs(np.diff(margins)), np.abs(margins)
    turning = (distance[1:-1] < distance[:-2]) & (distance[1:-1] < distance[2:])
    near = np.pad(turning & (distance[1:-1] < steps[:-1] + steps[1:]), 1)
    return np.diff(margins >= 0) | near[:-1] | near[1:]
