"""One self-contained HTML or Word document that supports a prior's justification, or gives a fit's results.

It states the model and the prior, and shows the hazard ratios that they imply, their sensitivity to other priors, the
findings, the prior's worth in events and code for fitting. It ends with the request that reproduces it.
Studies and experts add the prior's sources, and `design` and `arms` a planned trial. A fit is shown beside the prior,
with their conflict and the posterior under each prior. With a fit alone, the report has the model, the fit, its
hazard ratios and findings.
"""

from typing import Any

import numpy as np

from jmprior.analyses.diagnostics import Diagnosis, diagnose
from jmprior.analyses.implications import Case
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts, row_descriptions
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding, in_order
from jmprior.core.work import Budget, OverBudget
from jmprior.operations import tables
from jmprior.operations.alternatives import Comparison
from jmprior.operations.report import sections
from jmprior.operations.report.design import planned_trial
from jmprior.operations.report.eliciting import elicited_prior
from jmprior.operations.report.pooling import pooled
from jmprior.operations.report.sensitivity import OPTIONAL_WORK, PRINTED_ROWS, THRESHOLDS, summaries_of
from jmprior.operations.report.smoothness import achieved_smoothness
from jmprior.operations.report.subject import Subject
from jmprior.render.figures.band_views import curve_plot, trajectory_plot
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.plots import Densities, Forest
from jmprior.render.figures.results import fit_first, forest_plot
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import written
from jmprior.render.report.content import Content, Contrast, Ratio, Results
from jmprior.render.report.prior_text import without_prior
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts, usual_contrasts
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import refuse_beside_lone_fit, require_few_ratios
from jmprior.schemas.report import MEDIA_TYPES, ReportRequest
from jmprior.schemas.terms import as_request

_DENSITY_PANELS = 4
_ABOUT_A_PRIOR = (
    *("rationale", "name", "alternatives", "plausibility", "design", "arms", "tipping"),
    *("thresholds", "targets", "cover", "time_unit", "glmms"),
)


def report(request: ReportRequest) -> Document:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts or usual_contrasts(model))
    require_few_ratios("A report", limits.REPORT_CONTRASTS, contrasts, "Use hazard-ratios for more.")
    pooling = pooled(request, model, contrasts)
    elicited = elicited_prior(request, model, contrasts) if request.has_statements and not pooling else None
    complete = pooling.request if pooling else request
    prior = elicited.specification if elicited else complete.prior(model)
    with within("fitted"):
        whole = prior._replace(fit=request.fitted.build(model)) if request.fitted else prior
    shown = _with_short_labels(request, contrasts)
    complete = _with_priors(request, prior) if elicited else complete
    comparison = Comparison(complete, model, shown, [request.level], request.time_unit, request.plausible, THRESHOLDS)
    if not prior.has_priors:
        refuse_beside_lone_fit(request, _ABOUT_A_PRIOR)
    stated = [comparison.case(request.name, "", prior)] if prior.has_priors else []
    cases = fit_first([*stated, comparison.case(whole.source.name, "", whole)] if whole.fit else stated)

    domains, findings = _diagnosis(request, whole, cases[0])
    findings += _of_prior_beside_fit(request, stated[0]) if whole.fit and stated else []
    findings += pooling.found.findings if pooling else elicited.findings if elicited else []
    curve = curve_plot(request.curve, whole, request.level) if request.curve else None
    over_time = trajectory_plot(request.trajectory, whole, request.level) if request.trajectory else None
    findings += [finding for drawn in (curve, over_time) if drawn for finding in drawn[1].findings]
    shared: dict[str, Any] = {
        "request": request,
        "explained": tables.explained(whole, contrasts.conversions, []),
        "domains": domains,
        "overview": _overview(cases),
        "curve": curve,
        "trajectory": over_time and over_time[0],
        "findings": _distinct(findings),
    }
    results = None
    if whole.fit:
        present = [float(column not in whole.fit.absent) for column in range(len(model.columns))]
        centers, spreads, _ = whole.fit.project(np.diag(present)).moments()
        moments = list(zip(centers.tolist(), spreads.tolist(), strict=True))
        results = Results(specification=whole, moments=moments, contrasts=_contrasts(cases[0]), **shared)
    if results and not stated:
        return Document(written(results, sections.OF_RESULTS), MEDIA_TYPES[request.format])

    # A design names its contrast by the label as it was before rounding.
    trial = planned_trial(request.design, stated[0].implied._replace(contrasts=contrasts))
    fit = elicited.fit if elicited else []
    smoothness = list(achieved_smoothness(model, request.smoothness, fit))
    content = Content(
        specification=prior,
        fit=fit,
        smoothness=smoothness,
        contrasts=_contrasts(stated[0]),
        results=results,
        pooled_column=pooling.column if pooling else None,
        **shared,
    )
    parts = sections.of_prior(Subject(request, comparison, contrasts, stated[0], whole.fit, elicited, pooling, trial))
    content = content._replace(findings=_distinct([*findings, *(each for part in parts for each in part.findings)]))
    return Document(written(content, parts), MEDIA_TYPES[request.format])


