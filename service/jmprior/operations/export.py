"""Code that gives a fitting package exactly the stated prior.

The code states the association structure and the prior in the package's own parameterization and order of
coefficients. Where the package's term differs only in scale, the prior is moved to it and a finding says so. What
the package cannot express is refused as `not_expressible`, with what it would accept.
"""

from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.render.export import TARGETS, script_for
from jmprior.schemas.export import ExportRequest, ExportResponse


def export(request: ExportRequest) -> ExportResponse:
    specification = request.build()
    script = script_for(request.target, specification, request)
    return {
        "target": request.target,
        "language": TARGETS[request.target].language,
        "code": script.code,
        "coefficients": tables.coefficient_rows(specification),
        "exported": script.rows,
        "findings": tables.finding_rows(script.findings + common_findings(specification)),
    }
