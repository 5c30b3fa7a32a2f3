"""One self-contained HTML document that supports a prior's justification.

It states the model and the prior, and shows the hazard ratios that they imply, their sensitivity to other priors, the
findings, the prior's worth in events and code for fitting. It ends with the request that reproduces it.
"""

from jmprior.analyses.diagnostics import diagnose
from jmprior.analyses.implications import Case
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import row_descriptions
from jmprior.core.errors import Refusal
from jmprior.core.findings import in_order
from jmprior.core.work import Budget, OverBudget
from jmprior.operations import tables
from jmprior.operations.alternatives import Comparison
from jmprior.operations.report.sensitivity import OPTIONAL_WORK, PRINTED_ROWS, THRESHOLDS, sensitivity
from jmprior.operations.report.worth import planned_trial, worth_of_columns
from jmprior.render.export import script_for
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.plots import Densities, Forest
from jmprior.render.figures.results import band_coverages, curve_plot, forest_plot, trajectory_plot
from jmprior.render.report import written
from jmprior.render.report.content import Code, Content, Contrast
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import drawn
from jmprior.schemas.report import MEDIA_TYPE, ReportRequest

_DENSITY_PANELS = 4
_USUAL_TARGETS, _GENERAL_TARGETS = ("jmbayes2", "rstanarm"), ("stan", "jags")


def report(request: ReportRequest) -> Document:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    if (count := len(contrasts.labels)) > limits.REPORT_CONTRASTS:
        message = f"A report holds up to {limits.REPORT_CONTRASTS} contrasts; this has {count:,}."
        raise Refusal("limit_exceeded", f"{message} Use hazard-ratios for more.", "contrasts")
    elicited = request.elicit(model, contrasts) if request.has_statements else None
    specification = elicited.specification if elicited else request.build(model)
    comparison = Comparison(request, model, contrasts, [request.level], request.plausible, THRESHOLDS)
    stated = comparison.case(request.name, "", specification)
    domains, findings = diagnose(
        specification, stated.implied, request.evidence(private=not request.include_values), request.plausible.swing
    )
    findings += elicited.findings if elicited else []

    curve = over_time = None
    if request.curve:
        with drawn("curve", request.curve):
            curve = request.curve.analyze(specification, band_coverages(request.level))
        findings += curve.findings
    if request.trajectory:
        with drawn("trajectory", request.trajectory):
            over_time = request.trajectory.analyze(specification, band_coverages(request.level))
        findings += over_time.findings

    trial = planned_trial(request.design, stated.implied)
    worth = worth_of_columns(specification, request.design, trial)
    content = Content(
        request=request,
        specification=specification,
        explained=tables.explained(specification, contrasts.conversions, []),
        fit=elicited.fit if elicited else [],
        domains=domains,
        contrasts=_contrasts(stated),
        overview=_overview(stated),
        curve=curve and (curve_plot(curve), curve),
        trajectory=over_time and trajectory_plot(over_time),
        sensitivity=sensitivity(request, comparison, stated, [each.column_sd for each in worth]),
        findings=in_order({finding.message: finding for finding in findings}.values()),
        worth=worth,
        trial=trial,
        code=_code(request, specification),
    )
    return Document(written(content), MEDIA_TYPE)


def _overview(stated: Case) -> Densities | Forest:
    """Densities, unless they are too many, or point masses would make up most of the picture."""
    if stated.implied.sums.size > _DENSITY_PANELS or stated.implied.sums.discrete.all():
        return forest_plot([stated], PRINTED_ROWS)
    try:
        with Budget(OPTIONAL_WORK):
            return density_plot([stated])
    except (Refusal, OverBudget):
        return forest_plot([stated])


def _contrasts(stated: Case) -> list[Contrast]:
    """A user's label need not say what moves, so each row is also put in words."""
    contrasts = stated.implied.contrasts
    per_contrast = len(contrasts.causes) or 1
    moves: list[list[str]] = [[] for _ in contrasts.labels[::per_contrast]]
    for contrast, text in zip(
        contrasts.contrast_of.tolist(), row_descriptions(stated.implied.specification.model, contrasts), strict=True
    ):
        moves[contrast].append(text)
    return list(
        map(
            Contrast,
            tables.hazard_ratio_rows(stated.implied),
            tables.each_repeated(moves, per_contrast),
            contrasts.differences.tolist(),
        )
    )


def _code(request: ReportRequest, specification: Specification) -> list[Code]:
    def code_for(target: str) -> Code:
        try:
            return Code(target, script_for(target, specification, request))
        except Refusal as refusal:
            if refusal.path.startswith("glmms") and refusal.code == "invalid_request":
                raise
            return Code(target, None, refusal.message)

    code = list(map(code_for, dict.fromkeys(_USUAL_TARGETS if request.targets is None else request.targets)))
    for target in _GENERAL_TARGETS if request.targets is None else ():
        if not any(each.script for each in code):
            code.append(code_for(target))
    return code