def _with_priors(request: ReportRequest, found: Specification) -> ReportRequest:
    """An alternative that changes some priors keeps the others as they were found, not as they were left open."""
    if not any(alternative.changes for alternative in request.alternatives or ()):
        return request
    complete = as_request(request.terms, found, request.joint_prior)
    return request.model_copy(update={"terms": complete.terms, "joint_prior": complete.joint_prior})


def _distinct(findings: list[Finding]) -> list[Finding]:
    return in_order({finding.message: finding for finding in findings}.values())


def _with_short_labels(request: ReportRequest, contrasts: Contrasts) -> Contrasts:
    """A label that the service wrote has twelve digits. A user's own stays as it is."""
    given = {row.get("label") for row in request.contrasts or ()}
    labels = [label if label in given else shortened(label) for label in contrasts.labels]
    return contrasts._replace(labels=labels) if len(set(labels)) == len(set(contrasts.labels)) else contrasts


def _diagnosis(request: ReportRequest, specification: Specification, case: Case) -> Diagnosis:
    evidence = request.evidence(private=not request.include_values)
    return diagnose(specification, case.implied, evidence, request.plausible.swing)


def _of_prior_beside_fit(request: ReportRequest, stated: Case) -> list[Finding]:
    """Less what is said of terms that have no prior, which the fit's own findings cover."""
    prior = stated.implied.specification
    lacking = tuple(f"terms[{index}]" for index in without_prior(prior))
    found = _diagnosis(request, prior, stated).findings
    # That a check of the values could not be made for want of a prior is no news: the fit has had the same check.
    found = [finding for finding in found if (finding.code, finding.path) != ("undocumented_scale", "values")]
    return [finding for finding in found if not finding.path.startswith(lacking)]


def _overview(cases: list[Case]) -> Densities | Forest:
    """Densities, unless they are too many or there are none, or point masses would make up most of the picture."""
    sums = cases[0].implied.sums
    if sums.size > _DENSITY_PANELS or sums.discrete.all():
        # Beside a fit, each hazard ratio takes a heading and two rows.
        return forest_plot(cases, PRINTED_ROWS // (3 if cases[1:] else 1))
    try:
        with Budget(OPTIONAL_WORK):
            return density_plot(cases)
    except (Refusal, OverBudget):
        return forest_plot(cases)


def _contrasts(case: Case) -> list[Contrast]:
    """A user's label need not say what moves or when, so each of its rows is also put in words."""
    model, table, summaries = case.implied.specification.model, case.implied.contrasts, summaries_of(case)
    ratios = [
        Ratio(table.title(place), row, table.differences[place].tolist(), summaries[place])
        for place, row in enumerate(tables.hazard_ratio_rows(case.implied))
    ]
    size = len(model.hazards)
    contrasts = [Contrast(table.labels[at], [], ratios[at : at + size]) for at in range(0, len(ratios), size)]
    for place, text in zip(table.contrast_of.tolist(), row_descriptions(model, table), strict=True):
        contrasts[place].moves.append(shortened(text))
    return contrasts
