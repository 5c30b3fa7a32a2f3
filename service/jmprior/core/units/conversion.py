"""From one unit to another, across kinds where the analyte allows it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from jmprior.core.errors import Refusal
from jmprior.core.units.analytes import Assay, Substance, nearest_analyte
from jmprior.core.units.reading import Label, Measure, read
from jmprior.core.units.table import Kind
from jmprior.core.units.text import MAX_LENGTH, quoted


@dataclass(frozen=True)
class Conversion:
    """Level in the target = factor × level in the source + offset. A difference takes only the factor."""

    factor: float
    offset: float = 0.0


class _Incompatible(Exception):
    """The argument is the reason, and what to send."""


_IDENTITY = Conversion(1.0)
_LARGEST_FACTOR = 10**60
_CHEMICAL_KINDS = {Kind.MASS, Kind.AMOUNT, Kind.EQUIVALENTS}
_FRACTION = ((Kind.FRACTION,), ())
_MOLE_RATIO = ((Kind.AMOUNT,), (Kind.AMOUNT,))
# NGSP % = 0.09148 × IFCC mmol/mol + 2.152, here with both sides as plain fractions.
_HBA1C_SLOPE = Fraction("0.9148")
_HBA1C_INTERCEPT = Fraction("0.02152")


def convert(source: str, target: str, substance: Substance) -> Conversion:
    if source == target:
        return _IDENTITY
    if max(len(source), len(target)) > MAX_LENGTH:
        raise Refusal("incompatible_units", f"A unit of over {MAX_LENGTH} characters is not converted. Shorten it.")
    return _convert(source, target, substance)


@lru_cache(maxsize=2048)
def _convert(source: str, target: str, substance: Substance) -> Conversion:
    old, new = read(source, substance.assay), read(target, substance.assay)
    failure = f"Cannot convert {quoted(source)} to {quoted(target)}"
    try:
        if isinstance(old, Measure) and isinstance(new, Measure):
            factor, offset = _between_measures(old, new, substance)
        elif isinstance(old, Label) and isinstance(new, Label) and _same_label(old, new):
            factor, offset = old.size / new.size, Fraction(0)
        elif ambiguity := _ambiguity(old, new):
            raise Refusal("ambiguous_unit", f"{failure}: {ambiguity}{_spelling_hint(substance)}")
        else:
            unknown = quoted(source if isinstance(old, Label) else target)
            raise _Incompatible(f"{unknown} is not a known unit, so it equals only itself. Send one unit for both.")
        if max(factor, 1 / factor, abs(offset)) > _LARGEST_FACTOR:
            raise _Incompatible("they differ by more than 60 powers of ten. Check the multiples and molar_mass.")
    except _Incompatible as reason:
        raise Refusal("incompatible_units", f"{failure}: {reason}{_spelling_hint(substance)}") from None
    return Conversion(float(factor), float(offset))


def _same_label(old: Label, new: Label) -> bool:
    # Before a phrase, two numbers may be names and not multiples: "5 point scale" and "10 point scale".
    return old.text == new.text and (" " not in old.text or old.size == new.size or 1 in (old.size, new.size))


def _ambiguity(old: Measure | Label, new: Measure | Label) -> str | None:
    labels = [reading for reading in (old, new) if isinstance(reading, Label)]
    for label in labels:
        if label.ambiguity:
            return label.ambiguity
    if len({label.text for label in labels}) == 2 and labels[0].text.lower() == labels[1].text.lower():
        return "they differ in letter case, which may change a prefix. Spell both alike."
    return None


def _between_measures(old: Measure, new: Measure, substance: Substance) -> tuple[Fraction, Fraction]:
    ratio = old.size / new.size
    kinds = (old.above, old.below), (new.above, new.below)
    if kinds[0] == kinds[1]:
        return ratio, Fraction(0)
    if set(kinds) == {_FRACTION, _MOLE_RATIO}:
        if substance.assay is not Assay.HBA1C:
            raise _Incompatible("only HbA1c converts between these. If this is HbA1c, send analyte 'HbA1c'.")
        if kinds[0] == _MOLE_RATIO:
            return ratio * _HBA1C_SLOPE, _HBA1C_INTERCEPT / new.size
        return ratio / _HBA1C_SLOPE, -_HBA1C_INTERCEPT / _HBA1C_SLOPE / new.size
    # Only the numerator is the analyte: the mmol of mg/mmol is usually creatinine.
    if old.below == new.below and len(old.above) == len(new.above) == 1:
        pair = {old.above[0], new.above[0]}
        if pair <= _CHEMICAL_KINDS:
            return ratio * _moles_per(old.above[0], substance) / _moles_per(new.above[0], substance), Fraction(0)
        if pair == {Kind.ACTIVITY, Kind.INTERNATIONAL}:
            if substance.assay not in (Assay.ENZYME, Assay.HORMONE):
                raise _Incompatible("U and IU agree only for some analytes. Name the analyte, or send one of them.")
            return ratio, Fraction(0)
    raise _Incompatible(f"one is {_described(old)} and the other {_described(new)}. Send units of the same kind.")


def _moles_per(kind: Kind, substance: Substance) -> Fraction:
    if kind is Kind.MASS:
        if substance.molar_mass is None:
            wanted = f"molar_mass for {substance.analyte}" if substance.analyte else "a known analyte, or molar_mass"
            raise _Incompatible(f"that needs a molar mass. Send {wanted} in g/mol.")
        return 1 / Fraction(str(substance.molar_mass))
    if kind is Kind.EQUIVALENTS:
        if substance.valence is None:
            raise _Incompatible("equivalents need a valence. Send an analyte that has one, such as sodium, or moles.")
        return Fraction(1, substance.valence)
    return Fraction(1)


def _described(measure: Measure) -> str:
    return " per ".join((" × ".join(measure.above), *measure.below))


def _spelling_hint(substance: Substance) -> str:
    name = substance.unknown_name
    return "" if name is None else f" Analyte {quoted(name)} is not known; the nearest is {nearest_analyte(name)!r}."
