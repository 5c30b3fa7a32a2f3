"""POST /v1/design."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator, StrictBool
from typing_extensions import TypedDict

from jmprior.analyses.design.claim import Claim, Direction, difference_of
from jmprior.analyses.design.information import Information
from jmprior.analyses.design.plan import Design, Plan, design
from jmprior.analyses.design.trial import Planned
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, Coefficients, Findings
from jmprior.schemas.base import HazardRatio, NonNegative, Number, Positive, Probability, Text, about, require_rows_out
from jmprior.schemas.contrasts import ContrastTable, build_contrasts
from jmprior.schemas.design_trial import ByScheduleRow, PlannedTrial, ScheduleRow
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.terms import TermsRequest
from jmprior.schemas.trial import EventCounts, Power, require_above_level
from jmprior.schemas.wire import Wire, fixed_name

_OF_EXACT_VALUES = ("marker_known_exactly", "term_sd", "r_squared")
_OF_A_TRIAL = tuple(PlannedTrial.model_fields)


class Pilot(Wire):
    """An earlier fit of this coefficient, under the same model and with like visits."""

    se: Annotated[Positive, about("The coefficient's standard error in that fit.", "the coefficient's")]
    events: Annotated[Positive, about("The number of events in that fit.", "events")]


class DesignSettings(PlannedTrial):
    """The claim about one term, and the trial that is to show it."""

    term: Annotated[
        Text | None, about("The term's name, or one coefficient's such as m[2], where there are several.")
    ] = None
    term_sd: Annotated[
        Positive | None,
        about("The SD of the term itself, after transform. A linear term's comes from reference_sd.", "the term's"),
    ] = None
    r_squared: Annotated[NonNegative, about("The term's R² on the model's other covariates.", "none", lt=1)] = 0.0
    pilot: Annotated[Pilot | None, about("An earlier fit, in place of a trial, or of term_sd and r_squared.")] = None
    marker_known_exactly: Annotated[
        StrictBool,
        about("True treats a latent marker as a covariate that is known without error. It needs this, trial or pilot."),
    ] = False
    events: Annotated[
        EventCounts, about("Numbers of events; with causes, of those whose hazard has the term.", "events")
    ]
    one_sided_level: Annotated[Probability, about("The test's one-sided level.", PROBABILITY, lt=0.5)] = 0.025
    direction: Annotated[
        Annotated[Direction, BeforeValidator(fixed_name)] | None,
        about("The sign of the coefficient that is claimed. Defaults to the effect's, or else the prior median's."),
    ] = None
    power: Power = None
    effect_coefficient: Annotated[Number | None, about("The effect to detect.", "the coefficient's")] = None
    effect_hazard_ratio: Annotated[HazardRatio | None, about("The effect, for the one contrast.", RATIO)] = None
    success_probability: Annotated[
        Probability | None,
        about("Adds a Bayesian rule: the claim succeeds when its posterior probability reaches this.", PROBABILITY),
    ] = None
    design_prior: Annotated[
        PriorSchema | None, about("What assurance averages over, for this coefficient. By default, its prior.")
    ] = None
    true_coefficients: Annotated[
        list[Number] | None,
        about(
            "The true effects for by_effect. Left out, a Bayesian rule gets 21 of them; empty, none.",
            "the coefficient's",
            max_length=limits.THRESHOLDS,
            fail_fast=True,
        ),
    ] = None
    true_hazard_ratios: Annotated[
        list[HazardRatio] | None,
        about(
            "In place of true_coefficients, for the one contrast.", RATIO, max_length=limits.THRESHOLDS, fail_fast=True
        ),
    ] = None
    include_bias: Annotated[StrictBool, about("False leaves the bias in by_effect null, which saves time.")] = True

    @property
    def ratio_field(self) -> str | None:
        """A field that gives an effect as a hazard ratio, and so needs a contrast."""
        return next((name for name in ("effect_hazard_ratio", "true_hazard_ratios") if getattr(self, name)), None)

    def column(self, model: Model) -> int:
        with within("term"):
            return model.column_named(self.term)

    def claim(self, specification: Specification, contrasts: Contrasts | None, contrast: int, path: str) -> Claim:
        """`contrast` is the one that hazard ratios are for, and `path` the field that says so."""
        model, effect, field = specification.model, self.effect_coefficient, "effect_coefficient"
        column, difference = self.column(model), math.nan
        if contrasts:
            # Where no effect rests on the contrast, one that does not fit only leaves hazard ratios out of the answer.
            with within(path) if self.ratio_field else suppress(Refusal):
                difference = difference_of(model, column, contrasts, contrast)
        if self.effect_hazard_ratio is not None:
            if effect is not None:
                raise Refusal("invalid_request", "Give effect_coefficient or effect_hazard_ratio, not both.", field)
            effect, field = math.log(self.effect_hazard_ratio) / difference, "effect_hazard_ratio"
        if effect == 0 or (effect is None and self.power):
            raise Refusal(
                "invalid_request",
                "Give an effect to detect: a coefficient other than 0, or a hazard ratio other than 1.",
                field,
            )
        require_above_level(self.power, self.one_sided_level)
        with within("design_prior"):
            truth = self.design_prior.build(model, model.columns[column].owner) if self.design_prior else None
        return Claim.of(specification, column, self.direction, effect, truth, difference)

    def _true_effects(self, claim: Claim) -> list[float] | None:
        effects, field = self.true_coefficients, "true_coefficients"
        if self.true_hazard_ratios is not None:
            if effects is not None:
                raise Refusal("invalid_request", "Give true_coefficients or true_hazard_ratios, not both.", field)
            effects = [math.log(ratio) / claim.difference + 0.0 for ratio in self.true_hazard_ratios]
            field = "true_hazard_ratios"
        if effects and not self.events:
            raise Refusal("invalid_request", f"Give the numbers of events at which to judge {field}.", "events")
        require_rows_out(len(self.events) * len(effects or ()), field)
        return effects

    def analyze(self, specification: Specification, claim: Claim) -> Design:
        return design(self.plan(specification, claim))

    def plan(self, specification: Specification, claim: Claim) -> Plan:
        effects = self._true_effects(claim)
        information = self._information(specification.model, claim)
        goals = self.one_sided_level, self.power, self.success_probability
        return Plan(specification, claim, information, self.events, *goals, effects, self.include_bias)

    def _information(self, model: Model, claim: Claim) -> Information | Planned:
        if planned := self.planned(model):
            self._refuse_any(("pilot", *_OF_EXACT_VALUES), "The trial already says how much an event tells.")
            require_rows_out(len(planned.schedules) * len(self.events), "schedules")
            return planned
        if self.pilot is None:
            information = Information.of_exact_values(
                model, claim.column, self.term_sd, self.r_squared, self.marker_known_exactly
            )
        else:
            self._refuse_any(_OF_EXACT_VALUES, "A pilot's se already accounts for this.")
            information = Information.of_pilot(self.pilot.se, self.pilot.events)
        if unused := [name for name in _OF_A_TRIAL if getattr(self, name)]:
            raise Refusal("invalid_request", f"Give a trial too, or leave {unused[0]} out.", unused[0])
        return information

    def _refuse_any(self, fields: tuple[str, ...], reason: str) -> None:
        if given := [name for name in fields if getattr(self, name)]:
            raise Refusal("invalid_request", f"{reason} Give one or the other.", given[0])


class DesignRequest(DesignSettings, TermsRequest):
    """Terms, the claim about one of them, and the trial that is to show it."""

    contrasts: Annotated[ContrastTable | None, about("The one contrast that hazard ratios are for.")] = None

    def own_claim(self, specification: Specification) -> tuple[Claim, str]:
        """Also the label of the one contrast, if there is one."""
        contrasts = build_contrasts(specification.model, self.contrasts) if self.contrasts else None
        if contrasts is None or contrasts.contrast_of.any():
            if self.ratio_field:
                raise Refusal("invalid_request", f"{self.ratio_field} needs exactly one contrast.", "contrasts")
            contrasts = None
        return self.claim(specification, contrasts, 0, "contrasts"), contrasts.labels[0] if contrasts else ""


class PriorEvents(TypedDict):
    """The prior's worth in events. The two measures agree for a normal prior and can differ tenfold for others."""

    elir: Annotated[float | None, about("By the expected local information ratio; null if undefined.", "events")]
    moment: Annotated[float | None, about("By the prior's variance; null if undefined.", "events")]


