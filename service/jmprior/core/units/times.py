"""Time units, for a model's time axis and for markers that are times or rates."""

from fractions import Fraction

from jmprior.core.errors import Refusal
from jmprior.core.units.text import quoted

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
