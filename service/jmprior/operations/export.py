"""Code that gives a fitting package exactly the stated prior.

The code states the association structure and the prior in the package's own parameterization and order of
coefficients. Where the package's term differs only in scale, the prior is moved to it and a finding says so. What
the package cannot express is refused as `not_expressible`, with what it would accept. With `cover`, a prior that it
cannot take is replaced by one that it can, and the code goes on to reweight the draws to the stated prior.
"""

from jmprior.analyses.covering.single import largest_ratio
from jmprior.core.checks.common import common_findings
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.operations.scripts import script_or_cover
from jmprior.render.export import TARGETS
from jmprior.render.export.covers import Covered
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.export import CoverRow, ExportRequest, ExportResponse
from jmprior.schemas.terms import as_request

_UNNEEDED = Finding(
    "cover_unneeded",
    "info",
    "cover",
    "This target takes the stated priors, so the code fits them. There is nothing to reweight, and no update.",
)


def export(request: ExportRequest) -> ExportResponse:
    if request.contrasts and not request.cover:
        raise Refusal("invalid_request", "Contrasts are for the reweighting that cover: true adds.", "contrasts")
    stated = request.build()
    script, covered = script_or_cover(request.target, request, stated, request.contrasts)
    findings = [*script.findings, *common_findings(stated), *([_UNNEEDED] if request.cover and not covered else [])]
    answer: ExportResponse = {
        "target": request.target,
        "language": TARGETS[request.target].language,
        "code": script.code,
        "coefficients": tables.coefficient_rows(stated),
        "exported": script.rows,
        "covers": _cover_rows(covered, stated) if covered else [],
        "findings": tables.finding_rows(findings),
    }
    if request.cover:
        fitted = covered.fitted if covered else as_request(request.terms, stated, request.joint_prior)
        answer["terms"], answer["joint_prior"], answer["causes"] = fitted.terms, fitted.joint_prior, fitted.causes
    if covered:
        answer["update"] = covered.update
    elif request.contrasts:
        build_contrasts(stated.model, request.contrasts)  # So that one request is refused alike for every target.
    return answer


def _cover_rows(covered: Covered, stated: Specification) -> list[CoverRow]:
    priors, covers = stated.prior_texts(), covered.cover.specification.prior_texts()
    return [
        {
            "name": stated.model.columns[column].name,
            "prior": priors[column],
            "cover": covers[column],
            "largest_ratio": largest_ratio(bound.log_ratio),
            "bounded": bound.everywhere,
            "lower": bound.lower,
            "upper": bound.upper,
        }
        for column, bound in covered.cover.bounds.items()
    ]
