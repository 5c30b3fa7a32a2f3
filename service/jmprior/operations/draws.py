"""Seeded, reproducible draws of the coefficients and of each contrast's log hazard ratio."""

import numpy as np

from jmprior.core import work
from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.draws import draw_coefficients
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.draws import DrawsRequest, DrawsResponse

_WORK_PER_ROW = 12
_OVERFLOW = Finding("overflow", "warning", "terms", "Some draws lie beyond the range of a double, and are null.")


def draws(request: DrawsRequest) -> DrawsResponse:
    model, priors = built = request.build()
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    labels, count = contrasts.labels if contrasts else [], request.n
    require_rows_out(rows := count * (len(model.terms) + len(labels)), "n", [*labels, *model.names])
    work.spend(_WORK_PER_ROW * rows)
    values = draw_coefficients(priors, count, request.seed)
    ratios = values @ contrasts.differences.T if contrasts else np.zeros((count, 0))
    numbers = np.arange(1, count + 1)
    return {
        "coefficient_draws": tables.rows_of(
            draw=numbers.repeat(len(model.names)), name=model.names * count, coefficient=values
        ),
        "contrast_draws": tables.rows_of(
            draw=numbers.repeat(len(labels)), label=labels * count, log_hazard_ratio=ratios
        ),
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions if contrasts else []),
        "findings": tables.finding_rows(
            sign_restrictions(model, priors),
            link_findings(model, priors),
            extrapolation(model, contrasts) if contrasts else [],
            [] if np.isfinite(values).all() and np.isfinite(ratios).all() else [_OVERFLOW],
        ),
        "interpretation": INTERPRETATION,
    }
