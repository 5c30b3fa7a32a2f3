"""How far a claimed quantile lies from the true one, found from the oracle's distribution function around it."""

import math

from validation.checks import Distance
from validation.oracle.precision import Exact, mp
from validation.oracle.sums import Distribution


def locate(distribution: Distribution, claimed: float, tail: Exact, upper: bool, reach: float, fine: float) -> Distance:
    """Search from `reach` outward, or down to `fine`, for an x with F(x−) ≤ p ≤ F(x); `tail` is p, or 1 − p if `upper`.

    Where F is flat at p, every x of the flat stretch is such a quantile.
    The ends of a bracket are certain. Within one the distance is interpolated, but only where the distribution
    function proves to be straight, which it is not at an atom, a pole or the end of the support.
    """
    least, most = 0.0, math.inf
    for _ in range(24):
        found = distribution.tail([mp.mpf(claimed) + step for step in (-reach, 0, reach)], upper, less=tail)
        left, here, right = (-p.value if upper else p.value for p in found)
        noise = max(p.error for p in found)
        if left <= -found[0].error and right >= found[2].error:
            most = reach
            bend, rise = abs(right - 2 * here + left), right - left
            if bend < 1e-3 * rise + 4 * noise and noise < rise / 20:
                slope = rise / (2 * reach)
                distance = float(abs(here) / slope)
                doubt = float(noise / slope + 4 * distance * (bend + 4 * noise) / rise)
                if distance + doubt >= least:
                    return Distance(distance, distance).widened(doubt + distribution.blur)
        elif left > found[0].error or right < -found[2].error:
            least = reach
        else:
            break
        if most <= max(fine, 1.1 * least):
            break
        if math.isinf(most):
            reach *= 100
        else:
            reach = math.sqrt(least) * math.sqrt(most) if least else max(reach / 1000, fine)
    return Distance(least, most).widened(distribution.blur)
