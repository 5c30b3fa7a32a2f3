"""What the priors, or a fit, say about each contrast's hazard ratio."""

from jmprior.analyses.implications import implications
from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.hazard_ratios import HazardRatiosRequest, HazardRatiosResponse


def hazard_ratios(request: HazardRatiosRequest) -> HazardRatiosResponse:
    specification = request.build()
    contrasts = build_contrasts(specification.model, request.contrasts)
    require_rows_out(
        len(contrasts.labels) * (len(request.levels) + len(request.thresholds)), "contrasts", contrasts.labels
    )
    implied = implications(specification, contrasts, request.levels, request.plausible, request.thresholds)
    findings = common_findings(specification, contrasts) + implied.findings
    return {
        "hazard_ratios": tables.hazard_ratio_rows(implied),
        "probabilities": tables.probability_rows(implied),
        **tables.explained(specification, contrasts.conversions, findings),
    }
