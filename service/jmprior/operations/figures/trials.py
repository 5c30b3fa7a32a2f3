"""Figures of the answers of design and arms."""

import numpy as np

from jmprior.core.coefficients.specification import Specification
from jmprior.render.figures.arms_views import log_rank_plot, survival_plot
from jmprior.render.figures.band_views import time_knots
from jmprior.render.figures.design_views import DesignToDraw, power_plot, success_plot
from jmprior.render.figures.plots import FEWEST_JOINED, Plot
from jmprior.schemas.answer_figures import ArmsFigure, DesignFigure
from jmprior.schemas.figures import require_few_points

_TIMES = 40


def design_figure(request: DesignFigure) -> Plot:
    for field in ("events", "true_coefficients", "true_hazard_ratios"):
        require_few_points(len(getattr(request, field) or ()), field)
    specification = request.build()
    claim, contrast = request.own_claim(specification)
    # A success figure finds the bias at its own effects, and has one schedule.
    needed = {"include_bias": False, "schedules": request.schedules if request.figure == "power" else []}
    found = request.model_copy(update=needed).analyze(specification, claim)
    shown = DesignToDraw(specification, request, claim, found, contrast)
    return power_plot(shown) if request.figure == "power" else success_plot(shown, request.include_bias)


def arms_figure(request: ArmsFigure) -> Plot:
    """The analysis is run as it was asked for, and again if a smooth line needs more points."""
    specification = request.build()
    if request.figure == "survival":
        return _survival_figure(request, specification)
    require_few_points(len(request.events), "events")
    found = request.analyze(specification, [request.drawn_level])
    return log_rank_plot(request, specification, found, request.drawn_level)


def _survival_figure(request: ArmsFigure, specification: Specification) -> Plot:
    levels = [request.drawn_level]
    settings = request.model_copy(update={"events": [], "power": None})
    found = settings.analyze(specification, levels)
    asked, more = np.unique(found.at), []
    few = asked.size < FEWEST_JOINED
    # Some links are undefined at time 0 itself.
    end = asked[-1] if asked.size > 1 else max(asked[-1], found.trial.duration)
    if few:
        more += np.linspace(end / 400, end, _TIMES).tolist()
    # A time on each side of a knot makes a step upright.
    knots = set().union(*time_knots(specification.model, found.contrasts, found.trial.time_unit))
    more += [knot * side for knot in knots for side in (1 - 1e-6, 1 + 1e-6) if 0 < knot * side < end]
    if more:
        settings = settings.model_copy(update={"at": np.union1d(asked, more).tolist(), "points": None})
        found = settings.analyze(specification, levels)
    plot = survival_plot(found, asked if few else ())
    return plot._replace(notes=[*plot.notes, *request.other_levels])
