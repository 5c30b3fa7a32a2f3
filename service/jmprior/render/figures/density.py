"""A panel for each contrast, with the density of its log hazard ratio under the posterior and each prior."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from jmprior.core.coefficients.protocol import PRIOR
from jmprior.core.wording import percent
from jmprior.render.figures.canvas import (
    CLEARED,
    GUIDE,
    LINE,
    MARGIN,
    PALE,
    PENS,
    TICK_ROOM,
    Canvas,
    Pen,
    pen_of,
    ratio_axis,
)
from jmprior.render.figures.lettering import LEADING, SMALL, emphasis, wrapped
from jmprior.render.figures.plots import BEFORE, CROWD, Densities, Density, Panel
from jmprior.render.figures.spans import padded
from jmprior.render.figures.wording import (
    RATIO_AXIS,
    estimate_text,
    estimate_texts,
    interval_name,
    interval_text,
    stated_percent,
)
from jmprior.schemas.figures import Sheet

_GUTTER, _SWATCH, _INSET = 18.0, 28.0, 10.0
_LABELED_ATOMS = 6


def draw_densities(plot: Densities, page: Sheet) -> Canvas:
    panels, interval = plot.panels, interval_name(plot.source, plot.coverage)
    ceilings = [_ceiling(panel) for panel in panels]
    canvas = Canvas(page, [_explanation(plot, ceilings), *plot.notes], plot.question)
    columns = 2 if len(panels) > 1 and page.width >= 6 else 1
    if len(panels) == 3 and page.width >= 6.5 and len(panels[0].densities) == 1:
        columns = 3
    width = (canvas.room - _GUTTER * (columns - 1)) / columns
    titles = [wrapped(panel.contrast, width, bold=True) for panel in panels]
    keys = [_key(panel, interval, width) for panel in panels]
    heads = [
        LINE * len(title) + SMALL * LEADING * sum(len(lines) for _, lines in key) + 5
        for title, key in zip(titles, keys, strict=True)
    ]
    row_heads = [max(heads[start : start + columns]) for start in range(0, len(panels), columns)]
    rows, foot = len(row_heads), TICK_ROOM + LINE
    usual = min(0.36 * width, 300.0) if len(panels) == 1 else 88.0
    height = canvas.reserve(sum(row_heads) + rows * foot + (rows - 1) * 10, usual * rows, 24.0 * rows) / rows

    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        left, top = MARGIN + column * (width + _GUTTER), canvas.top + sum(row_heads[:row]) + row * (height + foot + 10)
        canvas.write(left, top, titles[place], **emphasis(titles[place]))
        y = top + LINE * len(titles[place]) + 1
        for pen, lines in keys[place]:
            if (indent := _SWATCH * (len(keys[place]) > 1)) and pen is not None:
                canvas.line([left, left + indent - 5], [y + 5, y + 5], **_style(pen))
            canvas.write(left + indent, y, lines, SMALL)
            y += SMALL * LEADING * len(lines)
        top += row_heads[row]
        axes = canvas.axes(left + _INSET, top, width - 2 * _INSET, height)
        ratio_axis(axes, view := padded(*panel.view, 0.03), width - 2 * _INSET)
        axes.set_ylim(0, 1.06)
        _shade(axes, panel.densities[0], ceilings[place])
        if plot.thresholds:
            axes.vlines(plot.thresholds, 0, 1.06, **GUIDE)
        for density in panel.densities:
            axes.plot(density.x, np.minimum(density.density / ceilings[place], 2), **_style(density.pen))
            _stems(axes, density, pen_of(density.pen), view, 1 - 14 / height)
        canvas.write(left + width / 2, top + height + TICK_ROOM, [RATIO_AXIS], ha="center")
    return canvas


def _style(number: int) -> dict[str, Any]:
    """Gray lines are thinner, and lie behind the others."""
    pen, width = pen_of(number), {CROWD: 0.6, BEFORE: 1.0}.get(number, 1.5 if number >= 0 else 1.0)
    return {"color": pen.color, "linestyle": pen.dashes, "linewidth": width, "zorder": 2 if number >= 0 else 1.8}


def _key(panel: Panel, interval: str, width: float) -> list[tuple[int | None, list[str]]]:
    """Each entry's pen, if it is drawn, and its lines."""

    def lines(name: str, numbers: str) -> list[str]:
        name = wrapped(name, width - _SWATCH - SMALL, SMALL, most=1)[0]
        return wrapped(f"{name}: {numbers}" if numbers else name, width - _SWATCH, SMALL, most=4)

    if len(panel.densities) + len(panel.absent) == 1:
        return [(0, _lone_key(panel.densities[0], interval, width))]
    drawn = {
        each.pen: lines(each.case, "" if each.pen == CROWD else estimate_text(each.estimate))
        for each in panel.densities
    }
    return [*drawn.items(), *((None, lines(each.name, each.reason.lower())) for each in panel.absent)]


