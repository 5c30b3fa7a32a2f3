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
from jmprior.core.summaries import Summaries, central, summarize
from jmprior.core.terms.domains import Interval
from jmprior.core.wording import listed


class Curve(NamedTuple):
    quantity: str
    unit: str
    reference: float
    at: Array
    contrasts: Contrasts
    summaries: Summaries
    # The `central` quantiles of the log hazard's slope at each level, and what that at the reference would predict.
    local: Array
    first_order: Array
    turning_points: list[float]
    gaps: list[Interval]
    findings: list[Finding]


def curve(
    specification: Specification,
    axis: Axis,
    reference: float,
    at: list[float] | int,
    extent: Interval | None,
    coverages: list[float],
) -> Curve:
    """`at` is the levels, or how many to choose over `extent`, which defaults to the term's range."""
    coefficients = specification.coefficients
    work.spend(work.Cost.ROW * (at if isinstance(at, int) else len(at)) * len(coverages))
    if isinstance(at, int):
        if (extent := extent or axis.stated_range) is None or not math.isfinite(extent[1] - extent[0]):
            raise Refusal("invalid_request", "Give at, or a range with both ends, here or on the term.", "at")
        levels = axis.grid(extent, at, reference)
    else:
        extent, levels = (min(at), max(at)), np.array(at)
    contrasts = axis.against(reference, levels)
    summaries = summarize(coefficients.project(contrasts.differences), coverages)

    slopes = axis.slopes(with_reference := np.append(levels, reference))
    infinite = np.isnan(slopes).any(axis=1)
    local = coefficients.project(np.nan_to_num(slopes)).quantiles(central(coverages))[0] + 0.0
    local[infinite] = np.nan
    first_order = local[-1, len(coverages)] * (levels - reference) + 0.0

    turns = axis.turning_points(coefficients.median, (min(extent[0], reference), max(extent[1], reference)))
    gaps = axis.gaps(extent)
    findings = [
        *direction_changes(axis.term, turns, axis.unit, "at"),
        *_findings(axis, list(filter(axis.is_link_gap, gaps)), with_reference[infinite]),
    ]
    # What has been said of this curve's levels is not said again of the term's range.
    said = {finding.code for finding in findings}
    findings += [finding for finding in common_findings(specification, contrasts) if finding.code not in said]
    findings += null_figures(
        specification, contrasts.differences, summaries, lambda row: f"level {levels[row]:g}", "at"
    )
    quantity = axis.term.read(axis.term.marker)
    return Curve(
        quantity, axis.unit, reference, levels, contrasts, summaries, local[:-1], first_order, turns, gaps, findings
    )


def _findings(axis: Axis, gaps: list[Interval], vertical: Array) -> Iterator[Finding]:
    if gaps:
        parts = listed(f"at {low:.6g}" if low == high else f"from {low:.6g} to {high:.6g}" for low, high in gaps)
        message = f"The link is undefined {parts} {axis.unit}, which the curve leaves out. {DOMAIN_ADVICE}"
        yield Finding("outside_domain", "error", "range", message)
    if vertical.size:
        where = listed(f"{level:g}" for level in np.unique(vertical))
        message = f"The link's slope is infinite at {where}, so figures that need it are null."
        yield Finding("undefined_figure", "info", "at", message)
