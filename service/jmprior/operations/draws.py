"""Seeded, reproducible draws of the coefficients and of each contrast's log hazard ratio."""

import numpy as np

from jmprior.core import work
from jmprior.core.checks.common import common_findings
from jmprior.core.findings import Finding
from jmprior.operations import tables
from jmprior.operations.columns import Table
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.draws import DrawsRequest, DrawsResponse

_OVERFLOW = Finding("overflow", "warning", "terms", "Some draws lie beyond the range of a double, and are null.")


def draws(request: DrawsRequest) -> DrawsResponse:
    specification, count = request.build(), request.n
    contrasts = build_contrasts(specification.model, request.contrasts) if request.contrasts else None
    names, labels = [column.name for column in specification.model.columns], contrasts.labels if contrasts else []
    require_rows_out(rows := count * (len(names) + len(labels)), "n", [*labels, *names])
    work.spend(work.Cost.ROW * rows / 2)
    values = specification.prior.sample(count, request.seed)
    ratios = values @ contrasts.differences.T if contrasts else np.zeros((count, 0))
    numbers, finite = np.arange(1, count + 1), np.isfinite(values).all() and np.isfinite(ratios).all()
    findings = common_findings(specification, contrasts) + ([] if finite else [_OVERFLOW])
    return {
        "coefficient_draws": Table(
            {"draw": numbers.repeat(len(names)).tolist(), "name": names * count, "coefficient": values.ravel()}
        ),
        "contrast_draws": Table(
            {
                "draw": numbers.repeat(len(labels)).tolist(),
                "label": labels * count,
                "cause": (contrasts.cause_column if contrasts else []) * count,
                "log_hazard_ratio": ratios.ravel(),
            }
        ),
        **tables.explained(specification, contrasts.conversions if contrasts else [], findings),
    }
