"""Terms, and the specification that every operation takes: terms with their priors."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, NamedTuple

from jmprior.core import terms as core
from jmprior.core import work
from jmprior.core.errors import Refusal, within
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.units import DAYS_PER, substance_of
from jmprior.core.wording import listed, number
from jmprior.schemas import limits
from jmprior.schemas.base import FeatureName, NonNegative, Number, Positive, ScaleName, Text, TimeUnit, Unbounded, about
from jmprior.schemas.contrasts import ContrastRow, build_contrasts
from jmprior.schemas.joint_priors import AnyJointPrior, JointPriorSchema
from jmprior.schemas.priors import DifferenceFor, Prior
from jmprior.schemas.transforms import TransformStep
from jmprior.schemas.wire import Wire

LEVEL_UNIT = "the marker's for a value or an average; else the feature's, on the modeled scale"
_WORK_PER_TERM = 300


class Range(Wire):
    """Where the feature plausibly lies while subjects are at risk. A side that is left out is open."""

    lower: Annotated[Unbounded | None, about("The lowest plausible level.", LEVEL_UNIT)] = None
    upper: Annotated[Unbounded | None, about("The highest plausible level.", LEVEL_UNIT)] = None

    def build(self) -> tuple[float, float]:
        lower, upper = -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper
        if not lower < upper:
            raise Refusal("invalid_request", "lower must be less than upper.", "range.lower")
        return lower if lower > -limits.MAGNITUDE else -math.inf, upper if upper < limits.MAGNITUDE else math.inf


class Term(Wire):
    """One summand of the log hazard: coefficient × transform(feature(modeled_as(marker)))."""

    marker: Annotated[Text, about("The latent marker, or the covariate.")]
    unit: Annotated[Text | None, about("The marker's natural unit. Required, except for a covariate.")] = None
    name: Annotated[Text | None, about("A unique name. Generated if left out.")] = None
    analyte: Annotated[Text | None, about("Allows conversion between mass and moles. Defaults to the marker.")] = None
    molar_mass: Annotated[Positive | None, about("Allows that conversion for any analyte.", "g/mol")] = None
    modeled_as: Annotated[ScaleName, about("The scale of the longitudinal model.")] = "identity"
    modeled_shift: Annotated[Number, about("Added before modeled_as, as in log(PSA + 1).", "the marker's")] = 0.0
    feature: Annotated[FeatureName, about("What the hazard reads from the latent trajectory.")] = "value"
    time_unit: Annotated[TimeUnit | None, about("Required where the feature, a lag or a window involves time.")] = None
    lag: Annotated[NonNegative | None, about("The feature is read this long before.", "time_unit")] = None
    window: Annotated[
        Positive | None, about("How far area, average and change look back; to time 0 if left out.", "time_unit")
    ] = None
    transform: Annotated[
        list[TransformStep],
        about("Steps applied to the feature, in order.", max_length=limits.TRANSFORM_STEPS, default_factory=list),
    ]
    times: Annotated[Text | None, about("The name of a term whose transformed feature multiplies this one.")] = None
    reference_sd: Annotated[
        Positive | None, about("The SD of the feature, before transform.", "the feature's, on the modeled scale")
    ] = None
    range: Annotated[Range | None, about("Where the feature plausibly lies while subjects are at risk.")] = None
    prior: Annotated[Prior | None, about("The prior on the coefficient. Without one, joint_prior applies.")] = None

    def with_substance_of(self, other: "Term") -> "Term":
        """Two descriptions of one marker share its analyte, whichever of them names it."""
        shared = {"analyte": self.analyte or other.analyte, "molar_mass": self.molar_mass or other.molar_mass}
        return self.model_copy(update=shared)

    def build(self) -> core.Term:
        steps = []
        for index, step in enumerate(self.transform):
            with within(f"transform[{index}]"):
                steps.append(step.build())
        if self.unit and self.unit.lower() in ("sd", "modeled"):
            message = "unit is the marker's natural unit, such as mg/dL. For a scaled marker add a standardize step."
            raise Refusal("ambiguous_unit", message, "unit")
        return core.Term(
            self.marker,
            self.unit,
            substance_of(self.marker, self.analyte, self.molar_mass),
            core.FEATURES[self.feature],
            core.SCALES[self.modeled_as],
            self.modeled_shift,
            self.time_unit,
            self.lag or 0.0,
            self.window,
            tuple(steps),
            self.times,
            self.reference_sd,
            self.range.build() if self.range else None,
            self.name,
        )


Terms = Annotated[list[Term], about("The terms of the log hazard.", min_length=1, max_length=limits.TERMS)]


def build_model(terms: Sequence[Term], path: str = "terms") -> Model:
    work.spend(_WORK_PER_TERM * len(terms))
    built = []
    for index, term in enumerate(terms):
        with within(f"{path}[{index}]"):
            built.append(term.build())
    return Model(built, path)


def own_row(model: Model, index: int, row: ContrastRow) -> ContrastRow:
    """A `hazard_ratio_for` row with its quantity and its units spelled out. They default to its own term's."""
    term = model.terms[index]
    own: ContrastRow = {"marker": term.marker, "feature": term.feature.name}
    time_unit = row.get("time_unit", term.time_unit)
    if time_unit and term.time_unit:
        own["time_unit"] = time_unit
        per_unit = DAYS_PER[term.time_unit] / DAYS_PER[time_unit]
        if term.lag or any(other.lag for other in model.terms):
            own["lag"] = term.lag * per_unit
        if term.window:
            own["window"] = term.window * per_unit
    elif any(other.lag for other in model.terms):
        own["lag"] = 0.0
    if term.unit and (term.feature.natural or not term.scale.onto):
        own["unit"] = term.unit
    return own | row


