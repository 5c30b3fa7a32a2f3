"""What the coefficients imply for each contrast's hazard ratio."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.hazard_ratios import JUDGED_COVERAGE, PlausibleWidths, null_figures, plausibility
from jmprior.core.coefficients.protocol import Sums
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.summaries import Summaries, summarize, threshold_probabilities

# About how many evaluations of a cdf an interval and its median take, where a threshold takes one.
_EVALUATIONS_PER_INTERVAL = 12
_NO_TAILS = (np.zeros(0), np.zeros(0))


class Implications(NamedTuple):
    specification: Specification
    contrasts: Contrasts
    sums: Sums
    summaries: Summaries
    # P(hazard ratio ≤ threshold) and P(hazard ratio > threshold), a row per contrast.
    thresholds: Sequence[float]
    tails: tuple[Array, Array]
    findings: list[Finding]


def implications(
    specification: Specification,
    contrasts: Contrasts,
    coverages: list[float],
    widths: PlausibleWidths | None = None,
    thresholds: Sequence[float] = (),
) -> Implications:
    coefficients = specification.coefficients
    sums = coefficients.project(contrasts.differences)
    computed = coverages if JUDGED_COVERAGE in coverages else [*coverages, JUDGED_COVERAGE]
    tails = _NO_TAILS
    # Intervals and thresholds are budgeted as one loop, so that too much work is refused before either is done.
    for part in work.each([0, 1], [_EVALUATIONS_PER_INTERVAL * len(computed), len(thresholds)]) if thresholds else [0]:
        if part == 0:
            whole = summarize(sums, computed, coefficients.source)
        else:
            tails = threshold_probabilities(sums, thresholds)
    summaries = whole
    if computed is not coverages:
        summaries = whole._replace(coverages=coverages, columns=whole.columns[:, :, :-1])
    findings = [
        *(() if specification.fit else plausibility(contrasts, whole, widths or PlausibleWidths())),
        *null_figures(
            specification, contrasts.differences, summaries, lambda row: repr(contrasts.title(row)), "contrasts"
        ),
    ]
    return Implications(specification, contrasts, sums, summaries, thresholds, tails, findings)


class Case(NamedTuple):
    """One of several specifications that are compared on the same contrasts."""

    name: str
    # Where the request holds it; empty for the request's own specification.
    path: str
    implied: Implications
    # What a reader must know that its hazard ratios do not show, and the columns whose priors are only stand-ins.
    notes: Sequence[Finding] = ()
    unknown: Sequence[int] = ()
