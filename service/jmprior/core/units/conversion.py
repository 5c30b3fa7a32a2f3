"""From one unit to another, across kinds where the analyte allows it."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from jmprior.core.errors import Refusal
from jmprior.core.units.analytes import CREATININE, HEMOGLOBIN_MONOMER, Assay, Substance, nearest_analyte
from jmprior.core.units.reading import Label, Measure, read
from jmprior.core.units.table import Kind
from jmprior.core.units.text import MAX_LENGTH, quoted


@dataclass(frozen=True)
class Conversion:
    """Level in the target = factor × level in the source + offset. A difference takes only the factor."""

    factor: float
    offset: float = 0.0


class _Incompatible(Exception):
    """The units do not convert. The argument says why, and what to send instead."""


_IDENTITY = Conversion(1.0)
_LARGEST_FACTOR = 10**60
_CHEMICAL_KINDS = {Kind.MASS, Kind.AMOUNT, Kind.EQUIVALENTS}
_ASSAYED_KINDS = {Kind.ACTIVITY, Kind.ARBITRARY, Kind.INTERNATIONAL}
# A unit is 34.7 micrograms of pure human insulin. Some laboratories use an older factor, 6.945 nmol.
_MOLES_PER_INSULIN_UNIT = Fraction("6e-9")
# Leaving one of these out changes nothing. Leaving out any other hides what the number measures.
_OPTIONAL_QUALIFIERS = {"RNA", "DNA", "beats", "breaths"}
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
    # "5 point scale" is not half of "10 point scale", so a label of several words takes a multiple on one side only.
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
    qualifiers = _shared_qualifiers(old, new, substance)
    ratio = old.size / new.size
    kinds = (old.above, old.below), (new.above, new.below)
    if kinds[0] == kinds[1]:
        return ratio, (old.zero - new.zero) / new.size
    if set(kinds) == {_FRACTION, _MOLE_RATIO}:
        if substance.assay is not Assay.HBA1C:
            raise _Incompatible("only HbA1c converts between these. If this is HbA1c, send analyte 'HbA1c'.")
        if kinds[0] == _MOLE_RATIO:
            return ratio * _HBA1C_SLOPE, _HBA1C_INTERCEPT / new.size
        return ratio / _HBA1C_SLOPE, -_HBA1C_INTERCEPT / _HBA1C_SLOPE / new.size
    # Only the numerator is the analyte. A denominator changes kind only where it is known to be creatinine.
    same_below = old.below == new.below
    if "creatinine" in qualifiers and {old.below, new.below} == {(Kind.MASS,), (Kind.AMOUNT,)}:
        same_below, ratio = True, ratio * Fraction(str(CREATININE)) ** (1 if old.below == (Kind.MASS,) else -1)
    if same_below and len(old.above) == len(new.above) == 1:
        factor = _between_kinds(old.above[0], new.above[0], substance)
        if factor is not None:
            return ratio * factor, Fraction(0)
    raise _Incompatible(f"one is {_described(old)} and the other {_described(new)}. Send units of the same kind.")


def _shared_qualifiers(old: Measure, new: Measure, substance: Substance) -> frozenset[str]:
    implied = {"creatinine"} if substance.assay is Assay.PER_CREATININE else set()
    if substance.molar_mass == HEMOGLOBIN_MONOMER:  # Each monomer holds one atom of iron.
        implied.add("Fe")
    first, second = old.qualifiers | implied, new.qualifiers | implied
    if first - second and second - first:
        names = " and ".join(sorted(first ^ second))
        raise _Incompatible(f"{names} measure different things, and no exact factor links them. Send one for both.")
    if unmatched := (first ^ second) - _OPTIONAL_QUALIFIERS:
        raise _Incompatible(f"only one of them says {min(unmatched)}. If it holds for both, write it in both.")
    return first


def _between_kinds(old: Kind, new: Kind, substance: Substance) -> Fraction | None:
    pair = {old, new}
    if old is new:
        return Fraction(1)
    if pair <= _ASSAYED_KINDS:
        if substance.assay is Assay.ENZYME or (substance.assay is Assay.HORMONE and Kind.ACTIVITY not in pair):
            return Fraction(1)
        if Kind.ACTIVITY in pair:
            raise _Incompatible("U and IU convert to katals only for an enzyme. If this is one, send analyte 'enzyme'.")
        raise _Incompatible("U and IU agree only for some analytes. Name the analyte, or send one of them.")
    by_weight = pair - {Kind.ARBITRARY, Kind.INTERNATIONAL} if substance.analyte == "insulin" else pair
    return _moles_per(old, substance) / _moles_per(new, substance) if by_weight <= _CHEMICAL_KINDS else None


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
    return Fraction(1) if kind is Kind.AMOUNT else _MOLES_PER_INSULIN_UNIT


def _described(measure: Measure) -> str:
    return " per ".join((" × ".join(measure.above), *measure.below))


def _spelling_hint(substance: Substance) -> str:
    name = substance.unknown_name
    return "" if name is None else f" Analyte {quoted(name)} is not known; the nearest is {nearest_analyte(name)!r}."