def difference_for(model: Model, index: int) -> DifferenceFor:
    return partial(_own_difference, model, index)


def _own_difference(model: Model, index: int, row: ContrastRow) -> tuple[float, str]:
    contrast = build_contrasts(model, [own_row(model, index, row)], lambda _, field: field)
    differences = contrast.differences[0]
    if others := [name for other, name in enumerate(model.names) if other != index and differences[other]]:
        raise Refusal(
            "invalid_request",
            f"This row moves {listed(others)}, so its hazard ratio does not belong to this term alone. State the "
            "prior on the coefficient, or use elicit with a contrast for each term.",
        )
    if not differences[index]:
        raise Refusal("zero_contrast", "This row does not change the term, so its hazard ratio is 1 under any prior.")
    return float(differences[index]), contrast.labels[0]


class Built(NamedTuple):
    model: Model
    priors: Priors


class Specification(Wire):
    """Terms and their priors."""

    terms: Terms
    joint_prior: Annotated[JointPriorSchema | None, about("The prior of the terms that have none, in their order.")] = (
        None
    )

    def build(self) -> Built:
        model = build_model(self.terms)
        independent = []
        for index, term in enumerate(self.terms):
            with within(f"terms[{index}].prior"):
                if term.prior is None and self.joint_prior is None:
                    raise Refusal("invalid_request", "Give this term a prior, or give the request a joint_prior.")
                if term.prior is not None and term.prior.weight is not None:
                    raise Refusal("invalid_request", "Only a mixture's components have weights.", "weight")
                independent.append(term.prior.build(difference_for(model, index)) if term.prior else None)
        if self.joint_prior is None:
            return Built(model, Priors(independent))
        with within("joint_prior"):
            if not (size := independent.count(None)):
                raise Refusal("invalid_request", "Every term has its own prior, so this would apply to none.")
            return Built(model, Priors(independent, self.joint_prior.build(size)))

    def prior_text(self, built: Built, index: int) -> str:
        """A term's prior as it was understood."""
        if (prior := self.terms[index].prior) is not None:
            return prior.describe(difference_for(built.model, index))
        joint, members = built.priors.joint, built.priors.joint_terms
        assert joint is not None
        place = members.index(index)
        matrix = joint.scale_matrix
        center, scale = number(joint.location[place]), number(math.sqrt(matrix[place, place]))
        text = (
            f"multivariate_normal(mean = {center}, sd = {scale})"
            if joint.df == math.inf
            else f"multivariate_student_t(df = {number(joint.df)}, location = {center}, scale = {scale})"
        )
        correlations = [
            f"{correlation:.10g} with {built.model.names[member]}"
            for other, member in enumerate(members)
            if other != place and matrix[place, other]
            if (
                correlation := round(
                    matrix[place, other] / math.sqrt(matrix[place, place]) / math.sqrt(matrix[other, other]), 13
                )
            )
        ]
        return f"{text}, correlation {listed(correlations)}" if correlations else text


def completed(terms: Sequence[Term], joint_prior: AnyJointPrior | None) -> tuple[Specification, Built]:
    """Terms that the service wrote, passed through the checks that they will meet when they are posted back."""
    body = {"terms": [term.model_dump() for term in terms], "joint_prior": joint_prior and joint_prior.model_dump()}
    specification = Specification.model_validate(body)
    return specification, specification.build()
