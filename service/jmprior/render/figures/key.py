"""The key above a figure: a sample of each line, marker or band, with its name."""

from collections.abc import Sequence
from typing import Any

from jmprior.render.figures.canvas import LINE, MARGIN, Canvas
from jmprior.render.figures.lettering import SMALL, width_of, wrapped

_SWATCH = 16.0

KeyEntry = tuple[str, dict[str, Any]]


class Key:
    """The entries in as many lines as they need."""

    def __init__(self, entries: Sequence[KeyEntry], room: float, swatch: float = _SWATCH) -> None:
        self._swatch = swatch
        self._placed: list[tuple[float, int, str, dict[str, Any]]] = []
        x, row = 0.0, 0
        for name, style in entries:
            label = wrapped(name, room - swatch - 4, SMALL, most=1)[0]
            width = swatch + 4 + width_of(label, SMALL)
            if x and x + width > room:
                x, row = 0.0, row + 1
            self._placed.append((x, row, label, style))
            x += width + 12
        self.height = LINE * (row + bool(entries))

    def draw(self, canvas: Canvas, start: float) -> None:
        for x, row, label, style in self._placed:
            top, along = start + row * LINE, [MARGIN + x + self._swatch * share for share in (0, 0.5, 1)]
            canvas.line(along, [top + 5] * 3, markevery=[1], **style)
            canvas.write(MARGIN + x + self._swatch + 4, top, [label], SMALL)