class DesignRow(TypedDict):
    """One number of events. The figures from critical_estimate on are null without success_probability."""

    events: Annotated[float, about("The number of events.", "events")]
    subjects: Annotated[float | None, about("The subjects that give those events; null without a trial.", "subjects")]
    standard_error: Annotated[float, about("The estimate's standard error.", "the coefficient's")]
    error_estimate: Annotated[float, about("Its numerical error; 0 without a trial.", "the coefficient's")]
    assurance: Annotated[float, about("The chance of a significant result, over the design prior.", PROBABILITY)]
    power: Annotated[float | None, about("That chance at the stated effect; null without one.", PROBABILITY)]
    critical_estimate: Annotated[
        float | None,
        about(
            "The Bayesian rule succeeds at this estimate, or one further in the claimed direction.", "the coefficient's"
        ),
    ]
    critical_hazard_ratio: Annotated[float | None, about("The same for the contrast; null without one.", RATIO)]
    type_one_error: Annotated[float | None, about("The rule's chance of success at a coefficient of 0.", PROBABILITY)]
    bayes_power: Annotated[float | None, about("That chance at the stated effect; null without one.", PROBABILITY)]
    bayes_assurance: Annotated[float | None, about("That chance, averaged over the design prior.", PROBABILITY)]
    p_claim_given_success: Annotated[
        float | None, about("The chance that a success is a true one, under the design prior.", PROBABILITY)
    ]
    calibrated_success_probability: Annotated[
        float | None, about("The success_probability whose type I error is one_sided_level.", PROBABILITY)
    ]


