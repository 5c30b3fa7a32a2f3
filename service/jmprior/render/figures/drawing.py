"""From a plot to a file's bytes."""

from threading import Lock

from matplotlib import style

from jmprior.render.figures.bands import draw_bands
from jmprior.render.figures.canvas import INK, MUTED
from jmprior.render.figures.chart import draw_chart
from jmprior.render.figures.density import draw_densities
from jmprior.render.figures.forest import draw_intervals
from jmprior.render.figures.lettering import FONT, SIZE, SMALL
from jmprior.render.figures.plots import Chart, Densities, Intervals, Plot
from jmprior.render.figures.scripts import require_glyphs, with_stand_ins
from jmprior.schemas.figures import Sheet

_STYLE = {
    # Named outright, the last resort measures an SVG's missing glyphs without a warning.
    "font.family": ["sans-serif", "Last Resort High-Efficiency"],
    # An SVG keeps its text as text, so its viewer has every script. Layout assumes the first, which is the widest.
    "font.sans-serif": [FONT, "Verdana", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "jmprior",
    "font.size": SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "none",
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "lines.solid_capstyle": "butt",
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", MUTED), ("labelsize", SMALL))},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
}

# matplotlib's settings and fonts belong to the whole process. It draws one figure at a time in any case.
_DRAWING = Lock()


def drawable(plot: Plot) -> tuple[Plot, dict[str, str]]:
    """For a PNG: the plot with numbers in place of the text that the font lacks, and each text's number."""
    with _DRAWING, style.context(["default", _STYLE]):
        return with_stand_ins(plot)


def drawn(plot: Plot, page: Sheet) -> bytes:
    # From the defaults, so that a caller's own settings, such as TeX for all text, do not apply.
    with _DRAWING, style.context(["default", _STYLE]):
        if page.format == "png":
            require_glyphs(plot, page.title)
        if isinstance(plot, Intervals):
            return draw_intervals(plot, page).saved()
        if isinstance(plot, Chart):
            return draw_chart(plot, page).saved()
        if isinstance(plot, Densities):
            return draw_densities(plot, page).saved()
        return draw_bands(plot, page).saved()
