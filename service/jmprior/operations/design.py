"""A prior's worth in events, and what a test or a Bayesian rule can show about one coefficient."""

import numpy as np

from jmprior.analyses.design.question import question, treatment_findings
from jmprior.core.checks.common import common_findings
from jmprior.core.errors import Refusal
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.design import DesignRequest, DesignResponse


def design(request: DesignRequest) -> DesignResponse:
    specification = request.build()
    model = specification.model
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    if contrasts is None or contrasts.contrast_of.any():
        if request.ratio_field:
            raise Refusal("invalid_request", f"{request.ratio_field} needs exactly one contrast.", "contrasts")
        contrasts = None
    claim = request.claim(specification, contrasts, 0, "contrasts")
    found = request.analyze(specification, claim)
    rule, grid, design_prior = found.rule, found.by_effect, request.built_design_prior(model)
    findings = [*common_findings(specification), *found.findings, *treatment_findings(model, claim)]
    return {
        "question": question(model, claim),
        "term": model.columns[claim.column].name,
        "term_sd": found.information.column_sd,
        "direction": claim.direction,
        "p_claim": claim.probability,
        "prior_events": {"elir": found.worth.elir, "moment": found.worth.moment},
        "design": tables.rows_of(
            events=found.events,
            subjects=found.subjects,
            standard_error=found.standard_errors,
            assurance=found.assurance,
            power=found.power,
            critical_estimate=rule.critical_estimates,
            critical_hazard_ratio=claim.hazard_ratios(rule.critical_estimates),
            type_one_error=rule.type_one_error,
            bayes_power=rule.power,
            bayes_assurance=rule.assurance,
            p_claim_given_success=rule.p_claim_given_success,
            calibrated_success_probability=rule.calibrated,
        ),
        "by_effect": tables.rows_of(
            events=tables.each_repeated(found.events, grid.effects.size),
            true_coefficient=np.tile(grid.effects, len(found.events)),
            true_hazard_ratio=np.tile(claim.hazard_ratios(grid.effects), len(found.events)),
            power=grid.power,
            bayes_power=grid.bayes_power,
            bias=grid.bias,
        ),
        "design_prior": design_prior.describe() if design_prior else None,
        "effect_coefficient": claim.effect,
        "events_needed": found.events_needed,
        "bayes_events_needed": found.bayes_events_needed,
        "approximation": found.approximation,
        "coefficients": tables.coefficient_rows(specification),
        "findings": tables.finding_rows(findings),
    }