class EffectRow(TypedDict):
    """One number of events and one true effect."""

    events: Annotated[float, about("The number of events.", "events")]
    true_coefficient: Annotated[float, about("The true effect.", "the coefficient's")]
    true_hazard_ratio: Annotated[float | None, about("The same for the contrast; null without one.", RATIO)]
    power: Annotated[float, about("The chance of a significant result, without the prior.", PROBABILITY)]
    bayes_power: Annotated[
        float | None, about("The Bayesian rule's chance of success; null without success_probability.", PROBABILITY)
    ]
    bias: Annotated[
        float | None, about("The posterior median's mean less the true effect, if include_bias.", "the coefficient's")
    ]


class DesignResponse(TypedDict):
    """What the prior means for a trial."""

    question: Annotated[str, about("The question that this answer is about, and the one that it is not.")]
    term: Annotated[str, about("The term's name.")]
    term_sd: Annotated[float | None, about("The term's SD that was used; null with a trial or a pilot.", "the term's")]
    direction: Annotated[Direction, about("The sign that is claimed.")]
    p_claim: Annotated[float, about("The prior probability that the coefficient has that sign.", PROBABILITY)]
    prior_events: Annotated[PriorEvents, about("The prior's worth in events.")]
    design: Annotated[Sequence[DesignRow], about("A row per number of events.")]
    by_effect: Annotated[Sequence[EffectRow], about("A row per number of events and true effect. Events vary slowest.")]
    schedules: Annotated[list[ScheduleRow], about("With a trial, a row per schedule of visits.")]
    by_schedule: Annotated[list[ByScheduleRow], about("With other schedules, a row per schedule and number of events.")]
    design_prior: Annotated[str | None, about("The design prior as it was understood, if one was given.")]
    effect_coefficient: Annotated[float | None, about("The effect that was used, if any.", "the coefficient's")]
    events_needed: Annotated[float | None, about("The fewest whole events that give the power, if asked.", "events")]
    bayes_events_needed: Annotated[
        float | None,
        about("The fewest whole events from which on the Bayesian rule has the power, if asked.", "events"),
    ]
    subjects_needed: Annotated[float | None, about("With a trial, the subjects that give events_needed.", "subjects")]
    bayes_subjects_needed: Annotated[float | None, about("The same for bayes_events_needed.", "subjects")]
    events_per_subject: Annotated[
        float | None, about("With a trial, the chance that it sees a subject's event.", PROBABILITY)
    ]
    approximation: Annotated[str, about("The approximation behind these figures, and its limits.")]
    coefficients: Coefficients
    findings: Findings
