"""Whether the data contradict the prior: Box's (1980) check, on each contrast's estimate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.updating.evidence import ContrastEstimates, Evidence
from jmprior.core.arrays import Array
from jmprior.core.checks.hazard_ratios import first_of
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.wording import listed, ratio_text

SURPRISING = 0.05


class Conflict(NamedTuple):
    """For each contrast, on the log scale; nan where it cannot be told. `error` is the p-value's Monte Carlo error."""

    estimate: Array
    se: Array
    p_value: Array
    error: Array
    findings: list[Finding]


def conflict(
    specification: Specification, columns: Sequence[int], evidence: Evidence, contrasts: Contrasts
) -> Conflict:
    """p = 2 min(F(estimate), 1 − F(estimate)), where F is the cdf of the log hazard ratio plus the estimate's error.

    `columns` are those that have a prior. A coefficient that the fit held at one value takes no part.
    """
    differences = np.zeros(contrasts.differences.shape)
    differences[:, evidence.varying] = contrasts.differences[:, evidence.varying]
    lacking = [column for column in evidence.varying if column not in columns]
    without_prior, still = np.asarray(differences[:, lacking].any(axis=1)), ~differences.any(axis=1)
    found = np.array(evidence.estimates(differences))
    found[:, still] = 0.0
    if evidence.fit.source.sampled:
        found[:, without_prior] = np.nan
    estimates = ContrastEstimates(*found)
    p_value, error = np.where(still, 1.0, np.nan), np.where(still, 0.0, np.nan)
    if (rows := ~without_prior & (estimates.se > 0)).any():
        p_value[rows], error[rows] = _p_values(specification, differences[rows], ContrastEstimates(*found[:, rows]))

    def name_of(row: int) -> str:
        return repr(contrasts.title(row))

    findings = []
    if (small := p_value < SURPRISING).any():
        row = int(small.argmax())
        message = (
            f"For {first_of(small, name_of)}, the data conflict with the prior: the estimated hazard ratio of "
            f"{ratio_text(estimates.estimate[row])} has p = {p_value[row]:.2g} under it. Check the units, and "
            "whether the prior's sources apply here; report the posterior under a robust or a vague prior too."
        )
        findings.append(Finding("prior_data_conflict", "warning", contrasts.path(row), message))
    if without_prior.any():
        names = listed(specification.model.columns[each].name for each in lacking if differences[:, each].any())
        message = f"Conflict is null for {first_of(without_prior, name_of)}, as no prior is known for {names}."
        findings.append(Finding("conflict_unknown", "info", "contrasts", message))
    if (unsound := np.isnan(p_value) & ~without_prior).any():
        message = (
            f"Conflict is null for {first_of(unsound, name_of)}: the draws do not tell the likelihood apart from the "
            "prior, or it is far from normal. Give more draws, draws from a vaguer prior, or an estimate."
        )
        findings.append(Finding("conflict_unknown", "warning", "fitted", message))
    return Conflict(estimates.estimate, estimates.se, p_value, error, findings)


def _p_values(specification: Specification, differences: Array, found: ContrastEstimates) -> tuple[Array, Array]:
    """From draws, the tail is found again with each figure moved by its error. They are correlated, so effects add.

    It is the same tail each time, since p itself turns back at 1 and can be unchanged by a move across that. The
    estimate moves both ways and the larger change counts, so a contrast and its reverse have the same error.
    """
    estimate, se, estimate_error, se_error = found
    cases = [(estimate, se)]
    if se_error.any():
        cases += [(estimate, se + se_error), (estimate - estimate_error, se), (estimate + estimate_error, se)]
    estimates, ses = np.hstack(cases)
    sums = specification.prior.predictive(np.tile(differences, (len(cases), 1)), ses)
    below, above = (each.reshape(len(cases), -1) for each in sums.tails(estimates[:, None]))
    doubled = 2 * np.where(below[0] < above[0], below, above)
    changes = np.abs(doubled - doubled[0])
    return np.minimum(doubled[0], 1.0), changes[1:2].sum(axis=0) + changes[2:].max(axis=0, initial=0.0)
