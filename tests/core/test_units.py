"""Conversions against published clinical factors, and the spellings that must be read or refused."""

import re

import pytest

from jmprior.core.errors import Refusal
from jmprior.core.units import (
    ANALYTES,
    DAYS_PER,
    Conversion,
    convert,
    split_time,
    substance_of,
    time_unit_named,
    unit_catalog,
)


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
        ("enzyme", "U/L", "nkat/L", 16.67),
        ("marker", "Enzyme U/L", "nkat/L", 16.67),
        ("T4FR", "ng/dL", "pmol/L", 12.87),
        ("T3", "ng/dL", "nmol/L", 0.01536),
        ("ESTRDIOL", "pg/mL", "pmol/L", 3.671),
        ("PTHI", "pg/mL", "pmol/L", 0.1061),
        ("BNPPRONT", "pg/mL", "pmol/L", 0.1182),
        ("VITB9", "ng/mL", "nmol/L", 2.266),
        ("ALBCREAT", "mg/mmol", "mg/g", 8.84),
        ("marker", "mg/g creatinine", "mg/mmol Cr", 0.1131),
        ("marker", "Wood units", "dyn·s/cm⁵", 80),
        # The factors between original and standard results in pharmaversesdtm.
        ("VITB12", "pg/mL", "pmol/L", 0.7378),
        ("MCH", "pg", "fmol(Fe)", 0.06206),
        ("MCHC", "g/dL", "mmol/L", 0.6206),
        ("INSULIN", "mIU/L", "pmol/L", 6),
        ("WEIGHT", "LB", "kg", 0.4536),
        ("HEIGHT", "IN", "cm", 2.54),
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
    "breaths/min|BREATHS/MIN|/min",
    "kPa*s/L|kPa/L/s|KPA/L/SEC|Pa/mL/sec|kPa/(L/s)|kPa per L/s|kPa·s·L⁻¹",
    "mmHg*min/L|mmHg/L/min|WU|Wood Units",
    "mmHg*m2/L/min|(mmHg*min/L)*m2|mmHg/(L/min/m2)",
    "mL/min/mmHg|mL/mmHg/min|(mL/min)/mmHg",
    "ng/mL/(mg/kg)|(ug/L)/(ug/g)",
    "mg/L FEU|FEU mg/L|mg FEU/L|ug/mL (FEU)|µgFEU/mL|ug{FEU}/mL|MG/L FEU|1000 ng/mL FEU",
    "mg/g creatinine|mg/gCr|ug/mg (creat)",
    "copies/mL|RNA copies/mL",
    "C|°C|° C|℃|ºC|degC|deg C|Cel|degrees Celsius|Degree Celsius",
    "F|°F|℉|[degF]|DEG F|Fahrenheit",
    "titer|1/DIL|Titre",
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
        ("10 breaths/min", "breaths/min", 10),
        ("Hz", "beats/min", 60),
        ("kPa/L/min", "kPa/L/s", 60),
        ("L/s/kPa", "L/min/kPa", 60),
        ("nmol/L/s", "nmol/L/min", 60),
        ("mL/100g/min", "mL/kg/h", 600),
        ("mL/min/1.73m2/month", "mL/min/1.73m2/year", 12),
        ("°C/h", "°F/h", 1.8),
    ],
)
def test_exact_factors(source, target, factor):
    assert conversion(source, target) == Conversion(factor)


def test_hba1c_follows_the_master_equation():
    assert conversion("mmol/mol", "%", "HbA1c") == Conversion(0.09148, 2.152)
    back = conversion("%", "mmol/mol", "HBA1C")
    assert [round(back.factor * percent + back.offset) for percent in (6, 6.5, 7, 8, 10)] == [42, 48, 53, 64, 86]
    assert conversion("10 mmol/mol", "fraction", "A1c") == Conversion(0.009148, 0.02152)
    assert conversion("mmol/mol", "%", "HBA1CHGB") == Conversion(0.09148, 2.152)


