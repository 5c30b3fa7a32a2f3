"""Conversions against published clinical factors, and the spellings that must be read or refused."""

import pytest

from jmprior.core.errors import Refusal
from jmprior.core.units import ANALYTES, DAYS_PER, Conversion, convert, substance_of, time_unit_named, unit_catalog


def conversion(source, target, marker="marker", analyte=None, molar_mass=None):
    return convert(source, target, substance_of(marker, analyte, molar_mass))


def refusal(*args, **kwargs):
    with pytest.raises(Refusal) as caught:
        conversion(*args, **kwargs)
    return caught.value


# Conventional to SI factors as clinical tables print them, to three or four figures.
@pytest.mark.parametrize(
    ("marker", "source", "target", "factor"),
    [
        ("BILI", "mg/dL", "µmol/L", 17.104),
        ("Serum creatinine", "MG/DL", "UMOL/L", 88.4),
        ("gluc", "mg%", "mM", 0.0555),
        ("LDL-C", "mg/dL", "mmol/L", 0.02586),
        ("TRIG", "mg/dL", "mmol/L", 0.01129),
        ("BUN", "mg/dL", "mmol/L", 0.357),
        ("urea", "mg/dL", "mmol/L", 0.1665),
        ("uric_acid", "mg/dL", "umol/L", 59.48),
        ("lactate", "mg/dL", "mmol/L", 0.111),
        ("CA", "mg/dL", "mmol/L", 0.2495),
        ("calcium", "mEq/L", "mmol/L", 0.5),
        ("MG", "mg/dL", "mmol/L", 0.4114),
        ("magnesium", "mg/dL", "mEq/L", 0.823),
        ("SODIUM", "mg/dL", "MEQ/L", 0.435),
        ("K", "mg/dL", "meq/l", 0.2558),
        ("CL", "mg/dL", "mEq/L", 0.282),
        ("BICARB", "mEq/L", "mmol/L", 1),
        ("PHOS", "mg/dL", "mmol/L", 0.3229),
        ("iron", "mcg/dL", "umol/L", 0.179),
        ("testosterone", "ng/dL", "nmol/L", 0.03467),
        ("cortisol", "μg/dL", "nmol/L", 27.59),
        ("25(OH)D", "ng/mL", "nmol/L", 2.496),
        ("Haemoglobin", "g/dL", "mmol/L", 0.6206),
        ("HGB", "G/L", "G/DL", 0.1),
        ("platelets", "G/L", "/uL", 1000),
        ("platelets", "g/l", "/uL", 1000),
        ("ALT", "IU/L", "ukat/L", 0.01667),
        ("marker", "U/L", "nkat/L", 16.67),
        ("TSH", "MIU/L", "uU/mL", 1),
        ("marker", "mm[Hg]", "kPa", 0.1333),
        ("marker", "mL/min/1.73m2", "mL/s/m2", 0.00963),
    ],
)
def test_published_factors(marker, source, target, factor):
    assert conversion(source, target, marker) == Conversion(pytest.approx(factor, rel=5e-4))


SAME = [
    "10^9/L|x10^9/L|×10⁹/L|10*9/L|10E9/L|10**9/l|1e9/L|GI/L|THOU/uL|K/uL|k/mcL|10^3/mm^3|/nL|10^3 cells/µL"
    "|cells x 10^9/L|1000/cumm|X 10^9 / L|1 x 10^9/L|10*3/uL",
    "10^12/L|TI/L|T/L|MILL/uL|M/uL|m/ul|million/mm3|10E6/UL",
    "cells/mm3|cells/mm³|/uL|1/uL|CELLS/MM3|{cells}/uL|per uL|cells per microliter|uL-1|10^6/L",
    "mg/dL|MG/DL|Mg/dl|mg%|mg/100mL|mg/100 ml|mg per dL|mg·dL⁻¹|mg dL-1| mg / dL |10 mg/L|mg/(dL)",
    "umol/L|µmol/L|μmol/l|ΜMOL/L|UMOL/L|mcmol/L|µM|nmol/mL|micromoles/litre",
    "mL/min/1.73m2|mL/min/{1.73_m2}|ML/MIN/1.73M2|mL/min/1.73 m²|mL/min/1.73m^2|mL/min per 1.73 m2|ml/min/1.73"
    "|mL/min/1,73m2|mL/(min*1.73m2)|mL·min⁻¹·1.73 m⁻²",
    "uIU/mL|mIU/L|m[IU]/L|UIU/ML|miu/l",
    "U/L|u/l|units/L|mU/mL",
    "uL|UL|mm3|MM3",
    "pg|PG|picograms",
    "mmHg|mm[Hg]|MMHG|mm Hg|MM HG",
    "kg/m2|KG/M2|kg/m²|kg.m-2",
    "fraction|1|L/L|fraction of 1|100 %",
    "beats/min|BPM|/min",
    "mm/h|MM/HR",
    "points|Points| POINTS |point",
    "log10 copies/mL|LOG10 COPIES/ML",
    "AU/mL|au/ml",
]