def _lone_key(density: Density, interval: str, width: float) -> list[str]:
    median = estimate_texts(density.estimate)[1]
    if density.estimate.lower == density.estimate.upper and not density.x.size and len(density.atoms) == 1:
        return wrapped(f"Fixed at {median}", width, SMALL)
    parts = f"Median {median}", f"{interval} {interval_text(density.estimate)}"
    whole = wrapped("; ".join(parts), width, SMALL)
    return whole if len(whole) == 1 else [line for part in parts for line in wrapped(part, width, SMALL)]


def _explanation(plot: Densities, ceilings: list[float]) -> str:
    coverage, first = stated_percent(plot.coverage), plot.panels[0].densities
    densities = [(each, top) for panel, top in zip(plot.panels, ceilings, strict=True) for each in panel.densities]
    sentences = []
    continuous = any(each.x.size for each, _ in densities)
    if continuous and plot.meaning:
        sentences.append(plot.meaning)
    elif continuous and plot.source != PRIOR:
        sentences.append(f"Height is the {'posterior ' * (len(first) == 1)}density of the log hazard ratio.")
        how = "smoothed from its draws" if plot.source.sampled else "a normal approximation"
        sentences.append(f"The posterior is {how}. Shaded: its central {interval_name(plot.source, plot.coverage)}.")
    elif continuous:
        sentences.append("Height is the prior density of the log hazard ratio.")
        sentences.append(f"Shaded: the {'first prior’s ' * (len(first) > 1)}central {coverage} interval.")
    if len(first) > 1:
        sentences.append(f"Numbers are medians with {coverage} intervals.")
    if any(each.atoms for each, _ in densities):
        sentences.append("A stem is a point mass, with its probability.")
    if any((each.density > 1.06 * top).any() for each, top in densities):
        sentences.append("A peak runs past the top.")
    return " ".join(sentences)


def _ceiling(panel: Panel) -> float:
    """The highest density to show. A pole, or one very narrow alternative, must not flatten all the rest."""
    peaks = []
    for each in panel.densities:
        if (heights := np.nan_to_num(each.density, posinf=0.0)).any():
            order = np.argsort(heights)
            # Each step's area uses the lower of its two heights, since the higher may be next to a pole.
            area = np.cumsum(np.append(np.diff(each.x) * np.minimum(heights[1:], heights[:-1]), 0.0)[order])
            typical = heights[order][np.searchsorted(area, 0.6 * area[-1])]
            peaks.append(float(min(heights.max(), 4 * typical or math.inf)))
    return min(max(peaks), 4 * peaks[0]) if peaks else 1.0


def _shade(axes: Axes, each: Density, ceiling: float) -> None:
    lower, median, upper = each.estimate
    if (inside := (lower <= each.x) & (each.x <= upper)).any():
        heights = np.minimum(each.density / ceiling, 2)
        axes.fill_between(each.x[inside], heights[inside], color=PALE, linewidth=0)
        if median:
            axes.plot([median] * 2, [0, np.interp(median, each.x, heights)], color=PENS[0].color, linewidth=0.8)


def _stems(axes: Axes, each: Density, pen: Pen, view: tuple[float, float], full: float) -> None:
    atoms = sorted(((mass, x) for x, mass in each.atoms.items() if view[0] <= x <= view[1]), reverse=True)
    if not atoms:
        return
    masses, places = np.array(atoms).T
    axes.vlines(places, 0, full * masses, color=pen.color, linewidth=2, zorder=3)
    axes.plot(places, full * masses, linestyle="", marker=pen.marker, markersize=5, color=pen.color, zorder=3)
    # The priors' stems often stand at the same point, so only the first case's are labeled.
    for mass, x in atoms[:_LABELED_ATOMS] if pen is PENS[0] else ():
        side = -1 if x > (view[0] + 4 * view[1]) / 5 else 1
        place = {
            "xytext": (6 * side, 2),
            "textcoords": "offset points",
            "bbox": CLEARED,
            "ha": "left" if side > 0 else "right",
        }
        axes.annotate(percent(mass), (x, full * mass), size=SMALL, **place)  # type: ignore[arg-type]
