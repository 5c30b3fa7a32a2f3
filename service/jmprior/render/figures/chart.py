"""Panels of lines that share their horizontal axis: probabilities, hazard ratios or plain numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb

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
    pen_of,
    set_ticks,
)
from jmprior.render.figures.key import Key, KeyEntry
from jmprior.render.figures.lettering import SMALL, width_of, wrapped
from jmprior.render.figures.plots import Chart, Frame, Line, Scale
from jmprior.render.figures.ticks import Ticks, linear_ticks, log_ticks
from jmprior.render.figures.wording import rounded
from jmprior.schemas.figures import Sheet

_GUTTER, _SWATCH, _END_ROOM = 14.0, 26.0, 10.0
_GUIDES = {"horizontal": GUIDE | {"linestyle": (0, (4, 2))}, "vertical": GUIDE}
_SPOT: dict[str, Any] = {"linestyle": "", "marker": "X", "markersize": 8, "color": INK, "markeredgecolor": "white"}
_BAND: dict[str, Any] = {"color": PALE, "linewidth": 8}


def draw_chart(plot: Chart, page: Sheet) -> Canvas:
    canvas = Canvas(page, plot.notes, plot.question)
    columns = min(len(plot.frames), 2 if page.width >= 5 else 1)
    rows, cell = math.ceil(len(plot.frames) / columns), (canvas.room - _GUTTER * (columns - 1)) / columns
    key = Key(_entries(plot), canvas.room, _SWATCH)
    titles = [wrapped(frame.title, cell) for frame in plot.frames]
    x_label = wrapped(plot.x.label, cell - 32, most=4)
    above, below = LINE * max(map(len, titles)) + 8, TICK_ROOM + LINE * len(x_label) + 6
    usual = min(max((0.36 if columns == 1 else 0.6) * cell, 100.0), 400.0)
    height = canvas.reserve(key.height + 6 + rows * (above + below), rows * usual, rows * 40.0) / rows
    key.draw(canvas, canvas.top)
    y_ticks = [_ticks(frame.y, height, lambda _: 17.0) for frame in plot.frames]
    inset = max((width_of(label, SMALL) for ticks in y_ticks for _, label in ticks), default=0.0) + 9
    width = cell - inset - _END_ROOM
    x_ticks = _ticks(plot.x, width, across)
    for number, frame in enumerate(plot.frames):
        row, column = divmod(number, columns)
        left, top = MARGIN + column * (cell + _GUTTER), canvas.top + key.height + 6 + row * (above + height + below)
        canvas.write(left, top, titles[number])
        axes = canvas.axes(left + inset, top + above, width, height)
        set_ticks(axes.xaxis, x_ticks)
        set_ticks(axes.yaxis, y_ticks[number])
        axes.set(xlim=plot.x.view, ylim=frame.y.view)
        _draw_frame(axes, frame)
        canvas.write(left + inset + width / 2, top + above + height + TICK_ROOM, x_label, ha="center")
    return canvas


def _ticks(scale: Scale, length: float, extent_of: Callable[[str], float]) -> Ticks:
    if scale.kind == "log":
        return log_ticks(*scale.view, length, extent_of)
    ticks = linear_ticks(*scale.view, length, extent_of)
    if scale.kind == "probability":
        return [(value, f"{rounded(100 * value, 10)}%") for value, _ in ticks if -1e-12 < value < 1 + 1e-12]
    return ticks


def _style(line: Line) -> dict[str, Any]:
    pen = pen_of(line.pen)
    if line.depth is not None:
        shade = np.add(np.multiply(to_rgb(TINT), 1 - line.depth), np.multiply(to_rgb("#06304f"), line.depth))
        pen = PENS[0]._replace(color=to_hex(tuple(shade)))
    point = pen.point | {"markersize": 4} if line.marked.size else {}
    return {"color": pen.color, "linestyle": pen.dashes if line.joined else "", "linewidth": 1.5, **point}


def _draw_frame(axes: Axes, frame: Frame) -> None:
    bottom, top = frame.y.view
    if frame.y.kind == "log":
        axes.axhline(0, color=MUTED, linewidth=0.7, zorder=1.5)
    for _, lower, upper in frame.gaps:
        axes.axvspan(lower, upper, linewidth=0, **GAP)
    for guide in frame.guides:
        (axes.axhline if guide.kind == "horizontal" else axes.axvline)(guide.at, zorder=1.5, **_GUIDES[guide.kind])
    for line in frame.lines:
        if line.band:
            lower, upper = np.clip([line.band.lower, line.band.upper], bottom, top)
            if line.joined:
                axes.fill_between(line.x, lower, upper, color=PALE, linewidth=0)
            else:
                axes.vlines(line.x, lower, upper, color=PALE, linewidth=7, zorder=1)
        axes.plot(line.x, line.y, markevery=line.marked.tolist(), **_style(line))
    if frame.spots:
        _, x, y = zip(*frame.spots, strict=True)
        axes.plot(x, y, clip_on=False, zorder=4, markeredgewidth=0.5, **_SPOT)


def _entries(plot: Chart) -> list[KeyEntry]:
    """What several frames share is listed once, and what has no name is not listed."""
    lines = [line for frame in plot.frames for line in frame.lines]
    entries = {line.name: _style(line) for line in lines}
    entries |= {line.band.name: _BAND for line in lines if line.band}
    entries |= {guide.name: _GUIDES[guide.kind] for frame in plot.frames for guide in frame.guides}
    entries |= {spot.name: _SPOT | {"markeredgewidth": 0.5} for frame in plot.frames for spot in frame.spots}
    entries |= {gap.name: GAP_SAMPLE for frame in plot.frames for gap in frame.gaps}
    return [(name, style) for name, style in entries.items() if name]
