"""The grammar: `[number] words / [number] word / ...`. Whatever it does not cover whole is a label."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from jmprior.core.units.analytes import Assay
from jmprior.core.units.multiples import Ambiguous, Unreadable, split_multiple
from jmprior.core.units.table import COUNT_WORDS, IDIOMS, Kind
from jmprior.core.units.text import plain
from jmprior.core.units.words import folded_label, unit_of


@dataclass(frozen=True)
class Measure:
    """Kinds never cancel: in mg/g the two masses are of different things, and it is not a percentage."""

    size: Fraction
    above: tuple[Kind, ...]
    below: tuple[Kind, ...]


@dataclass(frozen=True)
class Label:
    """One unknown word makes the whole text a label: log10 copies/mL is not a thousandth of log10 copies/L."""

    size: Fraction
    text: str
    ambiguity: str | None


_MEANINGS = {spelling.lower(): symbol for symbol, (_, spellings) in IDIOMS.items() for spelling in spellings}
_IDIOM = re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, _MEANINGS))})(?![a-z\d.^])", re.IGNORECASE | re.ASCII)
# Each is a pattern and its meaning, where the words around an unclear one leave a single reading.
_IN_CONTEXT = [
    (re.compile(pattern, re.IGNORECASE | re.ASCII), meaning)
    for pattern, meaning in (
        (r"(?<=[/ *(])1[.,]73 ?m\^?2", "1.73m2"),
        (r"(?<=[ *.])1[.,]73 ?m\^?-2", "1.73m2^-1"),
        (r"(?<=min/)1[.,]73$", "1.73m2"),
        (r"(?<![a-z])m(?=/(?:ul|mcl|mm\^?3)$)", "million"),
        (r"^cells ?[x*] ?(10[\^*e]\d+)/", r"\1/"),
        (r"^1$", "fraction"),
        (r"(?-i:(?<![A-Za-z])MM(?=/HR?$))", "mm"),
        (r"(?-i:(?<![A-Za-z])M(?=/S(?:EC)?$))", "m"),
    )
]
_G_PER_LITER = re.compile(r"(?<![A-Za-z])[gG](?=/[lL](?:/|$))")
_WORD = re.compile(
    r"(1\.73m2|cmh2o|[a-z]+|%|‰)(?:\^?(-?[123]))?(?:$| ?[*.] ?(?=.)| x | )",
    re.IGNORECASE | re.ASCII,
)


@lru_cache(maxsize=2048)
def read(text: str, assay: Assay | None) -> Measure | Label:
    text = _IDIOM.sub(lambda match: _MEANINGS[match[0].lower()], plain(text))
    for pattern, meaning in _IN_CONTEXT:
        text = pattern.sub(meaning, text)
    try:
        return _measure(_G_PER_LITER.sub(lambda match: _grams_or_giga(match[0], assay), text), assay)
    except Unreadable:
        return _label(text, None)
    except Ambiguous as doubt:
        return _label(text, str(doubt))


def _grams_or_giga(letter: str, assay: Assay | None) -> str:
    if assay is Assay.COUNT:
        return "giga"
    if letter == "g" or assay is Assay.CHEMICAL:
        return "g"
    raise Ambiguous("G/L may be grams or 10^9 cells per liter. Send g/L or 10^9/L, or name the analyte.")


def _label(text: str, ambiguity: str | None) -> Label:
    try:
        size, rest = split_multiple(text)
    except (Unreadable, Ambiguous):
        return Label(Fraction(1), folded_label(text), ambiguity)
    # The number must stand apart: it is no multiple in 6MWD, 0-10 or 1/titer.
    stands_apart = text.removesuffix(rest).endswith(" ") and (rest[:1].isalpha() or rest.startswith("%"))
    return (
        Label(size, folded_label(rest), ambiguity)
        if stands_apart
        else Label(Fraction(1), folded_label(text), ambiguity)
    )


def _measure(text: str, assay: Assay | None) -> Measure:
    top, *bottoms = text.split("/")
    size, top = split_multiple(top)
    first, _, others = top.partition(" ")
    if first.lower() in COUNT_WORDS and others.lower() in ("", "cells", "copies"):
        size, top = size * COUNT_WORDS[first.lower()], others
    product = _product(top, assay)
    size, above, below = size * product.size, product.above, product.below
    for bottom in bottoms:
        divisor = _divisor(bottom, assay)
        size, below = size / divisor.size, below + divisor.above
    if not above:
        above = (_counted(below),)
    if above == below == (Kind.VOLUME,):  # Hematocrit in L/L.
        above, below = (Kind.FRACTION,), ()
    return Measure(size, tuple(sorted(above)), tuple(sorted(below)))


def _counted(below: tuple[Kind, ...]) -> Kind:
    """What a missing numerator counts. Others stay labels, as "per mg/dL" describes a coefficient, not a marker."""
    if below == (Kind.VOLUME,):
        return Kind.CELLS
    if below == (Kind.TIME,):
        return Kind.EVENTS
    raise Unreadable


def _divisor(text: str, assay: Assay | None) -> Measure:
    enclosed = text.startswith("(") and text.endswith(")")
    multiple, words = split_multiple(text[1:-1] if enclosed else text)
    product = _product(words, assay)
    # Without parentheses, mg/kg*d may multiply or divide by the day.
    if product.below or not product.above or (len(product.above) > 1 and not enclosed):
        raise Unreadable
    return Measure(multiple * product.size, product.above, ())


def _product(text: str, assay: Assay | None) -> Measure:
    size = Fraction(1)
    above: list[Kind] = []
    below: list[Kind] = []
    while text:
        match = _WORD.match(text)
        if match is None:
            raise Unreadable
        text = text[match.end() :]
        power = int(match[2] or 1)
        unit = unit_of(match[1], assay, has_power=abs(power) > 1)
        kind, unit_size = unit.kind, unit.size
        if abs(power) > 1 and kind is Kind.LENGTH:
            kind, unit_size = (Kind.AREA, unit_size**2) if abs(power) == 2 else (Kind.VOLUME, 1000 * unit_size**3)
        elif match[2] and power != -1:
            raise Unreadable
        if kind is Kind.MOLARITY:
            (below if power > 0 else above).append(Kind.VOLUME)
            kind = Kind.AMOUNT
        (above if power > 0 else below).append(kind)
        size = size * unit_size if power > 0 else size / unit_size
    return Measure(size, tuple(above), tuple(below))
