"""A figure for a protocol, as SVG or PNG.

`density` and `forest` show contrasts, under the fit, the prior and any alternatives. `curve` shows the hazard ratio
across a marker's range, or one contrast's over time, and `trajectory` shows it between two subjects over time. Each
cause has its own row or panel.

To draw the answer of another operation, send its request with `figure`: `forest` or `density` for synthesize and
elicit; `posterior_forest`, `posterior_density` or `tipping` for update; `power` or `success` for design; and `power` or
`survival` for arms.
"""

from collections.abc import Callable
from typing import Any

from jmprior.operations.figures.borrowing import elicit_figure, synthesize_figure
from jmprior.operations.figures.priors import prior_figure
from jmprior.operations.figures.trials import arms_figure, design_figure
from jmprior.operations.figures.update import update_figure
from jmprior.render.figures import draw
from jmprior.render.figures.plots import Plot
from jmprior.schemas.answer_figures import (
    AnyFigure,
    ArmsFigure,
    DesignFigure,
    ElicitFigure,
    SynthesizeFigure,
    UpdateFigure,
)
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import FiguresRequest
from jmprior.schemas.files import MEDIA_TYPES

_PLOTS: dict[type, Callable[[Any], Plot]] = {
    FiguresRequest: prior_figure,
    SynthesizeFigure: synthesize_figure,
    ElicitFigure: elicit_figure,
    UpdateFigure: update_figure,
    DesignFigure: design_figure,
    ArmsFigure: arms_figure,
}


def figures(request: AnyFigure) -> Document:
    own = request.root
    return Document(draw(_PLOTS[type(own)](own), own), MEDIA_TYPES[own.format])
