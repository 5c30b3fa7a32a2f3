"""Every unit that is read, with its kind and its exact size within that kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from jmprior.core.units.times import TIME_UNITS


class Kind(StrEnum):
    MASS = "mass"
    AMOUNT = "amount"
    EQUIVALENTS = "equivalents"
    OSMOLES = "osmoles"
    MOLARITY = "molarity"
    ACTIVITY = "enzyme activity"
    ARBITRARY = "arbitrary units"
    INTERNATIONAL = "international units"
    CELLS = "cells"
    COPIES = "copies"
    COLONIES = "colonies"
    EVENTS = "events"
    SCORE = "score"
    FRACTION = "fraction"
    VOLUME = "volume"
    AREA = "area"
    LENGTH = "length"
    PRESSURE = "pressure"
    ENERGY = "energy"
    TEMPERATURE = "temperature"
    TIME = "time"


@dataclass(frozen=True)
class Unit:
    symbol: str
    kind: Kind
    size: Fraction
    spellings: tuple[str, ...]
    # Where a temperature scale has its zero, in kelvins.
    zero: Fraction


@dataclass(frozen=True)
class UnitEntry:
    symbol: str
    kind: str
    spellings: tuple[str, ...]


# Mega, giga and peta are left out, so that MG, ML and PG can only mean mg, mL and pg.
_PREFIXES = {
    "k": ("kilo", 3),
    "": ("", 0),
    "d": ("deci", -1),
    "c": ("centi", -2),
    "m": ("milli", -3),
    "u": ("micro", -6),
    "n": ("nano", -9),
    "p": ("pico", -12),
    "f": ("femto", -15),
    "a": ("atto", -18),
}


def _unit(kind: Kind, size: Fraction | int | str, spellings: str, zero: Fraction | int = 0) -> Unit:
    symbol, *others = spellings.split()
    return Unit(symbol, kind, Fraction(size), tuple(others), Fraction(zero))


def _prefixed(kind: Kind, symbols: str, names: str, prefixes: str, size: int = 1) -> Iterator[Unit]:
    for prefix in ("", *prefixes):
        word, power = _PREFIXES[prefix]
        starts = (prefix, "mc") if prefix == "u" else (prefix,)
        short = [start + symbol for start in starts for symbol in symbols.split()]
        long = [word + name + plural for name in names.split() for plural in ("", "s")]
        yield _unit(kind, size * Fraction(10) ** power, " ".join(short + long))


UNITS: tuple[Unit, ...] = (
    *_prefixed(Kind.MASS, "g gm", "gram", "kcmunpf"),
    _unit(Kind.MASS, "453.59237", "lb lbs pound pounds"),
    _unit(Kind.MASS, "28.349523125", "oz ounce ounces"),
    *_prefixed(Kind.AMOUNT, "mol", "mole", "dcmunpfa"),
    *_prefixed(Kind.EQUIVALENTS, "Eq", "equivalent", "mun"),
    *_prefixed(Kind.OSMOLES, "Osm Osmol", "osmole", "mu"),
    *_prefixed(Kind.ARBITRARY, "U", "unit", "kmun"),
    # An enzyme unit is a micromole a minute; a katal is a mole a second.
    _unit(Kind.ACTIVITY, 1, "EnzymeU"),
    *_prefixed(Kind.ACTIVITY, "kat", "katal", "munp", size=60_000_000),
    *_prefixed(Kind.INTERNATIONAL, "IU IE", "", "kmu"),
    _unit(Kind.CELLS, 1, "cells cell"),
    _unit(Kind.COPIES, 1, "copies copy"),
    _unit(Kind.COLONIES, 1, "CFU"),
    _unit(Kind.EVENTS, 1, "beats beat"),
    _unit(Kind.EVENTS, 1, "breaths breath"),
    _unit(Kind.SCORE, 1, "points point pts"),
    _unit(Kind.FRACTION, 1, "fraction proportion"),
    _unit(Kind.FRACTION, "0.01", "% percent pct"),
    _unit(Kind.FRACTION, "0.001", "‰ permille"),
    *_prefixed(Kind.VOLUME, "L", "liter litre", "dcmunpf"),
    # Lengths are in meters and areas in square meters, but volumes in liters.
    *_prefixed(Kind.LENGTH, "m", "meter metre", "kdcmunpf"),
    _unit(Kind.LENGTH, "0.0254", "in inch inches"),
    _unit(Kind.LENGTH, "0.3048", "ft foot feet"),
    _unit(Kind.AREA, "1.73", "1.73m2"),
    *_prefixed(Kind.PRESSURE, "Pa", "pascal", "kd"),
    _unit(Kind.PRESSURE, 100, "hPa mbar"),
    _unit(Kind.PRESSURE, 101325, "atm"),
    _unit(Kind.PRESSURE, Fraction("4.4482216152605") / Fraction("0.0254") ** 2, "psi"),
    _unit(Kind.PRESSURE, "1333.22387415", "cmHg"),
    _unit(Kind.PRESSURE, "133.322387415", "mmHg"),
    _unit(Kind.PRESSURE, Fraction(101325, 760), "Torr"),
    _unit(Kind.PRESSURE, "98.0665", "cmH2O"),
    _unit(Kind.PRESSURE, "9.80665", "mmH2O"),
    _unit(Kind.ENERGY, 1, "kJ kilojoule kilojoules"),
    _unit(Kind.ENERGY, "4.184", "kcal kilocalorie kilocalories"),
    _unit(Kind.TEMPERATURE, 1, "degC Cel Celsius centigrade", zero=Fraction("273.15")),
    _unit(Kind.TEMPERATURE, Fraction(5, 9), "degF Fahrenheit", zero=Fraction("459.67") * 5 / 9),
    _unit(Kind.TEMPERATURE, 1, "kelvin kelvins degK"),
    _unit(Kind.TIME, Fraction(1, 86_400_000), "ms msec millisecond milliseconds"),
    *(_unit(Kind.TIME, days, " ".join((*short, name, name + "s"))) for name, (days, short) in TIME_UNITS.items()),
)
BY_SPELLING = {spelling.lower(): unit for unit in UNITS for spelling in (unit.symbol, *unit.spellings)}

# Read in this letter case only, since mm, um and nm are lengths.
MOLARITIES = {p + "M": _unit(Kind.MOLARITY, Fraction(10) ** _PREFIXES[p][1], p + "M") for p in "munpf"}

# Words that multiply a count, as in THOU/uL: the power of ten, then the spellings.
# "mil" is left out: it is a million in English reports, and a thousand in Spanish and Portuguese ones.
_COUNT_WORDS = {3: "thousand thou thous K", 6: "million mill mio", 9: "giga GI Gpt", 12: "tera TI Tpt T"}
COUNT_WORDS = {word.lower(): Fraction(10**power) for power, words in _COUNT_WORDS.items() for word in words.split()}

# Spellings outside the grammar, by what they stand for. Each replaces whole words, in any letter case.
IDIOMS: dict[str, tuple[str, tuple[str, ...]]] = {
    "g/dL": ("mass/volume", ("g%", "g %", "gm%", "gm %")),
    "mg/dL": ("mass/volume", ("mg%", "mg %")),
    "ug/dL": ("mass/volume", ("ug%", "ug %", "mcg%", "mcg %")),
    "mL": (Kind.VOLUME, ("cc",)),
    "uL": (Kind.VOLUME, ("cmm", "cumm", "cu mm", "cu.mm")),
    "m2": (Kind.AREA, ("sqm", "sq m")),
    "mmHg": (Kind.PRESSURE, ("mm Hg",)),
    "cmH2O": (Kind.PRESSURE, ("cm H2O",)),
    "mmH2O": (Kind.PRESSURE, ("mm H2O",)),
    "mmHg*min/L": ("pressure*time/volume", ("WU", "Wood units", "Wood unit")),
    "EnzymeU": (Kind.ACTIVITY, ("Enzyme U", "enzyme unit", "enzyme units")),
    "mEq": (Kind.EQUIVALENTS, ("mval",)),
    "um": (Kind.LENGTH, ("micron", "microns")),
    "beats/min": ("events/time", ("bpm",)),
    "/s": ("events/time", ("Hz",)),
    "titer": ("label", ("titre", "1/DIL")),
    "fraction": (Kind.FRACTION, ("fraction of 1",)),
    "%": (Kind.FRACTION, ("percentage point", "percentage points")),
}

# Words that say what is weighed or counted, and the pattern that finds each. Both units must agree on them.
QUALIFIERS = {
    "FEU": "FEU",
    "DDU": "DDU",
    "BCE": "BCE",
    "Fe": r"(?<=mol\()Fe",
    "creatinine": r"(?:creatinine|creat|crea|Cr)(?=\)?$)",
    "Hb": r"Hg?b(?=\)?$)",
    "RNA": "RNA(?= copies)",
    "DNA": "DNA(?= copies)",
    "beats": "beats?",
    "breaths": "breaths?",
}


def unit_catalog() -> list[UnitEntry]:
    entries = {u.symbol: UnitEntry(u.symbol, u.kind.value, u.spellings) for u in (*UNITS, *MOLARITIES.values())}
    for symbol, (kind, spellings) in IDIOMS.items():
        others = entries[symbol].spellings if symbol in entries else ()
        entries[symbol] = UnitEntry(symbol, str(kind), others + spellings)
    counts = [UnitEntry(f"10^{power}", Kind.CELLS.value, tuple(w.split())) for power, w in _COUNT_WORDS.items()]
    return [*entries.values(), *counts]
