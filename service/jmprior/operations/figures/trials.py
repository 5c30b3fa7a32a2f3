"""Figures of the answers of design and arms."""

from jmprior.analyses.design.plan import design
from jmprior.analyses.tracing.trials import arms_over_time, log_rank_over_events
from jmprior.operations.plotted import plotted_power, plotted_success
from jmprior.render.figures.arms_views import log_rank_plot, survival_plot
from jmprior.render.figures.plots import Plot
from jmprior.schemas.answer_figures import ArmsFigure, DesignFigure
from jmprior.schemas.figures import require_few_points


def design_figure(request: DesignFigure) -> Plot:
    for field in ("events", "true_coefficients", "true_hazard_ratios"):
        require_few_points(len(getattr(request, field) or ()), field)
    specification = request.build()
    claim, contrast = request.own_claim(specification)
    # A success figure finds the bias at its own effects.
    plan = request.plan(specification, claim)._replace(with_bias=False)
    if request.figure == "power":
        return plotted_power(design(plan), contrast)
    return plotted_success(design(plan.with_own_visits()), contrast, request.include_bias, bool(request.schedules))


def arms_figure(request: ArmsFigure) -> Plot:
    specification, levels = request.build(), [request.drawn_level]
    if request.figure == "survival":
        at, arms = request.times(levels), request.arms(specification.model)
        plot = survival_plot(*arms_over_time(specification, arms, at, levels, request.sizing))
        return plot._replace(notes=[*plot.notes, *request.other_levels])
    require_few_points(len(request.events), "events")
    found = request.analyze(specification, levels)
    return log_rank_plot(found, log_rank_over_events(specification, found, request.sizing))
