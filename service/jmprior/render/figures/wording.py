"""Ratios, probabilities and users' text as a reader sees them, in a figure or in the report."""

import math
import unicodedata
from decimal import Decimal
from functools import partial

from jmprior.core.arrays import significant
from jmprior.core.coefficients.protocol import Source
from jmprior.render.figures.plots import Estimate
from jmprior.render.figures.rounding import short

RATIO_AXIS = "Hazard ratio (log scale)"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LN10 = math.log(10)
# Outside these sizes of its log, a ratio's own digits say nothing, and it is written as exp(log).
_NEAREST, _FARTHEST = 1e-7, 1e4
# Embeddings, overrides and isolates would reorder the numbers that follow a label.
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def visible(text: str, keep: str = "") -> str:
    """Without the characters that XML forbids or that steer other text. Those in `keep` stay."""
    if text.isprintable():
        return text
    return "".join(char if char in keep else _visible(char) for char in text)


def _visible(char: str) -> str:
    if char.isspace():
        return " "
    steering = unicodedata.category(char) == "Cc" or unicodedata.bidirectional(char) in _REORDERING
    return "\ufffd" if steering or char in "\ufffe\uffff" else char


def power_of_ten(exponent: int, mantissa: str = "1") -> str:
    return ("" if mantissa == "1" else f"{mantissa}×") + "10" + str(exponent).translate(_RAISED)


def rounded(value: float, digits: int = 3) -> str:
    """A plain number, to `digits` significant digits or to a whole number."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "−∞"
    if value and not 1e-4 <= abs(value) < 1e7:
        mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
        text = power_of_ten(int(exponent), f"{float(mantissa):.{digits}g}")
    else:
        size = significant(abs(value), digits)
        text = f"{size:.{digits}g}" if size < 10**digits else f"{abs(value):,.0f}"
    return f"−{text}" if value < 0 else text


def unit_words(unit: str) -> str:
    """A rate's unit, 1/year, as "per year", so that it can follow a number."""
    return f"per {unit[2:]}" if unit.startswith("1/") else unit


def stated(value: float, *neighbors: float) -> str:
    """A number of the request's, under the rule of `rounding`."""
    return short(value, neighbors, partial(rounded, digits=12))


def amount(value: float, unit: str) -> str:
    return f"{stated(value)} {unit_words(unit)}".rstrip()


def ratio_text(log: float, spread: float = 0.0) -> str:
    """exp(log) to three digits, or to as many as tell it from 1, and from a ratio whose log is `spread` away."""
    if math.isinf(log):
        return "∞" if log > 0 else "0"
    if abs(log) < 1e-3 * spread and spread < math.inf and abs(log) < 1e-4:
        log = 0.0
    if log and not _NEAREST <= abs(log) < _FARTHEST:
        return f"exp({rounded(log)})"
    if not -4 * _LN10 <= log < 5 * _LN10:
        mantissa, exponent = f"{Decimal(10 ** (log / _LN10 % 1)):.2e}".split("e")
        return power_of_ten(math.floor(log / _LN10) + int(exponent), mantissa)
    finest = min(size for size in (spread or abs(log), 1.0) if size >= _NEAREST)
    digits = max(3, 2 - math.floor(math.log10(2 * finest)))
    digits -= digits > 3 and log < 0  # As many decimals below 1 as above it.
    ratio = significant(math.exp(log), digits)
    return f"{ratio:,.{max(digits - 1 - math.floor(math.log10(ratio)), 0)}f}"


def estimate_texts(estimate: Estimate) -> tuple[str, str, str]:
    lower, median, upper = (ratio_text(log, estimate.upper - estimate.lower) for log in estimate)
    return lower, median, upper


def interval_text(estimate: Estimate) -> str:
    """An interval that lies on a point mass has one value, and no two ends."""
    lower, _, upper = estimate_texts(estimate)
    return f"{lower} only" if lower == upper else f"{lower} to {upper}"


def estimate_text(estimate: Estimate) -> str:
    return f"{estimate_texts(estimate)[1]} ({interval_text(estimate)})"


def stated_percent(probability: float) -> str:
    """A probability of the request's, such as a coverage or a power, under the rule of `rounding`."""
    return f"{short(100 * probability, [100.0])}%"


def center_name(source: Source) -> str:
    """Such as "posterior median"."""
    return source.centers.removesuffix("s")


def interval_name(source: Source, coverage: float) -> str:
    """Such as "95% credible interval"."""
    return f"{stated_percent(coverage)} {source.interval} interval"
