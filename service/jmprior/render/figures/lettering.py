"""How wide text is, so that a figure can be laid out before it is drawn, and drawn once."""

import unicodedata
from functools import lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

from jmprior.render.figures.wording import visible

FONT = "DejaVu Sans"
SIZE, SMALL, TITLE = 9.0, 8.0, 11.0
LEADING = 1.3
_MISSING = 1.15


@lru_cache(maxsize=4096)
def _advance(char: str, bold: bool) -> float:
    """In ems. A glyph that the font lacks is taken to be wide."""
    font = get_font(findfont(FontProperties(family=[FONT], weight="bold" if bold else "normal")))
    if not (glyph := font.get_char_index(ord(char))):
        return 0.0 if unicodedata.category(char) == "Cf" else _MISSING
    font.set_size(100, 72)
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def has_glyph(char: str) -> bool:
    return _advance(char, False) != _MISSING


def emphasis(lines: list[str]) -> dict[str, Any]:
    """The style of a heading. The last-resort font has no bold, and matplotlib logs a complaint if asked for it."""
    complete = all(0 < _advance(char, True) != _MISSING for line in lines for char in line)
    return {"weight": "bold", "family": "sans-serif"} if complete else {}


def width_of(text: str, size: float = SIZE, bold: bool = False) -> float:
    """In points, as all lengths are."""
    return size * sum(_advance(char, bold) for char in text)


def wrapped(text: str, room: float, size: float = SIZE, bold: bool = False, most: int = 3) -> list[str]:
    """Lines that fit. Text too long for `most` loses its middle, since labels often differ only at their ends."""
    rest, lines = " ".join(visible(text).split()), list[str]()
    while len(lines) < most - 1 and (count := _fitting(rest, room, size, bold)) < len(rest):
        cut = space if (space := rest.rfind(" ", 0, count + 1)) > count // 3 else count
        lines.append(rest[:cut])
        rest = rest[cut:].lstrip()
    if _fitting(rest, room, size, bold) < len(rest):
        head, tail = (_fitting(part, (room - size) / 2, size, bold) for part in (rest, rest[::-1]))
        rest = f"{rest[:head]}…{rest[-tail:]}"
    return [*lines, rest]


def _fitting(text: str, room: float, size: float, bold: bool) -> int:
    for count, char in enumerate(text):
        if (room := room - size * _advance(char, bold)) < -1e-6:
            return max(count, 1)
    return len(text)
