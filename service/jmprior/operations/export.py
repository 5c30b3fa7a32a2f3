"""Code that gives a fitting package exactly the stated prior.

The code states the association structure and the prior in the package's own parameterization and order of
coefficients. Where the package's term differs only in scale, the prior is moved to it and a finding says so. What
the package cannot express is refused as `not_expressible`, with what it would accept. With `cover`, a prior that it
cannot take is replaced by one that it can, and the code goes on to reweight the draws to the stated prior.
"""

from jmprior.core import work
from jmprior.core.checks.common import common_findings
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.render.export import TARGETS, script_for
from jmprior.render.export.covers import Covered, cover_for, covered_script, largest_ratio
from jmprior.render.export.layout import Script
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.export import CoverRow, ExportRequest, ExportResponse
from jmprior.schemas.terms import as_request

_OFFER = " Or send cover: true, to fit a prior that this package takes and reweight the draws to the stated one."
# A refusal must be quick. Where trying the cover would take more than this, it is offered untried.
_WORK_FOR_AN_OFFER = 10_000_000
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
    script, covered = _script(request, stated)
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


def _script(request: ExportRequest, stated: Specification) -> tuple[Script, Covered | None]:
    try:
        return script_for(request.target, stated, request), None
    except Refusal as refusal:
        if refusal.code != "not_expressible":
            raise
        if not request.cover:
            refusal.message += _OFFER * _cover_would_help(request, stated)
        elif covered := covered_script(request.target, request, stated, request, request.contrasts):
            return covered.script, covered
        raise


def _cover_would_help(request: ExportRequest, stated: Specification) -> bool:
    with work.Budget(_WORK_FOR_AN_OFFER):
        try:
            cover = cover_for(request.target, stated, request)
            return bool(cover and script_for(request.target, cover.specification, request))
        except Refusal:
            return False
        except work.OverBudget:
            return True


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
