"""Figures of a request's own priors and fit."""

from typing import TypeVar

from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import Comparison
from jmprior.render.figures.band_views import curve_plot, trajectory_plot
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.forest_views import fit_first, forest_plot
from jmprior.render.figures.plots import Plot
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.figures import FiguresRequest, refuse_beside_lone_fit, require_few_ratios

_T = TypeVar("_T")


def prior_figure(request: FiguresRequest) -> Plot:
    def needed(value: _T | None, field: str) -> _T:
        if value is None:
            raise Refusal("invalid_request", f"A {request.figure} figure needs {field}.", field)
        return value

    if request.figure == "curve":
        return curve_plot(needed(request.curve, "curve"), request.build(), request.level)[0]
    if request.figure == "trajectory":
        return trajectory_plot(needed(request.trajectory, "trajectory"), request.build(), request.level)[0]
    model = request.model()
    comparison = Comparison(
        request,
        model,
        build_contrasts(model, needed(request.contrasts, "contrasts")),
        [request.level],
        request.time_unit,
    )
    priors = len(request.alternatives) + comparison.shows_prior(request.alternatives) + bool(request.fitted)
    require_readable(request.figure, comparison.contrasts, priors, bool(request.fitted))
    if request.fitted and not comparison.shows_prior(request.alternatives):
        refuse_beside_lone_fit(request, ["name"])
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
