"""The rows that several answers share. Answers are plain typed dicts, so a table goes straight into a data frame."""

from functools import cache
from typing import Annotated, Literal, NotRequired

from typing_extensions import TypedDict

from jmprior.core.coefficients.specification import Specification
from jmprior.schemas.base import about

RATIO, LOG_RATIO, PROBABILITY = "hazard ratio", "log hazard ratio", "probability"

_INTERPRETATIONS = {
    "prior": "Prior implications for {} They are not marginal, not causal, and not evidence from data.",
    "posterior": "The posterior, with credible intervals, of {} It is not marginal, and not causal.",
    "estimate": (
        "Estimates of {} They are not marginal, and not causal. Each median is the estimate, log_sd its "
        "standard error and the interval a Wald confidence interval. Each probability is a one-sided p-value, not a "
        "chance that the hazard ratio lies there, and there is no mean. A density is that of the Wald approximation: "
        "a confidence distribution, not a belief."
    ),
}


def of_joint_model(specification: Specification) -> bool:
    """Whether to speak of a joint model. A fit of covariates alone may as well be a Cox model's."""
    model = specification.model
    return specification.fit is None or any(map(model.is_latent, range(len(model.columns))))


@cache
def interpretations(joint: bool) -> dict[str, str]:
    """What the hazard ratios are, for each source."""
    held = "given their random effects, with all else" if joint else "with all else in the model"
    ratio = f"a conditional hazard ratio: subject B over subject A at the same time, {held} held fixed."
    return {source: text.format(ratio) for source, text in _INTERPRETATIONS.items()}


INTERPRETATIONS = interpretations(joint=True)


class Finding(TypedDict):
    """Something to know about the answer, said once per cause."""

    code: Annotated[str, about("A stable code; GET /v1/catalog lists them.")]
    severity: Annotated[Literal["info", "warning", "error"], about("How much it matters.")]
    path: Annotated[str, about("The part of the request that it concerns.")]
    message: Annotated[str, about("What was found, and what to do.")]


Findings = Annotated[list[Finding], about("What to know about this answer.")]
Interpretation = Annotated[str, about("What kind of quantity the hazard ratios are.")]
ContrastLabel = Annotated[str, about("The contrast's label.")]


Cause = Annotated[str | None, about("The competing event whose hazard this is about; null without causes.")]


class Summary(TypedDict):
    """A hazard ratio's distribution. A figure that is infinite, undefined or beyond a double is null."""

    cause: Cause
    source: Annotated[
        Literal["prior", "posterior", "estimate"],
        about("What the interval is: a prior, credible or confidence interval."),
    ]
    level: Annotated[float, about("The central interval's level.", PROBABILITY)]
    lower: Annotated[float | None, about("The interval's lower end.", RATIO)]
    median: Annotated[float | None, about("The median.", RATIO)]
    upper: Annotated[float | None, about("The interval's upper end.", RATIO)]
    mean: Annotated[float | None, about("The mean.", RATIO)]
    p_above_one: Annotated[float, about("P(hazard ratio > 1).", PROBABILITY)]
    log_lower: Annotated[float | None, about("The interval's lower end.", LOG_RATIO)]
    log_median: Annotated[float | None, about("The median.", LOG_RATIO)]
    log_upper: Annotated[float | None, about("The interval's upper end.", LOG_RATIO)]
    log_mean: Annotated[float | None, about("The mean of the log hazard ratio.", LOG_RATIO)]
    log_sd: Annotated[float | None, about("The standard deviation of the log hazard ratio.", LOG_RATIO)]
    method: Annotated[Literal["closed_form", "numerical", "draws"], about("How the quantiles were found.")]
    error_estimate: Annotated[
        float,
        about(
            "The quantiles' absolute error: 0 for a closed form, and for draws the largest Monte Carlo SE.", LOG_RATIO
        ),
    ]


class HazardRatioRow(Summary):
    """One contrast at one level."""

    label: ContrastLabel


class ProbabilityRow(TypedDict):
    """One contrast at one threshold."""

    label: ContrastLabel
    cause: Cause
    threshold: Annotated[float, about("The threshold.", RATIO)]
    p_below: Annotated[float, about("P(hazard ratio ≤ threshold).", PROBABILITY)]
    p_above: Annotated[float, about("P(hazard ratio > threshold).", PROBABILITY)]


class CoefficientRow(TypedDict):
    """How one coefficient was understood."""

    name: Annotated[str, about("The term's name, with a number in brackets for each column of a basis.")]
    cause: Annotated[str | None, about("The competing event whose hazard has it; null if every hazard has.")]
    formula: Annotated[str, about("What the coefficient multiplies.")]
    unit: Annotated[str, about("The coefficient's unit: it is a log hazard ratio per this.")]
    prior: Annotated[str | None, about("The prior, with its numbers as they arrived. Beside a fit it may be null.")]
    fitted: NotRequired[Annotated[str, about("With a fit: what it holds of this coefficient.")]]
    r_hat: NotRequired[
        Annotated[float | None, about("With draws: rank-normalized split R-hat; null for one chain.", "none")]
    ]
    ess_bulk: NotRequired[
        Annotated[float | None, about("With draws: their effective number, for the center.", "draws")]
    ]
    ess_tail: NotRequired[Annotated[float | None, about("With draws: their effective number, for the tails.", "draws")]]


class ConversionRow(TypedDict):
    """A unit conversion that was applied: target = factor × source + offset. Differences take no offset."""

    term: Annotated[str, about("The name of the term whose unit is the target.")]
    source: Annotated[str, about("The unit that was sent.")]
    target: Annotated[str, about("The term's unit.")]
    factor: Annotated[float, about("The factor.", "target per source")]
    offset: Annotated[float, about("The offset, applied to levels only.", "target")]


Coefficients = Annotated[list[CoefficientRow], about("How each term was understood.")]


class Explained(TypedDict):
    """The tables with which most answers end."""

    coefficients: Coefficients
    conversions: Annotated[list[ConversionRow], about("The unit conversions that were applied.")]
    findings: Findings
    interpretation: Interpretation
