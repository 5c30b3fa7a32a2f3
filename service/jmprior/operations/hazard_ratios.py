"""What the priors say about each contrast's hazard ratio."""

from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import null_figures, plausibility, sign_restrictions
from jmprior.core.summaries import summarize, threshold_probabilities
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.hazard_ratios import USUAL_PLAUSIBILITY, HazardRatiosRequest, HazardRatiosResponse


def hazard_ratios(request: HazardRatiosRequest) -> HazardRatiosResponse:
    model, priors = built = request.build()
    contrasts = build_contrasts(model, request.contrasts)
    labels, thresholds = contrasts.labels, request.thresholds
    require_rows_out(len(labels) * (len(request.levels) + len(thresholds)), "contrasts")

    sums = priors.log_hazard_ratios(contrasts.differences)
    summaries = summarize(sums, request.levels)
    bounds = request.plausibility or USUAL_PLAUSIBILITY
    return {
        "hazard_ratios": tables.summary_rows("label", labels, summaries),
        "probabilities": tables.probability_rows(labels, thresholds, *threshold_probabilities(sums, thresholds))
        if thresholds
        else [],
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions),
        "findings": tables.finding_rows(
            sign_restrictions(model, priors),
            link_findings(model, priors),
            extrapolation(model, contrasts),
            plausibility(contrasts, sums, summaries, bounds.widest, bounds.narrowest),
            null_figures(model, priors, contrasts.differences, summaries, lambda row: repr(labels[row]), "contrasts"),
        ),
        "interpretation": INTERPRETATION,
    }
