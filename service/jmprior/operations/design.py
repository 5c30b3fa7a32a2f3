"""A prior's worth in events, the prior probability of the claim, assurance, power and the events needed."""

import math
from collections.abc import Iterator

import numpy as np

from jmprior.core import information
from jmprior.core.checks.links import link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.design import DesignRequest, DesignResponse, Direction, PriorEvents


def design(request: DesignRequest) -> DesignResponse:
    model, priors = built = request.build()
    with within("term"):
        index = model.named(request.term)
    with within("term_sd"):
        term_sd = request.term_sd or model.term_sd(index)
    per_event = term_sd**2 * (1 - request.r_squared)
    effect = _effect(request, model, index)
    direction: Direction = request.direction or ("negative" if effect and effect < 0 else "positive")
    if effect and (effect > 0) != (direction == "positive"):
        raise Refusal(
            "invalid_request", f"The effect is a coefficient of {effect:.4g}, which is not {direction}.", "direction"
        )

    prior = priors.marginal(index) if direction == "positive" else priors.marginal(index).mirrored
    local, sd = information.local_information(prior), prior.moments[1]
    worth = PriorEvents(
        elir=None if local is None else local / per_event, moment=1 / per_event / sd / sd if sd > 0 else None
    )
    level, errors = request.one_sided_level, 1 / np.sqrt(np.array(request.events) * per_event)
    needed = None
    if effect and request.power:
        needed = float(np.ceil(information.events_needed(effect, per_event, level, request.power) * (1 - 1e-12)))
    return {
        "term": model.names[index],
        "term_sd": term_sd,
        "direction": direction,
        "p_claim": min(float(prior.sf(np.zeros(1))[0]), 1.0),
        "prior_events": worth,
        "design": tables.rows_of(
            events=request.events,
            standard_error=errors,
            assurance=information.assurance(prior, errors, level) if request.events else [],
            power=information.power(abs(effect or math.nan), errors, level),
        ),
        "effect_coefficient": effect,
        "events_needed": needed,
        "approximation": information.APPROXIMATION,
        "coefficients": tables.coefficient_rows(request, built),
        "findings": tables.finding_rows(
            sign_restrictions(model, priors),
            link_findings(model, priors),
            _null_figures(worth, sd, needed, f"terms[{index}].prior"),
        ),
    }


def _effect(request: DesignRequest, model: Model, index: int) -> float | None:
    effect, field = request.effect_coefficient, "effect_coefficient"
    if request.effect_hazard_ratio is not None:
        if effect is not None:
            raise Refusal("invalid_request", "Give effect_coefficient or effect_hazard_ratio, not both.", field)
        differences = build_contrasts(model, request.contrasts).differences if request.contrasts else np.zeros((0, 0))
        if len(differences) != 1 or np.flatnonzero(differences[0]).tolist() not in ([], [index]):
            message = (
                f"effect_hazard_ratio needs exactly one contrast, which moves {model.names[index]} and no other term."
            )
            raise Refusal("invalid_request", message, "contrasts")
        if not differences[0, index]:
            raise Refusal("zero_contrast", "This contrast does not change the term.", "contrasts")
        effect, field = math.log(request.effect_hazard_ratio) / float(differences[0, index]), "effect_hazard_ratio"
    if effect == 0 or (effect is None and request.power):
        raise Refusal("invalid_request", "Power needs an effect to detect, and it cannot be no effect.", field)
    if request.power and request.power <= request.one_sided_level:
        raise Refusal("invalid_request", "The power must be more than one_sided_level.", "power")
    return effect


def _null_figures(worth: PriorEvents, sd: float, needed: float | None, path: str) -> Iterator[Finding]:
    if worth["elir"] is None:
        message = "elir is null: it needs a smooth density, and this prior has a kink, a jump, a pole or a point mass."
        yield Finding("undefined_figure", "info", path, message)
    if worth["moment"] is None:
        cause = "a fixed value is worth infinitely many events" if sd == 0 else "the prior has no finite variance"
        yield Finding("moment_undefined", "info", path, f"moment is null: {cause}.")
    if math.inf in (worth["elir"], worth["moment"], needed):
        yield Finding("overflow", "warning", path, "A number of events is beyond the range of a double, and is null.")
