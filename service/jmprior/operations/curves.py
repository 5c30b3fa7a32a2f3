"""The hazard ratio against a reference level across a marker's range, with prior bands and the local slope."""

import math
from functools import partial

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.links import DOMAIN_ADVICE, direction_changes, extrapolation, link_findings
from jmprior.core.checks.priors import null_figures, sign_restrictions
from jmprior.core.domains import Interval
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import LOG_MEDIAN, central, summarize
from jmprior.core.sweeps import Held, Sweep
from jmprior.core.wording import listed
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_one_of_at_and_points, require_rows_out
from jmprior.schemas.curves import CurvesRequest, CurvesResponse

_USUAL_POINTS = 101
_WORK_PER_ROW = 40


def curves(request: CurvesRequest) -> CurvesResponse:
    model, priors = built = request.build()
    require_one_of_at_and_points(request.at, request.points)
    points, levels = len(request.at) if request.at else request.points or _USUAL_POINTS, request.levels
    require_rows_out(points * max(len(levels), 1 + len(request.holding)), "points")
    work.spend(_WORK_PER_ROW * points * len(levels))
    sweep = Sweep(model, request.address, [Held(row.address, row.at) for row in request.holding], _path_of)
    span = (min(request.at), max(request.at)) if request.at else _span(request, sweep)
    at = np.array(request.at) if request.at else sweep.grid(span, points, request.reference)

    contrasts = sweep.against(request.reference, at)
    summaries = summarize(priors.log_hazard_ratios(contrasts.differences), levels)
    slopes = sweep.slopes(np.append(at, request.reference))
    infinite = np.isnan(slopes).any(axis=1)
    local = priors.log_hazard_ratios(np.nan_to_num(slopes)).quantiles(central(levels))[0] + 0.0
    local[infinite] = np.nan
    count = len(levels)
    first_order = local[-1, count] * (at - request.reference) + 0.0

    rows = list(tables.summary_rows("at", at.tolist(), summaries))
    by_level = partial(np.repeat, repeats=count)
    further = tables.rows_of(
        local_lower=local[:-1, :count],
        local_median=by_level(local[:-1, count]),
        local_upper=local[:-1, count + 1 :],
        first_order_log_median=by_level(first_order),
        first_order_error=by_level(first_order - summaries.columns[LOG_MEDIAN, :, 0]),
    )
    for row, more in zip(rows, further, strict=True):
        row.update(more)

    covered = (min(span[0], request.reference), max(span[1], request.reference))
    turns, gaps = sweep.turning_points(priors, covered), sweep.gaps(span)
    own = [
        *direction_changes(sweep.term, turns, sweep.unit, "at"),
        *_gap_findings(sweep, list(filter(sweep.is_link_gap, gaps))),
        *_slope_findings(np.append(at, request.reference)[infinite]),
    ]
    general = [finding for finding in link_findings(model, priors) if finding.code not in {each.code for each in own}]
    return {
        "curve": rows,
        "quantity": sweep.term.read(sweep.term.marker),
        "unit": sweep.unit,
        "turning_points": [{"at": point} for point in turns],
        "undefined": [{"lower": lower, "upper": upper} for lower, upper in gaps],
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions),
        "findings": tables.finding_rows(
            own,
            general,
            sign_restrictions(model, priors),
            extrapolation(model, contrasts, path="at"),
            null_figures(model, priors, contrasts.differences, summaries, lambda row: f"level {at[row]:g}", "at"),
        ),
        "interpretation": INTERPRETATION,
    }


def _path_of(block: int, point: int, field: str) -> str:
    if block:
        return f"holding[{block - 1}].{'at' if field in ('from', 'to') else field}".rstrip(".")
    return {"from": "reference", "to": f"at[{point}]", "by": f"at[{point}]", "": "holding"}.get(field, field)


def _span(request: CurvesRequest, sweep: Sweep) -> Interval:
    span = request.range.build() if request.range else sweep.stated_range
    if span is None or not math.isfinite(span[1] - span[0]):
        raise Refusal("invalid_request", "Give at, or a range with both ends, here or on the term.", "at")
    return span


def _gap_findings(sweep: Sweep, gaps: list[Interval]) -> list[Finding]:
    parts = listed(f"at {lower:.6g}" if lower == upper else f"from {lower:.6g} to {upper:.6g}" for lower, upper in gaps)
    message = f"The link is undefined {parts} {sweep.unit}, which the curve leaves out. {DOMAIN_ADVICE}"
    return [Finding("outside_domain", "error", "range", message)] if gaps else []


def _slope_findings(levels: Array) -> list[Finding]:
    where = listed(f"{level:g}" for level in np.unique(levels))
    message = f"The link's slope is infinite at {where}, so figures that need it are null."
    return [Finding("undefined_figure", "info", "at", message)] if levels.size else []
