"""Time units, for a model's time axis and for markers that are times or rates."""

import re
from fractions import Fraction

from jmprior.core.errors import Refusal
from jmprior.core.units.text import MAX_LENGTH, quoted

# Name: days, then abbreviations with the symbol first.
TIME_UNITS: dict[str, tuple[Fraction, tuple[str, ...]]] = {
    "second": (Fraction(1, 86400), ("s", "sec", "secs")),
    "minute": (Fraction(1, 1440), ("min", "mins")),
    "hour": (Fraction(1, 24), ("h", "hr", "hrs")),
    "day": (Fraction(1), ("d", "dy")),
    "week": (Fraction(7), ("wk", "wks", "w")),
    "month": (Fraction("365.25") / 12, ("mo", "mos", "mon", "mth", "mths")),
    "year": (Fraction("365.25"), ("yr", "yrs", "y")),
}
DAYS_PER: dict[str, float] = {name: float(days) for name, (days, _) in TIME_UNITS.items()}

_NAMES = {spelling: name for name, (_, short) in TIME_UNITS.items() for spelling in (name, name + "s", *short)}


def time_unit_named(text: str) -> str:
    """The key of `DAYS_PER` that `text` spells."""
    key = text.strip().lower().removesuffix(".").removesuffix("(s)")
    if key in _NAMES:
        return _NAMES[key]
    if key == "m":
        raise Refusal("ambiguous_unit", f"{quoted(text)} may be minutes or months. Send 'minute' or 'month'.")
    raise Refusal("invalid_request", f"{quoted(text)} is not a time unit. Send one of: {', '.join(DAYS_PER)}.")


# A capital W is the watt.
_TIME = rf"(?P<time>(?!(?-i:W)(?![a-z]))(?:{'|'.join(_NAMES)}))(?:\(s\)|\.)?"
_PER = r"(?: ?[/∕⁄] ?| per )"
_TIMES = r"(?: ?[*×·⋅.–-] ?| x | )"
_MINUS = r"(?:\^|\*\*)?[-−–⁻]"
_MARKER = "(?P<marker>.+?)"
_TIME_PARTS = {
    -1: (rf"{_MARKER}{_PER}{_TIME}", rf"{_MARKER}{_TIMES}{_TIME}{_MINUS}[1¹]"),
    -2: (
        rf"{_MARKER}{_PER}{_TIME}(?:(?:\^|\*\*)?2|²| squared|{_PER}(?P=time))",
        rf"{_MARKER}{_TIMES}{_TIME}{_MINUS}[2²]",
    ),
    1: (
        rf"{_MARKER}{_TIMES}{_TIME}",
        rf"{_TIME}{_TIMES}(?![\d/]|per ){_MARKER}",
        rf"(?P<marker>[^/]+?){_TIMES}{_TIME}(?P<divisors>{_PER}.+)",
    ),
}
# A number of time units, as in mg/24 h, is not one of them.
_DURATION = re.compile(rf"(?:^|[ /*×])[\d.]+[ -]{_TIME}$", re.IGNORECASE)


def split_time(unit: str, time_power: int) -> tuple[str, str] | None:
    """The marker's unit and the key of `DAYS_PER` in the unit of a slope (-1), an acceleration (-2) or an area (1).

    None if the text has no such time part. The marker's unit keeps its spelling, and may not be a known unit.
    """
    text = " ".join(unit.split())
    if len(text) > MAX_LENGTH or _DURATION.search(text):
        return None
    for pattern in _TIME_PARTS.get(time_power, ()):
        match = re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII)
        if match and not re.search(rf"{_PER}$", match["marker"] + " ", re.IGNORECASE):
            marker = re.sub(r"^\(([^()]+)\)$", r"\1", match["marker"]) + (match.groupdict().get("divisors") or "")
            return marker, _NAMES[match["time"].lower()]
    return None
