"""The grammar: `[number] words / [number] word / ...`, with one level of parentheses. Any other text is a label."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from jmprior.core.units.analytes import Assay
from jmprior.core.units.multiples import Ambiguous, Unreadable, split_multiple
from jmprior.core.units.table import BY_SPELLING, COUNT_WORDS, IDIOMS, QUALIFIERS, Kind
from jmprior.core.units.text import plain
from jmprior.core.units.words import folded_label, unit_of


@dataclass(frozen=True)
class Measure:
    """Kinds never cancel: in mg/g the two masses are of different things, and it is not a percentage."""

    size: Fraction
    above: tuple[Kind, ...]
    below: tuple[Kind, ...]
    zero: Fraction = Fraction(0)
    qualifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Label:
    """One unknown word makes the whole text a label: log10 copies/mL is not a thousandth of log10 copies/L."""

    size: Fraction
    text: str
    ambiguity: str | None


_MEANINGS = {spelling.lower(): symbol for symbol, (_, spellings) in IDIOMS.items() for spelling in spellings}
_IDIOM = re.compile(rf"(?<![a-z])(?:{'|'.join(map(re.escape, _MEANINGS))})(?![a-z\d.^])", re.IGNORECASE | re.ASCII)
# Spellings that can be read only by what stands around them: each pattern, and what replaces it.
_IN_CONTEXT = [
    (re.compile(pattern, re.IGNORECASE | re.ASCII), meaning)
    for pattern, meaning in (
        (r"(?<=[/ *(])1[.,]73 ?m\^?2", "1.73m2"),
        (r"(?<=[ *.])1[.,]73 ?m\^?-2", "1.73m2^-1"),
        (r"(?<=min/)1[.,]73$", "1.73m2"),
        (r"(?<![a-z])m(?=/(?:ul|mcl|mm\^?3)$)", "million"),
        (r"^cells ?[x*] ?(10[\^*e]\d+)/", r"\1/"),
        (r"^1$", "fraction"),
        (r"(?<![a-z])(?:° ?|(?-i:o(?=[CF]))|deg(?:rees?)? )(?=[cfk](?![a-z\d]))", "deg"),
        (r"(?:° ?|deg(?:rees?)? )(?=celsius|centigrade|fahrenheit|kelvin)", ""),
        (r"^([\d.]+ )?(?=[cfk]$)", r"\1deg"),
        (r"(?<![a-z])dyn(?:es?)?[ *.-]s(?:ec)?(?:/cm\^?5|[ *.]cm\^?-5)", "dPa*s/mL"),
        (r"(?-i:(?<![A-Za-z])MM(?=/HR?$))", "mm"),
        (r"(?-i:(?<![A-Za-z])M(?=/S(?:EC)?$))", "m"),
    )
]
_G_PER_LITER = re.compile(r"(?<![A-Za-z])[gG](?=/[lL](?:/|$))")
_WORD = re.compile(
    r"(?:(1\.73m2|[cm]mh2o|[a-z]+|%|‰)(?:\^?(-?[123]))?|(\([^()]+\)))(?:$| ?[*.] ?(?=.)| x | )",
    re.IGNORECASE | re.ASCII,
)
_QUALIFIERS = {
    name: re.compile(rf"[ (-]*(?:(?<![a-z])|(?<=g)|(?<=mol)){pattern}(?![a-z\d])\)?", re.IGNORECASE | re.ASCII)
    for name, pattern in QUALIFIERS.items()
}
_SLASH_OUTSIDE_PARENTHESES = re.compile(r"/(?![^()]*\))")
_SUBSTANCE = {Kind.MASS, Kind.AMOUNT, Kind.EQUIVALENTS, Kind.ACTIVITY, Kind.ARBITRARY, Kind.INTERNATIONAL}
_QUANTITY = _SUBSTANCE | {Kind.OSMOLES, Kind.CELLS, Kind.COPIES, Kind.COLONIES, Kind.VOLUME, Kind.ENERGY}


@lru_cache(maxsize=2048)
def read(text: str, assay: Assay | None) -> Measure | Label:
    text = _IDIOM.sub(lambda match: _MEANINGS[match[0].lower()], plain(text))
    for pattern, meaning in _IN_CONTEXT:
        text = pattern.sub(meaning, text)
    bare, qualifiers = text, frozenset(name for name, pattern in _QUALIFIERS.items() if pattern.search(text))
    for name in sorted(qualifiers - BY_SPELLING.keys()):  # Beats and breaths are units too, so they stay.
        bare = _QUALIFIERS[name].sub("", bare)
    try:
        measure = _measure(_G_PER_LITER.sub(lambda match: _grams_or_giga(match[0], assay), bare.strip()), assay)
        return replace(measure, qualifiers=qualifiers)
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
    with suppress(Unreadable, Ambiguous):
        size, rest = split_multiple(text)
        # A number is a multiple only if a space and a word follow it. In 6MWD, 0-10 and 1/titer it is part of the name.
        if text.removesuffix(rest).endswith(" ") and (rest[:1].isalpha() or rest.startswith("%")):
            return Label(size, folded_label(rest), ambiguity)
    return Label(Fraction(1), folded_label(text), ambiguity)


def _measure(text: str, assay: Assay | None) -> Measure:
    top, *bottoms = _SLASH_OUTSIDE_PARENTHESES.split(text)
    size, top = split_multiple(top)
    first, _, others = top.partition(" ")
    if first.lower() in COUNT_WORDS and others.lower() in ("", "cells", "copies"):
        size, top = size * COUNT_WORDS[first.lower()], others
    product = _product(top, assay)
    divisors = [_divisor(bottom, assay) for bottom in bottoms]
    size, above, below = size * product.size, product.above, product.below
    for divisor in _grouped(product, divisors):
        size, above, below = size / divisor.size, above + divisor.below, below + divisor.above
    if not above:
        above = (_counted(below),)
    if above == below == (Kind.VOLUME,):  # Hematocrit in L/L.
        above, below = (Kind.FRACTION,), ()
    # Degree-hours depend on where the scale has its zero, so no factor converts them.
    if Kind.TEMPERATURE in above and len(above) > 1:
        raise Unreadable
    return Measure(size, tuple(sorted(above)), tuple(sorted(below)), Fraction(0) if below else product.zero)


def _grouped(top: Measure, divisors: list[Measure]) -> list[Measure]:
    """a/b/c usually means (a/b)/c. But where b/c is a unit in its own right, people also write it for a/(b/c)."""
    kinds = [divisor.above[0] if len(divisor.above) == 1 and not divisor.below else None for divisor in divisors]
    if Kind.PRESSURE in top.above and kinds == [Kind.VOLUME, Kind.TIME] and divisors[1].size <= Fraction(1, 1440):
        # A resistance, as CDISC writes it: pressure over a flow per second or per minute.
        return [Measure(divisors[0].size / divisors[1].size, (Kind.VOLUME,), (Kind.TIME,))]
    for index, (b, c) in enumerate(pairwise(kinds)):
        concentration_or_dose = b in _SUBSTANCE and c in (Kind.VOLUME, Kind.MASS, Kind.AREA)
        rate = b in _QUANTITY | {Kind.LENGTH, Kind.EVENTS} and c is Kind.TIME
        # The common mg/kg/day and nmol/L/h are always read from left to right.
        turnover = index == 0 and b in _QUANTITY and not _QUANTITY.isdisjoint(top.above)
        pressure_per_volume = Kind.PRESSURE in top.above and Kind.VOLUME in (b, c)
        if top.above and (concentration_or_dose or (rate and not turnover) or pressure_per_volume):
            raise Ambiguous("a/b/c here may mean a/(b/c) or a/(b*c). Send it with parentheses.")
    return divisors


def _counted(below: tuple[Kind, ...]) -> Kind:
    """What a missing numerator counts: cells in /uL, events in /min. "per mg/dL" is a coefficient's unit."""
    if below == (Kind.VOLUME,):
        return Kind.CELLS
    if below == (Kind.TIME,):
        return Kind.EVENTS
    raise Unreadable


