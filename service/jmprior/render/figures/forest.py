"""Rows of intervals: each one's name, its place on the axis, and its numbers."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from jmprior.render.figures.canvas import (
    CLEARED,
    GUIDE,
    LINE,
    MARGIN,
    MUTED,
    RULE,
    TICK_ROOM,
    Canvas,
    Pen,
    pen_of,
    ratio_axis,
)
from jmprior.render.figures.key import Key
from jmprior.render.figures.lettering import LEADING, SMALL, emphasis, width_of, wrapped
from jmprior.render.figures.plots import Entry, Estimate, Intervals
from jmprior.render.figures.wording import RATIO_AXIS, estimate_text, visible
from jmprior.schemas.figures import Sheet

_GAP, _INDENT = 10.0, 9.0
_USUAL_PADDING, _LEAST_PADDING = 6.0, 0.5


class _Laid(NamedTuple):
    """A row's text in lines, with those of each entry's numbers."""

    label: list[str]
    numbers: list[list[str]]

    @property
    def height(self) -> float:
        return LINE * max(len(self.label), sum(map(len, self.numbers)))


def draw_intervals(plot: Intervals, page: Sheet) -> Canvas:
    view, filled = plot.view, [row for row in plot.rows if row.entries]
    entries = [entry for row in filled for entry in row.entries]
    cut = any(isinstance(each, Estimate) and (each.lower < view[0] or each.upper > view[1]) for each, _ in entries)
    notes = [*plot.notes, *["An arrow marks an interval that runs past the axis."] * cut]
    canvas = Canvas(page, notes, plot.question)
    key = Key([(name, _style(pen_of(pen), pen)) for name, pen in plot.key], canvas.room)

    indent, texts = _INDENT * (len(filled) < len(plot.rows)), {entry: _text(entry) for entry in entries}
    left = min(indent + max(width_of(visible(row.label), bold=row.summary) for row in filled), 0.33 * canvas.room)
    right = min(max(width_of(text, SMALL) for text in (plot.heading, *texts.values())), 0.33 * canvas.room)
    laid = [
        _Laid(
            wrapped(row.label, left - indent, bold=row.summary)
            if row.entries
            else wrapped(row.label, canvas.room, bold=True, most=2),
            [wrapped(texts[entry], right, SMALL, most=6) for entry in row.entries],
        )
        for row in plot.rows
    ]
    headings, above = wrapped(plot.heading, right, SMALL), key.height + 4 * bool(plot.key)
    head, text = above + len(headings) * SMALL * LEADING + 4, sum(row.height for row in laid)
    usual = max(_USUAL_PADDING * len(laid), 28.0 if len(laid) < 5 else 0.0)
    padding = canvas.reserve(head + text + TICK_ROOM + LINE, usual, _LEAST_PADDING * len(laid)) / len(laid)
    top, end = canvas.top + head, canvas.width - MARGIN
    bottom = top + text + padding * len(laid)
    key.draw(canvas, canvas.top)
    canvas.write(MARGIN, canvas.top + above, [plot.subject], SMALL, color=MUTED)
    canvas.write(end, canvas.top + above, headings, SMALL, color=MUTED, ha="right")
    canvas.line([MARGIN, end], [top, top], color=RULE, linewidth=0.7)
    start, length = MARGIN + left + _GAP, canvas.room - left - right - 2 * _GAP
    axes = canvas.axes(start, top, length, bottom - top)
    axes.set_ylim(bottom, top)
    ratio_axis(axes, view, length)
    if plot.thresholds:
        axes.vlines(plot.thresholds, top, bottom, **GUIDE)
    canvas.write(start + length / 2, bottom + TICK_ROOM, [RATIO_AXIS], ha="center")

    places: dict[int, list[tuple[float, float, float, float]]] = {}
    for number, (row, (label, numbers)) in enumerate(zip(plot.rows, laid, strict=True)):
        if row.summary and number and plot.rows[number - 1].entries and not plot.rows[number - 1].summary:
            canvas.line([MARGIN, end], [top, top], color=RULE, linewidth=0.7)
        middle = top + (laid[number].height + padding) / 2
        top += laid[number].height + padding
        label_top = middle - LINE * len(label) / 2
        if not row.entries:
            canvas.write(MARGIN, label_top, label, bbox=CLEARED, **emphasis(label))
            continue
        canvas.write(MARGIN + indent, label_top, label, **emphasis(label) if row.summary else {})
        y = middle - SMALL * LEADING * sum(map(len, numbers)) / 2
        for (estimate, pen), lines in zip(row.entries, numbers, strict=True):
            canvas.write(end, y, lines, SMALL, ha="right", **{"color": MUTED} if pen < 0 else {})
            y += (height := SMALL * LEADING * len(lines))
            if isinstance(estimate, Estimate):
                places.setdefault(pen, []).append((y - height / 2, *estimate))
    for pen, own in places.items():
        _intervals(axes, np.array(own), view, pen)
    return canvas


def _text(entry: Entry) -> str:
    return estimate_text(entry.estimate) if isinstance(entry.estimate, Estimate) else entry.estimate


def _style(pen: Pen, number: int) -> dict[str, Any]:
    return {"color": pen.color, "linewidth": 1.3 if number else 2.0, **pen.point}


def _intervals(axes: Axes, rows: np.ndarray, view: tuple[float, float], number: int) -> None:
    pen = pen_of(number)
    y, lower, median, upper = rows.T
    ends = np.clip([lower, upper, lower * np.nan], *view)
    axes.plot(ends.T.ravel(), np.repeat(y, 3), markevery=[], **_style(pen, number))
    inside = (view[0] <= median) & (median <= view[1])
    for shown, x, marker in (
        (inside, median, pen.marker),
        (lower < view[0], ends[0], "<"),
        (upper > view[1], ends[1], ">"),
    ):
        if shown.any():
            axes.plot(x[shown], y[shown], linestyle="", clip_on=False, **pen._replace(marker=marker).point)
