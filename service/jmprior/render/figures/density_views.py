"""Which part of each density to show, and its values there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.implications import Case
from jmprior.analyses.tracing.densities import density_in_view, extent, interval
from jmprior.core.arrays import Array
from jmprior.core.coefficients.protocol import ESTIMATE, Coefficients
from jmprior.core.errors import Refusal
from jmprior.render.figures.forest_views import cautions
from jmprior.render.figures.plots import Absent, Densities, Density, Estimate, Panel
from jmprior.schemas import limits

# The view runs past the interval by this share of its width, which shows a normal's tails and a Cauchy's peak.
_BEYOND = 0.35
# Alternatives may widen the first case's view by this share of it on each side.
_WIDER = 0.75
_FARTHEST = 1e290


class Shown(NamedTuple):
    """One contrast's log hazard ratio, under one distribution of the coefficients."""

    name: str
    coefficients: Coefficients
    differences: Array
    estimate: Estimate
    pen: int = 0
    # Where the request holds it, if it is an alternative.
    path: str = ""

    @staticmethod
    def of(name: str, coefficients: Coefficients, differences: Array, coverage: float, pen: int = 0) -> "Shown":
        return Shown(name, coefficients, differences, Estimate(*interval(coefficients, differences, coverage)), pen)

    @staticmethod
    def of_case(case: Case, contrast: int, pen: int = 0) -> "Shown":
        implied = case.implied
        differences, estimate = implied.contrasts.differences[contrast], Estimate.of(implied.summaries, contrast)
        return Shown(case.name, implied.specification.coefficients, differences, estimate, pen, case.path)


def density_plot(cases: Sequence[Case]) -> Densities:
    contrasts, source = cases[0].implied.contrasts, cases[0].implied.specification.source
    if source == ESTIMATE:
        message = (
            "An estimate has a confidence interval, but gives the hazard ratio no probability distribution, so there "
            "is no density to draw. Use a forest figure."
        )
        raise Refusal("invalid_request", message, "figure")
    coverage, panels = cases[0].implied.summaries.coverages[0], []
    for contrast in range(len(contrasts.labels)):
        shown = [Shown.of_case(case, contrast, pen) for pen, case in enumerate(cases)]
        panels.append(panel_of(contrasts.title(contrast), shown, coverage))
    return Densities(coverage, panels, cautions(cases), source)


def panel_of(title: str, cases: Sequence[Shown | Absent], coverage: float, with_medians: bool = False) -> Panel:
    """The view is made for the first case. `with_medians` widens it to the center of each, however far off."""
    shown = [each for each in cases if isinstance(each, Shown)]
    views = [_own_view(each, coverage) for each in shown]
    lower, upper = view = _view(views)
    if with_medians:
        medians = np.clip([each.estimate.median for each in shown], -_FARTHEST, _FARTHEST)
        lowest, highest = min(own[0] for own in views), max(own[1] for own in views)
        room = _BEYOND * (max(upper, medians.max()) - min(lower, medians.min()))
        view = min(lower, max(lowest, medians.min() - room)), max(upper, min(highest, medians.max() + room))
    absent = [each for each in cases if isinstance(each, Absent)]
    return Panel(title, view, [_density(each, view) for each in shown], absent)


def _own_view(case: Shown, coverage: float) -> tuple[float, float]:
    ends, (least, most) = extent(case.coefficients, case.differences, case.estimate, coverage)
    lower, upper = np.clip(ends, -_FARTHEST, _FARTHEST).tolist()
    beyond = _BEYOND * (upper - lower)
    return min(max(lower - beyond, least), 0.0), max(min(upper + beyond, most), 0.0)


def _view(views: Sequence[tuple[float, float]]) -> tuple[float, float]:
    lower, upper = views[0]
    lowest, highest = min(view[0] for view in views), max(view[1] for view in views)
    room = _WIDER * (upper - lower) or np.inf
    return max(lowest, lower - room), min(highest, upper + room)


def _density(case: Shown, view: tuple[float, float]) -> Density:
    x, density, atoms = density_in_view(case.coefficients, case.differences, view, case.estimate, limits.DRAWN_ATOMS)
    if atoms is None:
        message = f"A density figure holds up to {limits.DRAWN_ATOMS} point masses. Use a forest figure."
        raise Refusal("limit_exceeded", message, case.path or "terms")
    return Density(case.name, case.estimate, x, density, atoms, case.pen)
