"""Points at which a log hazard ratio's density plots well, whatever its tails, bounds and narrow components."""

from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.distributions.solver import Probabilities
from jmprior.core.distributions.sums import WeightedSums

# The grid leaves out this much at an unbounded end, and stops where the hazard ratio would leave a double's range.
TAIL = 5e-4
_LARGEST_LOG = 700.0
_SEEDS = 13
_WORK_PER_ROUND = 2000


class Profile(NamedTuple):
    """One log hazard ratio's density and cdf at ascending points."""

    x: Array
    density: Array
    cdf: Array


def profile_at(sums: WeightedSums, x: Array) -> Profile:
    return Profile(x, sums.density(x[None])[0], sums.tails(x[None])[0][0])


def chosen_profile(sums: WeightedSums, points: int, tail: float = TAIL) -> Profile:
    """For a single sum. Starts from quantiles, then splits the gaps that straight lines would draw worst."""
    profile = profile_at(sums, _seeds(sums, min(points, _SEEDS), tail))
    while (wanted := min(points - profile.x.size, max(profile.x.size // 2, 1))) > 0:
        work.spend(_WORK_PER_ROUND + 4 * profile.x.size)
        x, density, cdf = profile
        width, mass = np.diff(x), np.diff(cdf)
        drawn = width * np.nan_to_num(density[1:] + density[:-1], posinf=0.0) / 2
        # A line that draws far too much falls from a peak at one end, so the new point goes near that end.
        near = np.clip(np.nan_to_num(mass / drawn, nan=1.0), 0.01, 0.5)
        middle = x[:-1] + width * np.where(density[:-1] > density[1:], near, 1 - near)
        need = np.cbrt(np.abs(drawn - mass)) + 0.3 * width / (x[-1] - x[0]) + 0.3 * mass
        need[(width <= 1e-9 * (x[-1] - x[0])) & (need > 0)] *= 1e-9  # An atom or a jump would draw every point.
        split = np.argsort(-need, kind="stable")[:wanted]
        added = middle[split]
        # Mass that the density at a gap's ends does not explain is a narrow component, and a quantile lands on it.
        if (hidden := (mass[split] > 3 * drawn[split]) & (mass[split] > 1e-7)).any() and not sums.has_atoms[0]:
            inside = sums.quantiles(Probabilities.of(cdf[split[hidden]] + 0.47 * mass[split[hidden]]))[0][0]
            added[hidden] = np.clip(inside, x[split[hidden]], x[split[hidden] + 1])
        merged = [np.concatenate(pair) for pair in zip(profile, profile_at(sums, added), strict=True)]
        profile = Profile(*(column[np.argsort(merged[0], kind="stable")] for column in merged))
    return profile


def _seeds(sums: WeightedSums, count: int, tail: float) -> Array:
    # Slightly off center: an exact 1/2 can fall in the gap of an even mixture, where a quantile is ill-conditioned.
    scores = np.linspace(1, -1, count) * special.ndtri(tail)
    scores[1:-1] += 0.0123
    x = sums.quantiles(Probabilities.of(special.ndtr(scores)))[0][0]
    if x[0] == x[-1]:
        x = x + np.linspace(-1, 1, count) * max(abs(x[0]), 1.0) * 1e-3  # An atom holds nearly everything.
    for end, bound in zip((0, -1), sums.supports()[:, 0], strict=True):
        if abs(bound - x[end]) < 0.25 * (x[-1] - x[0]):
            # A bound is shown, from just inside, unless the density has a pole there.
            inside = bound + 1e-9 * (x[end] - bound) + np.sign(x[end] - bound) * 16 * np.spacing(abs(bound))
            at_bound, at_quantile = sums.density(np.array([[inside, x[end]]]))[0]
            x[end] = inside if at_bound <= 2 * at_quantile else x[end]
    if abs(x[count // 2]) < _LARGEST_LOG:
        x = np.clip(x, -_LARGEST_LOG, _LARGEST_LOG)
    return np.unique(np.clip(x, -1e300, 1e300))
