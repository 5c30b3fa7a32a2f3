"""The lines of an SVG figure, read back through its own tick labels."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from validation.printed import span

_SVG = "{http://www.w3.org/2000/svg}"
# Those of the lines that carry numbers. Guides and the edges of bands are thinner.
_DATA = "stroke-width: 1.5"


class Panel(NamedTuple):
    """Each line's vertices as two rows, x and y. On a log axis they are logs, and a percentage is a probability."""

    lines: list[np.ndarray]
    # The vertices of each shaded band.
    bands: list[np.ndarray]
    log_x: bool

    def at(self, line: int, x: list[float]) -> list[float]:
        across, up = self.lines[line][:, self.lines[line][0].argsort()]
        return np.interp(np.log(x) if self.log_x else x, across, up).tolist()

    def band_at(self, x: float) -> list[float]:
        across, up = self.bands[0]
        own = up[np.abs(across - x) <= np.abs(across - x).min() + 1e-9]
        return [float(own.min()), float(own.max())]


def panels(svg: str) -> list[Panel]:
    root = ElementTree.fromstring(svg)
    outlines = {f"#{path.get('id')}": path.get("d", "") for path in root.iter(f"{_SVG}path")}
    return [_panel(axes, outlines) for axes in _groups(root, "axes_")]


def _groups(parent: ElementTree.Element, prefix: str) -> list[ElementTree.Element]:
    return [group for group in parent.iter(f"{_SVG}g") if group.get("id", "").startswith(prefix)]


def _panel(axes: ElementTree.Element, outlines: dict[str, str]) -> Panel:
    scales, logged = zip(*(_scale(axes, axis) for axis in "xy"), strict=True)

    def drawn_with(style: str) -> list[np.ndarray]:
        found = []
        for shape in axes.iter():
            if style in shape.get("style", ""):
                outline = shape.get("d") or outlines[shape.get("{http://www.w3.org/1999/xlink}href", "")]
                points = np.array(re.findall(r"(-?[\d.]+) (-?[\d.]+)", outline), dtype=float).T
                found.append(np.array([scales[i](points[i] + float(shape.get("xy"[i], 0))) for i in (0, 1)]))
        return found

    return Panel(drawn_with(_DATA), drawn_with("fill: #d3e4f1"), logged[0])


def _scale(axes: ElementTree.Element, axis: str) -> tuple[np.polynomial.Polynomial, bool]:
    """Even or logarithmic, whichever the ticks lie on; and whether it is the second."""
    ticks = _groups(axes, f"{axis}tick_")
    places = np.array([float(next(tick.iter(f"{_SVG}use")).attrib[axis]) for tick in ticks])
    values = np.array([float(sum(span(next(tick.iter(f"{_SVG}text")).text or ""))) / 2 for tick in ticks])
    line = np.polynomial.Polynomial.fit(places, values, 1)
    if np.abs(line(places) - values).max() < 1e-6 * np.ptp(values):
        return line, False
    return np.polynomial.Polynomial.fit(places, np.log(values), 1), True
