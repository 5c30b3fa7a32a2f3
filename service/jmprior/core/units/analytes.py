"""What a marker measures, as far as converting its units needs to know."""

import math
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache

from jmprior.core.errors import Refusal
from jmprior.core.units.text import MAX_LENGTH


class Assay(Enum):
    """How an analyte is reported. It settles `G/L` and `MIU`, and whether U and IU are the same."""

    CHEMICAL = auto()
    COUNT = auto()
    ENZYME = auto()
    HORMONE = auto()
    HBA1C = auto()


@dataclass(frozen=True)
class Analyte:
    name: str
    molar_mass: float | None
    valence: int | None
    synonyms: tuple[str, ...]


@dataclass(frozen=True)
class Substance:
    analyte: str | None = None
    molar_mass: float | None = None
    valence: int | None = None
    assay: Assay | None = None
    # An analyte that the caller named and the table lacks, kept to suggest a spelling.
    unknown_name: str | None = None


def _analyte(name: str, synonyms: str = "", molar_mass: float | None = None, valence: int | None = None) -> Analyte:
    return Analyte(name, molar_mass, valence, tuple(synonyms.split(", ")) if synonyms else ())


# Molar masses are in g/mol. Abbreviations with two common meanings (TG, Cr, Glu, P) are left out.
_BY_ASSAY = {
    Assay.CHEMICAL: (
        _analyte("bilirubin", "BILI, total bilirubin, TBILI, TBIL, serBilir", 584.67),
        _analyte("direct bilirubin", "BILDIR", 584.67),
        _analyte("creatinine", "CREAT, crea, SCr", 113.12),
        _analyte("glucose", "GLUC, fasting glucose, FPG", 180.156),
        _analyte("cholesterol", "CHOL, total cholesterol, serChol", 386.66),
        _analyte("LDL cholesterol", "LDL, LDL-C", 386.66),
        _analyte("HDL cholesterol", "HDL, HDL-C", 386.66),
        _analyte("triglycerides", "TRIG, triglyceride", 885.45),
        _analyte("urea", "", 60.056),
        # Laboratories report the mass of the nitrogen but the moles of urea, which holds two atoms of it.
        _analyte("urea nitrogen", "BUN, UREAN", 28.014),
        _analyte("uric acid", "URATE", 168.11),
        _analyte("lactate", "LACTICAC, lactic acid", 90.08),
        _analyte("sodium", "Na, Na+", 22.990, 1),
        _analyte("potassium", "K, K+", 39.098, 1),
        _analyte("chloride", "Cl", 35.45, 1),
        _analyte("bicarbonate", "BICARB, HCO3", 61.017, 1),
        _analyte("calcium", "Ca, Ca2+, total calcium, ionized calcium", 40.078, 2),
        _analyte("magnesium", "Mg, Mg2+", 24.305, 2),
        # Reported as phosphorus. Its charge depends on pH, so it has no valence.
        _analyte("phosphate", "PHOS, phosphorus, inorganic phosphate", 30.974),
        _analyte("iron", "Fe", 55.845),
        _analyte("testosterone", "TESTOS", 288.43),
        _analyte("cortisol", "", 362.47),
        _analyte("25-hydroxyvitamin D", "25-OH vitamin D, 25-OH vitamin D3, 25-hydroxyvitamin D3, 25(OH)D", 400.65),
        # Per monomer, as laboratories that report mmol/L count it.
        _analyte("hemoglobin", "haemoglobin, HGB, Hb", 16114.0),
        _analyte("albumin", "ALB"),
        _analyte("total protein", "PROT, protein"),
        _analyte("C-reactive protein", "CRP, hs-CRP"),
        _analyte("fibrinogen", "FIBRINO"),
    ),
    Assay.HBA1C: (
        _analyte("HbA1c", "A1c, hemoglobin A1c, haemoglobin A1c, glycated hemoglobin, glycated haemoglobin"),
    ),
    Assay.COUNT: (
        _analyte("platelets", "PLAT, PLT, platelet, platelet count, thrombocytes"),
        _analyte("leukocytes", "WBC, leucocytes, white blood cells, white blood cell count"),
        _analyte("erythrocytes", "RBC, red blood cells, red blood cell count"),
        _analyte("neutrophils", "NEUT, ANC, neutrophil count"),
        _analyte("lymphocytes", "LYM, ALC, lymphocyte count"),
        _analyte("monocytes", "MONO"),
        _analyte("eosinophils", "EOS"),
        _analyte("basophils", "BASO"),
        _analyte("reticulocytes", "RETI"),
        _analyte("CD4", "CD4 count, CD4 cells"),
    ),
    Assay.ENZYME: (
        _analyte("alanine aminotransferase", "ALT, ALAT, SGPT"),
        _analyte("aspartate aminotransferase", "AST, ASAT, SGOT"),
        _analyte("alkaline phosphatase", "ALP, alk phos"),
        _analyte("gamma-glutamyl transferase", "GGT"),
        _analyte("lactate dehydrogenase", "LDH"),
        _analyte("creatine kinase", "CK, CPK"),
        _analyte("amylase"),
        _analyte("lipase"),
    ),
    Assay.HORMONE: (
        _analyte("thyrotropin", "TSH, thyroid-stimulating hormone"),
        _analyte("insulin"),
        _analyte("follicle-stimulating hormone", "FSH"),
        _analyte("luteinizing hormone", "LH"),
    ),
}
ANALYTES: tuple[Analyte, ...] = tuple(analyte for group in _BY_ASSAY.values() for analyte in group)

_SEPARATORS = str.maketrans("", "", " _-.")


def _key(name: str) -> str:
    return name[:MAX_LENGTH].strip().lower().translate(_SEPARATORS)


_NAMED = {
    _key(name): Substance(analyte.name, analyte.molar_mass, analyte.valence, assay)
    for assay, group in _BY_ASSAY.items()
    for analyte in group
    for name in (analyte.name, *analyte.synonyms)
}
_KNOWN = {specimen + key: found for key, found in _NAMED.items() for specimen in ("", "serum", "plasma", "blood")}
_UNKNOWN = Substance()


def substance_of(marker: str, analyte: str | None, molar_mass: float | None) -> Substance:
    """Only a whole name counts: "log bilirubin" is not bilirubin."""
    if analyte is None:
        found = _KNOWN.get(_key(marker), _UNKNOWN)
    else:
        found = _KNOWN.get(_key(analyte)) or Substance(unknown_name=analyte[:MAX_LENGTH])
    if molar_mass is None:
        return found
    if not 0 < molar_mass < math.inf:
        raise Refusal("invalid_request", "molar_mass must be a positive number of grams per mole.")
    return Substance(found.analyte, molar_mass, found.valence, found.assay or Assay.CHEMICAL, found.unknown_name)


@lru_cache(maxsize=128)
def nearest_analyte(name: str) -> str | None:
    return _NAMED[get_close_matches(_key(name)[:40], _NAMED, n=1, cutoff=0)[0]].analyte