@pytest.mark.parametrize(
    ("source", "target", "factor", "offset"),
    [
        ("C", "F", 1.8, 32),
        ("°F", "°C", 5 / 9, -160 / 9),
        ("K", "C", 1, -273.15),
        ("K", "F", 1.8, -459.67),
        ("0.1 C", "F", 0.18, 32),
        ("C", "10 F", 0.18, 3.2),
    ],
)
def test_a_temperature_has_an_offset(source, target, factor, offset):
    assert conversion(source, target) == Conversion(factor, offset)


@pytest.mark.parametrize("marker", ["marker", "CA-125", "TSH", "insulin", "glucose"])
@pytest.mark.parametrize("unit", ["U/mL", "IU/mL"])
def test_only_an_enzyme_converts_to_katals(marker, unit):
    assert "only for an enzyme" in refusal(unit, "ukat/L", marker).message


ATOMIC_WEIGHTS = {
    "C": 12.011,
    "H": 1.008,
    "N": 14.007,
    "O": 15.999,
    "S": 32.06,
    "P": 30.974,
    "I": 126.904,
    "Co": 58.933,
}
FORMULAS = """BILI C33H36N4O6, BILDIR C33H36N4O6, BILIND C33H36N4O6, CREAT C4H7N3O, GLUC C6H12O6, CHOL C27H46O,
LDL C27H46O, HDL C27H46O, VLDL C27H46O, NONHDL C27H46O, TRIG C57H104O6, UREA CH4N2O, BUN N2, URATE C5H4N4O3,
LACTICAC C3H6O3, BHYXBTR C4H8O3, HOMOCY C4H9NO2S, MMA C4H6O4, ETHANOL C2H6O, BICARB HCO3, PHOS P, TESTOS C19H28O2,
TESTOSFR C19H28O2, DHT C19H30O2, ANDSTNDN C19H26O2, DHEA C19H28O2, DHEAS C19H28O5S, ESTRDIOL C18H24O2,
ESTRIOL C18H24O3, ESTRONE C18H22O2, PROGEST C21H30O2, HYPGST17 C21H30O3, CORTISOL C21H30O5, ALDSTRN C21H28O5,
T4 C15H11I4NO4, T4FR C15H11I4NO4, T3 C15H12I3NO4, T3FR C15H12I3NO4, PTHI C408H674N126O126S2, ACTH C207H308N56O58S,
CPEPTIDE C129H211N35O48, BNP C143H244N50O42S4, INSULIN C257H383N65O77S6, VITA C20H30O, VITB9 C19H19N7O6,
VITB12 C63H88CoN14O14P, VITC C6H8O6, V25HD3 C27H44O2, CLCTRIOL C27H44O3, VITE C29H50O2, VITK1 C31H46O2"""


@pytest.mark.parametrize(("code", "formula"), [entry.split() for entry in FORMULAS.split(",")])
def test_a_molar_mass_follows_from_the_formula(code, formula):
    atoms = re.findall(r"([A-Z][a-z]?)(\d*)", formula)
    expected = sum(ATOMIC_WEIGHTS[element] * int(count or 1) for element, count in atoms)
    assert substance_of(code, None, None).molar_mass == pytest.approx(expected, rel=5e-5)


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
        ("ng/mL/mg/kg", "ng/mL/mg/g"),
        ("ng/mL/mg/day", "ng/mL/mg/h"),
        ("ng/mL/mg/m2", "ng/mL/mg/cm2"),
        ("ng/dL/ng/mL/h", "ng/dL/ng/L/s"),
        ("ms/ng/mL", "ms/ng/L"),
        ("mmHg/cm/s", "mmHg/cm/min"),
        ("ms/bpm", "ms/beat/s"),
        ("beats/min/L/min", "beats/min/L/s"),
        ("mmHg/min/L", "mmHg/s/L"),
        ("mmHg/L/min/m2", "mmHg/L/s/m2"),
        ("mmHg/mL/year", "mmHg/L/min"),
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
        ("mg/L FEU", "ug/L DDU"),
        ("mg/L FEU", "ng/mL"),
        ("U/g Hb", "U/g"),
        ("fmol(Fe)", "fmol"),
        ("RNA copies/mL", "DNA copies/mL"),
        ("breaths/min", "beats/min"),
        ("mmHg bpm", "mmHg/min"),
        ("K/uL", "°C/uL"),
        ("°C*h", "°F*h"),
        ("mil/mm3", "10^6/uL"),
        ("kg (lb)", "g (lb)"),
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


