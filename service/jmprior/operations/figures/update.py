"""Figures of the answer of update."""

from jmprior.operations.alternatives import Comparison
from jmprior.operations.figures.priors import require_readable
from jmprior.operations.posteriors import Updating
from jmprior.render.figures.plots import Plot
from jmprior.render.figures.update_views import posterior_density, posterior_forest, tipping_plot
from jmprior.schemas.answer_figures import UpdateFigure
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.update import TippingSettings


def update_figure(request: UpdateFigure) -> Plot:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    kind = request.figure.removeprefix("posterior_")
    if kind != "tipping":
        require_readable(kind, contrasts, 1 + len(request.alternatives))
    comparison = Comparison(request, request.build(model), contrasts, [request.drawn_level], request.time_unit)
    updating = Updating.of(comparison, request.name, request.alternatives)
    if kind == "tipping":
        return tipping_plot(updating.tipping(request.tipping or TippingSettings()))
    plot = (posterior_forest if kind == "forest" else posterior_density)(updating.outcomes(), request.thresholds)
    return plot._replace(notes=[*plot.notes, *request.other_levels])
