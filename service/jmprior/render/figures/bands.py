"""The median hazard ratio and its prior bands, along a marker's levels or along time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jmprior.core.arrays import Array
from jmprior.render.figures.canvas import (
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
    padded,
    set_ticks,
)
from jmprior.render.figures.lettering import SIZE, SMALL, width_of, wrapped
from jmprior.render.figures.plots import Bands, Page
from jmprior.render.figures.ticks import linear_ticks, log_ticks
from jmprior.render.figures.wording import level_text

# Fewer points are not joined: a straight line between them could be far from the curve.
_FEWEST_JOINED = 15
_SWATCH = 16.0
_GRAY = "#e4e4e4"
_REFERENCE: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 5, "color": INK, "markerfacecolor": "white"}

Entry = tuple[str, dict[str, Any]]


def draw_bands(plot: Bands, page: Page) -> Canvas:
    canvas = Canvas(page)
    marks = np.array([*plot.x[[0, -1]], *np.ravel(plot.undefined), *[plot.reference] * (plot.reference is not None)])
    logged = plot.reference is not None and 0 < 50 * marks.min() < marks.max()
    place = np.log if logged else np.asarray
    joined = plot.x.size >= _FEWEST_JOINED
    x_view = _x_view(place(marks), 0.0 if joined else 0.05)
    finite = np.nan_to_num([plot.bands[0].lower, plot.bands[0].upper], posinf=0.0, neginf=0.0)
    y_view = padded(float(finite.min()), float(finite.max()))

    key = _key_rows(_entries(plot), canvas.room)
    x_label = wrapped(plot.x_label + ", log scale" * bool(logged), canvas.room - 70, most=2)
    head = LINE * len(key) + 8
    height = canvas.reserve(head + TICK_ROOM + LINE * len(x_label), min(max(0.4 * canvas.width, 130.0), 400.0), 40.0)
    top = canvas.top + head
    y_ticks = log_ticks(*y_view, height, lambda _: 17.0)
    y_label = wrapped(plot.y_label, height + 12, most=3)
    left = MARGIN + LINE * len(y_label) + max(width_of(label, SMALL) for _, label in y_ticks) + 12
    length = canvas.width - left - MARGIN - 12
    axes = canvas.axes(left, top, length, height)
    set_ticks(axes.yaxis, y_ticks)
    set_ticks(axes.xaxis, (log_ticks if logged else linear_ticks)(*x_view, length, across))
    axes.set(xlim=x_view, ylim=y_view)
    canvas.write(left + length / 2, top + height + TICK_ROOM, x_label, ha="center")
    for number, line in enumerate(y_label):
        x = MARGIN + SIZE + number * LINE
        canvas.write(x, top + height / 2 - SIZE, [line], ha="center", rotation=90, rotation_mode="anchor")
    _draw_key(canvas, key)

    for lower, upper in plot.undefined:
        axes.axvspan(
            *place([lower, upper]), facecolor=_GRAY, edgecolor="#9a9a9a", hatch="///", lw=1.0 * (lower == upper)
        )
    axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1.5)
    (_joined if joined else _apart)(axes, plot, place(plot.x), y_view)
    if plot.reference is not None:
        axes.plot(place([plot.reference]), [0], clip_on=False, zorder=4, **_REFERENCE)
    return canvas


def _x_view(marks: Array, share: float) -> tuple[float, float]:
    lower, upper = float(marks.min()), float(marks.max())
    size = max(abs(lower), abs(upper))
    margin = (
        share * (upper - lower) if upper - lower > max(1e-10 * size, 1e-200) else max(size / 10, 1e-200) + (not size)
    )
    return lower - margin, upper + margin


def _joined(axes: Axes, plot: Bands, x: Array, view: tuple[float, float]) -> None:
    breaks = np.searchsorted(plot.x, [lower / 2 + upper / 2 for lower, upper in plot.undefined])
    for part in np.split(np.arange(x.size), breaks):
        for band, color in zip(plot.bands, (PALE, TINT), strict=False):
            ends = np.clip([band.lower[part], band.upper[part]], *view)
            axes.fill_between(x[part], ends[0], ends[1], facecolor=color, edgecolor=TINT, linewidth=0.6)
        axes.plot(x[part], plot.median[part], color=PENS[0].color, linewidth=1.8)


def _apart(axes: Axes, plot: Bands, x: Array, view: tuple[float, float]) -> None:
    for band, color in zip(plot.bands, (PALE, TINT), strict=False):
        axes.vlines(x, np.clip(band.lower, *view), np.clip(band.upper, *view), color=color, linewidth=7, zorder=1)
    axes.plot(x, plot.median, linestyle="", marker="_", markersize=11, markeredgewidth=1.8, color=PENS[0].color)


def _entries(plot: Bands) -> list[Entry]:
    entries: list[Entry] = [("Prior median", {"color": PENS[0].color, "linewidth": 1.8})]
    for band, color in zip(plot.bands, (PALE, TINT), strict=False):
        entries.append((f"{level_text(band.level)} interval", {"color": color, "linewidth": 8}))
    if plot.reference is not None:
        entries.append(("Reference", _REFERENCE))
    if plot.undefined:
        entries.append(("Link undefined", {"color": "#c4c4c4", "linewidth": 8, "dashes": (0.3, 0.12)}))
    return entries


def _key_rows(entries: Sequence[Entry], room: float) -> list[list[tuple[float, Entry]]]:
    """The entries in lines, each with its distance from the margin."""
    rows: list[list[tuple[float, Entry]]] = [[]]
    x = 0.0
    for entry in entries:
        width = _SWATCH + 4 + width_of(entry[0], SMALL)
        if x + width > room:
            rows.append([])
            x = 0.0
        rows[-1].append((x, entry))
        x += width + 12
    return rows


def _draw_key(canvas: Canvas, rows: Sequence[Sequence[tuple[float, Entry]]]) -> None:
    for number, row in enumerate(rows):
        top = canvas.top + number * LINE
        for x, (label, style) in row:
            ends = [_SWATCH - 4] if "marker" in style else [0.0, _SWATCH]
            canvas.line([MARGIN + x + end for end in ends], [top + 5] * len(ends), **style)
            canvas.write(MARGIN + x + _SWATCH + 4, top, [label], SMALL)
