"""Laws that hold for all units, pint as a second opinion, and a fuzz of the parser."""

import itertools
import math
import random

import pint
import pytest

from jmprior.core.errors import Refusal
from jmprior.core.units import convert, substance_of, unit_catalog

UNNAMED = substance_of("marker", None, None)
CATALOG = unit_catalog()


def symbols(*kinds):
    return [entry.symbol for entry in CATALOG if entry.kind in kinds]


# Only spellings that pint reads as a clinician would.
@pytest.mark.parametrize(
    "units",
    [
        symbols("mass"),
        symbols("length"),
        symbols("time")[:5],
        ["day", "week", "month", "year"],
        [*symbols("volume"), "cc", "mm^3", "um^3", "m^3", "in^3"],
        ["cm^2", "m^2", "ft^2"],
        ["Pa", "kPa", "hPa", "mbar", "mmHg", "torr", "cmH2O", "cmHg", "atm", "psi", "dPa"],
        ["enzyme_unit/L", "katal/L", "microkatal/L", "nanokatal/mL"],
        ["mM", "uM", "nM", "pM", *(amount + "/dL" for amount in symbols("amount"))],
        ["mL/min", "L/h", "uL/s", "L/day"],
        ["kJ/day", "kcal/h"],
        ["kPa/(L/s)", "mmHg/(L/min)", "cmH2O*s/mL", "dyn*s/cm^5"],
        ["kg/m^2", "lb/in^2"],
    ],
    ids=lambda units: units[0],
)
def test_agrees_with_pint(units):
    registry = pint.get_application_registry()
    for source, target in itertools.product(units, repeat=2):
        expected = registry.Quantity(1, source).to(target).magnitude
        assert convert(source, target, UNNAMED).factor == pytest.approx(expected, rel=1e-12, abs=0), (source, target)


def concentration(rng):
    above, below = rng.choice(symbols("mass", "amount", "equivalents")), rng.choice(symbols("volume"))
    return f"{rng.choice(['', '10 ', '0.25 ', '10^3 '])}{above}/{rng.choice(['', '100 '])}{below}"


def hba1c_unit(rng):
    return rng.choice(["", "5 ", "0.1 "]) + rng.choice(["%", "fraction", "mmol/mol", "mol/mol"])


@pytest.mark.parametrize(("marker", "draw"), [("calcium", concentration), ("HbA1c", hba1c_unit)])
def test_a_detour_or_a_round_trip_changes_nothing(marker, draw):
    rng, substance = random.Random(1), substance_of(marker, None, None)
    for _ in range(300):
        start, middle = draw(rng), draw(rng)
        for end in (draw(rng), start):
            first, second = convert(start, middle, substance), convert(middle, end, substance)
            direct = convert(start, end, substance)
            assert first.factor * second.factor == pytest.approx(direct.factor, rel=1e-14, abs=0)
            assert first.offset * second.factor + second.offset == pytest.approx(direct.offset, abs=1e-11)


def test_letter_case_does_not_change_a_concentration():
    rng, calcium = random.Random(2), substance_of("calcium", None, None)
    for _ in range(500):
        unit = concentration(rng)
        scrambled = "".join(rng.choice([letter.lower(), letter.upper()]) for letter in unit)
        assert convert(scrambled, unit, calcium).factor == 1, scrambled


def test_upper_case_is_read_as_the_same_unit_or_called_ambiguous():
    refused = set()
    for symbol in (entry.symbol for entry in CATALOG):
        try:
            assert convert(symbol.upper(), symbol, UNNAMED).factor == 1
        except Refusal:
            refused.add(symbol.upper())
    assert refused == {"M", "MM", "UM", "NM", "PM", "FM", "MU", "MIU"}
    for text in refused:
        with pytest.raises(Refusal) as caught:
            convert(text, "mmol/L", UNNAMED)
        assert caught.value.code == "ambiguous_unit"


WORDS = [spelling for entry in CATALOG for spelling in (entry.symbol, *entry.spellings[:1])]
PIECES = [
    *"/////  **^^..,-+()[]{}_%xeE0123456789×·⁹⁻¹²³µμΜ½٣İßſK\x00\n\ud800",
    *["10", "10^", "1e", "99", "-99", "9^9^9", "0.0", " per ", "1.73", "log", "nan", "inf", "9" * 30, "G/L", "M"],
]


def fuzz(seed, count):
    """Mutate plausible units, so that many reach the arithmetic. Returns how many converted."""
    rng, converted = random.Random(seed), 0
    substances = [substance_of(name, None, None) for name in ("marker", "calcium", "PLAT", "HbA1c", "TSH")]
    substances.append(substance_of("marker", "nonesuch", 1e-30))
    for _ in range(count):
        parts = [rng.choice(["", "10 ", "10^9 "]), rng.choice(WORDS), *rng.choice([[], ["/", rng.choice(WORDS)]])]
        target, substance = "".join(parts), rng.choice(substances)
        for _ in range(rng.choice([1, 1, 2, 3, 12])):
            at = rng.randrange(len(parts) + 1)
            parts[at : at + rng.randrange(2)] = [rng.choice(rng.choice([PIECES, PIECES, WORDS]))]
        source = "".join(parts)
        try:
            there = convert(source, target, substance)
        except Refusal as refused:
            code = refused.code
            refused.message.encode()  # A lone surrogate in the message would fail here, as it would in JSON.
        else:
            code, converted = None, converted + 1
            assert 0 < there.factor < math.inf, source
            assert math.isfinite(there.offset), source
            assert there.factor * convert(target, source, substance).factor == pytest.approx(1), source
        assert code in (None, "incompatible_units", "ambiguous_unit")
    return converted


def test_any_text_converts_soundly_or_is_refused():
    assert fuzz(seed=3, count=3000) > 100
