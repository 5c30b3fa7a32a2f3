"""A prior's worth in events, and what a test or a Bayesian rule can show about one coefficient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.plan import Design
from jmprior.analyses.design.question import question, treatment_findings
from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.operations.columns import Table
from jmprior.schemas.design import DesignRequest, DesignResponse
from jmprior.schemas.design_trial import ByScheduleRow, ScheduleRow


def design(request: DesignRequest) -> DesignResponse:
    specification = request.build()
    model = specification.model
    claim, _ = request.own_claim(specification)
    found = request.analyze(specification, claim)
    design_prior = claim.stated_design_prior
    findings = [*common_findings(specification), *found.findings, *treatment_findings(model, claim)]
    return {
        "question": question(model, claim),
        "term": model.columns[claim.column].name,
        "term_sd": found.information.column_sd,
        "direction": claim.direction,
        "p_claim": claim.probability,
        "prior_events": {"elir": found.worth.elir, "moment": found.worth.moment},
        "design": _size_rows(claim, found),
        "by_effect": _effect_rows(claim, found),
        "schedules": [_schedule_row(each, found) for each in found.schedules],
        "by_schedule": [row for each in found.schedules if request.schedules for row in _by_schedule_rows(each)],
        "design_prior": design_prior.describe() if design_prior else None,
        "effect_coefficient": claim.effect,
        "events_needed": found.events_needed,
        "bayes_events_needed": found.bayes_events_needed,
        "subjects_needed": found.subjects_for(found.events_needed),
        "bayes_subjects_needed": found.subjects_for(found.bayes_events_needed),
        "events_per_subject": 1 / found.information.subjects_per_event,
        "approximation": found.approximation,
        "coefficients": tables.coefficient_rows(specification),
        "findings": tables.finding_rows(findings),
    }


def _size_rows(claim: Claim, found: Design) -> Table:
    rule = found.rule
    return Table(
        {
            "events": np.array(found.events),
            "subjects": found.subjects,
            "standard_error": found.standard_errors,
            "error_estimate": found.standard_errors * found.information.error,
            "assurance": found.assurance,
            "power": found.power,
            "critical_estimate": rule.critical_estimates,
            "critical_hazard_ratio": claim.hazard_ratios(rule.critical_estimates),
            "type_one_error": rule.type_one_error,
            "bayes_power": rule.power,
            "bayes_assurance": rule.assurance,
            "p_claim_given_success": rule.p_claim_given_success,
            "calibrated_success_probability": rule.calibrated,
        }
    )


def _effect_rows(claim: Claim, found: Design) -> Sequence[Any]:
    if not (grid := found.by_effect).power.size:
        return []
    sizes, effects = np.divmod(np.arange(grid.power.size), grid.effects.size)
    return Table(
        {
            "events": np.array(found.events)[sizes],
            "true_coefficient": grid.effects[effects],
            "true_hazard_ratio": claim.hazard_ratios(grid.effects)[effects],
            "power": grid.power.ravel(),
            "bayes_power": grid.bayes_power.ravel(),
            "bias": grid.bias.ravel(),
        }
    )


def _schedule_row(found: Design, own: Design) -> ScheduleRow:
    information = found.information
    assert information.visits
    return {
        "label": information.visits.label,
        "visits_per_subject": information.visits.per_subject,
        "standard_error_one_event": information.per_event**-0.5,
        "error_estimate": information.per_event**-0.5 * information.error,
        "relative_information": information.per_event / own.information.per_event,
        "events_needed": found.events_needed,
        "subjects_needed": found.subjects_for(found.events_needed),
        "bayes_events_needed": found.bayes_events_needed,
        "bayes_subjects_needed": found.subjects_for(found.bayes_events_needed),
    }


def _by_schedule_rows(found: Design) -> list[ByScheduleRow]:
    assert found.information.visits
    return tables.rows_of(
        label=[found.information.visits.label] * len(found.events),
        events=found.events,
        standard_error=found.standard_errors,
        assurance=found.assurance,
        power=found.power,
        type_one_error=found.rule.type_one_error,
        bayes_power=found.rule.power,
        bayes_assurance=found.rule.assurance,
    )
