"""Figures of a request's own priors and fit."""

from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import Comparison, own_specification, shows_prior
from jmprior.operations.plotted import plotted_curve, plotted_trajectory
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.forest_views import fit_first, forest_plot
from jmprior.render.figures.plots import Plot
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.figures import FiguresRequest, refuse_beside_lone_fit, require_few_ratios


def prior_figure(request: FiguresRequest) -> Plot:
    if request.figure == "curve" and request.curve:
        return plotted_curve(request.curve, request.build(), request.level)[0]
    if request.figure == "trajectory" and request.trajectory:
        return plotted_trajectory(request.trajectory, request.build(), request.level)[0]
    field = request.figure if request.figure in ("curve", "trajectory") else "contrasts"
    if field != "contrasts" or request.contrasts is None:
        empty = [each.message for each in request.sent_empty() if each.path == field]
        raise Refusal("invalid_request", " ".join([f"A {request.figure} figure needs {field}.", *empty]), field)
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    has_prior = shows_prior(request, request.alternatives)
    priors = len(request.alternatives) + has_prior + bool(request.fitted)
    require_readable(request.figure, contrasts, priors, bool(request.fitted))
    if request.fitted and not has_prior:
        refuse_beside_lone_fit(request, ["name"])
    own = own_specification(request, model, request.alternatives)
    comparison = Comparison(request, own, contrasts, [request.level], request.time_unit)
    cases = fit_first(list(comparison.cases(request.name, request.alternatives)))
    return forest_plot(cases) if request.figure == "forest" else density_plot(cases)


def require_readable(figure: str, contrasts: Contrasts, priors: int = 1, fitted: bool = False) -> None:
    if figure == "forest":
        require_few_ratios(
            "A forest figure", limits.FOREST_ROWS, contrasts, "Split it.", priors, "source" if fitted else "prior"
        )
        return
    require_few_ratios("A density figure", limits.DENSITY_PANELS, contrasts, "Split it.")
    if priors > limits.DENSITY_PRIORS:
        own = "the stated one" + " and the fit" * fitted
        message = f"A density figure holds up to {limits.DENSITY_PRIORS} priors, {own} included"
        raise Refusal("limit_exceeded", f"{message}; this has {priors}. Split it.", "alternatives")
