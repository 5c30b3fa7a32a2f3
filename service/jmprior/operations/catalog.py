"""What the service knows, from the same tables that its code uses."""

from typing import get_args

from pydantic import BaseModel

from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import RefusalCode
from jmprior.core.findings import FINDINGS
from jmprior.core.terms.bases import SHORT_NAMES
from jmprior.core.terms.term import FEATURES, SCALES
from jmprior.core.units import ANALYTES, DAYS_PER, unit_catalog
from jmprior.operations import tables
from jmprior.render.export import TARGETS
from jmprior.schemas import limits
from jmprior.schemas.bases import TIME_KINDS
from jmprior.schemas.catalog import Catalog
from jmprior.schemas.joint_priors import JOINT_FAMILIES
from jmprior.schemas.priors import PRIOR_SCHEMAS
from jmprior.schemas.transforms import KINDS


def _own_fields(schema: type[BaseModel], required: bool | None = None) -> list[str]:
    fields = schema.model_fields.items()
    return [
        name for name, field in fields if name not in ("family", "kind") and required in (None, field.is_required())
    ]


def catalog() -> Catalog:
    stated_limits = {name.lower(): value for name, value in vars(limits).items() if isinstance(value, int | float)}
    return {
        "families": [
            {
                "name": name,
                "parameters": [each.name for each in family.parameters]
                or _own_fields(PRIOR_SCHEMAS[name], required=True),
                "one_sided": family.one_sided,
            }
            for name, family in FAMILIES.items()
        ],
        "joint_families": [
            {"name": name, "parameters": _own_fields(schema), "one_sided": False}
            for name, schema in JOINT_FAMILIES.items()
        ],
        "features": [
            {
                "name": feature.name,
                "description": feature.description,
                "time_power": feature.time_power,
                "natural": feature.natural,
                "kinetic": feature.kinetic,
                "takes_lag": feature.lagged,
                "takes_window": feature.windowed,
            }
            for feature in FEATURES.values()
        ],
        "scales": list(SCALES),
        "transforms": [
            {"kind": kind, "parameters": _own_fields(schema), "required": _own_fields(schema, required=True)}
            for kind, schema in KINDS.items()
        ],
        "bases": list(SHORT_NAMES),
        "time_functions": list(TIME_KINDS),
        "units": [
            {"symbol": unit.symbol, "kind": unit.kind, "spellings": list(unit.spellings)} for unit in unit_catalog()
        ],
        "time_units": tables.rows_of(name=DAYS_PER, days=DAYS_PER.values()),
        "analytes": [
            {"name": each.name, "molar_mass": each.molar_mass, "valence": each.valence, "synonyms": list(each.synonyms)}
            for each in ANALYTES
        ],
        "export_targets": list(TARGETS),
        "package_defaults": list(PACKAGE_DEFAULTS),
        "finding_codes": tables.rows_of(code=FINDINGS, meaning=FINDINGS.values()),
        "error_codes": list(get_args(RefusalCode)),
        "limits": tables.rows_of(name=stated_limits, value=stated_limits.values()),
    }
