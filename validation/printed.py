"""Numbers as figures and reports print them. Each stands for the interval that rounds to it."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal

from validation.checks import Check, holds
from validation.oracle.contrasts import Summand, distribution_of
from validation.oracle.precision import Exact, mp

RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_DECIMAL = r"[-−]?\d(?:[\d,]*\d)?(?:\.\d+)?(?:×10[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+)?"
# Patterns that capture a number, or a percentage.
NUMBER = rf"(exp\({_DECIMAL}\)|{_DECIMAL})"
PERCENT = r"([<>]?[\d.]+%)"


def texts(markup: str, tag: str) -> list[str]:
    """The plain text of each element with this tag."""
    elements = re.findall(rf"(?s)<{tag}\b[^>]*>(.*?)</{tag}>", markup)
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", " ", element)).split()) for element in elements]


def span(text: str, digits: int = 3) -> tuple[Exact, Exact]:
    """What rounds to the text. It has at least `digits` significant digits, and a percentage has one decimal."""
    if text.endswith("%"):
        share, half = mp.mpf(text.strip("<>%")) / 100, mp.mpf("0.0005")
        return {"<": (mp.zero, share), ">": (share, mp.one)}.get(text[0], (share - half, share + half))
    mantissa, _, power = text.translate(RAISED).replace(",", "").partition("×10")
    value = Decimal(mantissa)
    last = value.adjusted() + 1 - digits
    half = mp.mpf(10) ** (min(last, -len(mantissa.partition(".")[2])) if "." in mantissa else last) / 2
    return (mp.mpf(mantissa) - half) * mp.mpf(10) ** int(power or 0), (mp.mpf(mantissa) + half) * mp.mpf(10) ** int(
        power or 0
    )


def shows(figure: str, text: str, value: Exact, digits: int = 3) -> Check:
    low, high = span(text, digits)
    slack = 1e-9 * abs(value)
    return holds(
        "printed", figure, low - slack <= value <= high + slack, f"got {text}, not {mp.nstr(mp.mpf(value), 6)}"
    )


def shows_interval(figure: str, printed: tuple[str, ...], summands: list[Summand], level: float) -> Iterator[Check]:
    """`printed` holds the median, the lower end and the upper end of a hazard ratio."""
    distribution = distribution_of(summands)
    for name, text, p in zip(
        ("median", "lower", "upper"), printed, (0.5, (1 - level) / 2, (1 + level) / 2), strict=True
    ):
        logs = span(text[4:-1]) if text.startswith("exp") else map(mp.log, span(text))
        below, above = distribution.tail(list(logs), False)
        true = below.value - 1e-9 <= p <= above.value + 1e-9
        yield holds("printed", f"{figure} {name}", true, f"got {text}, with {float(below.value):.4g} below it")


def shows_share(figure: str, text: str, summands: list[Summand], ratio: float, upper: bool = True) -> Check:
    return shows(figure, text, distribution_of(summands).tail([mp.log(ratio)], upper)[0].value)
