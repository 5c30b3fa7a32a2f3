"""A figure for a protocol, as SVG or PNG.

`density` and `forest` show contrasts, under the stated prior and any alternatives. `curve` shows the hazard ratio
across a marker's range, and `trajectory` shows it over time.
"""

from typing import TypeVar

from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import compared
from jmprior.operations.figures.bands import curve_plot, trajectory_plot
from jmprior.operations.figures.cases import comparison, forest_plot, summarized
from jmprior.operations.figures.densities import density_plot
from jmprior.render.figures import draw
from jmprior.render.figures.plots import Page, Plot
from jmprior.schemas import limits
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import MEDIA_TYPES, FiguresRequest

_T = TypeVar("_T")


def figures(request: FiguresRequest) -> Document:
    page = Page(request.format, request.title, request.width, request.height, request.dpi)
    return Document(draw(_plot(request), page), MEDIA_TYPES[request.format])


def _plot(request: FiguresRequest) -> Plot:
    def needed(value: _T | None, field: str) -> _T:
        if value is None:
            raise Refusal("invalid_request", f"A {request.figure} figure needs {field}.", field)
        return value

    if request.figure == "curve":
        return curve_plot(request, needed(request.curve, "curve"), request.level)[0]
    if request.figure == "trajectory":
        return trajectory_plot(request, needed(request.trajectory, "trajectory"), request.level)[0]

    contrasts = needed(request.contrasts, "contrasts")
    specifications = compared(comparison(request, request.name, contrasts, request.alternatives))
    first = next(specifications)
    _require_readable(request.figure, len(first.contrasts.labels), len(request.alternatives) + (not first.path))
    cases = [summarized(specification, request.level) for specification in (first, *specifications)]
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
