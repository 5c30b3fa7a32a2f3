"""The densities of the coefficient, the log hazard ratio and the hazard ratio, with the Jacobian between them."""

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
    found, shown, own = analysis.densities(specification.coefficients, contrasts, at)
    findings = common_findings(specification, contrasts) + own
    labels, causes = ([each[row] for row in shown.tolist()] for each in (contrasts.labels, contrasts.cause_column))
    return {
        "densities": Table(
            {
                "label": tables.each_repeated(labels, points),
                "cause": tables.each_repeated(causes, points),
                **{name: column.ravel() for name, column in found._asdict().items()},
            }
        ),
        **tables.explained(specification, contrasts.conversions, findings),
    }
