"""A prior's worth in events, the prior probability of the claim, assurance, power and the events needed."""

from jmprior.core.checks.common import common_findings
from jmprior.core.errors import Refusal
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.design import DesignRequest, DesignResponse


def design(request: DesignRequest) -> DesignResponse:
    specification, contrasts = request.build(), None
    if request.effect_hazard_ratio is not None:
        contrasts = build_contrasts(specification.model, request.contrasts) if request.contrasts else None
        if contrasts is None or contrasts.contrast_of.any():
            raise Refusal("invalid_request", "effect_hazard_ratio needs exactly one contrast.", "contrasts")
    claim = request.claim(specification, contrasts, 0, "contrasts")
    found = request.analyze(specification, claim)
    return {
        "term": specification.model.columns[claim.column].name,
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
        ),
        "effect_coefficient": claim.effect,
        "events_needed": found.events_needed,
        "approximation": found.information.approximation,
        "coefficients": tables.coefficient_rows(specification),
        "findings": tables.finding_rows(common_findings(specification) + found.findings),
    }
