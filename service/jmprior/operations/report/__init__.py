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
from jmprior.operations.report.smoothness import achieved_smoothness
from jmprior.operations.report.worth import planned_trial, worth_of_columns
from jmprior.render.export import script_for
from jmprior.render.figures.band_views import curve_plot, trajectory_plot
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.plots import Densities, Forest
from jmprior.render.figures.results import forest_plot
from jmprior.render.report import written
from jmprior.render.report.content import Code, Content, Contrast, Outcome, Ratio
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import require_few_ratios
from jmprior.schemas.report import MEDIA_TYPE, ReportRequest

_DENSITY_PANELS = 4
_USUAL_TARGETS, _GENERAL_TARGETS = ("jmbayes2", "rstanarm"), ("stan", "jags")


def report(request: ReportRequest) -> Document:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    require_few_ratios("A report", limits.REPORT_CONTRASTS, contrasts, "Use hazard-ratios for more.")
    elicited = request.elicit(model, contrasts) if request.has_statements else None
    specification = elicited.specification if elicited else request.build(model)
    comparison = Comparison(request, model, contrasts, [request.level], request.plausible, THRESHOLDS)
    stated = comparison.case(request.name, "", specification)
    domains, findings = diagnose(
        specification, stated.implied, request.evidence(private=not request.include_values), request.plausible.swing
    )
    findings += elicited.findings if elicited else []

    curve = curve_plot(request.curve, specification, request.level) if request.curve else None
    over_time = trajectory_plot(request.trajectory, specification, request.level) if request.trajectory else None
    findings += [finding for drawn in (curve, over_time) if drawn for finding in drawn[1].findings]

    trial = planned_trial(request.design, stated.implied)
    worth = worth_of_columns(specification, request.design, trial)
    compared = sensitivity(request, comparison, stated, [each.column_sd for each in worth])
    fit = elicited.fit if elicited else []
    content = Content(
        request=request,
        specification=specification,
        explained=tables.explained(specification, contrasts.conversions, []),
        fit=fit,
        smoothness=list(achieved_smoothness(model, request.smoothness, fit)),
        domains=domains,
        contrasts=_contrasts(stated, compared.variants[0].outcomes),
        overview=_overview(stated),
        curve=curve,
        trajectory=over_time and over_time[0],
        sensitivity=compared,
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


def _contrasts(stated: Case, outcomes: list[Outcome]) -> list[Contrast]:
    """A user's label need not say what moves or when, so each of its rows is also put in words."""
    model, table = stated.implied.specification.model, stated.implied.contrasts
    ratios = [
        Ratio(table.title(place), row, table.differences[place].tolist(), outcomes[place])
        for place, row in enumerate(tables.hazard_ratio_rows(stated.implied))
    ]
    size = len(model.hazards)
    contrasts = [Contrast(table.labels[at], [], ratios[at : at + size]) for at in range(0, len(ratios), size)]
    for place, text in zip(table.contrast_of.tolist(), row_descriptions(model, table), strict=True):
        contrasts[place].moves.append(text)
    return contrasts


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
