"""The hazard ratio against a reference level, across a marker's range."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.common import common_findings
from jmprior.core.checks.hazard_ratios import null_figures
from jmprior.core.checks.links import DOMAIN_ADVICE, direction_changes
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.axis import Axis
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import LOG_MEDIAN, Summaries, central, summarize
from jmprior.core.terms.domains import Interval
from jmprior.core.wording import listed


class Curve(NamedTuple):
    axis: Axis
    at: Array
    contrasts: Contrasts
    summaries: Summaries
    # For each point and cause: the `central` quantiles of the slope, and what the slope at the reference, or over time
    # at the first point, would predict.
    local: Array
    first_order: Array
    turning_points: list[tuple[str | None, float]]
    gaps: list[Interval]
    findings: list[Finding]


def curve(
    specification: Specification, axis: Axis, at: list[float] | int, extent: Interval | None, coverages: list[float]
) -> Curve:
    """`at` is the levels, or how many to choose over `extent`, which defaults to the term's range.

    Turning points and gaps are sought over both.
    """
    coefficients, causes, reference = specification.coefficients, specification.model.hazards, axis.reference
    work.spend(work.Cost.ROW * (at if isinstance(at, int) else len(at)) * len(coverages) * len(causes))
    if isinstance(at, int):
        if (extent := extent or axis.stated_range) is None or not math.isfinite(extent[1] - extent[0]):
            path = "at" if extent is None else "range"
            raise Refusal("invalid_request", "Give at, or a range with both ends, here or on the term.", path)
        levels = axis.grid(extent, at)
    else:
        ends = [*at, *filter(math.isfinite, extent or ())]
        extent, levels = (min(ends), max(ends)), np.array(at)
    contrasts = axis.contrasts(levels)
    origin, per_point = levels[0] if reference is None else reference, len(causes)
    slopes = axis.slopes(with_origin := np.append(levels, origin))
    infinite = np.isnan(slopes).any(axis=1)
    # The two bands are budgeted as one loop, so that too much work is refused before either is done.
    for part in work.each(("ratios", "slopes")):
        if part == "ratios":
            summaries = summarize(coefficients.project(contrasts.differences), coverages, coefficients.source)
        else:
            local = coefficients.project(np.nan_to_num(slopes)).quantiles(central(coverages))[0] + 0.0
    local[infinite] = np.nan
    at_origin = summaries.columns[LOG_MEDIAN, :per_point, 0] if reference is None else 0.0
    first_order = (at_origin + local[-per_point:, len(coverages)] * (levels - origin)[:, None]).ravel() + 0.0

    covered, gaps = (min(extent[0], origin), max(extent[1], origin)), axis.gaps(extent)
    turns: list[tuple[str | None, float]] = []
    findings: list[Finding] = []
    for place, cause in enumerate(causes):
        points = axis.turning_points(coefficients.typical, covered, place)
        turns += [(cause, point) for point in points]
        if reference is not None:
            findings += direction_changes(axis.title, cause, points, axis.unit, "at", coefficients.source.typical)
    findings += _findings(axis, list(filter(axis.is_link_gap, gaps)), with_origin.repeat(per_point)[infinite])
    # What has been said of this curve's levels is not said again of the term's range.
    said = {finding.code for finding in findings}
    findings += [finding for finding in common_findings(specification, contrasts) if finding.code not in said]
    findings += null_figures(
        specification, contrasts.differences, summaries, lambda row: f"{axis.title} {levels[row // per_point]:g}", "at"
    )
    local = local[:-per_point]
    return Curve(axis, levels, contrasts, summaries, local, first_order, turns, gaps, findings)


def _findings(axis: Axis, gaps: list[Interval], vertical: Array) -> Iterator[Finding]:
    if gaps:
        parts = listed(f"at {low:.6g}" if low == high else f"from {low:.6g} to {high:.6g}" for low, high in gaps)
        message = f"The link is undefined {parts} {axis.unit}, which the curve leaves out. {DOMAIN_ADVICE}"
        yield Finding("outside_domain", "error", "range", message)
    if vertical.size:
        where = listed(f"{level:g}" for level in np.unique(vertical))
        message = f"The link's slope is infinite at {where}, so figures that need it are null."
        yield Finding("undefined_figure", "info", "at", message)
