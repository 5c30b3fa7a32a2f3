"""Results as SVG or PNG.

`plots` says what a figure shows. The `_views` modules make a plot from an analysis, and a module for each kind draws it
on a `canvas`. Ratios stay on the log scale until they are written, so one beyond a double is drawn like any other.
"""

from jmprior.render.figures.plots import Plot
from jmprior.schemas.figures import Sheet


def draw(plot: Plot, page: Sheet) -> bytes:
    # matplotlib takes longer to import than all the rest of the service, and most processes never draw.
    from jmprior.render.figures.drawing import drawn

    return drawn(plot, page)
