"""What a prior is worth in events, and what a number of events can show.

With D events, the coefficient's estimate is taken as normal with variance 1 / (D × the information per event).
"""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import IndependentBlocks, SingleBlock
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.numerics.quadrature import integral
from jmprior.core.terms.model import Model

Direction = Literal["positive", "negative"]


class Information(NamedTuple):
    per_event: float
    # The column's SD, where the information rests on it.
    column_sd: float | None
    approximation: str

    @staticmethod
    def of_pilot(se: float, events: float) -> "Information":
        approximation = (
            "With D events, the coefficient's estimate is taken as normal with variance se² × the pilot's events / D, "
            "and tested without the prior. That holds for a trial with the pilot's model, visits and population."
        )
        return Information(1 / se / se / events, None, approximation)

    @staticmethod
    def of_exact_values(model: Model, column: int, sd: float | None, r_squared: float, assumed: bool) -> "Information":
        """σ² (1 − R²), for a column of SD σ and squared correlation R² with the others (Hsieh and Lavori, 2000)."""
        if model.is_part_of_association(column):
            message = (
                f"{model.columns[column].name} is one part of an association that has a basis, varies over time or "
                "differs by cause, so no SD can tell what an event says about it. Give pilot, the se and the events of "
                "an earlier fit of this coefficient."
            )
            raise Refusal("measurement_required", message, "pilot")
        if not assumed and model.is_latent(column):
            raise Refusal(
                "measurement_required",
                f"{model.formula(column)} is latent: it is estimated from noisy visits, so each event says less about "
                "its coefficient than it would about a covariate's. Give pilot, the se and the events of an earlier "
                "fit of this coefficient. If the marker really is known without error, set marker_known_exactly.",
                "pilot",
            )
        with within("term_sd"):
            sd = sd or model.column_sd(column)
        approximation = (
            "With D events, the coefficient's estimate is taken as normal with variance 1 / (D × term_sd² × "
            "(1 − r_squared)) (Hsieh and Lavori, 2000), and tested without the prior. This is a large-sample result "
            "for a term that is known without error."
        )
        return Information(sd**2 * (1 - r_squared), sd, approximation)


class Worth(NamedTuple):
    """A prior's worth in events by two measures, each None where it is undefined."""

    elir: float | None
    moment: float | None


def worth(prior: Mixture, information_per_event: float) -> Worth:
    local, sd = _local_information(prior), prior.moments[1]
    per_event = np.float64(information_per_event)
    return Worth(
        None if local is None else float(local / per_event), float(1 / per_event / sd / sd) if sd > 0 else None
    )


def _local_information(prior: Mixture) -> float | None:
    """The prior mean of −(log p)″, or None where the density has a kink, a jump or an atom."""
    if not all(component.base.smooth for component in prior.components):
        return None
    own = sum(component.weight * component.base.information / component.scale**2 for component in prior.components)
    if len(prior.components) == 1 or own == np.inf:
        return own
    # A mixture's information is its components' less the mean variance of their scores, integrated on a unit scale.
    size = min(component.scale for component in prior.components)
    unit = prior.moved(-prior.components[0].shift / size if prior.components[0].base.symmetric else 0.0, 1 / size)

    def lost(x: Array) -> Array:
        standard = [(each, each.standard(x)) for each in unit.components]
        shares = np.array([each.weight * each.base.pdf(z) / each.scale for each, z in standard])
        scores = np.where(shares > 0, [each.base.score(z) / each.scale for each, z in standard], 0.0)
        mean = np.nan_to_num((shares * scores).sum(axis=0) / shares.sum(axis=0))
        return np.nan_to_num((shares * (scores - mean) ** 2).sum(axis=0), posinf=0.0)  # type: ignore[no-any-return]

    return own - integral(lost, unit.landmarks, unit.support, negligible=1e-12 * own * size**2) / size**2


