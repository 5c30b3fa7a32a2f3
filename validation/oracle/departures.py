"""Where a normal prior lets a basis's curve stray furthest from its straight-line trend."""

import numpy as np
from scipy import optimize

from validation.oracle import bases
from validation.oracle.precision import Array, Exact, Json, mp


def departure_sd(basis: Json, covariance: Array, x: Exact) -> float:
    weights = np.array(bases.departure(basis, x), dtype=float)
    return float(np.sqrt(max(weights @ covariance @ weights, 0)))


def greatest_departure_sd(basis: Json, covariance: Array) -> float:
    """Steps are judged at their knots. Otherwise every peak of a scan is refined."""
    points = bases.trend_points(basis)
    if basis["kind"] == "steps":
        return max(departure_sd(basis, covariance, x) for x in points)

    def sd(place: float) -> float:
        """`place` counts intervals."""
        interval = min(int(place), len(points) - 2)
        low, high = points[interval : interval + 2]
        return departure_sd(basis, covariance, low + (high - low) * mp.mpf(place - interval))

    places = np.linspace(0, len(points) - 1, 8 * len(points) - 7)
    sds = [*map(sd, places)]
    peaks = [i for i in range(1, len(sds) - 1) if sds[i] >= max(sds[i - 1], sds[i + 1], 0.9 * max(sds))]
    refined = [optimize.minimize_scalar(lambda place: -sd(place), bounds=places[[i - 1, i + 1]]) for i in peaks]
    return float(max(*sds, *(-found.fun for found in refined)))
