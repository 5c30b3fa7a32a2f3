"""One self-contained HTML or Word document that supports a prior's justification, or gives a fit's results.

It states the model and the prior, and shows the hazard ratios that they imply, their sensitivity to other priors, the
findings, the prior's worth in events and code for fitting. It ends with the request that reproduces it.
Studies and experts add the prior's sources, and `design` and `arms` a planned trial. A fit is shown beside the prior,
with their conflict and the posterior under each prior. With a fit alone, the report has the model, the fit, its
hazard ratios and findings.
"""

import numpy as np

from jmprior.analyses.diagnostics import Diagnosis, diagnose
from jmprior.analyses.implications import Case
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding, in_order
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.alternatives import Comparison
from jmprior.operations.plotted import plotted_curve, plotted_trajectory
from jmprior.operations.report import sections
from jmprior.operations.report.design import planned_trial
from jmprior.operations.report.eliciting import elicited_prior
from jmprior.operations.report.pooling import pooled
from jmprior.operations.report.ratios import THRESHOLDS, contrasts_of
from jmprior.operations.report.smoothness import achieved_smoothness
from jmprior.operations.report.subject import OPTIONAL_WORK, PRINTED_ROWS, Subject
from jmprior.render.figures.density_views import density_plot
from jmprior.render.figures.forest_views import fit_first, forest_plot
from jmprior.render.figures.plots import Densities, Intervals
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import written
from jmprior.render.report.content import Content, Results
from jmprior.render.report.prior_text import without_prior
from jmprior.schemas import limits
from jmprior.schemas.contrasts import build_contrasts, usual_contrasts
from jmprior.schemas.documents import Document
from jmprior.schemas.figures import refuse_beside_lone_fit, require_few_ratios
from jmprior.schemas.files import MEDIA_TYPES
from jmprior.schemas.report import ReportRequest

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
    prior = pooling.prior if pooling else elicited.specification if elicited else request.prior(model)
    with within("fitted"):
        whole = prior._replace(fit=request.fitted.build(model)) if request.fitted else prior
    if not prior.has_priors:
        refuse_beside_lone_fit(request, _ABOUT_A_PRIOR)
    shown = _with_short_labels(request, contrasts)
    comparison = Comparison(request, whole, shown, [request.level], request.time_unit, request.plausible, THRESHOLDS)
    stated = [comparison.case(request.name, prior)] if prior.has_priors else []
    fitted = [comparison.case(whole.source.name, whole)] if whole.fit else []
    cases = fit_first([*stated, *fitted])

    domains, findings = _diagnosis(request, cases[0])
    findings += _of_prior_beside_fit(request, stated[0]) if stated and fitted else []
    findings += pooling.found.findings if pooling else elicited.findings if elicited else []
    curve = plotted_curve(request.curve, whole, request.level) if request.curve else None
    over_time = plotted_trajectory(request.trajectory, whole, request.level) if request.trajectory else None
    findings += [finding for drawn in (curve, over_time) if drawn for finding in drawn[1].findings]
    findings += request.sent_empty()
    overview = _overview(cases)

    parts = sections.OF_RESULTS
    if stated:
        # A design names its contrast by the label as it was before rounding.
        trial = planned_trial(request.design, stated[0].implied._replace(contrasts=contrasts))
        subject = Subject(request, comparison, contrasts, stated[0], elicited, pooling, trial)
        parts = sections.of_prior(subject)
    achieved = elicited.fit if elicited else []
    content = Content(
        request=request,
        specification=prior if stated else whole,
        contrasts=contrasts_of((stated or fitted)[0]),
        conversions=contrasts.conversions,
        results=_results(fitted[0]) if fitted else None,
        domains=domains,
        findings=_distinct([*findings, *(each for part in parts for each in part.findings)]),
        overview=overview,
        curve=curve,
        trajectory=over_time[0] if over_time else None,
        achieved=achieved,
        smoothness=list(achieved_smoothness(model, request.smoothness, achieved)),
        pooled_column=pooling.column if pooling else None,
    )
    return Document(written(content, parts), MEDIA_TYPES[request.format])


def _results(fitted: Case) -> Results:
    whole = fitted.implied.specification
    assert whole.fit
    present = [float(column not in whole.fit.absent) for column in range(len(whole.model.columns))]
    centers, spreads, _ = whole.fit.project(np.diag(present)).moments()
    return Results(whole, contrasts_of(fitted), list(zip(centers.tolist(), spreads.tolist(), strict=True)))


def _distinct(findings: list[Finding]) -> list[Finding]:
    return in_order({finding.message: finding for finding in findings}.values())


def _with_short_labels(request: ReportRequest, contrasts: Contrasts) -> Contrasts:
    """A label that the service wrote has twelve digits. A user's own stays as it is."""
    given = {row.get("label") for row in request.contrasts or ()}
    labels = [label if label in given else shortened(label) for label in contrasts.labels]
    return contrasts._replace(labels=labels) if len(set(labels)) == len(set(contrasts.labels)) else contrasts


def _diagnosis(request: ReportRequest, case: Case) -> Diagnosis:
    longitudinal = request.longitudinal(private=not request.include_values)
    return diagnose(case.implied.specification, case.implied, longitudinal, request.plausible.swing)


def _of_prior_beside_fit(request: ReportRequest, stated: Case) -> list[Finding]:
    """The prior's findings, except those about terms that have no prior, which the fit's own findings cover."""
    lacking = tuple(f"terms[{index}]" for index in without_prior(stated.implied.specification))
    found = _diagnosis(request, stated).findings
    # Leave out the note that `values` could not be checked without a prior, since the fit has checked them.
    found = [finding for finding in found if (finding.code, finding.path) != ("undocumented_scale", "values")]
    return [finding for finding in found if not finding.path.startswith(lacking)]


def _overview(cases: list[Case]) -> Densities | Intervals:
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
