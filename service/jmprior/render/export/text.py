"""Numbers, comments and identifiers. Users' text reaches code only through `comment` and `Names`."""

import math
import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable, Iterable

from jmprior.core.arrays import significant
from jmprior.core.errors import Refusal

WIDTH, _COMMENT_WIDTH = 100, 94
# Stan and JAGS models are often pasted into a string, and any code into Markdown, so comments hold no delimiter.
_HARMLESS = str.maketrans({'"': "”", "'": "’", "`": "’", "\\": "/", "×": "*"})


def denoised(value: float, magnitude: float = 0.0) -> float:
    """A short decimal, if only rounding separates it from `value`, which came from numbers as big as `magnitude`."""
    short = significant(value, 10)
    return short if abs(short - value) <= 2e-15 * max(abs(value), magnitude) else float(value)


def literal(value: float) -> str:
    """A number with all its digits, as every target reads it."""
    if not math.isfinite(value) or 0 < abs(value) < sys.float_info.min:
        raise Refusal("not_expressible", "The code would need a number beyond a double. Use other units.", "terms")
    value = denoised(float(value)) + 0.0
    # Stan reads digits alone as a 32-bit integer.
    return str(int(value)) if value.is_integer() and abs(value) < 1e9 else repr(value)


def plus(value: float, number: Callable[[float], str] = literal) -> str:
    return f" {'-' if value < 0 else '+'} {number(abs(value))}" if value else ""


def comment(text: str, mark: str = "#") -> list[str]:
    hanging = "  " if text.startswith("- ") else ""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    # Without /* and */, which open and close a comment in Stan and JAGS.
    safe = text.translate(_HARMLESS).replace("/*", "/ *").replace("*/", "* /").rstrip()
    if len(safe) <= _COMMENT_WIDTH:
        return [f"{mark} {safe}"]
    lines = textwrap.wrap(safe, _COMMENT_WIDTH, subsequent_indent=hanging, break_on_hyphens=False)
    return [f"{mark} {line}" for line in lines]


def comments(texts: Iterable[str], mark: str = "#") -> list[str]:
    return [line for text in texts for line in comment(text, mark)]


def indented(lines: Iterable[str], by: int = 2) -> list[str]:
    return [" " * by + line if line else line for line in lines]


def call(opening: str, arguments: Iterable[str], closing: str = ")", indent: int = 2) -> list[str]:
    """On one line if it fits, else an argument to a line."""
    items = list(arguments)
    if len(line := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return [line]
    return [opening, *indented([f"{item}," for item in items[:-1]] + items[-1:], indent), closing]


class Names:
    """Hands out identifiers of ASCII letters, digits and single underscores, each only once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def new(self, text: str, suffix: str = "") -> str:
        letters = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        stem = "_".join(re.findall("[A-Za-z0-9]+", letters[:60])) + suffix
        # Stan keeps these endings for distributions.
        stem = re.sub("_(lu?p[dm]f|lc?cdf)$", r"\1", stem if stem[:1].isalpha() else "x" + stem)
        name, copy = stem, 1
        while name in self.taken:
            copy += 1
            name = f"{stem}_{copy}"
        self.taken.add(name)
        return name
