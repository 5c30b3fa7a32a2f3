"""All that an update says of one specification."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.implications import Case, implications
from jmprior.analyses.updating.conflict import Conflict, conflict
from jmprior.analyses.updating.evidence import Evidence, Posterior
from jmprior.core.coefficients.reweighting import Reweighting, highest_k
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.summaries import ERROR
from jmprior.core.wording import listed


class Candidate(NamedTuple):
    """A specification that is built, and not yet analyzed. The fields are as in `Case`."""

    name: str
    path: str
    specification: Specification
    contrasts: Contrasts
    notes: Sequence[Finding] = ()
    unknown: Sequence[int] = ()


class ComponentWeight(NamedTuple):
    """One component of a mixture as it was stated, counted from 1. The posterior weight may be nan."""

    name: str
    component: int
    prior: str
    prior_weight: float
    posterior_weight: float


class Outcome(NamedTuple):
    candidate: Candidate
    # The posterior's hazard ratios, as figures and the report take them. None where a refit is needed.
    case: Case | None
    # With draws only.
    reweighting: Reweighting | None
    conflict: Conflict
    components: list[ComponentWeight]
    findings: list[Finding]


def outcome(candidate: Candidate, evidence: Evidence, coverages: list[float], thresholds: Sequence[float]) -> Outcome:
    name, path, prior, contrasts, notes, unknown = candidate
    posterior, case = evidence.posterior(prior, unknown), None
    if posterior.coefficients:
        updated = prior._replace(fit=evidence.fit, posterior=posterior.coefficients)
        implied = implications(updated, contrasts, coverages, None, thresholds)
        if posterior.reweighting and np.isnan(implied.summaries.columns[ERROR]).any():
            fault = "an end of an interval rests on the outermost draws alone, and may lie beyond them"
            withheld = posterior.reweighting._replace(weighted=None, fault=fault)
            posterior = posterior._replace(coefficients=None, reweighting=withheld)
        else:
            case = Case(name, path, implied, notes, unknown)
    checked = conflict(prior, posterior.columns, evidence, contrasts)
    findings = [
        *notes,
        *(_of_reweighting(posterior.reweighting) if posterior.reweighting else ()),
        *_left_out(prior, posterior, evidence),
        *(case.implied.findings if case else ()),
        *checked.findings,
    ]
    components = list(_components(prior, posterior))
    return Outcome(candidate, case, posterior.reweighting, checked, components, findings)


def _components(specification: Specification, posterior: Posterior) -> Iterator[ComponentWeight]:
    for index in posterior.columns:
        column = specification.model.columns[index]
        if (prior := specification.priors[column.owner]) and prior.components:
            whole = specification.prior.marginal(index)
            origins, count = prior.origins(whole), len(prior.components)
            before = np.bincount(origins, [each.weight for each in whole.components], count).tolist()
            after = [math.nan] * count
            if posterior.coefficients:
                after = np.bincount(origins, posterior.component_weights(index), count).tolist()
            for place, component in enumerate(prior.components):
                yield ComponentWeight(column.name, place + 1, component.describe(), before[place], after[place])


def _of_reweighting(found: Reweighting) -> Iterator[Finding]:
    if found.fault:
        message = (
            f"Reweighting cannot be trusted, since {found.fault}. The posterior's figures are null. Fit the model "
            "under this prior. Where effective draws are too few, longer chains may be enough."
        )
        yield Finding("refit_needed", "warning", "fitted.draws", message)
    elif math.isnan(found.pareto_k):
        message = "pareto_k is null where the largest weights are equal, as they are for the fitted prior itself."
        yield Finding("undefined_figure", "info", "fitted.draws", message)
    elif found.weighted and found.pareto_k > highest_k(found.weighted.draws.count):
        message = (
            f"Pareto k is {found.pareto_k:.2f}, but the weights are nearly equal: their tail adds under 1% to the "
            "whole, and the likelihood leaves as little beyond the draws. So the figures are given."
        )
        yield Finding("uneven_weights", "info", "fitted.draws", message)


def _left_out(specification: Specification, posterior: Posterior, evidence: Evidence) -> Iterator[Finding]:
    names = [column.name for column in specification.model.columns]
    if lacking := [names[column] for column in evidence.varying if column not in posterior.columns]:
        done = "left as it was in the fit" if posterior.reweighting else "taken as flat"
        yield Finding("prior_unstated", "info", "terms", f"The prior of {listed(lacking)} is not known, and is {done}.")
    held = [
        names[column]
        for column in specification.stated_columns
        if column not in evidence.varying and np.ptp(specification.prior.marginal(column).support)
    ]
    if held:
        message = f"The fit holds {listed(held)} at one value, so a prior there changes nothing."
        yield Finding("prior_unstated", "warning", "fitted", message)
