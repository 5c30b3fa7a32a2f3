"""The number in front of a unit: `10`, `2.5`, `1e3`, `x10^9`, `10*9`, `10E9`, `5 x 10^9`."""

import re
from fractions import Fraction


class Unreadable(Exception):
    """The text is outside the grammar, so it is a label."""


class Ambiguous(Exception):
    """The text has two plausible readings. The argument says which, and what to send."""


# The patterns limit the number of digits, so that exact arithmetic on the result stays fast.
_DECIMAL = r"(?:\d{1,18}(?:[.,]\d{1,24})?|\.\d{1,24})"
_NUMBER = re.compile(
    rf"""(?:[x*]\ ?)?
    (?: (?:(?P<times>{_DECIMAL})(?:\ ?[x*]\ ?|\ ))? 10\ ?(?P<sign>[\^*]|(?<!\ )e)\ ?(?P<power>[+-]?\d\d?)
      | (?P<decimal>{_DECIMAL})(?:e(?P<exponent>[+-]?\d\d?))? )
    (?![\d^,]|\.\d) (?:\ ?[*.]\ ?|\ x\ |\ )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_LOST_SUPERSCRIPTS = {"103", "106", "109", "1012"}


def split_multiple(text: str) -> tuple[Fraction, str]:
    """The leading number (1 if there is none) and the rest of the text."""
    match = _NUMBER.match(text)
    if match is None:
        return Fraction(1), text
    rest = text[match.end() :]
    digits = match["times"] or match["decimal"] or "1"
    of_cells = not rest or rest.lower().startswith(("/", "cell", "cop"))
    if "," in digits or re.fullmatch(r"[1-9]\d{0,2}\.000", digits):
        raise Ambiguous(f"{digits} may hold a decimal or a thousands separator. Write it as in 1000 or 1.5.")
    if of_cells and digits in _LOST_SUPERSCRIPTS:
        raise Ambiguous(f"{digits} may be a power of ten that lost its superscript. Write 10^{digits[2:]} if it is.")
    if not of_cells and match["sign"] not in (None, "^"):
        raise Ambiguous(f"10{match['sign']}{match['power']} is a power of ten only in a count. Write the number out.")
    multiple = Fraction(digits) * Fraction(10) ** int(match["power"] or match["exponent"] or 0)
    if multiple == 0:
        raise Unreadable
    return multiple, rest
