"""A row for each contrast, or for the fit and each prior under it: its name, its interval, and its numbers."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from jmprior.core.coefficients.protocol import PRIOR
from jmprior.render.figures.canvas import (
    CLEARED,
    LINE,
    MARGIN,
    MUTED,
    PENS,
    RULE,
    TICK_ROOM,
    Canvas,
    padded,
    ratio_axis,
)
from jmprior.render.figures.lettering import LEADING, SMALL, emphasis, width_of, wrapped
from jmprior.render.figures.plots import Estimate, Forest, Page
from jmprior.render.figures.wording import RATIO_AXIS, center_name, estimate_text, interval_name, level_text, visible

_GAP, _INDENT = 10.0, 9.0
_USUAL_PADDING, _LEAST_PADDING = 6.0, 0.5
# An interval is cut off this many times as far out as the first prior's widest, or as its typical one.
_REACH = 5.0
# A fit's interval is narrow beside its distance from 1, so it needs more of the axis.
_FIT_REACH = 1.5
# But the typical one cuts nothing inside these ratios, and a cut must at least halve the axis to be worth making.
_ORDINARY, _SAVING = np.log(100), 2.0


class _Row(NamedTuple):
    """Without an estimate, it is the heading of a contrast."""

    label: list[str]
    estimate: Estimate | None = None
    numbers: tuple[str, ...] = ()
    case: int = 0

    @property
    def height(self) -> float:
        return LINE * max(len(self.label), len(self.numbers))


def draw_forest(plot: Forest, page: Page) -> Canvas:
    logs = np.array(plot.estimates)
    view = _view(logs, _REACH if plot.source == PRIOR else _FIT_REACH)
    cut = ["An arrow marks an interval that runs past the axis."] * bool(logs.min() < view[0] or logs.max() > view[1])
    subject, heading, meaning = _headings(plot)
    canvas = Canvas(page, [*meaning, *cut, *plot.notes])

    compared = len(plot.cases) > 1
    indent = _INDENT * compared
    names = plot.cases if compared else plot.contrasts
    texts = [heading, *(estimate_text(estimate) for estimates in plot.estimates for estimate in estimates)]
    left = min(indent + max(width_of(visible(name)) for name in names), 0.33 * canvas.room)
    right = min(max(width_of(text, SMALL) for text in texts), 0.33 * canvas.room)
    rows = []
    for contrast, estimates in zip(plot.contrasts, plot.estimates, strict=True):
        if compared:
            rows.append(_Row(wrapped(contrast, canvas.room, bold=True, most=2)))
        for case, estimate in enumerate(estimates):
            label = wrapped(plot.cases[case] if compared else contrast, left - indent)
            rows.append(_Row(label, estimate, tuple(wrapped(estimate_text(estimate), right, SMALL, most=6)), case))

    headings = wrapped(heading, right, SMALL)
    head, text = len(headings) * SMALL * LEADING + 4, sum(row.height for row in rows)
    usual = max(_USUAL_PADDING * len(rows), 28.0 if len(rows) < 5 else 0.0)
    padding = canvas.reserve(head + text + TICK_ROOM + LINE, usual, _LEAST_PADDING * len(rows)) / len(rows)
    top, end = canvas.top + head, canvas.width - MARGIN
    bottom = top + text + padding * len(rows)
    canvas.write(MARGIN, canvas.top, [subject], SMALL, color=MUTED)
    canvas.write(end, canvas.top, headings, SMALL, color=MUTED, ha="right")
    canvas.line([MARGIN, end], [top, top], color=RULE, linewidth=0.7)
    start, length = MARGIN + left + _GAP, canvas.room - left - right - 2 * _GAP
    axes = canvas.axes(start, top, length, bottom - top)
    axes.set_ylim(bottom, top)
    ratio_axis(axes, view, length)
    canvas.write(start + length / 2, bottom + TICK_ROOM, [RATIO_AXIS], ha="center")

    places: dict[int, list[tuple[float, float, float, float]]] = {}
    for row in rows:
        middle = top + (row.height + padding) / 2
        top += row.height + padding
        label_top = middle - LINE * len(row.label) / 2
        if row.estimate is None:
            canvas.write(MARGIN, label_top, row.label, bbox=CLEARED, **emphasis(row.label))
            continue
        canvas.write(MARGIN + indent, label_top, row.label)
        canvas.write(end, middle - SMALL * LEADING * len(row.numbers) / 2, row.numbers, SMALL, ha="right")
        places.setdefault(row.case, []).append((middle, *row.estimate))
    for case, own in places.items():
        _intervals(axes, np.array(own), view, case)
    return canvas


def _headings(plot: Forest) -> tuple[str, str, list[str]]:
    """Those of the names and of the numbers, and a note where the rows' intervals are of different kinds."""
    level, compared = level_text(plot.level), len(plot.cases) > 1
    if plot.source == PRIOR:
        return "Contrast and prior" if compared else "Contrast", f"Median ({level} interval)", []
    center, interval = center_name(plot.source), interval_name(plot.source, plot.level)
    if not compared:
        return "Contrast", f"{center.removeprefix('posterior ').capitalize()} ({interval})", []
    meaning = f"The fit has its {center} and {interval}; a prior, its median and {level} prior interval."
    return "Contrast and source", f"Hazard ratio ({level} interval)", [meaning]


def _view(logs: np.ndarray, times: float) -> tuple[float, float]:
    """One very wide interval must not shrink every other to a dot."""
    finite = np.nan_to_num(logs, posinf=0.0, neginf=0.0)
    own = np.abs(finite[:, 0]).max(axis=1)
    typical = float(np.quantile(own[own > 0], 0.5, method="higher")) if own.any() else np.inf
    reach = min(times * float(own.max()) or np.inf, max(_REACH * typical, _ORDINARY))
    lower, upper = float(finite.min()), float(finite.max())
    return padded(lower if lower > -_SAVING * reach else -reach, upper if upper < _SAVING * reach else reach)


def _intervals(axes: Axes, rows: np.ndarray, view: tuple[float, float], case: int) -> None:
    pen = PENS[case and 1 + (case - 1) % (len(PENS) - 1)]
    y, lower, median, upper = rows.T
    ends = np.clip([lower, upper, lower * np.nan], *view)
    axes.plot(ends.T.ravel(), np.repeat(y, 3), color=pen.color, linewidth=1.3 if case else 2.0)
    inside = (view[0] <= median) & (median <= view[1])
    for shown, x, marker in (
        (inside, median, pen.marker),
        (lower < view[0], ends[0], "<"),
        (upper > view[1], ends[1], ">"),
    ):
        if shown.any():
            axes.plot(x[shown], y[shown], linestyle="", marker=marker, markersize=5, color=pen.color, clip_on=False)