@pytest.mark.parametrize("spellings", SAME)
def test_spellings_of_one_unit_convert_by_exactly_one(spellings):
    first, *others = spellings.split("|")
    for other in others:
        assert conversion(other, first) == Conversion(1.0), other


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("mg/dL", "g/L", 0.01),
        ("10 mg/dL", "mg/dL", 10),
        ("109 mg/dL", "mg/dL", 109),
        ("50 x 10^9/L", "10^9/L", 50),
        ("10 10*9/L", "10^9/L", 10),
        ("%", "fraction", 0.01),
        ("mg/24h", "g/day", 0.001),
        ("yr", "mo", 12),
        ("ng*h/mL", "ug.min/L", 60),
        ("10 points", "points", 10),
        ("10 letters", "5 Letters", 2),
        ("10 % predicted", "% predicted", 10),
        ("0.5 log10 copies/mL", "log10 copies/mL", 0.5),
        ("10 G/L", "G/L", 10),
    ],
)
def test_exact_factors(source, target, factor):
    assert conversion(source, target) == Conversion(factor)


def test_hba1c_follows_the_master_equation():
    assert conversion("mmol/mol", "%", "HbA1c") == Conversion(0.09148, 2.152)
    back = conversion("%", "mmol/mol", "HBA1C")
    assert [round(back.factor * percent + back.offset) for percent in (6, 6.5, 7, 8, 10)] == [42, 48, 53, 64, 86]
    assert conversion("10 mmol/mol", "fraction", "A1c") == Conversion(0.009148, 0.02152)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("G/L", "g/L"),
        ("G/l", "10^9/L"),
        ("MM", "mm"),
        ("NM", "nmol/L"),
        ("M", "cm"),
        ("M/L", "mol/L"),
        ("MIU/L", "IU/L"),
        ("MU/L", "mU/L"),
        ("x109/L", "/uL"),
        ("103/uL", "106/uL"),
        ("1,000/uL", "/uL"),
        ("1.000/uL", "/uL"),
        ("10e3 mg", "mg"),
        ("10*2 mg", "mg"),
        ("mBq", "MBq"),
    ],
)
def test_two_readings_are_refused(source, target):
    assert refusal(source, target).code == refusal(target, source).code == "ambiguous_unit"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("mg/dL", "mmol/L"),
        ("mEq/L", "mmol/L"),
        ("mmol/mol", "%"),
        ("mg/g", "%"),
        ("mM", "mm"),
        ("U/L", "uL"),
        ("U/L", "IU/L"),
        ("mS", "s"),
        ("copies/mL", "cells/mL"),
        ("copies/mL", "IU/mL"),
        ("mL/min/1.73m2", "mL/min"),
        ("mL/min/1.73", "mL/min"),
        ("log10 copies/mL", "log10 copies/L"),
        ("log(mg/dL)", "log(g/L)"),
        ("per 10 mg/dL", "per mg/dL"),
        ("mg/kg*d", "mg/kg/d"),
        ("5 point scale", "10 point scale"),
        ("6MWD", "MWD"),
        ("9^9^9", "mg/dL"),
        ("10^999999999/L", "/L"),
        ("10^99/L", "/L"),
        ("0 mg/dL", "mg/dL"),
        ("0 letters", "letters"),
        ("-10 mg/dL", "mg/dL"),
        ("mg/0 dL", "mg/dL"),
        ("", "%"),
        pytest.param("m" * 100_000, "m", id="long"),
        pytest.param("\ud800", "m", id="surrogate"),
    ],
)
def test_impossible_conversions_are_refused(source, target):
    for refused in (refusal(source, target), refusal(target, source)):
        assert refused.code == "incompatible_units"
        assert len(refused.message.encode()) < 400


def test_a_molar_mass_never_applies_to_the_denominator():
    assert refusal("mg/g", "mg/mmol", "calcium").code == "incompatible_units"


@pytest.mark.parametrize("marker", ["log bilirubin", "glucose ratio", "creatinine clearance", "1/creatinine", "TG"])
def test_an_analyte_is_never_guessed(marker):
    assert substance_of(marker, None, None).analyte is None


def test_what_the_caller_states_wins():
    assert conversion("g", "mol", "glucose", molar_mass=200) == Conversion(0.005)
    assert conversion("mEq", "mmol", "sodium", analyte="calcium") == Conversion(0.5)
    assert conversion("mg/dL", "g/L", "glucose", analyte="creatinin") == Conversion(0.01)
    assert "'creatinine'" in refusal("mg/dL", "mmol/L", "glucose", analyte="creatinin").message


@pytest.mark.parametrize("molar_mass", [0, -1, float("nan"), float("inf"), 5e-324, 1e308])
def test_an_impossible_molar_mass_is_refused(molar_mass):
    assert "molar_mass" in refusal("g", "mol", molar_mass=molar_mass).message


def test_time_units():
    assert (DAYS_PER["year"], DAYS_PER["month"], DAYS_PER["week"]) == (365.25, 30.4375, 7)
    spellings = ["Secs", "min", "HOURS", " d ", "wk", "Month(s)", "yr."]
    assert [time_unit_named(text) for text in spellings] == list(DAYS_PER)
    for text, code in [("m", "ambiguous_unit"), ("M", "ambiguous_unit"), ("ms", "invalid_request")]:
        with pytest.raises(Refusal) as caught:
            time_unit_named(text)
        assert caught.value.code == code


def test_every_spelling_in_the_catalog_means_its_symbol():
    for entry in unit_catalog():
        per = "/L" if entry.symbol.startswith("10^") else ""
        for spelling in entry.spellings:
            assert conversion(spelling + per, entry.symbol + per) == Conversion(1.0), spelling


def test_every_synonym_names_its_analyte():
    for analyte in ANALYTES:
        for name in (analyte.name, *analyte.synonyms):
            assert substance_of(name.upper(), None, None).analyte == analyte.name
