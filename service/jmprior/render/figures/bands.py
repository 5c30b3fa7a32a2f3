"""The hazard ratio and its bands, along a marker's levels or along time, in a panel for each cause."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jmprior.analyses.tracing import FEWEST_JOINED
from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.protocol import PRIOR
from jmprior.render.figures.canvas import (
    GAP,
    GAP_SAMPLE,
    GUIDE,
    INK,
    LINE,
    MARGIN,
    MUTED,
    PALE,
    PENS,
    TICK_ROOM,
    TINT,
    Canvas,
    across,
    set_ticks,
)
from jmprior.render.figures.key import Key, KeyEntry
from jmprior.render.figures.lettering import SIZE, SMALL, emphasis, width_of, wrapped
from jmprior.render.figures.plots import Band, Bands, Series
from jmprior.render.figures.spans import padded
from jmprior.render.figures.ticks import linear_ticks, log_ticks
from jmprior.render.figures.wording import center_name, interval_name, stated_percent
from jmprior.schemas.figures import Sheet

_GUTTER = 22.0
_REFERENCE: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 5, "color": INK, "markerfacecolor": "white"}
_PRIOR_MEDIAN: dict[str, Any] = {"color": PENS[1].color, "linewidth": 1.3, "linestyle": PENS[1].dashes}
_PRIOR_FILL, _PRIOR_EDGE = "#fbeadb", "#e3a36f"
# A prior may widen a fit's view by this share of it on each side, so the fit keeps half the height.
_WIDER = 0.5


def draw_bands(plot: Bands, page: Sheet) -> Canvas:
    """The panels share both axes, so that causes can be compared by eye."""
    y_view, cut = _y_view(plot.series)
    canvas = Canvas(page, ["The prior’s band runs past the axis."] * cut)
    marks = np.array([*plot.x[[0, -1]], *np.ravel(plot.undefined), *[plot.reference] * (plot.reference is not None)])
    logged = plot.reference is not None and 0 < 50 * marks.min() < marks.max()
    place: Callable[[Any], Array] = np.log if logged else np.asarray
    x_view = _x_view(place(marks), 0.0 if plot.x.size >= FEWEST_JOINED else 0.05)
    # A knot at an end of the axis may have been moved off it by rounding.
    slack = 1e-9 * np.abs([marks.min(), marks.max()])
    panels = [
        each._replace(knots=[x for x in each.knots if marks.min() - slack[0] <= x <= marks.max() + slack[1]])
        for each in plot.series
    ]

    rows = math.ceil(len(panels) / min(int(page.width / 2.1), 4))
    columns = math.ceil(len(panels) / rows)
    heading = wrapped(plot.heading, canvas.room, bold=True) if plot.heading else []
    key = Key(_entries(plot, any(each.knots for each in panels)), canvas.room)
    x_label = wrapped(plot.x_label + ", log scale" * bool(logged), canvas.room - 70, most=2)
    # The labels beside the axis are not known until the height is, so titles are wrapped to leave room for any.
    title_room = (canvas.room - 100) / columns - _GUTTER * (columns > 1)
    titles = [wrapped(each.cause, title_room, bold=True) if each.cause else [] for each in panels]
    above = (LINE * max(map(len, titles)) + 4) * any(titles)
    head, around = (LINE + 3) * len(heading) + key.height + 8, above + TICK_ROOM
    usual = min(max(0.4 * canvas.width / math.sqrt(rows), 130.0), 400.0)
    height = canvas.reserve(head + rows * around + LINE * len(x_label), rows * usual, rows * 40.0) / rows
    top, whole = canvas.top + head + above, rows * (height + around) - around
    y_ticks = log_ticks(*y_view, height, lambda _: 17.0)
    y_label = wrapped(plot.y_label, whole + 12, most=3)
    left = MARGIN + LINE * len(y_label) + max(width_of(label, SMALL) for _, label in y_ticks) + 12
    length = canvas.width - left - MARGIN - 12
    width = (length - _GUTTER * (columns - 1)) / columns
    x_ticks = (log_ticks if logged else linear_ticks)(*x_view, width, across)
    for number, (series, title) in enumerate(zip(panels, titles, strict=True)):
        row, column = divmod(number, columns)
        x, y = left + column * (width + _GUTTER), top + row * (height + around)
        canvas.write(x, y - LINE * len(title) - 3, title, **emphasis(title))
        axes = canvas.axes(x, y, width, height)
        set_ticks(axes.yaxis, y_ticks)
        set_ticks(axes.xaxis, x_ticks)
        axes.tick_params(labelleft=not column)
        axes.set(xlim=x_view, ylim=y_view)
        _draw_panel(axes, plot, series, place)
    canvas.write(left + length / 2, top + whole + TICK_ROOM, x_label, ha="center")
    for number, line in enumerate(y_label):
        x = MARGIN + SIZE + number * LINE
        canvas.write(x, top + whole / 2 - SIZE, [line], ha="center", rotation=90, rotation_mode="anchor")
    canvas.write(MARGIN, canvas.top, heading, **emphasis(heading))
    key.draw(canvas, canvas.top + (LINE + 3) * len(heading))
    return canvas


def _y_view(series: Sequence[Series]) -> tuple[tuple[float, float], bool]:
    """Also whether it cuts off the prior that lies behind a fit."""
    finite = np.nan_to_num([each.bands[0][1:] for each in series], posinf=0.0, neginf=0.0)
    lower, upper = min(float(finite.min()), 0.0), max(float(finite.max()), 0.0)
    behind = np.nan_to_num([each.prior[1][1:] for each in series if each.prior])
    lowest, highest = float(behind.min(initial=lower)), float(behind.max(initial=upper))
    room = _WIDER * (upper - lower) or math.inf
    view = padded(max(lowest, lower - room), min(highest, upper + room))
    return view, bool(behind.size) and (lowest < view[0] or highest > view[1])


def _draw_panel(axes: Axes, plot: Bands, series: Series, place: Callable[[Any], Array]) -> None:
    for lower, upper in plot.undefined:
        axes.axvspan(*place([lower, upper]), lw=1.0 * (lower == upper), **GAP)
    axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1.5)
    for knot in place(series.knots):
        axes.axvline(knot, zorder=1.5, **GUIDE)
    if plot.x.size >= FEWEST_JOINED:
        breaks = np.searchsorted(plot.x, [lower / 2 + upper / 2 for lower, upper in plot.undefined])
        _joined(axes, series, place(plot.x), breaks)
    else:
        _apart(axes, series, place(plot.x))
    if plot.reference is not None:
        axes.plot(place([plot.reference]), [0], clip_on=False, zorder=4, **_REFERENCE)


def _x_view(marks: Array, share: float) -> tuple[float, float]:
    lower, upper = float(marks.min()), float(marks.max())
    size = max(abs(lower), abs(upper))
    margin = (
        share * (upper - lower) if upper - lower > max(1e-10 * size, 1e-200) else max(size / 10, 1e-200) + (not size)
    )
    return lower - margin, upper + margin


def _joined(axes: Axes, series: Series, x: Array, breaks: Index) -> None:
    for part in np.split(np.arange(x.size), breaks):
        if series.prior:
            lower, median, upper = _near_view(axes, *series.prior)[:, part]
            axes.fill_between(x[part], lower, upper, facecolor=_PRIOR_FILL, linewidth=0, zorder=0.5)
            # Its lines go over the fit's bands, which would hide a narrow prior.
            axes.plot(x[part], lower, x[part], upper, color=_PRIOR_EDGE, linewidth=0.7)
            axes.plot(x[part], median, **_PRIOR_MEDIAN)
        for band, color in zip(series.bands, (PALE, TINT), strict=False):
            ends = np.clip([band.lower[part], band.upper[part]], *axes.get_ylim())
            axes.fill_between(x[part], ends[0], ends[1], facecolor=color, edgecolor=TINT, linewidth=0.6)
        axes.plot(x[part], series.median[part], color=PENS[0].color, linewidth=1.8)


def _near_view(axes: Axes, median: Array, band: Band) -> Array:
    """Cut off far enough outside the axes that a line leaves them at its true slope."""
    bottom, top = axes.get_ylim()
    return np.clip([band.lower, median, band.upper], bottom - 100 * (top - bottom), top + 100 * (top - bottom))


def _apart(axes: Axes, series: Series, x: Array) -> None:
    if series.prior:
        lower, median, upper = _near_view(axes, *series.prior)
        axes.vlines(x, lower, upper, color=_PRIOR_FILL, linewidth=15, zorder=0.5)
        axes.plot(x, median, linestyle="", marker="_", markersize=15, markeredgewidth=1.3, color=PENS[1].color)
    for band, color in zip(series.bands, (PALE, TINT), strict=False):
        ends = np.clip([band.lower, band.upper], *axes.get_ylim())
        axes.vlines(x, ends[0], ends[1], color=color, linewidth=7, zorder=1)
    axes.plot(x, series.median, linestyle="", marker="_", markersize=11, markeredgewidth=1.8, color=PENS[0].color)


def _entries(plot: Bands, has_knots: bool) -> list[KeyEntry]:
    entries: list[KeyEntry] = [(center_name(plot.source).capitalize(), {"color": PENS[0].color, "linewidth": 1.8})]
    for band, color in zip(plot.series[0].bands, (PALE, TINT), strict=False):
        name = (
            f"{stated_percent(band.coverage)} interval"
            if plot.source == PRIOR
            else interval_name(plot.source, band.coverage)
        )
        entries.append((name, {"color": color, "linewidth": 8}))
    if prior := plot.series[0].prior:
        entries.append(("Prior median", _PRIOR_MEDIAN))
        entries.append((interval_name(PRIOR, prior[1].coverage), {"color": _PRIOR_FILL, "linewidth": 8}))
    if has_knots:
        entries.append(("Knot", GUIDE))
    if plot.reference is not None:
        entries.append(("Reference", _REFERENCE))
    if plot.undefined:
        entries.append(("Link undefined", GAP_SAMPLE))
    return entries
