"""The posterior under a prior and its alternatives, their conflict with the data, and where a conclusion tips.

An estimate is combined with each prior exactly. Draws are reweighted from the prior that they were fitted under.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jmprior.analyses.updating.outcomes import Outcome
from jmprior.analyses.updating.tipping import Tipping
from jmprior.core.coefficients.protocol import POSTERIOR_DRAWS
from jmprior.core.summaries import ERROR, Summaries
from jmprior.operations import tables
from jmprior.operations.alternatives import Comparison
from jmprior.operations.columns import Table
from jmprior.operations.posteriors import Updating
from jmprior.schemas.answers import interpretations, of_joint_model
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.update import UpdateRequest, UpdateResponse


def update(request: UpdateRequest) -> UpdateResponse:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    names = [request.name, *(alternative.name or "" for alternative in request.alternatives)]
    per_case = len(contrasts.labels) * (len(request.levels) + len(request.thresholds) + 1)
    require_rows_out(per_case * len(names), "contrasts", contrasts.labels, names)
    own = request.build(model)
    comparison = Comparison(request, own, contrasts, request.levels, request.time_unit, None, request.thresholds)
    updating = Updating.of(comparison, request.name, request.alternatives)
    outcomes = updating.outcomes()
    tipping = updating.tipping(request.tipping) if request.tipping else None
    parts = [(each.candidate.name, _tables(each, updating)) for each in outcomes]
    rows = {table: tables.by_specification([(name, own[table]) for name, own in parts]) for table in parts[0][1]}
    return {
        "hazard_ratios": rows["hazard_ratios"],
        "probabilities": rows["probabilities"],
        "conflict": rows["conflict"],
        "components": rows["components"],
        "reweighting": rows["reweighting"],
        "tipping_points": _point_rows(tipping) if tipping else [],
        "tipping_curve": _curve_rows(tipping) if tipping else [],
        "coefficients": rows["coefficients"],
        "findings": tables.finding_rows(
            [*updating.findings(outcomes), *(tipping.findings if tipping else request.sent_empty())]
        ),
        "interpretation": interpretations(of_joint_model(outcomes[0].candidate.specification))["posterior"],
    }


def _tables(outcome: Outcome, updating: Updating) -> dict[str, Sequence[Any]]:
    (_, _, specification, contrasts, _, unknown), case, weighed, conflict, components, _ = outcome
    levels, thresholds, size = updating.comparison.coverages, updating.comparison.thresholds, len(contrasts.labels)
    if case:
        summaries, tails = case.implied.summaries, case.implied.tails
    else:
        nulls = np.full((ERROR + 1, size, len(levels)), np.nan)
        summaries = Summaries(levels, nulls, np.ones(size, dtype=bool), POSTERIOR_DRAWS)
        tails = (np.full((size, len(thresholds)), np.nan),) * 2
    coefficients = tables.coefficient_rows(specification._replace(fit=updating.evidence.fit))
    return {
        "hazard_ratios": tables.summary_rows("label", contrasts.labels, contrasts, summaries),
        "probabilities": tables.threshold_rows(contrasts, thresholds, tails),
        "conflict": Table(
            {
                "label": contrasts.labels,
                "cause": contrasts.cause_column,
                "log_estimate": conflict.estimate,
                "standard_error": conflict.se,
                "p_value": conflict.p_value,
                "error_estimate": conflict.error,
            }
        ),
        "components": [each._asdict() for each in components],
        "reweighting": [
            {
                "pareto_k": each.pareto_k,
                "effective_draws": each.effective_draws,
                "relative_efficiency": each.relative_efficiency,
                "refit_needed": bool(each.fault),
            }
            for each in ([weighed] if weighed else [])
        ],
        "coefficients": [row | {"prior": None} if place in unknown else row for place, row in enumerate(coefficients)],
    }


def _point_rows(tipping: Tipping) -> list[Any]:
    return [
        {"vary": tipping.weakening.knob, "value": value, "error_estimate": error, "holds_below": holds_below}
        for value, error, holds_below in tipping.crossings
    ]


def _curve_rows(tipping: Tipping) -> list[Any]:
    return tables.rows_of(
        vary=[tipping.weakening.knob] * tipping.values.size,
        value=tipping.values,
        probability=tipping.probabilities,
        error_estimate=tipping.errors,
        holds=[None if np.isnan(p) else p >= tipping.conclusion.probability for p in tipping.probabilities.tolist()],
    )
