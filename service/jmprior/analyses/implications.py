"""What the coefficients imply for each contrast's hazard ratio."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core.checks.hazard_ratios import PlausibleWidths, null_figures, plausibility
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.sums import WeightedSums
from jmprior.core.findings import Finding
from jmprior.core.summaries import Summaries, summarize


class Implications(NamedTuple):
    specification: Specification
    contrasts: Contrasts
    sums: WeightedSums
    summaries: Summaries
    findings: list[Finding]

    def sums_of(self, contrast: int, unit: float = 1.0) -> WeightedSums:
        """One contrast's log hazard ratio, in multiples of `unit`."""
        return self.specification.coefficients.project(self.contrasts.differences[contrast, None] / unit)


def implications(
    specification: Specification, contrasts: Contrasts, coverages: list[float], widths: PlausibleWidths | None = None
) -> Implications:
    sums = specification.coefficients.project(contrasts.differences)
    summaries = summarize(sums, coverages)
    findings = [
        *plausibility(contrasts, sums, summaries, widths or PlausibleWidths()),
        *null_figures(
            specification, contrasts.differences, summaries, lambda row: repr(contrasts.labels[row]), "contrasts"
        ),
    ]
    return Implications(specification, contrasts, sums, summaries, findings)


class Case(NamedTuple):
    """One of several specifications that are compared on the same contrasts."""

    name: str
    # Where the request holds it; empty for the request's own specification.
    path: str
    implied: Implications
    # What a reader must know that its hazard ratios do not show, and the columns whose priors are only stand-ins.
    notes: Sequence[Finding] = ()
    unknown: Sequence[int] = ()
