"""The densities of the coefficient, the log hazard ratio and the hazard ratio, with the Jacobian between them."""

import numpy as np

from jmprior.analyses import densities as analysis
from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.operations.columns import Table
from jmprior.schemas.base import at_or_count, require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.densities import DensitiesRequest, DensitiesResponse


def densities(request: DensitiesRequest) -> DensitiesResponse:
    specification = request.build()
    contrasts = build_contrasts(specification.model, request.contrasts)
    at = at_or_count(request.at, request.points, 200)
    points = at if isinstance(at, int) else len(at)
    require_rows_out(len(contrasts.labels) * points, "contrasts", contrasts.labels)
    found = analysis.densities(specification.coefficients, contrasts, at)
    findings = common_findings(specification, contrasts) + found.findings
    x, density, cdf = found.profile
    figures = {
        "hazard_ratio": found.ratio,
        "log_hazard_ratio": x,
        "coefficient": x / found.difference + 0.0,
        "density_hazard_ratio": found.per_ratio,
        "density_log_hazard_ratio": density,
        "density_coefficient": density * np.abs(found.difference),
        "jacobian": found.jacobian,
        "cdf": cdf,
    }
    return {
        "densities": Table(
            {
                "label": tables.each_repeated(contrasts.labels, points),
                "cause": tables.each_repeated(contrasts.cause_column, points),
                **{name: column.ravel() for name, column in figures.items()},
            }
        ),
        **tables.explained(specification, contrasts.conversions, findings),
    }
