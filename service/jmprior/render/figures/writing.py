"""All of a page's own text, as one artist."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.text import Text


class Writing(Artist):
    """matplotlib measures each text before it draws it, which for hundreds of rows takes most of a figure's time.

    An SVG's viewer aligns the text itself, so there a plain line is written without being measured.
    """

    zorder = Text.zorder

    def __init__(self) -> None:
        super().__init__()
        self._styles: dict[str, Text] = {}
        self._lines: list[tuple[float, float, str, Text]] = []

    def add(self, x: float, baseline: float, line: str, **style: Any) -> None:
        if (key := repr(style)) not in self._styles:
            self._styles[key] = Text(transform=self.get_transform(), figure=self.figure, **style)
        self._lines.append((x, baseline, line, self._styles[key]))

    def draw(self, renderer: RendererBase) -> None:
        for x, baseline, line, text in self._lines:
            text.set_position((x, baseline))
            if isinstance(renderer, MixedModeRenderer) and not (text.get_bbox_patch() or text.get_rotation()):
                context = renderer.new_gc()
                context.set_foreground(text.get_color())
                renderer.draw_text(context, x, baseline, line, text.get_fontproperties(), 0, mtext=text)
            else:
                text.set_text(line)
                text.draw(renderer)
