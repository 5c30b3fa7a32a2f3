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

_EVEN_POINTS, _CHOSEN_POINTS = 160, 80


def density_in_view(
    coefficients: Coefficients, differences: Array, view: tuple[float, float], marks: Sequence[float]
) -> tuple[Array, Array]:
    """Ascending points across the view, with any `marks` that lie in it, and the density at each."""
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
    return x * unit, np.append(chosen.density[kept], scaled.density(more[None])[0])[first] / unit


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
