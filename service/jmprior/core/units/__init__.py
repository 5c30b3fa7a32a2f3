"""Laboratory and time units as clinicians spell them: converted exactly, or refused with the reason."""

from jmprior.core.units.analytes import ANALYTES, Substance, substance_of
from jmprior.core.units.conversion import Conversion, convert
from jmprior.core.units.table import unit_catalog
from jmprior.core.units.times import DAYS_PER, split_time, time_unit_named

__all__ = [
    "ANALYTES",
    "DAYS_PER",
    "Conversion",
    "Substance",
    "convert",
    "split_time",
    "substance_of",
    "time_unit_named",
    "unit_catalog",
]
