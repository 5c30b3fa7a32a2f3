"""Densities of one log hazard ratio, as a figure shows them."""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.analyses.densities import chosen_profile
from jmprior.analyses.updating.outcomes import Outcome
from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.fits import NormalFit
from jmprior.core.coefficients.protocol import ESTIMATE, Coefficients
from jmprior.core.summaries import central

_EVEN_POINTS, _CHOSEN_POINTS = 160, 80


def interval(coefficients: Coefficients, differences: Array, coverage: float) -> list[float]:
    """The lower end, the median and the upper end."""
    quantiles = coefficients.project(differences[None]).quantiles(central([coverage]))[0][0] + 0.0
    return list(map(float, quantiles))


def extent(
    coefficients: Coefficients, differences: Array, known: Sequence[float], coverage: float
) -> tuple[list[float], list[float]]:
    """The ends of an interval that holds at least 95%, and of the support. `known` is the `interval` at `coverage`."""
    sums, (lower, _, upper) = coefficients.project(differences[None]), known
    if coverage < 0.95 or lower == upper:
        lower, _, upper = sums.quantiles(central([0.95 if lower < upper else 0.999]))[0][0]
    return [lower, upper], sums.supports()[:, 0].tolist()


def density_in_view(
    coefficients: Coefficients, differences: Array, view: tuple[float, float], marks: Sequence[float], most_atoms: int
) -> tuple[Array, Array, dict[float, float] | None]:
    """Ascending points across the view, with any `marks` that lie in it, and the density at each.

    Also the point masses, or None if there are more than `most_atoms`.
    """
    sums = coefficients.project(differences[None])
    if sums.discrete[0]:
        return np.zeros(0), np.zeros(0), sums.atoms(0, most_atoms)
    # In units of the view, since the chosen points stop where a hazard ratio would overflow.
    unit = view[1] - view[0] or 1.0
    scaled = coefficients.project(differences[None] / unit)
    chosen = chosen_profile(scaled, _CHOSEN_POINTS, coefficients.source)
    lower, upper = view[0] / unit - 0.03, view[1] / unit + 0.03
    bounds = scaled.supports()[:, 0]
    # The chosen points find narrow peaks. Even ones fill the view, and those beside a bound make its edge upright.
    more = np.concatenate(
        [np.linspace(lower, upper, _EVEN_POINTS), np.divide(marks, unit), bounds - 1e-6, bounds + 1e-6]
    )
    more = more[(lower <= more) & (more <= upper)]
    kept = (lower <= chosen.x) & (chosen.x <= upper)
    x, first = np.unique(np.append(chosen.x[kept], more), return_index=True)
    density = np.append(chosen.density[kept], scaled.density(more[None])[0])[first]
    return x * unit, density / unit, sums.atoms(0, most_atoms)


def data_alone(outcome: Outcome, row: int) -> Coefficients | None:
    """The estimate that a contrast's conflict is judged by, as one coefficient, or None if the draws do not tell it.

    What the fit held at one value is put back.
    """
    assert outcome.case
    estimate, se = outcome.conflict.estimate[row], outcome.conflict.se[row]
    if math.isnan(estimate + se):
        return None
    fit, differences = outcome.case.implied.specification.fit, outcome.candidate.contrasts.differences[row]
    if fit and differences.any():
        lowest, highest = fit.project(np.diag(differences)[differences != 0]).supports()
        estimate += lowest[lowest == highest].sum()
    return NormalFit(ESTIMATE, Elliptical(math.inf, np.array([estimate]), np.array([[se]])), False, ["log_estimate"])
