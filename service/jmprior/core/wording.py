"""Numbers and lists as they appear in formulas and messages."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from heapq import nlargest
from itertools import pairwise


def number(value: float) -> str:
    """Enough digits to show what was understood, without the noise of binary fractions."""
    return f"{value:.12g}"


def percent(probability: float, certain: bool = True) -> str:
    """Never rounded to certainty. Pass `certain=False` where a 0 or a 1 can only have come from rounding."""
    if certain and probability in (0, 1):
        return f"{probability:.0%}"
    if not 0.001 <= probability <= 0.999:
        return "<0.1%" if probability < 0.5 else ">99.9%"
    return f"{100 * probability:.1f}".removesuffix(".0") + "%"


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(text: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names, wanted = {name.casefold(): name for name in known}, text[:100].casefold()
    # difflib is slow, so it sees only the names that share the most letter pairs with the text.
    pairs = set(pairwise(wanted))
    likely = nlargest(20, names, key=lambda name: len(pairs.intersection(pairwise(name))) / (len(name) + len(wanted)))
    nearest = get_close_matches(wanted, likely, n=1)
    return f"Did you mean {names[nearest[0]]!r}?" if nearest else f"Use one of: {listed(names.values(), 20)}."


def ratio_text(log_ratio: float, digits: int = 4) -> str:
    """A ratio from its log, even one beyond a double."""
    return f"{math.exp(log_ratio):.{digits}g}" if abs(log_ratio) < 700 else f"exp({log_ratio:.{digits}g})"


def interval_of_ratios(log_lower: float, log_upper: float) -> str:
    """To four digits, or up to nine where it takes those to tell the ends apart."""
    width = log_upper - log_lower
    digits = min(1 - math.floor(math.log10(width)), 9) if 0 < width < 0.001 else 4
    lower, upper = ratio_text(log_lower, digits), ratio_text(log_upper, digits)
    return f"{lower} only" if lower == upper else f"{lower} to {upper}"
