"""Code that gives a fitting package exactly the stated prior.

The code states the association structure and the prior in the package's own parameterization and order of
coefficients. Where the package's term differs only in scale, the prior is moved to it and a finding says so. What
the package cannot express is refused as `not_expressible`, with what it would accept.
"""

from jmprior.core.checks.links import link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.operations import tables
from jmprior.render.export import TARGETS
from jmprior.render.export.study import Study
from jmprior.schemas.export import ExportRequest, ExportResponse


def export(request: ExportRequest) -> ExportResponse:
    model, priors = built = request.build()
    coefficients = tables.coefficient_rows(request, built)
    target = TARGETS[request.target]
    prior_texts = [row["prior"] for row in coefficients]
    script = target.write(Study(model, priors, prior_texts, request.time_unit, request.glmms or []))
    return {
        "target": request.target,
        "language": target.language,
        "code": "\n".join(script.lines) + "\n",
        "coefficients": coefficients,
        "exported": script.rows,
        "findings": tables.finding_rows(
            script.findings, sign_restrictions(model, priors), link_findings(model, priors)
        ),
    }
