"""The one rule for a number that a request stated, or that was solved from one.

With up to six significant digits it was typed or already rounded, and is shown as it is. A longer one is rounded to
three, or to as many more as tell it from the numbers beside it.
"""

import math
import re
from collections.abc import Callable, Sequence

from jmprior.core.arrays import significant
from jmprior.core.wording import number

_STATED_DIGITS, _SHOWN_DIGITS, _ALL_DIGITS = 6, 3, 12
# As `core.wording.number` writes one, unless it is part of a name or of an identifier.
_WRITTEN = re.compile(r"(?<![\w.])(?:\d+\.\d+(?:e[-+]\d+)?|\d+)(?!\w|\.\d)")
_PLAIN = re.compile(r"[-−]?[\d,.]+")


def is_short(value: float) -> bool:
    """The noise of binary fractions, as in 0.1 + 0.2, does not make a number long, and a whole number never is."""
    value = significant(value, _ALL_DIGITS)
    return significant(value, _STATED_DIGITS) == value or (value.is_integer() and abs(value) < 1e7)


def short(value: float, neighbors: Sequence[float] = (), write: Callable[[float], str] = number) -> str:
    """If it is rounded, it moves by at most a twentieth of its distance from any neighbor."""
    if is_short(value):
        return write(significant(value, _ALL_DIGITS))
    # The same number, written elsewhere with ten digits, is no neighbor.
    gap = min((abs(value - other) for other in neighbors if not math.isclose(other, value)), default=math.inf)
    digits = max(_SHOWN_DIGITS, len(f"{abs(value):.0f}") * (abs(value) < 1e7))
    while digits < _ALL_DIGITS and abs(significant(value, digits) - value) > gap / 20:
        digits += 1
    text = write(significant(value, digits))
    if not _PLAIN.fullmatch(text):
        return text
    # 1.0986 is 1.10, since 1.1 would read as exact.
    zeros = digits - len(re.sub(r"\D", "", text).lstrip("0"))
    return text + "." * (zeros > 0 and "." not in text) + "0" * zeros


def shortened(text: str) -> str:
    """For the core's own formulas, labels and messages, which have twelve digits."""
    neighbors = list(map(float, _WRITTEN.findall(text)))

    def replaced(match: re.Match[str]) -> str:
        value = float(match[0])
        return match[0] if "." not in match[0] or is_short(value) else short(value, neighbors)

    return _WRITTEN.sub(replaced, text)
