"""The same contrasts under each of several priors, and their forest plot."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jmprior.core.distributions.sums import WeightedSums
from jmprior.core.findings import Finding
from jmprior.operations.alternatives import Compared
from jmprior.operations.hazard_ratios import implications
from jmprior.render.figures.plots import Estimate, Forest
from jmprior.schemas.answers import HazardRatioRow
from jmprior.schemas.compare import Alternative, CompareRequest
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.hazard_ratios import Plausibility
from jmprior.schemas.terms import Specification


class Case(NamedTuple):
    """One specification, with a row for each contrast."""

    compared: Compared
    sums: WeightedSums
    rows: Sequence[HazardRatioRow]
    findings: list[Finding]

    @property
    def name(self) -> str:
        return self.compared.name

    def estimate(self, contrast: int) -> Estimate:
        # Until an answer is written as JSON, a figure that will be null is still a float.
        row: Any = self.rows[contrast]
        return Estimate(row["log_lower"], row["log_median"], row["log_upper"])


def comparison(
    stated: Specification, name: str, contrasts: list[ContrastRow], alternatives: Sequence[Alternative]
) -> CompareRequest:
    fields: dict[str, Any] = {"name": name, "contrasts": contrasts, "alternatives": [*alternatives]}
    return CompareRequest.model_construct(terms=stated.terms, joint_prior=stated.joint_prior, **fields)


def summarized(compared: Compared, level: float, bounds: Plausibility | None = None) -> Case:
    sums = compared.built.priors.log_hazard_ratios(compared.contrasts.differences)
    return Case(compared, sums, *implications(*compared.built, compared.contrasts, [level], bounds, sums=sums))


def cautions(cases: Sequence[Case]) -> list[str]:
    """What a reader must know that the rows do not show."""
    unnamed = [f"Prior: {cases[0].name}."] if len(cases) == 1 and cases[0].compared.path else []
    found = (f"{case.name}: {finding.message}" for case in cases for finding in case.compared.findings)
    return [*unnamed, *dict.fromkeys(found)]


def forest_plot(cases: Sequence[Case], most_contrasts: int | None = None) -> Forest:
    rows = cases[0].rows[:most_contrasts]
    return Forest(
        rows[0]["level"],
        [row["label"] for row in rows],
        [case.name for case in cases],
        [[case.estimate(contrast) for case in cases] for contrast in range(len(rows))],
        cautions(cases),
    )
