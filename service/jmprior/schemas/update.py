"""POST /v1/update."""

from collections.abc import Sequence
from typing import Annotated, get_args

from pydantic import Field
from typing_extensions import TypedDict

from jmprior.analyses.updating.evidence import Evidence
from jmprior.analyses.updating.outcomes import Candidate
from jmprior.analyses.updating.tipping import (
    Conclusion,
    Knob,
    Tipping,
    Weakening,
    by_discount,
    by_robust_weight,
    tipping,
)
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.wording import listed, suggestion
from jmprior.schemas import limits
from jmprior.schemas.answers import LOG_RATIO, PROBABILITY, RATIO, Cause, ContrastLabel, Findings, Interpretation
from jmprior.schemas.base import NOT_BOOLEAN, HazardRatio, Label, OneOf, Probability, about
from jmprior.schemas.compare import Alternatives, ComparedCoefficientRow, ComparedRow, DataTimeUnit, Name
from jmprior.schemas.fitted import Fitted, FittedRequest
from jmprior.schemas.hazard_ratios import Levels, SomeContrasts, Thresholds
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.wire import AddsPart, Wire


class TippingSettings(Wire):
    """A conclusion, and how to weaken the prior until it changes."""

    vary: Annotated[
        str,
        OneOf(get_args(Knob)),
        about("The weight of the prior's vague part, or a discount, which divides its variance."),
    ] = "robust_weight"
    term: Annotated[Label | None, about("The term whose prior varies. Defaults to the one that is moved.")] = None
    vague: Annotated[
        PriorSchema | None, about("The prior to mix in. Defaults to the widest component of the term's mixture.")
    ] = None
    specification: Annotated[Label | None, about("The specification to start from. Defaults to the first.")] = None
    label: Annotated[Label | None, about("The contrast. It may be left out if there is one.")] = None
    cause: Annotated[Label | None, about("The competing event, if there are several.")] = None
    direction: Annotated[
        str, OneOf(["above", "below"]), about("On which side of hazard_ratio the conclusion puts the contrast's.")
    ] = "above"
    hazard_ratio: Annotated[HazardRatio, about("The value that the conclusion is about.", RATIO)] = 1.0
    probability: Annotated[
        Probability, about("The conclusion holds when its posterior probability reaches this.", PROBABILITY)
    ] = 0.975
    points: Annotated[
        int, Field(ge=11, le=limits.TIPPING_POINTS), NOT_BOOLEAN, about("Evenly spaced values from 0 to 1.", "none")
    ] = 51

    def analyze(self, candidates: Sequence[Candidate], evidence: Evidence) -> Tipping:
        """Paths are within these settings."""
        names = [each.name for each in candidates]
        if (name := self.specification or names[0]) not in names:
            message = f"No specification is named {name!r}. {suggestion(name, names)}"
            raise Refusal("invalid_request", message, "specification")
        candidate = candidates[names.index(name)]
        row = self._row(candidate.contrasts)
        conclusion = Conclusion(
            row, candidate.contrasts.title(row), self.direction == "above", self.hazard_ratio, self.probability
        )
        return tipping(candidate, evidence, conclusion, self._weakening(candidate, evidence, row), self.points)

    def _row(self, contrasts: Contrasts) -> int:
        rows = list(range(len(contrasts.labels)))
        for field, wanted, column in (
            ("label", self.label, contrasts.labels),
            ("cause", self.cause, contrasts.cause_column),
        ):
            known = [name for name in dict.fromkeys(column) if name is not None]
            if wanted is None and len(known) > 1:
                raise Refusal("invalid_request", f"Give the conclusion's {field}, one of: {listed(known)}.", field)
            if wanted is not None and wanted not in known:
                advice = suggestion(wanted, known) if known else "Leave it out."
                raise Refusal("invalid_request", f"No contrast has the {field} {wanted!r}. {advice}", field)
            rows = [row for row in rows if wanted in (None, column[row])]
        if not contrasts.differences[rows[0]].any():
            raise Refusal("zero_contrast", "This contrast's hazard ratio is 1 under any prior.", "label")
        return rows[0]

    def _weakening(self, candidate: Candidate, evidence: Evidence, row: int) -> Weakening:
        stated, model = candidate.specification, candidate.specification.model
        differences = candidate.contrasts.differences[row]
        moved = sorted({model.columns[column].owner for column in stated.stated_columns if differences[column]})
        shared = self.vary == "discount" and not any(stated.priors[term] for term in moved)
        with within("term"):
            term = moved[0] if self.term is None and moved and (shared or not moved[1:]) else model.named(self.term)
        if not {*model.columns_of[term]} & {*evidence.varying} - {*candidate.unknown}:
            raise Refusal("invalid_request", f"The prior of {model.names[term]} takes no part in this update.", "term")
        if self.vary == "discount":
            if self.vague:
                raise Refusal("invalid_request", "A discount mixes nothing in. Leave vague out.", "vague")
            return by_discount(stated, term)
        with within("vague"):
            vague = self.vague.build_whole(model, term) if self.vague else None
        return by_robust_weight(stated, term, vague)


OptionalTipping = Annotated[TippingSettings | None, AddsPart("vary: robust_weight or discount")]


