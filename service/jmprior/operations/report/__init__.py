"""One self-contained HTML document that supports a prior's justification.

It states the model and the prior, and shows the hazard ratios that they imply, their sensitivity to other priors, the
findings, the prior's worth in events and code for fitting. It ends with the request that reproduces it.
"""

from typing import Any

from jmprior.core.checks.links import is_linear
from jmprior.core.errors import Refusal
from jmprior.core.model import Model
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.alternatives import compared
from jmprior.operations.diagnostics import diagnostics
from jmprior.operations.export import export
from jmprior.operations.figures.bands import curve_plot, trajectory_plot
from jmprior.operations.figures.cases import Case, comparison, forest_plot, summarized
from jmprior.operations.figures.densities import density_plot
from jmprior.operations.report.sensitivity import OPTIONAL_WORK, PRINTED_ROWS, sensitivity
from jmprior.operations.report.worth import trial_design, worth_of_terms
from jmprior.render.figures.plots import Densities, Forest
from jmprior.render.report import written
from jmprior.render.report.content import Code, Content, Contrast
from jmprior.schemas import limits
from jmprior.schemas.answers import Finding
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.diagnostics import DiagnosticsRequest
from jmprior.schemas.documents import Document
from jmprior.schemas.export import ExportRequest
from jmprior.schemas.report import MEDIA_TYPE, ReportRequest

_DENSITY_PANELS = 4
_USUAL_TARGETS, _GENERAL_TARGETS = ("jmbayes2", "rstanarm"), ("stan", "jags")


def report(request: ReportRequest) -> Document:
    (own,) = compared(comparison(request, request.name, request.contrasts, []))
    if (count := len(own.contrasts.labels)) > limits.REPORT_CONTRASTS:
        message = (
            f"A report holds up to {limits.REPORT_CONTRASTS} contrasts; this has {count:,}. Use hazard-ratios for more."
        )
        raise Refusal("limit_exceeded", message, "contrasts")
    model, stated = own.built.model, summarized(own, request.level, request.plausibility)
    checks = diagnostics(
        DiagnosticsRequest.model_construct(**{name: getattr(request, name) for name in DiagnosticsRequest.model_fields})
    )
    curve = curve_plot(request, request.curve, request.level) if request.curve else None
    trajectory = trajectory_plot(request, request.trajectory, request.level) if request.trajectory else None
    design = trial_design(request, own)
    worth = worth_of_terms(request, model, design)
    content = Content(
        request=request,
        built=own.built,
        checks=checks,
        linear=all(map(is_linear, model.terms)) and not model.partners,
        contrasts=_contrasts(request, model, stated),
        overview=_overview(stated),
        curve=curve,
        trajectory=trajectory,
        sensitivity=sensitivity(request, stated, [each.term_sd for each in worth]),
        findings=_distinct(checks["findings"], *(part[1]["findings"] for part in (curve, trajectory) if part)),
        worth=worth,
        design=design,
        code=_code(request),
    )
    return Document(written(content), MEDIA_TYPE)


def _overview(stated: Case) -> Densities | Forest:
    """Densities, unless they are too many, or point masses would make up most of the picture."""
    if len(stated.rows) > _DENSITY_PANELS or stated.sums.discrete.all():
        return forest_plot([stated], PRINTED_ROWS)
    try:
        with Budget(OPTIONAL_WORK):
            return density_plot([stated])
    except (Refusal, OverBudget):
        return forest_plot([stated])


def _contrasts(request: ReportRequest, model: Model, stated: Case) -> list[Contrast]:
    """A user's label need not say what moves, so each row is also put in words, as a row without a label is."""
    rows: list[Any] = [{key: value for key, value in row.items() if key != "label"} for row in request.contrasts]
    # A row alone does not settle an interaction, which the words do not depend on.
    alone = Model([term._replace(times=None, name=name) for term, name in zip(model.terms, model.names, strict=True)])
    moves: dict[object, list[str]] = {}
    for place, (row, move) in enumerate(zip(request.contrasts, build_contrasts(alone, rows).labels, strict=True)):
        moves.setdefault(row.get("label", place), []).append(move)
    differences = stated.compared.contrasts.differences.tolist()
    return list(map(Contrast, stated.rows, moves.values(), differences))


def _code(request: ReportRequest) -> list[Code]:
    def code_for(target: str) -> Code:
        fields: dict[str, Any] = {name: getattr(request, name) for name in ("terms", "joint_prior", "time_unit")}
        try:
            return Code(target, export(ExportRequest.model_construct(target=target, **fields)))
        except Refusal as refusal:
            return Code(target, None, refusal.message)

    code = [
        code_for(target) for target in dict.fromkeys(_USUAL_TARGETS if request.targets is None else request.targets)
    ]
    for target in _GENERAL_TARGETS if request.targets is None else ():
        if not any(each.answer for each in code):
            code.append(code_for(target))
    return code


def _distinct(*found: list[Finding]) -> list[Finding]:
    """Each message once, the gravest first."""
    findings = {finding["message"]: finding for findings in found for finding in findings}
    return sorted(findings.values(), key=lambda finding: ("error", "warning", "info").index(finding["severity"]))
