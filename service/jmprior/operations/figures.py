"""A figure for a protocol, as SVG or PNG.

`density` and `forest` show contrasts, under the stated prior and any alternatives. `curve` shows the hazard ratio
across a marker's range, and `trajectory` shows it over time.
"""

from typing import TypeVar

from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import Comparison
from jmprior.render.figures import draw
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.plots import Page, Plot
from jmprior.render.figures.results import band_coverages, curve_plot, forest_plot, trajectory_plot
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import MEDIA_TYPES, FiguresRequest, drawn

_T = TypeVar("_T")


def figures(request: FiguresRequest) -> Document:
    page = Page(request.format, request.title, request.width, request.height, request.dpi)
    return Document(draw(_plot(request), page), MEDIA_TYPES[request.format])


def _plot(request: FiguresRequest) -> Plot:
    def needed(value: _T | None, field: str) -> _T:
        if value is None:
            raise Refusal("invalid_request", f"A {request.figure} figure needs {field}.", field)
        return value

    coverages = band_coverages(request.level)
    if request.figure == "curve":
        with drawn("curve", curve := needed(request.curve, "curve")):
            return curve_plot(curve.analyze(request.build(), coverages))
    if request.figure == "trajectory":
        with drawn("trajectory", trajectory := needed(request.trajectory, "trajectory")):
            return trajectory_plot(trajectory.analyze(request.build(), coverages))
    model = request.model()
    comparison = Comparison(
        request, model, build_contrasts(model, needed(request.contrasts, "contrasts")), [request.level]
    )
    priors = len(request.alternatives) + comparison.shows_own(request.alternatives)
    _require_readable(request.figure, len(comparison.contrasts.labels), priors)
    cases = list(comparison.cases(request.name, request.alternatives))
    return forest_plot(cases) if request.figure == "forest" else density_plot(cases)


def _require_readable(figure: str, contrasts: int, priors: int) -> None:
    bounds = {
        "forest": [
            (contrasts * priors, limits.FOREST_ROWS, "rows, one for each contrast under each prior", "contrasts")
        ],
        "density": [
            (contrasts, limits.DENSITY_PANELS, "contrasts", "contrasts"),
            (priors, limits.DENSITY_PRIORS, "priors, the stated one included", "alternatives"),
        ],
    }
    for count, most, what, path in bounds[figure]:
        if count > most:
            message = f"A {figure} figure holds up to {most} {what}; this has {count:,}. Split it."
            raise Refusal("limit_exceeded", message, path)
