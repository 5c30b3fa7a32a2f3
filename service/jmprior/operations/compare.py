"""Several specifications on the same contrasts, as one table. Any of them can be a fitting package's default."""

from typing import Any

from jmprior.core.checks.links import link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.findings import Finding
from jmprior.core.summaries import threshold_probabilities
from jmprior.operations import tables
from jmprior.operations.alternatives import compared
from jmprior.operations.hazard_ratios import implications
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.compare import CompareRequest, CompareResponse


def compare(request: CompareRequest) -> CompareResponse:
    ratios: list[Any] = []
    probabilities: list[Any] = []
    coefficients: list[Any] = []
    findings: list[Finding] = []
    thresholds, shared = request.thresholds, set[Finding]()
    names = [request.name, *(alternative.name or "" for alternative in request.alternatives)]
    for name, path, specification, built, contrasts, found in compared(request):
        per_specification = len(contrasts.labels) * (len(request.levels) + len(thresholds))
        require_rows_out(per_specification * (1 + len(request.alternatives)), "contrasts", contrasts.labels, names)
        sums = built.priors.log_hazard_ratios(contrasts.differences)
        rows, implied = implications(*built, contrasts, request.levels, request.plausibility, sums=sums)
        tails = (
            tables.probability_rows(contrasts.labels, thresholds, *threshold_probabilities(sums, thresholds))
            if thresholds
            else []
        )
        for table, own in (
            (ratios, rows),
            (probabilities, tails),
            (coefficients, tables.coefficient_rows(specification, built)),
        ):
            table += [{"specification": name, **row} for row in own]
        for finding in (*found, *implied, *sign_restrictions(*built), *link_findings(*built)):
            # What is said of the request's own terms is not said again for each alternative that shares them.
            if not path:
                shared.add(finding)
                findings.append(finding)
            elif finding not in shared:
                findings.append(finding._replace(path=path, message=f"Under {name!r}: {finding.message}"))
    return {
        "hazard_ratios": ratios,
        "probabilities": probabilities,
        "coefficients": coefficients,
        "findings": tables.finding_rows(findings),
        "interpretation": INTERPRETATION,
    }
