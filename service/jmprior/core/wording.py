"""Numbers and lists as they appear in formulas and messages."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from heapq import nlargest
from itertools import pairwise


def number(value: float) -> str:
    """Enough digits to show what was understood, without the noise of binary fractions."""
    return f"{value:.12g}"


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
