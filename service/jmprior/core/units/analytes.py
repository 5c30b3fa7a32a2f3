"""What a marker measures, as far as converting its units needs to know."""

import math
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache

from jmprior.core.errors import Refusal
from jmprior.core.units.text import MAX_LENGTH


class Assay(Enum):
    """How an analyte is reported. It decides what `G/L`, `MIU` and `U` mean."""

    CHEMICAL = auto()
    COUNT = auto()
    ENZYME = auto()
    HORMONE = auto()
    HBA1C = auto()
    PER_CREATININE = auto()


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


HEMOGLOBIN_MONOMER = 16114.0
CREATININE = 113.12

# Molar masses are in g/mol. The codes in capitals are mostly CDISC's. Left out are names with several meanings (TG, Cr,
# Glu, P, vitamin D), and substances that laboratories weigh in several forms (ammonia, thiamine, vitamin B6).
_BY_ASSAY = {
    Assay.CHEMICAL: (
        _analyte("bilirubin", "BILI, total bilirubin, TBILI, TBIL, serBilir", 584.67),
        _analyte("direct bilirubin", "BILDIR", 584.67),
        _analyte("indirect bilirubin", "BILIND", 584.67),
        _analyte("creatinine", "CREAT, crea, SCr", CREATININE),
        _analyte("glucose", "GLUC, fasting glucose, FPG", 180.156),
        _analyte("cholesterol", "CHOL, total cholesterol, serChol", 386.66),
        _analyte("LDL cholesterol", "LDL, LDL-C", 386.66),
        _analyte("HDL cholesterol", "HDL, HDL-C", 386.66),
        _analyte("VLDL cholesterol", "VLDL, VLDL-C", 386.66),
        _analyte("non-HDL cholesterol", "NONHDL, non-HDL-C", 386.66),
        _analyte("triglycerides", "TRIG, triglyceride", 885.45),
        _analyte("urea", "", 60.056),
        # Laboratories report the mass of the nitrogen but the moles of urea, which holds two atoms of it.
        _analyte("urea nitrogen", "BUN, UREAN", 28.014),
        _analyte("uric acid", "URATE", 168.11),
        _analyte("lactate", "LACTICAC, lactic acid", 90.08),
        _analyte("beta-hydroxybutyrate", "BHYXBTR, BHB", 104.105),
        _analyte("homocysteine", "HOMOCY", 135.18),
        _analyte("methylmalonic acid", "MMA", 118.09),
        _analyte("ethanol", "", 46.069),
        _analyte("sodium", "Na, Na+", 22.990, 1),
        _analyte("potassium", "K, K+", 39.098, 1),
        _analyte("chloride", "Cl", 35.45, 1),
        _analyte("bicarbonate", "BICARB, HCO3", 61.017, 1),
        _analyte("carbon dioxide", "CO2, total CO2", valence=1),
        _analyte("anion gap", "ANIONG, ANIONG3, ANIONG4", valence=1),
        _analyte("lithium", "Li", 6.94, 1),
        _analyte("calcium", "Ca, Ca2+, total calcium, ionized calcium, CAION, calcium ionized", 40.078, 2),
        _analyte("corrected calcium", "CACR, CACRALB, calcium corrected", 40.078, 2),
        _analyte("magnesium", "Mg, Mg2+", 24.305, 2),
        # Reported as phosphorus. Its charge depends on pH, so it has no valence.
        _analyte("phosphate", "PHOS, phosphorus, inorganic phosphate", 30.974),
        _analyte("iron", "Fe", 55.845),
        _analyte("total iron binding capacity", "IBCT, TIBC", 55.845),
        _analyte("copper", "", 63.546),
        _analyte("zinc", "Zn", 65.38),
        _analyte("testosterone", "TESTOS, total testosterone", 288.43),
        _analyte("free testosterone", "TESTOSFR, testosterone free", 288.43),
        _analyte("dihydrotestosterone", "DHT", 290.45),
        _analyte("androstenedione", "ANDSTNDN", 286.42),
        _analyte("dehydroepiandrosterone", "DHEA", 288.43),
        _analyte("dehydroepiandrosterone sulfate", "DHEAS", 368.49),
        _analyte("estradiol", "ESTRDIOL, oestradiol", 272.39),
        _analyte("estriol", "", 288.39),
        _analyte("estrone", "", 270.37),
        _analyte("progesterone", "PROGEST", 314.47),
        _analyte("17-hydroxyprogesterone", "HYPGST17, 17-OHP", 330.47),
        _analyte("cortisol", "CORTFR, free cortisol, cortisol free", 362.47),
        _analyte("aldosterone", "ALDSTRN", 360.45),
        _analyte("thyroxine", "T4, total T4", 776.87),
        _analyte("free thyroxine", "T4FR, FT4, free T4, thyroxine free", 776.87),
        _analyte("triiodothyronine", "T3, total T3", 650.98),
        _analyte("free triiodothyronine", "T3FR, FT3, free T3, triiodothyronine free", 650.98),
        _analyte("parathyroid hormone", "PTH, PTHI, PTHW, iPTH, intact PTH, parathyroid hormone intact", 9425.0),
        _analyte("adrenocorticotropic hormone", "ACTH", 4541.1),
        _analyte("C-peptide", "", 3020.3),
        _analyte("B-type natriuretic peptide", "BNP, brain natriuretic peptide", 3464.1),
        _analyte("NT-proBNP", "BNPPRONT, N-terminal proB-type natriuretic peptide", 8457.5),
        _analyte("vitamin A", "VITA, retinol", 286.46),
        # By convention, folate is weighed as folic acid and vitamin B12 as cyanocobalamin.
        _analyte("folate", "VITB9, vitamin B9, folic acid", 441.40),
        _analyte("vitamin B12", "VITB12, B12, cobalamin", 1355.4),
        _analyte("vitamin C", "VITC, ascorbic acid", 176.12),
        _analyte(
            "25-hydroxyvitamin D",
            "25-OH vitamin D, 25-OH vitamin D3, 25-hydroxyvitamin D3, 25(OH)D, V25HD3, VTD2D3IT",
            400.65,
        ),
        _analyte("calcitriol", "CLCTRIOL, VTD3125, 1,25-dihydroxyvitamin D, 1,25-dihydroxyvitamin D3", 416.65),
        _analyte("alpha-tocopherol", "ALTCPHRL, VITE, vitamin E", 430.72),
        _analyte("vitamin K1", "VITK1, phylloquinone", 450.71),
        # Per monomer, as laboratories that report mmol/L count it.
        _analyte("hemoglobin", "haemoglobin, HGB, Hb", HEMOGLOBIN_MONOMER),
        _analyte("MCH", "ery. mean corpuscular hemoglobin", HEMOGLOBIN_MONOMER),
        _analyte("MCHC", "ery. mean corpuscular HGB concentration", HEMOGLOBIN_MONOMER),
        _analyte("albumin", "ALB"),
        _analyte("total protein", "PROT, protein"),
        _analyte("C-reactive protein", "CRP, hs-CRP"),
        _analyte("fibrinogen", "FIBRINO"),
    ),
    Assay.HBA1C: (
        _analyte(
            "HbA1c",
            "A1c, HBA1CHGB, hemoglobin A1c, hemoglobin A1c/hemoglobin, haemoglobin A1c, glycated hemoglobin, "
            "glycated haemoglobin",
        ),
    ),
    Assay.PER_CREATININE: (
        _analyte("albumin/creatinine", "ALBCREAT, UACR, albumin-to-creatinine ratio, albumin-creatinine ratio"),
        _analyte("protein/creatinine", "PROTCRT, UPCR, protein-to-creatinine ratio, protein-creatinine ratio"),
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
        _analyte("CD8", "CD8 count, CD8 cells"),
    ),
    Assay.ENZYME: (
        _analyte("alanine aminotransferase", "ALT, ALAT, SGPT"),
        _analyte("aspartate aminotransferase", "AST, ASAT, SGOT"),
        _analyte("alkaline phosphatase", "ALP, alk phos"),
        _analyte("gamma-glutamyl transferase", "GGT"),
        _analyte("lactate dehydrogenase", "LDH"),
        _analyte("creatine kinase", "CK, CPK"),
        _analyte("creatine kinase MB", "CKMB"),
        _analyte("amylase", "AMYLASEP, pancreatic amylase"),
        _analyte("lipase", "LIPASET, LIPASEP"),
        _analyte("acid phosphatase", "ACPHOS"),
        _analyte("aldolase"),
        _analyte("angiotensin-converting enzyme", "ACE"),
        _analyte("cholinesterase", "CHOLINES"),
        _analyte("glucose-6-phosphate dehydrogenase", "G6PD, G6PDA"),
        _analyte("glutamate dehydrogenase", "GLDH"),
        # For any other enzyme whose U is a micromole a minute.
        _analyte("enzyme"),
    ),
    Assay.HORMONE: (
        _analyte("thyrotropin", "TSH, thyroid-stimulating hormone"),
        _analyte("insulin", "fasting insulin", 5807.6),
        _analyte("follicle-stimulating hormone", "FSH"),
        _analyte("luteinizing hormone", "LH"),
        _analyte("choriogonadotropin", "HCG, HCGND, beta-hCG, choriogonadotropin beta"),
        _analyte("prolactin", "PROLCTN"),
        _analyte("somatotrophin", "SOMATRO, growth hormone"),
        _analyte("erythropoietin", "EPO"),
    ),
}
ANALYTES: tuple[Analyte, ...] = tuple(analyte for group in _BY_ASSAY.values() for analyte in group)

_SEPARATORS = str.maketrans("", "", " _-.,")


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


@lru_cache(maxsize=128)
def substance_of(marker: str, analyte: str | None, molar_mass: float | None) -> Substance:
    """Look up `analyte`, or else the marker's name. The whole name must match: "log bilirubin" is not bilirubin."""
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