def _divisor(text: str, assay: Assay | None) -> Measure:
    multiple, words = split_multiple(text)
    product = _product(words, assay)
    # Without parentheses, mg/kg*d may multiply or divide by the day.
    if not product.above or (len(product.above + product.below) > 1 and not re.fullmatch(r"\([^()]+\)|\w+", words)):
        raise Unreadable
    return replace(product, size=multiple * product.size)


def _product(text: str, assay: Assay | None) -> Measure:
    size, zero = Fraction(1), Fraction(0)
    above: tuple[Kind, ...] = ()
    below: tuple[Kind, ...] = ()
    while text:
        match = _WORD.match(text)
        # Parentheses after a word hold a remark or a second unit, as in "kg (lb)", and not a factor.
        if match is None or (match[3] and (above or below)):
            raise Unreadable
        text = text[match.end() :]
        factor = _measure(match[3][1:-1], assay) if match[3] else _power(match[1], match[2], assay)
        size, above, below, zero = size * factor.size, above + factor.above, below + factor.below, factor.zero
    return Measure(size, above, below, zero)


def _power(word: str, exponent: str | None, assay: Assay | None) -> Measure:
    power = int(exponent or 1)
    unit = unit_of(word, assay, has_power=abs(power) > 1)
    kind, size = unit.kind, unit.size
    if abs(power) > 1 and kind is Kind.LENGTH:
        kind, size = (Kind.AREA, size**2) if abs(power) == 2 else (Kind.VOLUME, 1000 * size**3)
    elif exponent and power != -1:
        raise Unreadable
    above, below = ((Kind.AMOUNT,), (Kind.VOLUME,)) if kind is Kind.MOLARITY else ((kind,), ())
    return Measure(size, above, below, unit.zero) if power > 0 else Measure(1 / size, below, above)