class UpdateRequest(FittedRequest):
    """Priors, a fit, and contrasts. With an estimate the priors are updated; with draws they are those of the fit."""

    fitted: Annotated[Fitted, about("An estimate with se or covariance, or posterior draws.")]
    name: Annotated[Label, about("This specification's name in the tables.")] = "stated"
    alternatives: Alternatives
    time_unit: DataTimeUnit = None
    contrasts: Annotated[SomeContrasts, about("The contrasts.")]
    levels: Levels
    thresholds: Thresholds
    tipping: Annotated[
        OptionalTipping, about("Asks where a conclusion changes as the prior weakens. Give at least one field.")
    ] = None


class UpdatedRow(ComparedRow):
    """One specification's posterior of one contrast, at one level. Every figure is null where a refit is needed."""

    p_above_one: Annotated[float | None, about("P(hazard ratio > 1).", PROBABILITY)]  # type: ignore[misc]
    error_estimate: Annotated[  # type: ignore[misc]
        float | None, about("The quantiles' absolute error; for draws the largest Monte Carlo SE.", LOG_RATIO)
    ]


class UpdatedProbabilityRow(TypedDict):
    """One specification's posterior of one contrast, at one threshold. Null where a refit is needed."""

    specification: Name
    label: ContrastLabel
    cause: Cause
    threshold: Annotated[float, about("The threshold.", RATIO)]
    p_below: Annotated[float | None, about("P(hazard ratio ≤ threshold).", PROBABILITY)]
    p_above: Annotated[float | None, about("P(hazard ratio > threshold).", PROBABILITY)]


class ConflictRow(TypedDict):
    """How surprising one contrast's estimate is under one specification's prior."""

    specification: Name
    label: ContrastLabel
    cause: Cause
    log_estimate: Annotated[float | None, about("The contrast's estimate from the data alone.", LOG_RATIO)]
    standard_error: Annotated[float | None, about("Its standard error.", LOG_RATIO)]
    p_value: Annotated[
        float | None, about("Twice the smaller tail of the estimate, under the prior plus its error.", PROBABILITY)
    ]
    error_estimate: Annotated[float | None, about("The p-value's Monte Carlo error; 0 without draws.", PROBABILITY)]


class ComponentRow(TypedDict):
    """One component of one coefficient's mixture."""

    specification: Name
    name: Annotated[str, about("The coefficient's name.")]
    component: Annotated[int, about("Its place in the mixture, from 1.", "none")]
    prior: Annotated[str, about("The component as it was stated.")]
    prior_weight: Annotated[float, about("Its weight, after any truncation of the mixture.", PROBABILITY)]
    posterior_weight: Annotated[float | None, about("Its weight, given the data.", PROBABILITY)]


class ReweightingRow(TypedDict):
    """How well the draws serve one specification."""

    specification: Name
    pareto_k: Annotated[float | None, about("The shape of the weights' tail, which should be below 0.7.", "none")]
    effective_draws: Annotated[float | None, about("The independent draws that the weighted ones are worth.", "draws")]
    relative_efficiency: Annotated[float, about("The share of the draws that autocorrelation leaves: r_eff.", "none")]
    refit_needed: Annotated[bool, about("Whether the posterior's figures are withheld.")]


_Knob = Annotated[Knob, about("What varies.")]


class TippingCurveRow(TypedDict):
    """The conclusion at one robust weight or discount. Null where a refit is needed."""

    vary: _Knob
    value: Annotated[float, about("The robust weight or the discount.", "none")]
    probability: Annotated[float | None, about("The conclusion's posterior probability.", PROBABILITY)]
    error_estimate: Annotated[float | None, about("Its Monte Carlo error; 0 without draws.", PROBABILITY)]
    holds: Annotated[bool | None, about("Whether it reaches the stated probability.")]


class TippingPointRow(TypedDict):
    """A value at which the conclusion changes."""

    vary: _Knob
    value: Annotated[float, about("The robust weight or the discount.", "none")]
    error_estimate: Annotated[float, about("Its Monte Carlo error; 0 without draws.", "none")]
    holds_below: Annotated[bool, about("Whether the conclusion holds just below this value.")]


class UpdateResponse(TypedDict):
    """The posterior under each specification, the stated one first."""

    hazard_ratios: Annotated[Sequence[UpdatedRow], about("A row per specification, contrast, cause and level.")]
    probabilities: Annotated[
        Sequence[UpdatedProbabilityRow], about("A row per specification, contrast, cause and threshold.")
    ]
    conflict: Annotated[Sequence[ConflictRow], about("A row per specification, contrast and cause.")]
    components: Annotated[Sequence[ComponentRow], about("A row per specification, coefficient and mixture component.")]
    reweighting: Annotated[Sequence[ReweightingRow], about("With draws: a row per specification.")]
    tipping_points: Annotated[
        list[TippingPointRow], about("With tipping: a row per change, and none if it never does.")
    ]
    tipping_curve: Annotated[list[TippingCurveRow], about("With tipping: a row per value.")]
    coefficients: Annotated[Sequence[ComparedCoefficientRow], about("A row per specification and coefficient.")]
    findings: Findings
    interpretation: Interpretation
