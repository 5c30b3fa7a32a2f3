"""Which part of each density to show, and its values there."""

from collections.abc import Sequence

import numpy as np

from jmprior.analyses.densities import chosen_profile
from jmprior.analyses.implications import Case
from jmprior.core.coefficients.protocol import ESTIMATE
from jmprior.core.errors import Refusal
from jmprior.core.summaries import central
from jmprior.render.figures.plots import Densities, Density, Panel
from jmprior.render.figures.results import cautions, estimate_of
from jmprior.schemas import limits

_EVEN_POINTS, _CHOSEN_POINTS = 160, 80
# The view runs past the interval by this share of its width, which shows a normal's tails and a Cauchy's peak.
_BEYOND = 0.35
# Alternatives may widen the first case's view by this share of it on each side.
_WIDER = 0.75
_FARTHEST = 1e290


def density_plot(cases: Sequence[Case]) -> Densities:
    panels, contrasts, source = [], cases[0].implied.contrasts, cases[0].implied.specification.source
    if source == ESTIMATE:
        message = (
            "An estimate has a confidence interval, but gives the hazard ratio no probability distribution, so there "
            "is no density to draw. Use a forest figure."
        )
        raise Refusal("invalid_request", message, "figure")
    for contrast in range(len(contrasts.labels)):
        view = _view([_own_view(case, contrast) for case in cases])
        panels.append(Panel(contrasts.title(contrast), view, [_density(case, contrast, view) for case in cases]))
    return Densities(cases[0].implied.summaries.coverages[0], panels, cautions(cases), source)


def _own_view(case: Case, contrast: int) -> tuple[float, float]:
    sums, level = case.implied.sums_of(contrast), case.implied.summaries.coverages[0]
    lower, _, upper = estimate_of(case, contrast)
    if level < 0.95 or lower == upper:
        lower, _, upper = sums.quantiles(central([0.95 if lower < upper else 0.999]))[0][0]
    lower, upper = np.clip([lower, upper], -_FARTHEST, _FARTHEST).tolist()
    least, most = sums.supports()[:, 0].tolist()
    beyond = _BEYOND * (upper - lower)
    return min(max(lower - beyond, least), 0.0), max(min(upper + beyond, most), 0.0)


def _view(views: Sequence[tuple[float, float]]) -> tuple[float, float]:
    lower, upper = views[0]
    lowest, highest = min(view[0] for view in views), max(view[1] for view in views)
    room = _WIDER * (upper - lower) or np.inf
    return max(lowest, lower - room), min(highest, upper + room)


def _density(case: Case, contrast: int, view: tuple[float, float]) -> Density:
    sums, estimate = case.implied.sums_of(contrast), estimate_of(case, contrast)
    x = density = np.zeros(0)
    if not sums.discrete[0]:
        # In units of the view, since the chosen points stop where a hazard ratio would overflow.
        unit = view[1] - view[0] or 1.0
        scaled = case.implied.sums_of(contrast, unit)
        chosen = chosen_profile(scaled, _CHOSEN_POINTS)
        lower, upper = view[0] / unit - 0.03, view[1] / unit + 0.03
        bounds = scaled.supports()[:, 0]
        # The chosen points find narrow peaks. Even ones fill the view, and those beside a bound make its edge upright.
        more = np.concatenate(
            [np.linspace(lower, upper, _EVEN_POINTS), np.divide(estimate, unit), bounds - 1e-6, bounds + 1e-6]
        )
        more = more[(lower <= more) & (more <= upper)]
        kept = (lower <= chosen.x) & (chosen.x <= upper)
        x, first = np.unique(np.append(chosen.x[kept], more), return_index=True)
        density = np.append(chosen.density[kept], scaled.density(more[None])[0])[first] / unit
        x = x * unit
    if (atoms := sums.atoms(0, limits.DRAWN_ATOMS)) is None:
        message = f"A density figure holds up to {limits.DRAWN_ATOMS} point masses. Use a forest figure."
        raise Refusal("limit_exceeded", message, case.path or "terms")
    return Density(case.name, estimate, x, density, atoms)
