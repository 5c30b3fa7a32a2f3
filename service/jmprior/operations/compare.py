"""Several specifications on the same contrasts, as one table. Any of them can be a fitting package's default."""

from jmprior.core.checks.common import common_findings
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.operations.alternatives import Comparison, own_specification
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
    own = own_specification(request, model, request.alternatives)
    comparison = Comparison(
        request, own, contrasts, request.levels, request.time_unit, request.plausible, request.thresholds
    )
    ratios, probabilities, coefficients = [], [], []
    findings: list[Finding] = []
    sources, joint = [], True
    for name, path, implied, notes, unknown in comparison.cases(request.name, request.alternatives):
        sources.append(implied.specification.source.name)
        joint &= of_joint_model(implied.specification)
        priors = [
            row for column, row in enumerate(tables.coefficient_rows(implied.specification)) if column not in unknown
        ]
        ratios.append((name, tables.hazard_ratio_rows(implied)))
        probabilities.append((name, tables.probability_rows(implied)))
        coefficients.append((name, priors))
        # What has been said of the request's own terms is not said again for each alternative that shares them.
        findings += [
            finding._replace(path=path, message=f"Under {name!r}: {finding.message}") if path else finding
            for finding in (*notes, *common_findings(implied.specification, implied.contrasts), *implied.findings)
            if finding not in findings
        ]
    return {
        "hazard_ratios": tables.by_specification(ratios),
        "probabilities": tables.by_specification(probabilities),
        "coefficients": tables.by_specification(coefficients),
        "findings": tables.finding_rows(findings),
        "interpretation": " ".join(interpretations(joint)[source] for source in dict.fromkeys(sources)),
    }
