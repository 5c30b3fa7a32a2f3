"""What the priors say about each contrast's hazard ratio."""

from collections.abc import Mapping, Sequence

from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import null_figures, plausibility, sign_restrictions
from jmprior.core.contrasts import Contrasts
from jmprior.core.distributions.sums import WeightedSums
from jmprior.core.domains import Span, stated_spans
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.summaries import summarize, threshold_probabilities
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION, HazardRatioRow
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.hazard_ratios import USUAL_PLAUSIBILITY, HazardRatiosRequest, HazardRatiosResponse, Plausibility


def hazard_ratios(request: HazardRatiosRequest) -> HazardRatiosResponse:
    model, priors = built = request.build()
    contrasts = build_contrasts(model, request.contrasts)
    labels, thresholds, spans = contrasts.labels, request.thresholds, stated_spans(model)
    require_rows_out(len(labels) * (len(request.levels) + len(thresholds)), "contrasts", labels)
    sums = priors.log_hazard_ratios(contrasts.differences)
    rows, found = implications(model, priors, contrasts, request.levels, request.plausibility, spans, sums)
    probabilities = (
        tables.probability_rows(labels, thresholds, *threshold_probabilities(sums, thresholds)) if thresholds else []
    )
    return {
        "hazard_ratios": rows,
        "probabilities": probabilities,
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions),
        "findings": tables.finding_rows(sign_restrictions(model, priors), link_findings(model, priors, spans), found),
        "interpretation": INTERPRETATION,
    }


def implications(
    model: Model,
    priors: Priors,
    contrasts: Contrasts,
    levels: list[float],
    bounds: Plausibility | None = None,
    spans: Mapping[int, Span] | None = None,
    sums: WeightedSums | None = None,
) -> tuple[Sequence[HazardRatioRow], list[Finding]]:
    """A table of hazard ratios and the findings about it. Pass `sums` if they have been set up already."""
    labels, bounds = contrasts.labels, bounds or USUAL_PLAUSIBILITY
    require_rows_out(len(labels) * len(levels), "contrasts", labels)
    sums = sums or priors.log_hazard_ratios(contrasts.differences)
    summaries = summarize(sums, levels)
    return tables.summary_rows("label", labels, summaries), [
        *extrapolation(model, contrasts, spans),
        *plausibility(contrasts, sums, summaries, bounds.widest, bounds.narrowest),
        *null_figures(model, priors, contrasts.differences, summaries, lambda row: repr(labels[row]), "contrasts"),
    ]
