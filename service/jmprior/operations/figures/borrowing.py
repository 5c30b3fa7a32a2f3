"""Figures of the answers of synthesize and elicit."""

from jmprior.analyses.implications import Case, implications
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.operations.figures.priors import require_readable
from jmprior.render.figures.borrowing_views import experts_density, experts_forest, synthesis_plot
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.forest_views import forest_plot
from jmprior.render.figures.plots import Plot
from jmprior.schemas import limits
from jmprior.schemas.answer_figures import ElicitFigure, SynthesizeFigure
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.figures import require_few_ratios


def synthesize_figure(request: SynthesizeFigure) -> Plot:
    if request.figure == "forest" and len(request.studies) > limits.FOREST_SOURCES:
        message = f"A forest figure holds up to {limits.FOREST_SOURCES} studies; this has {len(request.studies):,}."
        raise Refusal("limit_exceeded", message, "studies")
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    found = request.analyze(model, contrasts)
    if request.figure == "forest":
        return synthesis_plot(found, with_prior=bool(request.robust_weight or request.digits))
    question = "What prior do the earlier studies give a new one?"
    return _resulting_prior(request, found.specification, contrasts, question)


def elicit_figure(request: ElicitFigure) -> Plot:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    found = request.analyze(model, contrasts)
    if found.panel is None or len(found.panel.specifications) == 1:
        return _resulting_prior(request, found.specification, contrasts, "What prior do these statements give?")
    if request.figure == "density":
        require_readable("density", contrasts)
        return experts_density(found, contrasts, request.level)
    experts = len(found.panel.specifications)
    require_few_ratios("A forest of experts", limits.FOREST_SOURCES, contrasts, "Split it.", experts, "expert")
    return experts_forest(found, contrasts, request.level)


def _resulting_prior(
    request: SynthesizeFigure | ElicitFigure, specification: Specification, contrasts: Contrasts, question: str
) -> Plot:
    require_readable(request.figure, contrasts)
    cases = [Case("stated", "", implications(specification, contrasts, [request.level]))]
    return (forest_plot(cases) if request.figure == "forest" else density_plot(cases))._replace(question=question)
