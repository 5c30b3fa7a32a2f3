"""POST /v1/design."""

from typing import Annotated, Literal

from pydantic import BeforeValidator
from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, Coefficients, Findings
from jmprior.schemas.base import HazardRatio, NonNegative, Number, Positive, Probability, Text, about
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.terms import Specification
from jmprior.schemas.wire import Wire, fixed_name

Direction = Literal["positive", "negative"]


class DesignSettings(Wire):
    """The claim about one term, and the trial that is to show it."""

    term: Annotated[Text | None, about("The term's name, where there are several.")] = None
    term_sd: Annotated[
        Positive | None,
        about("The SD of the term itself, after transform. A linear term's comes from reference_sd.", "the term's"),
    ] = None
    r_squared: Annotated[NonNegative, about("The term's R² on the model's other covariates.", "none", lt=1)] = 0.0
    events: Annotated[
        list[Positive],
        about("Numbers of events.", "events", max_length=limits.THRESHOLDS, default_factory=list, fail_fast=True),
    ]
    one_sided_level: Annotated[Probability, about("The test's one-sided level.", PROBABILITY, lt=0.5)] = 0.025
    direction: Annotated[
        Annotated[Direction, BeforeValidator(fixed_name)] | None,
        about("The sign of the coefficient that is claimed. Defaults to the effect's, or else positive."),
    ] = None
    power: Annotated[Probability | None, about("The power for events_needed.", PROBABILITY)] = None
    effect_coefficient: Annotated[Number | None, about("The effect to detect.", "the coefficient's")] = None
    effect_hazard_ratio: Annotated[HazardRatio | None, about("The effect, for the one contrast.", RATIO)] = None


class DesignRequest(DesignSettings, Specification):
    """Terms, the claim about one of them, and the trial that is to show it."""

    contrasts: Annotated[ContrastTable | None, about("The one contrast that effect_hazard_ratio is for.")] = None


class PriorEvents(TypedDict):
    """The prior's worth in events. The two measures agree for a normal prior and can differ tenfold for others."""

    elir: Annotated[float | None, about("By the expected local information ratio; null if undefined.", "events")]
    moment: Annotated[float | None, about("By the prior's variance; null if undefined.", "events")]


class DesignRow(TypedDict):
    """One number of events."""

    events: Annotated[float, about("The number of events.", "events")]
    standard_error: Annotated[float, about("The estimate's standard error.", "the coefficient's")]
    assurance: Annotated[float, about("The chance of a significant result, averaged over the prior.", PROBABILITY)]
    power: Annotated[float | None, about("That chance at the stated effect; null without one.", PROBABILITY)]


class DesignResponse(TypedDict):
    """What the prior means for a trial."""

    term: Annotated[str, about("The term's name.")]
    term_sd: Annotated[float, about("The term's SD that was used.", "the term's")]
    direction: Annotated[Direction, about("The sign that is claimed.")]
    p_claim: Annotated[float, about("The prior probability that the coefficient has that sign.", PROBABILITY)]
    prior_events: Annotated[PriorEvents, about("The prior's worth in events.")]
    design: Annotated[list[DesignRow], about("A row per number of events.")]
    effect_coefficient: Annotated[float | None, about("The effect that was used, if any.", "the coefficient's")]
    events_needed: Annotated[float | None, about("The fewest whole events that give the power, if asked.", "events")]
    approximation: Annotated[str, about("The approximation behind these figures, and its limits.")]
    coefficients: Coefficients
    findings: Findings
