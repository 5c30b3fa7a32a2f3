"""Text in a script that the font lacks, such as Chinese. A PNG would show boxes; an SVG's viewer has its own fonts."""

import re
from collections.abc import Callable
from typing import Any

from jmprior.core.errors import Refusal
from jmprior.render.figures.lettering import has_glyph
from jmprior.render.figures.plots import Plot
from jmprior.render.figures.wording import visible


def require_glyphs(plot: Plot, title: str | None) -> None:
    if lacking := [*with_stand_ins(plot)[1], *filter(lambda char: not has_glyph(char), visible(title or ""))]:
        message = (
            f"The font of a PNG has no letters for {lacking[0][:20]!r}. Ask for svg, which shows any script, or write "
            "the labels in Latin, Greek, Cyrillic, Hebrew or Arabic letters."
        )
        raise Refusal("invalid_request", message, "format", 'In R, save it with jm_figure(..., file = "figure.svg").')


def with_stand_ins(plot: Plot) -> tuple[Plot, dict[str, str]]:
    """The plot with [1], [2] and so on for each such piece of text, and the number that each piece got."""
    marks: dict[str, str] = {}

    def replaced(text: str) -> str:
        text = visible(text)
        if not (lacking := "".join(char for char in set(text) if not has_glyph(char))):
            return text
        word = f"[{re.escape(lacking)}]+"
        return re.sub(f"{word}(?: +{word})*", lambda found: marks.setdefault(found[0], f"[{len(marks) + 1}]"), text)

    changed: Plot = _with_texts(plot, replaced)
    return changed if marks else plot, marks


def _with_texts(part: Any, change: Callable[[str], str]) -> Any:
    """A plot is made of named tuples and sequences, down to its texts and numbers."""
    if isinstance(part, str):
        return change(part)
    if not isinstance(part, tuple | list):
        return part
    parts = [_with_texts(each, change) for each in part]
    return getattr(part, "_make", type(part))(parts)