class Claim(NamedTuple):
    """That one coefficient has a sign, to be shown by a one-sided test."""

    column: int
    direction: Direction
    # The prior of the coefficient, or for a negative claim of its negative.
    prior: Mixture
    # The coefficient that the power is for.
    effect: float | None

    @staticmethod
    def of(specification: Specification, column: int, direction: Direction | None, effect: float | None) -> "Claim":
        """The direction follows the effect, or else the prior's median. At a median of 0, it is the likelier side."""
        prior = specification.prior.marginal(column)
        leaning = effect or _p_positive(prior) - _p_positive(prior.mirrored) + 1e-12
        direction = direction or ("negative" if leaning < 0 else "positive")
        if effect and (effect > 0) != (direction == "positive"):
            message = f"The effect is a coefficient of {effect:.4g}, which is not {direction}."
            raise Refusal("invalid_request", message, "direction")
        return Claim(column, direction, prior if direction == "positive" else prior.mirrored, effect)

    @property
    def probability(self) -> float:
        return _p_positive(self.prior)


def _p_positive(prior: Mixture) -> float:
    return min(float(prior.sf(np.zeros(1))[0]), 1.0)


def effect_of_ratio(model: Model, column: int, contrasts: Contrasts, contrast: int, hazard_ratio: float) -> float:
    """With causes, the hazard ratio is that of the term's own, or for a shared term that of the first."""
    cause = model.columns[column].term.cause
    differences = contrasts.differences[contrasts.find(contrasts.labels[contrast], cause) if cause else contrast]
    if not differences.any():
        raise Refusal("zero_contrast", "This contrast does not change the term.")
    if np.flatnonzero(differences).tolist() != [column]:
        message = f"effect_hazard_ratio needs a contrast that moves {model.columns[column].name} and no other term."
        raise Refusal("invalid_request", message)
    return math.log(hazard_ratio) / float(differences[column])


class Design(NamedTuple):
    information: Information
    worth: Worth
    # One entry for each number of events. The power is nan without an effect.
    events: Sequence[float]
    standard_errors: Array
    assurance: Array
    power: Array
    events_needed: float | None
    findings: list[Finding]


def design(
    claim: Claim, information: Information, events: Sequence[float], significance: float, power: float | None, path: str
) -> Design:
    """The test succeeds where estimate > z × se. `path` is where the request holds the prior."""
    z, effect = -float(special.ndtri(significance)), abs(claim.effect or math.nan)
    assurance = errors = 1 / np.sqrt(np.array(events) * information.per_event)
    if not ((errors > 0) & (errors < math.inf)).all():
        raise Refusal("limit_exceeded", "A standard error would be beyond the range of a double.", "events")
    if events:
        # Before the trial, the estimate is the coefficient plus se × a standard normal.
        with_error = IndependentBlocks([SingleBlock((0,), claim.prior), SingleBlock((1,), Mixture.of(NORMAL))])
        estimates = with_error.project(np.column_stack([np.ones(errors.size), errors]))
        assurance = estimates.tails(z * errors[:, None])[1][:, 0]
    needed = None
    if power:
        needed = float(np.ceil(np.square((z + special.ndtri(power)) / effect) / information.per_event * (1 - 1e-12)))
    own = worth(claim.prior, information.per_event)
    findings = list(_null_figures(own, claim.prior, needed, path))
    return Design(information, own, events, errors, assurance, special.ndtr(effect / errors - z), needed, findings)


def _null_figures(own: Worth, prior: Mixture, needed: float | None, path: str) -> Iterator[Finding]:
    if own.elir is None:
        message = "elir is null: it needs a smooth density, and this prior has a kink, a jump, a pole or a point mass."
        yield Finding("undefined_figure", "info", path, message)
    if own.moment is None:
        fixed = prior.moments[1] == 0
        cause = "a fixed value is worth infinitely many events" if fixed else "the prior has no finite variance"
        yield Finding("moment_undefined", "info", path, f"moment is null: {cause}.")
    if math.inf in (*own, needed):
        yield Finding("overflow", "warning", path, "A number of events is beyond the range of a double, and is null.")
