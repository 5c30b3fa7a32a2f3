"""Several specifications on the same contrasts, as one table. Any of them can be a fitting package's default."""

from typing import Any

from jmprior.core.checks.common import common_findings
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.operations.alternatives import Comparison
from jmprior.schemas.answers import interpretations, of_joint_model
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.compare import CompareRequest, CompareResponse
from jmprior.schemas.contrasts import build_contrasts


def compare(request: CompareRequest) -> CompareResponse:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    names = [
        request.name,
        *["posterior"] * bool(request.fitted),
        *(alternative.name or "" for alternative in request.alternatives),
    ]
    per_case = len(contrasts.labels) * (len(request.levels) + len(request.thresholds))
    require_rows_out(per_case * len(names), "contrasts", contrasts.labels, names)
    comparison = Comparison(
        request, model, contrasts, request.levels, request.time_unit, request.plausible, request.thresholds
    )
    ratios: list[Any] = []
    probabilities: list[Any] = []
    coefficients: list[Any] = []
    findings: list[Finding] = []
    sources, joint = [], True
    for name, path, implied, notes, unknown in comparison.cases(request.name, request.alternatives):
        sources.append(implied.specification.source.name)
        joint &= of_joint_model(implied.specification)
        priors = [
            row for column, row in enumerate(tables.coefficient_rows(implied.specification)) if column not in unknown
        ]
        ratios += [{"specification": name, **row} for row in tables.hazard_ratio_rows(implied)]
        probabilities += [{"specification": name, **row} for row in tables.probability_rows(implied)]
        coefficients += [{"specification": name, **row} for row in priors]
        # What has been said of the request's own terms is not said again for each alternative that shares them.
        findings += [
            finding._replace(path=path, message=f"Under {name!r}: {finding.message}") if path else finding
            for finding in (*notes, *common_findings(implied.specification, implied.contrasts), *implied.findings)
            if finding not in findings
        ]
    return {
        "hazard_ratios": ratios,
        "probabilities": probabilities,
        "coefficients": coefficients,
        "findings": tables.finding_rows(findings),
        "interpretation": " ".join(interpretations(joint)[source] for source in dict.fromkeys(sources)),
    }