@pytest.mark.parametrize(
    ("power", "spellings", "marker_unit", "time_unit"),
    [
        (-1, "mL/min/1.73m2/year|mL/min/1.73m2 per yr|(mL/min/1.73m2)/y", "mL/min/1.73m2", "year"),
        (-1, "mg/dL per year|mg/dL/yr|mg/dL / YEAR|mg/dL·yr⁻¹|mg/dL yr-1|mg/dL*year^-1|mg/dL/yr.", "mg/dL", "year"),
        (-1, "(µmol/L)/month|µmol/L/mo|µmol/L per month(s)", "µmol/L", "month"),
        (-1, "%/yr", "%", "year"),
        (-1, "SD/year", "SD", "year"),
        (-1, "modeled/year", "modeled", "year"),
        (-1, "10^9/L/wk|10^9/L/w", "10^9/L", "week"),
        (-1, "mg/24 h/day", "mg/24 h", "day"),
        (-2, "mg/dL/year^2|mg/dL per year^2|mg/dL/yr²|mg/dL/yr2|mg/dL/yr/yr|mg/dL·yr⁻²", "mg/dL", "year"),
        (-2, "mL/min per year squared|mL/min per year per year|mL/min/year**2", "mL/min", "year"),
        (1, "mg/dL × year|mg/dL*yr|mg/dL-years|mg/dL years|(mg/dL)·year|mg/dL x year|year*mg/dL", "mg/dL", "year"),
        (1, "ng*h/mL|h*ng/mL|ng·h/mL|ng.hr/mL|ng h/mL|ng-h/mL", "ng/mL", "hour"),
        (1, "mmHg*min/L*day|day*mmHg*min/L", "mmHg*min/L", "day"),
    ],
)
def test_the_time_part_is_split_off(power, spellings, marker_unit, time_unit):
    for text in spellings.split("|"):
        assert split_time(text, power) == (marker_unit, time_unit), text


@pytest.mark.parametrize(
    ("power", "spellings"),
    [
        (-1, "mg/dL|/year|per year|year|mg/dL/10 years|mg/24h|mg/dL/m|mL/W|mg/dL/year^2|mg/dL*year|mg/dL/yr-1"),
        (-2, "mg/dL/year|mg/dL/month/year|mg/dL/year^3|kg/m2"),
        (1, "mg/dL|mg/dL/year|mg/dL per year|mg/dL / year|mg/24 h|mg/24 h/kg|10 years|h/mL|h per mL|h-1 mg|mg/dL h-1"),
        (0, "mg/dL/year|mg/dL*year"),
    ],
)
def test_other_text_has_no_time_part(power, spellings):
    for text in spellings.split("|"):
        assert split_time(text, power) is None, text


def test_every_spelling_in_the_catalog_means_its_symbol():
    for entry in unit_catalog():
        per = "/L" if entry.symbol.startswith("10^") else ""
        for spelling in entry.spellings:
            assert conversion(spelling + per, entry.symbol + per) == Conversion(1.0), spelling


def test_every_synonym_names_its_analyte():
    for analyte in ANALYTES:
        for name in (analyte.name, *analyte.synonyms):
            assert substance_of(name.upper(), None, None).analyte == analyte.name
